//===- TightenLoops.h - Inner loops for a core with few registers ---------===//

#ifndef PQ_CODEGEN_OBJECT_TIGHTENLOOPS_H
#define PQ_CODEGEN_OBJECT_TIGHTENLOOPS_H

namespace llvm {
class Loop;
class ScalarEvolution;
class TargetTransformInfo;
} // namespace llvm

namespace pq::codegen {

/// Asks for a loop to be unrolled if counting its passes takes much of it.
void requestUnrolling(llvm::Loop &loop, llvm::ScalarEvolution &evolution);

/// Gives each stream of an innermost loop one pointer, and its accesses
/// constant offsets. LLVM's own strength reduction would take more registers
/// than a tile leaves, and so spill its sums.
void walkByPointers(llvm::Loop &loop, llvm::ScalarEvolution &evolution,
                    const llvm::TargetTransformInfo &machine);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_TIGHTENLOOPS_H
