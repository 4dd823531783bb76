//===- Outputs.cpp - Holds a model's outputs to their declarations --------===//

#include "dialect/NN/IR/Signature.h"
#include "importer/Graph/GraphImporter.h"
#include "importer/Onnx/TensorData.h"
#include "support/Spelling.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;

static Signature getSignature(const ImportedGraph &graph) {
  return nn::getSignature(nn::getNetwork(*graph.module));
}

static Error checkType(int code, DataType computed) {
  if (code == onnx::TensorProto::UNDEFINED)
    return Error::success();
  llvm::Expected<DataType> declared = readDataType(code);
  if (!declared || *declared == computed ||
      (*declared == DataType::String && computed == DataType::Int64))
    return declared.takeError();
  return makeError("it is declared as {0}, but the graph computes {1}",
                   getInfo(*declared).name, getInfo(computed).name);
}

/// Some exporters write 0 or -1 for a size that they do not know. A symbol says
/// nothing either, since they give one name to sizes that differ.
static bool isFixed(const onnx::TensorShapeProto::Dimension &dim) {
  return dim.dim_value() > 0;
}

static std::string formatDeclared(const onnx::TensorShapeProto &shape) {
  auto sizes = llvm::map_to_vector(shape.dim(), [](const auto &dim) {
    return isFixed(dim) ? std::to_string(dim.dim_value()) : "?";
  });
  return "[" + llvm::join(sizes, ", ") + "]";
}

/// Compares `computed` with `declared` wherever it agrees with `other`, the
/// shape for other sizes of the inputs. An empty declaration is taken for none.
static bool contradicts(const onnx::TensorShapeProto &declared,
                        const TensorSpec &output, ArrayRef<int64_t> other) {
  const Extents computed = output.getExtents();
  if (declared.dim().empty() || computed.size() != other.size())
    return false;
  if (declared.dim_size() != std::ssize(computed))
    return true;
  return llvm::any_of(llvm::zip(declared.dim(), computed, other), [](auto row) {
    auto &[dim, size, otherSize] = row;
    return isFixed(dim) && size.isFixed() && size != dim.dim_value() &&
           size == otherSize;
  });
}

/// The outputs when every open size of the inputs is doubled, if the model
/// allows that.
static std::optional<std::vector<TensorSpec>>
importLarger(const ModelFile &file, const Signature &signature,
             ImportOptions options) {
  options.dims.clear();
  options.ranges.clear();
  bool isOpen = false;
  for (const DeclaredInput &input : file.getInputs()) {
    auto spec = llvm::find_if(signature.inputs, [&](const TensorSpec &each) {
      return each.name == input.name;
    });
    if (spec == signature.inputs.end())
      continue;
    std::vector<int64_t> &shape = options.shapes[input.name] = spec->shape;
    for (auto [axis, size] : llvm::enumerate(shape))
      if (!input.dims || !(*input.dims)[axis].size)
        size *= 2;
    isOpen |= shape != spec->shape;
  }
  if (!isOpen)
    return signature.outputs;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  ImportedGraph larger = importGraph(context, file, options);
  if (!larger.problems.empty())
    return std::nullopt;
  return getSignature(larger).outputs;
}

void importer::checkOutputs(ImportedGraph &graph, const ModelFile &file,
                            const ImportOptions &options) {
  if (!graph.problems.empty() || options.context != 0)
    return;
  const Signature signature = getSignature(graph);
  const auto &infos = file.getProto().graph().output();
  auto report = [&](const TensorSpec &output, Error error) {
    if (error)
      graph.problems.push_back("output " + quote(output.name) + ": " +
                               toString(std::move(error)));
  };
  bool differs = false;
  for (auto [info, place] : llvm::zip_equal(infos, graph.places)) {
    if (!place)
      continue;
    const TensorSpec &output = signature.outputs[*place];
    const onnx::TypeProto::Tensor &declared = info.type().tensor_type();
    report(output, checkType(declared.elem_type(), output.type));
    differs |= contradicts(declared.shape(), output, output.shape);
  }
  if (!differs)
    return;

  // An exporter that opens an input's size may leave, in an output, the size
  // that it traced with. So a size that follows an open one is not held to it.
  auto others = importLarger(file, signature, options);
  if (!others || others->size() != signature.outputs.size())
    return;
  for (auto [info, place] : llvm::zip_equal(infos, graph.places)) {
    if (!place)
      continue;
    const TensorSpec &output = signature.outputs[*place];
    const onnx::TensorShapeProto &declared = info.type().tensor_type().shape();
    if (contradicts(declared, output, (*others)[*place].shape))
      report(output,
             makeError("it is declared with shape {0}, but the graph computes "
                       "{1}; --outputs takes it as it is computed",
                       formatDeclared(declared), formatList(output.shape)));
  }
  if (!graph.problems.empty())
    graph.advice =
        "--outputs " +
        quoteForShell(llvm::join(
            llvm::map_range(infos, [](const auto &own) { return own.name(); }),
            ","));
}
