//===- Linker.cpp - Runs lld in this process, on objects that agree -------===//

#include "codegen/Library/Linker.h"

#include "lld/Common/Driver.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Signals.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace pq;

Expected<std::unique_ptr<MemoryBuffer>>
codegen::runLinker(ArrayRef<std::string> arguments) {
  // lld would take a '%' in the user's path for a placeholder.
  SmallString<128> linked;
  if (std::error_code code = sys::fs::createTemporaryFile("pq", "elf", linked))
    return createStringError("cannot create a temporary file: " +
                             code.message());
  FileRemover remover(linked);
  SmallVector<const char *> words = {"ld.lld", "--threads=1", "-o",
                                     linked.c_str()};
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());

  // lld keeps its state in globals.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string messages;
  raw_string_ostream os(messages);
  const lld::Result result =
      lld::lldMain(words, os, os, {{lld::Gnu, &lld::elf::link}});
  // To guard its output file, lld takes over the signals of the whole process.
  sys::unregisterHandlers();
  if (result.retCode != 0)
    return createStringError(StringRef(messages).trim());
  return errorOrToExpected(MemoryBuffer::getFile(linked));
}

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

std::string codegen::copyWithoutStackSizes(StringRef object) {
  std::string copy = object.str();
  if (object[ELF::EI_CLASS] != ELF::ELFCLASS32)
    return copy;
  const auto file = cantFail(object::ELF32LEFile::create(object));
  for (const auto &section : cantFail(file.sections()))
    if (cantFail(file.getSectionName(section)) == ".stack_sizes")
      support::endian::write32le(
          &copy[reinterpret_cast<const char *>(&section.sh_flags) -
                object.data()],
          section.sh_flags | ELF::SHF_EXCLUDE);
  return copy;
}
