//===- X86Features.cpp - How an x86 processor reports its features --------===//

#include "codegen/Target/X86Features.h"

#include "llvm/IR/Function.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pq;
using codegen::CpuidWord;
using codegen::X86Feature;

static constexpr CpuidWord leaf1Ecx = {1, 0, CpuidWord::Ecx};
static constexpr CpuidWord leaf7Ebx = {7, 0, CpuidWord::Ebx};
static constexpr CpuidWord leaf7Ecx = {7, 0, CpuidWord::Ecx};
static constexpr CpuidWord leaf7Edx = {7, 0, CpuidWord::Edx};
static constexpr CpuidWord subleaf1Eax = {7, 1, CpuidWord::Eax};
static constexpr CpuidWord subleaf1Edx = {7, 1, CpuidWord::Edx};
static constexpr CpuidWord avx10Ebx = {0x24, 0, CpuidWord::Ebx};
static constexpr CpuidWord extendedEcx = {0x8000'0001, 0, CpuidWord::Ecx};

static constexpr uint32_t ymm = 0b110;
static constexpr uint32_t zmm = 0b1110'0110;
static constexpr uint32_t apx = 1 << 19;

/// What LLVM may choose for a kernel. A `--cpu` also turns on features that
/// only intrinsics reach, such as AES, and a virtual machine may hide those.
static constexpr X86Feature features[] = {
    {"sse3", leaf1Ecx, 0},
    {"ssse3", leaf1Ecx, 9},
    {"sse4.1", leaf1Ecx, 19},
    {"sse4.2", leaf1Ecx, 20},
    {"popcnt", leaf1Ecx, 23},
    {"sahf", extendedEcx, 0},
    {"movbe", leaf1Ecx, 22},
    {"lzcnt", extendedEcx, 5},
    {"bmi", leaf7Ebx, 3},
    {"bmi2", leaf7Ebx, 8},
    {"avx", leaf1Ecx, 28, ymm},
    {"f16c", leaf1Ecx, 29, ymm},
    {"fma", leaf1Ecx, 12, ymm},
    {"avx2", leaf7Ebx, 5, ymm},
    {"gfni", leaf7Ecx, 8},
    {"avxvnni", subleaf1Eax, 4, ymm},
    {"avxifma", subleaf1Eax, 23, ymm},
    {"avxvnniint8", subleaf1Edx, 4, ymm},
    {"avxneconvert", subleaf1Edx, 5, ymm},
    {"avxvnniint16", subleaf1Edx, 10, ymm},
    {"avx512f", leaf7Ebx, 16, zmm},
    {"avx512dq", leaf7Ebx, 17, zmm},
    {"avx512ifma", leaf7Ebx, 21, zmm},
    {"avx512cd", leaf7Ebx, 28, zmm},
    {"avx512bw", leaf7Ebx, 30, zmm},
    {"avx512vl", leaf7Ebx, 31, zmm},
    {"avx512vbmi", leaf7Ecx, 1, zmm},
    {"avx512vbmi2", leaf7Ecx, 6, zmm},
    {"avx512vnni", leaf7Ecx, 11, zmm},
    {"avx512bitalg", leaf7Ecx, 12, zmm},
    {"avx512vpopcntdq", leaf7Ecx, 14, zmm},
    {"avx512fp16", leaf7Edx, 23, zmm},
    {"avx512bf16", subleaf1Eax, 5, zmm},
    {"avx10.2", avx10Ebx, 0, zmm, /*width=*/8, /*least=*/2},
    {"egpr", subleaf1Edx, 21, apx},
    {"ndd", subleaf1Edx, 21, apx},
    {"nf", subleaf1Edx, 21, apx},
    {"ccmp", subleaf1Edx, 21, apx},
    {"cf", subleaf1Edx, 21, apx},
    {"zu", subleaf1Edx, 21, apx},
    {"ppx", subleaf1Edx, 21, apx},
    {"push2pop2", subleaf1Edx, 21, apx},
    {"sse4a", extendedEcx, 6},
    {"xop", extendedEcx, 11, ymm},
    {"fma4", extendedEcx, 16, ymm},
    {"tbm", extendedEcx, 21},
};

std::vector<X86Feature> codegen::listX86Features(const Target &target) {
  std::vector<X86Feature> used;
  if (Triple(target.triple).isX86())
    copy_if(features, std::back_inserter(used), [&](const X86Feature &feature) {
      return hasFeature(target, feature.name);
    });
  return used;
}

void codegen::keepToBaseline(Function &function, const Target &target) {
  if (!Triple(target.triple).isX86())
    return;
  function.addFnAttr("target-cpu", "x86-64");
  function.addFnAttr("target-features", "+sse2");
}
