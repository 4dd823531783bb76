//===- Resize.h - Resizing, and its axes that vary ------------------------===//

#ifndef PQ_IMPORTER_OPS_RESIZE_H
#define PQ_IMPORTER_OPS_RESIZE_H

#include "importer/Convert/Node.h"

namespace pq::importer {

/// The attributes of Resize, with ONNX's names for the choices.
struct Interpolation {
  llvm::StringRef mode;
  llvm::StringRef coordinates;
  llvm::StringRef rounding;
  double cubicCoefficient = 0;
  bool excludesOutside = false;
  bool antialiases = false;

  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

/// Of the first two, the next two, and so on.
Scalar sumProducts(Scalars factors);

/// Makes an axis `length` long, where that or its present length varies. Each
/// `inputs` of its elements stand for `outputs` of the result. The sources and
/// their weights are worked out at run time.
mlir::FailureOr<Tensor> resizeVaryingAxis(Node &node, const Interpolation &how,
                                          Tensor x, int64_t axis,
                                          const Extent &length,
                                          const Extent &inputs,
                                          const Extent &outputs);

} // namespace pq::importer

#endif // PQ_IMPORTER_OPS_RESIZE_H
