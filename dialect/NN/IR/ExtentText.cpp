//===- ExtentText.cpp - Extents in the IR and in messages -----------------===//

#include "dialect/NN/IR/Extent.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace pq;

std::string Extent::Factor::str(ArrayRef<std::string> names) const {
  if (kind == Kind::Size)
    return number < std::ssize(names)
               ? names[number]
               : formatv("s{0}[{1}..{2}]", number, left.str(), max).str();
  if (kind == Kind::Minimum)
    return formatv("min({0}, {1})", left.str(names), right.str(names));
  return formatv(left.getSizeNumber() ? "({0} / {1})" : "(({0}) / {1})",
                 left.str(names), number);
}

std::string Extent::str(ArrayRef<std::string> names) const {
  std::string text;
  auto append = [&](int64_t coefficient, SmallVector<std::string> factors) {
    if (text.empty())
      text = coefficient < 0 ? "-" : "";
    else
      text += coefficient < 0 ? " - " : " + ";
    if (AbsoluteValue(coefficient) != 1 || factors.empty())
      factors.insert(factors.begin(), utostr(AbsoluteValue(coefficient)));
    text += join(factors, " * ");
  };
  for (const Term &term : getTerms())
    append(term.coefficient,
           map_to_vector<1>(term.factors,
                            [&](const auto &own) { return own->str(names); }));
  if (constant != 0 || isFixed())
    append(constant, {});
  return text;
}

raw_ostream &pq::operator<<(raw_ostream &os, const Extent &extent) {
  return os << extent.str();
}

std::string pq::formatExtents(ArrayRef<Extent> extents,
                              ArrayRef<std::string> names) {
  return join(
      map_range(extents, [&](const Extent &own) { return own.str(names); }),
      ", ");
}

hash_code pq::hash_value(const Extents &extents) {
  return hash_combine_range(getBounds(extents));
}

namespace {

/// After a failure it reads nothing more, and gives zeros.
class Parser {
public:
  explicit Parser(StringRef text) : rest(text) {}

  Extents parseList() {
    Extents extents;
    if (!rest.empty())
      do
        extents.push_back(parseSum());
      while (accept(","));
    return extents;
  }

  bool succeeded() const { return !hasFailed && rest.empty(); }

private:
  /// These keep the work small, whatever the text.
  static constexpr int maxDepth = 16;
  static constexpr size_t maxFactorTerms = 64;
  /// A detector adds up a length for each of its classes.
  static constexpr size_t maxSizes = 4096;

  bool accept(StringRef token) {
    rest = rest.ltrim();
    return !hasFailed && rest.consume_front(token);
  }

  bool check(bool holds) {
    hasFailed |= !holds;
    return !hasFailed;
  }

  int64_t parseNumber() {
    int64_t number = 0;
    rest = rest.ltrim();
    return check(!rest.starts_with("-") && !rest.consumeInteger(10, number))
               ? number
               : 0;
  }

  Extent parseSize() {
    const int64_t number = parseNumber();
    const Extent least = check(accept("[")) ? parseSum() : 0;
    const int64_t most = check(accept("..")) ? parseNumber() : 0;
    // A lower bound is a number, or an earlier size.
    const bool isPlain =
        least.isFixed() || least.getSizeNumber().value_or(number) < number;
    return check(accept("]") && std::cmp_less(number, maxSizes) && isPlain &&
                 least.min() >= 0 && least.max() <= most && most <= INT32_MAX)
               ? Extent::ofSize(number, least, most)
               : 0;
  }

  Extent parseFactor() {
    const SaveAndRestore deeper(depth, depth + 1);
    if (!check(depth <= maxDepth))
      return 0;
    if (accept("s"))
      return parseSize();
    const bool isMinimum = accept("min");
    if (!accept("("))
      return check(!isMinimum) ? parseNumber() : 0;
    Extent value = parseSum();
    if (isMinimum && check(accept(",")))
      value = minimum(value, parseSum());
    return check(accept(")")) ? value : 0;
  }

  Extent parseProduct() {
    Extent product = parseFactor();
    while (!hasFailed) {
      if (accept("*")) {
        const Extent factor = parseFactor();
        if (check(std::max(product.getTerms().size(),
                           factor.getTerms().size()) <= maxFactorTerms))
          product = product * factor;
      } else if (!accept("/")) {
        break;
      } else if (const int64_t divisor = parseNumber(); check(divisor > 0)) {
        product = product.floorDiv(divisor);
      }
    }
    return product;
  }

  Extent parseSum() {
    Extent sum = accept("-") ? 0 - parseProduct() : parseProduct();
    while (check(sum.getTerms().size() <= maxSizes)) {
      if (accept("+"))
        sum = sum + parseProduct();
      else if (accept("-"))
        sum = sum - parseProduct();
      else
        break;
    }
    return sum;
  }

  StringRef rest;
  int depth = 0;
  bool hasFailed = false;
};

} // namespace

std::optional<Extents> pq::parseExtents(StringRef text) {
  Parser parser(text);
  Extents extents = parser.parseList();
  return parser.succeeded() ? std::optional(extents) : std::nullopt;
}

std::optional<Extent> Extent::parse(StringRef text) {
  const std::optional<Extents> extents = parseExtents(text);
  return extents && extents->size() == 1 ? std::optional(extents->front())
                                         : std::nullopt;
}
