//===- ObjectUsage.cpp - The flash and stack that entry points need -------===//

#include "codegen/Object/ObjectUsage.h"

#include "codegen/Object/Backend.h"
#include "codegen/Object/Definitions.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq::codegen;

using object::ELFObjectFileBase;

static uint32_t getLinkedSection(const ELFObjectFileBase &file,
                                 const object::SectionRef &section) {
  if (const auto *wide = dyn_cast<object::ELF64LEObjectFile>(&file))
    return wide->getSection(section.getRawDataRefImpl())->sh_link;
  return cast<object::ELF32LEObjectFile>(file)
      .getSection(section.getRawDataRefImpl())
      ->sh_link;
}

void ObjectUsage::readSections(const ELFObjectFileBase &file) {
  sections.resize(std::distance(file.section_begin(), file.section_end()));
  for (object::ELFSectionRef section : file.sections()) {
    Section &entry = sections[section.getIndex()];
    entry.isCode = section.isText();
    if (section.getFlags() & ELF::SHF_ALLOC)
      entry.bytes = static_cast<int64_t>(
          alignTo(section.getSize(), section.getAlignment()));
    if (!(section.getFlags() & ELF::SHF_LINK_ORDER))
      continue;
    // A function's unwind table, or its address and the size of its frame.
    Section &owner = sections[getLinkedSection(file, section)];
    if (section.getFlags() & ELF::SHF_ALLOC) {
      owner.needs.insert(section.getIndex());
      continue;
    }
    owner.frameBytes =
        decodeULEB128(cantFail(section.getContents()).bytes_begin() +
                      file.getBytesInAddress());
  }
}

void ObjectUsage::readSymbols(const ELFObjectFileBase &file) {
  for (const object::SymbolRef &symbol : file.symbols()) {
    const auto home = cantFail(symbol.getSection());
    if (home != file.section_end())
      symbols[cantFail(symbol.getName())] = home->getIndex();
  }
  for (const object::SectionRef &section : file.sections()) {
    const auto user = cantFail(section.getRelocatedSection());
    for (const object::RelocationRef &relocation : section.relocations()) {
      if (relocation.getSymbol() == file.symbol_end())
        continue;
      const auto used = cantFail(relocation.getSymbol()->getSection());
      if (used != file.section_end() && used != user)
        sections[user->getIndex()].needs.insert(used->getIndex());
    }
  }
}

void ObjectUsage::readWhole(const object::ObjectFile &file) {
  Section rest;
  for (const object::SectionRef &section : file.sections())
    if ((section.isText() || section.isData()) && !section.isDebugSection())
      rest.bytes += static_cast<int64_t>(section.getSize());
  std::vector<Definition> functions = listDefinitions(file);
  erase_if(functions, [](const Definition &own) { return !own.isCode; });
  for (const Definition &function : functions) {
    rest.needs.insert(symbols[function.name] = sections.size());
    rest.bytes -= sections.emplace_back().bytes = std::ssize(function.bytes);
    if (function.isGlobal)
      sections.back().needs.insert(functions.size());
  }
  sections.push_back(rest);
}

Expected<ObjectUsage> ObjectUsage::read(StringRef object,
                                        const Target &target) {
  auto parsed = object::ObjectFile::createObjectFile({object, "object"});
  if (!parsed)
    return parsed.takeError();
  // LLVM has just written the object, so all of it can be read.
  ObjectUsage usage;
  if (!(*parsed)->isELF()) {
    usage.readWhole(**parsed);
    return usage;
  }
  const auto &file = cast<ELFObjectFileBase>(**parsed);
  usage.readSections(file);
  usage.readSymbols(file);

  const Triple triple(target.triple);
  if (triple.isX86()) {
    // The return address, and aligning the frame for the widest vector.
    usage.frameOverhead = 8 + 64;
    usage.redZoneBytes = 128;
  } else if (triple.isRISCV()) {
    auto machine = createMachine(target);
    if (!machine)
      return machine.takeError();
    usage.hasScalableFrames =
        (*machine)->getMCSubtargetInfo()->checkFeatures("+zve32x");
  }
  return usage;
}

int64_t ObjectUsage::countBytes(ArrayRef<std::string> functions) const {
  DenseSet<size_t> counted;
  int64_t bytes = 0;
  for (const std::string &function : functions)
    bytes += countNewBytes(function, counted);
  return bytes;
}

int64_t ObjectUsage::countNewBytes(StringRef function,
                                   DenseSet<size_t> &counted) const {
  if (!defines(function))
    return 0;
  int64_t bytes = 0;
  for (SmallVector<size_t> pending = {symbols.at(function)};
       !pending.empty();) {
    const size_t section = pending.pop_back_val();
    if (!counted.insert(section).second)
      continue;
    bytes += sections[section].bytes;
    append_range(pending, sections[section].needs);
  }
  return bytes;
}

std::optional<int64_t> ObjectUsage::findWorstStack(size_t section,
                                                   size_t depth) const {
  const std::optional<int64_t> frame = sections[section].frameBytes;
  const bool recurses = depth > sections.size();
  if (!frame || recurses)
    return std::nullopt;
  int64_t deepest = redZoneBytes;
  for (size_t callee : sections[section].needs) {
    if (!sections[callee].isCode)
      continue;
    const std::optional<int64_t> below = findWorstStack(callee, depth + 1);
    if (!below)
      return std::nullopt;
    deepest = std::max(deepest, *below);
  }
  return *frame + frameOverhead + deepest;
}

std::optional<int64_t> ObjectUsage::findWorstStack(StringRef function) const {
  if (hasScalableFrames || !defines(function))
    return std::nullopt;
  return findWorstStack(symbols.at(function), 0);
}
