//===- CompileSource.cpp - Runs a library that is C source ----------------===//

#include "execution/Host/CompileSource.h"
#include "codegen/Library/FileNames.h"
#include "execution/Host/Unavailable.h"
#include "support/Host/Host.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
using namespace pq;
using namespace pq::execution;

Expected<std::string> execution::findCompiler() {
  if (ErrorOr<std::string> path = sys::findProgramByName("cc"))
    return *path;
  return make_error<Unavailable>("cc is missing; install a C compiler");
}

Expected<std::unique_ptr<Executable>> execution::compileSource(StringRef folder,
                                                               StringRef name) {
  Expected<std::string> compiler = findCompiler();
  if (!compiler)
    return compiler.takeError();
  // The compiler would take a relative path that starts with '-' for an option.
  SmallString<256> source((folder + "/" + name + ".c").str());
  if (std::error_code code = sys::fs::make_absolute(source))
    return createFileError(source, code);
  Expected<ScratchFolder> scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();

  const std::string library = scratch->locate(
      codegen::getSharedLibraryName(Triple(sys::getProcessTriple()), name));
  const std::string log = scratch->locate("log");
  if (sys::ExecuteAndWait(*compiler,
                          {*compiler, "-std=c99", "-O1", "-shared", "-fPIC",
                           "-fno-semantic-interposition", source, "-o",
                           library},
                          std::nullopt, {"", log, log}) == 0)
    return Executable::open(scratch->getPath().string(), name);
  const auto messages = MemoryBuffer::getFile(log);
  return make_error<Unavailable>(
      "cc cannot compile " + name + ".c" +
      (messages ? ":\n" + (*messages)->getBuffer().take_front(1000).str()
                : ""));
}
