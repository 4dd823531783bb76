//===- RegisterTile.cpp - The microkernel of every product ----------------===//

#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Reals/Bits.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Form = DotProduct::Form;

RegisterTile::RegisterTile(Emitter &emitter, TileShape shape,
                           ArrayRef<TileRow> rows, ArrayRef<Lanes> initial)
    : emitter(emitter), dot(shape.dot), isDepthwise(shape.isDepthwise),
      lanes(shape.lanes),
      registers(llvm::divideCeilSigned(shape.columns, lanes)), rows(rows) {
  Type type = emitter.toType(dot.sum);
  for (int64_t i : llvm::seq(std::ssize(rows) * registers))
    sums.push_back(emitter.createVariable(
        initial.empty() ? emitter.constant(type, 0).broadcast(lanes)
                        : initial[i]));
}

Lanes codegen::loadOperand(Emitter &emitter, const DotProduct &dot,
                           Buffer buffer, const Index &first, int64_t count) {
  if (dot.form != Form::WordDotAdd)
    return emitter.load(buffer, first + emitter.getLaneNumber(count));
  return emitter.load(
      {emitter.advance(buffer, first).pointer, emitter.getI32Type()}, 0);
}

/// Repeats the inputs of one step, which fill a word, across a register.
static Lanes broadcastWord(Emitter &emitter, Lanes inputs, int64_t lanes) {
  Value word = reinterpret(emitter, inputs, emitter.getI32Type());
  Lanes words = emitter.wrap(vector::ExtractOp::create(emitter, word, 0))
                    .broadcast(lanes);
  return reinterpret(emitter, words, inputs.getElementType());
}

/// A barrier to scheduling. LLVM would start all the products of an
/// unrolled loop first, and spill them.
static Lanes pinInPlace(Emitter &emitter, Lanes sum) {
  auto barrier = LLVM::InlineAsmOp::create(
      emitter, sum.getType(), Value(sum), "", "=r,0", /*has_side_effects=*/true,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      LLVM::AsmDialectAttr(), ArrayAttr());
  return emitter.wrap(barrier.getRes());
}

Lanes RegisterTile::multiplyAdd(Lanes input, Lanes column, Lanes sum) {
  auto callIntrinsic = [&](ArrayRef<Value> operands) {
    StringAttr name = emitter.getStringAttr(dot.intrinsic);
    return emitter.wrap(LLVM::CallIntrinsicOp::create(
                            emitter, sum.getType(), name, ValueRange(operands))
                            .getResult(0));
  };
  auto multiplyWide = [&] {
    Lanes wide = input.broadcast(column.size()).to(sum.getElementType());
    return wide * column.to(sum.getElementType());
  };
  switch (dot.form) {
  case Form::Fma:
    return input.fma(column, sum);
  case Form::Widening:
    sum = sum + multiplyWide();
    // Only a sum that is one scalar register can be pinned.
    return dot.sum.getBytes() == emitter.getIsa().registerBytes
               ? pinInPlace(emitter, sum)
               : sum;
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

SmallVector<Lanes> RegisterTile::arrangeWeights(ArrayRef<Lanes> weights) {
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
SmallVector<Lanes> RegisterTile::loadInputs(Buffer row, const Index &first,
                                            int64_t step, int64_t count) {
  if (emitter.getIsa().multipliesByLane && count > 1) {
    Lanes all = loadOperand(emitter, dot, row, first, count);
    Value one = vector::ShuffleOp::create(emitter, all, all,
                                          SmallVector<int64_t>(lanes, step));
    return SmallVector<Lanes>(registers, emitter.wrap(one));
  }
  Index offset = first + step * (isDepthwise ? 1 : dot.depth);
  if (!isDepthwise || splitsByParity()) {
    Lanes shared = loadOperand(emitter, dot, row, offset,
                               splitsByParity() ? 2 * lanes : dot.depth);
    if (dot.isLaneDot() && !splitsByParity())
      shared = broadcastWord(emitter, shared, lanes);
    return SmallVector<Lanes>(registers, shared);
  }
  SmallVector<Lanes> inputs;
  for (int64_t i : llvm::seq(registers)) {
    Lanes input = loadOperand(emitter, dot, row, offset + i * lanes, lanes);
    if (pairsWithZero())
      input = reinterpret(emitter, input.to(emitter.getI32Type()),
                          emitter.getI16Type());
    inputs.push_back(input);
  }
  return inputs;
}

void RegisterTile::addSteps(
    const Index &offset, int64_t count,
    function_ref<SmallVector<Lanes>(int64_t)> loadWeights) {
  for (int64_t step : llvm::seq(count)) {
    SmallVector<Lanes> columns = arrangeWeights(loadWeights(step));
    ArrayRef<Buffer> rest = sums;
    for (TileRow row : rows)
      for (auto [input, column] : llvm::zip_equal(
               loadInputs(row.inputs, offset + row.offset, step, count),
               columns)) {
        Buffer sum = rest.consume_front();
        emitter.write(sum, multiplyAdd(input, column, emitter.read(sum)));
      }
  }
}

SmallVector<Lanes> RegisterTile::readSums() {
  SmallVector<Lanes> tile;
  for (Buffer sum : sums)
    tile.push_back(emitter.read(sum));
  for (size_t i = 0; splitsByParity() && i < tile.size(); i += 2) {
    Lanes row = emitter.wrap(
        vector::InterleaveOp::create(emitter, tile[i], tile[i + 1]));
    tile[i] = row.slice(0, lanes);
    tile[i + 1] = row.slice(lanes, lanes);
  }
  return tile;
}
