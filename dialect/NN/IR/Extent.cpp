//===- Extent.cpp - The length of an axis, which may vary -----------------===//

#include "dialect/NN/IR/Extent.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <numeric>

using namespace llvm;
using namespace pq;

using Factor = Extent::Factor;
using Term = Extent::Term;
using Factors = decltype(Term::factors);

/// Bounds are found by trying every size, if there are no more than this.
static constexpr int64_t maxTriedSizes = 1 << 13;

/// Results stay within this, which is beyond every limit on a shape.
static constexpr int64_t huge = int64_t{1} << 61;

static int64_t saturate(__int128 value) {
  return static_cast<int64_t>(std::clamp<__int128>(value, -huge, huge));
}
static int64_t add(int64_t left, int64_t right) {
  return saturate(static_cast<__int128>(left) + right);
}
static int64_t multiply(int64_t left, int64_t right) {
  return saturate(static_cast<__int128>(left) * right);
}

static bool isBefore(const Factors::value_type &left,
                     const Factors::value_type &right) {
  return left->text < right->text;
}

static bool areBefore(const Factors &left, const Factors &right) {
  return std::ranges::lexicographical_compare(left, right, isBefore);
}

static bool areEqual(const Factors &left, const Factors &right) {
  return !areBefore(left, right) && !areBefore(right, left);
}

ArrayRef<Term> Extent::getTerms() const {
  return terms ? ArrayRef(*terms) : ArrayRef<Term>();
}

Extent Extent::ofFactor(Factor factor) {
  if (factor.min == factor.max)
    return factor.min;
  factor.text = factor.str();
  return ofTerms(0, {{1, {std::make_shared<Factor>(std::move(factor))}}});
}

Extent Extent::ofSize(int64_t number, const Extent &least, int64_t most) {
  return ofFactor({Factor::Kind::Size, number, least, most, least.min(), most});
}

Extent Extent::ofTerms(int64_t constant, std::vector<Term> terms) {
  llvm::sort(terms, [](const Term &left, const Term &right) {
    return areBefore(left.factors, right.factors);
  });
  std::vector<Term> merged;
  for (Term &term : terms) {
    if (term.factors.empty())
      constant = add(constant, term.coefficient);
    else if (!merged.empty() && areEqual(merged.back().factors, term.factors))
      merged.back().coefficient =
          add(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  erase_if(merged, [](const Term &term) { return term.coefficient == 0; });
  Extent sum = constant;
  if (merged.empty())
    return sum;
  sum.terms = std::make_shared<std::vector<Term>>(std::move(merged));
  sum.findBounds();
  return sum.low == sum.high ? Extent(sum.low) : sum;
}

static void collectSizes(const Extent &extent,
                         std::map<int64_t, const Factor *> &sizes) {
  for (const Term &term : extent.getTerms())
    for (const auto &factor : term.factors) {
      if (factor->kind == Factor::Kind::Size) {
        sizes[factor->number] = factor.get();
        continue;
      }
      collectSizes(factor->left, sizes);
      collectSizes(factor->right, sizes);
    }
}

SmallVector<int64_t> Extent::listSizes() const {
  std::map<int64_t, const Factor *> sizes;
  collectSizes(*this, sizes);
  return SmallVector<int64_t>(make_first_range(sizes));
}

void Extent::findBounds() {
  low = high = constant;
  for (const Term &term : *terms) {
    std::pair range(term.coefficient, term.coefficient);
    for (const auto &factor : term.factors)
      range = std::minmax({multiply(range.first, factor->min),
                           multiply(range.first, factor->max),
                           multiply(range.second, factor->min),
                           multiply(range.second, factor->max)});
    low = add(low, range.first);
    high = add(high, range.second);
  }
  if (terms->size() == 1)
    return;

  // Terms that move together may cancel, which their intervals do not show.
  std::map<int64_t, const Factor *> sizes;
  collectSizes(*this, sizes);
  const Factor &last = *sizes.rbegin()->second;
  if (sizes.size() == 1 && last.max - last.min < maxTriedSizes) {
    std::vector<int64_t> tried(last.number + 1, last.min);
    low = high = evaluate(tried);
    while (tried.back()++ < last.max)
      std::tie(low, high) = std::minmax({low, high, evaluate(tried)});
  } else if (!last.left.isFixed()) {
    Extents apart(last.number + 1);
    for (auto [number, size] : sizes)
      apart[number] = ofSize(number, size->left, size->max);
    apart.back() = last.left + ofSize(last.number, 0, last.max - last.min);
    const Extent other = substitute(apart);
    low = std::max(low, other.low);
    high = std::min(high, other.high);
  }
}

std::optional<int64_t> Extent::getSizeNumber() const {
  if (getTerms().size() != 1 || constant != 0)
    return std::nullopt;
  const auto &[coefficient, factors] = terms->front();
  if (coefficient != 1 || factors.size() != 1 ||
      factors.front()->kind != Factor::Kind::Size)
    return std::nullopt;
  return factors.front()->number;
}

/// With the constant as a term of no factors.
static std::vector<Term> listTerms(const Extent &extent) {
  std::vector<Term> terms = extent.getTerms();
  if (extent.getConstant() != 0)
    terms.push_back({extent.getConstant(), {}});
  return terms;
}

namespace pq {

Extent operator+(const Extent &left, const Extent &right) {
  std::vector<Term> terms = left.getTerms();
  append_range(terms, right.getTerms());
  return Extent::ofTerms(add(left.constant, right.constant), std::move(terms));
}

Extent operator*(const Extent &left, const Extent &right) {
  if (left.isFixed() && right.isFixed())
    return multiply(left.constant, right.constant);
  std::vector<Term> terms;
  for (const Term &first : listTerms(left))
    for (const Term &second : listTerms(right)) {
      Term &product = terms.emplace_back(
          multiply(first.coefficient, second.coefficient), Factors());
      std::ranges::merge(first.factors, second.factors,
                         std::back_inserter(product.factors), isBefore);
    }
  return Extent::ofTerms(0, std::move(terms));
}

bool operator==(const Extent &left, const Extent &right) {
  return left.constant == right.constant &&
         equal(left.getTerms(), right.getTerms(),
               [](const Term &first, const Term &second) {
                 return first.coefficient == second.coefficient &&
                        areEqual(first.factors, second.factors);
               });
}

Extent minimum(const Extent &left, const Extent &right) {
  const Extent lead = left - right;
  if (left.high <= right.low || (right.high > left.low && lead.high <= 0))
    return left;
  if (right.high <= left.low || lead.low >= 0)
    return right;
  const bool isInOrder = left.str() < right.str();
  return Extent::ofFactor({Factor::Kind::Minimum, 0, isInOrder ? left : right,
                           isInOrder ? right : left,
                           std::min(left.low, right.low),
                           std::min(left.high, right.high)});
}

Extent maximum(const Extent &left, const Extent &right) {
  if (left.low >= right.high || right.low >= left.high)
    return left.low >= right.high ? left : right;
  return minimum(left * -1, right * -1) * -1;
}

} // namespace pq

Extent Extent::floorDiv(int64_t divisor) const {
  std::vector<Term> whole;
  std::vector<Term> parts;
  int64_t common = divisor;
  for (const Term &term : getTerms()) {
    if (term.coefficient % divisor == 0) {
      whole.push_back({term.coefficient / divisor, term.factors});
      continue;
    }
    parts.push_back(term);
    common = std::gcd(common, term.coefficient);
  }
  Extent quotient = ofTerms(divideFloorSigned(constant, divisor), whole);
  if (parts.empty())
    return quotient;

  for (Term &term : parts)
    term.coefficient /= common;
  const int64_t added = mod(constant, divisor) / common;
  divisor /= common;
  const Factor &first = *parts.front().factors.front();
  if (parts.size() == 1 && parts.front().coefficient == 1 &&
      parts.front().factors.size() == 1 && first.kind == Factor::Kind::Quotient)
    return quotient + (first.left + multiply(added, first.number))
                          .floorDiv(multiply(first.number, divisor));
  const Extent rest = ofTerms(added, parts);
  return quotient + ofFactor({Factor::Kind::Quotient, divisor, rest, 0,
                              divideFloorSigned(rest.low, divisor),
                              divideFloorSigned(rest.high, divisor)});
}

std::optional<Extent> Extent::divideExactly(const Extent &divisor) const {
  // Long division, which needs an order of terms that products keep.
  auto findLeader = [](const Extent &extent) {
    return std::ranges::max(
        listTerms(extent), [](const Term &left, const Term &right) {
          return left.factors.size() == right.factors.size()
                     ? areBefore(right.factors, left.factors)
                     : left.factors.size() < right.factors.size();
        });
  };
  if (divisor == 0)
    return std::nullopt;
  const Term by = findLeader(divisor);
  Extent quotient;
  for (Extent rest = *this; rest != 0;) {
    const Term next = findLeader(rest);
    if (next.coefficient % by.coefficient != 0 ||
        std::max(rest.high, -rest.low) >= huge ||
        !std::ranges::includes(next.factors, by.factors, isBefore))
      return std::nullopt;
    Term step{next.coefficient / by.coefficient, {}};
    std::ranges::set_difference(next.factors, by.factors,
                                std::back_inserter(step.factors), isBefore);
    quotient = quotient + ofTerms(0, {step});
    rest = rest - ofTerms(0, {step}) * divisor;
  }
  return quotient;
}

int64_t Extent::evaluate(ArrayRef<int64_t> sizes) const {
  auto evaluateFactor = [&](const Factor &factor) {
    if (factor.kind == Factor::Kind::Size)
      return sizes[factor.number];
    const int64_t left = factor.left.evaluate(sizes);
    return factor.kind == Factor::Kind::Quotient
               ? divideFloorSigned(left, factor.number)
               : std::min(left, factor.right.evaluate(sizes));
  };
  int64_t sum = constant;
  for (const Term &term : getTerms()) {
    int64_t product = term.coefficient;
    for (const auto &factor : term.factors)
      product = multiply(product, evaluateFactor(*factor));
    sum = add(sum, product);
  }
  return sum;
}

Extent Extent::substitute(ArrayRef<Extent> sizes) const {
  auto replace = [&](const Factor &factor) {
    if (factor.kind == Factor::Kind::Size)
      return sizes[factor.number];
    const Extent left = factor.left.substitute(sizes);
    return factor.kind == Factor::Kind::Quotient
               ? left.floorDiv(factor.number)
               : minimum(left, factor.right.substitute(sizes));
  };
  Extent sum = constant;
  for (const Term &term : getTerms()) {
    Extent product = term.coefficient;
    for (const auto &factor : term.factors)
      product = product * replace(*factor);
    sum = sum + product;
  }
  return sum;
}

bool pq::areFixed(ArrayRef<Extent> extents) {
  return all_of(extents, std::mem_fn(&Extent::isFixed));
}

Extent pq::multiplyAll(ArrayRef<Extent> extents) {
  return std::accumulate(extents.begin(), extents.end(), Extent(1),
                         std::multiplies());
}

SmallVector<int64_t> pq::getBounds(ArrayRef<Extent> extents) {
  SmallVector<int64_t> bounds;
  for (const Extent &extent : extents)
    bounds.push_back(extent.max());
  return bounds;
}

Extents pq::mergeFixedAxes(ArrayRef<Extent> extents) {
  Extents merged = {1};
  for (const Extent &extent : extents)
    if (extent.isFixed())
      merged.back() = merged.back() * extent;
    else
      merged.push_back(extent);
  return merged;
}
