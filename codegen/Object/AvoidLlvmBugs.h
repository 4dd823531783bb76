//===- AvoidLlvmBugs.h - Rewrites IR that LLVM's back ends get wrong ------===//

#ifndef PQ_CODEGEN_OBJECT_AVOIDLLVMBUGS_H
#define PQ_CODEGEN_OBJECT_AVOIDLLVMBUGS_H

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace pq::codegen {

/// This must follow InstCombine, which would undo it.
void avoidLlvmBugs(llvm::Function &function,
                   const llvm::TargetMachine &machine);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_AVOIDLLVMBUGS_H
