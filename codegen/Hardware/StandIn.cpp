//===- StandIn.cpp - Software that stands in for posit hardware -----------===//

#include "codegen/Hardware/StandIn.h"
#include "codegen/Backend.h"
#include "codegen/Hardware/Core.h"
#include "codegen/Hardware/Hooks.h"
#include "posit/PackedFormat.h"
#include "runtime/device/DeviceFiles.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

/// The bitcode is of integers and pointers only, so it suits any machine with
/// pointers of its width.
static void specialize(Module &module, PositFormat format) {
  if (NamedMDNode *flags = module.getModuleFlagsMetadata())
    flags->eraseFromParent();
  for (Function &function : module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
    if (!function.isDeclaration())
      function.setLinkage(GlobalValue::InternalLinkage);
  }
  for (Hook hook : allHooks) {
    Function *function =
        module.getFunction(("posit_hooks" + getHookSuffix(hook)).str());
    function->setName(getHookName(hook, format));
    function->setLinkage(GlobalValue::ExternalLinkage);
  }
  GlobalVariable *packed = module.getNamedGlobal("posit_hooks_format");
  packed->setInitializer(
      ConstantInt::get(packed->getValueType(), packFormat(format)));
  packed->setLinkage(GlobalValue::InternalLinkage);
}

static Expected<std::string>
compileReferenceHooks(const codegen::Target &target) {
  const std::string file = formatv("ReferenceHooks{0}.bc", target.pointerBits);
  LLVMContext context;
  auto module = parseBitcodeFile({getDeviceFile(file), file}, context);
  if (!module)
    return module.takeError();
  specialize(**module, *target.hooks);
  auto machine = createMachine(target);
  if (!machine)
    return machine.takeError();
  if (Error error = optimize(**module, **machine, "default<O2>"))
    return error;
  return emitMachineCode(**module, **machine, CodeGenFileType::ObjectFile);
}

Expected<StandIn> StandIn::of(const Target &target) {
  if (target.positUnit) {
    const bool isPhee =
        getEncoding(*target.positUnit) == xposit::Encoding::Phee;
    const std::string file =
        formatv("rv{0}-{1}{2}.o", target.pointerBits,
                isPhee ? "Phee" : "Percival", target.positUnit->format.width);
    if (getDeviceFile(file).empty())
      return createStringError("no Xposit core has this triple");
    return StandIn{"xposit_emulator.o", std::string(getDeviceFile(file))};
  }
  if (!target.hooks)
    return StandIn{};
  Expected<std::string> object = compileReferenceHooks(target);
  if (!object)
    return object.takeError();
  return StandIn{"reference_hooks.o", std::move(*object)};
}
