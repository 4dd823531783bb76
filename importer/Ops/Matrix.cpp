//===- Matrix.cpp - Matrix products ---------------------------------------===//

#include "importer/Ops/Formulas.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult refuseShapes(Node &node, Tensor lhs, Tensor rhs) {
  return node.fail("shapes {0} and {1} cannot be multiplied",
                   formatList(lhs.getShape()), formatList(rhs.getShape()));
}

static bool fitsDepth(const Extent &left, const Extent &right) {
  return left == right || (left != 1 && right != 1 && mayMatch(left, right));
}

/// For integers and doubles, which nn.matmul does not take.
static Tensor sumProducts(Node &node, Tensor lhs, Tensor rhs) {
  int64_t rank = lhs.getRank();
  Extents left(lhs.getShape());
  Extents right(rhs.getShape());
  left.push_back(1);
  right.insert(right.end() - 2, 1);
  Tensor products =
      node.multiply(node.reshape(lhs, left), node.reshape(rhs, right));
  return node.squeeze(node.reduce(products, nn::Combiner::Sum, rank - 1),
                      rank - 1);
}

static Tensor createMatMul(Node &node, Tensor lhs, Tensor rhs, Tensor bias = {},
                           bool transposed = false) {
  if (!areAlike(lhs.type, DataType::Float32))
    return sumProducts(node, lhs,
                       transposed ? node.transpose(rhs, {1, 0}) : rhs);
  return node.matmul(lhs, rhs, transposed, bias);
}

FailureOr<Tensor> importer::multiplyMatrices(Node &node, Tensor left,
                                             Tensor right) {
  Tensor lhs = left;
  Tensor rhs = right;
  if (lhs.getRank() == 0 || rhs.getRank() == 0)
    return refuseShapes(node, left, right);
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

  if (!broadcastShapes(lhs.getShape().drop_back(2),
                       rhs.getShape().drop_back(2)) ||
      !fitsDepth(lhs.getShape().back(), rhs.getShape().drop_back().back()))
    return refuseShapes(node, left, right);
  return node.squeeze(createMatMul(node, lhs, rhs), added);
}

static LogicalResult convertMatMul(Node &node) {
  FailureOr<Tensor> product =
      multiplyMatrices(node, node.getInput(0), node.getInput(1));
  return failed(product) ? failure() : node.setOutput(*product);
}

static LogicalResult convertGemm(Node &node) {
  Tensor lhs = node.getInput(0);
  Tensor rhs = node.getInput(1);
  float alpha = node.getFloat("alpha", 1);
  float beta = node.getFloat("beta", 1);
  bool transposed = node.getFlag("transB");
  if (lhs.getRank() != 2 || rhs.getRank() != 2)
    return refuseShapes(node, node.getInput(0), rhs);
  auto isWhole = [](float x) {
    return x == std::trunc(x) && std::abs(x) < 0x1p31F;
  };
  if (!isFloat(lhs.type) && !(isWhole(alpha) && isWhole(beta)))
    return node.fail("with integers, 'alpha' and 'beta' must be whole numbers");
  if (node.getFlag("transA"))
    lhs = node.transpose(lhs, {1, 0});
  const Extent depth = lhs.getShape()[1];
  if (!fitsDepth(depth, rhs.getShape()[transposed ? 1 : 0]))
    return refuseShapes(node, node.getInput(0), rhs);
  const Extent columns = rhs.getShape()[transposed ? 0 : 1];
  Extents shape = {lhs.getShape()[0], columns};

  Tensor addend = beta == 0 ? Tensor() : node.getInput(2);
  Tensor bias;
  if (addend) {
    if (failed(node.requireBroadcast(addend, shape)))
      return failure();
    addend = node.scale(addend, beta);
    bool isPerColumn = addend.getRank() < 2 || addend.getShape()[0] == 1;
    if (isPerColumn && alpha == 1 && depth != 0 &&
        areAlike(lhs.type, DataType::Float32))
      bias = node.broadcast(node.alongAxis(addend, 0, 1), columns);
  }
  Tensor product =
      node.scale(createMatMul(node, lhs, rhs, bias, transposed), alpha);
  return node.setOutput(addend && !bias ? node.add(product, addend) : product);
}

std::vector<Converter> importer::getMatrixConverters() {
  using namespace operands;
  return {
      {"Gemm",
       7,
       {number, number, maybe(number)},
       convertGemm,
       "whole alpha and beta for integers"},
      {"MatMul", 1, {number, number}, convertMatMul},
  };
}
