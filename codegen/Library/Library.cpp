//===- Library.cpp - Writes a compiled model as a C library ---------------===//

#include "codegen/Library/Library.h"

#include "codegen/Compile.h"
#include "codegen/Library/CSources.h"
#include "codegen/Library/WeightsObject.h"

#include "lld/Common/Driver.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

#include <array>
#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static Error writeFile(const std::string &path,
                       function_ref<Error(raw_ostream &)> write) {
  std::error_code code;
  raw_fd_ostream os(path, code);
  if (code)
    return createFileError(path, code);
  Error error = write(os);
  os.close();
  code = os.error();
  os.clear_error();
  if (error)
    return createFileError(path, std::move(error));
  return code ? createFileError(path, code) : Error::success();
}

static Error writeStaticLibrary(const CompiledModel &model, raw_ostream &os) {
  Expected<SmallVector<char, 0>> weights = emitWeightsObject(model);
  if (!weights)
    return weights.takeError();
  std::string codeName = model.name + ".o";
  std::string weightsName = getWeightsSymbol(model) + ".o";
  std::array<NewArchiveMember, 2> members = {
      MemoryBufferRef(model.object, codeName),
      MemoryBufferRef({weights->data(), weights->size()}, weightsName)};
  return writeArchiveToStream(os, members, SymtabWritingMode::NormalSymtab,
                              object::Archive::K_GNU, /*Deterministic=*/true,
                              /*Thin=*/false);
}

static Error runLinker(ArrayRef<const char *> arguments) {
  // lld keeps its state in globals.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string messages;
  raw_string_ostream os(messages);
  lld::Result result =
      lld::lldMain(arguments, os, os, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode == 0)
    return Error::success();
  return createStringError(StringRef(messages).trim());
}

static Error linkSharedLibrary(const std::string &archive,
                               const std::string &soname, raw_ostream &os) {
  // lld would take a '%' in the user's path for a placeholder.
  SmallString<128> linked;
  if (std::error_code code = sys::fs::createTemporaryFile("pq", "so", linked))
    return createStringError("cannot create a temporary file: " +
                             code.message());
  FileRemover remover(linked);
  // Relaxing, lld writes a broken dynamic section once weights pass 2 GiB.
  if (Error error =
          runLinker({"ld.lld", "-shared", "--no-undefined", "-Bsymbolic",
                     "--eh-frame-hdr", "--no-relax", "--threads=1", "-soname",
                     soname.c_str(), "-o", linked.c_str(), "--whole-archive",
                     archive.c_str()}))
    return error;
  ErrorOr<std::unique_ptr<MemoryBuffer>> bytes = MemoryBuffer::getFile(linked);
  if (!bytes)
    return errorCodeToError(bytes.getError());
  os << (*bytes)->getBuffer();
  return Error::success();
}

Error codegen::writeLibrary(const CompiledModel &model, StringRef folder) {
  if (Error error = checkLibraryName(model.name))
    return error;
  // lld would take a relative path that starts with '-' or '@' for an option.
  SmallString<256> root = folder;
  if (std::error_code code = sys::fs::make_absolute(root))
    return createFileError(folder, code);
  auto locate = [&](const Twine &file) { return (root + "/" + file).str(); };
  auto writeSource = [&](const Twine &file, auto emit) {
    return writeFile(locate(file), [&](raw_ostream &os) {
      emit(model, os);
      return Error::success();
    });
  };

  if (Error error = writeSource(model.name + ".h", emitHeader))
    return error;
  if (Error error = writeSource("example.c", emitExample))
    return error;
  std::string archive = locate("lib" + model.name + ".a");
  if (Error error = writeFile(archive, [&](raw_ostream &os) {
        return writeStaticLibrary(model, os);
      }))
    return error;
  std::string soname = "lib" + model.name + ".so";
  return writeFile(locate(soname), [&](raw_ostream &os) {
    return linkSharedLibrary(archive, soname, os);
  });
}
