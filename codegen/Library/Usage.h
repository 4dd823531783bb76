//===- Usage.h - How a program uses a library -----------------------------===//

#ifndef PQ_CODEGEN_LIBRARY_USAGE_H
#define PQ_CODEGEN_LIBRARY_USAGE_H

#include <string>
#include <vector>

namespace pq::codegen {

struct CompiledModel;

using Words = std::vector<std::string>;

/// Its commands run in the output folder.
struct Usage {
  /// Those that a program needs, and what each is.
  std::vector<std::pair<std::string, std::string>> files;
  /// In C, or for the web in JavaScript.
  std::string call;
  /// Builds main.c with the library.
  Words link;
  /// Builds or shows the example.
  Words example;
  /// Whether the commands are for a Mac, and this machine is none.
  bool needsMac = false;

  /// The same command for the folder that holds `folder`.
  Words runFromOutside(Words command, std::string folder) const;
};

Usage describeUsage(const CompiledModel &model);

/// The static library, or the C file.
std::string getLinkedFile(const CompiledModel &model);

/// That file, and what else a link needs.
Words listLinkOptions(const CompiledModel &model);

/// Compiles the example.c of a system with a C library.
Words getExampleCommand(const CompiledModel &model);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_USAGE_H
