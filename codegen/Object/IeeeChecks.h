//===- IeeeChecks.h - Keeps IEEE arithmetic out of machine code -----------===//

#ifndef PQ_CODEGEN_OBJECT_IEEECHECKS_H
#define PQ_CODEGEN_OBJECT_IEEECHECKS_H

#include "codegen/Target/Target.h"

#include "llvm/ADT/StringMap.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace pq::codegen {

/// Tells LLVM that the shared routines are pure. Call it before optimizing.
void describeRoutines(llvm::Module &module);

/// Rewrites the integer operations that LLVM would compute with floats. Call it
/// after optimizing.
void avoidFloatIdioms(llvm::Module &module, const llvm::TargetMachine &machine);

/// Disassembles an ELF `object`, and fails at any IEEE arithmetic, comparison
/// or conversion, and at any use of an undefined symbol that is not `allowed`.
/// With no FPU it also fails at any use of a floating-point register. `origins`
/// has a describeOrigin for each function.
llvm::Error checkFreeOfIeee(llvm::StringRef object, const Target &target,
                            const llvm::TargetMachine &machine,
                            const llvm::StringMap<std::string> &origins,
                            llvm::ArrayRef<std::string> allowed);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_IEEECHECKS_H
