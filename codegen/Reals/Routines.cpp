//===- Routines.cpp - Integer code that all kernels share -----------------===//

#include "codegen/Reals/Routines.h"
#include "codegen/Reals/UsualReals.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Values = Routines::Values;

static Values wrap(IrBuilder &b, ValueRange values) {
  Values wrapped;
  for (Value value : values)
    wrapped.emplace_back(b, value);
  return wrapped;
}

Values Routines::callOnce(const Twine &name, ArrayRef<Lanes> arguments,
                          Body body) {
  auto operands = llvm::to_vector_of<Value>(arguments);
  std::string symbol = (routinePrefix + name).str();
  if (int64_t lanes = arguments.front().size(); lanes > 1)
    symbol += ".x" + std::to_string(lanes);

  auto function = symbols.lookup<func::FuncOp>(symbol);
  if (!function) {
    TypeRange inputs = ValueRange(operands);
    function =
        func::FuncOp::create(b.getLoc(), symbol, b.getFunctionType(inputs, {}));
    symbols.insert(function);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(function.addEntryBlock());
    auto results =
        llvm::to_vector_of<Value>(body(wrap(b, function.getArguments())));
    func::ReturnOp::create(b, results);
    function.setType(b.getFunctionType(inputs, ValueRange(results).getTypes()));
    function.setPrivate();
    function->setAttr("llvm.linkage",
                      b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  }
  return wrap(b, func::CallOp::create(b, function, operands).getResults());
}

/// Lanes past the end repeat the last.
Lanes Routines::takePart(Lanes vector, int64_t first, int64_t lanes) {
  if (lanes == 1)
    return {b, vector::ExtractOp::create(b, vector, first)};
  SmallVector<int64_t> mask;
  for (int64_t lane = first; lane < first + lanes; ++lane)
    mask.push_back(std::min(lane, vector.size() - 1));
  return {b, vector::ShuffleOp::create(b, vector, vector, mask)};
}

Lanes Routines::joinParts(ArrayRef<Lanes> parts, int64_t lanes) {
  if (parts.front().size() == 1)
    return {b, vector::FromElementsOp::create(
                   b, VectorType::get(lanes, parts.front().getType()),
                   llvm::to_vector_of<Value>(parts))};
  Lanes joined = parts.front();
  for (Lanes part : parts.drop_front()) {
    auto mask =
        llvm::to_vector(llvm::seq<int64_t>(joined.size() + part.size()));
    Value padded = part.slice(0, joined.size());
    joined = {b, vector::ShuffleOp::create(b, joined, padded, mask)};
  }
  return joined.slice(0, lanes);
}

Values Routines::call(const Twine &name, ArrayRef<Lanes> arguments, Body body) {
  int64_t lanes = arguments.front().size();
  if (!isa<VectorType>(arguments.front().getType()) ||
      (lanes == registerLanes && lanes > 1))
    return callOnce(name, arguments, body);

  SmallVector<Values, 2> partsOfResults;
  for (int64_t first = 0; first < lanes; first += registerLanes) {
    Values parts;
    for (Lanes argument : arguments)
      parts.push_back(takePart(argument, first, registerLanes));
    Values results = callOnce(name, parts, body);
    partsOfResults.resize(results.size());
    for (auto [known, result] : llvm::zip(partsOfResults, results))
      known.push_back(result);
  }
  Values results;
  for (const Values &parts : partsOfResults)
    results.push_back(joinParts(parts, lanes));
  return results;
}

static Values asValues(Real real) { return {real.word, real.exponent}; }
static Real asReal(ArrayRef<Lanes> values) { return {values[0], values[1]}; }

Real Routines::call(const Twine &name, Real operand,
                    function_ref<Real(Real)> body) {
  return asReal(call(name, asValues(operand), [&](ArrayRef<Lanes> in) {
    return asValues(body(asReal(in)));
  }));
}

Real Routines::call(const Twine &name, Real left, Real right,
                    function_ref<Real(Real, Real)> body) {
  Values arguments = {left.word, left.exponent, right.word, right.exponent};
  return asReal(call(name, arguments, [&](ArrayRef<Lanes> in) {
    return asValues(body(asReal(in), asReal(in.drop_front(2))));
  }));
}

Real Routines::add(Real left, Real right) {
  return call("add", left, right,
              [&](Real x, Real y) { return usual::addReals(b, x, y); });
}

Real Routines::multiply(Real left, Real right) {
  return call("multiply", left, right,
              [&](Real x, Real y) { return usual::multiplyReals(b, x, y); });
}

Real Routines::divide(Real left, Real right) {
  return call("divide", left, right,
              [&](Real x, Real y) { return divideReals(b, x, y); });
}

Real Routines::squareRoot(Real real) {
  return call("sqrt", real, [&](Real x) { return takeSquareRoot(b, x); });
}

Real Routines::roundToWhole(Real real, Toward direction) {
  constexpr std::array names = {"floor", "ceil", "trunc", "round_even"};
  return call(names[llvm::to_underlying(direction)], real,
              [&](Real x) { return codegen::roundToWhole(b, x, direction); });
}

Real Routines::fromFixed(Lanes count, Lanes unit) {
  unsigned width = count.getElementType().getIntOrFloatBitWidth();
  Values arguments = {count, unit};
  return asReal(
      call("from_i" + Twine(width), arguments, [&](ArrayRef<Lanes> in) {
        return asValues(usual::fromFixed(b, in[0], in[1]));
      }));
}

Lanes Routines::compare(Real left, Real right, int relations) {
  Values arguments = {left.word, left.exponent, right.word, right.exponent};
  Values relation = call("compare", arguments, [&](ArrayRef<Lanes> in) {
    return Values{compareReals(b, asReal(in), asReal(in.drop_front(2)))};
  });
  return (relation.front() & relations) > 0;
}

int codegen::getRelations(arith::CmpFPredicate predicate) {
  constexpr std::array<int, 7> ordered = {
      Equal,        Greater,        Greater | Equal,       Less,
      Less | Equal, Less | Greater, Less | Equal | Greater};
  using enum arith::CmpFPredicate;
  if (predicate == AlwaysFalse || predicate == UNO)
    return predicate == UNO ? Unordered : 0;
  auto indexFrom = [&](arith::CmpFPredicate first) {
    return llvm::to_underlying(predicate) - llvm::to_underlying(first);
  };
  if (predicate <= ORD)
    return ordered[indexFrom(OEQ)];
  return Unordered |
         (predicate == AlwaysTrue ? ordered.back() : ordered[indexFrom(UEQ)]);
}
