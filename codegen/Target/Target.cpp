//===- Target.cpp - The machines that we compile for ----------------------===//

#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"

#include <vector>

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr int64_t kibibyte = 1024;

static constexpr int64_t prefetchBytes = 2 * kibibyte;

static constexpr VectorIsa avx512 = {
    .registerBytes = 64,
    .byteLookup = "llvm.x86.avx512.pshuf.b.512",
    .integerDot = DotProduct::Pairs,
    .dotIntrinsic = "llvm.x86.avx512.pmaddw.d.512",
    .integerTile = {16, 4, 24},
    .floatTile = {16, 4, 24},
    .depthwiseTile = {16, 2, 16},
    .prefetchBytes = prefetchBytes,
    .bandBytes = 384 * kibibyte,
    .bandPositions = 384,
};

static constexpr VectorIsa avx512Vnni = [] {
  VectorIsa isa = avx512;
  isa.wideByteLookup = "llvm.x86.avx512.vpermi2var.qi.512";
  isa.integerDot = DotProduct::AddedPairs;
  isa.dotIntrinsic = "llvm.x86.avx512.vpdpwssd.512";
  return isa;
}();

static constexpr VectorIsa avx2 = {
    .registerBytes = 32,
    .byteLookup = "llvm.x86.avx2.pshuf.b",
    .integerDot = DotProduct::Pairs,
    .dotIntrinsic = "llvm.x86.avx2.pmadd.wd",
    .integerTile = {8, 2, 12},
    .floatTile = {8, 2, 12},
    .depthwiseTile = {8, 2, 12},
    .prefetchBytes = prefetchBytes,
    .bandBytes = 256 * kibibyte,
    .bandPositions = 384,
};

static constexpr VectorIsa sse4 = {
    .registerBytes = 16,
    .hasFma = false,
    .byteLookup = "llvm.x86.ssse3.pshuf.b.128",
    .integerDot = DotProduct::Pairs,
    .dotIntrinsic = "llvm.x86.sse2.pmadd.wd",
    .integerTile = {4, 2, 12},
    .floatTile = {4, 2, 12},
    .depthwiseTile = {4, 2, 12},
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

/// Eight int16 widen into a pair of registers, by smlal and smlal2.
static constexpr VectorIsa neon = {
    .registerBytes = 16,
    .byteLookup = "llvm.aarch64.neon.tbl1",
    .integerTile = {8, 2, 10},
    .floatTile = {8, 2, 10},
    .depthwiseTile = {8, 1, 8},
    .unrolledSteps = 4,
    .multipliesByLane = true,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

/// Vectors have fixed lengths that fit the least VLEN, so any VLEN runs them.
static constexpr VectorIsa rvv = {
    .registerBytes = 16,
    .hasGather = true,
    .integerTile = {16, 1, 6},
    .floatTile = {16, 1, 6},
    .depthwiseTile = {16, 1, 4},
    .unrolledSteps = 2,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

// A microcontroller's RAM is scarce, and it has no cache to fill.
static constexpr int64_t smallBandBytes = 6 * kibibyte;
static constexpr int64_t smallBandPositions = 64;

static constexpr VectorIsa riscvScalar = {
    .registerBytes = 4,
    .integerTile = {1, 4, 16},
    .floatTile = {1, 4, 16},
    .depthwiseTile = {1, 4, 12},
    .unrolledSteps = 4,
    .bandBytes = smallBandBytes,
    .bandPositions = smallBandPositions,
};

/// Thumb has 14 registers for sums, operands and addresses together.
static constexpr VectorIsa thumb = {
    .registerBytes = 4,
    .integerTile = {1, 2, 4},
    .floatTile = {1, 4, 16},
    .depthwiseTile = {1, 2, 4},
    .unrolledSteps = 4,
    .bandBytes = smallBandBytes,
    .bandPositions = smallBandPositions,
};

static constexpr VectorIsa thumbDsp = [] {
  VectorIsa isa = thumb;
  isa.integerDot = DotProduct::WordPair;
  isa.dotIntrinsic = "llvm.arm.smlad";
  return isa;
}();

/// There are eight vector registers, and vmlava sums into even scalar ones.
static constexpr VectorIsa mve = {
    .registerBytes = 16,
    .hasGather = true,
    .integerDot = DotProduct::Register,
    .integerTile = {1, 2, 6},
    .floatTile = {4, 2, 6},
    .depthwiseTile = {4, 2, 4},
    .bandBytes = 2 * smallBandBytes,
    .bandPositions = smallBandPositions,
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

static Target describeVnni() {
  Target target =
      describeX86("x86-64-v4", "+avx512vnni,+avx512vbmi", avx512Vnni);
  target.name += "-vnni";
  return target;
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
          .isa = &riscvScalar,
          .emulator = {"qemu-system-riscv32", "virt", "rv32,f=false,d=false"},
          .positUnit = unit};
}

static Target describePhee(StringRef name, unsigned width) {
  return describeRv32(name, PositUnit{{width, 2}, xposit::Encoding::Phee});
}

/// A row's FPU, OS, pointer width and ABI follow from its triple and features.
/// `host` is the first row that this machine can run.
ArrayRef<Target> Target::getTable() {
  static const std::vector<Target> table = {
      describeVnni(),
      describeX86("x86-64-v4", "", avx512),
      describeX86("x86-64-v3", "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+movbe",
                  avx2),
      describeX86("x86-64-v2", "+ssse3,+sse4.2,+popcnt", sse4),
      {.name = "aarch64",
       .triple = "aarch64-unknown-linux-gnu",
       .cpu = "generic",
       .features = "+neon",
       .isa = &neon,
       .emulator = {"qemu-aarch64", "", ""}},
      {.name = "rv64gcv",
       .triple = "riscv64-unknown-linux-gnu",
       .cpu = "generic-rv64",
       .features = "+m,+a,+f,+d,+c,+v",
       .isa = &rvv,
       .emulator = {"qemu-riscv64", "", "rv64,v=true,vlen=128,vext_spec=v1.0"}},
      describeRv32("rv32imc"),
      describeCortexM("cortex-m3", "thumbv7m", thumb, "mps2-an385"),
      describeCortexM("cortex-m4", "thumbv7em", thumbDsp, "mps2-an386"),
      describeCortexM("cortex-m55", "thumbv8.1m.main", mve, "mps3-an547"),
      describePhee("phee-p8", 8),
      describePhee("phee-p16", 16),
      describePhee("phee-p32", 32),
      {.name = "percival",
       .triple = "riscv64-unknown-unknown-elf",
       .cpu = "generic-rv64",
       // Its makers' firmware is RV64GC, and so lp64d.
       .features = "+m,+a,+f,+d,+c",
       .isa = &riscvScalar,
       .emulator = {"qemu-system-riscv64", "virt", "rv64,f=false,d=false"},
       .positUnit = PositUnit{{32, 2}, xposit::Encoding::Percival}},
  };
  return table;
}
