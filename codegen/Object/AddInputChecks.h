//===- AddInputChecks.h - Makes the entry points refuse NaN and infinity --===//

#ifndef PQ_CODEGEN_OBJECT_ADDINPUTCHECKS_H
#define PQ_CODEGEN_OBJECT_ADDINPUTCHECKS_H

namespace llvm {
class Module;
} // namespace llvm

namespace pq::codegen {

struct CompiledModel;

/// Each entry point first makes `model.inputChecks`. If one fails, or a guarded
/// layer meets NaN, it ends by making every float output NaN, and returns
/// `notFiniteStatus`. The kernels still run, for the sake of an observer.
void addInputChecks(llvm::Module &module, const CompiledModel &model,
                    bool hasGuardedLayers);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_ADDINPUTCHECKS_H
