//===- SizedEntries.cpp - Entry points that take the sizes of a call ------===//

#include "codegen/Loops/Emitter.h"
#include "codegen/Program/EntryBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// `i1 (int64_t *copy, const int64_t *sizes)`: whether the sizes are refused.
static func::FuncOp emitCheck(EntryBuilder &b, const Signature &signature) {
  func::FuncOp function = b.beginHelper(
      "check_sizes", {b.pointerType, b.pointerType}, b.getI1Type());
  Emitter emitter(b.getLoc(), function.front(), b.target);
  const Buffer copy{function.getArgument(0), b.getI64Type()};
  const Buffer given{function.getArgument(1), b.getI64Type()};
  emitter.setSizes([&] { return given.pointer; });

  Lanes refuses = emitter.constant(b.getI1Type(), 0);
  for (auto [number, size] :
       llvm::zip(llvm::seq(std::ssize(signature.sizes)), signature.sizes)) {
    Lanes value = emitter.load(given, number);
    emitter.store(value, copy, number);
    refuses = refuses | (value < size.min);
    refuses = refuses | (value > size.max);
  }
  for (const SizeRule &rule : signature.rules) {
    const int64_t least = rule.slack.min();
    refuses =
        refuses |
        (emitter.materialize(emitter.getLength(rule.slack - least)) < -least);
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
    b.emitIf(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, elements,
                                  LLVM::ZeroOp::create(b, b.pointerType)),
             [&](Block *next) {
               func::CallOp::create(b, countOutputs,
                                    ValueRange{elements, arena});
               LLVM::BrOp::create(b, next);
             });
    b.returnCall(body, operands);
  }
}
