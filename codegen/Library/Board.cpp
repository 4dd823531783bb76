//===- Board.cpp - The machines that QEMU offers for our targets ----------===//

#include "codegen/Library/Board.h"

#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pq::codegen;

static constexpr uint64_t mebibyte = 1 << 20;

static constexpr MemoryRegion mps2Psram = {0x2100'0000, 16 * mebibyte};
static constexpr MemoryRegion mps3Ddr = {0x6000'0000, 1024 * mebibyte};
/// QEMU puts a device tree at the end of the 1 GiB.
static constexpr MemoryRegion virtRam = {0x8000'1000, 1000 * mebibyte};
static constexpr MemoryRegion userSpace = {0x80'0000, 2000 * mebibyte};

static constexpr std::array<Board, 7> boards = {{
    {"qemu-system-arm", "mps2-an385", "qemu-system-arm", "arm", "cortex-m", 0,
     mps2Psram},
    {"qemu-system-arm", "mps2-an386", "qemu-system-arm", "arm", "cortex-m", 0,
     mps2Psram},
    {"qemu-system-arm", "mps3-an547", "qemu-system-arm", "arm", "cortex-m", 0,
     mps3Ddr},
    {"qemu-system-riscv32", "virt", "qemu-system-misc", "rv32", "riscv",
     0x8000'0000, virtRam},
    {"qemu-system-riscv64", "virt", "qemu-system-misc", "rv64", "riscv",
     0x8000'0000, virtRam},
    {"qemu-aarch64", "", "qemu-user", "aarch64-linux", "", 0, userSpace},
    {"qemu-riscv64", "", "qemu-user", "rv64-linux", "", 0, userSpace},
}};

static bool isCortexM(const pq::codegen::Target &target) {
  const Triple triple(target.triple);
  const ARM::ArchKind own = ARM::parseCPUArch(target.cpu);
  return ARM::parseArchProfile(own == ARM::ArchKind::INVALID
                                   ? triple.getArchName()
                                   : ARM::getArchName(own)) ==
         ARM::ProfileKind::M;
}

const Board *Board::find(const Target &target) {
  for (const Board &board : boards)
    if (board.program == target.emulator.program &&
        board.machine == target.emulator.machine)
      return board.family != "arm" || isCortexM(target) ? &board : nullptr;
  return nullptr;
}

std::vector<std::string> Board::getCommand(const Target &target) const {
  std::vector<std::string> words = {program.str()};
  auto add = [&](std::initializer_list<StringRef> more) {
    for (StringRef word : more)
      words.push_back(word.str());
  };
  // The rows for bare RISC-V have no FPU, but --features may add one.
  const bool needsFpu = !target.usesPositArithmetic();
  if (!target.emulator.cpu.empty() && !(isBareMetal() && needsFpu))
    add({"-cpu", target.emulator.cpu});
  if (!isBareMetal())
    return words;

  add({"-M", machine});
  if (machine == "virt")
    add({"-m", "1G", "-bios", "none"});
  // QEMU's switch for the FPU turns MVE off as well.
  const bool usesMve =
      machine == "mps3-an547" && target.floatAbi != FloatAbi::Soft;
  if (family == "arm" && !needsFpu && !usesMve)
    add({"-global", "armv7m.vfp=false"});
  add({"-display", "none", "-monitor", "none", "-serial", "none", "-nic",
       "none", "-semihosting-config", "enable=on,target=native", "-kernel"});
  return words;
}
