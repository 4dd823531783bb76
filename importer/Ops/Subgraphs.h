//===- Subgraphs.h - Inlines the graphs that a node holds -----------------===//

#ifndef PQ_IMPORTER_OPS_SUBGRAPHS_H
#define PQ_IMPORTER_OPS_SUBGRAPHS_H

#include "importer/Convert/Node.h"

namespace pq::importer {

using Tensors = llvm::SmallVector<Tensor>;

bool isTrue(Tensor constant);

/// Checks that `given` is one bool, and folds it as a scalar.
mlir::FailureOr<Tensor> readCondition(Node &node, Tensor given);

/// Null unless the graph has so many inputs and outputs.
const onnx::GraphProto *readBody(Node &node, llvm::StringRef name,
                                 int64_t inputs, int64_t outputs);

/// Converts one copy of a body. If only run time tells whether it is taken, it
/// has no faults when it is not.
mlir::FailureOr<Tensors> inlineBody(Node &node, const onnx::GraphProto &body,
                                    const llvm::Twine &label,
                                    llvm::MutableArrayRef<Tensor> arguments,
                                    Tensor isTaken = {});

mlir::LogicalResult requireAlike(Node &node, Tensor x, Tensor y,
                                 const llvm::Twine &what);

/// Picks `chosen` or `others` as the first outputs of the node. `label` tells
/// its choices apart.
mlir::FailureOr<Tensors> choose(Node &node, Tensor condition,
                                llvm::ArrayRef<Tensor> chosen,
                                llvm::ArrayRef<Tensor> others,
                                const std::string &label = "");

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_SUBGRAPHS_H
