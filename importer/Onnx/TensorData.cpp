//===- TensorData.cpp - Reads ONNX's types and stored tensors -------------===//

#include "importer/Onnx/TensorData.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Importer.h"

#include "llvm/Support/MemoryBuffer.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Expected;
using onnx::TensorProto;

static_assert(llvm::endianness::native == llvm::endianness::little,
              "ONNX's raw data is used in place");

Expected<DataType> importer::readDataType(int64_t code) {
  // By code. The parser's own list ends at bfloat16.
  static constexpr auto names = std::to_array<StringRef>(
      {"undefined",      "float32",    "uint8",
       "int8",           "uint16",     "int16",
       "int32",          "int64",      "string",
       "bool",           "float16",    "float64",
       "uint32",         "uint64",     "complex64",
       "complex128",     "bfloat16",   "float8e4m3fn",
       "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
       "uint4",          "int4",       "float4e2m1",
       "float8e8m0",     "uint2",      "int2"});
  if (code < 0 || code >= std::ssize(names))
    return makeError("element type {0} is unknown", code);
  if (std::optional<DataType> type = parseDataType(names[code]))
    return *type;
  return makeError("element type {0} is not supported", names[code]);
}

namespace {

/// Little-endian elements, which may be wider than the tensor's own.
struct Storage {
  StringRef bytes;
  int64_t stride;
};

} // namespace

template <typename T>
static Storage getStorage(const google::protobuf::RepeatedField<T> &field) {
  if (field.empty())
    return {"", sizeof(T)};
  return {
      {reinterpret_cast<const char *>(field.data()), field.size() * sizeof(T)},
      sizeof(T)};
}

static Storage getOwnStorage(const TensorProto &tensor, DataType type) {
  if (tensor.has_raw_data())
    return {tensor.raw_data(), getInfo(type).bytes};
  switch (type) {
  case DataType::Float32:
    return getStorage(tensor.float_data());
  case DataType::Float64:
    return getStorage(tensor.double_data());
  case DataType::Int64:
    return getStorage(tensor.int64_data());
  case DataType::UInt32:
  case DataType::UInt64:
    return getStorage(tensor.uint64_data());
  default:
    return getStorage(tensor.int32_data());
  }
}

static Expected<Storage> findStorage(const ModelFile &file,
                                     const TensorProto &tensor, DataType type,
                                     int64_t count) {
  if (tensor.data_location() != TensorProto::EXTERNAL)
    return getOwnStorage(tensor, type);
  int64_t elementBytes = getInfo(type).bytes;
  Expected<StringRef> bytes =
      file.getExternalData(tensor, count * elementBytes);
  if (!bytes)
    return bytes.takeError();
  return Storage{*bytes, elementBytes};
}

static llvm::Error checkSize(Storage storage, ArrayRef<int64_t> shape) {
  int64_t needed = ShapedType::getNumElements(shape) * storage.stride;
  if (std::ssize(storage.bytes) == needed)
    return llvm::Error::success();
  return makeError("it holds {0} bytes of data, but shape {1} needs {2}",
                   storage.bytes.size(), formatList(shape), needed);
}

static void copyElements(Storage storage, DataType type,
                         MutableArrayRef<char> bytes) {
  int64_t elementBytes = getInfo(type).bytes;
  for (int64_t i = 0, count = std::ssize(bytes) / elementBytes; i < count; ++i)
    std::memcpy(&bytes[i * elementBytes],
                storage.bytes.data() + (i * storage.stride), elementBytes);
  if (type == DataType::Bool)
    for (char &byte : bytes)
      byte = static_cast<char>(byte != 0);
}

static ElementsAttr createElements(const ModelFile &file, Storage storage,
                                   RankedTensorType tensorType, DataType type) {
  int64_t elementBytes = getInfo(type).bytes;
  const char *data = storage.bytes.data();
  if (storage.stride == elementBytes && type != DataType::Bool &&
      llvm::isAddrAligned(llvm::Align(elementBytes), data)) {
    auto keepAlive = [owner = file.shared_from_this()](void *, size_t, size_t) {
    };
    return nn::createElements(
        tensorType, UnmanagedAsmResourceBlob::allocateWithAlign(
                        {data, storage.bytes.size()}, elementBytes, keepAlive));
  }
  return nn::createElements(tensorType, [&](MutableArrayRef<char> bytes) {
    copyElements(storage, type, bytes);
  });
}

Expected<TensorData> importer::readTensorData(MLIRContext *context,
                                              const ModelFile &file,
                                              const TensorProto &tensor) {
  Expected<DataType> type = readDataType(tensor.data_type());
  if (!type)
    return type.takeError();
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (llvm::Error error = checkShape(shape))
    return error;
  auto tensorType =
      RankedTensorType::get(shape, nn::getElementType(context, *type));

  int64_t count = tensorType.getNumElements();
  Expected<Storage> storage = findStorage(file, tensor, *type, count);
  if (!storage)
    return storage.takeError();
  if (llvm::Error error = checkSize(*storage, shape))
    return error;
  return TensorData{createElements(file, *storage, tensorType, *type), *type};
}

Expected<TensorFile> importer::readTensorFile(const std::string &path) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return llvm::errorCodeToError(buffer.getError());
  StringRef data = (*buffer)->getBuffer();
  TensorProto tensor;
  if (data.size() > std::numeric_limits<int>::max() ||
      !tensor.ParseFromArray(data.data(), static_cast<int>(data.size())) ||
      !tensor.has_data_type())
    return makeError("it is not an ONNX tensor, or it is damaged");
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return makeError("its data is in another file; save it with the tensor");
  Expected<DataType> type = readDataType(tensor.data_type());
  if (!type)
    return type.takeError();
  TensorSpec spec{
      tensor.name(), *type, {tensor.dims().begin(), tensor.dims().end()}};
  if (llvm::Error error = checkShape(spec.shape))
    return error;
  Storage storage = getOwnStorage(tensor, *type);
  if (llvm::Error error = checkSize(storage, spec.shape))
    return error;
  std::vector<char> bytes(spec.getBytes());
  copyElements(storage, *type, bytes);
  return TensorFile{std::move(spec), std::move(bytes)};
}
