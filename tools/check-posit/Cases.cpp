//===- Cases.cpp - Chooses the operands to check --------------------------===//

#include "tools/check-posit/Cases.h"

#include "llvm/Support/xxhash.h"

#include <numeric>
#include <random>

using namespace pq;
using namespace pq::check;

using Patterns = std::vector<uint64_t>;

namespace {
class Chooser {
public:
  Chooser(const Operation &operation, const Coverage &coverage)
      : operation(operation), coverage(coverage),
        random(
            llvm::xxh3_64bits(llvm::formatv("{0} {1} {2} {3}", coverage.seed,
                                            operation.format.width,
                                            operation.format.es, operation.name)
                                  .str())) {}

  Patterns chooseSingles();
  Patterns choosePairs();
  Patterns chooseSums();

private:
  uint64_t draw(const NumberType &type);
  uint64_t drawPartner(uint64_t code);
  Patterns chooseCodes(const NumberType &type);
  Patterns chooseBoundaries();

  const Operation &operation;
  const Coverage &coverage;
  std::mt19937_64 random;
};
} // namespace

static Patterns getAll(const NumberType &type) {
  Patterns all(type.getMask() + 1);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// For a posit: 0, NaR, 1, minpos, maxpos, the codes beside them whose exponent
/// is cut off, and the negative of each.
static Patterns getEdges(const NumberType &type) {
  Patterns edges;
  for (uint64_t quadrant = 0; quadrant < 4; ++quadrant) {
    const int reach = quadrant % 2 == 0 ? 4 : 1;
    for (int offset = -reach; offset <= reach; ++offset)
      edges.push_back(((quadrant << (type.width - 2)) + offset) &
                      type.getMask());
  }
  return edges;
}

/// Long regimes are as likely as short ones, and trailing zeros, which make
/// ties and exact results, are common.
uint64_t Chooser::draw(const NumberType &type) {
  auto bits = static_cast<int64_t>(random());
  if (random() % 2 == 0)
    bits >>= random() % type.width;
  uint64_t pattern = static_cast<uint64_t>(bits) >> (65 - type.width);
  if (random() % 3 == 0)
    pattern &= UINT64_MAX << (random() % (type.width - 1));
  return (random() % 2 == 0 ? pattern : 0 - pattern) & type.getMask();
}

/// Often so near the code or its negative that the two cancel.
uint64_t Chooser::drawPartner(uint64_t code) {
  if (random() % 4 != 0)
    return draw(operation.operand);
  const uint64_t near = code + (random() % 9) - 4;
  return (random() % 2 == 0 ? near : 0 - near) & operation.operand.getMask();
}

Patterns Chooser::chooseCodes(const NumberType &type) {
  if (type.width <= coverage.codeWidth)
    return getAll(type);
  Patterns codes = getEdges(type);
  for (size_t i = 0; i < coverage.samples; ++i)
    codes.push_back(draw(type));
  return codes;
}

/// Rounding to nearest turns between two codes, and truncation at a code.
Patterns Chooser::chooseBoundaries() {
  const NumberType &source = operation.operand;
  const oracle::PositType exact = getOracle(operation.format);
  Patterns patterns = getEdges(source);
  auto addAround = [&](uint64_t bits) {
    const uint64_t negative = source.kind == NumberType::Kind::Float
                                  ? bits ^ source.getSignBit()
                                  : 0 - bits;
    for (const uint64_t center : {bits, negative})
      for (const int offset : {-1, 0, 1})
        patterns.push_back((center + offset) & source.getMask());
  };
  for (const uint64_t code : chooseCodes(operation.result)) {
    if (code >= operation.result.getSignBit())
      continue;
    addAround(source.round(exact.valueOf(code)));
    addAround(source.round(exact.boundaryAbove(code)));
  }
  // Half of minpos, an infinity, and a NaN.
  addAround(source.round(mpq_class(1) >> (operation.format.maxExponent() + 1)));
  addAround(source.round(mpq_class(1) << 1024));
  addAround(source.round(std::nullopt));
  for (size_t i = 0; i < coverage.samples; ++i)
    patterns.push_back(draw(source));
  return patterns;
}

Patterns Chooser::chooseSingles() {
  const NumberType &source = operation.operand;
  if (operation.kind == Operation::Kind::Quarters) {
    // The kernel has clamped them to maxpos.
    const int64_t most = int64_t{4} << (2 * operation.format.maxExponent());
    Patterns all;
    for (const int64_t count : llvm::seq_inclusive(-most, most))
      all.push_back(count & source.getMask());
    return all;
  }
  const bool isPosit = source.kind == NumberType::Kind::Posit;
  Patterns patterns = isPosit && (source.format == operation.format ||
                                  source.width <= coverage.codeWidth)
                          ? chooseCodes(source)
                          : chooseBoundaries();
  llvm::sort(patterns);
  patterns.erase(llvm::unique(patterns), patterns.end());
  return patterns;
}

Patterns Chooser::choosePairs() {
  const NumberType &type = operation.operand;
  const bool inFull = type.width <= coverage.pairWidth;
  const Patterns crossed = inFull ? getAll(type) : getEdges(type);
  Patterns pairs;
  for (const uint64_t a : crossed)
    for (const uint64_t b : crossed)
      llvm::append_values(pairs, a, b);
  if (inFull)
    return pairs;
  const Patterns codes = chooseCodes(type);
  for (size_t i = 0; i < std::max(codes.size(), coverage.samples); ++i) {
    uint64_t a = codes[i % codes.size()];
    uint64_t b = drawPartner(a);
    if (random() % 2 == 0)
      std::swap(a, b);
    llvm::append_values(pairs, a, b);
  }
  return pairs;
}

Patterns Chooser::chooseSums() {
  const NumberType &type = operation.operand;
  const Patterns edges = getEdges(type);
  Patterns all;
  auto drawFactor = [&] {
    return random() % 8 == 0 ? edges[random() % edges.size()] : draw(type);
  };
  for (size_t i = 0; i < coverage.samples; ++i) {
    const size_t first = all.size();
    for (size_t j = 0; j < operation.arity; ++j)
      all.push_back(drawFactor());
    if (i % 2 != 0)
      continue;
    // The last term cancels the first, and leaves what rounding would lose.
    const uint64_t negated = (0 - all[first]) & type.getMask();
    if (operation.kind == Operation::Kind::Dot) {
      all[all.size() - 2] = negated;
      all.back() = all[first + 1];
    } else {
      all.back() = getOracle(type.format)
                       .apply(oracle::BinaryOp::Mul, negated, all[first + 1]);
    }
  }
  return all;
}

Patterns check::chooseOperands(const Operation &operation,
                               const Coverage &coverage) {
  Chooser chooser(operation, coverage);
  if (operation.arity > 2)
    return chooser.chooseSums();
  return operation.arity == 1 ? chooser.chooseSingles() : chooser.choosePairs();
}
