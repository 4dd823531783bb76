//===- Homogeneity.cpp - Where a channel's scale passes through a kernel --===//

#include "quantizer/Analysis/Homogeneity.h"

#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

namespace {
/// What a value does when the contraction's result is scaled. Zero and infinity
/// both stay as they are and scale with it.
enum class Response : uint8_t { Stays, Scales, Both, Other };
using Responses = DenseMap<Value, Response>;
} // namespace

static bool stays(Response response) {
  return response == Response::Stays || response == Response::Both;
}

static bool scales(Response response) {
  return response == Response::Scales || response == Response::Both;
}

static Response respondAsConstant(double value) {
  return value == 0 || std::isinf(value) ? Response::Both : Response::Stays;
}

static Response respondAsScalar(Operation *op, ArrayRef<Response> in) {
  if (FloatAttr constant; matchPattern(op, m_Constant(&constant)))
    return respondAsConstant(constant.getValueAsDouble());
  if (llvm::all_of(in, stays))
    return Response::Stays;
  if (isa<arith::CmpFOp>(op))
    return llvm::all_of(in, scales) ? Response::Stays : Response::Other;

  bool result = false;
  if (isa<arith::AddFOp, arith::SubFOp, arith::NegFOp, arith::MaximumFOp,
          arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp, math::AbsFOp>(
          op))
    result = llvm::all_of(in, scales);
  else if (isa<arith::MulFOp>(op))
    result = (scales(in[0]) && stays(in[1])) || (stays(in[0]) && scales(in[1]));
  else if (isa<arith::DivFOp>(op))
    result = scales(in[0]) && stays(in[1]);
  else if (isa<arith::SelectOp>(op))
    result = stays(in[0]) && scales(in[1]) && scales(in[2]);
  return result ? Response::Scales : Response::Other;
}

static SmallVector<Response> lookUp(ValueRange values,
                                    const Responses &responses) {
  SmallVector<Response> found;
  for (Value value : values) {
    std::optional<nn::ConstantData> data = nn::ConstantData::of(value);
    if (data && data->isSplat() && data->getAttr().getElementType().isF32())
      found.push_back(respondAsConstant(data->get<float>(0)));
    else
      found.push_back(responses.lookup_or(value, Response::Stays));
  }
  return found;
}

static Response respondAsMap(nn::MapOp map, ArrayRef<Response> in) {
  Responses scalars;
  for (auto [argument, response] : llvm::zip(map.getBody()->getArguments(), in))
    scalars[argument] = response;
  for (Operation &op : map.getBody()->without_terminator()) {
    Response response = respondAsScalar(&op, lookUp(op.getOperands(), scalars));
    for (Value result : op.getResults())
      scalars[result] = response;
  }
  return scalars.at(map.getBody()->getTerminator()->getOperand(0));
}

bool quantizer::scalesStoredChannels(Operation *contraction) {
  auto kernel = dyn_cast<nn::KernelOp>(contraction->getParentOp());
  if (!kernel)
    return false;
  ArrayRef<int64_t> channels =
      nn::getShape(contraction->getResult(0)).take_back();
  Responses responses = {{contraction->getResult(0), Response::Scales}};
  for (Operation *op = contraction->getNextNode(); !isa<nn::YieldOp>(op);
       op = op->getNextNode()) {
    // Its body reads tensors that are not its operands.
    if (isa<nn::RecurOp>(op))
      return false;
    SmallVector<Response> in = lookUp(op->getOperands(), responses);
    if (llvm::all_of(in, stays))
      continue;
    Value result = op->getResult(0);
    if (!isa<nn::MapOp, nn::ReshapeOp>(op) ||
        nn::getShape(result).take_back() != channels)
      return false;
    auto map = dyn_cast<nn::MapOp>(op);
    responses[result] = map ? respondAsMap(map, in) : in.front();
  }
  return responses.lookup_or(kernel.getStoredValue(), Response::Stays) ==
         Response::Scales;
}
