//===- Library.cpp - Writes a compiled model as a C library ---------------===//

#include "codegen/Library/Library.h"

#include "codegen/Library/Board.h"
#include "codegen/Library/CSources.h"
#include "codegen/Library/Linker.h"
#include "codegen/Library/SharedLibrary.h"
#include "codegen/Library/Usage.h"
#include "codegen/Object/Compile.h"
#include "codegen/Object/StandIn.h"
#include "codegen/Target/Hooks.h"
#include "support/WriteFile.h"

#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static Error writeStaticLibrary(const CompiledModel &model, raw_ostream &os) {
  Expected<SmallVector<char, 0>> weights = emitWeightsObject(model);
  if (!weights)
    return weights.takeError();
  const Triple triple(model.target.triple);
  const std::string ending = triple.isOSWindows() ? ".obj" : ".o";
  std::string codeName = model.name + ending;
  std::string weightsName = getWeightsSymbol(model) + ending;
  std::string poolName = model.name + "_pool" + ending;
  std::vector<NewArchiveMember> members;
  const std::string code = copyWithoutStackSizes(model.object);
  members.emplace_back(MemoryBufferRef(code, codeName));
  members.emplace_back(
      MemoryBufferRef({weights->data(), weights->size()}, weightsName));
  if (model.target.isThreaded())
    members.emplace_back(MemoryBufferRef(model.poolObject, poolName));
  return writeArchiveToStream(os, members, SymtabWritingMode::NormalSymtab,
                              object::Archive::getDefaultKindForTriple(triple),
                              /*Deterministic=*/true,
                              /*Thin=*/false);
}

static std::map<std::string, std::string>
emitSources(const CompiledModel &model, StringRef preprocessing) {
  std::map<std::string, std::string> files;
  const Board *board = Board::find(model.target);
  if (!model.target.hasOs && board && board->isBareMetal()) {
    files = emitFirmware(model, *board);
  } else {
    raw_string_ostream example(files["example.c"]);
    emitExample(model, example);
  }
  if (Triple(model.target.triple).isWasm())
    files.merge(emitWebFiles(model));
  if (model.target.hooks)
    files[model.name + "_hooks.h"] = emitHooksHeader(*model.target.hooks);
  raw_string_ostream header(files[model.name + ".h"]);
  emitHeader(model, preprocessing, header);
  return files;
}

Error codegen::writeLibrary(const CompiledModel &model, StringRef folder,
                            StringRef preprocessing) {
  if (Error error = checkLibraryName(model.name))
    return error;
  // lld would take a relative path that starts with '-' or '@' for an option.
  SmallString<256> root = folder;
  if (std::error_code code = sys::fs::make_absolute(root))
    return createFileError(folder, code);
  auto locate = [&](const Twine &file) { return (root + "/" + file).str(); };
  std::map<std::string, std::string> files = emitSources(model, preprocessing);
  Expected<StandIn> standIn = StandIn::of(model.target);
  if (!standIn)
    return standIn.takeError();
  if (!standIn->object.empty()) {
    Expected<uint32_t> flags = readElfFlags(model.object);
    if (!flags)
      return flags.takeError();
    files[standIn->fileName.str()] = copyWithElfFlags(standIn->object, *flags);
  }
  for (const auto &[file, text] : files)
    if (Error error = writeFile(locate(file), [&](raw_ostream &os) {
          os << text;
          return Error::success();
        }))
      return error;
  if (model.target.isSource)
    return writeFile(locate(model.name + ".c"), [&](raw_ostream &os) {
      emitSource(model, os);
      return Error::success();
    });
  std::string archive = locate(getLinkedFile(model));
  if (Error error = writeFile(archive, [&](raw_ostream &os) {
        return writeStaticLibrary(model, os);
      }))
    return error;
  std::vector<std::string> inputs = {archive};
  if (!standIn->object.empty())
    inputs.push_back(locate(standIn->fileName));
  if (!model.target.hasOs)
    return Error::success();
  return writeSharedLibrary(model, inputs, root.c_str());
}

Error codegen::writePackage(Package package, const CompiledModel &model,
                            StringRef folder) {
  const Path source = folder.str();
  const Path root = source / toString(package).str() / model.name;
  std::error_code code;
  auto prepare = [&](const Path &file) {
    create_directories((root / file).parent_path(), code);
    return root / file;
  };
  const PackageFiles files = emitPackage(package, model);
  for (const auto &[file, text] : files.texts)
    if (Error error = writeFile(prepare(file), text))
      return error;
  std::vector<Path> copies = {Path(files.headerFolder) / (model.name + ".h")};
  for (const Path place : files.libraryFolders)
    copies.push_back(place / getLinkedFile(model));
  for (const Path &copy : copies)
    if (!copy_file(source / copy.filename(), prepare(copy),
                   std::filesystem::copy_options::overwrite_existing, code))
      return makeFileError("write", root / copy, code);
  return Error::success();
}
