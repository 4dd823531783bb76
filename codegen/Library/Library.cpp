//===- Library.cpp - Writes a compiled model as a C library ---------------===//

#include "codegen/Library/Library.h"

#include "codegen/Compile.h"
#include "codegen/Library/CSources.h"
#include "codegen/Library/WeightsObject.h"

#include "lld/Common/Driver.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

static Error linkSharedLibrary(const std::string &archive,
                               const std::string &path) {
  std::string soname = sys::path::filename(path).str();
  std::string messages;
  raw_string_ostream os(messages);

  // lld keeps its state in globals.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  lld::Result result =
      lld::lldMain({"ld.lld", "-shared", "--no-undefined", "-Bsymbolic",
                    "--eh-frame-hdr", "--threads=1", "-soname", soname.c_str(),
                    "-o", path.c_str(), "--whole-archive", archive.c_str()},
                   os, os, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode == 0)
    return Error::success();
  return createStringError("cannot link " + soname + ": " +
                           StringRef(messages).trim());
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
  return linkSharedLibrary(archive, locate("lib" + model.name + ".so"));
}
