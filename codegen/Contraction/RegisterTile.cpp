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
      registers(llvm::divideCeilSigned(shape.columns, lanes)), rows(rows),
      givenRows(std::ssize(rows)) {
  if (dot.pairsRows() && givenRows % 2 != 0)
    this->rows.push_back(rows.back());
  SmallVector<Lanes> tile(initial);
  tile.resize(this->rows.size() * registers,
              emitter.constant(emitter.toType(dot.sum), 0).broadcast(lanes));
  exchangeHalves(tile);
  for (Lanes sum : tile)
    sums.push_back(emitter.createVariable(sum));
  if (dot.weight.isUnsigned)
    inputTotal =
        emitter.createVariable(emitter.constant(emitter.getI32Type(), 0));
}

/// The front halves of two registers, or else their back halves.
static Lanes joinHalves(Emitter &emitter, Lanes first, Lanes second,
                        bool areBack) {
  const int64_t half = first.size() / 2;
  return concatenate(emitter, {first.slice(areBack ? half : 0, half),
                               second.slice(areBack ? half : 0, half)});
}

/// Where rows go in pairs, a register holds two sums of each row. This turns
/// that order into the usual one, and back.
void RegisterTile::exchangeHalves(MutableArrayRef<Lanes> tile) {
  for (int64_t pair = 0; dot.pairsRows() && pair < std::ssize(tile);
       pair += 2 * registers)
    for (int64_t i : llvm::seq(pair, pair + registers)) {
      Lanes front = joinHalves(emitter, tile[i], tile[i + registers], false);
      tile[i + registers] =
          joinHalves(emitter, tile[i], tile[i + registers], true);
      tile[i] = front;
    }
}

Lanes codegen::loadOperand(Emitter &emitter, const DotProduct &dot,
                           Buffer buffer, const Index &first, int64_t count) {
  if (!dot.takesWords())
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

static Lanes callAssembly(Emitter &emitter, StringRef text,
                          StringRef constraints, ArrayRef<Value> operands) {
  auto call = LLVM::InlineAsmOp::create(
      emitter, operands.front().getType(), operands, text, constraints,
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  return emitter.wrap(call.getRes());
}

/// A barrier to scheduling. LLVM would start all the products of an
/// unrolled loop first, and spill them.
static Lanes pinInPlace(Emitter &emitter, Lanes sum) {
  return emitter.getTarget().isSource
             ? sum
             : callAssembly(emitter, "", "=r,0", {sum});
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
    return wide * (dot.weight.isUnsigned
                       ? extendUnsigned(emitter, column, sum.getElementType())
                       : column.to(sum.getElementType()));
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
    return dot.input.isUnsigned ? callIntrinsic({sum, input, column})
                                : callIntrinsic({sum, column, input});
  case Form::MatrixAdd:
    return callIntrinsic({sum, input, column});
  case Form::WordDotAdd:
    return pinInPlace(emitter, callIntrinsic({input, column, sum}));
  case Form::Reduction: {
    // Signed, adding, and with no exchange of lanes.
    Value no = sum.like(0);
    return callIntrinsic(
        {no, no, no, sum, input, column.to(input.getElementType())});
  }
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
    Lanes all = loadOperand(emitter, dot, row, first, count * dot.depth);
    Type operand = all.getElementType();
    if (dot.isLaneDot())
      all = reinterpret(emitter, all, emitter.getI32Type());
    Lanes one = emitter.wrap(vector::ShuffleOp::create(
        emitter, all, all, SmallVector<int64_t>(lanes, step)));
    return SmallVector<Lanes>(
        registers, dot.isLaneDot() ? reinterpret(emitter, one, operand) : one);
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

void RegisterTile::addMatrixSteps(
    const Index &offset, int64_t count,
    function_ref<SmallVector<Lanes>(int64_t)> loadWeights) {
  auto load = [&](TileRow row, int64_t step) {
    // One load serves two steps.
    const int64_t first = step / 2 * 2;
    const int64_t steps = std::min<int64_t>(count - first, 2);
    return loadOperand(emitter, dot, row.inputs,
                       offset + row.offset + (first * dot.depth),
                       steps * dot.depth)
        .slice((step - first) * dot.depth, dot.depth);
  };
  for (int64_t step : llvm::seq(count)) {
    const SmallVector<Lanes> columns = loadWeights(step);
    for (int64_t row = 0; row < std::ssize(rows); row += 2) {
      Lanes upper = load(rows[row], step);
      Lanes inputs = concatenate(emitter, {upper, load(rows[row + 1], step)});
      for (int64_t i : llvm::seq(2 * registers)) {
        Buffer sum = sums[((row + (i % 2)) * registers) + (i / 2)];
        Lanes weights =
            columns[i / 2].slice(i % 2 * inputs.size(), inputs.size());
        emitter.write(sum, multiplyAdd(inputs, weights, emitter.read(sum)));
      }
    }
  }
}

/// Sign-extends the even bytes of a word to its halves, or else the odd ones.
static Lanes spreadBytes(Emitter &emitter, Lanes word, bool takesOdd) {
  if (takesOdd)
    word = (word >> CHAR_BIT) | (word << (3 * CHAR_BIT));
  return emitter.wrap(LLVM::CallIntrinsicOp::create(
                          emitter, word.getType(),
                          emitter.getStringAttr("llvm.arm.sxtb16"), Value(word))
                          .getResult(0));
}

/// A column at a time, so that few words are held at once.
void RegisterTile::addSpreadStep(const Index &offset, ArrayRef<Lanes> columns) {
  SmallVector<std::array<Lanes, 2>> inputs;
  for (TileRow row : rows) {
    Lanes front = loadOperand(emitter, dot, row.inputs, offset + row.offset, 2);
    inputs.push_back({front, loadOperand(emitter, dot, row.inputs,
                                         offset + row.offset + 2, 2)});
  }
  for (auto [column, bytes] : llvm::enumerate(columns)) {
    for (int pair : {0, 1}) {
      Lanes weights = spreadBytes(emitter, bytes, pair == 1);
      for (auto [row, input] : llvm::enumerate(inputs)) {
        Buffer sum = sums[(row * registers) + column];
        emitter.write(sum,
                      multiplyAdd(input[pair], weights, emitter.read(sum)));
      }
    }
  }
}

/// For Armv6-M, whose quick loads have no sign. One weight is held at a time,
/// and the total lies in a high register, which LLVM would leave unused.
void RegisterTile::addUnsignedStep(
    const Index &offset, function_ref<SmallVector<Lanes>()> loadWeights) {
  const TileRow row = llvm::getSingleElement(rows);
  Lanes bits = loadOperand(emitter, dot, row.inputs, offset + row.offset, 1);
  Lanes input =
      callAssembly(emitter, "sxth $0, $1", "=l,l",
                   {extendUnsigned(emitter, bits, emitter.getI32Type())});
  emitter.write(inputTotal, callAssembly(emitter, "add $0, $2", "=h,0,l",
                                         {emitter.read(inputTotal), input}));
  for (auto [column, sum] : llvm::enumerate(sums))
    emitter.write(sum,
                  multiplyAdd(input, loadWeights()[column], emitter.read(sum)));
}

void RegisterTile::addSteps(
    const Index &offset, int64_t count,
    function_ref<SmallVector<Lanes>(int64_t)> loadWeights) {
  if (dot.pairsRows())
    return addMatrixSteps(offset, count, loadWeights);
  for (int64_t step : llvm::seq(count)) {
    if (dot.weight.isUnsigned) {
      addUnsignedStep(offset + step, [&] { return loadWeights(step); });
      continue;
    }
    SmallVector<Lanes> columns = arrangeWeights(loadWeights(step));
    if (dot.takesWords() && dot.widensWeights()) {
      addSpreadStep(offset + (step * dot.depth), columns);
      continue;
    }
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

int64_t codegen::chooseUnrolling(const VectorIsa &isa, int64_t count) {
  int64_t factor = isa.unrolledSteps;
  while (count % factor != 0)
    --factor;
  return factor;
}

void RegisterTile::addLoopOfSteps(
    const Index &offset, const Index &count,
    function_ref<SmallVector<Lanes>(const Index &)> loadWeights,
    bool isUnrolled) {
  const int64_t factor = isUnrolled && count.isConstant()
                             ? chooseUnrolling(emitter.getIsa(), count.max())
                             : 1;
  emitter.loop(emitter.floorDiv(count, factor), [&](const Index &pass) {
    addSteps(offset + pass * (factor * (isDepthwise ? 1 : dot.depth)), factor,
             [&](int64_t step) { return loadWeights(pass * factor + step); });
  });
}

SmallVector<Lanes> RegisterTile::readSums() {
  SmallVector<Lanes> tile;
  for (Buffer sum : sums)
    tile.push_back(inputTotal.pointer
                       ? emitter.read(sum) - (emitter.read(inputTotal) *
                                              dot.getWeightZeroPoint())
                       : emitter.read(sum));
  exchangeHalves(tile);
  tile.truncate(givenRows * registers);
  for (size_t i = 0; splitsByParity() && i < tile.size(); i += 2) {
    Lanes row = emitter.wrap(
        vector::InterleaveOp::create(emitter, tile[i], tile[i + 1]));
    tile[i] = row.slice(0, lanes);
    tile[i + 1] = row.slice(lanes, lanes);
  }
  return tile;
}
