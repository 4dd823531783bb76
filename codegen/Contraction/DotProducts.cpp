//===- DotProducts.cpp - One step of a tile, in a machine's instructions --===//

#include "codegen/Contraction/DotProducts.h"
#include "codegen/Reals/Bits.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Form = DotProduct::Form;

DotProducts::DotProducts(Emitter &emitter, const ContractionPlan &plan,
                         ArrayRef<Buffer> windows, int64_t columns)
    : emitter(emitter), plan(plan), windows(windows),
      registers(plan.countRegisters(columns)) {
  Type type = emitter.toType(plan.dot->sum);
  for (int64_t i = 0; i < std::ssize(windows) * registers; ++i)
    sums.push_back(emitter.createVariable(
        emitter.constant(type, 0).broadcast(plan.tileLanes)));
}

Lanes codegen::loadOperand(Emitter &emitter, const ContractionPlan &plan,
                           Buffer buffer, const Index &first, int64_t count) {
  if (plan.dot->form != Form::WordDotAdd)
    return emitter.load(buffer, first + emitter.getLaneNumber(count));
  return emitter.load(
      {emitter.advance(buffer, first).pointer, emitter.getI32Type()}, 0);
}

/// Repeats a pair of int16 across a register.
static Lanes broadcastPair(Emitter &emitter, Lanes pair, int64_t pairs) {
  Value word = reinterpret(emitter, pair, emitter.getI32Type());
  Lanes words = emitter.wrap(vector::ExtractOp::create(emitter, word, 0))
                    .broadcast(pairs);
  return reinterpret(emitter, words, emitter.getI16Type());
}

/// Keeps a sum's code where it stands. LLVM would start all the products of an
/// unrolled loop first, and spill them.
static Lanes pinInPlace(Emitter &emitter, Lanes sum) {
  auto barrier = LLVM::InlineAsmOp::create(
      emitter, sum.getType(), Value(sum), "", "=r,0", /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      LLVM::AsmDialectAttr(), ArrayAttr());
  return emitter.wrap(barrier.getRes());
}

Lanes DotProducts::multiplyAdd(Lanes input, Lanes column, Lanes sum) {
  auto callIntrinsic = [&](ArrayRef<Value> operands) {
    StringAttr name = emitter.getStringAttr(plan.dot->intrinsic);
    return emitter.wrap(LLVM::CallIntrinsicOp::create(
                            emitter, sum.getType(), name, ValueRange(operands))
                            .getResult(0));
  };
  auto multiplyWide = [&] {
    Lanes wide = input.broadcast(column.size()).to(sum.getElementType());
    return wide * column.to(sum.getElementType());
  };
  switch (plan.dot->form) {
  case Form::Fma:
    return input.fma(column, sum);
  case Form::Widening:
    sum = sum + multiplyWide();
    return emitter.getIsa().isScalar() ? pinInPlace(emitter, sum) : sum;
  case Form::LaneDot:
    return sum + callIntrinsic({input, column});
  case Form::LaneDotAdd:
    return callIntrinsic({sum, column, input});
  case Form::WordDotAdd:
    return callIntrinsic({input, column, sum});
  case Form::Reduction:
    return sum + vector::ReductionOp::create(
                     emitter, vector::CombiningKind::ADD, multiplyWide())
                     .getResult();
  }
  llvm_unreachable("every form has a case");
}

SmallVector<Lanes> DotProducts::arrangeWeights(ArrayRef<Lanes> weights) {
  if (!pairsWithZero())
    return SmallVector<Lanes>(weights);
  Type word = emitter.getI32Type();
  SmallVector<Lanes> words;
  if (splitsByParity()) {
    Lanes pairs = reinterpret(emitter, concatenate(emitter, weights), word);
    words = {pairs & UINT16_MAX, pairs & ~UINT16_MAX};
  } else {
    for (Lanes column : weights)
      words.push_back(extendUnsigned(emitter, column, word));
  }
  for (Lanes &column : words)
    column = reinterpret(emitter, column, emitter.getI16Type());
  return words;
}

/// One for each register of a row.
SmallVector<Lanes> DotProducts::loadInputs(Buffer window, const Index &first,
                                           int64_t step, int64_t count) {
  int64_t lanes = plan.tileLanes;
  if (emitter.getIsa().multipliesByLane && count > 1) {
    Lanes all = loadOperand(emitter, plan, window, first, count);
    Value one = vector::ShuffleOp::create(emitter, all, all,
                                          SmallVector<int64_t>(lanes, step));
    return SmallVector<Lanes>(registers, emitter.wrap(one));
  }
  Index offset = first + step * plan.getDepth();
  if (!plan.shape.isDepthwise || splitsByParity()) {
    Lanes shared = loadOperand(emitter, plan, window, offset,
                               splitsByParity() ? 2 * lanes : plan.getDepth());
    if (plan.dot->isLaneDot() && !splitsByParity())
      shared = broadcastPair(emitter, shared, lanes);
    return SmallVector<Lanes>(registers, shared);
  }
  SmallVector<Lanes> inputs;
  for (int64_t i : llvm::seq(registers)) {
    Lanes input = loadOperand(emitter, plan, window, offset + i * lanes, lanes);
    if (pairsWithZero())
      input = reinterpret(emitter, input.to(emitter.getI32Type()),
                          emitter.getI16Type());
    inputs.push_back(input);
  }
  return inputs;
}

void DotProducts::addSteps(
    const Index &offset, int64_t count,
    function_ref<SmallVector<Lanes>(int64_t)> loadWeights) {
  for (int64_t step : llvm::seq(count)) {
    SmallVector<Lanes> columns = arrangeWeights(loadWeights(step));
    ArrayRef<Buffer> rest = sums;
    for (Buffer window : windows)
      for (auto [input, column] :
           llvm::zip_equal(loadInputs(window, offset, step, count), columns)) {
        Buffer sum = rest.consume_front();
        emitter.write(sum, multiplyAdd(input, column, emitter.read(sum)));
      }
  }
}

SmallVector<Lanes> DotProducts::readSums() {
  SmallVector<Lanes> tile;
  for (Buffer sum : sums)
    tile.push_back(emitter.read(sum));
  for (size_t i = 0; splitsByParity() && i < tile.size(); i += 2) {
    Lanes row = emitter.wrap(
        vector::InterleaveOp::create(emitter, tile[i], tile[i + 1]));
    tile[i] = row.slice(0, plan.tileLanes);
    tile[i + 1] = row.slice(plan.tileLanes, plan.tileLanes);
  }
  return tile;
}
