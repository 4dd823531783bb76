//===- Shuffles.cpp - Moves lanes in registers, not one by one in memory --===//

#include "codegen/Loops/Shuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <bit>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Shuffles pay if they need no more loads than this, and each load serves at
/// least so many lanes.
static constexpr int64_t maxWindows = 4;
static constexpr int64_t minLanesOfWindow = 3;

static constexpr int64_t anyLane = vector::ShuffleOp::kPoisonIndex;

/// Nothing if the atom depends on anything but the lane.
static std::optional<int64_t> evaluateAtLane(const Atom &atom, int64_t lane) {
  if (atom.kind == Atom::Kind::LaneNumber)
    return lane;
  if (atom.kind == Atom::Kind::Variable) {
    DenseIntElementsAttr numbers;
    if (!matchPattern(atom.value, m_Constant(&numbers)))
      return std::nullopt;
    return numbers.getValues<APInt>()[lane].getSExtValue();
  }
  int64_t dividend = atom.dividend.getConstant();
  for (Index::Term term : atom.dividend.getTerms()) {
    std::optional<int64_t> value = evaluateAtLane(*term.atom, lane);
    if (!value)
      return std::nullopt;
    dividend += term.coefficient * *value;
  }
  return dividend / atom.divisor;
}

std::optional<LanePattern> LanePattern::of(const Index &index) {
  LanePattern pattern{index.getConstant(),
                      SmallVector<int64_t>(index.getLanes())};
  for (Index::Term term : index.getTerms()) {
    if (term.atom->lanes == 1) {
      pattern.base = pattern.base + Index(term);
      continue;
    }
    for (auto [lane, offset] : llvm::enumerate(pattern.offsets)) {
      std::optional<int64_t> value =
          evaluateAtLane(*term.atom, static_cast<int64_t>(lane));
      if (!value)
        return std::nullopt;
      offset += term.coefficient * *value;
    }
  }
  return pattern;
}

Index LanePattern::toIndex(Emitter &emitter) const {
  auto [lowest, highest] = std::ranges::minmax(offsets);
  SmallVector<APInt> numbers;
  for (int64_t offset : offsets)
    numbers.emplace_back(emitter.getTarget().pointerBits, offset - lowest);
  auto type = VectorType::get(std::ssize(offsets), emitter.getOffsetType());
  Value lanes =
      arith::ConstantOp::create(emitter, DenseElementsAttr::get(type, numbers));
  return base + lowest + emitter.getVariable(lanes, highest - lowest + 1);
}

/// Lane `i` is lane `picks[i]` of all the sources in a row. They have one size.
static Lanes pickLanes(Emitter &emitter, ArrayRef<Lanes> sources,
                       ArrayRef<int64_t> picks) {
  if (sources.size() <= 2)
    return emitter.wrap(vector::ShuffleOp::create(emitter, sources.front(),
                                                  sources.back(), picks));
  int64_t boundary = 2 * sources.front().size();
  SmallVector<int64_t> front;
  SmallVector<int64_t> back;
  SmallVector<bool> isBack;
  for (int64_t pick : picks) {
    isBack.push_back(pick >= boundary);
    front.push_back(pick < boundary ? pick : anyLane);
    back.push_back(pick < boundary ? anyLane : pick - boundary);
  }
  Lanes first = pickLanes(emitter, sources.take_front(2), front);
  return blend(emitter, first, pickLanes(emitter, sources.drop_front(2), back),
               isBack);
}

Lanes codegen::blend(Emitter &emitter, Lanes first, Lanes second,
                     ArrayRef<bool> isSecond) {
  int64_t lanes = std::ssize(isSecond);
  SmallVector<int64_t> picks;
  for (int64_t lane : llvm::seq(lanes))
    picks.push_back(isSecond[lane] ? lanes + lane : lane);
  return pickLanes(emitter, {first.broadcast(lanes), second.broadcast(lanes)},
                   picks);
}

std::optional<Lanes> codegen::loadByShuffles(Emitter &emitter, Buffer buffer,
                                             const Index &offset) {
  int64_t lanes = offset.getLanes();
  if (!shufflesFreely(emitter.getIsa()) || lanes < minLanesOfWindow ||
      offset.getLaneStride() == 1)
    return std::nullopt;
  std::optional<LanePattern> pattern = LanePattern::of(offset);
  if (!pattern)
    return std::nullopt;

  SmallVector<int64_t> sorted = pattern->offsets;
  llvm::sort(sorted);
  int64_t end = sorted.back() + 1;
  auto width =
      static_cast<int64_t>(std::min(std::bit_floor<uint64_t>(end - sorted[0]),
                                    std::bit_ceil<uint64_t>(lanes)));
  SmallVector<int64_t> starts;
  for (int64_t place : sorted)
    if (starts.empty() || place >= starts.back() + width)
      starts.push_back(std::min(place, end - width));
  if (width == 1 ||
      std::ssize(starts) > std::min(maxWindows, lanes / minLanesOfWindow))
    return std::nullopt;

  SmallVector<Lanes> windows;
  for (int64_t start : starts)
    windows.push_back(emitter.load(buffer, pattern->base + start +
                                               emitter.getLaneNumber(width)));
  SmallVector<int64_t> picks;
  for (int64_t place : pattern->offsets) {
    int64_t window = llvm::upper_bound(starts, place) - starts.begin() - 1;
    picks.push_back((window * width) + place - starts[window]);
  }
  return pickLanes(emitter, windows, picks);
}

/// The first lane of each column, then the second of each, and so on.
static Lanes interleave(Emitter &emitter, ArrayRef<Lanes> columns) {
  int64_t count = std::ssize(columns);
  if (count == 1)
    return columns.front();
  // By halves, each register takes a shuffle for each halving.
  if (count > 2 && count % 2 == 0) {
    std::array<SmallVector<Lanes>, 2> halves;
    for (auto [number, column] : llvm::enumerate(columns))
      halves[number % 2].push_back(column);
    return interleave(emitter, {interleave(emitter, halves[0]),
                                interleave(emitter, halves[1])});
  }
  int64_t lanes = columns.front().size();
  SmallVector<int64_t> picks;
  for (int64_t place : llvm::seq(count * lanes))
    picks.push_back((place % count * lanes) + (place / count));
  return pickLanes(emitter, columns, picks);
}

void codegen::storeInterleaved(Emitter &emitter, ArrayRef<Lanes> columns,
                               Buffer buffer, const Index &offset) {
  int64_t lanes = offset.getLanes();
  int64_t count = std::ssize(columns);
  std::optional<int64_t> stride = offset.getLaneStride();
  if (lanes == 1 || count == 1 || !stride) {
    for (int64_t column : llvm::seq(count))
      emitter.store(columns[column], buffer, offset + column);
    return;
  }
  Lanes all = interleave(emitter, llvm::map_to_vector(columns, [&](Lanes one) {
                           return one.broadcast(lanes);
                         }));
  Index first = offset - emitter.getLaneNumber(lanes) * *stride;
  int64_t run = stride == count ? all.size() : count;
  for (int64_t place = 0; place < all.size(); place += run)
    emitter.store(all.slice(place, run), buffer,
                  first + (place / count * *stride) +
                      emitter.getLaneNumber(run));
}
