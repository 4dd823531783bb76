//===- TensorBuilder.h - Builds nn ops on tensors with ONNX types ---------===//

#ifndef PQ_IMPORTER_CONVERT_TENSORBUILDER_H
#define PQ_IMPORTER_CONVERT_TENSORBUILDER_H

#include "importer/Convert/Scalar.h"
#include "importer/Fold/SizeRules.h"

#include "llvm/ADT/MapVector.h"

namespace pq::importer {

struct TensorData;

/// Callers check shapes and axes first. Constants are left without names, which
/// they get when they are folded.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Body = llvm::function_ref<Scalar(Scalars)>;

  Tensor constant(const TensorData &data);
  Tensor integers(llvm::ArrayRef<int64_t> values,
                  DataType type = DataType::Int64);
  /// Numbers each string when it is first met.
  Tensor strings(llvm::ArrayRef<llvm::StringRef> values);
  /// A list of int64s, which is a constant if they are fixed.
  Tensor sizes(llvm::ArrayRef<Extent> values);
  Tensor reals(llvm::ArrayRef<double> values, DataType type);
  Tensor splat(double value, DataType type, llvm::ArrayRef<Extent> shape = {});
  /// The int64s from 0 up to `count`.
  Tensor iota(const Extent &count);
  /// The same along one axis of a tensor of `rank`.
  Tensor positions(const Extent &count, int64_t axis, int64_t rank);

  /// A sequence, or with the type Nothing an empty optional. It is one value,
  /// which keeps its elements alive while the import lasts.
  Tensor pack(llvm::ArrayRef<Tensor> elements,
              DataType type = DataType::Sequence);
  static llvm::SmallVector<Tensor> unpack(Tensor sequence);

  /// Converts a value, as one in the model's own type, to the type that `type`
  /// has between ops.
  Tensor enter(mlir::Value value, DataType type);
  /// Converts back to the model's own type.
  mlir::Value leave(Tensor tensor);

  /// Applies `body` to inputs whose shapes broadcast as NumPy's do.
  Tensor map(llvm::ArrayRef<Tensor> inputs, Body body);
  /// The same for a step whose operands and result must stay floats.
  Tensor mapUnrounded(llvm::ArrayRef<Tensor> inputs, Body body);
  Tensor castTo(Tensor input, DataType type);
  Tensor scale(Tensor input, double factor);
  Tensor add(Tensor x, Tensor y);
  Tensor multiply(Tensor x, Tensor y);

  Tensor reshape(Tensor input, llvm::ArrayRef<Extent> shape);
  /// Makes a matrix whose columns are the axes from `axis` on.
  Tensor flatten(Tensor input, int64_t axis);
  /// Drops axes of size 1.
  Tensor squeeze(Tensor input, llvm::ArrayRef<int64_t> axes);
  /// Puts sizes of 1 in front, up to `rank`.
  Tensor raiseRank(Tensor input, int64_t rank);
  /// Lays the elements along one axis of a tensor of `rank`.
  Tensor alongAxis(Tensor input, int64_t axis, int64_t rank);
  Tensor broadcast(Tensor input, llvm::ArrayRef<Extent> shape);
  /// Gives each axis the length in `shape`, counted from the last, unless
  /// either is 1. A call must then have sizes at which the two are equal.
  Tensor conform(Tensor input, llvm::ArrayRef<Extent> shape);
  Tensor transpose(Tensor input, llvm::ArrayRef<int64_t> permutation);
  Tensor moveAxis(Tensor input, int64_t from, int64_t to);
  /// Replaces one axis with several, which hold as many elements.
  Tensor splitAxis(Tensor input, int64_t axis, llvm::ArrayRef<Extent> sizes);
  /// Makes one axis of `axis` and the next.
  Tensor mergeAxes(Tensor input, int64_t axis);
  Tensor slice(Tensor input, int64_t axis, const Extent &start,
               const Extent &size, int64_t step = 1);
  Tensor reverse(Tensor input, int64_t axis);
  /// Repeats each run of `run` positions `count` times before the next.
  Tensor repeat(Tensor input, int64_t axis, const Extent &run,
                const Extent &count);
  /// Lengthens an axis with a value of rank 0.
  Tensor pad(Tensor input, int64_t axis, const Extent &before,
             const Extent &after, Tensor value);
  Tensor concat(llvm::ArrayRef<Tensor> inputs, int64_t axis);
  /// Replaces an axis with the positions that `indices` lists, flattened.
  Tensor take(Tensor input, int64_t axis, Tensor indices);
  /// As nn.gather: the indices have the input's rank.
  Tensor gather(Tensor input, int64_t axis, Tensor indices);
  /// As nn.scatter.
  Tensor scatter(Tensor input, int64_t axis, Tensor indices, Tensor updates,
                 std::optional<nn::Combiner> combiner = std::nullopt);
  /// The running sum along an axis.
  Tensor accumulate(Tensor input, int64_t axis);

  /// Max and Min follow the sign of the input's type.
  Tensor reduce(Tensor input, nn::Combiner combiner,
                llvm::ArrayRef<int64_t> axes);
  /// Of floats. The axes keep size 1.
  Tensor mean(Tensor input, llvm::ArrayRef<int64_t> axes);
  Tensor softmax(Tensor input, int64_t axis, bool isLog = false);
  /// As nn.matmul, which takes no doubles.
  Tensor matmul(Tensor lhs, Tensor rhs, bool transposed = false,
                Tensor bias = {});

  void requireAtLeast(const Extent &length, const Extent &least) {
    rules->requireAtLeast(getLoc(), length, least);
  }

  /// Needed only for lengths that vary.
  SizeRules *rules = nullptr;
  /// Needed only for strings.
  llvm::MapVector<llvm::StringRef, int64_t> *stringNumbers = nullptr;
};

/// The combiner that does `combiner`'s job on elements of `type`.
nn::Combiner adaptCombiner(nn::Combiner combiner, DataType type);

/// The shape that two broadcast to, if they do.
std::optional<Extents> broadcastShapes(llvm::ArrayRef<Extent> x,
                                       llvm::ArrayRef<Extent> y);

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_TENSORBUILDER_H
