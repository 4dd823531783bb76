//===- LowerQuire.cpp - Quire ops as Xposit instructions or as hooks ------===//

#include "codegen/Elements/QuireSum.h"
#include "codegen/Lowering/QuireBackend.h"
#include "codegen/Passes.h"
#include "codegen/Target/Hooks.h"
#include "dialect/Posit/IR/PositOps.h"
#include "posit/Quire.h"

#include "llvm/TargetParser/Triple.h"

namespace pq::codegen {
#define GEN_PASS_DEF_LOWERQUIRE
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static bool isQuire(Value value) {
  return isa<posit::QuireType>(value.getType());
}

/// Checks that each quire is used only while the hardware holds it, which is
/// within its own block and until the next is made. `held` is the latest.
static LogicalResult checkOneSumOpen(Block &block, PositFormat core,
                                     Value &held) {
  auto hold = [&](ValueRange values) {
    for (Value value : llvm::make_filter_range(values, isQuire))
      held = value;
  };
  hold(block.getArguments());
  for (Operation &op : block) {
    for (Value quire : llvm::make_filter_range(op.getOperands(), isQuire)) {
      if (quire != held || quire.getParentBlock() != &block)
        return op.emitOpError("uses a sum that may have left the core's one "
                              "quire");
      auto type = cast<posit::QuireType>(quire.getType());
      if (type.getWidth() != core.width || type.getEs() != core.es)
        return op.emitOpError("uses a quire of another format than the core's");
    }
    auto product = dyn_cast<posit::QuireMulAddOp>(op);
    if (product && isa<ShapedType>(product.getLhs().getType()))
      return op.emitOpError("must be scalar for posit hardware");
    auto round = dyn_cast<posit::QuireRoundOp>(op);
    if (round && round.getTargetFormat() != core)
      return op.emitOpError("rounds in another way than the core");
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        if (failed(checkOneSumOpen(nested, core, held)))
          return failure();
    hold(op.getResults());
  }
  return success();
}

/// The integer that `value` was cast from, or a new cast of it.
static Value getCode(ImplicitLocOpBuilder &b, Value value) {
  if (auto bitcast = value.getDefiningOp<posit::BitcastOp>())
    return bitcast.getInput();
  return posit::BitcastOp::create(
      b, b.getIntegerType(cast<posit::PositType>(value.getType()).getWidth()),
      value);
}

namespace {
class HooksBackend : public QuireBackend {
public:
  HooksBackend(ModuleOp module, const Target &target)
      : module(module), format(*target.hooks),
        extendsWords(llvm::Triple(target.triple).isRISCV64()) {}

  Value clear(ImplicitLocOpBuilder &b) override {
    Value quire = getMemory(b);
    call(b, Hook::Clear, b.getType<LLVM::LLVMVoidType>(), quire);
    return quire;
  }

  void multiplyAdd(ImplicitLocOpBuilder &b, Value quire, Value left,
                   Value right) override {
    call(b, Hook::MulAdd, b.getType<LLVM::LLVMVoidType>(),
         {quire, asWord(b, left), asWord(b, right)});
  }

  Value round(ImplicitLocOpBuilder &b, Value quire, bool) override {
    return call(b, Hook::Round, b.getI32Type(), quire).getResult();
  }

private:
  /// The words on the stack that a function lends to hooks in software.
  Value getMemory(ImplicitLocOpBuilder &b) {
    auto function =
        b.getInsertionPoint()->getParentOfType<FunctionOpInterface>();
    Value &memory = memories[function];
    if (!memory) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(&function.front());
      memory = LLVM::AllocaOp::create(
          b, b.getType<LLVM::LLVMPointerType>(), b.getI32Type(),
          LLVM::ConstantOp::create(b, b.getI32Type(), quireWords(format)));
    }
    return memory;
  }

  LLVM::CallOp call(ImplicitLocOpBuilder &b, Hook hook, Type result,
                    ValueRange arguments) {
    LLVM::LLVMFuncOp &callee = callees[static_cast<size_t>(hook)];
    if (!callee) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(module.getBody());
      callee = LLVM::LLVMFuncOp::create(
          b, getHookName(hook, format),
          LLVM::LLVMFunctionType::get(result,
                                      llvm::to_vector(arguments.getTypes())));
      for (unsigned i = 1; extendsWords && i < arguments.size(); ++i)
        callee.setArgAttr(i, LLVM::LLVMDialect::getSExtAttrName(),
                          b.getUnitAttr());
    }
    return LLVM::CallOp::create(b, callee, arguments);
  }

  ModuleOp module;
  PositFormat format;
  /// RV64 passes even a uint32_t sign-extended.
  bool extendsWords;
  std::array<LLVM::LLVMFuncOp, allHooks.size()> callees;
  DenseMap<Operation *, Value> memories;
};
} // namespace

static void lower(Operation *op, QuireBackend &backend) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result;
  if (isa<posit::QuireClearOp>(op)) {
    result = backend.clear(b);
  } else if (isa<posit::QuireMulAddOp>(op)) {
    result = op->getOperand(0);
    Value left = getCode(b, op->getOperand(1));
    backend.multiplyAdd(b, result, left, getCode(b, op->getOperand(2)));
  } else {
    auto type = cast<posit::PositType>(op->getResult(0).getType());
    Value code =
        backend.round(b, op->getOperand(0), op->hasAttr(inRangeAttrName));
    if (type.getWidth() < 32)
      code = LLVM::TruncOp::create(b, b.getIntegerType(type.getWidth()), code);
    result = posit::BitcastOp::create(b, type, code);
  }
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

namespace {
struct LowerQuirePass
    : TargetPass<codegen::impl::LowerQuireBase<LowerQuirePass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    if (!getCoreFormat(target))
      return success();
    Value held;
    if (failed(
            checkOneSumOpen(*module.getBody(), *getCoreFormat(target), held)))
      return failure();

    std::unique_ptr<QuireBackend> backend;
    if (target.positUnit)
      backend = createXpositBackend(module, *target.positUnit);
    else
      backend = std::make_unique<HooksBackend>(module, target);
    auto retype = [&](ValueRange values) {
      for (Value quire : llvm::make_filter_range(values, isQuire))
        quire.setType(LLVM::LLVMPointerType::get(&getContext()));
    };
    module.walk([&](Block *block) { retype(block->getArguments()); });
    module.walk([&](Operation *op) {
      if (isa<posit::QuireClearOp, posit::QuireMulAddOp, posit::QuireRoundOp>(
              op))
        lower(op, *backend);
      else
        retype(op->getResults());
    });
    return success();
  }
};
} // namespace
