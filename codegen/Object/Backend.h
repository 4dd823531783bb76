//===- Backend.h - From LLVM IR to machine code ---------------------------===//

#ifndef PQ_CODEGEN_OBJECT_BACKEND_H
#define PQ_CODEGEN_OBJECT_BACKEND_H

#include "codegen/Target/Target.h"

#include "llvm/Support/CodeGen.h"

#include <memory>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace pq::codegen {

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const Target &target);

/// With no `pipeline`, cleans up after the kernel generator, whose loops stay
/// as it shaped them.
llvm::Error optimize(llvm::Module &module, llvm::TargetMachine &machine,
                     llvm::StringRef pipeline = {});

llvm::Expected<std::string> emitMachineCode(llvm::Module &module,
                                            llvm::TargetMachine &machine,
                                            llvm::CodeGenFileType type);

/// Fails if `object` needs any symbol but `allowed`. LLVM calls libm and the
/// compiler's runtime unasked.
llvm::Error checkSelfContained(llvm::StringRef object,
                               llvm::ArrayRef<std::string> allowed);

/// These must follow InstCombine, which would undo them.
void avoidLlvmBugs(llvm::Function &function,
                   const llvm::TargetMachine &machine);
void shapeForWasm(llvm::Function &function);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_BACKEND_H
