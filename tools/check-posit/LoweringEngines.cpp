//===- LoweringEngines.cpp - Runs what each lowering generates ------------===//

#include "tools/check-posit/Engine.h"

#include "codegen/Elements/FixedPointRounding.h"
#include "codegen/Passes.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Passes.h"
#include "tools/check-posit/Jit.h"
#include "tools/check-posit/TestFunctions.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace llvm;
using namespace pq;
using namespace pq::check;

using Kind = Operation::Kind;

namespace {
struct Lowering {
  StringRef name;
  std::vector<StringRef> targets;
  /// 1 stands for a scalar. With none, it takes those of the target's loops.
  std::vector<unsigned> laneCounts;
  bool (*covers)(const Operation &);
  void (*addPasses)(mlir::OpPassManager &, const std::string &target);
};

struct EncodeQuarters
    : mlir::PassWrapper<EncodeQuarters, mlir::OperationPass<>> {
  explicit EncodeQuarters(codegen::Target target) : target(std::move(target)) {}

  void runOnOperation() override {
    getOperation()->walk([&](posit::FromSignedOp op) {
      codegen::Emitter emitter(op.getLoc(), *op->getBlock(), target);
      emitter.setInsertionPoint(op);
      const PositFormat format = op.getTargetFormat();
      const Lanes codes = codegen::encodeQuarters(
          emitter, emitter.wrap(op.getInput()), format,
          op->getAttrOfType<mlir::BoolAttr>(quartersAttrName).getValue());
      op.replaceAllUsesWith(posit::BitcastOp::create(
                                emitter, op.getType(),
                                codes.to(emitter.getIntegerType(format.width)))
                                .getResult());
      op.erase();
    });
  }

  codegen::Target target;
};

/// Writes out what the Armv8-M manual says of the MVE instructions in a
/// decoder, so that this machine can run it.
struct ModelMve : mlir::PassWrapper<ModelMve, mlir::OperationPass<>> {
  void runOnOperation() override {
    getOperation()->walk([](mlir::LLVM::CallIntrinsicOp op) {
      const bool counts = op.getIntrin() == "llvm.arm.mve.vcls";
      if (!counts && op.getIntrin() != "llvm.arm.mve.vshl.vector")
        return;
      mlir::ImplicitLocOpBuilder b(op.getLoc(), op);
      const Lanes value(b, op.getArgs()[0]);
      const int top = value.getElementType().getIntOrFloatBitWidth() - 1;
      const Lanes result = [&] {
        if (counts)
          return value.unless(value < 0, value.like(-1) - value)
                     .apply<mlir::math::CountLeadingZerosOp>() -
                 1;
        const Lanes distance(b, op.getArgs()[1]);
        const Lanes left = (value << distance).unless(distance > top, 0);
        return left.unless(distance < 0,
                           value.shiftSigned(distance.abs().min(top)));
      }();
      op.getResult(0).replaceAllUsesWith(result);
      op.erase();
    });
  }
};
} // namespace

static bool isKernelConversion(const Operation &operation) {
  return operation.kind == Kind::Fixed || operation.kind == Kind::Flush ||
         is_contained({"from_f32", "from_f64", "to_f32", "to_f64"},
                      StringRef(operation.name));
}

/// Under posit arithmetic an f64 becomes a posit only by way of an f32.
static bool isIntegerConversion(const Operation &operation) {
  return operation.kind == Kind::Quarters ||
         (isKernelConversion(operation) && operation.operand.width != 64);
}

static bool isCalled(const Operation &operation) {
  return operation.kind != Kind::Quarters;
}

/// The soft lowering leaves the rest to the library lowering.
static bool isSoftened(const Operation &operation) {
  const bool isFloatConversion =
      operation.operand.kind == NumberType::Kind::Float ||
      operation.result.kind == NumberType::Kind::Float;
  return isCalled(operation) && !isFloatConversion &&
         operation.kind != Kind::Fixed && operation.kind != Kind::Dot &&
         operation.name != "pow";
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

/// A core's codecs are integer code, so this machine can run them.
static codegen::Target findMachine(const codegen::Target &target) {
  return target.hasOs ? target : cantFail(codegen::Target::lookup("host"));
}

static void addIntegerPasses(mlir::OpPassManager &passes,
                             const std::string &spec) {
  const codegen::Target target = cantFail(codegen::Target::lookup(spec));
  passes.addPass(std::make_unique<EncodeQuarters>(target));
  passes.addPass(codegen::createLowerToIntegers({spec}));
  passes.addPass(codegen::createExpandConversions({spec}));
  passes.addPass(codegen::createVerifyNoIeee());
  passes.addPass(std::make_unique<ModelMve>());
  passes.addPass(codegen::createLowerToLlvm({findMachine(target).name}));
}

static ArrayRef<Lowering> getLowerings() {
  static const std::vector<Lowering> lowerings = {
      {"calls", {"host"}, {1, 8}, isCalled, addLibraryPasses},
      {"soft", {"host"}, {1, 8}, isSoftened, addSoftPasses},
      {"kernel",
       {"x86-64-v4-vnni", "x86-64-v4", "x86-64-v3", "x86-64-v2"},
       {1, 3, 8, 16, 32, 64},
       isKernelConversion,
       addKernelPasses},
      {"integer",
       {"rv32imc", "cortex-m55/arith=posit", "x86-64-v4-vnni/arith=posit",
        "x86-64-v3/arith=posit"},
       {},
       isIntegerConversion,
       addIntegerPasses},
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
  std::vector<unsigned> laneCounts = lowering.laneCounts;
  if (laneCounts.empty())
    laneCounts.push_back(target.isa->getLoopLanes());
  std::string source;
  for (const unsigned lanes : laneCounts)
    for (const Operation &operation : getCovered(lanes))
      source += writeFunction(operation, lanes);
  if (source.empty())
    return Error::success();
  std::shared_ptr<orc::LLJIT> jit;
  if (Error error = compile(source, findMachine(target),
                            [&](mlir::OpPassManager &passes) {
                              lowering.addPasses(passes, target.getSpec());
                            })
                        .moveInto(jit))
    return error;

  for (const unsigned lanes : laneCounts) {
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
    if (errorToBool(findMachine(*target).checkRunsOnHost()))
      continue;
    anyRuns = true;
    if (Error error = addEngines(lowering, *target, operations, engines))
      return error;
  }
  if (!anyRuns)
    return createStringError("this machine can run none of its targets");
  return engines;
}
