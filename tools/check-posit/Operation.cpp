//===- Operation.cpp - What can be checked, and its exact result ----------===//

#include "tools/check-posit/Operation.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

using Kind = Operation::Kind;
using Operands = ArrayRef<uint64_t>;

/// The products in a generated dot product.
static constexpr size_t dotLength = 4;

static void addArithmetic(std::vector<Operation> &all, PositFormat format) {
  using enum oracle::BinaryOp;
  using enum oracle::UnaryOp;
  const NumberType type = NumberType::posit(format);
  const oracle::PositType exact = getOracle(format);
  for (const auto &entry : {std::pair{"add", Add},
                            {"sub", Sub},
                            {"mul", Mul},
                            {"div", Div},
                            {"pow", Pow},
                            {"min", Min},
                            {"max", Max}})
    all.push_back(
        {entry.first, Kind::Arithmetic, format, type, type, 2,
         [=](Operands x) { return exact.apply(entry.second, x[0], x[1]); }});
  for (const auto &entry : {std::pair{"neg", Neg},
                            {"abs", Abs},
                            {"sqrt", Sqrt},
                            {"floor", Floor},
                            {"ceil", Ceil},
                            {"round_even", RoundEven},
                            {"exp", Exp},
                            {"log", Log},
                            {"tanh", Tanh},
                            {"erf", Erf},
                            {"sin", Sin},
                            {"cos", Cos}})
    all.push_back(
        {entry.first, Kind::Arithmetic, format, type, type, 1,
         [=](Operands x) { return exact.apply(entry.second, x[0]); }});
  all.push_back(
      {"fma", Kind::Arithmetic, format, type, type, 3, [=](Operands x) {
         const std::array<uint32_t, 2> left = {static_cast<uint32_t>(x[0]),
                                               static_cast<uint32_t>(x[2])};
         const std::array<uint32_t, 2> right = {static_cast<uint32_t>(x[1]),
                                                exact.round(mpq_class(1))};
         return exact.dot(left, right);
       }});
  all.push_back(
      {"dot", Kind::Dot, format, type, type, 2 * dotLength, [=](Operands x) {
         std::array<SmallVector<uint32_t>, 2> sides;
         for (auto [index, code] : enumerate(x))
           sides[index % 2].push_back(code);
         return exact.dot(sides[0], sides[1]);
       }});
}

static void addPredicates(std::vector<Operation> &all, PositFormat format) {
  auto add = [&](const char *name, auto holds) {
    all.push_back({name,
                   Kind::Predicate,
                   format,
                   NumberType::posit(format),
                   {NumberType::Kind::Plain, 1},
                   2,
                   [=](Operands x) {
                     return holds(getOracle(format).compare(x[0], x[1]), 0);
                   }});
  };
  add("eq", std::equal_to());
  add("ne", std::not_equal_to());
  add("lt", std::less());
  add("le", std::less_equal());
  add("gt", std::greater());
  add("ge", std::greater_equal());
}

static void addConversions(std::vector<Operation> &all, PositFormat format) {
  const NumberType type = NumberType::posit(format);
  auto add = [&](const std::string &name, NumberType from, NumberType to) {
    all.push_back({name, Kind::Conversion, format, from, to, 1,
                   [=](Operands x) { return to.round(from.valueOf(x[0])); }});
  };
  using enum NumberType::Kind;
  for (const NumberType &other : {NumberType::ieee(16, 5),
                                  NumberType::ieee(16, 8),
                                  NumberType::ieee(32, 8),
                                  NumberType::ieee(64, 11),
                                  {Signed, 32},
                                  {Signed, 64},
                                  {Unsigned, 32},
                                  {Unsigned, 64}}) {
    add("from_" + other.getSuffix(), other, type);
    add("to_" + other.getSuffix(), type, other);
  }
  for (const PositFormat source : {PositFormat{8, 0}, {13, 3}, {32, 2}})
    add(formatv("from_posit{0}e{1}", source.width, source.es),
        NumberType::posit(source), type);
}

static void addKernelConversions(std::vector<Operation> &all,
                                 PositFormat format) {
  const NumberType type = NumberType::posit(format);
  const mpq_class minpos = mpq_class(1) >> format.maxExponent();
  auto roundOrFlush = [=](const oracle::Real &value) -> uint64_t {
    return value && 2 * abs(*value) <= minpos ? 0 : type.round(value);
  };
  for (const NumberType &from :
       {NumberType::ieee(32, 8), NumberType::ieee(64, 11)})
    all.push_back(
        {"from_" + from.getSuffix() + "_flush", Kind::Flush, format, from, type,
         1, [=](Operands x) { return roundOrFlush(from.valueOf(x[0])); }});

  const NumberType quarters{NumberType::Kind::Signed, 2 * format.width};
  auto addQuarters = [&](const char *name, const auto &round) {
    all.push_back(
        {name, Kind::Quarters, format, quarters, type, 1, [=](Operands x) {
           const oracle::Real count = quarters.valueOf(x[0]);
           return round(count ? oracle::Real(*count * minpos / 4) : count);
         }});
  };
  if (format.es == 0 && format.width <= CHAR_BIT) {
    addQuarters("from_quarters",
                [=](const auto &value) { return type.round(value); });
    addQuarters("from_quarters_flush", roundOrFlush);
  }

  const NumberType count{NumberType::Kind::Signed,
                         static_cast<unsigned>(PowerOf2Ceil(
                             std::max(16, (2 * format.maxExponent()) + 2)))};
  if (count.width <= 64)
    all.push_back(
        {"to_fixed", Kind::Fixed, format, type, count, 1, [=](Operands x) {
           return count.round(type.valueOf(x[0]).value_or(0) / minpos);
         }});
}

std::vector<Operation> check::getOperations(PositFormat format) {
  std::vector<Operation> all;
  addArithmetic(all, format);
  addPredicates(all, format);
  addConversions(all, format);
  addKernelConversions(all, format);
  return all;
}

std::string Operation::describe(Operands operands) const {
  std::string text = getName(format) + " " + name;
  for (auto [index, bits] : enumerate(operands))
    text += (index == 0 ? " " : ", ") + operand.describe(bits);
  return text;
}
