//===- LoweringEngines.cpp - Runs what each lowering generates ------------===//

#include "tools/check-posit/Engine.h"

#include "codegen/Passes.h"
#include "dialect/Posit/Transforms/Passes.h"
#include "dialect/Posit/Transforms/Pipelines.h"
#include "tools/check-posit/Jit.h"
#include "tools/check-posit/TestFunctions.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

using Kind = Operation::Kind;

namespace {
struct Lowering {
  StringRef name;
  std::vector<StringRef> targets;
  /// 1 stands for a scalar.
  std::vector<unsigned> laneCounts;
  bool (*covers)(const Operation &);
  void (*addPasses)(mlir::OpPassManager &, const std::string &target);
};
} // namespace

static bool isKernelConversion(const Operation &operation) {
  return operation.kind == Kind::Fixed || operation.kind == Kind::Flush ||
         is_contained({"from_f32", "from_f64", "to_f32", "to_f64"},
                      StringRef(operation.name));
}

static bool isAny(const Operation &) { return true; }

/// The soft lowering leaves the rest to the library lowering.
static bool isSoftened(const Operation &operation) {
  const bool isFloatConversion =
      operation.operand.kind == NumberType::Kind::Float ||
      operation.result.kind == NumberType::Kind::Float;
  return !isFloatConversion && operation.kind != Kind::Fixed &&
         operation.kind != Kind::Dot && operation.name != "pow";
}

static void addLibraryPasses(mlir::OpPassManager &passes, const std::string &) {
  posit::buildToLlvmPipeline(passes);
}

static void addSoftPasses(mlir::OpPassManager &passes, const std::string &) {
  passes.addPass(posit::createLowerToFloat());
  posit::buildToLlvmPipeline(passes);
}

static void addKernelPasses(mlir::OpPassManager &passes,
                            const std::string &target) {
  passes.addPass(codegen::createExpandConversions({target}));
  passes.addPass(codegen::createLowerToLlvm({target}));
}

static ArrayRef<Lowering> getLowerings() {
  static const std::vector<Lowering> lowerings = {
      {"calls", {"host"}, {1, 8}, isAny, addLibraryPasses},
      {"soft", {"host"}, {1, 8}, isSoftened, addSoftPasses},
      {"kernel",
       {"x86-64-v4-vnni", "x86-64-v4", "x86-64-v3", "x86-64-v2"},
       {1, 3, 8, 16, 32, 64},
       isKernelConversion,
       addKernelPasses},
  };
  return lowerings;
}

static void runFunction(TestFunction function, unsigned lanes, Batch &batch,
                        Column &results) {
  SmallVector<void *> operands(batch.operands.size());
  for (size_t i = 0; i < batch.count; i += lanes) {
    for (auto [pointer, column] : zip(operands, batch.operands))
      pointer = column.at(i);
    function(operands.data(), results.at(i));
  }
}

static Error addEngines(const Lowering &lowering, const codegen::Target &target,
                        ArrayRef<Operation> operations,
                        std::vector<Engine> &engines) {
  auto getCovered = [&](unsigned lanes) {
    return make_filter_range(
        operations, [&, lanes](const Operation &operation) {
          return lowering.covers(operation) &&
                 (lanes == 1 || operation.kind != Kind::Dot);
        });
  };
  std::string source;
  for (const unsigned lanes : lowering.laneCounts)
    for (const Operation &operation : getCovered(lanes))
      source += writeFunction(operation, lanes);
  if (source.empty())
    return Error::success();
  std::shared_ptr<orc::LLJIT> jit;
  if (Error error = compile(source, target, [&](mlir::OpPassManager &passes) {
                      lowering.addPasses(passes, target.name);
                    }).moveInto(jit))
    return error;

  for (const unsigned lanes : lowering.laneCounts) {
    StringMap<void *> functions;
    for (const Operation &operation : getCovered(lanes))
      if (Error error = lookup(*jit, getFunctionName(operation, lanes))
                            .moveInto(functions[operation.name]))
        return error;
    // Holding the JIT keeps its code alive.
    auto run = [jit, functions, lanes](Batch &batch, Column &results) {
      void *function = functions.lookup(batch.operation.name);
      if (function)
        runFunction(reinterpret_cast<TestFunction>(function), lanes, batch,
                    results);
      return function != nullptr;
    };
    const std::string shape =
        lanes == 1 ? "scalar" : std::to_string(lanes) + " lanes";
    engines.push_back(
        {formatv("{0}, {1}, {2}", lowering.name, target.name, shape), run});
  }
  return Error::success();
}

std::vector<StringRef> check::getLoweringNames() {
  std::vector<StringRef> names;
  for (const Lowering &lowering : getLowerings())
    names.push_back(lowering.name);
  return names;
}

Expected<std::vector<Engine>>
check::compileEngines(StringRef name, ArrayRef<Operation> operations) {
  const Lowering &lowering = *find_if(
      getLowerings(), [&](const Lowering &row) { return row.name == name; });
  std::vector<Engine> engines;
  bool anyRuns = false;
  for (const StringRef targetName : lowering.targets) {
    Expected<codegen::Target> target = codegen::Target::lookup(targetName);
    if (!target)
      return target.takeError();
    if (errorToBool(target->checkRunsOnHost()))
      continue;
    anyRuns = true;
    if (Error error = addEngines(lowering, *target, operations, engines))
      return error;
  }
  if (!anyRuns)
    return createStringError("this machine can run none of its targets");
  return engines;
}
