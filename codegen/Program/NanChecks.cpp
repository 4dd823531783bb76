//===- NanChecks.cpp - Finds NaN in inputs, and fills outputs with it -----===//

#include "codegen/Loops/Combiners.h"
#include "codegen/Program/EntryBuilder.h"
#include "codegen/Reals/Bits.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::InputCheck;

namespace {
/// An element's rank is its bits under `mask`, with those of `flip` inverted.
/// The infinities rank above all numbers, and NaN above them.
struct Ranking {
  /// Nothing for integers.
  static std::optional<Ranking> of(Value buffer);

  APInt mask;
  APInt flip;
  APInt firstNotFinite;
  APInt firstNan;
  APInt nan;
};
} // namespace

std::optional<Ranking> Ranking::of(Value buffer) {
  Type element = getElementTypeOrSelf(buffer);
  if (auto posit = dyn_cast<posit::PositType>(element)) {
    const unsigned bits = posit.getFormat().storageWidth();
    const APInt nar = APInt::getSignMask(posit.getWidth());
    const APInt mask = APInt::getLowBitsSet(bits, posit.getWidth());
    return Ranking{mask, mask ^ nar.zext(bits), mask, mask, nar.sext(bits)};
  }
  auto type = dyn_cast<FloatType>(element);
  if (!type)
    return std::nullopt;
  const APInt infinity =
      APFloat::getInf(type.getFloatSemantics()).bitcastToAPInt();
  return Ranking{APInt::getSignedMaxValue(type.getWidth()),
                 APInt::getZero(type.getWidth()), infinity, infinity + 1,
                 APFloat::getQNaN(type.getFloatSemantics()).bitcastToAPInt()};
}

static Extent countElements(Value buffer) {
  return multiplyAll(nn::getExtents(cast<ShapedType>(buffer.getType())));
}

/// Calls a function of one tensor, which equal tensors share in every entry
/// point. `body` is given its elements as integers, and ends the function.
static func::CallOp callFor(EntryBuilder &b, StringRef job, Value buffer,
                            const Frame &frame, const Ranking &ranking,
                            TypeRange results,
                            function_ref<void(Emitter &, Buffer)> body) {
  const Extent count = countElements(buffer);
  SmallVector<Value> operands = {b.locate(buffer, frame)};
  if (!count.isFixed())
    operands.push_back(frame.arena);
  const std::string name = llvm::formatv(
      "{0}.{1}.{2:x-}", job,
      count.isFixed() ? count.max() : llvm::xxh3_64bits(count.str()),
      ranking.nan.getZExtValue());
  auto function = b.module.lookupSymbol<func::FuncOp>(name);
  if (!function) {
    OpBuilder::InsertionGuard guard(b);
    function = b.beginHelper(name, ValueRange(operands).getTypes(), results);
    Emitter emitter(b.getLoc(), function.front(), b.target);
    emitter.setSizes([&] { return function.getArgument(1); });
    body(emitter, {function.getArgument(0),
                   b.getIntegerType(ranking.nan.getBitWidth())});
  }
  return func::CallOp::create(b, function, operands);
}

static Lanes findHighestRank(Emitter &emitter, Buffer elements,
                             const Extent &count, const Ranking &ranking) {
  // Some machines compare vectors of 64-bit integers only as floats.
  const int64_t bytes = ranking.mask.getBitWidth() / CHAR_BIT;
  const int64_t lanes = bytes < 8 ? emitter.getIsa().getByteLanes() / bytes : 1;
  return reduceToScalar(emitter, nn::Combiner::UnsignedMax,
                        elements.elementType, emitter.getLength(count),
                        std::max<int64_t>(lanes, 1), [&](ArrayRef<Index> at) {
                          return exclusiveOr(emitter,
                                             emitter.load(elements, at[0]) &
                                                 ranking.mask.getSExtValue(),
                                             ranking.flip.getSExtValue());
                        });
}

Value codegen::searchInputs(EntryBuilder &b, func::FuncOp entry,
                            const Frame &frame) {
  Value found;
  for (BlockArgument input : entry.getArguments()) {
    const InputCheck check =
        program::getInputCheck(entry, input.getArgNumber());
    const std::optional<Ranking> ranking = Ranking::of(input);
    if (check == InputCheck::None || !ranking || countElements(input) == 0)
      continue;
    Type type = b.getIntegerType(ranking->nan.getBitWidth());
    func::CallOp highest =
        callFor(b, "find_highest_rank", input, frame, *ranking, type,
                [&](Emitter &emitter, Buffer elements) {
                  Value rank = findHighestRank(emitter, elements,
                                               countElements(input), *ranking);
                  func::ReturnOp::create(emitter, rank);
                });
    Value refuses = LLVM::ICmpOp::create(
        b, LLVM::ICmpPredicate::uge, highest.getResult(0),
        LLVM::ConstantOp::create(b, type,
                                 check == InputCheck::Nan
                                     ? ranking->firstNan
                                     : ranking->firstNotFinite));
    found = found ? LLVM::OrOp::create(b, found, refuses) : refuses;
  }
  return found;
}

void codegen::fillOutputsWithNan(EntryBuilder &b, func::FuncOp entry,
                                 const Frame &frame) {
  for (BlockArgument output :
       entry.getArguments().drop_front(program::countInputs(entry))) {
    const std::optional<Ranking> ranking = Ranking::of(output);
    if (!ranking || countElements(output) == 0)
      continue;
    callFor(b, "fill_with_nan", output, frame, *ranking, {},
            [&](Emitter &emitter, Buffer elements) {
              Lanes nan = emitter.constant(elements.elementType,
                                           ranking->nan.getSExtValue());
              emitter.loop(emitter.getLength(countElements(output)),
                           [&](const Index &index) {
                             emitter.store(nan, elements, index);
                           });
              func::ReturnOp::create(emitter);
            });
  }
}
