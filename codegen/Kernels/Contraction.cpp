//===- Contraction.cpp - Convolutions and matrix products -----------------===//

#include "codegen/Kernels/Contraction.h"
#include "codegen/Hardware/Core.h"
#include "codegen/Hardware/HardwareContraction.h"
#include "codegen/Kernels/IntegerEpilogue.h"
#include "codegen/Kernels/PanelSharing.h"
#include "codegen/Kernels/QuireContraction.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
class ContractionEmitter {
public:
  ContractionEmitter(Value stored, Operation *op, ContractionPlan chosen,
                     Buffer destination, Evaluator &evaluator);

  void emit();

private:
  void forEachBlock(int64_t total, int64_t size,
                    function_ref<void(const Index &)> body);
  void emitPanel(const Panel &panel);
  void emitTile(const Panel &panel, const Index &firstPosition);
  SmallVector<Buffer> sumSegment(const Panel &panel, ArrayRef<Buffer> windows,
                                 const Segment &segment, const Index &repeat);
  void emitStep(const Panel &panel, ArrayRef<Buffer> windows,
                const Index &inputOffset, const Index &step,
                ArrayRef<Buffer> tile);
  void loopUnrolled(int64_t count, function_ref<void(const Index &)> body);
  Lanes multiplyAdd(Lanes input, Lanes column, Lanes sum);

  Value stored;
  Operation *op;
  Buffer destination;
  Emitter &emitter;
  KernelMemory &memory;
  ContractionPlan plan;
  const ContractionShape &shape;
  int64_t lanes;
  InputBand band;
  WeightPanel weights;
  std::unique_ptr<ContractionEpilogue> epilogue;
};
} // namespace

ContractionEmitter::ContractionEmitter(Value stored, Operation *op,
                                       ContractionPlan chosen,
                                       Buffer destination, Evaluator &evaluator)
    : stored(stored), op(op), destination(destination),
      emitter(evaluator.getEmitter()), memory(evaluator.getMemory()),
      plan(std::move(chosen)), shape(plan.shape), lanes(plan.tileLanes),
      band(plan, op->getOperand(0), evaluator),
      weights(plan, op->getOperand(1), evaluator) {
  if (emitter.getTarget().usesPositArithmetic())
    epilogue =
        std::make_unique<IntegerEpilogue>(plan, op, band, stored, evaluator);
  else
    epilogue = std::make_unique<ContractionEpilogue>(plan, op, band, evaluator,
                                                     emitter.getF32Type());
}

/// Covers `total` with blocks of one size. The last steps back over the one
/// before it, which costs less than code for a shorter one.
void ContractionEmitter::forEachBlock(int64_t total, int64_t size,
                                      function_ref<void(const Index &)> body) {
  emitter.loop(llvm::divideCeilSigned(total, size), [&](const Index &block) {
    if (total % size == 0)
      return body(block * size);
    Lanes first = emitter.materialize(block * size).min(total - size);
    body(emitter.getVariable(first, total - size + 1));
  });
}

void ContractionEmitter::emit() {
  if (shape.axes.front().output % plan.bandRows == 0)
    memory.noteSinglePass(op);
  PanelSharing sharing(emitter, memory.share(stored), shape,
                       shape.axes.front().output, plan.bandRows,
                       plan.panelWidth);
  auto emitBand = [&](ArrayRef<Index> batch, const Index &group,
                      const Index &firstRow) {
    if (!shape.isDepthwise)
      band.fill(batch, firstRow, group * shape.inputChannels,
                shape.inputChannels);
    auto emitColumns = [&](const Index &first, int64_t width) {
      sharing.ifOwnsPanel(first, [&] {
        emitPanel({Indices(batch), firstRow,
                   group * shape.outputChannels + first, width});
      });
    };
    emitter.loop(shape.outputChannels / plan.panelWidth, [&](const Index &i) {
      emitColumns(i * plan.panelWidth, plan.panelWidth);
    });
    if (int64_t tail = shape.outputChannels % plan.panelWidth)
      emitColumns(shape.outputChannels - tail, tail);
  };
  emitter.loops(shape.batch, [&](ArrayRef<Index> batch) {
    emitter.loop(shape.groups, [&](const Index &group) {
      forEachBlock(shape.axes.front().output, plan.bandRows,
                   [&](const Index &row) {
                     sharing.ifOwnsBand(batch, group, row,
                                        [&] { emitBand(batch, group, row); });
                   });
    });
  });
  // What this overwrites, every part overwrites alike after its own stores.
  epilogue->finish(destination);
}

void ContractionEmitter::emitPanel(const Panel &panel) {
  if (shape.isDepthwise)
    band.fill(panel.batch, panel.firstRow, panel.firstChannel, panel.width);
  weights.prepare(panel);
  forEachBlock(plan.getBandPositions(), plan.tileRows,
               [&](const Index &first) { emitTile(panel, first); });
  epilogue->finishPanel(panel, stored, destination);
}

/// Repeats a pair of int16 across a register.
static Lanes broadcastPair(Emitter &emitter, Lanes pair, int64_t pairs) {
  Value word = vector::BitCastOp::create(
      emitter, VectorType::get(1, emitter.getI32Type()), pair);
  Lanes words = emitter.wrap(vector::ExtractOp::create(emitter, word, 0))
                    .broadcast(pairs);
  return emitter.wrap(vector::BitCastOp::create(
      emitter, VectorType::get(2 * pairs, emitter.getI16Type()), words));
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

/// LLVM picks the widening multiply-add of each machine from these forms.
Lanes ContractionEmitter::multiplyAdd(Lanes input, Lanes column, Lanes sum) {
  if (!plan.isExact)
    return input.fma(column, sum);
  auto callIntrinsic = [&](ArrayRef<Value> operands) {
    StringAttr name = emitter.getStringAttr(emitter.getIsa().dotIntrinsic);
    return emitter.wrap(LLVM::CallIntrinsicOp::create(
                            emitter, sum.getType(), name, ValueRange(operands))
                            .getResult(0));
  };
  if (plan.dot == DotProduct::Pairs)
    return sum + callIntrinsic({input, column});
  if (plan.dot == DotProduct::AddedPairs)
    return callIntrinsic({sum, column, input});
  if (plan.dot == DotProduct::WordPair)
    return callIntrinsic({input, column, sum});
  Lanes wide = input.broadcast(column.size()).to(sum.getElementType());
  Lanes products = wide * column.to(sum.getElementType());
  if (emitter.getIsa().isScalar())
    return pinInPlace(emitter, sum + products);
  if (plan.dot == DotProduct::Single)
    return sum + products;
  return sum + vector::ReductionOp::create(emitter, vector::CombiningKind::ADD,
                                           products)
                   .getResult();
}

void ContractionEmitter::emitStep(const Panel &panel, ArrayRef<Buffer> windows,
                                  const Index &inputOffset, const Index &step,
                                  ArrayRef<Buffer> tile) {
  SmallVector<Lanes> columns = weights.loadColumns(panel, step);
  for (Buffer window : windows) {
    std::optional<Lanes> shared;
    if (!shape.isDepthwise)
      shared = loadOperand(emitter, plan, window, inputOffset, plan.getDepth());
    if (shared &&
        (plan.dot == DotProduct::Pairs || plan.dot == DotProduct::AddedPairs))
      shared = broadcastPair(emitter, *shared, lanes);
    for (int64_t i = 0; i < std::ssize(columns); ++i) {
      Lanes input = shared ? *shared
                           : loadOperand(emitter, plan, window,
                                         inputOffset + i * lanes, lanes);
      Buffer sum = tile.consume_front();
      emitter.write(sum, multiplyAdd(input, columns[i], emitter.read(sum)));
    }
  }
}

/// As Emitter::loop, with as many steps in each pass as divide `count`.
void ContractionEmitter::loopUnrolled(int64_t count,
                                      function_ref<void(const Index &)> body) {
  // Beside decoding, a loop costs little, and its code is long.
  bool decodes =
      plan.readsWeightsInPlace() && plan.weights && plan.weights->posit;
  int64_t factor = decodes ? 1 : emitter.getIsa().unrolledSteps;
  while (count % factor != 0)
    --factor;
  emitter.loop(count / factor, [&](const Index &pass) {
    for (int64_t step : llvm::seq(factor))
      body(pass * factor + step);
  });
}

/// Returns the variables that hold the sums, as [window][register].
SmallVector<Buffer> ContractionEmitter::sumSegment(const Panel &panel,
                                                   ArrayRef<Buffer> windows,
                                                   const Segment &segment,
                                                   const Index &repeat) {
  Type sumType =
      plan.isExact ? Type(emitter.getI32Type()) : emitter.getF32Type();
  SmallVector<Buffer> tile;
  for (int64_t i = 0; i < plan.tileRows * plan.countRegisters(panel.width); ++i)
    tile.push_back(
        emitter.createVariable(emitter.constant(sumType, 0).broadcast(lanes)));

  nn::Shape runs = shape.getWindow();
  runs.back() /= segment.tapsPerRun;
  auto emitRun = [&](ArrayRef<Index> run) {
    Index start = band.getTapOffset(run) + repeat * segment.channels +
                  segment.firstChannel;
    Index firstStep = linearize(run, runs) * segment.stepsPerRun +
                      repeat * segment.stepsPerRepeat + segment.firstStep;
    loopUnrolled(segment.stepsPerRun, [&](const Index &step) {
      emitStep(panel, windows, start + step * plan.getDepth(), firstStep + step,
               tile);
    });
  };
  if (segment.stepsPerRun > 1) {
    emitter.loops(runs, emitRun);
    return tile;
  }
  emitter.loops(ArrayRef(runs).drop_back(), [&](ArrayRef<Index> outer) {
    loopUnrolled(runs.back(), [&](const Index &last) {
      Indices run(outer);
      run.push_back(last);
      emitRun(run);
    });
  });
  return tile;
}

void ContractionEmitter::emitTile(const Panel &panel,
                                  const Index &firstPosition) {
  SmallVector<Buffer> windows;
  for (int64_t row = 0; row < plan.tileRows; ++row)
    windows.push_back(band.getWindow(firstPosition + row));
  epilogue->startTile(panel, firstPosition);
  for (size_t number = 0; number < plan.segments.size(); ++number)
    emitter.loop(plan.segments[number].repeats, [&](const Index &repeat) {
      SmallVector<Lanes> tile;
      for (Buffer sum :
           sumSegment(panel, windows, plan.segments[number], repeat))
        tile.push_back(emitter.read(sum));
      epilogue->addSegment(panel, firstPosition, number, repeat, tile);
    });
}

void codegen::emitContraction(Value tensor, Operation *contraction,
                              Buffer destination, Evaluator &evaluator) {
  const Target &target = evaluator.getEmitter().getTarget();
  if (getCoreFormat(target))
    return emitHardwareContraction(tensor, contraction, destination, evaluator);
  ContractionPlan plan = ContractionPlan::of(contraction, target);
  if (target.usesPositArithmetic() && !IntegerEpilogue::accepts(plan))
    return emitQuireContraction(tensor, contraction, plan, destination,
                                evaluator);
  ContractionEmitter(tensor, contraction, std::move(plan), destination,
                     evaluator)
      .emit();
}
