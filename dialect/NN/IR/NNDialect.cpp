//===- NNDialect.cpp - The nn dialect -------------------------------------===//

#include "dialect/NN/IR/NNOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

#include "dialect/NN/IR/NNDialect.cpp.inc"
#include "dialect/NN/IR/NNEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/NN/IR/NNAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "dialect/NN/IR/NNOps.cpp.inc"

void NNDialect::initialize() {
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape)
  addAttributes<ExtentsAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialect/NN/IR/NNOps.cpp.inc"
      >();
}

Attribute ExtentsAttr::parse(AsmParser &parser, Type) {
  std::string text;
  const SMLoc place = parser.getCurrentLocation();
  if (parser.parseLess() || parser.parseString(&text) || parser.parseGreater())
    return {};
  if (std::optional<Extents> extents = parseExtents(text))
    return get(parser.getContext(), *extents);
  parser.emitError(place, "expected a list of extents");
  return {};
}

void ExtentsAttr::print(AsmPrinter &printer) const {
  printer << "<\"" << formatExtents(getExtents()) << "\">";
}

ExtentsAttr pq::nn::findExtents(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return dyn_cast_if_present<ExtentsAttr>(
      buffer ? buffer.getMemorySpace()
             : cast<RankedTensorType>(type).getEncoding());
}

ArrayRef<pq::Extent> pq::nn::getExtents(ShapedType type) {
  ExtentsAttr extents = findExtents(type);
  return (extents ? extents
                  : ExtentsAttr::get(type.getContext(), type.getShape()))
      .getExtents();
}

RankedTensorType pq::nn::getTensorType(ArrayRef<Extent> extents,
                                       Type elementType) {
  return RankedTensorType::get(
      getBounds(extents), elementType,
      areFixed(extents) ? Attribute()
                        : ExtentsAttr::get(elementType.getContext(), extents));
}

bool pq::nn::haveSamePositions(Value left, Value right) {
  if (hasFixedShape(left) && hasFixedShape(right))
    return countElements(left) == countElements(right);
  return mergeFixedAxes(getExtents(left)) == mergeFixedAxes(getExtents(right));
}

Operation *MapOp::getOnlyScalarOp() {
  Operation *first = &getBody()->front();
  bool isAlone = llvm::hasNItems(*getBody(), 2) && first->hasOneUse() &&
                 llvm::equal(first->getOperands(), getBody()->getArguments());
  return isAlone ? first : nullptr;
}

Value KernelOp::getStoredValue() {
  return getBody()->getTerminator()->getOperand(0);
}

int64_t nn::getOutputChannelAxis(Operation *contraction) {
  auto matmul = dyn_cast<MatMulOp>(contraction);
  if (!matmul)
    return 0;
  return matmul.getRhs().getType().getRank() - (matmul.getTransposed() ? 2 : 1);
}

void KernelOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getFoundSize(*this))
    effects.emplace_back(MemoryEffects::Write::get());
}
