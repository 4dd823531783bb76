//===- LowerQuire.cpp - Quire ops as Xposit instructions or as hooks ------===//

#include "codegen/Passes.h"
#include "codegen/Target/Hooks.h"
#include "codegen/Target/XpositAssembly.h"
#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/PositOps.h"
#include "posit/Quire.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

namespace pq::codegen {
#define GEN_PASS_DEF_LOWERQUIRE
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::formatv;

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

static Value asWord(ImplicitLocOpBuilder &b, Value code) {
  if (code.getType().isInteger(32))
    return code;
  return LLVM::ZExtOp::create(b, b.getI32Type(), code);
}

namespace {
/// Emits ops whose side effects keep their order. A quire becomes a pointer.
class QuireBackend {
public:
  virtual ~QuireBackend() = default;

  virtual Value clear(ImplicitLocOpBuilder &b) = 0;
  virtual void multiplyAdd(ImplicitLocOpBuilder &b, Value quire, Value left,
                           Value right) = 0;
  /// Gives the code in the low bits of an i32.
  virtual Value round(ImplicitLocOpBuilder &b, Value quire) = 0;
};

/// LLVM knows no posit registers, so none lives from one piece of assembly to
/// the next.
class XpositBackend : public QuireBackend {
public:
  explicit XpositBackend(PositUnit unit)
      : unit(unit), fields(xposit::getFields(unit.encoding)) {}

  Value clear(ImplicitLocOpBuilder &b) override {
    emit(b, {}, spell(xposit::Op::QuireClear, "x0, x0, x0 # qclr.s"), {}, {});
    return LLVM::ZeroOp::create(b, b.getType<LLVM::LLVMPointerType>());
  }

  void multiplyAdd(ImplicitLocOpBuilder &b, Value, Value left,
                   Value right) override {
    std::string text;
    SmallVector<Value> operands;
    // MLIR 22 gives the first of these to the result, even a void one.
    SmallVector<Attribute> attributes = {b.getDictionaryAttr({})};
    SmallVector<StringRef> constraints;
    for (auto [number, code] : llvm::enumerate(std::array{left, right})) {
      LLVM::LoadOp load = findRepeatableLoad(b, code);
      NamedAttrList attribute;
      if (load) {
        text += formatv(".insn i {0}, {1}, x{2}, ${2} # plw p{2}\n",
                        fields.opcode, fields.loadFunct3, number);
        attribute.set(LLVM::InlineAsmOp::getElementTypeAttrName(),
                      TypeAttr::get(code.getType()));
      } else {
        text += spell(xposit::Op::MoveFromInteger,
                      formatv("x{0}, ${0}, x0 # pmv.w.x p{0}\n", number));
      }
      operands.push_back(load ? load.getAddr() : asWord(b, code));
      attributes.push_back(attribute.getDictionary(b.getContext()));
      constraints.push_back(load ? "*m" : "r");
    }
    text += spell(xposit::Op::QuireMulAdd, "x0, x0, x1 # qmadd.s p0, p1");
    emit(b, {}, text, llvm::join(constraints, ","), operands)
        .setOperandAttrsAttr(b.getArrayAttr(attributes));
  }

  /// From twice maxpos on, the qround.s of Big-PERCIVAL and Coprosit drops the
  /// sum's high bits, and only its sign is right. So a sum is beyond maxpos if
  /// it keeps its sign when maxpos is taken from it.
  Value round(ImplicitLocOpBuilder &b, Value quire) override {
    Lanes rounded = emitRound(b);
    const int64_t maxpos = maxposCode(unit.format);
    Lanes isNegative = rounded < 0;
    Lanes limit = rounded.like(maxpos).unless(isNegative, -maxpos);
    Lanes one = rounded.like(int64_t{oneCode(unit.format)});
    multiplyAdd(b, quire, limit, rounded.like(0) - one);
    Lanes keepsSign = (emitRound(b) < 0).equals(isNegative);
    multiplyAdd(b, quire, limit, one);
    return rounded.unless(keepsSign, limit)
        .unless(rounded.equals(-maxpos - 1), rounded);
  }

private:
  /// The code comes sign-extended.
  Lanes emitRound(ImplicitLocOpBuilder &b) const {
    std::string text =
        spell(xposit::Op::QuireRound, "x0, x0, x0 # qround.s p0\n") +
        spell(xposit::Op::MoveToInteger, "$0, x0, x0 # pmv.x.w p0");
    return {b, emit(b, b.getI32Type(), text, "=r", {}).getRes()};
  }

  /// The load of `code`, if its memory is the same at the insertion point.
  static LLVM::LoadOp findRepeatableLoad(ImplicitLocOpBuilder &b, Value code) {
    auto load = code.getDefiningOp<LLVM::LoadOp>();
    if (!load || load->getBlock() != b.getInsertionBlock())
      return {};
    bool isUnchanged = std::all_of(
        load->getIterator(), b.getInsertionPoint(), [](Operation &op) {
          return isa<LLVM::LoadOp>(op) || isMemoryEffectFree(&op);
        });
    return isUnchanged ? load : nullptr;
  }

  std::string spell(xposit::Op op, const Twine &registers) const {
    return spellXposit(unit.encoding, op, registers);
  }

  static LLVM::InlineAsmOp emit(ImplicitLocOpBuilder &b, Type result,
                                StringRef text, StringRef constraints,
                                ValueRange operands) {
    return LLVM::InlineAsmOp::create(
        b, result, operands, text, constraints, /*has_side_effects=*/true,
        /*is_align_stack=*/false, LLVM::TailCallKind::None,
        LLVM::AsmDialectAttr(), ArrayAttr());
  }

  PositUnit unit;
  xposit::Fields fields;
};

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

  Value round(ImplicitLocOpBuilder &b, Value quire) override {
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
    Value code = backend.round(b, op->getOperand(0));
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
      backend = std::make_unique<XpositBackend>(*target.positUnit);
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
