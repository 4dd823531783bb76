//===- QuireContraction.cpp - Exact products of any formats ---------------===//
//
// The windows of a band of positions, and a panel of weights, are split into
// planes of i32 limbs. Each pair of planes is then one plain integer product,
// which is added to one int64 of the quire. Limbs are narrow enough that no
// carry is needed until the end.
//
//===----------------------------------------------------------------------===//

#include "codegen/Contraction/Contraction.h"
#include "codegen/Contraction/PanelLoops.h"
#include "codegen/Contraction/QuireOperand.h"
#include "codegen/Contraction/RegisterTile.h"
#include "codegen/Elements/IntegerSums.h"
#include "codegen/Loops/Blocks.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"
#include "codegen/Reals/Bits.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;

/// An int64 of the quire holds a magnitude of this many bits, and a carry.
static constexpr int sumBits = 62;
static constexpr int maxLimbBits = 30;
static constexpr int64_t maxBandRows = 64;

namespace {
/// An operand's scratch memory.
struct Planes {
  QuireOperand operand;
  int64_t limbs = 0;
  /// The elements of one plane.
  int64_t size = 0;
  Buffer elements = {};
  /// One for each row or column.
  Buffer maxExponents = {};
  /// Whether each plane has anything but zeros; absent if there are few planes.
  std::optional<Buffer> nonZero = std::nullopt;
};

class QuireEmitter {
public:
  QuireEmitter(Value stored, Operation *op, const ContractionPlan &plan,
               Buffer destination, Evaluator &evaluator);

  void emit();

private:
  void allocate(Planes &planes, int64_t vectors);
  void forEachInput(const Band &band, const Index &row,
                    function_ref<void(const Index &, const Index &)> body);
  void storeLimbs(const Planes &planes, const Index &source, Lanes maxExponent,
                  const Index &place);
  void findZeroPlanes(const Planes &planes, const Domain &filled);
  void ifNonZero(const Planes &planes, const Index &limb,
                 function_ref<void()> body);
  void splitWindow(const Band &band, const Index &row,
                   const Index &firstChannel);
  void splitInput(const Band &band, const Index &firstChannel);
  void splitWeights(const Band &band, const Index &firstChannel,
                    const Index &columns);
  void multiplyPlanes(const Index &firstRow, const Index &inputLimb,
                      const Index &weightLimb);
  void emitTile(const Index &firstRow);
  Lanes roundQuire(const Index &row, const Index &column);
  void finishPanel(const Band &band, const Index &firstChannel,
                   const Index &columns);
  void emitPanel(const Band &band, const Index &column, const Index &columns);

  Index locateSum(const Index &row, const Index &limb,
                  const Index &column) const {
    return ((row * quireLimbs) + limb) * width + column;
  }

  Value stored;
  Operation *op;
  const ContractionPlan &plan;
  const ContractionShape &shape;
  Buffer destination;
  Evaluator &evaluator;
  Emitter &emitter;

  int64_t positions;
  /// The products in one sum.
  int64_t depth;
  /// Those that one tap sums over.
  Index channels;
  /// The columns of a panel.
  int64_t width;
  /// The input vectors of a position: one, or one for each column.
  int64_t inputWidth;
  int64_t bandRows;
  int64_t tileRows;
  int limbBits = maxLimbBits;
  int64_t quireLimbs;
  /// [limb][row][depth][input width] and [limb][depth][width].
  Planes input;
  Planes weights;
  Buffer quires;
};
} // namespace

static int chooseLimbBits(const QuireOperand &left, const QuireOperand &right,
                          int64_t depth) {
  for (int bits = maxLimbBits;; --bits) {
    int64_t pairs = std::min(left.countLimbs(bits), right.countLimbs(bits));
    auto carries = static_cast<int>(
        llvm::Log2_64_Ceil(std::max<int64_t>(depth, 1) * pairs));
    if (left.boundLimb(bits) + right.boundLimb(bits) + carries <= sumBits)
      return bits;
  }
}

QuireEmitter::QuireEmitter(Value stored, Operation *op,
                           const ContractionPlan &plan, Buffer destination,
                           Evaluator &evaluator)
    : stored(stored), op(op), plan(plan), shape(plan.shape),
      destination(destination), evaluator(evaluator),
      emitter(evaluator.getEmitter()),
      positions(ShapedType::getNumElements(shape.getOutputs())),
      depth(shape.getTaps() * shape.getSummedChannels()),
      channels(shape.isDepthwise ? 1
                                 : emitter.getLength(shape.getInputChannels())),
      width(std::min(shape.outputChannels, plan.tileLanes)),
      inputWidth(shape.isDepthwise ? width : 1),
      input{QuireOperand::describe(op->getOperand(0))},
      weights{QuireOperand::describe(op->getOperand(1), plan.weights)} {
  limbBits = chooseLimbBits(input.operand, weights.operand, depth);
  int64_t rowBytes = 4 * std::max<int64_t>(depth, 1) * inputWidth *
                     input.operand.countLimbs(limbBits);
  int64_t mostRows = std::clamp<int64_t>(emitter.getIsa().bandBytes / rowBytes,
                                         1, maxBandRows);
  const nn::Shape outputs = shape.getOutputs();
  bandRows = balanceBlocks(
      llvm::product_of(ArrayRef(outputs).drop_front(shape.findRunAxis())),
      mostRows);
  tileRows = std::min(bandRows, plan.dot->denseTile->registers);

  allocate(input, bandRows * inputWidth);
  allocate(weights, width);
  quireLimbs = input.limbs + weights.limbs - 1;
  quires = evaluator.getMemory().allocateScratch(emitter.getI64Type(),
                                                 bandRows * quireLimbs * width);
}

void QuireEmitter::allocate(Planes &planes, int64_t vectors) {
  auto allocateWords = [&](int64_t count) {
    return evaluator.getMemory().allocateScratch(emitter.getI32Type(), count);
  };
  planes.limbs = planes.operand.countLimbs(limbBits);
  planes.size = vectors * depth;
  planes.elements = allocateWords(planes.limbs * planes.size);
  planes.maxExponents = allocateWords(vectors);
  // A wide format's range is mostly unused.
  if (planes.limbs > 2)
    planes.nonZero = allocateWords(planes.limbs);
}

/// Gives each tap that is not padding its number, and the offset of its first
/// channel in the input.
void QuireEmitter::forEachInput(
    const Band &band, const Index &row,
    function_ref<void(const Index &, const Index &)> body) {
  Indices output = emitter.delinearize(band.firstRow + row, shape.getOutputs());
  auto visit = [&](At tap, At source) {
    body(linearize(tap, shape.getWindow()),
         shape.locateInput(band.batch, source));
  };
  forEachTap(emitter, shape.axes, output, {visit});
}

void QuireEmitter::storeLimbs(const Planes &planes, const Index &source,
                              Lanes maxExponent, const Index &place) {
  Index next = place;
  for (Lanes limb :
       planes.operand.evaluateLimbs(evaluator, source, maxExponent, limbBits)) {
    emitter.store(limb, planes.elements, next);
    next = next + planes.size;
  }
}

/// A plane is made of runs, of which `filled` counts those and their elements.
void QuireEmitter::findZeroPlanes(const Planes &planes, const Domain &filled) {
  if (!planes.nonZero)
    return;
  emitter.loop(planes.limbs, [&](const Index &limb) {
    Lanes largest = reduceToScalar(
        emitter, Combiner::UnsignedMax, emitter.getI32Type(), filled,
        evaluator.getLoopLanes(), [&](At at) {
          return emitter.load(planes.elements,
                              limb * planes.size +
                                  linearize(at, filled.getBounds()));
        });
    emitter.store(largest, *planes.nonZero, limb);
  });
}

void QuireEmitter::ifNonZero(const Planes &planes, const Index &limb,
                             function_ref<void()> body) {
  if (!planes.nonZero)
    return body();
  emitter.ifElse(isNonZero(emitter.load(*planes.nonZero, limb)).equals(1),
                 body);
}

void QuireEmitter::splitWindow(const Band &band, const Index &row,
                               const Index &firstChannel) {
  int64_t lanes = emitter.getIsa().getFloatLanes();
  Type word = emitter.getI32Type();
  forEachVector(emitter, inputWidth, lanes, [&](At vector) {
    Buffer maxExponent =
        emitter.createVariable(getIdentity(emitter, Combiner::Max, word)
                                   .broadcast(countLanes(vector)));
    forEachInput(band, row, [&](const Index &, const Index &source) {
      Lanes tapExponent = reduceInLanes(emitter, Combiner::Max, word, channels,
                                        countLanes(vector), lanes, [&](At at) {
                                          return input.operand.evaluateExponent(
                                              evaluator, source + firstChannel +
                                                             vector[0] + at[0]);
                                        });
      accumulate(emitter, Combiner::Max, maxExponent, tapExponent);
    });
    emitter.store(emitter.read(maxExponent), input.maxExponents,
                  row * inputWidth + vector[0]);
  });

  forEachInput(band, row, [&](const Index &tap, const Index &source) {
    forEachVector(emitter, channels * inputWidth, lanes, [&](At at) {
      Index vector = row * inputWidth + (shape.isDepthwise ? at[0] : Index());
      storeLimbs(input, source + firstChannel + at[0],
                 emitter.load(input.maxExponents, vector),
                 (row * depth + tap * channels.max()) * inputWidth + at[0]);
    });
  });
}

void QuireEmitter::splitInput(const Band &band, const Index &firstChannel) {
  if (shape.isPadded())
    fill(emitter, input.elements, 0, input.limbs * input.size,
         evaluator.getLoopLanes());
  emitter.loop(band.rows,
               [&](const Index &row) { splitWindow(band, row, firstChannel); });
  findZeroPlanes(input, {band.rows, channels * (shape.getTaps() * inputWidth)});
}

void QuireEmitter::splitWeights(const Band &band, const Index &firstChannel,
                                const Index &columns) {
  auto locate = [&](At step, const Index &column) {
    return shape.locateWeight(band.batch, firstChannel + column, step[1],
                              step[0]);
  };
  int64_t lanes = emitter.getIsa().getFloatLanes();
  Domain extents = {shape.getTaps(), channels};
  Type word = emitter.getI32Type();
  forEachVector(emitter, columns, lanes, [&](At column) {
    auto getExponent = [&](At step) {
      return weights.operand.evaluateExponent(evaluator,
                                              locate(step, column[0]));
    };
    emitter.store(weights.operand.isPacked()
                      ? emitter.constant(word, 0)
                      : reduceInLanes(emitter, Combiner::Max, word, extents,
                                      countLanes(column), lanes, getExponent),
                  weights.maxExponents, column[0]);
  });

  extents.push_back(columns);
  forEachVector(emitter, extents, lanes, [&](At at) {
    storeLimbs(weights, locate(at, at[2]),
               emitter.load(weights.maxExponents, at[2]),
               linearize(at, extents.getBounds()));
  });
  findZeroPlanes(weights, {channels * shape.getTaps(), columns});
}

void QuireEmitter::multiplyPlanes(const Index &firstRow, const Index &inputLimb,
                                  const Index &weightLimb) {
  Index columns = emitter.getLaneNumber(width);
  auto locate = [&](int64_t row) {
    return locateSum(firstRow + row, inputLimb + weightLimb, columns);
  };
  int64_t rowSize = depth * inputWidth;
  Buffer inputs = emitter.advance(input.elements,
                                  inputLimb * input.size + firstRow * rowSize);
  SmallVector<TileRow> rows;
  SmallVector<Lanes> sums;
  for (int64_t row : llvm::seq(tileRows)) {
    rows.push_back({inputs, row * rowSize});
    sums.push_back(emitter.load(quires, locate(row)));
  }
  RegisterTile tile(emitter, {*plan.dot, width, width, shape.isDepthwise}, rows,
                    sums);
  Buffer panel = emitter.advance(weights.elements, weightLimb * weights.size);
  emitter.loop(channels * shape.getTaps(), [&](const Index &step) {
    tile.addSteps(step * inputWidth, 1, [&](int64_t) {
      return SmallVector<Lanes>{emitter.load(panel, step * width + columns)};
    });
  });
  for (auto [row, sum] : llvm::zip(llvm::seq(tileRows), tile.readSums()))
    emitter.store(sum, quires, locate(row));
}

void QuireEmitter::emitTile(const Index &firstRow) {
  fill(emitter, quires, locateSum(firstRow, 0, 0),
       tileRows * quireLimbs * width, width);
  emitter.loop(input.limbs, [&](const Index &inputLimb) {
    ifNonZero(input, inputLimb, [&] {
      emitter.loop(weights.limbs, [&](const Index &weightLimb) {
        ifNonZero(weights, weightLimb,
                  [&] { multiplyPlanes(firstRow, inputLimb, weightLimb); });
      });
    });
  });
}

Lanes QuireEmitter::roundQuire(const Index &row, const Index &column) {
  // Carrying upward leaves digits that are not negative under a signed head.
  SmallVector<Lanes> digits;
  Lanes head = emitter.load(quires, locateSum(row, 0, column));
  for (int64_t limb = 1; limb < quireLimbs; ++limb) {
    digits.push_back(head & llvm::maxIntN(limbBits + 1));
    head = shiftRightSigned(emitter, head, limbBits);
    head = head + emitter.load(quires, locateSum(row, limb, column));
  }

  // The head takes digits while it has room. The rest set its lowest bit.
  Lanes inputExponent =
      emitter.load(input.maxExponents,
                   row * inputWidth + (shape.isDepthwise ? column : Index()));
  Lanes weightExponent = emitter.load(weights.maxExponents, column);
  Lanes unit = input.operand.getUnit(inputExponent);
  unit = unit + weights.operand.getUnit(weightExponent);
  Lanes rest = head.like(0);
  for (Lanes digit : llvm::reverse(digits)) {
    int64_t room = int64_t{1} << (sumBits - limbBits);
    Lanes hasRoom = isBelowUnsigned(emitter, head + room, 2 * room);
    head = head.unless(hasRoom, (head << limbBits) | digit);
    rest = rest | digit.unless(hasRoom, 0);
    unit = (unit + limbBits).unless(hasRoom, unit);
  }
  return scaleCount(emitter, head | isNonZero(rest), unit)
      .unless(QuireOperand::isNotFinite(inputExponent.max(weightExponent)),
              double{NAN});
}

void QuireEmitter::finishPanel(const Band &band, const Index &firstChannel,
                               const Index &columns) {
  Index firstPosition =
      linearize(band.batch, shape.batch) * positions + band.firstRow;
  std::vector<float> scales;
  for (const Planes *planes : {&input, &weights})
    if (std::optional<float> scale = planes->operand.getScale())
      scales.push_back(*scale);

  auto finish = [&](At at) {
    Lanes sum = roundQuire(at[0], at[1]);
    for (int64_t number : llvm::seq(std::ssize(scales)))
      sum = sum *
            evaluator.getMemory().loadTable(op, number, [&] { return scales; });
    storeSum(evaluator, op,
             weights.operand.isPacked() ? plan.weights->scale : Value(), sum,
             firstPosition + at[0], firstChannel + at[1], stored, destination);
  };
  forEachVector(emitter, {band.rows, columns}, emitter.getIsa().getFloatLanes(),
                finish);
}

void QuireEmitter::emitPanel(const Band &band, const Index &column,
                             const Index &columns) {
  Index firstChannel = band.group * shape.outputChannels + column;
  if (shape.isDepthwise)
    splitInput(band, firstChannel);
  splitWeights(band, firstChannel, columns);
  forEachBlock(emitter, band.rows, tileRows,
               [&](const Index &row) { emitTile(row); });
  finishPanel(band, firstChannel, columns);
}

void QuireEmitter::emit() {
  // A band stays within a run of positions, so the runs count as images.
  const size_t axis = shape.findRunAxis();
  const Extents outputs = shape.getOutputExtents();
  const Extent run = multiplyAll(ArrayRef<Extent>(outputs).drop_front(axis));
  ContractionShape runs = shape;
  llvm::append_range(runs.batchExtents,
                     ArrayRef<Extent>(outputs).take_front(axis));
  runs.batch = getBounds(runs.batchExtents);

  // Where two threads' panels overlap, both store the same bits.
  PanelLoops loops(emitter, evaluator.getMemory().getPartition(stored), runs,
                   run, bandRows, width);
  loops.forEachBand([&](Band band) {
    band.firstRow =
        band.firstRow + linearize(At(band.batch).take_back(axis),
                                  ArrayRef(runs.batch).take_back(axis)) *
                            run.max();
    band.batch.pop_back_n(axis);
    if (!shape.isDepthwise)
      splitInput(band, band.group * shape.inputChannels);
    forEachBlockWithin(emitter, emitter.getLength(shape.getOutputChannels()),
                       width, [&](const Index &column, const Index &columns) {
                         loops.ifOwnsPanel(
                             column, [&] { emitPanel(band, column, columns); });
                       });
  });
}

void codegen::emitQuireContraction(Value tensor, Operation *contraction,
                                   const ContractionPlan &plan,
                                   Buffer destination, Evaluator &evaluator) {
  QuireEmitter(tensor, contraction, plan, destination, evaluator).emit();
}
