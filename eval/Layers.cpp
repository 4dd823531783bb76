//===- Layers.cpp - The error of each tensor between kernels --------------===//

#include "eval/Layers.h"

#include "eval/Data/Elements.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

std::string Layer::getFormatName() const {
  return assignment ? quantizer::toString(assignment->format)
                    : getInfo(tensor.type).name.str();
}

static std::vector<double> decode(const Layer &layer, const void *stored) {
  const TensorSpec &tensor = layer.tensor;
  if (!layer.assignment)
    return toDoubles(tensor.type, ArrayRef(static_cast<const char *>(stored),
                                           tensor.getBytes()));
  std::vector<float> values(tensor.getNumElements());
  quantizer::decode(*layer.assignment, tensor.shape, stored, values);
  return {values.begin(), values.end()};
}

LayerMeter::LayerMeter(ArrayRef<Layer> layers) : references(layers.size()) {
  for (const Layer &layer : layers)
    errors.push_back({layer, {}});
}

void LayerMeter::keepReference(int kernel, const void *stored) {
  const auto *bytes = static_cast<const char *>(stored);
  references[kernel].assign(bytes,
                            bytes + errors[kernel].layer.tensor.getBytes());
}

void LayerMeter::measure(int kernel, const void *stored) {
  auto &[layer, error] = errors[kernel];
  error.add(toDoubles(layer.tensor.type, references[kernel]),
            decode(layer, stored));
}
