//===- Cut.h - Ends a graph at named tensors ------------------------------===//

#ifndef PQ_IMPORTER_ONNX_CUT_H
#define PQ_IMPORTER_ONNX_CUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace onnx {
class GraphProto;
} // namespace onnx

namespace pq::importer {

/// Makes `outputs` the graph's outputs, and removes the nodes, weights and
/// inputs that they do not need.
llvm::Error cutGraph(onnx::GraphProto &graph,
                     llvm::ArrayRef<std::string> outputs);

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_CUT_H
