//===- CostEstimate.cpp - Roughly what emitted code costs -----------------===//

#include "codegen/Loops/CostEstimate.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Loops/Shuffles.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static int64_t countPasses(scf::ForOp loop) {
  for (StringRef name : {sharedCountAttrName, passesAttrName})
    if (auto count = loop->getAttrOfType<IntegerAttr>(name))
      return count.getInt();
  return getConstantIntValue(loop.getUpperBound()).value_or(1);
}

/// Roughly the instructions that `op` takes for one register of lanes.
static double estimateUnitCost(Operation &op, const VectorIsa &machine) {
  constexpr double expansion = 14;
  if (op.hasTrait<OpTrait::ConstantLike>() ||
      isa<posit::BitcastOp, LLVM::GEPOp>(op) ||
      op.hasAttr(program::boundaryAttrName))
    return 0;
  // Moving one lane waits for the last, which counts on a core that would
  // otherwise run several instructions at once.
  if (isa<vector::FromElementsOp, vector::ExtractOp>(op))
    return shufflesFreely(machine) ? 3 : 1;
  // Unshared, a single pass needs no loop.
  if (op.hasAttr(sharedCountAttrName))
    return countPasses(cast<scf::ForOp>(op)) > 1 ? 1 : 0;
  if (isa<posit::PositDialect>(op.getDialect()) ||
      isa<vector::ReductionOp, arith::DivUIOp>(op) ||
      (isa<math::MathDialect>(op.getDialect()) &&
       !isa<math::FmaOp, math::AbsFOp>(op)))
    return isa<arith::DivUIOp>(op) ? expansion / 4 : expansion;
  return 1;
}

double codegen::estimateCost(Block &block, const VectorIsa &machine) {
  double cost = 0;
  for (Operation &op : block) {
    double inner = 0;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        inner = std::max(inner, estimateCost(nested, machine));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      inner *= static_cast<double>(countPasses(loop));

    int64_t registers = 1;
    if (op.getNumResults() == 1)
      if (auto vector = dyn_cast<VectorType>(op.getResult(0).getType()))
        registers = isa<vector::FromElementsOp>(op)
                        ? vector.getNumElements()
                        : llvm::divideCeilSigned(vector.getNumElements(),
                                                 machine.getFloatLanes());
    cost += inner +
            (estimateUnitCost(op, machine) * static_cast<double>(registers));
  }
  return cost;
}
