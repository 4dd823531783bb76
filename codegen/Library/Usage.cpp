//===- Usage.cpp - How a program uses a library ---------------------------===//

#include "codegen/Library/Usage.h"

#include "codegen/Library/Board.h"
#include "codegen/Library/CSources.h"
#include "codegen/Library/FileNames.h"
#include "codegen/Object/Compile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"

#include <filesystem>

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

std::string codegen::getLinkedFile(const CompiledModel &model) {
  return model.target.isSource
             ? model.name + ".c"
             : getStaticLibraryName(Triple(model.target.triple), model.name);
}

Words codegen::listLinkOptions(const CompiledModel &model) {
  Words words = {getLinkedFile(model)};
  if (model.target.hooks)
    words.emplace_back("reference_hooks.o");
  if (model.target.isThreaded() && !Triple(model.target.triple).isOSWindows())
    words.emplace_back("-pthread");
  return words;
}

/// The usual name of a compiler for the target, on this machine.
static std::string chooseCompiler(const codegen::Target &target) {
  const Triple triple(target.triple);
  const Triple host(sys::getProcessTriple());
  // Only a Mac has the SDK for one.
  if (target.isSource || triple.isMacOSX())
    return "cc";
  if (triple.isWasm() || triple.isOSWindows())
    return triple.isWasm() ? "emcc" : "x86_64-w64-mingw32-gcc";
  const bool isArm = triple.isARM() || triple.isThumb();
  if (!target.hasOs)
    return isArm ? "arm-none-eabi-gcc" : "riscv64-unknown-elf-gcc";
  if (triple.getArch() == host.getArch() && host.isOSLinux() &&
      !triple.isAndroid())
    return "cc";
  return formatv("{0}-linux-{1}-{2}", isArm ? "arm" : triple.getArchName(),
                 triple.getEnvironmentName(),
                 triple.isAndroid() ? "clang" : "gcc");
}

Words codegen::getExampleCommand(const CompiledModel &model) {
  Words words = {chooseCompiler(model.target), "example.c"};
  append_range(words, listLinkOptions(model));
  append_values(words, "-o", "example");
  return words;
}

static std::string formatCall(const CompiledModel &model) {
  if (Triple(model.target.triple).isWasm())
    return formatv(
        "const model = await (await import(\"./{0}.mjs\")).load();\n{1}",
        model.name,
        model.isDecoder() ? "const logits = model.step(tokens);"
                          : "const outputs = model.run(inputs);");
  if (model.isDecoder())
    return model.name + "_step(arena, state, tokens, count, logits);";
  if (!model.signature.sizes.empty())
    return model.name +
           "_invoke_sized(arena, sizes, inputs, outputs, output_elements);";
  return formatv("{0}_run(arena, {1});", model.name,
                 join(nameParameters(model.signature), ", "));
}

Usage codegen::describeUsage(const CompiledModel &model) {
  const Target &target = model.target;
  const Triple triple(target.triple);
  Usage usage{{{model.name + ".h", "the C interface"},
               {getLinkedFile(model), target.isSource ? "the code and weights"
                                                      : "the static library"}},
              formatCall(model),
              {chooseCompiler(target), "main.c", "-I", "."},
              getExampleCommand(model)};
  append_range(usage.link, listLinkOptions(model));
  usage.needsMac =
      triple.isMacOSX() && !Triple(sys::getProcessTriple()).isMacOSX();
  auto add = [&](const std::string &file, const char *purpose) {
    usage.files.emplace_back(file, purpose);
  };
  if (target.hasOs)
    add(getSharedLibraryName(triple, model.name), "the shared library");
  if (triple.isOSWindows())
    add(getImportLibraryName(model.name), "its import library");
  if (target.hooks)
    add("reference_hooks.o", "stands in for your posit hardware");
  add("example.c", "a program that calls it");
  if (triple.isWasm()) {
    add(model.name + ".mjs", "the ES module that loads the shared library");
    add("index.html", "a page that runs the model");
    usage.example = {"python3", "-m", "http.server", "-b", "localhost",
                     "-d",      "."};
  }
  if (const Board *board = Board::find(target);
      !target.hasOs && board && board->isBareMetal())
    usage.example = {"make", "-C", ".", "run"};
  return usage;
}

Words Usage::runFromOutside(Words command, std::string folder) const {
  if (folder.starts_with('-') || folder.starts_with('@'))
    folder.insert(0, "./");
  // The program cannot have the name of a folder.
  const std::string top =
      *std::filesystem::path(folder).lexically_normal().begin();
  for (std::string &word : command)
    if (word == ".")
      word = folder;
    else if (is_contained(make_first_range(files), word) ||
             (word == "example" && word == top))
      word.insert(0, folder.ends_with('/') ? folder : folder + '/');
  return command;
}
