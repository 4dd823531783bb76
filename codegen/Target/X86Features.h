//===- X86Features.h - How an x86 processor reports its features ----------===//

#ifndef PQ_CODEGEN_TARGET_X86FEATURES_H
#define PQ_CODEGEN_TARGET_X86FEATURES_H

#include "codegen/Target/Target.h"

#include <vector>

namespace llvm {
class Function;
} // namespace llvm

namespace pq::codegen {

/// One register of one answer of CPUID.
struct CpuidWord {
  enum Register : uint8_t { Eax, Ebx, Ecx, Edx };

  uint32_t leaf;
  uint32_t subleaf;
  Register place;

  bool operator==(const CpuidWord &) const = default;
};

struct X86Feature {
  /// As LLVM spells it.
  llvm::StringRef name;
  CpuidWord word;
  /// The feature is present if the field of `width` bits from `bit` on is at
  /// least `least`.
  unsigned bit;
  /// The bits of XCR0 that say that the system saves the feature's registers.
  uint32_t state = 0;
  unsigned width = 1;
  uint32_t least = 1;
};

/// The features beyond the first x86-64 that the target's code may use. There
/// are none for another architecture.
std::vector<X86Feature> listX86Features(const Target &target);

/// Has `function` compiled for the first x86-64, if the target is an x86.
void keepToBaseline(llvm::Function &function, const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_TARGET_X86FEATURES_H
