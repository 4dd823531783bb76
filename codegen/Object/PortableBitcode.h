//===- PortableBitcode.h - Compiles embedded C for a target ---------------===//

#ifndef PQ_CODEGEN_OBJECT_PORTABLEBITCODE_H
#define PQ_CODEGEN_OBJECT_PORTABLEBITCODE_H

#include "codegen/Target/Target.h"

namespace llvm {
class Module;
} // namespace llvm

namespace pq::codegen {

/// Makes an object of a bitcode file that runtime/device embeds. It is of
/// integers and pointers only, so it suits any machine with pointers of its
/// width. `specialize` finds every function internal, and exports some.
llvm::Expected<std::string>
compilePortableBitcode(llvm::StringRef file, const Target &target,
                       llvm::function_ref<void(llvm::Module &)> specialize);

/// Adds what LLVM may call on a core that lacks a divider or a wide multiplier.
llvm::Error addCompilerRoutines(llvm::Module &module, const Target &target);

/// Makes a function of such a module public, under another name.
void exportFunction(llvm::Module &module, const llvm::Twine &function,
                    const llvm::Twine &name);

/// Gives a value to an integer constant that such a module only declares.
void defineConstant(llvm::Module &module, llvm::StringRef name, uint64_t value);

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_PORTABLEBITCODE_H
