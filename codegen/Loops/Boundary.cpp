//===- Boundary.cpp - Converts the tensors of a caller --------------------===//

#include "codegen/Loops/Boundary.h"
#include "codegen/Elements/Evaluator.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Reals/Bits.h"
#include "dialect/Posit/IR/PositOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

Type codegen::getCodeStorage(Attribute coding) {
  auto raw = dyn_cast<program::RawAttr>(coding);
  return raw ? raw.getType().getStorageType() : program::getCodedType(coding);
}

static Lanes emitMarked(Emitter &emitter, function_ref<Lanes()> emit) {
  Block marked;
  OpBuilder::InsertPoint place = emitter.saveInsertionPoint();
  Emitter::Scope scope(emitter);
  emitter.setInsertionPointToEnd(&marked);
  Lanes result = emit();
  for (Operation &op : marked)
    op.setAttr(program::boundaryAttrName, emitter.getUnitAttr());
  place.getBlock()->getOperations().splice(place.getPoint(),
                                           marked.getOperations());
  emitter.restoreInsertionPoint(place);
  return result;
}

/// Under posit arithmetic a value has more digits than an f32, until stored.
static Lanes roundAsStored(Emitter &emitter, Lanes floats) {
  return floats.bitcast(emitter.getI32Type()).bitcast(emitter.getF32Type());
}

static Lanes scale(Lanes floats, double factor) {
  return factor == 1 ? floats : floats * factor;
}

static Lanes lookUp(Emitter &emitter, program::BytesAttr coding, Lanes bytes,
                    const Index &offset) {
  constexpr int64_t entries = 256;
  Index run = emitter.floorDiv(offset, coding.getStride());
  Index channel =
      run - emitter.floorDiv(run, coding.getChannels()) * coding.getChannels();
  Index entry = emitter.getVariable(
      extendUnsigned(emitter, bytes, emitter.getOffsetType()), entries);
  Value table = LLVM::AddressOfOp::create(
      emitter, emitter.getType<LLVM::LLVMPointerType>(), coding.getTable());
  return emitter.load({table, emitter.getF32Type()}, channel * entries + entry);
}

Lanes codegen::decodeInput(Emitter &emitter, Attribute coding, Lanes stored,
                           const Index &offset) {
  return emitMarked(emitter, [&] {
    auto raw = dyn_cast<program::RawAttr>(coding);
    if (!raw)
      return lookUp(emitter, cast<program::BytesAttr>(coding), stored, offset);
    return roundAsStored(emitter,
                         scale(decodeCodes(emitter, stored, raw.getType()),
                               raw.getScale().getValueAsDouble()));
  });
}

Lanes codegen::encodeOutput(Emitter &emitter, Attribute coding, Lanes floats) {
  auto raw = cast<program::RawAttr>(coding);
  return emitMarked(emitter, [&] {
    Lanes value = scale(roundAsStored(emitter, floats),
                        1 / raw.getScale().getValueAsDouble());
    Value posits = posit::FromFloatOp::create(
        emitter, withElementType(value.getType(), raw.getType()), value,
        /*flush=*/false, /*rounding=*/nullptr);
    Type codeType = emitter.getIntegerType(raw.getType().getWidth());
    return emitter
        .wrap(posit::BitcastOp::create(
            emitter, withElementType(value.getType(), codeType), posits))
        .to(getCodeStorage(coding));
  });
}
