//===- ElfFlags.cpp - The ABI that an object names ------------------------===//

#include "codegen/Library/ElfFlags.h"

#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace pq;

Expected<uint32_t> codegen::readElfFlags(StringRef object) {
  auto file = object::ObjectFile::createObjectFile({object, "object"});
  if (!file)
    return file.takeError();
  if (const auto *elf = dyn_cast<object::ELFObjectFileBase>(file->get()))
    return elf->getPlatformFlags();
  return createStringError("the library holds no ELF object");
}

std::string codegen::copyWithElfFlags(StringRef object, uint32_t flags) {
  std::string copy = object.str();
  const size_t place = object[ELF::EI_CLASS] == ELF::ELFCLASS64
                           ? offsetof(ELF::Elf64_Ehdr, e_flags)
                           : offsetof(ELF::Elf32_Ehdr, e_flags);
  support::endian::write32le(&copy[place], flags);
  return copy;
}
