//===- ObjectUsage.h - The flash and stack that entry points need ---------===//

#ifndef PQ_CODEGEN_OBJECT_OBJECTUSAGE_H
#define PQ_CODEGEN_OBJECT_OBJECTUSAGE_H

#include "codegen/Target/Target.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"

#include <set>

namespace llvm::object {
class ELFObjectFileBase;
class ObjectFile;
} // namespace llvm::object

namespace pq::codegen {

/// Follows relocations from section to section, as a linker does that drops
/// what is unused. An ELF object needs function sections and `.stack_sizes`. In
/// any other, an entry point is taken to need it all, and no stack is known.
class ObjectUsage {
public:
  static llvm::Expected<ObjectUsage> read(llvm::StringRef object,
                                          const Target &target);

  bool defines(llvm::StringRef symbol) const {
    return symbols.contains(symbol);
  }

  /// The code and constants that `functions` need together.
  int64_t countBytes(llvm::ArrayRef<std::string> functions) const;

  /// What `function` needs beyond the sections in `counted`, which it extends.
  int64_t countNewBytes(llvm::StringRef function,
                        llvm::DenseSet<size_t> &counted) const;

  /// The most stack that a call can use, not counting functions from outside.
  /// Absent if that depends on the core, as on its length of vectors.
  std::optional<int64_t> findWorstStack(llvm::StringRef function) const;

private:
  struct Section {
    int64_t bytes = 0;
    bool isCode = false;
    std::optional<int64_t> frameBytes;
    std::set<size_t> needs;
  };

  void readWhole(const llvm::object::ObjectFile &file);
  void readSections(const llvm::object::ELFObjectFileBase &file);
  void readSymbols(const llvm::object::ELFObjectFileBase &file);
  std::optional<int64_t> findWorstStack(size_t section, size_t depth) const;

  std::vector<Section> sections;
  llvm::StringMap<size_t> symbols;
  /// What a frame takes beyond LLVM's size of it, and what a leaf does.
  int64_t frameOverhead = 0;
  int64_t redZoneBytes = 0;
  bool hasScalableFrames = false;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_OBJECTUSAGE_H
