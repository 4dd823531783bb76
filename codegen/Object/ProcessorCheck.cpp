//===- ProcessorCheck.cpp - Makes the entry points refuse a wrong processor ==//

#include "codegen/Object/ProcessorCheck.h"

#include "codegen/Target/VectorIsa.h"
#include "codegen/Target/X86Features.h"
#include "codegen/Target/XpositAssembly.h"
#include "posit/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

std::string codegen::describeProcessor(const Target &target) {
  if (target.isSource)
    return "any";
  if (target.positUnit)
    return formatv("the Xposit of {0}, with {1}-bit posits and a quire",
                   target.positUnit->encoding == xposit::Encoding::Phee
                       ? "PHEE"
                       : "PERCIVAL",
                   target.positUnit->format.width);
  if (Triple(target.triple).isX86())
    return "x86-64 with " + join(map_range(listX86Features(target),
                                           std::mem_fn(&X86Feature::name)),
                                 ", ");
  std::string text = target.name;
  if (!target.request.cpu.empty())
    text += " (" + target.request.cpu + ")";
  if (!target.request.features.empty())
    text += " with " + target.request.features;
  return text;
}

namespace {
/// The least that a field of a system register must be.
struct Field {
  StringRef instruction;
  int shift;
  uint64_t mask;
  uint64_t least;
};
} // namespace

/// Linux lets a process read AArch64's ID registers.
static SmallVector<Field> listFields(const codegen::Target &target) {
  const Triple triple(target.triple);
  SmallVector<Field> fields;
  if (triple.isAArch64() && triple.isOSLinux()) {
    if (hasFeature(target, "dotprod"))
      fields.push_back({"mrs $0, ID_AA64ISAR0_EL1", 44, 0xF, 1});
    if (hasFeature(target, "i8mm"))
      fields.push_back({"mrs $0, ID_AA64ISAR1_EL1", 52, 0xF, 1});
  }
  // Shorter vectors would not trap, but give wrong results.
  if (triple.isRISCV64() && hasFeature(target, "zvl256b"))
    fields.push_back({"csrr $0, vlenb", 0, UINT64_MAX,
                      static_cast<uint64_t>(target.isa->registerBytes)});
  return fields;
}

bool codegen::checksProcessor(const Target &target) {
  return target.positUnit || Triple(target.triple).isX86() ||
         !listFields(target).empty();
}

static BasicBlock *addBlock(IRBuilder<> &b) {
  return BasicBlock::Create(b.getContext(), "",
                            b.GetInsertBlock()->getParent());
}

static Value *callAssembly(IRBuilder<> &b, Type *result, StringRef text,
                           StringRef constraints, ArrayRef<Value *> operands) {
  const SmallVector<Type *> types =
      map_to_vector(operands, std::mem_fn(&Value::getType));
  return b.CreateCall(InlineAsm::get(FunctionType::get(result, types, false),
                                     text, constraints,
                                     /*hasSideEffects=*/true),
                      operands);
}

static void require(IRBuilder<> &b, Value *condition, BasicBlock *otherwise) {
  BasicBlock *next = addBlock(b);
  b.CreateCondBr(condition, next, otherwise);
  b.SetInsertPoint(next);
}

static Value *readCpuid(IRBuilder<> &b, CpuidWord word) {
  Type *integer = b.getInt32Ty();
  Value *answer =
      callAssembly(b, StructType::get(integer, integer, integer, integer),
                   "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}",
                   {b.getInt32(word.leaf), b.getInt32(word.subleaf)});
  return b.CreateExtractValue(answer, word.place);
}

static void requireX86Features(IRBuilder<> &b, std::vector<X86Feature> features,
                               BasicBlock *otherwise) {
  uint32_t state = 0;
  for (const X86Feature &feature : features)
    state |= feature.state;
  // XGETBV is itself illegal unless the system has turned it on.
  if (state != 0)
    features.push_back({"osxsave", {1, 0, CpuidWord::Ecx}, 27});

  while (!features.empty()) {
    const CpuidWord word = features.front().word;
    // A leaf beyond the last gives another leaf's answer, or garbage.
    const uint32_t firstLeaf = word.leaf & 0x8000'0000;
    Value *lastLeaf = readCpuid(b, {firstLeaf, 0, CpuidWord::Eax});
    Value *hasAll = b.CreateICmpUGE(lastLeaf, b.getInt32(word.leaf));
    Value *bits = readCpuid(b, word);
    auto isInWord = [&](const X86Feature &one) { return one.word == word; };
    for (const X86Feature &feature : make_filter_range(features, isInWord)) {
      Value *field = b.CreateAnd(bits, maxUIntN(feature.width) << feature.bit);
      hasAll = b.CreateAnd(
          hasAll,
          b.CreateICmpUGE(field, b.getInt32(feature.least << feature.bit)));
    }
    require(b, hasAll, otherwise);
    erase_if(features, isInWord);
  }
  if (state == 0)
    return;
  Value *saved = callAssembly(b, b.getInt32Ty(), "xgetbv", "={ax},{cx},~{dx}",
                              b.getInt32(0));
  require(b, b.CreateICmpEQ(b.CreateAnd(saved, state), b.getInt32(state)),
          otherwise);
}

/// Asking may trap to the system, and take microseconds, so a success is noted.
/// Threads that race here all write the same.
static void checkFeatures(IRBuilder<> &b, const codegen::Target &target,
                          BasicBlock *supported, BasicBlock *unsupported) {
  auto *note = new GlobalVariable(
      *supported->getModule(), b.getInt8Ty(), /*isConstant=*/false,
      GlobalValue::InternalLinkage, b.getInt8(0), "processor.is_supported");
  LoadInst *noted = b.CreateLoad(b.getInt8Ty(), note);
  noted->setAtomic(AtomicOrdering::Monotonic);
  require(b, b.CreateIsNull(noted), supported);
  if (Triple(target.triple).isX86())
    requireX86Features(b, listX86Features(target), unsupported);
  for (const Field &field : listFields(target)) {
    Value *word = callAssembly(b, b.getInt64Ty(), field.instruction, "=r", {});
    Value *bits = b.CreateAnd(b.CreateLShr(word, field.shift), field.mask);
    require(b, b.CreateICmpUGE(bits, b.getInt64(field.least)), unsupported);
  }
  b.CreateStore(b.getInt8(1), note)->setAtomic(AtomicOrdering::Monotonic);
  b.CreateBr(supported);
}

/// No instruction says how wide its posits are, and a core that was built with
/// no quire still takes the quire's instructions.
static void checkXposit(IRBuilder<> &b, const codegen::Target &target,
                        BasicBlock *supported, BasicBlock *unsupported) {
  using xposit::Op;
  const PositUnit unit = *target.positUnit;
  auto spell = [&](Op op, StringRef registers) {
    return spellXposit(unit.encoding, op, registers) + "\n";
  };
  auto passThrough = [&](const APInt &code, const std::string &between) {
    return callAssembly(b, b.getIntNTy(target.pointerBits),
                        spell(Op::MoveFromInteger, "x0, $1, x0 # pmv.w.x p0") +
                            between +
                            spell(Op::MoveToInteger, "$0, x0, x0 # pmv.x.w p0"),
                        "=r,r", b.getInt(code));
  };

  // A narrower core drops this bit, and a wider one does not extend it.
  const APInt sign = APInt::getSignMask(unit.format.width);
  require(b,
          b.CreateICmpEQ(passThrough(sign.zext(target.pointerBits), ""),
                         b.getInt(sign.sext(target.pointerBits))),
          unsupported);
  // With no quire, qround.s leaves 0 or the register as it was.
  const APInt one(target.pointerBits, oneCode(unit.format));
  Value *square = passThrough(
      -one, spell(Op::QuireClear, "x0, x0, x0 # qclr.s") +
                spell(Op::QuireMulAdd, "x0, x0, x0 # qmadd.s p0, p0") +
                spell(Op::QuireRound, "x0, x0, x0 # qround.s p0"));
  b.CreateCondBr(b.CreateICmpEQ(square, b.getInt(one)), supported, unsupported);
}

/// `bool (void)`
static Function *emitCheck(Module &module, const codegen::Target &target) {
  IRBuilder<> b(module.getContext());
  Function *check =
      Function::Create(FunctionType::get(b.getInt1Ty(), false),
                       Function::InternalLinkage, "processor.check", module);
  keepToBaseline(*check, target);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", check));
  BasicBlock *supported = addBlock(b);
  BasicBlock *unsupported = addBlock(b);
  IRBuilder<>(supported).CreateRet(b.getTrue());
  IRBuilder<>(unsupported).CreateRet(b.getFalse());
  (target.positUnit ? checkXposit : checkFeatures)(b, target, supported,
                                                   unsupported);
  return check;
}

static void protect(Function &entry, Function *check) {
  BasicBlock &body = entry.getEntryBlock();
  IRBuilder<> b(BasicBlock::Create(entry.getContext(), "", &entry, &body));
  // Outside the first block they would make the frame's size unknown.
  for (Instruction &instruction : make_early_inc_range(body))
    if (isa<AllocaInst>(instruction))
      instruction.moveBefore(*b.GetInsertBlock(), b.GetInsertPoint());
  BasicBlock *refusal = addBlock(b);
  b.CreateCondBr(b.CreateCall(check), &body, refusal);
  IRBuilder<>(refusal).CreateRet(b.getInt32(unsupportedProcessorStatus));
}

void codegen::addProcessorCheck(Module &module, StringRef name,
                                const Target &target) {
  if (!checksProcessor(target))
    return;
  Function *check = emitCheck(module, target);
  for (Function &entry : module) {
    if (entry.isDeclaration() || entry.hasLocalLinkage())
      continue;
    // A prologue runs before the check. An entry point only makes calls, and
    // so loses nothing.
    keepToBaseline(entry, target);
    // These return no status.
    const StringRef suffix = entry.getName().drop_front(name.size());
    if (!suffix.ends_with("_bytes") && suffix != "_state_reset")
      protect(entry, check);
  }
}
