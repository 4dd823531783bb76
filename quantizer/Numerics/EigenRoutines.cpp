//===- EigenRoutines.cpp - The linear algebra, by Eigen -------------------===//

#include "quantizer/Numerics/Dense.h"

#include <Eigen/Cholesky>

using namespace pq::quantizer;

using Map = Eigen::Map<Eigen::MatrixXf, Eigen::Unaligned, Eigen::OuterStride<>>;

static Map map(MatrixView view) {
  return {view.data, view.rows, view.columns,
          Eigen::OuterStride<>(view.stride)};
}

static void addProduct(MatrixView sum, MatrixView left, MatrixView right) {
  map(sum).noalias() += map(left) * map(right);
}

static void addOuterProducts(MatrixView sum, MatrixView left,
                             MatrixView right) {
  map(sum).noalias() += map(left) * map(right).transpose();
}

static bool factor(MatrixView matrix) {
  Map mapped = map(matrix);
  Eigen::Ref<Eigen::MatrixXf> inPlace(mapped);
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(inPlace).info() ==
         Eigen::Success;
}

static void solve(MatrixView columns, MatrixView factor) {
  const Map lower = map(factor);
  lower.triangularView<Eigen::Lower>().solveInPlace(map(columns));
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(map(columns));
}

DenseRoutines pq::quantizer::PQ_GET_ROUTINES() {
  // Blocking sets the order of the sums, which must not depend on the machine.
  Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 8 << 20);
  return {addProduct, addOuterProducts, factor, solve};
}
