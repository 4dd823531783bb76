//===- Target.cpp - The machines that we compile for ----------------------===//

#include "codegen/Target.h"
#include "codegen/VectorIsa.h"

#include <vector>

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr int64_t kibibyte = 1024;

static constexpr VectorIsa avx2 = {
    .registerBytes = 32,
    .accumulators = 12,
    .hasFma = true,
    .pairDot = "llvm.x86.avx2.pmadd.wd",
    .byteLookup = "llvm.x86.avx2.pshuf.b",
    .bandBytes = 256 * kibibyte,
    .bandPositions = 384,
};

static constexpr VectorIsa sse4 = {
    .registerBytes = 16,
    .accumulators = 12,
    .hasFma = false,
    .pairDot = "llvm.x86.sse2.pmadd.wd",
    .byteLookup = "llvm.x86.ssse3.pshuf.b.128",
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

static constexpr VectorIsa vector128 = {
    .registerBytes = 16,
    .accumulators = 16,
    .hasFma = true,
    .pairDot = "",
    .byteLookup = "",
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

static constexpr VectorIsa scalar = {
    .registerBytes = 4,
    .accumulators = 8,
    .hasFma = true,
    .pairDot = "",
    .byteLookup = "",
    .bandBytes = 4 * kibibyte,
    .bandPositions = 32,
};

static Target describeX86(StringRef level, StringRef features,
                          const VectorIsa &isa) {
  return {.name = level.str(),
          .triple = "x86_64-unknown-linux-gnu",
          .cpu = level.str(),
          .features = features.str(),
          .isa = &isa,
          .emulator = {"qemu-x86_64", "", "max"}};
}

static Target describeCortexM(StringRef cpu, StringRef architecture,
                              const VectorIsa &isa, StringRef board) {
  return {.name = cpu.str(),
          .triple = (architecture + "-unknown-none-eabi").str(),
          .cpu = cpu.str(),
          .features = "",
          .isa = &isa,
          .emulator = {"qemu-system-arm", board, ""}};
}

static Target describeRv32(StringRef name,
                           std::optional<PositUnit> unit = std::nullopt) {
  return {.name = name.str(),
          .triple = "riscv32-unknown-unknown-elf",
          .cpu = "generic-rv32",
          .features = "+m,+c",
          .isa = &scalar,
          .emulator = {"qemu-system-riscv32", "virt", "rv32,f=false,d=false"},
          .positUnit = unit};
}

static Target describePhee(StringRef name, unsigned width) {
  return describeRv32(name, PositUnit{{width, 2}, PositUnit::Encoding::Phee});
}

/// A row's FPU, OS, pointer width and ABI follow from its triple and features.
/// `host` is the first row that this machine can run.
ArrayRef<Target> Target::getTable() {
  static const std::vector<Target> table = {
      describeX86("x86-64-v3", "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+movbe",
                  avx2),
      describeX86("x86-64-v2", "+ssse3,+sse4.2,+popcnt", sse4),
      {.name = "aarch64",
       .triple = "aarch64-unknown-linux-gnu",
       .cpu = "generic",
       .features = "+neon",
       .isa = &vector128,
       .emulator = {"qemu-aarch64", "", ""}},
      {.name = "rv64gcv",
       .triple = "riscv64-unknown-linux-gnu",
       .cpu = "generic-rv64",
       .features = "+m,+a,+f,+d,+c,+v",
       .isa = &vector128,
       .emulator = {"qemu-riscv64", "", "rv64,v=true,vlen=128,vext_spec=v1.0"}},
      describeRv32("rv32imc"),
      describeCortexM("cortex-m3", "thumbv7m", scalar, "mps2-an385"),
      describeCortexM("cortex-m4", "thumbv7em", scalar, "mps2-an386"),
      describeCortexM("cortex-m55", "thumbv8.1m.main", scalar, "mps3-an547"),
      describePhee("phee-p8", 8),
      describePhee("phee-p16", 16),
      describePhee("phee-p32", 32),
      {.name = "percival",
       .triple = "riscv64-unknown-unknown-elf",
       .cpu = "generic-rv64",
       .features = "+m,+a,+c",
       .isa = &scalar,
       .emulator = {"qemu-system-riscv64", "virt", "rv64,f=false,d=false"},
       .positUnit = PositUnit{{32, 2}, PositUnit::Encoding::Percival}},
  };
  return table;
}
