//===- CheckObject.cpp - Proves that an object has no IEEE instruction ----===//

#include "codegen/Object/Definitions.h"
#include "codegen/Object/IeeeChecks.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <mutex>

using namespace llvm;
using namespace pq;

namespace {
/// Patterns for the instructions of one architecture, as LLVM prints them.
struct Rules {
  /// Mnemonics that belong to the FPU,
  StringRef floating;
  /// and those among them that only move bits.
  StringRef moves;
  /// Operands that a core with no FPU, and no vector unit, lacks.
  StringRef registers;
  /// Enough to decode any float instruction, whatever the target has.
  StringRef features;
};

class Checker {
public:
  Checker(const codegen::Target &target, const TargetMachine &machine,
          const Rules &rules);

  /// What is wrong with some code, if anything.
  std::optional<std::string> findFault(ArrayRef<uint8_t> code);

private:
  bool isPositInstruction(ArrayRef<uint8_t> code) const;
  bool isIeee(const MCInst &instruction, StringRef text) const;

  const codegen::Target &target;
  const TargetMachine &machine;
  Regex floating;
  Regex moves;
  Regex registers;
  bool hasRegisters;
  std::unique_ptr<MCSubtargetInfo> subtarget;
  MCContext context;
  std::unique_ptr<MCDisassembler> disassembler;
  std::unique_ptr<MCInstPrinter> printer;
};
} // namespace

static std::optional<Rules> findRules(const Triple &triple) {
  if (triple.isX86())
    return Rules{
        "^(v?cvt|v?f|v[a-oq-z].*[ps][sdh][xyz]?$|[a-oq-uw-z].*[ps][sd]$)",
        "^v?(mov|maskmov|andn?p|x?orp|blend|shuf|unpck|broadcast|"
        "extract|insert|testp|gather|scatter|expand|compress)",
        "%st", ""};
  if (triple.isAArch64())
    return Rules{"^(f|[su]cvtf|bf(cvt|dot|ml|mm))", "^fmov$",
                 "[ {][bhsdqvz][0-9]+(,|\\.|$)", "+fp-armv8,+neon"};
  if (triple.isARM() || triple.isThumb())
    return Rules{"^v(cvt|.*\\.b?f(16|32|64))", "^v(mov|ldr|str)",
                 "[ {]([sdq][0-9]+(,|}|\\[|$)|fpscr)", "+fp-armv8d16"};
  if (triple.isRISCV())
    return Rules{"^(c\\.)?(f[^e]|feq|vf[^i]|vmf)",
                 "^(c\\.)?(f[ls][hwd]|fmv\\.)", " f[tsa][0-9]+(,|$)", "+f,+d"};
  if (triple.isWasm())
    return Rules{"f(32|64)",
                 "\\.(load|store|const|select|splat|.*_lane|reinterpret)", "^$",
                 ""};
  return std::nullopt;
}

static MCSubtargetInfo *widenSubtarget(const TargetMachine &machine,
                                       StringRef features) {
  std::string all = machine.getTargetFeatureString().str();
  // Zcmp's instructions have the codes of those that load and store doubles.
  if (machine.getTargetTriple().isRISCV() &&
      machine.getMCSubtargetInfo()->checkFeatures("+zcmp"))
    features = "+f";
  if (!features.empty())
    all += (all.empty() ? "" : ",") + features.str();
  return machine.getTarget().createMCSubtargetInfo(machine.getTargetTriple(),
                                                   machine.getTargetCPU(), all);
}

Checker::Checker(const codegen::Target &target, const TargetMachine &machine,
                 const Rules &rules)
    : target(target), machine(machine), floating(rules.floating),
      moves(rules.moves), registers(rules.registers),
      hasRegisters(target.hasFpu ||
                   (machine.getTargetTriple().isThumb() &&
                    machine.getMCSubtargetInfo()->checkFeatures("+mve"))),
      subtarget(widenSubtarget(machine, rules.features)),
      context(machine.getTargetTriple(), machine.getMCAsmInfo(),
              machine.getMCRegisterInfo(), subtarget.get()),
      disassembler(
          machine.getTarget().createMCDisassembler(*subtarget, context)),
      printer(machine.getTarget().createMCInstPrinter(
          machine.getTargetTriple(), 0, *machine.getMCAsmInfo(),
          *machine.getMCInstrInfo(), *machine.getMCRegisterInfo())) {}

/// Xposit lies in RISC-V's opcodes custom-0 and custom-1.
bool Checker::isPositInstruction(ArrayRef<uint8_t> code) const {
  constexpr uint8_t opcodeMask = 0x7F;
  return target.positUnit && code.size() >= 4 &&
         is_contained({0x0B, 0x2B}, code.front() & opcodeMask);
}

bool Checker::isIeee(const MCInst &instruction, StringRef text) const {
  const MCInstrDesc &description =
      machine.getMCInstrInfo()->get(instruction.getOpcode());
  if (description.mayRaiseFPException())
    return true;
  if (!hasRegisters && registers.match(text))
    return true;
  StringRef mnemonic = text.split(' ').first;
  return floating.match(mnemonic) && !moves.match(mnemonic);
}

std::optional<std::string> Checker::findFault(ArrayRef<uint8_t> code) {
  while (!code.empty()) {
    if (isPositInstruction(code)) {
      code = code.drop_front(4);
      continue;
    }
    MCInst instruction;
    uint64_t size = 0;
    if (disassembler->getInstruction(instruction, size, code, 0, nulls()) ==
        MCDisassembler::Fail)
      return "bytes that are no known instruction, and so might be IEEE";
    std::string text;
    raw_string_ostream stream(text);
    printer->printInst(&instruction, 0, "", *subtarget, stream);
    llvm::replace(text, '\t', ' ');
    StringRef trimmed = StringRef(text).trim();
    if (isIeee(instruction, trimmed))
      return ("the IEEE instruction '" + trimmed + "'").str();
    code = code.drop_front(size);
  }
  return std::nullopt;
}

namespace {
/// What the symbols say of one section of code.
struct Layout {
  /// The functions, by their first byte.
  std::map<uint64_t, StringRef> functions;
  /// Whether instructions, or else constants, start at each of these bytes.
  std::map<uint64_t, bool> isCode = {{0, true}};

  StringRef findFunction(uint64_t offset) const {
    auto next = functions.upper_bound(offset);
    return next == functions.begin() ? StringRef() : std::prev(next)->second;
  }
};
} // namespace

static Layout readLayout(const object::ELFObjectFileBase &file,
                         const object::SectionRef &section) {
  Layout layout;
  for (object::ELFSymbolRef symbol : file.symbols()) {
    if (!section.containsSymbol(symbol))
      continue;
    const StringRef name = cantFail(symbol.getName());
    const uint64_t offset = cantFail(symbol.getValue());
    if (symbol.getELFType() == ELF::STT_FUNC) {
      layout.functions[offset] = name;
      layout.isCode[offset] = true;
    } else if (name.starts_with("$")) {
      // RISC-V has no constants among its code, and marks `.word` as one.
      layout.isCode[offset] =
          !name.starts_with("$d") || file.getEMachine() == ELF::EM_RISCV;
    }
  }
  return layout;
}

static Error blame(const StringMap<std::string> &origins, StringRef function,
                   const Twine &fault) {
  std::string origin = origins.lookup(function);
  return createStringError((origin.empty() ? "the library" : origin) +
                           " needs " + fault + " in the function '" + function +
                           "', which posit arithmetic rules out");
}

static Error checkSymbols(const object::SectionRef &relocations,
                          const Layout &layout,
                          const StringMap<std::string> &origins,
                          ArrayRef<std::string> allowed) {
  for (const object::RelocationRef &relocation : relocations.relocations()) {
    object::symbol_iterator symbol = relocation.getSymbol();
    if (symbol == relocations.getObject()->symbol_end())
      continue;
    const StringRef name = cantFail(symbol->getName());
    if ((cantFail(symbol->getFlags()) & object::SymbolRef::SF_Undefined) &&
        !is_contained(allowed, name))
      return blame(origins, layout.findFunction(relocation.getOffset()),
                   "a call to '" + name + "'");
  }
  return Error::success();
}

static Error checkInstructions(Checker &checker,
                               const object::SectionRef &section,
                               const Layout &layout,
                               const StringMap<std::string> &origins) {
  const StringRef bytes = cantFail(section.getContents());
  for (auto [start, isCode] : layout.isCode) {
    auto next = layout.isCode.upper_bound(start);
    StringRef run = bytes.slice(
        start, next == layout.isCode.end() ? bytes.size() : next->first);
    if (!isCode)
      continue;
    if (std::optional<std::string> fault =
            checker.findFault(arrayRefFromStringRef(run)))
      return blame(origins, layout.findFunction(start), *fault);
  }
  return Error::success();
}

Error codegen::checkFreeOfIeee(StringRef object, const Target &target,
                               const TargetMachine &machine,
                               const StringMap<std::string> &origins,
                               ArrayRef<std::string> allowed) {
  static std::once_flag once;
  std::call_once(once, InitializeAllDisassemblers);
  std::optional<Rules> rules = findRules(machine.getTargetTriple());
  if (!rules)
    return createStringError(
        "posit arithmetic needs a check for IEEE instructions, and there is "
        "one only for x86, Arm, AArch64, RISC-V and WebAssembly");
  auto parsed =
      object::ObjectFile::createObjectFile(MemoryBufferRef(object, "object"));
  if (!parsed)
    return parsed.takeError();
  Checker checker(target, machine, *rules);
  // Only ELF marks constants among the code, and only its targets have any.
  if (!(*parsed)->isELF()) {
    for (const Definition &function : listDefinitions(**parsed))
      if (function.isCode)
        if (auto fault =
                checker.findFault(arrayRefFromStringRef(function.bytes)))
          return blame(origins, function.name, *fault);
    return Error::success();
  }
  // LLVM has just written the object, so all of it can be read.
  const auto &file = cast<object::ELFObjectFileBase>(**parsed);
  for (const object::SectionRef &section : file.sections()) {
    const object::section_iterator relocated =
        cantFail(section.getRelocatedSection());
    bool isRelocations = relocated != file.section_end();
    const object::SectionRef &code = isRelocations ? *relocated : section;
    if (!code.isText())
      continue;
    const Layout layout = readLayout(file, code);
    if (Error error =
            isRelocations
                ? checkSymbols(section, layout, origins, allowed)
                : checkInstructions(checker, section, layout, origins))
      return error;
  }
  return Error::success();
}
