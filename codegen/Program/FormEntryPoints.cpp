//===- FormEntryPoints.cpp - A function for each entry point --------------===//

#include "codegen/Passes.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/NN/IR/Signature.h"

namespace pq::codegen {
#define GEN_PASS_DEF_FORMENTRYPOINTS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static LogicalResult checkRequest(program::EntryOp request,
                                  func::FuncOp network) {
  if (!network || !network.getBody().hasOneBlock())
    return request.emitOpError("needs a network of one block");
  SmallVector<Type> types(network.getArgumentTypes());
  llvm::append_range(types, network.getResultTypes());
  if (request.getCodings().size() != types.size())
    return request.emitOpError("needs ") << types.size() << " codings";
  for (auto [number, coding] : llvm::enumerate(request.getCodings()))
    if (!isa<UnitAttr>(coding) &&
        (!getElementTypeOrSelf(types[number]).isF32() ||
         (number >= network.getNumArguments() &&
          !isa<program::RawAttr>(coding))))
      return request.emitOpError("cannot convert tensor ") << number;
  if (request.getSamples() &&
      request.getSamples()->size() != network.getNumArguments())
    return request.emitOpError("needs a sample for each input");
  return success();
}

static Value createCopy(ImplicitLocOpBuilder &b, Value tensor) {
  auto kernel = nn::KernelOp::create(b, tensor.getType(), tensor, "output",
                                     b.getArrayAttr({}));
  OpBuilder::InsertionGuard guard(b);
  Block *body =
      b.createBlock(&kernel.getRegion(), {}, tensor.getType(), b.getLoc());
  nn::YieldOp::create(b, body->getArgument(0));
  return kernel;
}

static void formEntry(program::EntryOp request, func::FuncOp network) {
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(network.getLoc(), network->getBlock());
  auto entry = cast<func::FuncOp>(b.clone(*network));
  entry.setName(request.getSuffix());
  ArrayRef<Attribute> codings = request.getCodings().getValue();

  b.setInsertionPointToStart(&entry.front());
  for (BlockArgument input : entry.getArguments()) {
    Attribute coding = codings.consume_front();
    if (isa<UnitAttr>(coding))
      continue;
    RankedTensorType floats = nn::getTensorType(input);
    input.setType(floats.clone(program::getCodedType(coding)));
    auto decode = program::DecodeOp::create(b, floats, input, coding);
    input.replaceAllUsesExcept(decode, decode);
  }

  Operation *exit = entry.front().getTerminator();
  b.setInsertionPoint(exit);
  for (OpOperand &output : exit->getOpOperands()) {
    auto raw = dyn_cast<program::RawAttr>(codings.consume_front());
    if (!raw)
      continue;
    // The network must read the floats back, and not their rounding.
    Value floats = output.get();
    if (program::isReadAgain(floats))
      floats = createCopy(b, floats);
    output.set(program::EncodeOp::create(
        b, nn::getTensorType(floats).clone(raw.getType()), floats, raw));
  }
  if (ArrayAttr samples = request.getSamplesAttr()) {
    entry->setAttr(program::samplesAttrName, samples);
    exit->setOperands({});
  }
  entry.setType(b.getFunctionType(entry.front().getArgumentTypes(),
                                  exit->getOperandTypes()));
}

namespace {
struct FormEntryPointsPass
    : codegen::impl::FormEntryPointsBase<FormEntryPointsPass> {
  void runOnOperation() override {
    func::FuncOp network = nn::getNetwork(getOperation());
    for (program::EntryOp request :
         llvm::to_vector(getOperation().getOps<program::EntryOp>())) {
      if (failed(checkRequest(request, network)))
        return signalPassFailure();
      formEntry(request, network);
      request.erase();
    }
  }
};
} // namespace
