//===- ProgramDialect.cpp - The program dialect ---------------------------===//

#include "codegen/IR/ProgramOps.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/Signature.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::program;

#include "codegen/IR/ProgramDialect.cpp.inc"
#include "codegen/IR/ProgramEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "codegen/IR/ProgramAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "codegen/IR/ProgramOps.cpp.inc"

void ProgramDialect::initialize() {
  // A buffer's lengths are an attribute of that dialect.
  getContext()->loadDialect<nn::NNDialect>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "codegen/IR/ProgramAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "codegen/IR/ProgramOps.cpp.inc"
      >();
}

Value DispatchOp::getPatches() {
  auto found = llvm::find_if(getArguments(), [](Value argument) {
    return argument.getDefiningOp<PatchesOp>();
  });
  return found == getArguments().end() ? Value() : *found;
}

PatchAttr program::getPatch(Operation *kernel) {
  return kernel ? kernel->getAttrOfType<PatchAttr>(patchAttrName) : nullptr;
}

bool program::isPartial(Value tensor) {
  const PatchAttr patch = getPatch(tensor.getDefiningOp());
  return patch && patch.getHeld() < nn::getShape(tensor)[1];
}

int64_t program::getRowBytes(Value tensor) {
  return nn::getTensorBytes(nn::getTensorType(tensor)) /
         nn::getShape(tensor)[1];
}

int64_t program::locateCarry(Value tensor, int64_t heldRows) {
  return static_cast<int64_t>(
      llvm::alignTo(heldRows * getRowBytes(tensor), sizeof(int32_t)));
}

SmallVector<func::FuncOp> program::getEntries(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function.isPublic(); });
}

Type program::getCodedType(Attribute coding) {
  if (auto raw = dyn_cast<RawAttr>(coding))
    return raw.getType();
  return IntegerType::get(coding.getContext(), CHAR_BIT);
}

bool program::isOutput(BlockArgument argument) {
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
             .getArgAttr(argument.getArgNumber(), outputAttrName) != nullptr;
}

unsigned program::countInputs(func::FuncOp entry) {
  return llvm::partition_point(entry.getArguments(), std::not_fn(isOutput)) -
         entry.args_begin();
}

EncodeOp program::findEncode(Value result) {
  return result.hasOneUse() ? dyn_cast<EncodeOp>(*result.user_begin())
                            : nullptr;
}

bool program::isReadAgain(Value output) {
  auto kernel = output.getDefiningOp<nn::KernelOp>();
  if (!kernel || !output.hasOneUse())
    return true;
  // A scatter is computed over its input, in the result's own memory.
  Value stored = kernel.getStoredValue();
  while (auto scatter = stored.getDefiningOp<nn::ScatterOp>()) {
    if (scatter.getCombiner())
      return true;
    stored = scatter.getInput();
  }
  return stored.getDefiningOp<nn::RecurOp>() != nullptr;
}

FlatSymbolRefAttr program::addGlobal(ModuleOp module, StringRef name,
                                     ArrayRef<char> bytes,
                                     int64_t elementBytes) {
  OpBuilder b(module.getContext());
  Type element = b.getIntegerType(elementBytes * CHAR_BIT);
  const int64_t size = std::ssize(bytes) / elementBytes;
  auto global = LLVM::GlobalOp::create(
      b, module.getLoc(), LLVM::LLVMArrayType::get(element, size),
      /*isConstant=*/true, LLVM::Linkage::Internal, name,
      DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(size, element),
                                          bytes),
      sizeof(uint64_t));
  return FlatSymbolRefAttr::get(
      SymbolTable(module).insert(global, module.begin()));
}

InputCheck program::getInputCheck(func::FuncOp entry, unsigned input) {
  auto check = entry.getArgAttrOfType<InputCheckAttr>(input, checkAttrName);
  return check ? check.getValue() : InputCheck::None;
}

bool program::isLayerGuard(Operation *op) {
  auto map = dyn_cast_if_present<nn::MapOp>(op);
  return map &&
         llvm::any_of(map.getBody()->getOps<nn::GuardOp>(), [](auto guard) {
           return guard.getFault() == nn::Fault::NotFinite;
         });
}

void program::makeInternal(func::FuncOp function) {
  function.setPrivate();
  function->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(function.getContext(), LLVM::Linkage::Internal));
}

int64_t pq::program::getHeaderBytes(func::FuncOp entry) {
  const size_t sizes = nn::getSignature(entry).sizes.size();
  return static_cast<int64_t>(sizes == 0 ? 0 : sizeof(int64_t) * (sizes + 1));
}

pq::Extent pq::program::countBytes(Value buffer) {
  auto type = cast<ShapedType>(buffer.getType());
  return multiplyAll(nn::getExtents(type)) *
         nn::getElementBytes(type.getElementType());
}
