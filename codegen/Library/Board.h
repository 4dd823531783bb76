//===- Board.h - The machines that QEMU offers for our targets ------------===//

#ifndef PQ_CODEGEN_LIBRARY_BOARD_H
#define PQ_CODEGEN_LIBRARY_BOARD_H

#include "codegen/Target/Target.h"

#include <vector>

namespace pq::codegen {

struct MemoryRegion {
  uint64_t origin = 0;
  uint64_t bytes = 0;
};

struct Board {
  /// As in Target::emulator.
  llvm::StringRef program;
  llvm::StringRef machine;
  /// The Debian package that has `program`.
  llvm::StringRef package;
  /// The prefix of its objects in runtime/device, or else its whole harness.
  llvm::StringRef family;
  /// The stem of its start-up code there; empty in user mode.
  llvm::StringRef startup;
  /// The largest memory, in which the tool puts all but the vectors.
  MemoryRegion memory;
  /// For the example, which is laid out as on a microcontroller. The core
  /// starts from `flash`.
  MemoryRegion flash = {};
  MemoryRegion ram = {};

  /// Null if nothing can run the target's code.
  static const Board *find(const Target &target);

  bool isBareMetal() const { return !machine.empty(); }
  /// Whether it is Wine or Node, in which a harness loads the shared library.
  bool loadsLibrary() const { return memory.bytes == 0; }

  /// The program and its options. The path of an ELF file must come next.
  std::vector<std::string> getCommand(const Target &target) const;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_LIBRARY_BOARD_H
