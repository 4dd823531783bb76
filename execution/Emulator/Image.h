//===- Image.h - A library, linked with the harness -----------------------===//

#ifndef PQ_EXECUTION_EMULATOR_IMAGE_H
#define PQ_EXECUTION_EMULATOR_IMAGE_H

#include "codegen/Library/Board.h"
#include "support/Host/Host.h"

#include <map>

namespace pq::execution {

/// An ELF file that QEMU can start.
class Image {
public:
  /// Besides those of the harness and the library, it has the symbols
  /// `harnessWorkspace`, and `harnessCodeBegin` and `harnessCodeEnd` around the
  /// library's code.
  static llvm::Expected<Image> link(llvm::StringRef archivePath,
                                    const codegen::Target &target,
                                    const codegen::Board &board,
                                    uint64_t workspaceBytes,
                                    uint64_t stackBytes);

  const Descriptor &getFile() const { return file; }

  /// A function's address has Arm's Thumb bit.
  llvm::Expected<uint64_t> lookup(const llvm::Twine &symbol) const;

  /// Names the function at `address`, if there is one.
  std::string describe(uint64_t address) const;

private:
  llvm::Error readSymbols(llvm::StringRef elf);

  Descriptor file;
  std::map<std::string, codegen::MemoryRegion> symbols;
};

} // namespace pq::execution

#endif // PQ_EXECUTION_EMULATOR_IMAGE_H
