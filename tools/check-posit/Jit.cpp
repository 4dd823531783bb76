//===- Jit.cpp - Compiles textual IR and links it with the library --------===//

#include "tools/check-posit/Jit.h"

#include "codegen/Object/Backend.h"
#include "dialect/Posit/IR/PositDialect.h"
#include "posit/EntryPoints.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq;

static Expected<std::unique_ptr<Module>>
lower(StringRef source, function_ref<void(mlir::OpPassManager &)> addPasses,
      LLVMContext &llvmContext) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<mlir::arith::ArithDialect, mlir::func::FuncDialect,
                      mlir::LLVM::LLVMDialect, mlir::vector::VectorDialect,
                      posit::PositDialect>();
  mlir::registerBuiltinDialectTranslation(context);
  mlir::registerLLVMDialectTranslation(context);
  std::string cause;
  const mlir::ScopedDiagnosticHandler handler(&context,
                                              [&](mlir::Diagnostic &found) {
                                                if (cause.empty())
                                                  cause = found.str();
                                              });

  auto module = mlir::parseSourceString<mlir::ModuleOp>(source, &context);
  mlir::PassManager passes(&context);
  addPasses(passes);
  if (module && succeeded(passes.run(*module)))
    if (auto ir = mlir::translateModuleToLLVMIR(*module, llvmContext))
      return ir;
  return createStringError(cause);
}

static Error defineEntryPoints(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
#define DEFINE(Result, symbol, parameters)                                     \
  symbols[jit.mangleAndIntern(#symbol)] = {                                    \
      orc::ExecutorAddr::fromPtr(&(symbol)), JITSymbolFlags::Exported};
  POSIT_ENTRY_POINTS(DEFINE)
#undef DEFINE
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

Expected<std::shared_ptr<orc::LLJIT>>
check::compile(StringRef source, const codegen::Target &target,
               function_ref<void(mlir::OpPassManager &)> addPasses) {
  LLVMContext context;
  std::unique_ptr<Module> ir;
  std::unique_ptr<TargetMachine> machine;
  std::string object;
  std::unique_ptr<orc::LLJIT> jit;
  if (Error error = lower(source, addPasses, context).moveInto(ir))
    return error;
  if (Error error = codegen::createMachine(target).moveInto(machine))
    return error;
  if (Error error = codegen::optimize(*ir, *machine))
    return error;
  if (Error error =
          codegen::emitMachineCode(*ir, *machine, CodeGenFileType::ObjectFile)
              .moveInto(object))
    return error;
  if (Error error = orc::LLJITBuilder()
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .create()
                        .moveInto(jit))
    return error;
  if (Error error = defineEntryPoints(*jit))
    return error;
  if (Error error = jit->addObjectFile(MemoryBuffer::getMemBufferCopy(object)))
    return error;
  return jit;
}

Expected<void *> check::lookup(orc::LLJIT &jit, StringRef name) {
  Expected<orc::ExecutorAddr> address = jit.lookup(name);
  // The error refers to the session, which it would otherwise outlive.
  if (!address)
    return createStringError(toString(address.takeError()));
  return address->toPtr<void *>();
}
