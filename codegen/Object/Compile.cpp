//===- Compile.cpp - Turns a network of kernels into machine code ---------===//

#include "codegen/Object/Compile.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Lowering/MathExpansions.h"
#include "codegen/Object/Backend.h"
#include "codegen/Object/CrashRecovery.h"
#include "codegen/Object/IeeeChecks.h"
#include "codegen/Object/ObjectUsage.h"
#include "codegen/Object/PortableBitcode.h"
#include "codegen/Object/ProcessorCheck.h"
#include "codegen/Object/ThreadPool.h"
#include "codegen/Passes.h"
#include "codegen/Source/PrintSource.h"
#include "codegen/Target/Hooks.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::Error;

static_assert(notFiniteStatus == static_cast<int>(nn::Fault::NotFinite));

/// Reads the decisions that the passes have recorded.
static void describeProgram(ModuleOp module, CompiledModel &model) {
  func::FuncOp network = program::getEntries(module).front();
  for (unsigned input : llvm::seq(program::countInputs(network)))
    model.inputChecks.push_back(program::getInputCheck(network, input));
  for (auto dispatch : network.getOps<program::DispatchOp>()) {
    auto buffer = dispatch.getDestination().getDefiningOp<program::BufferOp>();
    model.kernels.push_back(
        {dispatch.getCallee().str(),
         static_cast<int64_t>(dispatch.getThreads()),
         buffer && buffer.getPartial()
             ? Extent(0)
             : program::countBytes(dispatch.getDestination()),
         static_cast<int64_t>(dispatch.getWeightBytes())});
  }
  auto arena =
      module->getAttrOfType<program::ArenaAttr>(program::arenaAttrName);
  model.arenaBytes = arena.getBytes();
  if (auto state = module->getAttrOfType<IntegerAttr>(program::stateAttrName))
    model.stateBytes = state.getInt();
  model.arenaLowerBound = arena.getLowerBound();
  model.inputRoom = {arena.getInputOffset(), arena.getInputBytes()};
  for (program::SlotAttr slot : arena.getSlots())
    model.buffers.push_back({{slot.getBytes(), slot.getFirst(), slot.getLast()},
                             slot.getOffset(),
                             slot.getScratch()});
}

/// Returns a copy of `module` as a list of dispatches, or null. Bands and
/// patches are planned from estimates, so a limit may take a few tries.
static OwningOpRef<ModuleOp> formProgram(ModuleOp module,
                                         CompiledModel &model) {
  constexpr int maxTries = 6;
  const int64_t limit = model.extras.arenaLimit.value_or(INT64_MAX);
  OwningOpRef<ModuleOp> best;
  int64_t least = INT64_MAX;
  int64_t aim = INT64_MAX;
  for (int tries = 0; tries < maxTries; ++tries) {
    OwningOpRef<ModuleOp> copy = module.clone();
    requestEntries(*copy, model.extras);
    PassManager passes(module.getContext());
    buildProgramPipeline(passes, model.target.getSpec(), aim);
    if (failed(passes.run(*copy)))
      return nullptr;
    const int64_t bytes =
        (*copy)
            ->getAttrOfType<program::ArenaAttr>(program::arenaAttrName)
            .getBytes();
    if (bytes < least) {
      least = bytes;
      best = std::move(copy);
    }
    aim = tries == 0 ? limit : aim - ((bytes - limit) << (tries - 1));
    if (bytes <= limit || aim <= 0)
      break;
  }
  return best;
}

static LogicalResult keepSource(ModuleOp module, CompiledModel &model) {
  PassManager passes(module.getContext());
  passes.addPass(createCSEPass());
  if (failed(expandMath(module, model.target)) || failed(passes.run(module)))
    return failure();
  if (Error error = printSource(module).moveInto(model.source))
    return module.emitError(toString(std::move(error)));
  return success();
}

static LogicalResult lowerToLlvmDialect(ModuleOp module, CompiledModel &model,
                                        const StageOutputs &stages) {
  PassManager passes(module.getContext());
  auto runUpTo = [&](raw_ostream *stage) {
    if (failed(passes.run(module)))
      return false;
    passes.clear();
    if (stage)
      module->print(*stage, OpPrintingFlags().assumeVerified());
    return true;
  };
  const std::string target = model.target.getSpec();
  describeProgram(module, model);
  passes.addPass(createEmitEntryPoints({target, model.name}));
  if (!runUpTo(stages.vector))
    return failure();

  const bool avoidsIeee = model.target.usesPositArithmetic();
  passes.addPass(createLowerQuire({target}));
  passes.addPass(avoidsIeee ? createLowerToIntegers({target})
                            : createEmulateMissingOps({target}));
  passes.addPass(createExpandConversions({target}));
  if (avoidsIeee)
    passes.addPass(createVerifyNoIeee());
  if (model.target.isSource &&
      (!runUpTo(nullptr) || failed(keepSource(module, model))))
    return failure();
  passes.addPass(createLowerToLlvm({target}));
  if (!runUpTo(stages.lowered))
    return failure();

  auto weights = std::make_shared<AsmResourceBlob>(
      nn::takeBlob(module->getAttr(program::weightsAttrName)));
  model.weights = weights->getData();
  model.weightsOwner = weights;
  return success();
}

static llvm::StringMap<std::string> listOrigins(ModuleOp module) {
  llvm::StringMap<std::string> origins;
  for (auto symbol : module.getOps<SymbolOpInterface>())
    origins[symbol.getName()] = describeOrigin(symbol.getLoc());
  return origins;
}

static Error measureObject(CompiledModel &model) {
  llvm::Expected<ObjectUsage> usage =
      ObjectUsage::read(model.object, model.target);
  if (!usage)
    return usage.takeError();
  auto name = [&](StringRef suffix) {
    return (model.name + "_" + suffix).str();
  };
  auto listDefined = [&](ArrayRef<StringRef> suffixes) {
    std::vector<std::string> names;
    for (StringRef suffix : suffixes)
      if (usage->defines(name(suffix)))
        names.push_back(name(suffix));
    return names;
  };
  std::vector<std::string> kept =
      listDefined({"arena_bytes", "invoke", "invoke_sized", "run",
                   "state_bytes", "state_reset", "start", "step"});
  model.codeBytes = usage->countBytes(kept);
  llvm::DenseSet<size_t> counted;
  for (CompiledKernel &kernel : model.kernels)
    kernel.codeBytes = usage->countNewBytes(kernel.function, counted);
  kept.emplace_back();
  for (const char *suffix :
       {"invoke_raw", "invoke_threaded", "invoke_uint8", "selftest", "trace"}) {
    kept.back() = name(suffix);
    if (usage->defines(kept.back()))
      model.optionalBytes[suffix] = usage->countBytes(kept) - model.codeBytes;
  }

  // That is up to the user's compiler.
  if (model.target.isSource)
    return Error::success();
  model.stackBytes = 0;
  for (const std::string &entry :
       listDefined({"run", "invoke_sized", "invoke_raw", "invoke_raw_sized",
                    "invoke_uint8", "invoke_uint8_sized", "start", "step",
                    "step_all"})) {
    const std::optional<int64_t> own = usage->findWorstStack(entry);
    model.stackBytes = own && model.stackBytes ? std::max(own, model.stackBytes)
                                               : std::nullopt;
  }
  model.selftestStackBytes = usage->findWorstStack(name("selftest"));
  return Error::success();
}

static Error emitObject(ModuleOp module, CompiledModel &model,
                        const StageOutputs &stages) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> ir =
      translateModuleToLLVMIR(module, context, model.name);
  if (!ir)
    return llvm::createStringError("translation to LLVM IR failed");

  std::unique_ptr<llvm::TargetMachine> machine;
  if (Error error = createMachine(model.target).moveInto(machine))
    return error;
  describeRoutines(*ir);
  ir->setDataLayout(machine->createDataLayout());
  addProcessorCheck(*ir, model.name, model.target);
  if (Error error = optimize(*ir, *machine))
    return error;
  if (model.target.usesPositArithmetic())
    avoidFloatIdioms(*ir, *machine);
  if (Error error = addCompilerRoutines(*ir, model.target))
    return error;
  if (stages.llvmIr)
    *stages.llvmIr << *ir;
  if (stages.assembly) {
    llvm::Expected<std::string> text = emitMachineCode(
        *llvm::CloneModule(*ir), *machine, llvm::CodeGenFileType::AssemblyFile);
    if (!text)
      return text.takeError();
    *stages.assembly << *text;
  }
  if (Error error =
          emitMachineCode(*ir, *machine, llvm::CodeGenFileType::ObjectFile)
              .moveInto(model.object))
    return error;
  if (Error error = measureObject(model))
    return error;
  std::vector<std::string> imports = {model.name + "_weights"};
  if (model.target.hooks)
    for (Hook hook : allHooks)
      imports.push_back(getHookName(hook, *model.target.hooks));
  if (model.target.usesPositArithmetic())
    if (Error error = checkFreeOfIeee(model.object, model.target, *machine,
                                      listOrigins(module), imports))
      return error;
  return checkSelfContained(model.object, imports);
}

llvm::Expected<CompiledModel> codegen::compile(ModuleOp module, StringRef name,
                                               const Target &target,
                                               const StageOutputs &stages,
                                               Extras extras) {
  CompiledModel model;
  model.extras = std::move(extras);
  model.name = name.str();
  model.target = target;
  model.signature = nn::getSignature(nn::getNetwork(module));

  std::string cause;
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &found) {
    if (cause.empty() && found.getSeverity() == DiagnosticSeverity::Error)
      cause = found.str();
  });
  OwningOpRef<ModuleOp> copy = formProgram(module, model);
  Error error =
      !copy || failed(lowerToLlvmDialect(*copy, model, stages))
          ? llvm::createStringError("code generation failed")
          : runRecoverably([&] { return emitObject(*copy, model, stages); });
  if (!error && target.isThreaded())
    error = compilePool(name, target).moveInto(model.poolObject);
  if (!error)
    return model;
  if (cause.empty())
    return error;
  return llvm::createStringError(toString(std::move(error)) + ": " + cause);
}
