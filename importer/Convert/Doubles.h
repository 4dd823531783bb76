//===- Doubles.h - Says where doubles are computed as floats --------------===//

#ifndef PQ_IMPORTER_CONVERT_DOUBLES_H
#define PQ_IMPORTER_CONVERT_DOUBLES_H

#include "importer/Convert/TensorBuilder.h"
#include "importer/Fold/Folder.h"

#include "llvm/ADT/DenseSet.h"

namespace pq::importer {

/// A double is an f64 until it meets a layer of weights, which computes in f32.
/// What follows from layers alone has no more digits than that, so it stays in
/// f32 too, and is fused and quantized as in a model of floats.
///
/// Such a node is converted as a node of floats. Its results are widened again,
/// and the widening is dead unless something needs a double.
class Doubles {
public:
  Doubles(TensorBuilder &b, Folder &folder) : b(b), folder(folder) {}

  /// Whether a node of this op, with these inputs, takes its doubles as floats.
  bool computesInFloats(llvm::StringRef op,
                        llvm::ArrayRef<Tensor> inputs) const;

  /// Makes floats of the doubles among such a node's inputs.
  llvm::Error narrow(llvm::MutableArrayRef<Tensor> inputs);
  /// Makes doubles of the floats among its outputs.
  llvm::Error widen(llvm::StringRef op, llvm::MutableArrayRef<Tensor> outputs);

private:
  llvm::Error convert(Tensor &tensor, DataType type);

  TensorBuilder &b;
  Folder &folder;
  /// The float for each double, so that nodes share a narrowed weight.
  llvm::DenseMap<mlir::Value, Tensor> floats;
  llvm::DenseSet<mlir::Value> widened;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_DOUBLES_H
