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
  for (const DataType type :
       llvm::enum_seq_inclusive(DataType::Float32, DataType::String,
                                llvm::force_iteration_on_noniterable_enum))
    if (getInfo(type).name == names[code])
      return type;
  return makeError("element type {0} is not supported", names[code]);
}

Expected<DataType> importer::readExternalType(int64_t code) {
  Expected<DataType> type = readDataType(code);
  if (!type || isExternal(*type))
    return type;
  return makeError(
      "element type {0} is not supported for an input or an output",
      getInfo(*type).name);
}

const llvm::fltSemantics &importer::getNarrowSemantics(DataType type) {
  switch (type) {
  case DataType::Float8E4M3FN:
    return APFloat::Float8E4M3FN();
  case DataType::Float8E4M3FNUZ:
    return APFloat::Float8E4M3FNUZ();
  case DataType::Float8E5M2:
    return APFloat::Float8E5M2();
  case DataType::Float8E5M2FNUZ:
    return APFloat::Float8E5M2FNUZ();
  case DataType::Float8E8M0:
    return APFloat::Float8E8M0FNU();
  default:
    return APFloat::Float4E2M1FN();
  }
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

/// Elements of under a byte are packed, from the lowest bits up.
static Expected<TensorData> readNarrow(const ModelFile &file,
                                       const TensorProto &tensor,
                                       RankedTensorType tensorType,
                                       DataType type) {
  const int bits = getStoredBits(type);
  const int64_t count = tensorType.getNumElements();
  const int64_t bytes = llvm::divideCeilSigned(count * bits, CHAR_BIT);
  Expected<Storage> storage = findStorage(file, tensor, DataType::UInt8, bytes);
  if (!storage)
    return storage.takeError();
  if (llvm::Error error = checkSize(*storage, bytes))
    return error;
  std::vector<float> values;
  for (const unsigned code : llvm::seq(1U << bits))
    if (isFloat(type))
      values.push_back(APFloat(getNarrowSemantics(type), APInt(bits, code))
                           .convertToFloat());
  auto fill = [&](MutableArrayRef<char> elements) {
    for (const int64_t i : llvm::seq(count)) {
      const unsigned code =
          (storage->bytes
               .bytes_begin()[i * bits / CHAR_BIT * storage->stride] >>
           (i * bits % CHAR_BIT)) &
          llvm::maskTrailingOnes<unsigned>(bits);
      if (isFloat(type))
        reinterpret_cast<float *>(elements.data())[i] = values[code];
      else
        elements[i] = static_cast<char>(
            isSigned(type) ? llvm::SignExtend32(code, bits) : code);
    }
  };
  return TensorData{nn::createElements(tensorType, fill), type};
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
  if (*type == DataType::String) {
    if (tensor.string_data_size() != count)
      return makeError("it holds {0} strings, but has shape {1}",
                       tensor.string_data_size(), formatList(shape));
    return TensorData{
        DenseElementsAttr::get(tensorType, int64_t{0}),
        *type,
        {tensor.string_data().begin(), tensor.string_data().end()}};
  }
  if (!isExternal(*type))
    return readNarrow(file, tensor, tensorType, *type);
  Expected<Storage> storage = findStorage(file, tensor, *type, count);
  if (!storage)
    return storage.takeError();
  if (llvm::Error error = checkSize(*storage, shape))
    return error;
  return TensorData{createElements(file, *storage, tensorType, *type), *type};
}

Expected<TensorData>
importer::readTensorData(MLIRContext *context, const ModelFile &file,
                         const onnx::SparseTensorProto &tensor) {
  const Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (llvm::Error error = checkShape(shape))
    return error;
  Expected<TensorData> listed = readTensorData(context, file, tensor.values());
  if (!listed)
    return listed;
  Expected<TensorData> places = readTensorData(context, file, tensor.indices());
  if (!places)
    return places;
  const nn::ConstantData values(listed->elements);
  const nn::ConstantData indices(places->elements);
  // Each value has one index into the flat tensor, or one for each axis.
  const Shape sizes = tensor.indices().dims_size() == 2
                          ? shape
                          : Shape{ShapedType::getNumElements(shape)};
  if (listed->type == DataType::String || places->type != DataType::Int64 ||
      indices.size() != values.size() * std::ssize(sizes))
    return makeError(
        "a sparse tensor needs numbers, and int64 indices for each");
  std::vector<int64_t> offsets(values.size());
  int64_t next = 0;
  for (int64_t &offset : offsets)
    for (const int64_t size : sizes) {
      const int64_t index = indices.getInteger(next++);
      if (index < 0 || index >= size)
        return makeError("index {0} is outside shape {1}", index,
                         formatList(shape));
      offset = (offset * size) + index;
    }
  Type element = listed->elements.getElementType();
  const int64_t width = nn::getElementBytes(element);
  auto fill = [&](MutableArrayRef<char> bytes) {
    llvm::fill(bytes, 0);
    for (const int64_t i : llvm::seq(values.size()))
      std::memcpy(&bytes[offsets[i] * width], values.getAddress(i), width);
  };
  return TensorData{
      nn::createElements(RankedTensorType::get(shape, element), fill),
      listed->type};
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
  Expected<DataType> type = readExternalType(tensor.data_type());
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
