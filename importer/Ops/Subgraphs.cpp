//===- Subgraphs.cpp - Inlines the graphs that a node holds ---------------===//

#include "importer/Ops/Subgraphs.h"
#include "dialect/NN/IR/Constants.h"
#include "importer/Convert/Scope.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

bool importer::isTrue(Tensor constant) {
  return nn::ConstantData(
             constant.value.getDefiningOp<nn::ConstantOp>().getValue())
             .getInteger(0) != 0;
}

FailureOr<Tensor> importer::readCondition(Node &node, Tensor given) {
  if (given.type != DataType::Bool || given.getNumElements() != 1)
    return node.fail("a condition must be one bool, but is {0} of shape {1}",
                     getInfo(given.type).name, formatList(given.getShape()));
  Tensor condition = node.reshape(given, {});
  if (failed(node.fold(condition)))
    return failure();
  return condition;
}

const onnx::GraphProto *importer::readBody(Node &node, StringRef name,
                                           int64_t inputs, int64_t outputs) {
  const onnx::GraphProto *body = node.getGraph(name);
  if (!body || (body->input_size() == inputs && body->output_size() == outputs))
    return body;
  (void)node.fail("graph '{0}' has {1} inputs and {2} outputs, but must have "
                  "{3} and {4}",
                  name, body->input_size(), body->output_size(), inputs,
                  outputs);
  return nullptr;
}

static void predicateIndices(OpOperand &indices, Tensor isTaken) {
  Tensor positions{indices.get(), DataType::Int64};
  if (positions.isConstant())
    return;
  Operation *op = indices.getOwner();
  TensorBuilder b(op->getLoc(), op);
  indices.set(b.map({isTaken, positions}, [](Scalars x) {
                 ImplicitLocOpBuilder &inner = x[1].getBuilder();
                 Value zero = arith::ConstantOp::create(
                     inner, inner.getZeroAttr(x[1].getStored().getType()));
                 return select(x[0], x[1], {inner, zero, x[1].getType()});
               }).value);
}

static void predicateGuards(nn::MapOp map, Tensor isTaken) {
  auto guards = llvm::to_vector(map.getBody()->getOps<nn::GuardOp>());
  if (guards.empty())
    return;
  TensorBuilder b(map.getLoc(), map);
  map.getInputsMutable().append(
      b.raiseRank(isTaken, map.getType().getRank()).value);
  Scalar taken(b, map.getBody()->addArgument(b.getI8Type(), b.getLoc()),
               DataType::Bool);
  for (nn::GuardOp guard : guards) {
    b.setInsertionPoint(guard);
    guard.getValueMutable().assign(arith::SelectOp::create(
        b, guard.getCondition(), guard.getValue(), guard.getFallback()));
    guard.getConditionMutable().assign(arith::OrIOp::create(
        b, guard.getCondition(), (taken == 0).getCondition()));
  }
}

/// Rewrites the ops that follow `last` in its block, so that they report no
/// fault unless the scalar boolean `isTaken` holds.
static void predicateFaultsAfter(Operation *last, Tensor isTaken) {
  for (Operation *op = last->getNextNode(); op; op = op->getNextNode()) {
    if (auto gather = dyn_cast<nn::GatherOp>(op))
      predicateIndices(gather.getIndicesMutable(), isTaken);
    else if (auto scatter = dyn_cast<nn::ScatterOp>(op))
      predicateIndices(scatter.getIndicesMutable(), isTaken);
    else if (auto map = dyn_cast<nn::MapOp>(op))
      predicateGuards(map, isTaken);
  }
}

FailureOr<Tensors> importer::inlineBody(Node &node,
                                        const onnx::GraphProto &body,
                                        const Twine &label,
                                        MutableArrayRef<Tensor> arguments,
                                        Tensor isTaken) {
  if (failed(node.fold(arguments)))
    return failure();
  Operation *last = isTaken && !isTaken.isConstant()
                        ? &node.getInsertionBlock()->back()
                        : nullptr;
  FoundLengths::Memory &memory = node.getScope().getState().lengths.memory;
  FoundLengths::Memory before = last ? memory : FoundLengths::Memory();
  FailureOr<Tensors> results = node.getScope().inlineGraph(
      body, node.getName() + "/" + label, arguments);
  if (last) {
    predicateFaultsAfter(last, isTaken);
    // Its lengths go unchecked when it is not taken.
    memory = std::move(before);
  }
  return results;
}

LogicalResult importer::requireAlike(Node &node, Tensor x, Tensor y,
                                     const Twine &what) {
  if (x.getShape() == y.getShape() && areAlike(x.type, y.type))
    return success();
  return node.fail("{0} is {1} {2} or {3} {4}, but shapes and types are static",
                   what.str(), getInfo(x.type).name, formatList(x.getShape()),
                   getInfo(y.type).name, formatList(y.getShape()));
}

/// Where the two differ in a length, a call finds the result's.
static FailureOr<Tensor> chooseOne(Node &node, Tensor condition, Tensor x,
                                   Tensor y, const std::string &path) {
  auto pick = [](Scalars s) { return select(s[0], s[1], s[2]); };
  if (x.value == y.value)
    return x;
  if (isContainer(x.type) && x.type == y.type) {
    Tensors elements = node.unpack(x);
    if (elements.size() != node.unpack(y).size())
      return node.fail("the length of a sequence depends on the data");
    for (auto [place, element, other] :
         llvm::enumerate(elements, node.unpack(y))) {
      FailureOr<Tensor> one = chooseOne(node, condition, element, other,
                                        path + "." + std::to_string(place));
      if (failed(one))
        return failure();
      element = *one;
    }
    return node.pack(elements, x.type);
  }
  if (x.getRank() != y.getRank() || !areAlike(x.type, y.type))
    return requireAlike(node, x, y, "at run time, output " + path);

  Extents shape(x.getShape());
  for (auto [axis, length, other] : llvm::enumerate(shape, y.getShape())) {
    if (length == other)
      continue;
    FailureOr<Extent> found = node.findLength(
        node.map({condition, node.sizes(length), node.sizes(other)}, pick),
        std::max(length.max(), other.max()), {},
        ":" + path + ":" + Twine(axis));
    if (failed(found))
      return failure();
    length = *found;
  }
  for (Tensor *side : {&x, &y})
    for (const int64_t axis : llvm::seq(std::ssize(shape))) {
      const Extent lack = maximum(shape[axis] - side->getShape()[axis], 0);
      if (lack != 0)
        *side = node.pad(*side, axis, 0, lack, node.splat(0, side->type));
      *side = node.slice(*side, axis, 0, shape[axis]);
    }
  Tensor result = node.map({condition, x, y}, pick);
  if (failed(node.fold(result)))
    return failure();
  return result;
}

FailureOr<Tensors> importer::choose(Node &node, Tensor condition,
                                    ArrayRef<Tensor> chosen,
                                    ArrayRef<Tensor> others,
                                    const std::string &label) {
  Tensors results;
  for (auto [index, x, y] : llvm::enumerate(chosen, others)) {
    node.beginOutput(index);
    FailureOr<Tensor> one =
        chooseOne(node, condition, x, y, std::to_string(index) + label);
    if (failed(one) || failed(node.fold(*one)))
      return failure();
    results.push_back(*one);
  }
  return results;
}
