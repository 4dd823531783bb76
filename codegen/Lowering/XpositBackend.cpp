//===- XpositBackend.cpp - Quire ops as Xposit instructions ---------------===//

#include "codegen/Lowering/QuireBackend.h"
#include "codegen/Target/XpositAssembly.h"
#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/PositOps.h"
#include "posit/Encoding.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::formatv;

/// Those that a function may change come first. Operands pass through p0 and
/// p1.
static constexpr std::array<unsigned, 30> registers = {
    2,  3,  4,  5, 6, 7,  10, 11, 12, 13, 14, 15, 16, 17, 28,
    29, 30, 31, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
static constexpr size_t temporaries = 18;

/// Each code that a loop multiplies and does not compute, with the last op in
/// the code's own block that needs it.
static llvm::MapVector<Value, Operation *>
findInvariants(FunctionOpInterface function) {
  llvm::MapVector<Value, Operation *> lastUses;
  function.walk([&](posit::QuireMulAddOp product) {
    auto loop = product->getParentOfType<LoopLikeOpInterface>();
    for (Value operand : product->getOperands().drop_front()) {
      auto cast = operand.getDefiningOp<posit::BitcastOp>();
      Operation *source = cast ? cast.getInput().getDefiningOp() : nullptr;
      if (!loop || !source || loop->isAncestor(source))
        continue;
      if (Operation *user = source->getBlock()->findAncestorOpInBlock(*product))
        lastUses[cast.getInput()] = user;
    }
  });
  return lastUses;
}

namespace {
/// LLVM knows no posit registers, so they are allocated here.
class XpositBackend : public QuireBackend {
public:
  explicit XpositBackend(PositUnit unit)
      : unit(unit), fields(xposit::getFields(unit.encoding)) {}

  /// A linear scan. A code that finds no register is loaded at each use.
  void allocateRegisters(FunctionOpInterface function) {
    const auto lastUses = findInvariants(function);
    std::array<Operation *, registers.size()> busyUntil{};
    SmallVector<std::pair<Value, size_t>> chosen;
    function.walk([&](Operation *op) {
      llvm::replace(busyUntil, op, static_cast<Operation *>(nullptr));
      for (Value code : op->getResults()) {
        auto *slot = llvm::find(busyUntil, nullptr);
        if (!lastUses.contains(code) || slot == busyUntil.end())
          continue;
        *slot = lastUses.lookup(code);
        chosen.emplace_back(code, slot - busyUntil.begin());
      }
    });
    size_t used = 0;
    for (auto [code, slot] : chosen) {
      ImplicitLocOpBuilder b(code.getLoc(), code.getContext());
      b.setInsertionPointAfterValue(code);
      Assembly assembly;
      load(b, assembly, code, registers[slot]);
      emit(b, assembly);
      held[code] = registers[slot];
      used = std::max(used, slot + 1);
    }
    if (used > temporaries)
      preserve(function,
               ArrayRef(registers).slice(temporaries, used - temporaries));
  }

  Value clear(ImplicitLocOpBuilder &b) override {
    emit(b, {}, spell(xposit::Op::QuireClear, "x0, x0, x0 # qclr.s"), {}, {});
    return LLVM::ZeroOp::create(b, b.getType<LLVM::LLVMPointerType>());
  }

  void multiplyAdd(ImplicitLocOpBuilder &b, Value, Value left,
                   Value right) override {
    Assembly assembly;
    std::array<unsigned, 2> numbers = {0, 1};
    for (auto [number, code] : llvm::zip(numbers, std::array{left, right})) {
      if (const auto found = held.find(code); found != held.end())
        number = found->second;
      else
        load(b, assembly, code, number);
    }
    assembly.text += spell(
        xposit::Op::QuireMulAdd,
        formatv("x0, x{0}, x{1} # qmadd.s p{0}, p{1}", numbers[0], numbers[1]));
    emit(b, assembly);
  }

  /// From twice maxpos on, the qround.s of Big-PERCIVAL and Coprosit drops the
  /// sum's high bits, and only its sign is right. So a sum is beyond maxpos if
  /// it keeps its sign when maxpos is taken from it.
  Value round(ImplicitLocOpBuilder &b, Value quire, bool isInRange) override {
    Lanes rounded = emitRound(b);
    if (isInRange)
      return rounded;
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
  struct Assembly {
    std::string text;
    SmallVector<Value> operands;
    SmallVector<StringRef> constraints;
    SmallVector<Attribute> attributes;
  };

  void load(ImplicitLocOpBuilder &b, Assembly &assembly, Value code,
            unsigned number) const {
    LLVM::LoadOp source = findRepeatableLoad(b, code);
    const size_t operand = assembly.operands.size();
    NamedAttrList attribute;
    if (source) {
      assembly.text +=
          formatv(".insn i {0}, {1}, x{2}, ${3} # plw p{2}\n", fields.opcode,
                  fields.loadFunct3, number, operand);
      attribute.set(LLVM::InlineAsmOp::getElementTypeAttrName(),
                    TypeAttr::get(code.getType()));
    } else {
      assembly.text +=
          spell(xposit::Op::MoveFromInteger,
                formatv("x{0}, ${1}, x0 # pmv.w.x p{0}\n", number, operand));
    }
    assembly.operands.push_back(source ? source.getAddr() : asWord(b, code));
    assembly.attributes.push_back(attribute.getDictionary(b.getContext()));
    assembly.constraints.push_back(source ? "*m" : "r");
  }

  /// Saves and restores registers that belong to the caller.
  void preserve(FunctionOpInterface function,
                ArrayRef<unsigned> numbers) const {
    auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                &function.front());
    const Value words = LLVM::AllocaOp::create(
        b, b.getType<LLVM::LLVMPointerType>(), b.getI32Type(),
        LLVM::ConstantOp::create(b, b.getI32Type(), std::ssize(numbers)));
    auto moveAll = [&](char form, uint32_t funct3, StringRef name) {
      std::string text;
      for (auto [place, number] : llvm::enumerate(numbers))
        text += formatv(".insn {0} {1}, {2}, x{3}, {4}($0) # {5} p{3}\n", form,
                        fields.opcode, funct3, number, 4 * place, name);
      emit(b, {}, text, "r,~{memory}", words);
    };
    moveAll('s', fields.storeFunct3, "psw");
    for (Block &block : function.getFunctionBody())
      if (block.hasNoSuccessors()) {
        b.setInsertionPoint(block.getTerminator());
        moveAll('i', fields.loadFunct3, "plw");
      }
  }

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

  static void emit(ImplicitLocOpBuilder &b, const Assembly &assembly) {
    // MLIR 22 gives the first of these to the result, even a void one.
    SmallVector<Attribute> attributes = {b.getDictionaryAttr({})};
    llvm::append_range(attributes, assembly.attributes);
    emit(b, {}, assembly.text, llvm::join(assembly.constraints, ","),
         assembly.operands)
        .setOperandAttrsAttr(b.getArrayAttr(attributes));
  }

  PositUnit unit;
  xposit::Fields fields;
  DenseMap<Value, unsigned> held;
};

} // namespace

std::unique_ptr<QuireBackend> codegen::createXpositBackend(ModuleOp module,
                                                           PositUnit unit) {
  auto backend = std::make_unique<XpositBackend>(unit);
  for (auto function : module.getOps<FunctionOpInterface>())
    backend->allocateRegisters(function);
  return backend;
}
