//===- Target.cpp - The machines that we compile for ----------------------===//

#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"

#include <array>
#include <vector>

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr int64_t kibibyte = 1024;

static constexpr int64_t prefetchBytes = 2 * kibibyte;

using Form = DotProduct::Form;

// Costs on x86 are from timing. The others are ratios of instruction counts in
// QEMU, for a 3 x 3 convolution of 32 channels with posit<16,1> and with
// posit<8,0>, and for elements a depthwise one. Those marked "assumed" are
// copied from a similar machine.

static constexpr DotProduct floats(TileLimits dense, TileLimits depthwise,
                                   double cost, double elementCost) {
  constexpr ScalarType f32 = {32, /*isFloat=*/true};
  return {.name = "fma",
          .form = Form::Fma,
          .input = f32,
          .weight = f32,
          .sum = f32,
          .denseTile = dense,
          .depthwiseTile = depthwise,
          .cost = cost,
          .elementCost = elementCost};
}

static constexpr DotProduct limbs(TileLimits tile, double cost,
                                  double elementCost) {
  return {.name = "quire",
          .form = Form::Widening,
          .input = {32},
          .weight = {32},
          .sum = {64},
          .denseTile = tile,
          .depthwiseTile = tile,
          .cost = cost,
          .elementCost = elementCost};
}

/// One product for each sum.
static constexpr DotProduct widening(StringRef name,
                                     std::optional<TileLimits> dense,
                                     TileLimits depthwise, double cost = 1) {
  return {.name = name,
          .form = Form::Widening,
          .denseTile = dense,
          .depthwiseTile = depthwise,
          .cost = cost};
}

/// Two products for each sum.
static constexpr DotProduct pairs(StringRef name, Form form,
                                  StringRef intrinsic, TileLimits dense,
                                  TileLimits depthwise) {
  return {.name = name,
          .form = form,
          .intrinsic = intrinsic,
          .depth = 2,
          .denseTile = dense,
          .depthwiseTile = depthwise,
          .suitsWinograd = true};
}

static constexpr DotProduct withWinograd(DotProduct dot) {
  dot.suitsWinograd = true;
  return dot;
}

/// Four products of bytes for each sum. The weights are signed.
static constexpr DotProduct quads(StringRef name, StringRef intrinsic,
                                  bool hasUnsignedInputs, TileLimits tile,
                                  double cost) {
  return {.name = name,
          .form = Form::LaneDotAdd,
          .intrinsic = intrinsic,
          .input = {.bits = 8, .isUnsigned = hasUnsignedInputs},
          .weight = {8},
          .depth = 4,
          .denseTile = tile,
          .cost = cost};
}

static constexpr std::array avx512Products = {
    pairs("pmaddwd", Form::LaneDot, "llvm.x86.avx512.pmaddw.d.512", {16, 4, 24},
          {16, 2, 16}),
    floats({16, 4, 24}, {16, 2, 16}, 2, 8),
    limbs({16, 1, 4}, 12, 1100), // assumed
};

static constexpr VectorIsa avx512 = {
    .registerBytes = 64,
    .byteLookup = "llvm.x86.avx512.pshuf.b.512",
    .dotProducts = avx512Products,
    .multipliesEvenLanes = true,
    .prefetchBytes = prefetchBytes,
    .streamedByteCost = 11,
    .bandBytes = 384 * kibibyte,
    .bandPositions = 384,
};

static constexpr std::array vnniProducts = {
    quads("vpdpbusd", "llvm.x86.avx512.vpdpbusd.512", true, {16, 4, 24}, 0.5),
    pairs("vpdpwssd", Form::LaneDotAdd, "llvm.x86.avx512.vpdpwssd.512",
          {16, 4, 24}, {16, 2, 16}),
    floats({16, 4, 24}, {16, 2, 16}, 2, 8),
    limbs({16, 1, 4}, 12, 1100), // assumed
};

static constexpr VectorIsa avx512Vnni = [] {
  VectorIsa isa = avx512;
  isa.wideByteLookup = "llvm.x86.avx512.vpermi2var.qi.512";
  isa.wordLookup = "llvm.x86.avx512.permvar.hi.512";
  isa.dotProducts = vnniProducts;
  return isa;
}();

static constexpr std::array avx2Products = {
    pairs("pmaddwd", Form::LaneDot, "llvm.x86.avx2.pmadd.wd", {8, 2, 12},
          {8, 2, 12}),
    floats({8, 2, 12}, {8, 2, 12}, 2, 8),
    limbs({8, 1, 4}, 12, 1100), // assumed
};

static constexpr VectorIsa avx2 = {
    .registerBytes = 32,
    .byteLookup = "llvm.x86.avx2.pshuf.b",
    .dotProducts = avx2Products,
    .multipliesEvenLanes = true,
    .prefetchBytes = prefetchBytes,
    .bandBytes = 256 * kibibyte,
    .bandPositions = 384,
};

static constexpr std::array avxVnniProducts = {
    quads("vpdpbusd", "llvm.x86.avx512.vpdpbusd.256", true, {8, 2, 12}, 0.5),
    pairs("vpdpwssd", Form::LaneDotAdd, "llvm.x86.avx512.vpdpwssd.256",
          {8, 2, 12}, {8, 2, 12}),
    floats({8, 2, 12}, {8, 2, 12}, 2, 8),
    limbs({8, 1, 4}, 12, 1100), // assumed
};

static constexpr VectorIsa withProducts(VectorIsa isa,
                                        ArrayRef<DotProduct> products) {
  isa.dotProducts = products;
  return isa;
}

static constexpr VectorIsa avxVnni = withProducts(avx2, avxVnniProducts);

static constexpr std::array sse4Products = {
    pairs("pmaddwd", Form::LaneDot, "llvm.x86.sse2.pmadd.wd", {4, 2, 12},
          {4, 2, 12}),
    floats({4, 2, 12}, {4, 2, 12}, 2, 8),
    limbs({4, 1, 4}, 12, 1100), // assumed
};

static constexpr VectorIsa sse4 = {
    .registerBytes = 16,
    .hasFma = false,
    .byteLookup = "llvm.x86.ssse3.pshuf.b.128",
    .dotProducts = sse4Products,
    .multipliesEvenLanes = true,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

/// Its costs are those of SSE4, to which an engine on x86 turns it.
static constexpr std::array wasmProducts = {
    pairs("dot_i16x8", Form::LaneDot, "llvm.wasm.dot", {4, 2, 8}, {4, 2, 8}),
    floats({4, 2, 8}, {4, 2, 8}, 2, 8),
    limbs({4, 1, 4}, 12, 1100),
};

static constexpr VectorIsa simd128 = {
    .registerBytes = 16,
    .hasFma = false,
    .byteLookup = "llvm.wasm.swizzle",
    .dotProducts = wasmProducts,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

/// Eight int16 widen into a pair of registers, by smlal and smlal2.
static constexpr std::array neonProducts = {
    withWinograd(widening("smlal", TileLimits{8, 2, 10}, {8, 1, 8})),
    floats({8, 2, 10}, {8, 1, 8}, 1.1, 8),
    limbs({4, 1, 4}, 12, 1100),
};

static constexpr VectorIsa neon = {
    .registerBytes = 16,
    .byteLookup = "llvm.aarch64.neon.tbl1",
    .dotProducts = neonProducts,
    .groupedRegisters = 2,
    .unrolledSteps = 4,
    .multipliesByLane = true,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

/// These cores have two pipes for floats and for dot products, but one for
/// smlal. The costs are from llvm-mca.
static constexpr std::array dotprodProducts = {
    quads("sdot", "llvm.aarch64.neon.sdot", false, {4, 4, 20}, 0.15),
    neonProducts[0], floats({8, 2, 10}, {8, 1, 8}, 0.55, 5), neonProducts[2]};

static constexpr VectorIsa dotprod = withProducts(neon, dotprodProducts);

static constexpr std::array i8mmProducts = {
    DotProduct{.name = "smmla",
               .form = Form::MatrixAdd,
               .intrinsic = "llvm.aarch64.neon.smmla",
               .input = {8},
               .weight = {8},
               .depth = 8,
               .denseTile = TileLimits{4, 4, 16},
               .needsAlignedSteps = true,
               .cost = 0.09},
    dotprodProducts[0], dotprodProducts[1], dotprodProducts[2],
    dotprodProducts[3]};

static constexpr VectorIsa i8mm = withProducts(neon, i8mmProducts);

/// With 16 registers, LLVM would spill from an unrolled loop.
static constexpr std::array neon32Products = {
    withWinograd(widening("vmlal", TileLimits{8, 1, 4}, {8, 1, 4})),
    floats({8, 1, 4}, {8, 1, 4}, 2, 8), // assumed
    limbs({4, 1, 2}, 12, 1100),         // assumed
};

static constexpr VectorIsa neon32 = {
    .registerBytes = 16,
    .byteLookup = "llvm.arm.neon.vtbl2",
    .looksUpHalves = true,
    .dotProducts = neon32Products,
    .groupedRegisters = 2,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

template <int64_t vlen>
static constexpr std::array rvvProducts = {
    withWinograd(
        widening("vwmacc", TileLimits{vlen / 8, 1, 6}, {vlen / 8, 1, 4})),
    floats({vlen / 8, 1, 6}, {vlen / 8, 1, 4}, 1.1, 7),
    limbs({vlen / 32, 1, 4}, 14, 1700),
};

/// Vectors have fixed lengths, which fill this VLEN. A greater one runs them
/// too.
template <int64_t vlen>
static constexpr VectorIsa rvv = {
    .registerBytes = vlen / CHAR_BIT,
    .hasGather = true,
    .dotProducts = rvvProducts<vlen>,
    .groupedRegisters = 4,
    .unrolledSteps = 2,
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

// A microcontroller's RAM is scarce, and it has no cache to fill.
static constexpr int64_t smallBandBytes = 6 * kibibyte;
static constexpr int64_t smallBandPositions = 64;

// Their costs are ratios of the instructions in the rows' loops.

static constexpr VectorIsa describeScalarCore(ArrayRef<DotProduct> products,
                                              double decodingCost) {
  return {.registerBytes = 4,
          .dotProducts = products,
          .unrolledSteps = 4,
          .prefersDepthwiseCounts = true,
          .decodingCost = decodingCost,
          .bandBytes = smallBandBytes,
          .bandPositions = smallBandPositions};
}

/// The same instruction for dense layers, after a load that widens a byte.
static constexpr DotProduct withByteWeights(DotProduct dot, StringRef name) {
  dot.name = name;
  dot.weight.bits = CHAR_BIT;
  dot.depthwiseTile = std::optional<TileLimits>();
  return dot;
}

static constexpr DotProduct riscvMul =
    widening("mul", TileLimits{1, 4, 16, 4, 8}, {1, 4, 12, 3});
static constexpr std::array riscvProducts = {
    riscvMul,
    withByteWeights(riscvMul, "lb.mul"),
    floats({1, 4, 16}, {1, 4, 12}, 2.1, 17), // assumed
    limbs({1, 1, 2}, 21, 530),
};

static constexpr VectorIsa riscvScalar = describeScalarCore(riscvProducts, 2);

/// C has a fused multiply-add only in libm. GCC reorders the sums of an
/// unrolled loop, and spills them.
static constexpr VectorIsa anyCompiler = [] {
  VectorIsa isa = riscvScalar;
  isa.hasFma = false;
  isa.unrolledSteps = 1;
  return isa;
}();

/// Most instructions of Armv6-M reach only eight registers.
static constexpr DotProduct thumb1Muls = {
    .name = "ldrh.muls",
    .form = Form::Widening,
    .weight = {.bits = 16, .isUnsigned = true},
    .denseTile = TileLimits{1, 4, 4, 1}};
static constexpr std::array thumb1Products = {
    thumb1Muls,
    withByteWeights(thumb1Muls, "ldrb.muls"),
    widening("ldrsh.muls", std::nullopt, {1, 2, 2, 1}, 1.5),
    floats({1, 4, 4}, {1, 2, 2}, 2.1, 17), // no such core has an FPU
    limbs({1, 1, 1}, 25, 500),
};

static constexpr VectorIsa thumb1 = [] {
  VectorIsa isa = describeScalarCore(thumb1Products, 1.5);
  isa.unrolledSteps = 8;
  return isa;
}();

/// Thumb has 14 registers for sums, operands and addresses together.
static constexpr TileLimits thumbTile = {1, 2, 8, 3, 4};
static constexpr DotProduct thumbMla = widening("mla", thumbTile, thumbTile);
static constexpr std::array thumbProducts = {
    thumbMla,
    withByteWeights(thumbMla, "ldrsb.mla"),
    floats({1, 4, 16}, {1, 2, 4}, 2.1, 17), // assumed
    limbs({1, 1, 2}, 12, 420),
};

static constexpr VectorIsa thumb = describeScalarCore(thumbProducts, 2);

static constexpr std::array thumbDspProducts = {
    DotProduct{.name = "smlad",
               .form = Form::WordDotAdd,
               .intrinsic = "llvm.arm.smlad",
               .depth = 2,
               .denseTile = thumbTile},
    DotProduct{.name = "sxtb16.smlad",
               .form = Form::WordDotAdd,
               .intrinsic = "llvm.arm.smlad",
               .weight = {8},
               .depth = 4,
               .denseTile = TileLimits{1, 2, 4, 2, 4},
               .cost = 1.4},
    widening("smlabb", thumbTile, thumbTile, 2),
    floats({1, 4, 16}, {1, 2, 4}, 2.1, 17),
    limbs({1, 1, 2}, 23, 780),
};

static constexpr VectorIsa thumbDsp = describeScalarCore(thumbDspProducts, 4);

/// There are eight vector registers, and vmlava sums into even scalar ones.
static constexpr TileLimits mveTile = {1, 2, 6, 3, 4};
static constexpr DotProduct mveHalves = {.name = "vmlava.s16",
                                         .form = Form::Reduction,
                                         .intrinsic = "llvm.arm.mve.vmldava",
                                         .depth = 8,
                                         .denseTile = mveTile};
static constexpr std::array mveProducts = {
    DotProduct{.name = "vmlava.s8",
               .form = Form::Reduction,
               .intrinsic = mveHalves.intrinsic,
               .input = {8},
               .weight = {8},
               .depth = 16,
               .denseTile = mveTile,
               .cost = 0.5},
    mveHalves,
    withByteWeights(mveHalves, "vldrb.vmlava.s16"),
    widening("vmul", std::nullopt, {4, 2, 4}, 3.5),
    floats({4, 2, 6}, {4, 2, 4}, 4, 12),
    limbs({4, 1, 4}, 81, 1400),
};

/// It has gathers, but they take a cycle or more for each lane.
static constexpr VectorIsa mve = {
    .registerBytes = 16,
    .dotProducts = mveProducts,
    .unrolledSteps = 4,
    .straightSteps = 10,
    .countsLeadingZeros = true,
    .hasFewRegisters = true,
    .prefersDepthwiseCounts = true,
    .decodingCost = 8,
    .bandBytes = smallBandBytes,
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

static Target describeVnni(StringRef level, const Twine &features,
                           const VectorIsa &isa) {
  Target target = describeX86(level, features.str(), isa);
  target.name += "-vnni";
  return target;
}

static Target describeArm64(StringRef name, StringRef features,
                            const VectorIsa &isa) {
  return {.name = name.str(),
          .triple = "aarch64-unknown-linux-gnu",
          .cpu = "generic",
          .features = features.str(),
          .isa = &isa,
          .emulator = {"qemu-aarch64", "", ""}};
}

static Target describeRvv(StringRef suffix, StringRef features,
                          const VectorIsa &isa, StringRef emulatedCpu) {
  return {.name = ("rv64gcv" + suffix).str(),
          .triple = "riscv64-unknown-linux-gnu",
          .cpu = "generic-rv64",
          .features = ("+m,+a,+f,+d,+c,+v" + features).str(),
          .isa = &isa,
          .emulator = {"qemu-riscv64", "", emulatedCpu}};
}

static Target describeCortexM(StringRef cpu, StringRef architecture,
                              const VectorIsa &isa, StringRef board,
                              StringRef features = "") {
  return {.name = cpu.str(),
          .triple = (architecture + "-unknown-none-eabi").str(),
          .cpu = cpu.str(),
          .features = features.str(),
          .isa = &isa,
          .emulator = {"qemu-system-arm", board, ""}};
}

static Target describeRv32(StringRef name, StringRef features = "+m,+c",
                           std::optional<PositUnit> unit = std::nullopt) {
  return {.name = name.str(),
          .triple = "riscv32-unknown-unknown-elf",
          .cpu = "generic-rv32",
          .features = features.str(),
          .isa = &riscvScalar,
          .emulator = {"qemu-system-riscv32", "virt", "rv32,f=false,d=false"},
          .positUnit = unit};
}

static Target describePhee(StringRef name, unsigned width) {
  return describeRv32(name, "+m,+c",
                      PositUnit{{width, 2}, xposit::Encoding::Phee});
}

static Target describeC99() {
  Target target = describeRv32("c99", "+m,+c,+f");
  target.isa = &anyCompiler;
  target.emulator = {};
  target.isSource = true;
  return target;
}

/// A row's FPU, OS, pointer width and ABI follow from its triple and features.
/// `host` is the first row that this machine can run.
ArrayRef<Target> Target::getTable() {
  constexpr StringLiteral v3 = "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+movbe";
  static const std::vector<Target> table = {
      describeVnni("x86-64-v4", "+avx512vnni,+avx512vbmi", avx512Vnni),
      describeX86("x86-64-v4", "", avx512),
      describeVnni("x86-64-v3", v3 + ",+avxvnni", avxVnni),
      describeX86("x86-64-v3", v3, avx2),
      describeX86("x86-64-v2", "+ssse3,+sse4.2,+popcnt", sse4),
      describeArm64("aarch64-i8mm", "+neon,+dotprod,+i8mm", i8mm),
      describeArm64("aarch64-dotprod", "+neon,+dotprod", dotprod),
      describeArm64("aarch64", "+neon", neon),
      {.name = "armv7-neon",
       .triple = "armv7-unknown-linux-gnueabihf",
       .cpu = "cortex-a7",
       .features = "+neon,+vfp4",
       .isa = &neon32,
       .emulator = {"qemu-arm", "", ""}},
      describeRvv("", "", rvv<128>, "rv64,v=true,vlen=128,vext_spec=v1.0"),
      describeRvv("-zvl256b", ",+zvl256b", rvv<256>,
                  "rv64,v=true,vlen=256,vext_spec=v1.0"),
      describeRvv("-zvl512b", ",+zvl512b", rvv<512>,
                  "rv64,v=true,vlen=512,vext_spec=v1.0"),
      {.name = "macos-arm64",
       .triple = "arm64-apple-macosx11.0.0",
       .cpu = "apple-m1",
       .features = "+neon,+dotprod",
       .isa = &dotprod},
      {.name = "windows-x86-64",
       .triple = "x86_64-pc-windows-msvc",
       .cpu = "x86-64-v3",
       .features = v3.str(),
       .isa = &avx2,
       .emulator = {"wine", "", ""}},
      {.name = "android-arm64",
       .triple = "aarch64-unknown-linux-android21",
       .cpu = "generic",
       .features = "+neon",
       .isa = &neon,
       .emulator = {"qemu-aarch64", "", ""}},
      {.name = "wasm32",
       .triple = "wasm32-unknown-unknown",
       .cpu = "lime1",
       .features = "+simd128",
       .isa = &simd128,
       .emulator = {"node", "", ""}},
      describeRv32("rv32imc"),
      describeRv32("rv32imac", "+m,+a,+c"),
      describeCortexM("cortex-m0plus", "thumbv6m", thumb1, "microbit"),
      describeCortexM("cortex-m3", "thumbv7m", thumb, "mps2-an385"),
      describeCortexM("cortex-m4", "thumbv7em", thumbDsp, "mps2-an386"),
      // Many a Cortex-M7 has no doubles.
      describeCortexM("cortex-m7", "thumbv7em", thumbDsp, "mps2-an500",
                      "-fp64"),
      describeCortexM("cortex-m33", "thumbv8m.main", thumbDsp, "mps2-an505"),
      describeCortexM("cortex-m55", "thumbv8.1m.main", mve, "mps3-an547"),
      describeCortexM("cortex-m85", "thumbv8.1m.main", mve, "mps3-an547"),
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
      describeC99(),
  };
  return table;
}
