//===- EmitEntryPoints.cpp - The functions of the C interface -------------===//

#include "codegen/Passes.h"
#include "codegen/Program/EntryBuilder.h"
#include "codegen/Program/Extras.h"
#include "dialect/NN/IR/Signature.h"

#include "llvm/Support/SaveAndRestore.h"

namespace pq::codegen {
#define GEN_PASS_DEF_EMITENTRYPOINTS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using program::DispatchOp;

/// The parameters of NAME_invoke, and those of NAME_trace.
static constexpr size_t invokeParameters = 3;
static constexpr size_t traceParameters = 5;

static Frame getFrame(func::FuncOp function) {
  return {function.getArgument(0), function.getArgument(1),
          function.getArgument(2)};
}

/// A function like NAME_invoke or NAME_trace.
static func::FuncOp emitCalls(EntryBuilder &b, func::FuncOp entry,
                              StringRef suffix, size_t parameters) {
  func::FuncOp function = b.beginEntry(suffix, parameters);
  const Frame frame = getFrame(function);
  b.emitBody(
      entry, frame, function.getArguments().drop_front(invokeParameters),
      [&](DispatchOp dispatch, int64_t) { return b.call(dispatch, frame); });
  return function;
}

/// Runs only the dispatch for the output that the last input numbers.
static func::FuncOp emitChosenCall(EntryBuilder &b, func::FuncOp network) {
  func::FuncOp function = b.beginEntry("invoke", invokeParameters);
  const Frame frame = getFrame(function);
  const unsigned inputs = program::countInputs(network);
  Value chosen = LLVM::LoadOp::create(
      b, b.intType, b.locate(network.getArgument(inputs - 1), frame));
  auto beginBlock = [&] {
    return b.createBlock(&function.getBody(), function.end());
  };
  SmallVector<int32_t> numbers;
  SmallVector<Block *> cases;
  for (auto dispatch : network.getOps<DispatchOp>()) {
    numbers.push_back(
        cast<BlockArgument>(dispatch.getDestination()).getArgNumber() - inputs);
    cases.push_back(beginBlock());
    func::ReturnOp::create(b, b.call(dispatch, frame));
  }
  Block *none = beginBlock();
  LLVM::UnreachableOp::create(b);
  b.setInsertionPointToEnd(&function.front());
  LLVM::SwitchOp::create(b, chosen, none, ValueRange(), numbers, cases,
                         SmallVector<ValueRange>(cases.size()));
  return function;
}

static void emitRun(EntryBuilder &b, func::FuncOp network, StringRef prefix) {
  auto invoke = b.module.lookupSymbol<func::FuncOp>((prefix + "_invoke").str());
  const int64_t tensors = network.getNumArguments();
  func::FuncOp run = b.beginEntry("run", 1 + tensors);
  Value list = b.allocateWords(tensors);
  for (int64_t i = 0; i < tensors; ++i)
    b.storeWord(run.getArgument(1 + i), list, i);
  b.returnCall(invoke, {run.getArgument(0), list,
                        b.locateWord(list, program::countInputs(network))});
}

/// Returns functions that take the sizes from the arena. Those for NAME_invoke
/// and NAME_invoke_threaded come at odd places, after those for NAME_trace.
static SmallVector<func::FuncOp> emitNetwork(EntryBuilder &b,
                                             func::FuncOp network) {
  if (network->hasAttr(nn::stepwiseAttrName)) {
    func::FuncOp invoke = emitChosenCall(b, network);
    func::FuncOp trace = b.beginEntry("trace", traceParameters);
    b.returnCall(invoke, trace.getArguments().take_front(invokeParameters));
    return {trace, invoke};
  }
  // NAME_invoke makes its own calls, so that a linker can drop NAME_trace.
  SmallVector<func::FuncOp> functions = {
      emitCalls(b, network, "trace", traceParameters),
      emitCalls(b, network, "invoke", invokeParameters)};
  if (b.target.isThreaded())
    llvm::append_range(functions,
                       emitThreadedEntries(b, network, functions.front()));
  return functions;
}

static void emitDecoder(EntryBuilder &b, func::FuncOp network) {
  SmallVector<func::FuncOp> steps;
  for (auto [place, function] : llvm::enumerate(emitNetwork(b, network))) {
    b.hide(function);
    if (place % 2 == 1)
      steps.push_back(function);
  }
  func::FuncOp start;
  if (program::countInputs(network) > 1) {
    const llvm::SaveAndRestore starting(b.isStarting, true);
    start = emitCalls(b, network, "start", invokeParameters);
    b.hide(start);
  }
  emitDecoderEntries(b, network, start, steps);
}

static void emitEntries(EntryBuilder &b, ArrayRef<func::FuncOp> entries,
                        StringRef prefix) {
  func::FuncOp network = entries.front();
  if (network->hasAttr(nn::decoderAttrName))
    return emitDecoder(b, network);
  SmallVector<func::FuncOp> functions = emitNetwork(b, network);
  for (func::FuncOp entry : entries.drop_front()) {
    if (entry->hasAttr(program::samplesAttrName))
      emitSelftest(b, entry);
    else
      functions.push_back(
          emitCalls(b, entry, entry.getName(), invokeParameters));
  }
  if (program::getHeaderBytes(network) != 0)
    emitSizedEntries(b, network, functions);
  if (!network->hasAttr(nn::stepwiseAttrName))
    emitRun(b, network, prefix);
}

static bool isUnplaced(Operation &op) {
  return isa<program::BufferOp, program::ScratchOp>(op) &&
         !op.getInherentAttr("offset").value_or(nullptr);
}

namespace {
struct EmitEntryPointsPass
    : TargetPass<codegen::impl::EmitEntryPointsBase<EmitEntryPointsPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override;
};
} // namespace

LogicalResult EmitEntryPointsPass::run(ModuleOp module, const Target &target) {
  SmallVector<func::FuncOp> entries = program::getEntries(module);
  if (entries.empty())
    return success();
  auto arena =
      module->getAttrOfType<program::ArenaAttr>(program::arenaAttrName);
  if (!arena || llvm::any_of(entries, [](func::FuncOp entry) {
        return llvm::any_of(entry.getOps(), isUnplaced);
      }))
    return module.emitError("has no arena; run --posit-plan-arena first");
  auto constants = module.getOps<program::ConstantOp>();
  if (!llvm::hasSingleElement(constants))
    return module.emitError(
        "needs one constant; run --posit-link-weights first");
  program::ConstantOp linked = *constants.begin();
  int64_t bytes = arena.getBytes() + linked.getValue().getNumElements();
  if (bytes > llvm::maxIntN(target.pointerBits))
    return module.emitError("the weights and the arena take ")
           << bytes << " bytes, too many for the " << target.pointerBits
           << "-bit offsets of " << target.name;

  // The weights never pass through LLVM IR, and get an object of their own.
  module->setAttr(program::weightsAttrName, linked.getValue());
  ImplicitLocOpBuilder top(module.getLoc(), linked);
  auto weights = LLVM::GlobalOp::create(
      top, LLVM::LLVMArrayType::get(top.getI8Type(), 0), /*isConstant=*/true,
      LLVM::Linkage::External, prefix + "_weights", Attribute(), abiAlignment);

  EntryBuilder b(module, prefix, target, weights);
  emitEntries(b, entries, prefix);
  Type sizeType = b.getIntegerType(target.pointerBits);
  b.beginEntry("arena_bytes", {}, sizeType);
  func::ReturnOp::create(b, b.constant(sizeType, arena.getBytes()));

  // In a section of its own, a linker can drop what only one entry point reads.
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (global != weights)
      global.setSection(getSectionName(prefix, global.getName()));
  for (func::FuncOp entry : entries)
    entry.erase();
  linked.erase();
  return success();
}
