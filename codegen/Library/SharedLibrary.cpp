//===- SharedLibrary.cpp - Links the shared library for each system -------===//

#include "codegen/Library/SharedLibrary.h"

#include "codegen/Library/FileNames.h"
#include "codegen/Library/Library.h"
#include "codegen/Library/Linker.h"
#include "codegen/Object/Compile.h"
#include "codegen/Object/Definitions.h"
#include "codegen/Object/ThreadPool.h"
#include "support/Host/Host.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/COFFImportFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

/// Apple's text form of a library.
static constexpr const char *libSystem = R"(--- !tapi-tbd
tbd-version: 4
targets: [ {0}-macos ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ {0}-macos ]
    symbols: [ dyld_stub_binder{1} ]
...
)";

namespace {
/// There is no SDK, so each system's library is a stub of what the pool calls.
class SharedLinker {
public:
  SharedLinker(const CompiledModel &model, const ScratchFolder &scratch)
      : model(model), triple(model.target.triple), scratch(scratch),
        file(getSharedLibraryName(triple, model.name)),
        imports(model.target.isThreaded() ? getPoolImports(model.target)
                                          : std::vector<const char *>()) {}

  /// Returns the names of the files that it has made in the scratch folder.
  Expected<std::vector<std::string>> link(ArrayRef<std::string> inputs);

private:
  Error prepareElf();
  Error prepareMachO();
  Error prepareCoff();
  Error prepareWasm();

  const CompiledModel &model;
  Triple triple;
  const ScratchFolder &scratch;
  std::string file;
  std::vector<const char *> imports;
  std::vector<std::string> arguments;
};
} // namespace

Error SharedLinker::prepareElf() {
  // Relaxing, lld writes a broken dynamic section once weights pass 2 GiB. The
  // program's own C library gives a pool its threads.
  arguments = {"-shared",
               imports.empty() ? "--no-undefined" : "-zundefs",
               "-Bsymbolic",
               "--eh-frame-hdr",
               "--no-relax",
               "-soname",
               file,
               "-o",
               scratch.locate(file),
               "--whole-archive"};
  if (imports.empty() || !triple.isAndroid())
    return Error::success();
  // Android looks only in the libraries that this one names.
  const std::string script = scratch.locate("libc.ld");
  std::string symbols;
  for (const char *name : imports)
    symbols += formatv("{0} = .;\n", name);
  arguments.push_back(scratch.locate("libc.so"));
  if (Error error = writeFile(script, symbols))
    return error;
  return runLinker(Triple::ELF,
                   {"-m", triple.isAArch64() ? "aarch64linux" : "elf_x86_64",
                    "-shared", "-soname", "libc.so", script, "-o",
                    arguments.back()});
}

Error SharedLinker::prepareMachO() {
  const std::string architecture = triple.isX86() ? "x86_64" : "arm64";
  VersionTuple version;
  triple.getMacOSXVersion(version);
  arguments = {"-dylib",
               "-arch",
               architecture,
               "-platform_version",
               "macos",
               version.getAsString(),
               version.getAsString(),
               "-install_name",
               "@rpath/" + file,
               "-o",
               scratch.locate(file),
               "-all_load",
               scratch.locate("libSystem.tbd")};
  std::string symbols;
  for (const char *name : imports)
    symbols += formatv(", _{0}", name);
  return writeFile(arguments.back(),
                   formatv(libSystem, architecture, symbols).str());
}

Error SharedLinker::prepareCoff() {
  // _fltused only tells a C runtime that floats are in use.
  arguments = {"/dll",
               "/noentry",
               "/nodefaultlib",
               "/machine:x64",
               "/Brepro",
               "/alternatename:_fltused=" + getWeightsSymbol(model),
               "/out:" + scratch.locate(file),
               "/implib:" + scratch.locate(getImportLibraryName(model.name))};
  for (const std::string *bytes : {&model.object, &model.poolObject}) {
    if (bytes->empty())
      continue;
    const auto object =
        cantFail(object::ObjectFile::createObjectFile({*bytes, "object"}));
    for (const Definition &definition : listDefinitions(*object))
      if (definition.isCode && definition.isGlobal)
        arguments.push_back(("/export:" + definition.name).str());
  }
  if (imports.empty())
    return Error::success();
  std::vector<object::COFFShortExport> functions;
  for (const char *name : imports)
    functions.emplace_back().Name = name;
  arguments.push_back(scratch.locate("system-imports.lib"));
  return object::writeImportLibrary("KERNEL32.dll", arguments.back(), functions,
                                    COFF::IMAGE_FILE_MACHINE_AMD64,
                                    /*MinGW=*/false);
}

Error SharedLinker::prepareWasm() {
  // An observer for NAME_trace goes in the table.
  arguments = {
      "--no-entry",           "--export-dynamic", "--export=__heap_base",
      "--export-table",       "--growable-table", "--stack-first",
      "-zstack-size=1048576", "--strip-all",      "-o",
      scratch.locate(file),   "--whole-archive"};
  return Error::success();
}

Expected<std::vector<std::string>>
SharedLinker::link(ArrayRef<std::string> inputs) {
  auto prepare =
      triple.isWasm() ? &SharedLinker::prepareWasm : &SharedLinker::prepareElf;
  if (triple.isOSWindows() || triple.isMacOSX())
    prepare = triple.isMacOSX() ? &SharedLinker::prepareMachO
                                : &SharedLinker::prepareCoff;
  if (Error error = (this->*prepare)())
    return error;
  append_range(arguments, inputs);
  if (Error error = runLinker(triple.getObjectFormat(), arguments))
    return error;
  std::vector<std::string> files = {file};
  if (triple.isOSWindows())
    files.push_back(getImportLibraryName(model.name));
  return files;
}

Error codegen::writeSharedLibrary(const CompiledModel &model,
                                  ArrayRef<std::string> inputs,
                                  const Path &folder) {
  // lld would take a '%' in the user's path for a placeholder.
  Expected<ScratchFolder> scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  auto files = SharedLinker(model, *scratch).link(inputs);
  if (!files)
    return files.takeError();
  for (const std::string &file : *files) {
    auto linked = MemoryBuffer::getFile(scratch->locate(file));
    if (!linked)
      return makeFileError("read", scratch->locate(file), linked.getError());
    if (Error error = writeFile(folder / file, (*linked)->getBuffer()))
      return error;
  }
  return Error::success();
}
