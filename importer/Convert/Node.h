//===- Node.h - What a converter sees of an ONNX node ---------------------===//

#ifndef PQ_IMPORTER_CONVERT_NODE_H
#define PQ_IMPORTER_CONVERT_NODE_H

#include "importer/Convert/Converter.h"
#include "importer/Convert/TensorBuilder.h"

#include <map>

namespace onnx {
class AttributeProto;
class GraphProto;
class NodeProto;
} // namespace onnx

namespace pq::importer {

class ModelFile;
class Scope;

/// A node's attributes, with references to its function's resolved.
using Attributes = std::map<llvm::StringRef, const onnx::AttributeProto *>;

/// Gives a converter its node's inputs and attributes, and builds its ops.
///
/// The node keeps the first problem that it meets. A read that fails records
/// one and gives the default, so a converter need not check each read.
class Node : public TensorBuilder {
public:
  struct Source {
    const ModelFile &file;
    Scope &scope;
    const onnx::NodeProto &proto;
    const Attributes &attributes;
    llvm::StringRef name;
    int64_t opset;
  };

  /// An input that the node leaves out is null.
  Node(const TensorBuilder &builder, const Source &source,
       const Converter &converter, llvm::ArrayRef<Tensor> inputs);

  /// Checks the inputs, runs the converter, and checks that it read every
  /// attribute. An output that the converter does not give is null.
  llvm::Expected<llvm::SmallVector<Tensor>> convert();

  llvm::StringRef getName() const { return source.name; }
  Scope &getScope() const { return source.scope; }
  int64_t getOpset() const { return source.opset; }

  bool isContrib() const { return converter.domain == contribDomain; }
  llvm::ArrayRef<Tensor> getInputs() const { return inputs; }
  Tensor getInput(size_t index = 0) const {
    return index < inputs.size() ? inputs[index] : Tensor();
  }

  /// The elements of an integer input, which must be constant if present.
  std::optional<Shape> getConstantInts(size_t index);
  /// The same for lengths, which may also follow from sizes that vary.
  std::optional<Extents> getLengths(size_t index);
  /// The same for lengths that may also depend on the data, and are then at
  /// most `limit`. Like findLength, it folds.
  std::optional<Extents> findLengths(size_t index,
                                     std::optional<int64_t> limit = {});
  /// Whether getLengths would succeed.
  bool hasKnownLengths(size_t index) const;
  /// A length that a call finds: `count`, one integer. It folds with `kept`.
  mlir::FailureOr<Extent> findLength(Tensor count, std::optional<int64_t> limit,
                                     llvm::MutableArrayRef<Tensor> kept = {},
                                     const llvm::Twine &suffix = "");
  /// That of the length, for --bound.
  std::string nameLength(const llvm::Twine &suffix = "") const;
  /// Folds the node's ops so far, and erases those that `kept` does not need.
  mlir::LogicalResult fold(llvm::MutableArrayRef<Tensor> kept);
  /// The same for floats. An input that is left out has none.
  llvm::SmallVector<float> getConstantFloats(size_t index);
  /// The value of an input, which must be one constant number if present.
  std::optional<double> getConstantNumber(size_t index);
  /// A list that ONNX moved from an attribute to an input. It is the input if
  /// the converter's row has one at `index`.
  std::optional<Shape> getList(llvm::StringRef name, size_t index);
  std::optional<Extents> getLengths(llvm::StringRef name, size_t index);

  bool hasAttribute(llvm::StringRef name) const;
  /// The same name, which lasts as long as the model, or else nothing.
  llvm::StringRef findAttribute(const llvm::Twine &name) const;
  /// With no default, the attribute is required.
  int64_t getInt(llvm::StringRef name, std::optional<int64_t> fallback = {});
  bool getFlag(llvm::StringRef name, bool fallback = false);
  float getFloat(llvm::StringRef name, float fallback);
  std::optional<Shape> getInts(llvm::StringRef name);
  llvm::SmallVector<float> getFloats(llvm::StringRef name);
  llvm::StringRef getString(llvm::StringRef name);
  llvm::SmallVector<llvm::StringRef> getStrings(llvm::StringRef name);
  /// One of `choices`, of which the first is the default.
  llvm::StringRef getChoice(llvm::StringRef name,
                            llvm::ArrayRef<llvm::StringRef> choices);
  /// Dense or sparse.
  Tensor getTensor(llvm::StringRef name);
  /// The numbers of a tensor, or of a list of floats. A list may also be the
  /// tensor `name`_as_tensor.
  std::vector<double> getReals(llvm::StringRef name);
  /// A graph that is required. It is null after a failure.
  const onnx::GraphProto *getGraph(llvm::StringRef name);
  /// Accepts attributes that have no bearing on inference.
  void ignore(llvm::ArrayRef<llvm::StringRef> names);

  /// Counts a negative axis from the end, and checks it.
  mlir::FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank);
  /// The same for a list, in which no axis may repeat. Empty after a failure.
  Shape resolveAxes(llvm::ArrayRef<int64_t> axes, int64_t rank);
  /// Records a problem if a length varies, and gives its bound.
  int64_t requireFixed(const Extent &length);
  Shape requireFixed(llvm::ArrayRef<Extent> shape);
  mlir::LogicalResult requireRank(Tensor input, int64_t minimum);
  /// Checks the shape of an input, if it is present.
  mlir::LogicalResult requireShape(size_t index, llvm::ArrayRef<Extent> shape);
  /// The shape that two broadcast to.
  mlir::FailureOr<Extents> joinShapes(llvm::ArrayRef<Extent> x,
                                      llvm::ArrayRef<Extent> y);
  /// Checks that `input` broadcasts to `shape` and no further.
  mlir::LogicalResult requireBroadcast(Tensor input,
                                       llvm::ArrayRef<Extent> shape);

  size_t getNumOutputs() const { return outputs.size(); }
  /// Whether the node has this output, and something reads it.
  bool isOutputUsed(size_t index) const;
  /// Attributes the ops that follow to another output than the first.
  void beginOutput(size_t index);
  mlir::LogicalResult setOutput(Tensor output, size_t index = 0);
  /// Checks that `operands` broadcast, and makes their map the output.
  mlir::LogicalResult setMapOutput(llvm::ArrayRef<Tensor> operands, Body body);

  template <typename... Args>
  mlir::LogicalResult fail(const char *format, Args &&...args) {
    return check(makeError(format, std::forward<Args>(args)...));
  }
  mlir::LogicalResult check(llvm::Error error);

  /// Puts the ops that `fill` builds in a kernel, whose operands are the values
  /// that they read from outside.
  Tensor createKernel(llvm::function_ref<Tensor()> fill);

private:
  mlir::LogicalResult checkInputCount();
  mlir::LogicalResult checkInputTypes();
  bool isConstantList(size_t index);
  void suggestConstants(Tensor tensor);
  std::string describeInput(size_t index) const;
  const onnx::AttributeProto *readAttribute(llvm::StringRef name, int type);

  Source source;
  const Converter &converter;
  llvm::ArrayRef<Tensor> inputs;
  llvm::SmallVector<Tensor> outputs;
  llvm::SmallVector<llvm::StringRef> readAttributes;
  std::string problem;
};

/// A converter that is given the attribute `axis`, as an axis of the first
/// input. With no default, the attribute is required.
ConvertFunction withAxis(std::optional<int64_t> fallback,
                         mlir::LogicalResult (*convert)(Node &, int64_t));

/// A converter that maps `body` over all of a node's inputs.
ConvertFunction elementwise(Scalar (*body)(Scalar));
ConvertFunction elementwise(Scalar (*body)(Scalar, Scalar));

/// The same for an operator, such as std::plus.
template <template <typename> typename Operator>
ConvertFunction binary() {
  return elementwise([](Scalar x, Scalar y) { return Operator<void>()(x, y); });
}

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_NODE_H
