//===- Verifiers.cpp - What the program dialect demands -------------------===//

#include "codegen/IR/ProgramOps.h"
#include "dialect/NN/IR/NNOps.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::program;

using EmitError = function_ref<InFlightDiagnostic()>;

LogicalResult ProgramDialect::verifyOperationAttribute(Operation *op,
                                                       NamedAttribute named) {
  Attribute value = named.getValue();
  bool fits =
      llvm::StringSwitch<bool>(named.getName())
          .Case(planAttrName, nn::isContraction(op) && isa<TilesAttr>(value))
          .Case(packedAttrName,
                nn::isContraction(op) && isa<FlatSymbolRefAttr>(value))
          .Cases({onlyIfAttrName, productOnlyIfAttrName},
                 isa<nn::KernelOp>(op) && isa<DenseBoolArrayAttr>(value))
          .Case(patchAttrName, isa<nn::KernelOp>(op) && isa<PatchAttr>(value))
          .Case(scheduleAttrName,
                isa<func::FuncOp>(op) && isa<DenseIntElementsAttr>(value))
          .Case(scratchLimitAttrName,
                isa<nn::KernelOp>(op) && isa<IntegerAttr>(value))
          .Case(allOrNoNaRAttrName,
                isa<nn::KernelOp>(op) && isa<UnitAttr>(value))
          .Case(panelsAttrName, isa<PanelsAttr>(value))
          .Case(stateAttrName, isa<ModuleOp>(op) && isa<IntegerAttr>(value))
          .Case(samplesAttrName, isa<func::FuncOp>(op) && isa<ArrayAttr>(value))
          .Case(boundaryAttrName, isa<UnitAttr>(value))
          .Case(arenaAttrName, isa<ModuleOp>(op) && isa<ArenaAttr>(value))
          .Case(weightsAttrName, isa<ModuleOp>(op) && isa<ElementsAttr>(value))
          .Default(false);
  if (!fits)
    return op->emitOpError("cannot have this ") << named.getName();
  return success();
}

LogicalResult TilesAttr::verify(EmitError emitError, StringRef, int64_t rows,
                                int64_t columns, int64_t bandRows, bool,
                                int64_t inputBits, int64_t, int64_t winograd,
                                int64_t parts, ArrayRef<SegmentAttr> segments) {
  if (std::min({rows, columns, bandRows}) < 1)
    return emitError() << "a tile and a band need a row and a column";
  if (inputBits != 8 && inputBits != 16)
    return emitError() << "an input is rounded to 8 or to 16 bits";
  if (!llvm::is_contained({0, 2, 4}, winograd) || parts < 1)
    return emitError() << "Winograd's tiles have a side of 2 or 4, and parts";
  for (SegmentAttr segment : segments)
    if (segment.getChannels() < 0 || segment.getRepeats() < 1)
      return emitError() << "a segment needs channels, and one repeat or more";
  return success();
}

LogicalResult BytesAttr::verify(EmitError emitError, FlatSymbolRefAttr,
                                int64_t channels, int64_t stride) {
  if (std::min(channels, stride) < 1)
    return emitError() << "bytes need a channel, and a positive stride";
  return success();
}

LogicalResult ArenaAttr::verify(EmitError emitError, int64_t bytes, int64_t,
                                int64_t, int64_t, ArrayRef<SlotAttr> slots) {
  auto getEnd = [](SlotAttr slot) {
    return slot.getOffset() + slot.getBytes();
  };
  SmallVector<SlotAttr> sorted(slots);
  llvm::sort(sorted, [](SlotAttr left, SlotAttr right) {
    return left.getFirst() < right.getFirst();
  });
  SmallVector<SlotAttr> live;
  for (SlotAttr slot : sorted) {
    if (slot.getBytes() != 0 && (slot.getOffset() < 0 || getEnd(slot) > bytes))
      return emitError() << slot << " lies outside the arena";
    llvm::erase_if(
        live, [&](SlotAttr old) { return old.getLast() < slot.getFirst(); });
    for (SlotAttr other : live)
      if (std::max(slot.getOffset(), other.getOffset()) <
          std::min(getEnd(slot), getEnd(other)))
        return emitError() << slot << " overlaps " << other;
    live.push_back(slot);
  }
  return success();
}

static LogicalResult verifyCoded(Operation *op, Value coded, Attribute coding) {
  if (getElementTypeOrSelf(coded) != getCodedType(coding))
    return op->emitOpError("expects codes of ") << getCodedType(coding);
  return success();
}

LogicalResult DecodeOp::verify() {
  if (!isa<BlockArgument>(getInput()))
    return emitOpError("must read an input of its function");
  return verifyCoded(*this, getInput(), getCoding());
}

LogicalResult EncodeOp::verify() {
  if (!getInput().getDefiningOp<nn::KernelOp>() || !getInput().hasOneUse())
    return emitOpError("must be the only user of a kernel");
  return verifyCoded(*this, getResult(), getCoding());
}

LogicalResult AddressOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<ConstantOp>(*this, getConstantAttr()))
    return emitOpError("names no program.constant");
  return success();
}

LogicalResult DispatchOp::verify() {
  for (uint64_t number : getInPlace())
    if (number >= getArguments().size() ||
        !isa<MemRefType>(getArguments()[number].getType()))
      return emitOpError("has no tensor ") << number << " to update in place";
  return success();
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getCalleeAttr());
  size_t count = getNumOperands() + (isThreaded() ? 2 : 0);
  if (!callee || callee.getNumArguments() != count)
    return emitOpError("needs a function of ") << count << " parameters";
  return success();
}
