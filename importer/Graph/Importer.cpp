//===- Importer.cpp - Turns an ONNX file into a network of nn ops ---------===//

#include "importer/Importer.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Convert/Converter.h"
#include "importer/Graph/Decoder.h"
#include "importer/Graph/GraphImporter.h"
#include "importer/Onnx/Functions.h"
#include "importer/Onnx/TensorData.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

OnnxModel::OnnxModel(std::shared_ptr<const ModelFile> file)
    : file(std::move(file)) {}

/// Gives an input that the file does not describe the type and the shape that
/// the front of the graph computes, if that can be imported.
static void inferInput(StringRef path, DeclaredInput &input) {
  const auto front =
      llvm::expectedToOptional(ModelFile::load(path, input.name));
  if (!front)
    return;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  const ImportedGraph graph = importGraph(context, **front, {});
  if (!graph.problems.empty() || !graph.places.front())
    return;
  const TensorSpec spec =
      nn::getSignature(nn::getNetwork(*graph.module)).outputs.front();
  input.type = spec.type;
  input.dims.emplace();
  for (const Extent &length : spec.getExtents())
    input.dims->push_back(
        {length.isFixed() ? std::optional(length.max()) : std::nullopt, ""});
}

llvm::Expected<OnnxModel> OnnxModel::load(StringRef path,
                                          ArrayRef<std::string> outputs,
                                          ArrayRef<std::string> inputs) {
  llvm::Expected<std::shared_ptr<ModelFile>> file =
      ModelFile::load(path, outputs, inputs);
  if (!file)
    return file.takeError();
  for (DeclaredInput &input : (*file)->getInputs())
    if (!input.dims && llvm::is_contained(inputs, input.name))
      inferInput(path, input);
  return OnnxModel(std::move(*file));
}

ArrayRef<DeclaredInput> OnnxModel::getInputs() const {
  return file->getInputs();
}

llvm::Expected<std::vector<DeclaredInput>> OnnxModel::getDecoderInputs() const {
  llvm::Expected<DecoderInputs> inputs = DecoderInputs::find(*file);
  if (!inputs)
    return inputs.takeError();
  inputs->others.push_back(inputs->describeTokens());
  return inputs->others;
}

std::string OnnxModel::computeHash() const { return file->computeHash(); }

std::vector<std::string> OnnxModel::listExternalFiles() const {
  return file->listExternalFiles();
}

llvm::Expected<OwningOpRef<ModuleOp>>
OnnxModel::import(MLIRContext &context, const ImportOptions &options) const {
  ImportedGraph graph = importGraph(context, *file, options);
  checkOutputs(graph, *file, options);
  if (graph.problems.empty())
    return std::move(graph.module);
  std::string message = graph.problems.front();
  if (graph.problems.size() > 1)
    message = llvm::formatv("the model has {0} problems:\n  {1}",
                            graph.problems.size(),
                            llvm::join(graph.problems, "\n  "));
  if (!graph.advice.empty())
    message += "\nTo go on, add: " + graph.advice;
  if (graph.hasOpenLengths)
    return llvm::make_error<OpenLengthError>(message,
                                             llvm::inconvertibleErrorCode());
  return llvm::createStringError(message);
}

OwningOpRef<ModuleOp>
OnnxModel::importOpenLengths(MLIRContext &context,
                             const ImportOptions &options) const {
  return importGraph(context, *file, options, /*measuresLengths=*/true).module;
}

/// Counts a stored tensor if it is a weight, which integers such as shapes are
/// not.
static void countWeight(const onnx::TensorProto &tensor,
                        Inspection &inspection) {
  std::optional<DataType> type =
      llvm::expectedToOptional(readDataType(tensor.data_type()));
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (!type || !isFloat(*type) || llvm::errorToBool(checkShape(shape)))
    return;
  int64_t count = ShapedType::getNumElements(shape);
  inspection.weightCount += count;
  inspection.weightBytes += count * getStoredBits(*type) / CHAR_BIT;
}

/// Counts the ops and weights of a graph, and of the graphs within it.
static void countContents(const onnx::GraphProto &graph,
                          Inspection &inspection) {
  for (const onnx::TensorProto &tensor : graph.initializer())
    countWeight(tensor, inspection);
  for (const onnx::NodeProto &node : graph.node()) {
    ++inspection.opCounts[node.op_type()];
    for (const onnx::AttributeProto &attribute : node.attribute()) {
      if (node.op_type() == "Constant")
        countWeight(attribute.t(), inspection);
      countContents(attribute.g(), inspection);
    }
  }
}

static int64_t countMultiplyAdds(func::FuncOp network) {
  uint64_t total = 0;
  network.walk([&](Operation *op) {
    if (!nn::isContraction(op))
      return;
    uint64_t depth = isa<nn::ConvOp>(op)
                         ? ShapedType::getNumElements(
                               nn::getShape(op->getOperand(1)).drop_front())
                         : nn::getShape(op->getOperand(0)).back();
    uint64_t sums = nn::getTensorType(op->getResult(0)).getNumElements();
    if (auto recur = op->getParentOfType<nn::RecurOp>())
      sums = llvm::SaturatingMultiply<uint64_t>(sums,
                                                recur.getType().getDimSize(0));
    total = llvm::SaturatingMultiplyAdd(sums, depth, total);
  });
  return static_cast<int64_t>(
      std::min<uint64_t>(total, std::numeric_limits<int64_t>::max()));
}

Inspection OnnxModel::inspect(const ImportOptions &options) const {
  const onnx::ModelProto &proto = file->getProto();
  Inspection inspection;
  inspection.opset = file->getOpsets().lookup("");
  inspection.producer =
      StringRef(proto.producer_name() + " " + proto.producer_version()).trim();
  inspection.inputs = getInputs().vec();
  countContents(proto.graph(), inspection);
  for (const Function &function : file->getFunctions().getFunctions())
    countContents(function.graph, inspection);

  MLIRContext context(MLIRContext::Threading::DISABLED);
  ImportedGraph graph = importGraph(context, *file, options);
  checkOutputs(graph, *file, options);
  func::FuncOp network = nn::getNetwork(*graph.module);
  inspection.outputs = nn::getSignature(network).outputs;
  inspection.multiplyAdds = countMultiplyAdds(network);
  inspection.problems = std::move(graph.problems);
  inspection.advice = graph.advice;
  return inspection;
}

std::vector<SupportedOp> importer::getSupportedOps() {
  std::vector<SupportedOp> ops;
  for (const Converter &row : getConverters()) {
    if (ops.empty() || ops.back().domain != row.domain ||
        ops.back().name != row.op)
      ops.push_back({row.domain, row.op, row.firstOpset, ""});
    ops.back().limits = row.limits;
  }
  return ops;
}
