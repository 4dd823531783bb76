//===- ResolveTarget.cpp - From a request to a target ---------------------===//

#include "codegen/Target/FindBackend.h"
#include "codegen/Target/Target.h"
#include "codegen/Target/VectorIsa.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/RISCVTargetParser.h"

#include <mutex>

using namespace llvm;
using namespace pq;
using codegen::Arithmetic;
using codegen::FloatAbi;
using codegen::TargetRequest;
using Machine = codegen::Target;

Expected<const llvm::Target &> codegen::findBackend(const Triple &triple) {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
    InitializeAllAsmParsers();
  });
  std::string problem;
  if (const llvm::Target *backend =
          TargetRegistry::lookupTarget(triple, problem))
    return *backend;
  return createStringError("LLVM knows no triple '" + triple.str() + "'");
}

/// All that the target's triple, CPU and features turn on.
static Expected<StringSet<>> listFeatures(const Machine &target) {
  Triple triple(target.triple);
  Expected<const llvm::Target &> backend = codegen::findBackend(triple);
  if (!backend)
    return backend.takeError();
  // LLVM only warns of a name that it does not know.
  std::unique_ptr<MCSubtargetInfo> info(
      backend->createMCSubtargetInfo(triple, "", ""));
  if (!target.cpu.empty() && !info->isCPUStringValid(target.cpu))
    return createStringError("LLVM knows no CPU '" + target.cpu + "' for " +
                             target.triple);
  SmallVector<StringRef> features;
  StringRef(target.features).split(features, ',', -1, /*KeepEmpty=*/false);
  for (StringRef feature : features) {
    if (!feature.consume_front("+") && !feature.consume_front("-"))
      return createStringError("the feature '" + feature +
                               "' needs a + or a - before it");
    if (none_of(info->getAllProcessorFeatures(),
                [&](const auto &known) { return feature == known.Key; }))
      return createStringError("LLVM knows no feature '" + feature + "' for " +
                               target.triple);
  }
  info.reset(
      backend->createMCSubtargetInfo(triple, target.cpu, target.features));
  StringSet<> enabled;
  for (const SubtargetFeatureKV &feature : info->getEnabledProcessorFeatures())
    enabled.insert(feature.Key);
  return enabled;
}

bool codegen::hasFeature(const Machine &target, StringRef name) {
  return cantFail(listFeatures(target)).contains(name);
}

static void addFeatures(Machine &target, StringRef features) {
  if (!target.features.empty() && !features.empty())
    target.features += ',';
  target.features += features;
}

/// Each Cortex-M and RV32 core that LLVM knows, with its triple.
static std::vector<Machine> listCores() {
  std::vector<Machine> cores;
  auto add = [&](StringRef cpu, const Twine &triple, StringRef features = "") {
    cores.push_back({cpu.str(), triple.str(), cpu.str(), features.str()});
  };
  SmallVector<StringRef> cpus;
  ARM::fillValidCPUArchList(cpus);
  for (StringRef cpu : cpus)
    if (const ARM::ArchKind kind = ARM::parseCPUArch(cpu);
        ARM::parseArchProfile(ARM::getArchName(kind)) == ARM::ProfileKind::M)
      add(cpu, "thumb" + ARM::getSubArch(kind) + "-unknown-none-eabi");
  cpus.clear();
  RISCV::fillValidCPUArchList(cpus, /*IsRV64=*/false);
  // These would save a little flash, but QEMU 7 could not run the library.
  for (StringRef cpu : cpus)
    add(cpu, "riscv32-unknown-unknown-elf", "-zcb,-zcmp,-zcmt,-zbkb");
  return cores;
}

static Expected<Machine> findRow(StringRef name) {
  std::string known;
  Spelling spelling(name);
  for (const Machine &row : Machine::getTable()) {
    if (name == row.name ||
        (name == "host" && !errorToBool(row.checkRunsOnHost())))
      return row;
    known += ", " + row.name;
    spelling.consider(row.name);
  }
  for (const Machine &core : listCores()) {
    if (name == core.name)
      return core;
    spelling.consider(core.name);
  }
  if (name == "host")
    return createStringError("no target runs on this machine; name one of " +
                             known.substr(2));
  return createStringError("unknown target '" + name + "'" +
                           spelling.consider("host").suggest() +
                           "; the targets are host" + known +
                           ", and LLVM's name for any Cortex-M or RV32 core");
}

static StringRef findX86Row(const StringSet<> &has) {
  if (!has.contains("avx2") || !has.contains("fma"))
    return "x86-64-v2";
  // AVX-512VL has the same dot products as AVX-VNNI, in another encoding.
  if (!has.contains("avx512bw") || !has.contains("avx512dq") ||
      !has.contains("avx512vl"))
    return has.contains("avxvnni") ||
                   (has.contains("avx512vnni") && has.contains("avx512vl"))
               ? "x86-64-v3-vnni"
               : "x86-64-v3";
  return has.contains("avx512vnni") && has.contains("avx512vbmi")
             ? "x86-64-v4-vnni"
             : "x86-64-v4";
}

static StringRef findArm64Row(const StringSet<> &has) {
  if (!has.contains("dotprod"))
    return "aarch64";
  return has.contains("i8mm") ? "aarch64-i8mm" : "aarch64-dotprod";
}

static StringRef findRvvRow(const StringSet<> &has) {
  if (has.contains("zvl512b"))
    return "rv64gcv-zvl512b";
  return has.contains("zvl256b") ? "rv64gcv-zvl256b" : "rv64gcv";
}

/// The row whose kernels a machine can run best, or an empty name.
static StringRef findNearestRow(const Triple &triple, const StringSet<> &has) {
  if (triple.getArch() == Triple::x86_64 && has.contains("sse4.2"))
    return findX86Row(has);
  if (triple.getArch() == Triple::aarch64 && has.contains("neon"))
    return findArm64Row(has);
  if (triple.getArch() == Triple::riscv64 && has.contains("64bit"))
    return has.contains("v") ? findRvvRow(has) : "percival";
  if (triple.getArch() == Triple::riscv32 && has.contains("32bit"))
    return "rv32imc";
  if (triple.getArch() == Triple::wasm32 && has.contains("simd128"))
    return "wasm32";
  if (triple.getArch() != Triple::thumb && triple.getArch() != Triple::arm)
    return "";
  if (has.contains("neon") && has.contains("vfp4"))
    return "armv7-neon";
  if (has.contains("mve"))
    return "cortex-m55";
  if (triple.isThumb() && !has.contains("thumb2"))
    return "cortex-m0plus";
  return has.contains("dsp") && has.contains("v6") ? "cortex-m4" : "cortex-m3";
}

/// The row whose board has all of a 32-bit Arm core's instructions.
static StringRef findArmBoard(const StringSet<> &has) {
  // To LLVM, Thumb-2 implies the baseline of Armv8-M.
  const bool isV8 = has.contains(has.contains("v6t2") ? "v8m.main" : "v8m");
  if (has.contains("v8.1m.main") || (isV8 && has.contains("fp64")))
    return "cortex-m55";
  if (isV8)
    return "cortex-m33";
  if (!has.contains("v6t2"))
    return "cortex-m0plus";
  if (has.contains("fp-armv8d16sp") || has.contains("fp64"))
    return "cortex-m7";
  return has.contains("dsp") || has.contains("vfp2sp") ? "cortex-m4"
                                                       : "cortex-m3";
}

static bool hasFpu(const Triple &triple, const StringSet<> &has) {
  if (triple.isRISCV())
    return has.contains("f");
  return triple.isArch64Bit() || triple.isWasm() || has.contains("vfp2sp");
}

static std::string getRiscvAbi(const Triple &triple, const StringSet<> &has) {
  std::string abi = triple.isArch64Bit() ? "lp64" : "ilp32";
  for (const char *suffix : {"e", "d", "f"})
    if (has.contains(suffix))
      return abi + suffix;
  return abi;
}

static bool isKnownSystem(const Triple &triple) {
  return triple.isOSBinFormatELF() || triple.isWasm() ||
         (triple.isMacOSX() && triple.isArch64Bit()) ||
         (triple.isWindowsMSVCEnvironment() && triple.isX86());
}

/// Applies --triple, --cpu and --features to the row that was named.
static Expected<Machine> findMachine(TargetRequest &request) {
  Machine target;
  if (!request.name.empty() || request.triple.empty()) {
    if (Error error = findRow(request.name.empty() ? "host" : request.name)
                          .moveInto(target))
      return error;
    request.name = target.name;
  }
  if (target.isSource &&
      !(request.triple + request.cpu + request.features).empty())
    return createStringError("c99 is for any processor, and so takes no "
                             "--triple, --cpu or --features");
  if (!request.triple.empty()) {
    Triple triple(Triple::normalize(request.triple));
    if (!target.name.empty() &&
        triple.getArch() != Triple(target.triple).getArch())
      return createStringError("the triple '" + request.triple +
                               "' is not of the architecture of " +
                               target.name);
    if (!isKnownSystem(triple) || StringRef(request.triple).contains('/'))
      return createStringError(
          "the triple '" + request.triple +
          "' is not of a system that uses ELF, of macOS, of Windows on x86-64 "
          "with MSVC's ABI, or of WebAssembly");
    target.triple = triple.str();
    // As Clang assumes. LLVM's own default has not even a multiplier.
    if (triple.isRISCV64() &&
        (target.name + request.cpu + request.features).empty())
      target.features = triple.isOSUnknown() ? "+m,+a,+c" : "+m,+a,+f,+d,+c";
    if (target.name.empty())
      target.name = target.triple;
  }
  if (!request.cpu.empty())
    target.cpu = request.cpu;
  addFeatures(target, request.features);
  return target;
}

/// Takes the kernels and the emulator of the nearest row.
static Error describeMachine(Machine &target) {
  Triple triple(target.triple);
  if (target.cpu.empty() && triple.isRISCV())
    target.cpu = triple.isArch64Bit() ? "generic-rv64" : "generic-rv32";
  Expected<StringSet<>> has = listFeatures(target);
  if (!has)
    return has.takeError();
  StringRef nearest = findNearestRow(triple, *has);
  if (nearest.empty() || triple.isX32())
    return createStringError(
        "there are no kernels for " + target.triple +
        " with this CPU and these features; there are for x86-64 with SSE4.2, "
        "for WebAssembly with SIMD, and for little-endian AArch64 with NEON, "
        "Arm and RISC-V");
  if (triple.isRISCV64() && !has->contains("m"))
    return createStringError("a 64-bit RISC-V core needs a multiplier; add +m "
                             "to --features");
  Machine row = cantFail(findRow(nearest));
  if (target.isSource)
    row = target;
  target.isa = row.isa;
  if (triple.isOSWindows() || triple.isMacOSX())
    target.emulator =
        cantFail(findRow(triple.isMacOSX() ? "macos-arm64" : "windows-x86-64"))
            .emulator;
  else if ((triple.isARM() || triple.isThumb()) &&
           !row.emulator.machine.empty())
    target.emulator = cantFail(findRow(findArmBoard(*has))).emulator;
  else if (target.emulator.program.empty() ||
           (target.emulator.program == row.emulator.program &&
            row.emulator.machine.empty()))
    target.emulator = row.emulator;
  target.pointerBits = triple.getArchPointerBitWidth();
  target.hasOs = triple.getOS() != Triple::UnknownOS || triple.isWasm();
  // An Xposit core's FPU is optional, so it bears only on the ABI.
  target.hasFpu = hasFpu(triple, *has) && !target.positUnit;
  if (triple.isRISCV())
    target.abi = getRiscvAbi(triple, *has);
  return Error::success();
}

static Error chooseArithmetic(Machine &target, const TargetRequest &request) {
  bool needsPosits = !target.hasFpu || request.hooks;
  target.hooks = request.hooks;
  target.arithmetic = request.arithmetic.value_or(
      needsPosits || target.isSource ? Arithmetic::Posit : Arithmetic::Float);
  if (request.hooks && target.isSource)
    return createStringError("c99 takes no --posit-hooks");
  if (request.hooks && target.positUnit)
    return createStringError(target.name + " has posit instructions, and so "
                                           "takes no --posit-hooks");
  if (target.usesPositArithmetic())
    return Error::success();
  if (request.hooks)
    return createStringError("--posit-hooks needs --arith posit");
  if (target.positUnit)
    return createStringError(target.name + " needs --arith posit");
  if (request.floatAbi == FloatAbi::Soft)
    return createStringError("--arith float needs the FPU, which --float-abi "
                             "soft leaves unused; use --arith posit");
  if (!target.hasFpu)
    return createStringError("--arith float needs an FPU, and " + target.name +
                             " has none; use --arith posit");
  return Error::success();
}

static Error checkThreads(const Machine &target) {
  if (!target.isThreaded())
    return Error::success();
  if (!target.hasOs)
    return createStringError("--threads needs an operating system, and " +
                             target.name + " has none");
  if (Triple(target.triple).isWasm())
    return createStringError("--threads needs threads, and WebAssembly itself "
                             "cannot start one");
  if (Triple(target.triple).isRISCV() && !hasFeature(target, "a"))
    return createStringError("--threads needs atomic instructions; add "
                             "--features +a");
  if (target.hooks || target.positUnit)
    return createStringError("--threads does not go with posit hardware or "
                             "--posit-hooks, which have one quire");
  return Error::success();
}

Expected<Machine> Machine::resolve(const TargetRequest &request) {
  TargetRequest spelled = request;
  Expected<Machine> target = findMachine(spelled);
  if (!target)
    return target;
  target->request = spelled;
  Triple triple(target->triple);
  bool isArm = triple.isARM() || triple.isThumb();
  if (request.floatAbi && !isArm)
    return createStringError("--float-abi is for 32-bit Arm, and not for " +
                             target->name);
  if (request.floatAbi == FloatAbi::Soft)
    addFeatures(*target, "-fpregs");
  if (Error error = describeMachine(*target))
    return error;
  if (Error error = chooseArithmetic(*target, request))
    return error;
  if (Error error = checkThreads(*target))
    return error;
  if (isArm)
    target->floatAbi = request.floatAbi.value_or(
        target->hasFpu ? FloatAbi::Hard : FloatAbi::Soft);
  // Firmware may have the core trap on an unaligned access.
  if (!target->hasOs && (isArm || triple.isAArch64()))
    addFeatures(*target, "+strict-align");
  // LLVM would move integers through the FPU, which may be absent or off.
  if (isArm && target->usesPositArithmetic() &&
      (target->isa->isScalar() || hasFeature(*target, "mve")))
    addFeatures(*target, hasFeature(*target, "mve") ? "-vfp2sp" : "-fpregs");
  return target;
}

Expected<Machine> Machine::lookup(StringRef spec) {
  Expected<TargetRequest> request = TargetRequest::parse(spec);
  if (!request)
    return request.takeError();
  return resolve(*request);
}

Error Machine::checkRunsOnHost() const {
  Triple own(triple);
  Triple host(sys::getProcessTriple());
  const bool isSameSystem =
      own.isMacOSX()
          ? host.isMacOSX()
          : own.getOS() == host.getOS() && own.isAndroid() == host.isAndroid();
  if (own.getArch() != host.getArch() || !isSameSystem)
    return createStringError("this machine cannot run code for " + name);
  Expected<StringSet<>> needed = listFeatures(*this);
  if (!needed)
    return needed.takeError();
  std::vector<std::string> missing;
  for (const auto &[feature, isPresent] : sys::getHostCPUFeatures())
    if (!isPresent && needed->contains(feature))
      missing.push_back(feature.str());
  if (missing.empty())
    return Error::success();
  sort(missing);
  return createStringError("this machine cannot run code for " + name +
                           ": it lacks " + join(missing, ", ") +
                           "; build the model here, with --target host");
}
