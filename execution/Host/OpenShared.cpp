//===- OpenShared.cpp - Loads a model from libNAME.so ---------------------===//

#include "codegen/Library/FileNames.h"
#include "execution/Host/LoadedCode.h"
#include "support/Host/Host.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <dlfcn.h>

using namespace llvm;
using namespace pq;
using namespace pq::execution;

/// dlopen crashes on a truncated file, and calls a foreign one missing.
static Error checkLoadable(MemoryBufferRef library) {
  auto object = object::ObjectFile::createObjectFile(library);
  if (!object)
    return createStringError("the library is damaged (" +
                             toString(object.takeError()) + ")");
  Triple::ArchType architecture = (*object)->getArch();
  if (architecture != Triple(sys::getProcessTriple()).getArch())
    return createStringError("the library is for " +
                             Triple::getArchTypeName(architecture) +
                             ", which this machine cannot run");
  return Error::success();
}

namespace {
/// Loads a private copy. For a path that it has seen, dlopen would return the
/// old code even after a rebuild.
class SharedCode final : public LoadedCode {
public:
  ~SharedCode() override {
    if (handle)
      dlclose(handle);
  }

  Error load(StringRef path) {
    auto library = MemoryBuffer::getFile(path, /*IsText=*/false,
                                         /*RequiresNullTerminator=*/false);
    if (!library)
      return errorCodeToError(library.getError());
    if (Error error = checkLoadable(**library))
      return error;

    if (Error error = createMemoryFile((*library)->getBuffer()).moveInto(copy))
      return error;

    std::string copyPath = copy.getPath();
    handle = dlopen(copyPath.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle)
      return Error::success();
    StringRef problem = dlerror();
    problem.consume_front(copyPath + ": ");
    return createStringError(problem);
  }

  Expected<void *> lookup(const std::string &symbol) override {
    if (void *address = dlsym(handle, symbol.c_str()))
      return address;
    return createStringError("the library does not define " + symbol);
  }

private:
  /// Stays open so that no other library is given the same path.
  Descriptor copy;
  void *handle = nullptr;
};
} // namespace

Expected<std::unique_ptr<Executable>> Executable::open(StringRef folder,
                                                       StringRef name,
                                                       int threads,
                                                       bool isReentrant) {
  SmallString<256> path = folder;
  sys::path::append(path, codegen::getSharedLibraryName(
                              Triple(sys::getProcessTriple()), name));
  auto code = std::make_unique<SharedCode>();
  if (Error error = code->load(path))
    return createFileError(path, std::move(error));
  auto executable = makeExecutable(std::move(code), name, threads, isReentrant);
  if (!executable)
    return createFileError(path, executable.takeError());
  return executable;
}
