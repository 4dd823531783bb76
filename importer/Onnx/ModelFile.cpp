//===- ModelFile.cpp - A parsed ONNX file and its external data -----------===//

#include "importer/Onnx/ModelFile.h"
#include "importer/Onnx/Functions.h"
#include "importer/Onnx/Schedule.h"
#include "importer/Onnx/TensorData.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <onnx/onnx_pb.h>

using namespace llvm;
using namespace pq;
using namespace pq::importer;

static Expected<std::unique_ptr<MemoryBuffer>> mapFile(StringRef path) {
  sys::fs::file_status status;
  if (std::error_code error = sys::fs::status(path, status))
    return errorCodeToError(error);
  if (!sys::fs::is_regular_file(status))
    return createStringError("it is not a regular file");
  return errorOrToExpected(MemoryBuffer::getFile(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false));
}

/// Says what a file that holds no model is instead.
static std::string describeMistake(StringRef bytes) {
  if (bytes.empty())
    return "the file is empty";
  struct Mark {
    size_t offset;
    StringRef text;
    StringRef meaning;
  };
  static constexpr auto marks = std::to_array<Mark>(
      {{0, "version https://git-lfs", "a Git LFS pointer (run `git lfs pull`)"},
       {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint"},
       {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint"},
       {0, "\x80\x04", "a Python pickle"},
       {0, "\x80\x05", "a Python pickle"},
       {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
       {0, "\x93NUMPY", "a NumPy array"},
       {0, "\x1f\x8b", "compressed with gzip"},
       {0, "GGUF", "a GGUF model"},
       {0, "<", "a web page or XML, as a failed download leaves"},
       {4, "TFL3", "a TFLite model"},
       {4, "ORTM", "in ONNX Runtime's own format"},
       {8, "{\"", "a safetensors file, with weights but no graph"}});
  for (const Mark &mark : marks)
    if (bytes.substr(mark.offset).starts_with(mark.text))
      return ("it is " + mark.meaning + ", not an ONNX model").str();
  if (bytes.size() > std::numeric_limits<int>::max())
    return "it is above the limit of 2 GiB for a protocol buffer; save its "
           "weights as external data";
  return "it is not an ONNX model, or it is truncated or damaged";
}

ModelFile::ModelFile()
    : proto(std::make_unique<onnx::ModelProto>()),
      functions(std::make_unique<FunctionTable>()) {}
ModelFile::~ModelFile() = default;

Expected<std::shared_ptr<ModelFile>>
ModelFile::load(StringRef path, ArrayRef<std::string> outputs,
                ArrayRef<std::string> inputs) {
  auto fail = [&](StringRef verb, Error error) {
    return makeError("cannot {0} {1}: {2}", verb, quote(path),
                     toString(std::move(error)));
  };
  auto file = std::make_shared<ModelFile>();
  if (Error error = file->read(path))
    return fail("read", std::move(error));
  if (!outputs.empty() || !inputs.empty())
    if (Error error = cutGraph(*file->proto->mutable_graph(), outputs, inputs))
      return fail("cut", std::move(error));
  if (Error error = file->readInputs())
    return fail("read", std::move(error));
  return file;
}

Error ModelFile::read(StringRef path) {
  std::unique_ptr<MemoryBuffer> bytes;
  if (Error error = mapFile(path).moveInto(bytes))
    return error;
  StringRef data = bytes->getBuffer();
  if (data.size() > std::numeric_limits<int>::max() ||
      !proto->ParseFromArray(data.data(), static_cast<int>(data.size())) ||
      !proto->has_graph())
    return createStringError(describeMistake(data));
  if (const int nodes = proto->graph().node_size(); nodes > maxNodes)
    return makeError("it has {0} nodes, which is above the limit of {1}", nodes,
                     maxNodes);
  ownHash.update(data);
  storedBytes = std::ssize(data);

  for (const onnx::OperatorSetIdProto &opset : proto->opset_import())
    opsets[normalizeDomain(opset.domain())] = opset.version();
  if (opsets.empty())
    return createStringError("it names no opset, so it may be truncated");

  if (Error error = functions->take(*proto, opsets))
    return error;

  modelPath = path;
  if (Error error = mapExternalFiles(proto->graph()))
    return error;
  for (const Function &function : functions->getFunctions()) {
    if (Error error = mapExternalFiles(function.graph))
      return error;
    for (const onnx::AttributeProto &attribute : function.defaults)
      if (Error error = mapExternalFiles(attribute))
        return error;
  }
  return Error::success();
}

static Expected<DeclaredInput> readInput(const onnx::ValueInfoProto &info) {
  if (!info.type().has_tensor_type())
    return createStringError(
        "only tensors are supported, since shapes are static");
  const onnx::TypeProto::Tensor &tensor = info.type().tensor_type();
  DeclaredInput input;
  input.name = info.name();
  if (Error error = readExternalType(tensor.elem_type()).moveInto(input.type))
    return error;
  if (!tensor.has_shape())
    return input;
  std::vector<DeclaredInput::Dim> &dims = input.dims.emplace();
  for (const onnx::TensorShapeProto::Dimension &dim : tensor.shape().dim()) {
    // Some exporters write -1 or "?" for a size that is open and has no name.
    if (dim.has_dim_value() && dim.dim_value() >= 0)
      dims.push_back({dim.dim_value(), ""});
    else
      dims.push_back(
          {std::nullopt, dim.dim_param() == "?" ? "" : dim.dim_param()});
  }
  return input;
}

static bool drawsNumbers(const onnx::GraphProto &graph) {
  return any_of(graph.node(), [](const onnx::NodeProto &node) {
    return isRandom(node.op_type()) ||
           any_of(node.attribute(), [](const onnx::AttributeProto &attribute) {
             return drawsNumbers(attribute.g());
           });
  });
}

Error ModelFile::readInputs() {
  StringSet<> weights;
  for (const onnx::TensorProto &tensor : proto->graph().initializer())
    weights.insert(tensor.name());
  for (const auto &tensor : proto->graph().sparse_initializer())
    weights.insert(tensor.values().name());
  for (const onnx::ValueInfoProto &info : proto->graph().input()) {
    if (weights.contains(info.name()))
      continue;
    if (Error error = readInput(info).moveInto(inputs.emplace_back()))
      return makeError("input {0}: {1}", quote(info.name()),
                       toString(std::move(error)));
  }
  if (!drawsNumbers(proto->graph()) &&
      none_of(functions->getFunctions(), [](const Function &function) {
        return drawsNumbers(function.graph);
      }))
    return Error::success();
  if (any_of(inputs, [](const auto &input) { return input.name == seedName; }))
    return makeError("input '{0}' has the name that the library's seed needs",
                     seedName);
  inputs.push_back(
      {seedName.str(), DataType::UInt64, std::vector<DeclaredInput::Dim>()});
  return Error::success();
}

static StringRef getExternalField(const onnx::TensorProto &tensor,
                                  StringRef key) {
  for (const onnx::StringStringEntryProto &entry : tensor.external_data())
    if (entry.key() == key)
      return entry.value();
  return "";
}

Error ModelFile::mapExternalFiles(const onnx::GraphProto &graph) {
  for (const onnx::TensorProto &tensor : graph.initializer())
    if (Error error = mapExternalFile(tensor))
      return error;
  for (const onnx::NodeProto &node : graph.node())
    for (const onnx::AttributeProto &attribute : node.attribute())
      if (Error error = mapExternalFiles(attribute))
        return error;
  return Error::success();
}

Error ModelFile::mapExternalFiles(const onnx::AttributeProto &attribute) {
  if (Error error = mapExternalFile(attribute.t()))
    return error;
  return mapExternalFiles(attribute.g());
}

/// Follows links before it decides whether `location` lies within the model's
/// folder. A link may also lead to a file beside the one that the model's own
/// link leads to, as in Hugging Face's cache.
static Expected<std::unique_ptr<MemoryBuffer>>
mapFileBeside(StringRef model, StringRef location) {
  constexpr StringLiteral outside = "it lies outside the model's folder";
  SmallString<128> relative(location);
  sys::path::remove_dots(relative, /*remove_dot_dot=*/true);
  if (sys::path::is_absolute(relative) || *sys::path::begin(relative) == "..")
    return createStringError(outside);

  StringRef folder =
      sys::path::has_parent_path(model) ? sys::path::parent_path(model) : ".";
  SmallString<128> realModel;
  SmallString<128> root;
  SmallString<128> path;
  if (std::error_code error = sys::fs::real_path(model, realModel))
    return errorCodeToError(error);
  if (std::error_code error = sys::fs::real_path(folder, root))
    return errorCodeToError(error);
  if (std::error_code error = sys::fs::real_path(root + "/" + relative, path))
    return errorCodeToError(error);
  if (!root.ends_with("/"))
    root += "/";
  if (!(path + "/").str().starts_with(root.str()) &&
      sys::path::parent_path(path) != sys::path::parent_path(realModel))
    return createStringError(outside);
  return mapFile(path);
}

Error ModelFile::mapExternalFile(const onnx::TensorProto &tensor) {
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL)
    return Error::success();
  StringRef location = getExternalField(tensor, "location");
  std::unique_ptr<MemoryBuffer> &file = externalFiles[location.str()];
  if (file)
    return Error::success();
  if (Error error = mapFileBeside(modelPath, location).moveInto(file))
    return makeError("external data {0} of tensor {1}: {2}", quote(location),
                     quote(tensor.name()), toString(std::move(error)));
  storedBytes += std::ssize(file->getBuffer());
  return Error::success();
}

Expected<StringRef> ModelFile::getExternalData(const onnx::TensorProto &tensor,
                                               uint64_t length) const {
  StringRef location = getExternalField(tensor, "location");
  auto file = externalFiles.find(location.str());
  if (file == externalFiles.end())
    return createStringError("external data is not supported here");
  StringRef data = file->second->getBuffer();

  auto readSize = [&](StringRef key, uint64_t &size) {
    StringRef text = getExternalField(tensor, key);
    return text.empty() || to_integer(text, size, 10);
  };
  uint64_t offset = 0;
  if (!readSize("offset", offset) || !readSize("length", length))
    return createStringError("its offset or length is not a size");
  if (offset > data.size() || length > data.size() - offset)
    return makeError("its data runs past the end of {0}", quote(location));
  return data.substr(offset, length);
}

std::vector<std::string> ModelFile::listExternalFiles() const {
  const auto locations = make_first_range(externalFiles);
  return {locations.begin(), locations.end()};
}

std::string ModelFile::computeHash() const {
  SHA256 hash = ownHash;
  for (const auto &[location, file] : externalFiles)
    hash.update(file->getBuffer());
  return toHex(hash.final(), /*LowerCase=*/true);
}
