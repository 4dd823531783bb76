//===- SizedEntries.cpp - Entry points that take the sizes of a call ------===//

#include "codegen/Loops/Emitter.h"
#include "codegen/Program/EntryBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static Lanes breaksRules(Emitter &emitter, ArrayRef<SizeRule> rules) {
  Lanes breaks = emitter.constant(emitter.getI1Type(), 0);
  for (const SizeRule &rule : rules) {
    const int64_t least = rule.slack.min();
    breaks =
        breaks |
        (emitter.materialize(emitter.getLength(rule.slack - least)) < -least);
  }
  return breaks;
}

/// Calls a new function of the sizes in the arena.
static Value callOnSizes(EntryBuilder &b, StringRef name, Type result,
                         Value arena, function_ref<Lanes(Emitter &)> compute) {
  const OpBuilder::InsertPoint place = b.saveInsertionPoint();
  func::FuncOp function = b.beginHelper(
      name + "." + Twine(b.module.getBody()->getOperations().size()),
      b.pointerType, result);
  Emitter emitter(b.getLoc(), function.front(), b.target);
  emitter.setSizes([&] { return function.getArgument(0); });
  func::ReturnOp::create(emitter, Value(compute(emitter)));
  b.restoreInsertionPoint(place);
  return func::CallOp::create(b, function, arena).getResult(0);
}

Value codegen::computeLength(EntryBuilder &b, const Extent &extent,
                             Value arena) {
  Type type = b.getIntegerType(b.target.pointerBits);
  if (extent.isFixed())
    return b.constant(type, extent.max());
  return callOnSizes(b, "length", type, arena, [&](Emitter &emitter) {
    return emitter.materialize(emitter.getLength(extent));
  });
}

Value codegen::keepFoundSize(EntryBuilder &b, const Signature &signature,
                             int64_t size, Value address, Value arena) {
  Value value = LLVM::LoadOp::create(b, b.getI64Type(), address);
  LLVM::StoreOp::create(b, value, b.locateSize(arena, size));
  const std::vector<SizeRule> rules = signature.getRulesAt(size);
  if (rules.empty())
    return {};
  return callOnSizes(
      b, "check_found_size", b.getI1Type(), arena,
      [&](Emitter &emitter) { return breaksRules(emitter, rules); });
}

/// `i1 (int64_t *copy, const int64_t *sizes)`: whether the sizes are refused.
static func::FuncOp emitCheck(EntryBuilder &b, const Signature &signature) {
  func::FuncOp function = b.beginHelper(
      "check_sizes", {b.pointerType, b.pointerType}, b.getI1Type());
  Emitter emitter(b.getLoc(), function.front(), b.target);
  const Buffer copy{function.getArgument(0), b.getI64Type()};
  const Buffer given{function.getArgument(1), b.getI64Type()};
  emitter.setSizes([&] { return given.pointer; });

  Lanes refuses = breaksRules(emitter, signature.getRulesAt(std::nullopt));
  for (auto [number, size] :
       llvm::zip(llvm::seq(std::ssize(signature.sizes)), signature.sizes)) {
    Lanes value = size.isFound ? emitter.constant(copy.elementType, size.max)
                               : emitter.load(given, number);
    emitter.store(value, copy, number);
    refuses = refuses | (value < size.min);
    refuses = refuses | (value > size.max);
  }
  func::ReturnOp::create(emitter, Value(refuses));
  return function;
}

/// `void (int64_t *elements, const int64_t *sizes)`
static func::FuncOp emitCounts(EntryBuilder &b, func::FuncOp network) {
  func::FuncOp function =
      b.beginHelper("count_outputs", {b.pointerType, b.pointerType}, {});
  Emitter emitter(b.getLoc(), function.front(), b.target);
  emitter.setSizes([&] { return function.getArgument(1); });
  const Buffer counts{function.getArgument(0), b.getI64Type()};
  int64_t number = 0;
  for (Type output :
       network.getArgumentTypes().drop_front(program::countInputs(network))) {
    const Extent count = multiplyAll(nn::getExtents(cast<ShapedType>(output)));
    emitter.store(
        emitter.materialize(emitter.getLength(count)).to(counts.elementType),
        counts, number++);
  }
  func::ReturnOp::create(emitter);
  return function;
}

void codegen::emitSizedEntries(EntryBuilder &b, func::FuncOp network,
                               ArrayRef<func::FuncOp> functions) {
  const Signature signature = nn::getSignature(network);
  func::FuncOp check = emitCheck(b, signature);
  func::FuncOp countOutputs = emitCounts(b, network);
  SmallVector<std::string> suffixes;
  for (func::FuncOp body : functions) {
    suffixes.push_back(b.getSuffix(body).str());
    b.hide(body);
  }

  for (auto [suffix, constBody] : llvm::zip(suffixes, functions)) {
    func::FuncOp body = constBody;
    // A pool comes before the arena.
    const size_t place = StringRef(suffix).ends_with("threaded") ? 1 : 0;
    func::FuncOp largest = b.beginEntry(suffix, body.getNumArguments());
    b.storeSizes(largest.getArgument(place), signature.getLargestSizes());
    b.returnCall(body, largest.getArguments());

    SmallVector<Value> operands(
        b.beginEntry(suffix + "_sized", body.getNumArguments() + 2)
            .getArguments());
    Value arena = operands[place];
    Value sizes = operands[place + 1];
    Value elements = operands[place + 4];
    llvm::erase_if(operands, [&](Value operand) {
      return operand == sizes || operand == elements;
    });
    b.returnIf(
        func::CallOp::create(b, check, ValueRange{arena, sizes}).getResult(0),
        nn::Fault::SizeOutOfRange);
    Value status = func::CallOp::create(b, body, operands).getResult(0);
    b.emitIf(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, elements,
                                  LLVM::ZeroOp::create(b, b.pointerType)),
             [&](Block *next) {
               func::CallOp::create(b, countOutputs,
                                    ValueRange{elements, arena});
               LLVM::BrOp::create(b, next);
             });
    func::ReturnOp::create(b, status);
  }
}
