//===- StandIn.cpp - Software that stands in for posit hardware -----------===//

#include "codegen/Object/StandIn.h"
#include "codegen/Object/PortableBitcode.h"
#include "codegen/Target/Hooks.h"
#include "posit/PackedFormat.h"
#include "runtime/device/DeviceFiles.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static Expected<std::string>
compileReferenceHooks(const codegen::Target &target) {
  const std::string file = formatv("ReferenceHooks{0}.bc", target.pointerBits);
  return compilePortableBitcode(file, target, [&](Module &module) {
    for (Hook hook : allHooks)
      exportFunction(module, "posit_hooks" + getHookSuffix(hook),
                     getHookName(hook, *target.hooks));
    defineConstant(module, "posit_hooks_format", packFormat(*target.hooks));
  });
}

Expected<StandIn> StandIn::of(const Target &target) {
  if (target.positUnit) {
    const bool isPhee = target.positUnit->encoding == xposit::Encoding::Phee;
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
