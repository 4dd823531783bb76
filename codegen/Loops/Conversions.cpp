//===- Conversions.cpp - Between floats and the codes in memory -----------===//

#include "codegen/Loops/Conversions.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Reals/Bits.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static Value asPosits(Emitter &emitter, Lanes codes, posit::PositType type) {
  return posit::BitcastOp::create(
      emitter, withElementType(codes.getType(), type),
      codes.to(emitter.getIntegerType(type.getWidth())));
}

Lanes codegen::decodeCodes(Emitter &emitter, Lanes codes,
                           posit::PositType type) {
  return emitter.wrap(posit::ToFloatOp::create(
      emitter, withElementType(codes.getType(), emitter.getF32Type()),
      asPosits(emitter, codes, type)));
}

Lanes codegen::countCodes(Emitter &emitter, Lanes codes, posit::PositType type,
                          Type integerType) {
  return emitter.wrap(posit::ToFixedOp::create(
      emitter, withElementType(codes.getType(), integerType),
      asPosits(emitter, codes, type)));
}

Lanes codegen::encodeCodes(Emitter &emitter, Lanes values,
                           posit::PositType type, bool flush,
                           posit::RoundingModeAttr rounding) {
  Value posits = posit::FromFloatOp::create(
      emitter, withElementType(values.getType(), type), values, flush,
      rounding);
  Type codeType = emitter.getIntegerType(type.getWidth());
  return emitter.wrap(posit::BitcastOp::create(
      emitter, withElementType(values.getType(), codeType), posits));
}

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
    return encodeCodes(emitter, value, raw.getType(), /*flush=*/false,
                       /*rounding=*/nullptr)
        .to(getCodeStorage(coding));
  });
}
