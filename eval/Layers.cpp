//===- Layers.cpp - The error of each tensor between kernels --------------===//

#include "eval/Layers.h"

#include "data/Elements.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

std::string Layer::getFormatName() const {
  return assignment ? quantizer::toString(assignment->format)
                    : getInfo(tensor.type).name.str();
}

Layer Layer::at(ArrayRef<int64_t> sizes) const {
  return {tensor.at(sizes), {}, assignment};
}

int64_t Layer::getStoredBytes() const {
  if (!assignment)
    return tensor.getBytes();
  return tensor.getNumElements() * assignment->format.storageWidth() / CHAR_BIT;
}

LayerMeter::LayerMeter(ArrayRef<Layer> layers) : references(layers.size()) {
  for (const Layer &layer : layers)
    errors.push_back({layer, {}});
}

void LayerMeter::keepReference(int kernel, const void *stored) {
  const auto *bytes = static_cast<const char *>(stored);
  references[kernel].assign(
      bytes, bytes + errors[kernel].layer.tensor.at(sizes).getBytes());
}

ErrorMeter LayerMeter::measure(int kernel, const void *stored) {
  auto &[layer, total] = errors[kernel];
  const TensorSpec tensor = layer.tensor.at(sizes);
  ErrorMeter error;
  error.markUsed();
  const int64_t size = tensor.getNumElements();
  DataType type = layer.tensor.type;
  if (layer.assignment) {
    if (std::ssize(decoded) < size)
      decoded.resize(size);
    quantizer::decode(*layer.assignment, tensor.shape, stored,
                      MutableArrayRef(decoded).take_front(size));
    stored = decoded.data();
    type = DataType::Float32;
  }
  // Short blocks keep the doubles in the cache, and sums of floats sound.
  constexpr int64_t block = 1024;
  std::array<double, block> expected;
  std::array<double, block> actual;
  for (int64_t first = 0; first < size; first += block) {
    const auto count = static_cast<size_t>(std::min(block, size - first));
    if (layer.tensor.type == DataType::Float32) {
      const void *kept = references[kernel].data();
      error.addFloats({static_cast<const float *>(kept) + first, count},
                      {static_cast<const float *>(stored) + first, count});
      continue;
    }
    readElements(layer.tensor.type, references[kernel].data(), first,
                 {expected.data(), count});
    readElements(type, stored, first, {actual.data(), count});
    error.add({expected.data(), count}, {actual.data(), count});
  }
  total.merge(error);
  return error;
}

Expected<std::vector<ErrorMeter>> LayerMeter::run(Runner &reference,
                                                  Runner &library,
                                                  const Sample &sample,
                                                  int64_t index) {
  std::vector<ErrorMeter> own(errors.size());
  auto keep = [&](int kernel, void *stored) {
    sizes = reference.getSizes();
    keepReference(kernel, stored);
  };
  // Where the two find other lengths, the elements do not correspond.
  auto compare = [&](int kernel, void *stored) {
    const TensorSpec &tensor = errors[kernel].layer.tensor;
    sizes = reference.getSizes();
    if (tensor.extents.empty() ||
        tensor.at(sizes) == tensor.at(library.getSizes()))
      own[kernel] = measure(kernel, stored);
  };
  using Observer = execution::Executable::Observer;
  if (Error error =
          reference.run(sample, index, own.empty() ? Observer() : keep))
    return error;
  if (Error error =
          library.run(sample, index, own.empty() ? Observer() : compare))
    return error;
  return own;
}
