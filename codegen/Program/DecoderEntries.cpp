//===- DecoderEntries.cpp - The functions of a language model -------------===//

#include "codegen/Program/EntryBuilder.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Relation = LLVM::ICmpPredicate;

/// In place of the count of tokens, until NAME_start has succeeded.
static constexpr int64_t notStarted = -1;

static void storeCount(EntryBuilder &b, Value state, int64_t count) {
  LLVM::StoreOp::create(b, b.constant(b.getI64Type(), count), state);
}

static void passState(EntryBuilder &b, Value arena, Value state) {
  LLVM::StoreOp::create(b, state, b.locateSize(arena, nn::DecoderSizes));
}

static void returnFault(EntryBuilder &b, func::CallOp call) {
  Value status = call.getResult(0);
  b.emitIf(b.differs(status, 0),
           [&](Block *) { func::ReturnOp::create(b, status); });
}

/// `int (void *arena, void *state, const void *const inputs[])`
static void emitStart(EntryBuilder &b, func::FuncOp body) {
  func::FuncOp start = b.beginEntry("start", 3);
  Value arena = start.getArgument(0);
  Value state = start.getArgument(1);
  storeCount(b, state, notStarted);
  passState(b, arena, state);
  returnFault(b, func::CallOp::create(
                     b, body,
                     ValueRange{arena, start.getArgument(2),
                                LLVM::ZeroOp::create(b, b.pointerType)}));
  storeCount(b, state, 0);
  func::ReturnOp::create(b, b.constant(b.intType, 0));
}

/// `int ([pool,] arena, state, tokens, int64_t count, logits)`. It feeds `body`
/// as many tokens at a time as that takes, and counts them as added only once
/// all have passed. The rows that a failed call wrote are then never read.
static void emitStep(EntryBuilder &b, func::FuncOp network, func::FuncOp body,
                     bool scoresAll) {
  const bool hasPool = body.getNumArguments() > 3;
  Type number = b.getI64Type();
  SmallVector<Type> parameters(hasPool ? 4 : 3, b.pointerType);
  parameters.append({number, b.pointerType});
  func::FuncOp step = b.beginEntry(
      (Twine(scoresAll ? "step_all" : "step") + (hasPool ? "_threaded" : ""))
          .str(),
      parameters, b.intType);
  ValueRange own = step.getArguments().drop_front(hasPool ? 1 : 0);
  auto [arena, state, tokens, count, logits] =
      std::tuple(own[0], own[1], own[2], own[3], own[4]);
  const unsigned inputCount = program::countInputs(network);
  Value inputs = b.allocateWords(inputCount);
  Value outputs = b.allocateWords(1);

  const std::vector<int64_t> bounds =
      nn::getSignature(network).getLargestSizes();
  auto constant = [&](int64_t value) { return b.constant(number, value); };
  auto compare = [&](Relation relation, Value left, Value right) -> Value {
    return LLVM::ICmpOp::create(b, relation, left, right);
  };
  Value past = LLVM::LoadOp::create(b, number, state);
  Value context = constant(bounds[nn::TotalTokens]);
  b.returnIf(compare(Relation::ugt, past, context), nn::Fault::NotStarted);
  b.returnIf(compare(Relation::slt, count, constant(1)),
             nn::Fault::SizeOutOfRange);
  b.returnIf(
      compare(Relation::sgt, count, LLVM::SubOp::create(b, context, past)),
      nn::Fault::ContextFull);
  passState(b, arena, state);

  Block *loop = &step.getBody().emplaceBlock();
  Value done = loop->addArgument(number, b.getLoc());
  LLVM::BrOp::create(b, constant(0), loop);
  b.setInsertionPointToStart(loop);
  Value added = LLVM::SMinOp::create(b, LLVM::SubOp::create(b, count, done),
                                     constant(bounds[nn::AddedTokens]));
  Value next = LLVM::AddOp::create(b, done, added);
  Value total = LLVM::AddOp::create(b, past, next);
  Value isLast = compare(Relation::eq, next, count);
  Value scored = LLVM::SelectOp::create(
      b, compare(Relation::eq, logits, LLVM::ZeroOp::create(b, b.pointerType)),
      constant(0),
      scoresAll ? added : LLVM::ZExtOp::create(b, number, isLast).getResult());
  for (auto [size, value] : {std::pair{nn::AddedTokens, added},
                             {nn::TotalTokens, total},
                             {nn::ScoredTokens, scored}})
    LLVM::StoreOp::create(b, value, b.locateSize(arena, size));

  auto skipDone = [&](Value pointer, Type element) -> Value {
    return LLVM::GEPOp::create(b, b.pointerType, element, pointer, done);
  };
  const int64_t vocabulary =
      cast<ShapedType>(network.getArgumentTypes().back()).getShape().back();
  Type row = LLVM::LLVMArrayType::get(b.intType, vocabulary);
  b.storeWord(skipDone(tokens, number), inputs, inputCount - 1);
  b.storeWord(scoresAll ? skipDone(logits, row) : logits, outputs, 0);
  SmallVector<Value> operands(step.getArguments().take_front(hasPool ? 2 : 1));
  operands.append({inputs, outputs});
  returnFault(b, func::CallOp::create(b, body, operands));
  b.emitIf(isLast, [&](Block *) {
    LLVM::StoreOp::create(b, total, state);
    func::ReturnOp::create(b, b.constant(b.intType, 0));
  });
  LLVM::BrOp::create(b, next, loop);
}

void codegen::emitDecoderEntries(EntryBuilder &b, func::FuncOp network,
                                 func::FuncOp start,
                                 ArrayRef<func::FuncOp> steps) {
  Type sizeType = b.getIntegerType(b.target.pointerBits);
  b.beginEntry("state_bytes", {}, sizeType);
  func::ReturnOp::create(
      b, b.constant(sizeType,
                    b.module->getAttrOfType<IntegerAttr>(program::stateAttrName)
                        .getInt()));

  storeCount(b, b.beginEntry("state_reset", b.pointerType, {}).getArgument(0),
             start ? notStarted : 0);
  func::ReturnOp::create(b);

  if (start)
    emitStart(b, start);
  for (func::FuncOp body : steps)
    for (bool scoresAll : {false, true})
      emitStep(b, network, body, scoresAll);
}
