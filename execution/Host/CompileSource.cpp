//===- CompileSource.cpp - Runs a library that is C source ----------------===//

#include "execution/Host/CompileSource.h"
#include "execution/Host/Unavailable.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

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
  SmallString<256> scratch;
  if (std::error_code code = sys::fs::make_absolute(source))
    return createFileError(source, code);
  if (std::error_code code =
          sys::fs::createUniqueDirectory("posit-quantize", scratch))
    return createFileError(scratch, code);
  const scope_exit removal([&] { (void)sys::fs::remove_directories(scratch); });

  const std::string library = (scratch + "/lib" + name + ".so").str();
  const std::string log = (scratch + "/log").str();
  if (sys::ExecuteAndWait(*compiler,
                          {*compiler, "-std=c99", "-O1", "-shared", "-fPIC",
                           "-Wl,-Bsymbolic", source, "-o", library},
                          std::nullopt, {"", log, log}) == 0)
    return Executable::open(scratch, name);
  const auto messages = MemoryBuffer::getFile(log);
  return make_error<Unavailable>(
      "cc cannot compile " + name + ".c" +
      (messages ? ":\n" + (*messages)->getBuffer().take_front(1000).str()
                : ""));
}
