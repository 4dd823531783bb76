//===- Packages.h - A library in a firmware framework's own form ----------===//

#ifndef PQ_CODEGEN_LIBRARY_PACKAGES_H
#define PQ_CODEGEN_LIBRARY_PACKAGES_H

#include "codegen/Target/Target.h"

#include "llvm/ADT/STLForwardCompat.h"

#include <array>
#include <map>
#include <vector>

namespace pq::codegen {

struct CompiledModel;

enum class Package : uint8_t { Arduino, PlatformIo, Zephyr, EspIdf, CMake };

/// As `--package` spells each, and as its folder is named.
inline constexpr std::array<llvm::StringLiteral, 5> packageNames = {
    "arduino", "platformio", "zephyr", "esp-idf", "cmake"};

inline llvm::StringRef toString(Package package) {
  return packageNames[llvm::to_underlying(package)];
}

/// Explains why that system could not use a library for `target`.
llvm::Error checkPackage(Package package, const Target &target);

/// Paths are within the package's own folder.
struct PackageFiles {
  std::map<std::string, std::string> texts;
  /// Where NAME.h goes, and where NAME.c or libNAME.a does.
  std::string headerFolder;
  std::vector<std::string> libraryFolders;
};

PackageFiles emitPackage(Package package, const CompiledModel &model);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_PACKAGES_H
