//===- Doubles.cpp - Says where doubles are computed as floats ------------===//

#include "importer/Convert/Doubles.h"
#include "dialect/NN/IR/Constants.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;

static bool isDouble(Tensor tensor) {
  return tensor && tensor.type == DataType::Float64;
}

static bool isLayer(StringRef op) {
  return llvm::is_contained({"Attention", "Conv", "ConvTranspose", "DeformConv",
                             "GRU", "LSTM", "RNN"},
                            op);
}

static bool isProduct(StringRef op) {
  return llvm::is_contained({"Einsum", "Gemm", "MatMul"}, op);
}

/// Whether a float among an op's outputs may be meant as one, though its inputs
/// are doubles.
static bool namesItsTypes(StringRef op) {
  return llvm::is_contained({"BitCast", "Cast", "CastLike", "EyeLike", "Loop",
                             "Scan", "Optional", "SequenceConstruct",
                             "SequenceInsert", "SplitToSequence"},
                            op);
}

/// A product is a layer if it has a weight. One of constants alone is folded
/// term by term, which only small ones can afford.
static bool hasWeights(ArrayRef<Tensor> factors) {
  constexpr double maxPairs = 1 << 30;
  if (!llvm::all_of(factors, std::mem_fn(&Tensor::isConstant)))
    return llvm::any_of(factors, std::mem_fn(&Tensor::isConstant));
  double pairs = 1;
  for (Tensor factor : factors)
    pairs *= factor ? static_cast<double>(factor.getNumElements().max()) : 1;
  return pairs > maxPairs;
}

/// Whether a constant is such as a bias or a gain. Beside a larger one, such as
/// an epoch, a float would lose the digits of a layer's result.
static bool suitsFloats(Tensor tensor) {
  constexpr double largest = 1 << 10;
  std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor.value);
  return data && llvm::all_of(llvm::seq(data->isSplat() ? 1 : data->size()),
                              [&](int64_t i) {
                                double size = std::abs(data->get<double>(i));
                                return size == 0 || !std::isfinite(size) ||
                                       (size >= FLT_MIN && size <= largest);
                              });
}

bool Doubles::computesInFloats(StringRef op, ArrayRef<Tensor> inputs) const {
  if (namesItsTypes(op) || llvm::none_of(inputs, isDouble))
    return false;
  if (isLayer(op))
    return true;
  auto followsLayer = [&](Tensor x) { return widened.contains(x.value); };
  if (isProduct(op)) {
    ArrayRef<Tensor> factors = op == "Gemm" ? inputs.take_front(2) : inputs;
    return llvm::any_of(factors, followsLayer) || hasWeights(factors);
  }
  return llvm::any_of(inputs, followsLayer) &&
         llvm::all_of(inputs, [&](Tensor x) {
           return !x || !isFloat(x.type) || followsLayer(x) ||
                  (isDouble(x) && suitsFloats(x));
         });
}

/// The result has the tensor's origin, and so its name.
Error Doubles::convert(Tensor &tensor, DataType type) {
  b.setLoc(tensor.value.getLoc());
  tensor = b.castTo(tensor, type);
  return folder.foldNewOps(tensor);
}

Error Doubles::narrow(MutableArrayRef<Tensor> inputs) {
  for (Tensor &input : llvm::make_filter_range(inputs, isDouble)) {
    Tensor &known = floats[input.value];
    if (known)
      input = known;
    else if (Error error = convert(input, DataType::Float32))
      return error;
    known = input;
  }
  return Error::success();
}

Error Doubles::widen(StringRef op, MutableArrayRef<Tensor> outputs) {
  // Its further outputs are floats, whatever its input is.
  if (op == "LayerNormalization")
    outputs = outputs.take_front();
  for (Tensor &output : outputs) {
    if (!output || output.type != DataType::Float32)
      continue;
    Tensor narrow = output;
    if (Error error = convert(output, DataType::Float64))
      return error;
    floats[output.value] = narrow;
    widened.insert(output.value);
  }
  return Error::success();
}
