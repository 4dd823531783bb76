//===- Linker.cpp - Runs lld in this process ------------------------------===//

#include "codegen/Library/Linker.h"

#include "lld/Common/Driver.h"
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
