//===- Dense.h - The linear algebra of calibration ------------------------===//

#ifndef PQ_QUANTIZER_NUMERICS_DENSE_H
#define PQ_QUANTIZER_NUMERICS_DENSE_H

#include <cstdint>

namespace pq::quantizer {

/// A column-major matrix in someone else's memory.
struct MatrixView {
  float *data;
  int64_t rows;
  int64_t columns;
  int64_t stride = rows;

  float *getColumn(int64_t column) const { return data + (column * stride); }
  float &at(int64_t row, int64_t column) const {
    return getColumn(column)[row];
  }
  MatrixView slice(int64_t row, int64_t column, int64_t height,
                   int64_t width) const {
    return {getColumn(column) + row, height, width, stride};
  }
};

struct DenseRoutines {
  /// sum += left * right
  void (*addProduct)(MatrixView sum, MatrixView left, MatrixView right);
  /// sum += left * transpose(right)
  void (*addOuterProducts)(MatrixView sum, MatrixView left, MatrixView right);
  /// Replaces the lower triangle with its Cholesky factor, or fails if the
  /// matrix is not positive definite.
  bool (*factor)(MatrixView matrix);
  /// Replaces each column with its solution under the matrix that has `factor`.
  void (*solve)(MatrixView columns, MatrixView factor);
};

/// The quickest routines that this machine runs.
const DenseRoutines &getDenseRoutines();

DenseRoutines getPortableRoutines();
/// Only on x86-64.
DenseRoutines getAvx2Routines();

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_NUMERICS_DENSE_H
