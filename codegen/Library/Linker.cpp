//===- Linker.cpp - Runs lld in this process, on objects that agree -------===//

#include "codegen/Library/Linker.h"
#include "support/Host/Host.h"

#include "lld/Common/Driver.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Signals.h"

#include <mutex>

LLD_HAS_DRIVER(coff)
LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(macho)
LLD_HAS_DRIVER(wasm)

using namespace llvm;
using namespace pq;

static const char *getProgramName(Triple::ObjectFormatType format) {
  if (format == Triple::COFF || format == Triple::MachO)
    return format == Triple::COFF ? "lld-link" : "ld64.lld";
  return format == Triple::Wasm ? "wasm-ld" : "ld.lld";
}

Error codegen::runLinker(Triple::ObjectFormatType format,
                         ArrayRef<std::string> arguments) {
  SmallVector<const char *> words = {getProgramName(format),
                                     format == Triple::COFF ? "/threads:1"
                                                            : "--threads=1"};
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());

  // lld keeps its state in globals.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string messages;
  raw_string_ostream os(messages);
  // It also sets the number of threads for all of LLVM.
  const SaveAndRestore strategy(parallel::strategy);
  const lld::Result result = lld::lldMain(words, os, os,
                                          {{lld::Gnu, &lld::elf::link},
                                           {lld::WinLink, &lld::coff::link},
                                           {lld::Darwin, &lld::macho::link},
                                           {lld::Wasm, &lld::wasm::link}});
  // To guard its output file, lld takes over the signals of the whole process.
  sys::unregisterHandlers();
  if (result.retCode != 0)
    return createStringError(StringRef(messages).trim());
  return Error::success();
}

Expected<std::unique_ptr<MemoryBuffer>>
codegen::linkElf(std::vector<std::string> arguments) {
  Expected<ScratchFolder> scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  append_values(arguments, "-o", scratch->locate("linked"));
  if (Error error = runLinker(Triple::ELF, arguments))
    return error;
  return errorOrToExpected(MemoryBuffer::getFile(arguments.back()));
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
  if (!object.starts_with(ELF::ElfMagic) ||
      object[ELF::EI_CLASS] != ELF::ELFCLASS32)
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
