//===- Matrix.cpp - Matrix products ---------------------------------------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult refuseShapes(Node &node) {
  return node.fail("shapes {0} and {1} cannot be multiplied",
                   formatList(node.getInput(0).getShape()),
                   formatList(node.getInput(1).getShape()));
}

static Tensor createMatMul(Node &node, ArrayRef<int64_t> shape, Tensor lhs,
                           Tensor rhs, Tensor bias = {},
                           bool transposed = false) {
  return {nn::MatMulOp::create(node, nn::getTensorType(lhs.value).clone(shape),
                               lhs.value, rhs.value, bias.value, transposed),
          lhs.type};
}

static LogicalResult convertMatMul(Node &node) {
  Tensor lhs = node.getInput(0);
  Tensor rhs = node.getInput(1);
  if (lhs.getRank() == 0 || rhs.getRank() == 0)
    return refuseShapes(node);
  // A vector is a matrix whose added axis the result does not have.
  auto rank = std::max<int64_t>({lhs.getRank(), rhs.getRank(), 2});
  Shape added;
  if (lhs.getRank() == 1)
    added.push_back(rank - 2);
  if (rhs.getRank() == 1) {
    added.push_back(rank - 1);
    rhs = node.alongAxis(rhs, 0, 2);
  }
  lhs = node.raiseRank(lhs, rank);
  if (rhs.getRank() > 2)
    rhs = node.raiseRank(rhs, rank);

  std::optional<Shape> shape =
      broadcastShapes(lhs.getShape().drop_back(2), rhs.getShape().drop_back(2));
  if (!shape || lhs.getShape().back() != rhs.getShape().drop_back().back())
    return refuseShapes(node);
  shape->append({lhs.getShape()[rank - 2], rhs.getShape().back()});
  return node.setOutput(
      node.squeeze(createMatMul(node, *shape, lhs, rhs), added));
}

static LogicalResult convertGemm(Node &node) {
  Tensor lhs = node.getInput(0);
  Tensor rhs = node.getInput(1);
  float alpha = node.getFloat("alpha", 1);
  float beta = node.getFloat("beta", 1);
  bool transposed = node.getFlag("transB");
  if (lhs.getRank() != 2 || rhs.getRank() != 2)
    return refuseShapes(node);
  if (node.getFlag("transA"))
    lhs = node.transpose(lhs, {1, 0});
  int64_t depth = lhs.getShape()[1];
  if (depth != rhs.getShape()[transposed ? 1 : 0])
    return refuseShapes(node);
  int64_t columns = rhs.getShape()[transposed ? 0 : 1];
  Shape shape = {lhs.getShape()[0], columns};

  Tensor addend = beta == 0 ? Tensor() : node.getInput(2);
  Tensor bias;
  if (addend) {
    if (failed(node.requireBroadcast(addend, shape)))
      return failure();
    addend = node.scale(addend, beta);
    bool isPerColumn = addend.getRank() < 2 || addend.getShape()[0] == 1;
    if (isPerColumn && alpha == 1 && depth != 0)
      bias = node.broadcast(node.alongAxis(addend, 0, 1), columns);
  }
  Tensor product =
      node.scale(createMatMul(node, shape, lhs, rhs, bias, transposed), alpha);
  return node.setOutput(addend && !bias ? node.add(product, addend) : product);
}

std::vector<Converter> importer::getMatrixConverters() {
  using namespace operands;
  return {
      {"Gemm", 7, {real, real, maybe(real)}, convertGemm, "floats only"},
      {"MatMul", 1, {real, real}, convertMatMul, "floats only"},
  };
}
