//===- Packages.cpp - A library in a firmware framework's own form --------===//

#include "codegen/Library/Packages.h"
#include "codegen/Library/CSources.h"
#include "codegen/Library/Usage.h"
#include "codegen/Object/Compile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

Error codegen::checkPackage(Package package, const codegen::Target &target) {
  const std::string option = "--package " + toString(package).str();
  if (target.hooks)
    return createStringError(option + " does not go with --posit-hooks");
  const bool suits = package == Package::EspIdf
                         ? Triple(target.triple).isRISCV32() && !target.hasOs
                         : package == Package::CMake || !target.hasOs;
  if (suits)
    return Error::success();
  return createStringError(option + " cannot use a library for " + target.name +
                           "; give the board's core as --target, or c99");
}

// In each text, {0} is the name.

static constexpr const char *libraryProperties = R"(name={0}
version=1.0.0
author=posit-quantize
maintainer=posit-quantize
sentence=The neural network {0}.
paragraph=Compiled by posit-quantize for {1}.
category=Data Processing
url=
architectures=*
includes={0}.h
)";

/// What boards give as `build.mcu`, which names the folder of an archive.
static std::vector<std::string> listArduinoMcus(const codegen::Target &target) {
  if (!Triple(target.triple).isRISCV())
    return target.cpu == "cortex-m7"
               ? std::vector<std::string>{target.cpu, "imxrt1062"}
               : std::vector{target.cpu};
  if (hasFeature(target, "f"))
    return {"esp32p4"};
  std::vector<std::string> mcus = {"esp32c5", "esp32c6", "esp32h2", "rv32imac"};
  if (!hasFeature(target, "a"))
    append_values(mcus, "esp32c2", "esp32c3");
  return mcus;
}

static PackageFiles emitArduino(const CompiledModel &model) {
  const std::string example = model.name + "_example";
  PackageFiles files{
      {{"library.properties",
        formatv(libraryProperties, model.name, model.target.name)},
       {formatv("examples/{0}/{0}.ino", example),
        emitSketch(model, SketchEntry::SetupAndLoop)}},
      "src",
      {"src"}};
  if (model.target.isSource)
    return files;
  files.texts["library.properties"] += "precompiled=true\n";
  files.libraryFolders.clear();
  for (const std::string &mcu : listArduinoMcus(model.target))
    files.libraryFolders.push_back("src/" + mcu);
  return files;
}

static constexpr const char *libraryJson = R"({{
  "name": "{0}",
  "version": "1.0.0",
  "description": "The neural network {0}, compiled by posit-quantize for {1}.",
  "keywords": ["neural network"],
  "frameworks": "*",
  "platforms": "*",
  "headers": "{0}.h"{2}
}
)";

static constexpr const char *linkFlags = R"(,
  "build": {{"flags": ["-Larchive", "-l{0}"]})";

static PackageFiles emitPlatformIo(const CompiledModel &model) {
  const bool isSource = model.target.isSource;
  return {{{"library.json",
            formatv(libraryJson, model.name, model.target.name,
                    isSource ? "" : formatv(linkFlags, model.name).str())},
           {"examples/arduino/main.cpp",
            "#include <Arduino.h>\n\n" +
                emitSketch(model, SketchEntry::SetupAndLoop)},
           {"examples/plain/main.c", emitSketch(model, SketchEntry::Main)}},
          "include",
          {isSource ? "src" : "archive"}};
}

static constexpr const char *zephyrModule = R"(name: {0}_model
build:
  cmake: .
  kconfig: Kconfig
samples:
  - samples
)";

static constexpr const char *zephyrKconfig = R"(config {1}_MODEL
	bool "The neural network {0}"
	default y{2}
)";

static constexpr const char *zephyrLibrary = R"(if(CONFIG_{0}_MODEL)
  zephyr_include_directories(include)
  {1}
endif()
)";

static constexpr const char *zephyrSample =
    R"(cmake_minimum_required(VERSION 3.20)

list(APPEND EXTRA_ZEPHYR_MODULES ${{CMAKE_CURRENT_SOURCE_DIR}/../..)
find_package(Zephyr REQUIRED HINTS $ENV{{ZEPHYR_BASE})
project({0}_example C)

target_sources(app PRIVATE src/main.c)
)";

static PackageFiles emitZephyr(const CompiledModel &model) {
  const codegen::Target &target = model.target;
  const std::string &name = model.name;
  const std::string upper = StringRef(name).upper();
  const std::string sample = "samples/" + name + "_example/";
  // Zephyr leaves the FPU and MVE off unless it is asked.
  const bool needsFpu =
      !target.isSource && (!target.usesPositArithmetic() ||
                           (target.floatAbi && hasFeature(target, "mve")));
  const std::string library =
      target.isSource ? formatv("zephyr_library_named({0}_model)\n"
                                "  zephyr_library_sources(src/{0}.c)",
                                name)
                            .str()
                      : formatv("zephyr_library_import({0}_model "
                                "${{CMAKE_CURRENT_SOURCE_DIR}/src/lib{0}.a)",
                                name)
                            .str();
  return {{{"zephyr/module.yml", formatv(zephyrModule, name)},
           {"Kconfig", formatv(zephyrKconfig, name, upper,
                               needsFpu ? "\n\tselect FPU" : "")},
           {"CMakeLists.txt", formatv(zephyrLibrary, upper, library)},
           {sample + "CMakeLists.txt", formatv(zephyrSample, name)},
           {sample + "prj.conf",
            "CONFIG_REQUIRES_FLOAT_PRINTF=y\nCONFIG_MAIN_STACK_SIZE=4096\n"},
           {sample + "src/main.c", emitSketch(model, SketchEntry::Main)}},
          "include",
          {"src"}};
}

static constexpr const char *idfSource =
    R"(idf_component_register(SRCS src/{0}.c INCLUDE_DIRS include)
)";

static constexpr const char *idfArchive =
    R"(idf_component_register(INCLUDE_DIRS include)
add_prebuilt_library({0}_model src/lib{0}.a)
target_link_libraries(${{COMPONENT_LIB} INTERFACE {0}_model)
)";

static constexpr const char *idfManifest = R"(version: "1.0.0"
description: The neural network {0}, compiled by posit-quantize for {1}.
)";

static constexpr const char *idfProject =
    R"(cmake_minimum_required(VERSION 3.16)

set(EXTRA_COMPONENT_DIRS ${{CMAKE_CURRENT_SOURCE_DIR}/../..)
include($ENV{{IDF_PATH}/tools/cmake/project.cmake)
project({0}_example)
)";

static PackageFiles emitEspIdf(const CompiledModel &model) {
  const std::string &name = model.name;
  const std::string example = "examples/" + name + "_example/";
  return {{{"CMakeLists.txt",
            formatv(model.target.isSource ? idfSource : idfArchive, name)},
           {"idf_component.yml", formatv(idfManifest, name, model.target.name)},
           {example + "CMakeLists.txt", formatv(idfProject, name)},
           {example + "main/CMakeLists.txt",
            "idf_component_register(SRCS main.c)\n"},
           {example + "main/main.c", emitSketch(model, SketchEntry::AppMain)}},
          "include",
          {"src"}};
}

static constexpr const char *cmakeProject =
    R"(cmake_minimum_required(VERSION 3.16)
project({0} C)

{1}
target_include_directories({0}_model INTERFACE ${{CMAKE_CURRENT_SOURCE_DIR}/include)
add_library({0}::{0} ALIAS {0}_model)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_executable({0}_example example/main.c)
  target_link_libraries({0}_example PRIVATE {0}::{0})
endif()
)";

static constexpr const char *cmakeSource =
    R"(add_library({0}_model STATIC src/{0}.c)
target_compile_features({0}_model PUBLIC c_std_99)
target_include_directories({0}_model PRIVATE include))";

static constexpr const char *cmakeArchive =
    R"(add_library({0}_model INTERFACE)
target_link_libraries({0}_model INTERFACE ${{CMAKE_CURRENT_SOURCE_DIR}/src/{1}))";

static PackageFiles emitCMake(const CompiledModel &model) {
  const std::string library =
      model.target.isSource
          ? formatv(cmakeSource, model.name).str()
          : formatv(cmakeArchive, model.name, join(listLinkOptions(model), " "))
                .str();
  return {{{"CMakeLists.txt", formatv(cmakeProject, model.name, library)},
           {"example/main.c", emitSketch(model, SketchEntry::Main)}},
          "include",
          {"src"}};
}

PackageFiles codegen::emitPackage(Package package, const CompiledModel &model) {
  constexpr std::array emitters = {emitArduino, emitPlatformIo, emitZephyr,
                                   emitEspIdf, emitCMake};
  return emitters[to_underlying(package)](model);
}
