//===- Functions.h - The functions that a model defines -------------------===//

#ifndef PQ_IMPORTER_ONNX_FUNCTIONS_H
#define PQ_IMPORTER_ONNX_FUNCTIONS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <onnx/onnx_pb.h>

namespace pq::importer {

/// The version that a model or a function imports of each domain.
using Opsets = llvm::StringMap<int64_t>;

struct Function {
  /// The body, with the function's parameters and results as its boundary.
  onnx::GraphProto graph;
  Opsets opsets;
  std::vector<onnx::AttributeProto> defaults;
};

class FunctionTable {
public:
  /// Moves the functions out of a model. They inherit the opsets that they do
  /// not name.
  llvm::Error take(onnx::ModelProto &model, const Opsets &inherited);

  /// The function that a node calls, or null.
  const Function *find(const onnx::NodeProto &node) const;

  auto getFunctions() const { return llvm::make_second_range(functions); }

private:
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, Function> functions;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_FUNCTIONS_H
