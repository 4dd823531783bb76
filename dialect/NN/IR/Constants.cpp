//===- Constants.cpp - Reads and creates constant tensors -----------------===//

#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

/// Dense attributes are hashed and never freed, so only small values use them.
static constexpr int64_t maxDenseBytes = 1024;
static constexpr size_t blobAlignment = 16;

int64_t nn::getElementBytes(Type elementType) {
  if (auto posit = dyn_cast<posit::PositType>(elementType))
    elementType = posit.getStorageType();
  return llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}

int64_t nn::getTensorBytes(Type tensorType) {
  auto type = cast<ShapedType>(tensorType);
  return type.getNumElements() * getElementBytes(type.getElementType());
}

ElementsAttr nn::createElements(RankedTensorType type, AsmResourceBlob blob) {
  ArrayRef<char> bytes = blob.getData();
  if (bytes.empty())
    return DenseElementsAttr::get(type, ArrayRef<Attribute>());
  int64_t elementBytes = getElementBytes(type.getElementType());
  if (bytes.drop_front(elementBytes) == bytes.drop_back(elementBytes))
    bytes = bytes.take_front(elementBytes);
  if (std::ssize(bytes) <= maxDenseBytes)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  return DenseResourceElementsAttr::get(type, "blob", std::move(blob));
}

ElementsAttr
nn::createElements(RankedTensorType type,
                   function_ref<void(MutableArrayRef<char>)> fill) {
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(getTensorBytes(type), blobAlignment);
  fill(blob.getMutableData());
  return createElements(type, std::move(blob));
}

Value nn::createConstant(ImplicitLocOpBuilder &b, const Twine &name,
                         ElementsAttr value) {
  return ConstantOp::create(b, value.getType(), b.getStringAttr(name), value);
}

AsmResourceBlob nn::takeBlob(Attribute value) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource)
    return {};
  return std::exchange(*resource.getRawHandle().getBlob(), AsmResourceBlob());
}

ConstantData::ConstantData(ElementsAttr value)
    : value(value), elementBytes(getElementBytes(value.getElementType())),
      stride(elementBytes) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    data = resource.getData().data();
    return;
  }
  auto dense = cast<DenseElementsAttr>(value);
  data = dense.getRawData().data();
  if (dense.isSplat())
    stride = 0;
}

std::optional<ConstantData> ConstantData::of(Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor))
    if (auto kernel = dyn_cast<KernelOp>(argument.getOwner()->getParentOp()))
      tensor = kernel.getInputs()[argument.getArgNumber()];
  if (auto constant = tensor.getDefiningOp<ConstantOp>())
    return ConstantData(constant.getValue());
  if (auto constant = tensor.getDefiningOp<posit::ConstantOp>())
    return ConstantData(cast<ElementsAttr>(constant.getValue()));
  return std::nullopt;
}

int64_t ConstantData::getInteger(int64_t index) const {
  switch (elementBytes) {
  case 1:
    return get<int8_t>(index);
  case 2:
    return get<int16_t>(index);
  case 4:
    return get<int32_t>(index);
  default:
    return get<int64_t>(index);
  }
}
