//===- ProcessorCheck.h - Makes the entry points refuse a wrong processor -===//

#ifndef PQ_CODEGEN_OBJECT_PROCESSORCHECK_H
#define PQ_CODEGEN_OBJECT_PROCESSORCHECK_H

#include "codegen/Target/Target.h"

namespace llvm {
class Module;
} // namespace llvm

namespace pq::codegen {

/// What a call returns on a processor that cannot run the library.
inline constexpr int unsupportedProcessorStatus = 253;

/// What the target's code needs, as in "x86-64 with sse3, ssse3".
std::string describeProcessor(const Target &target);

/// Whether there is a check: on x86, and on an Xposit core.
bool checksProcessor(const Target &target);

/// Each entry point of the library `name` that returns a status first checks
/// the processor, and does nothing else if that is unsupported.
void addProcessorCheck(llvm::Module &module, llvm::StringRef name,
                       const Target &target);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_PROCESSORCHECK_H
