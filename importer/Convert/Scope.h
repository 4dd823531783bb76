//===- Scope.h - Converts the nodes of one graph or function --------------===//

#ifndef PQ_IMPORTER_CONVERT_SCOPE_H
#define PQ_IMPORTER_CONVERT_SCOPE_H

#include "importer/Convert/Doubles.h"
#include "importer/Convert/FoundLengths.h"
#include "importer/Convert/Node.h"
#include "importer/Convert/Problems.h"
#include "importer/Fold/Folder.h"
#include "importer/Onnx/ModelFile.h"
#include "importer/Onnx/Schedule.h"

#include "llvm/ADT/DenseSet.h"

namespace pq::importer {

struct Function;

/// What all the scopes of one import share.
struct ImportState {
  ImportState(const ModelFile &file, mlir::Location location, mlir::Block &body)
      : file(file), b(location, &body, body.end()),
        folder(body, file.getStoredBytes()) {
    b.rules = &folder.rules;
    b.stringNumbers = &strings;
  }

  void report(const std::string &where, llvm::Error error) {
    problems.add(where, std::move(error));
  }
  /// Locates ops that belong to no node.
  void locate(llvm::StringRef tensor, llvm::StringRef role);

  struct FoldedNode {
    llvm::SmallVector<mlir::Value> inputs;
    Attributes attributes;
    llvm::SmallVector<Tensor> outputs;
  };

  const ModelFile &file;
  TensorBuilder b;
  Folder folder;
  Doubles doubles{b, folder};
  Problems problems;
  FoundLengths lengths;
  llvm::MapVector<llvm::StringRef, int64_t> strings;
  /// Null unless the model draws random numbers.
  Tensor seed;
  int64_t nodes = 0;
  bool makesOldGraph = false;
  /// These two let the copies of a body share their weights.
  llvm::DenseMap<const void *, Tensor> initializers;
  llvm::DenseMap<const onnx::NodeProto *, FoldedNode> foldedNodes;
  llvm::DenseSet<const onnx::GraphProto *> searchedGraphs;
};

/// The names of the model's graph, of a graph within a node, or of one call to
/// a function. All of them are converted into one block.
///
/// A tensor that could not be made stays null, and its cause is reported once.
/// Whatever reads it is passed over in silence, so that errors do not cascade.
class Scope {
public:
  /// The scope of the model's own graph.
  Scope(ImportState &state, Schedule schedule);

  void addInitializers();
  llvm::Error define(llvm::StringRef name, Tensor tensor);
  void addNodes();
  Tensor lookup(llvm::StringRef name) const;
  /// Suggests where to cut the graph, so as to leave out the nodes that failed.
  void suggestCut() const;

  /// Converts a graph that the current node holds, and puts `label` before its
  /// names. A failure has been reported.
  mlir::FailureOr<llvm::SmallVector<Tensor>>
  inlineGraph(const onnx::GraphProto &subgraph, const llvm::Twine &label,
              llvm::ArrayRef<Tensor> arguments);

  bool makesOldGraph() const { return state.makesOldGraph; }
  ImportState &getState() const { return state; }
  Folder &getFolder() const { return state.folder; }
  const std::string &getPrefix() const { return prefix; }
  bool isUsed(llvm::StringRef name) const {
    return schedule.usedTensors.contains(name);
  }

private:
  Scope(const Scope &parent, const onnx::GraphProto &graph,
        const llvm::Twine &label, const Function *callee);

  const Scope *findOwner(llvm::StringRef name) const;
  const llvm::StringMap<int64_t> &getOpsets() const;
  Attributes resolveAttributes(const onnx::NodeProto &node) const;
  std::optional<llvm::SmallVector<Tensor>>
  lookupInputs(const onnx::NodeProto &node) const;

  template <typename Proto>
  void addInitializer(llvm::StringRef name, const Proto &tensor);
  llvm::Error addNode(int index);
  llvm::Error convertNode(int index, llvm::MutableArrayRef<Tensor> inputs);
  llvm::Error inlineCall(int index, const Function &callee,
                         llvm::ArrayRef<Tensor> inputs);
  llvm::Error defineOutputs(const onnx::NodeProto &node,
                            llvm::ArrayRef<Tensor> outputs);
  mlir::FailureOr<llvm::SmallVector<Tensor>>
  run(llvm::ArrayRef<Tensor> arguments);
  void listUnsupportedOps(int index);

  ImportState &state;
  const onnx::GraphProto &graph;
  Schedule schedule;
  /// The scope of the node that holds or calls this one.
  const Scope *parent = nullptr;
  /// The function whose body this is or lies within, and its call's attributes.
  const Function *function = nullptr;
  Attributes bindings;
  int depth = 0;
  std::string prefix;
  llvm::StringMap<Tensor> tensors;
  /// The parameters that a call leaves out.
  llvm::StringSet<> omitted;
  bool hasFailedSubgraph = false;
  /// The nodes that have all their inputs, and yet are not converted.
  llvm::SmallVector<int> failedNodes;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_SCOPE_H
