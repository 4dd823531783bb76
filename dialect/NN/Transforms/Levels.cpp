//===- Levels.cpp - Estimates what a channel holds, with no data ----------===//

#include "dialect/NN/Transforms/Levels.h"

#include "dialect/NN/IR/BodyInterpreter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::nn;

/// A map is tried on every combination of a few points of each input: its
/// centre, two at `least`, two at `most`, and 0, where a pole would be.
static constexpr int64_t points = 6;
static constexpr int64_t nearPoints = 3;
static constexpr size_t maxInputs = 4;

Level Level::of(double centre, double least, double most) {
  if (!std::isfinite(static_cast<float>(std::abs(centre) + most)))
    return {};
  return {centre, least, most};
}

Level Level::merge(const Level &other) const {
  return of(centre, std::min(least, other.least),
            std::max(most, std::abs(other.centre - centre) + other.most));
}

Level Level::sum(int64_t count) const {
  auto factor = static_cast<double>(count);
  return of(centre * factor, least, most * factor);
}

Level nn::mergeLevels(ArrayRef<Level> levels) {
  Level merged = levels.front();
  for (const Level &level : levels.drop_front())
    merged = merged.merge(level);
  return merged;
}

static float getPoint(const Level &level, int64_t point) {
  std::array<double, points> distances = {
      0,
      level.least,
      -level.least,
      level.most,
      -level.most,
      std::clamp(-level.centre, -level.most, level.most)};
  return static_cast<float>(level.centre + distances[point]);
}

static bool isNear(int64_t combination) {
  for (; combination > 0; combination /= points)
    if (combination % points >= nearPoints)
      return false;
  return true;
}

static Level probe(BodyInterpreter &body, ArrayRef<Level> inputs,
                   int64_t combinations) {
  double widestInput = 0;
  int64_t period = 1;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    Cell *cells = body.getArgument(index);
    for (int64_t i = 0; i < combinations; ++i)
      cells[i].real = getPoint(input, i / period % points);
    period *= points;
    widestInput = std::max(widestInput, input.most);
  }
  auto results = llvm::expectedToOptional(body.run(combinations));
  if (!results)
    return {};
  Level level = {results->front().real, 0, 0};
  for (int64_t i = 0; i < combinations; ++i) {
    double distance = std::abs((*results)[i].real - level.centre);
    if (std::isnan(distance))
      return {};
    level.most = std::max(level.most, distance);
    if (isNear(i))
      level.least = std::max(level.least, distance);
  }
  // Flat at a few points is not constant.
  return Level::of(level.centre, level.least,
                   level.most == 0 ? widestInput : level.most);
}

Levels nn::mapLevels(MapOp map, ArrayRef<Levels> inputs) {
  Operation *onlyOp = map.getOnlyScalarOp();
  Levels levels(inputs.front().size());
  if (isa_and_present<arith::UIToFPOp, arith::SIToFPOp>(onlyOp))
    return inputs.front();
  auto isFloat = [](Value tensor) {
    return getElementTypeOrSelf(tensor).isF32();
  };
  if (!isFloat(map) || !llvm::all_of(map.getInputs(), isFloat) ||
      inputs.size() > maxInputs)
    return levels;

  auto combinations = static_cast<int64_t>(std::pow(points, inputs.size()));
  BodyInterpreter body(*map.getBody(), combinations);
  auto isZero = [](const Level &level) {
    return level.isConstant() && level.centre == 0;
  };
  for (auto [channel, level] : llvm::enumerate(levels)) {
    SmallVector<Level> operands;
    for (const Levels &input : inputs)
      operands.push_back(input[channel]);
    bool isGatedOff = isa_and_present<arith::MulFOp>(onlyOp) &&
                      llvm::any_of(operands, isZero);
    level =
        isGatedOff ? Level::ofConstant(0) : probe(body, operands, combinations);
  }
  return levels;
}
