//===- WeightsObject.cpp - A model's weights as an object file ------------===//

#include "codegen/Library/Library.h"

#include "codegen/Object/Backend.h"
#include "codegen/Object/Compile.h"
#include "codegen/Target/Target.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCSectionWasm.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static MCSection *chooseSection(MCContext &context, const std::string &name,
                                size_t bytes) {
  const Triple &triple = context.getTargetTriple();
  if (triple.isWasm())
    return context.getWasmSection(".rodata." + name,
                                  SectionKind::getReadOnly());
  if (!triple.isOSBinFormatELF())
    return context.getObjectFileInfo()->getReadOnlySection();
  // x86-64 code reaches its own constants by 32-bit offsets, so weights that
  // might lie between them go to the section for large data.
  constexpr size_t largeBytes = size_t{1} << 28;
  const bool isLarge =
      triple.getArch() == Triple::x86_64 && bytes >= largeBytes;
  return context.getELFSection(
      (isLarge ? ".lrodata." : ".rodata.") + name, ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | (isLarge ? ELF::SHF_X86_64_LARGE : 0U));
}

static void streamWeights(const CompiledModel &model, MCStreamer &streamer) {
  MCContext &context = streamer.getContext();
  const Triple &triple = context.getTargetTriple();
  const std::string name = getWeightsSymbol(model);
  MCSymbol *symbol =
      context.getOrCreateSymbol((triple.isMacOSX() ? "_" : "") + name);
  streamer.emitVersionForTarget(triple, {}, nullptr, {});
  streamer.switchSection(chooseSection(context, name, model.weights.size()));
  streamer.emitValueToAlignment(Align(abiAlignment));
  streamer.emitSymbolAttribute(symbol, MCSA_Global);
  if (const MCSymbolAttr hidden =
          context.getAsmInfo()->getHiddenVisibilityAttr())
    streamer.emitSymbolAttribute(symbol, hidden);
  streamer.emitLabel(symbol);
  streamer.emitBytes({model.weights.data(), model.weights.size()});
  if (context.getAsmInfo()->hasDotTypeDotSizeDirective()) {
    streamer.emitSymbolAttribute(symbol, MCSA_ELF_TypeObject);
    streamer.emitELFSize(
        symbol, MCConstantExpr::create(std::ssize(model.weights), context));
  }
  // Without this note, GNU ld gives the user's program an executable stack.
  if (triple.isOSBinFormatELF())
    streamer.switchSection(
        context.getELFSection(".note.GNU-stack", ELF::SHT_PROGBITS, 0));
  streamer.finish();
}

std::string codegen::getWeightsSymbol(const CompiledModel &model) {
  return model.name + "_weights";
}

// The bytes go straight to the assembler's back end: as LLVM IR, a large
// model's weights would be hashed and copied several times.
Expected<SmallVector<char, 0>>
codegen::emitWeightsObject(const CompiledModel &model) {
  std::unique_ptr<TargetMachine> machine;
  if (Error error = createMachine(model.target).moveInto(machine))
    return error;
  MCContext context(machine->getTargetTriple(), machine->getMCAsmInfo(),
                    machine->getMCRegisterInfo(),
                    machine->getMCSubtargetInfo());
  std::unique_ptr<MCObjectFileInfo> fileInfo(
      machine->getTarget().createMCObjectFileInfo(context, /*PIC=*/true));
  context.setObjectFileInfo(fileInfo.get());

  SmallVector<char, 0> object;
  raw_svector_ostream os(object);
  Expected<std::unique_ptr<MCStreamer>> streamer = machine->createMCStreamer(
      os, nullptr, CodeGenFileType::ObjectFile, context);
  if (!streamer)
    return streamer.takeError();
  streamWeights(model, **streamer);
  return object;
}
