//===- BodyInterpreter.cpp - Runs the scalar code of an nn.map ------------===//

#include "dialect/NN/IR/BodyInterpreter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::nn;

// Each rule takes two operands; a unary op is given its operand twice.
using FloatRule = double (*)(double, double);
using IntegerRule = uint64_t (*)(uint64_t, uint64_t);
using SignedRule = int64_t (*)(int64_t, int64_t);

template <double (*Function)(double)>
static double unary(double x, double) {
  return Function(x);
}

static FloatRule findFloatRule(StringRef name) {
  static const llvm::StringMap<FloatRule> rules = {
      {"arith.addf", [](double x, double y) { return x + y; }},
      {"arith.subf", [](double x, double y) { return x - y; }},
      {"arith.mulf", [](double x, double y) { return x * y; }},
      {"arith.divf", [](double x, double y) { return x / y; }},
      {"arith.remf", [](double x, double y) { return std::fmod(x, y); }},
      {"arith.negf", [](double x, double) { return -x; }},
      {"arith.extf", [](double x, double) { return x; }},
      {"arith.truncf", [](double x, double) { return x; }},
      {"arith.maximumf",
       [](double x, double y) { return x > y || std::isnan(x) ? x : y; }},
      {"arith.minimumf",
       [](double x, double y) { return x < y || std::isnan(x) ? x : y; }},
      {"math.powf", [](double x, double y) { return std::pow(x, y); }},
      {"math.copysign", [](double x, double y) { return std::copysign(x, y); }},
      {"math.absf", unary<std::fabs>},
      {"math.sqrt", unary<std::sqrt>},
      {"math.exp", unary<std::exp>},
      {"math.expm1", unary<std::expm1>},
      {"math.log", unary<std::log>},
      {"math.log1p", unary<std::log1p>},
      {"math.tanh", unary<std::tanh>},
      {"math.erf", unary<std::erf>},
      {"math.sin", unary<std::sin>},
      {"math.cos", unary<std::cos>},
      {"math.atan", unary<std::atan>},
      {"math.asin", unary<std::asin>},
      {"math.acos", unary<std::acos>},
      {"math.floor", unary<std::floor>},
      {"math.ceil", unary<std::ceil>},
      {"math.roundeven", unary<std::nearbyint>},
  };
  return rules.lookup(name);
}

/// Rules on zero-extended operands. Converters guard divisors and shifts.
static IntegerRule findUnsignedRule(StringRef name) {
  static const llvm::StringMap<IntegerRule> rules = {
      {"arith.addi", [](uint64_t x, uint64_t y) { return x + y; }},
      {"arith.subi", [](uint64_t x, uint64_t y) { return x - y; }},
      {"arith.muli", [](uint64_t x, uint64_t y) { return x * y; }},
      {"arith.divui", [](uint64_t x, uint64_t y) { return x / y; }},
      {"arith.remui", [](uint64_t x, uint64_t y) { return x % y; }},
      {"arith.andi", [](uint64_t x, uint64_t y) { return x & y; }},
      {"arith.ori", [](uint64_t x, uint64_t y) { return x | y; }},
      {"arith.xori", [](uint64_t x, uint64_t y) { return x ^ y; }},
      {"arith.shli", [](uint64_t x, uint64_t y) { return x << y; }},
      {"arith.shrui", [](uint64_t x, uint64_t y) { return x >> y; }},
      {"arith.maxui", [](uint64_t x, uint64_t y) { return std::max(x, y); }},
      {"arith.minui", [](uint64_t x, uint64_t y) { return std::min(x, y); }},
      {"arith.extui", [](uint64_t x, uint64_t) { return x; }},
      {"arith.trunci", [](uint64_t x, uint64_t) { return x; }},
  };
  return rules.lookup(name);
}

static SignedRule findSignedRule(StringRef name) {
  static const llvm::StringMap<SignedRule> rules = {
      {"arith.divsi", [](int64_t x, int64_t y) { return x / y; }},
      {"arith.remsi", [](int64_t x, int64_t y) { return x % y; }},
      {"arith.maxsi", [](int64_t x, int64_t y) { return std::max(x, y); }},
      {"arith.minsi", [](int64_t x, int64_t y) { return std::min(x, y); }},
      {"arith.extsi", [](int64_t x, int64_t) { return x; }},
  };
  return rules.lookup(name);
}

/// APFloat would do, but is many times slower over a large weight.
static void roundCells(MutableArrayRef<Cell> cells,
                       const llvm::fltSemantics &semantics) {
  int fractionBits =
      static_cast<int>(APFloat::semanticsPrecision(semantics)) - 1;
  int minExponent = APFloat::semanticsMinExponent(semantics);
  double largest = APFloat::getLargest(semantics).convertToDouble();
  for (Cell &cell : cells) {
    if (!std::isnormal(cell.real))
      continue;
    int lastBit = std::max(std::ilogb(cell.real), minExponent) - fractionBits;
    double unit = std::ldexp(1.0, lastBit);
    cell.real = std::nearbyint(cell.real / unit) * unit;
    if (std::abs(cell.real) > largest)
      cell.real *= std::numeric_limits<double>::infinity();
  }
}

void nn::narrowCells(MutableArrayRef<Cell> cells, Type type) {
  if (auto integer = dyn_cast<IntegerType>(type)) {
    unsigned width = integer.getWidth();
    for (Cell &cell : cells)
      cell.integer = llvm::SignExtend64(cell.integer, width);
  } else if (type.isF32()) {
    for (Cell &cell : cells)
      cell.real = static_cast<float>(cell.real);
  } else if (!type.isF64()) {
    roundCells(cells, cast<FloatType>(type).getFloatSemantics());
  }
}

static Cell toCell(Attribute constant) {
  if (auto real = dyn_cast<FloatAttr>(constant))
    return {.real = real.getValueAsDouble()};
  return {.integer = cast<IntegerAttr>(constant).getValue().getSExtValue()};
}

BodyInterpreter::BodyInterpreter(Block &body, int64_t capacity) : body(body) {
  for (Value argument : body.getArguments())
    cells[argument].resize(capacity);
  for (Operation &op : body.without_terminator()) {
    auto constant = dyn_cast<arith::ConstantOp>(op);
    cells[op.getResult(0)].assign(
        capacity, constant ? toCell(constant.getValue()) : Cell{});
  }
}

llvm::Expected<ArrayRef<Cell>> BodyInterpreter::run(int64_t count) {
  for (Operation &op : body.without_terminator()) {
    if (isa<arith::ConstantOp>(op))
      continue;
    MutableArrayRef<Cell> results(getCells(op.getResult(0)), count);
    if (llvm::Error error = execute(op, results))
      return error;
    narrowCells(results, op.getResult(0).getType());
  }
  return ArrayRef(getCells(body.getTerminator()->getOperand(0)), count);
}

llvm::Error BodyInterpreter::execute(Operation &op,
                                     MutableArrayRef<Cell> results) {
  const Cell *x = getCells(op.getOperand(0));
  const Cell *y = op.getNumOperands() > 1 ? getCells(op.getOperand(1)) : x;
  auto mask = llvm::maskTrailingOnes<uint64_t>(
      op.getOperand(0).getType().getIntOrFloatBitWidth());
  auto setReals = [&](auto compute) {
    for (size_t i = 0; i < results.size(); ++i)
      results[i].real = compute(i);
  };
  auto setIntegers = [&](auto compute) {
    for (size_t i = 0; i < results.size(); ++i)
      results[i].integer = static_cast<int64_t>(compute(i));
  };

  auto roundOnce = [&](auto integer) {
    return op.getResult(0).getType().isF64() ? static_cast<double>(integer)
                                             : static_cast<float>(integer);
  };

  StringRef name = op.getName().getStringRef();
  if (FloatRule rule = findFloatRule(name)) {
    setReals([&](size_t i) { return rule(x[i].real, y[i].real); });
  } else if (IntegerRule rule = findUnsignedRule(name)) {
    setIntegers([&](size_t i) {
      return rule(x[i].integer & mask, y[i].integer & mask);
    });
  } else if (SignedRule rule = findSignedRule(name)) {
    setIntegers([&](size_t i) { return rule(x[i].integer, y[i].integer); });
  } else if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    setIntegers([&](size_t i) {
      return arith::applyCmpPredicate(compare.getPredicate(),
                                      APFloat(x[i].real), APFloat(y[i].real));
    });
  } else if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    // Sign extension keeps the unsigned order too.
    setIntegers([&](size_t i) {
      return arith::applyCmpPredicate(compare.getPredicate(),
                                      APInt(64, x[i].integer),
                                      APInt(64, y[i].integer));
    });
  } else if (isa<arith::SIToFPOp>(op)) {
    setReals([&](size_t i) { return roundOnce(x[i].integer); });
  } else if (isa<arith::UIToFPOp>(op)) {
    setReals([&](size_t i) { return roundOnce(x[i].integer & mask); });
  } else if (isa<arith::FPToSIOp>(op)) {
    setIntegers([&](size_t i) { return x[i].real; });
  } else if (isa<arith::FPToUIOp>(op)) {
    setIntegers([&](size_t i) { return static_cast<uint64_t>(x[i].real); });
  } else if (isa<arith::BitcastOp>(op) && op.getOperand(0).getType().isF32()) {
    setIntegers([&](size_t i) {
      return llvm::bit_cast<int32_t>(static_cast<float>(x[i].real));
    });
  } else if (isa<arith::BitcastOp>(op) && op.getOperand(0).getType().isF64()) {
    setIntegers([&](size_t i) { return llvm::bit_cast<int64_t>(x[i].real); });
  } else if (isa<arith::SelectOp>(op)) {
    const Cell *otherwise = getCells(op.getOperand(2));
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = x[i].integer != 0 ? y[i] : otherwise[i];
  } else if (auto guard = dyn_cast<GuardOp>(op)) {
    if (std::any_of(x, x + results.size(),
                    [](Cell holds) { return holds.integer == 0; }))
      return llvm::createStringError("its constant inputs cause the fault " +
                                     stringifyFault(guard.getFault()));
    std::copy_n(y, results.size(), results.begin());
  } else {
    return llvm::createStringError(name + " cannot be evaluated on constants");
  }
  return llvm::Error::success();
}
