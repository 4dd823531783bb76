//===- PortableBitcode.cpp - Compiles embedded C for a target -------------===//

#include "codegen/Object/PortableBitcode.h"
#include "codegen/Object/Backend.h"
#include "runtime/device/DeviceFiles.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq;

static void forgetMachine(Module &module) {
  if (NamedMDNode *flags = module.getModuleFlagsMetadata())
    flags->eraseFromParent();
  for (Function &function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
}

static bool lacksInstructions(const codegen::Target &target) {
  const Triple triple(target.triple);
  if (triple.isRISCV32())
    return !hasFeature(target, "m");
  if (triple.isARM())
    return !hasFeature(target, "hwdiv-arm");
  return triple.isThumb() &&
         !(hasFeature(target, "hwdiv") && hasFeature(target, "thumb2"));
}

Error codegen::addCompilerRoutines(Module &module, const Target &target) {
  if (!lacksInstructions(target))
    return Error::success();
  constexpr StringLiteral file = "CompilerRoutines.bc";
  auto routines =
      parseBitcodeFile({getDeviceFile(file), file}, module.getContext());
  if (!routines)
    return routines.takeError();
  forgetMachine(**routines);
  (*routines)->setTargetTriple(module.getTargetTriple());
  (*routines)->setDataLayout(module.getDataLayout());
  auto internalize = [](Module &linked, const StringSet<> &names) {
    for (StringRef name : names.keys())
      linked.getFunction(name)->setLinkage(GlobalValue::InternalLinkage);
  };
  if (Linker::linkModules(module, std::move(*routines), 0, internalize))
    return createStringError("cannot link the compiler's routines");
  return Error::success();
}

Expected<std::string>
codegen::compilePortableBitcode(StringRef file, const Target &target,
                                function_ref<void(Module &)> specialize) {
  LLVMContext context;
  auto module = parseBitcodeFile({getDeviceFile(file), file}, context);
  if (!module)
    return module.takeError();
  forgetMachine(**module);
  for (Function &function : **module)
    if (!function.isDeclaration())
      function.setLinkage(GlobalValue::InternalLinkage);
  specialize(**module);
  auto machine = createMachine(target);
  if (!machine)
    return machine.takeError();
  if (Error error = optimize(**module, **machine, "default<O2>"))
    return error;
  if (Error error = addCompilerRoutines(**module, target))
    return error;
  return emitMachineCode(**module, **machine, CodeGenFileType::ObjectFile);
}

void codegen::exportFunction(Module &module, const Twine &function,
                             const Twine &name) {
  Function *exported = module.getFunction(function.str());
  exported->setName(name);
  exported->setLinkage(GlobalValue::ExternalLinkage);
}

void codegen::defineConstant(Module &module, StringRef name, uint64_t value) {
  GlobalVariable *constant = module.getNamedGlobal(name);
  constant->setInitializer(ConstantInt::get(constant->getValueType(), value));
  constant->setLinkage(GlobalValue::InternalLinkage);
}
