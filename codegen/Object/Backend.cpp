//===- Backend.cpp - From LLVM IR to machine code -------------------------===//

#include "codegen/Object/Backend.h"
#include "codegen/Object/Definitions.h"
#include "codegen/Object/TightenLoops.h"
#include "codegen/Target/FindBackend.h"

#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;
using namespace pq;

static constexpr StringLiteral cleanupPipeline =
    "function(lower-expect,mem2reg,early-cse<memssa>,instcombine<no-verify-"
    "fixpoint>,"
    "simplifycfg,loop-mssa(loop-rotate,licm,indvars,loop-deletion),"
    "early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce)";

Expected<std::unique_ptr<TargetMachine>>
codegen::createMachine(const Target &target) {
  Triple triple(target.triple);
  Expected<const llvm::Target &> backend = findBackend(triple);
  if (!backend)
    return backend.takeError();
  TargetOptions options;
  options.FunctionSections = true;
  options.EmitStackSizeSection = triple.isOSBinFormatELF();
  options.AllowFPOpFusion = FPOpFusion::Strict;
  options.MCOptions.ABIName = target.abi;
  // Firmware for RV64 lies above the 2 GiB that the small model reaches.
  std::optional<CodeModel::Model> model;
  if (triple.isRISCV64() && !target.hasOs)
    model = CodeModel::Medium;
  return std::unique_ptr<TargetMachine>(backend->createTargetMachine(
      triple, target.cpu, target.features, options,
      target.isPositionIndependent() && !triple.isWasm() ? Reloc::PIC_
                                                         : Reloc::Static,
      model));
}

static bool isFirmware(const Triple &triple) {
  return triple.getOS() == Triple::UnknownOS && !triple.isWasm();
}

/// Windows grows a stack a page at a time, so a large frame must touch each in
/// turn. This stands in for the C runtime's __chkstk, and also takes the
/// frame's size in rax.
static constexpr StringLiteral stackProbe = R"(
.text
.def probe.stack; .scl 3; .type 32; .endef
probe.stack:
  movq %rsp, %r10
  movq %rsp, %r11
  subq %rax, %r11
1:
  subq $4096, %r10
  testb %al, (%r10)
  cmpq %r11, %r10
  ja 1b
  retq
)";

/// Passes name sections as ELF does.
static void adaptToObjectFormat(Module &module) {
  const Triple &triple = module.getTargetTriple();
  if (!triple.isOSBinFormatELF())
    for (GlobalVariable &global : module.globals())
      global.setSection("");
  if (triple.isOSWindows())
    module.appendModuleInlineAsm(stackProbe);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (triple.isOSWindows()) {
      function.addFnAttr("probe-stack", "probe.stack");
      function.setUWTableKind(UWTableKind::Default);
    }
    if (triple.isMacOSX() || triple.isAndroid())
      function.addFnAttr("frame-pointer", "non-leaf");
  }
}

/// Replaces an operation on vectors with one for each lane, and returns those.
static SmallVector<Value *> splitLanes(BinaryOperator *op) {
  auto *type = dyn_cast<FixedVectorType>(op->getType());
  if (!type)
    return {op};
  IRBuilder<> b(op);
  SmallVector<Value *> lanes;
  Value *result = PoisonValue::get(type);
  for (unsigned lane = 0; lane < type->getNumElements(); ++lane) {
    Value *left = b.CreateExtractElement(op->getOperand(0), lane);
    Value *right = b.CreateExtractElement(op->getOperand(1), lane);
    lanes.push_back(b.CreateBinOp(op->getOpcode(), left, right));
    result = b.CreateInsertElement(result, lanes.back(), lane);
  }
  op->replaceAllUsesWith(result);
  op->eraseFromParent();
  return lanes;
}

/// LLVM would call the compiler's runtime to divide what is wider than a word.
static void expandWideDivisions(Function &function) {
  const unsigned wordBits =
      function.getParent()->getTargetTriple().isWasm()
          ? 64
          : function.getDataLayout().getPointerSizeInBits();
  SmallVector<BinaryOperator *> divisions;
  for (Instruction &op : instructions(function))
    if (op.isIntDivRem() && op.getType()->getScalarSizeInBits() > wordBits)
      divisions.push_back(cast<BinaryOperator>(&op));
  for (BinaryOperator *whole : divisions) {
    bool isRemainder = is_contained({Instruction::SRem, Instruction::URem},
                                    whole->getOpcode());
    for (Value *lane : splitLanes(whole))
      if (auto *division = dyn_cast<BinaryOperator>(lane))
        (isRemainder ? expandRemainder : expandDivision)(division);
  }
}

static void tightenLoops(Function &function,
                         FunctionAnalysisManager &analyses) {
  auto run = [&](auto pass) {
    FunctionPassManager passes;
    passes.addPass(std::move(pass));
    passes.run(function, analyses);
  };
  auto forEachInnerLoop = [&](auto change) {
    run(LoopSimplifyPass());
    for (Loop *loop :
         analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
      if (loop->isInnermost())
        change(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function));
    analyses.invalidate(function, PreservedAnalyses::none());
  };
  forEachInnerLoop(codegen::requestUnrolling);
  run(LoopUnrollPass(LoopUnrollOptions(2, /*OnlyWhenForced=*/true)));
  run(EarlyCSEPass());
  forEachInnerLoop([&](Loop &loop, ScalarEvolution &evolution) {
    codegen::walkByPointers(loop, evolution,
                            analyses.getResult<TargetIRAnalysis>(function));
  });
  run(ADCEPass());
}

Error codegen::optimize(Module &module, TargetMachine &machine,
                        StringRef pipeline) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  const Triple &triple = machine.getTargetTriple();
  // No float crosses the interface, so Tag_ABI_VFP_args says that either float
  // ABI suits.
  if (triple.isARM() || triple.isThumb())
    module.appendModuleInlineAsm(".eabi_attribute 28, 3");
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("no-builtins");
    function.setDoesNotThrow();
    if (isFirmware(triple))
      function.addFnAttr(Attribute::OptimizeForSize);
    // A realigned frame would be larger than LLVM says.
    if (!triple.isX86())
      function.addFnAttr("no-realign-stack");
    // Most CPUs' tuning would split AVX-512's registers in two.
    if (triple.isX86())
      function.addFnAttr("prefer-vector-width", "512");
    // Two models in one process may share a name, and must not share code.
    function.setDSOLocal(true);
  }

  adaptToObjectFormat(module);

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(
          passes, pipeline.empty() ? StringRef(cleanupPipeline) : pipeline))
    return error;
  passes.run(module, modules);
  for (Function &function : module) {
    if (!function.isDeclaration() && pipeline.empty() && isFirmware(triple))
      tightenLoops(function, functions);
    expandWideDivisions(function);
    avoidLlvmBugs(function, machine);
    if (triple.isWasm())
      shapeForWasm(function);
  }
  return Error::success();
}

Expected<std::string> codegen::emitMachineCode(Module &module,
                                               TargetMachine &machine,
                                               CodeGenFileType type) {
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type))
    return createStringError("LLVM cannot write code for this target");
  // By default LLVM would print an error and exit.
  std::string problem;
  module.getContext().setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *found, void *context) {
        auto &first = *static_cast<std::string *>(context);
        if (found->getSeverity() != DS_Error || !first.empty())
          return;
        raw_string_ostream os(first);
        DiagnosticPrinterRawOStream printer(os);
        found->print(printer);
      },
      &problem);
  passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!problem.empty())
    return createStringError("LLVM cannot compile the model: " + problem);
  return std::string(bytes);
}

Error codegen::checkSelfContained(StringRef object,
                                  ArrayRef<std::string> allowed) {
  auto file =
      object::ObjectFile::createObjectFile(MemoryBufferRef(object, "object"));
  if (!file)
    return file.takeError();
  for (const object::SymbolRef &symbol : (*file)->symbols()) {
    Expected<uint32_t> flags = symbol.getFlags();
    if (!flags)
      return flags.takeError();
    const StringRef name = getNameInC(symbol);
    if ((*flags & object::SymbolRef::SF_Undefined) &&
        !is_contained(allowed, name) && !isLinkersOwn(name))
      return createStringError("on this target the model would need the "
                               "library function '" +
                               name + "'");
  }
  return Error::success();
}
