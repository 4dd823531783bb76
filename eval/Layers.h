//===- Layers.h - The error of each tensor between kernels ----------------===//

#ifndef PQ_EVAL_LAYERS_H
#define PQ_EVAL_LAYERS_H

#include "dialect/NN/IR/TensorSpec.h"
#include "eval/Metrics.h"
#include "eval/Runner.h"
#include "quantizer/Plan/Assignment.h"

namespace pq::eval {

/// What one kernel stores.
struct Layer {
  /// The name, type and shape in the FP32 build.
  TensorSpec tensor;
  /// The ONNX nodes that the kernel computes.
  std::vector<std::string> nodes;
  /// Absent where the library keeps the type of the FP32 build.
  std::optional<quantizer::Assignment> assignment;

  /// As in "posit<8,0>" or "float32".
  std::string getFormatName() const;
  /// With the shape of one call, and no nodes.
  Layer at(llvm::ArrayRef<int64_t> sizes) const;
  int64_t getStoredBytes() const;
};

struct LayerError {
  Layer layer;
  /// Unused if the layer runs patch by patch, and so is never seen whole.
  ErrorMeter error;
};

/// Compares what the observers of two builds see. It holds one sample's worth
/// of the reference.
class LayerMeter {
public:
  explicit LayerMeter(llvm::ArrayRef<Layer> layers);

  /// Runs both builds, and returns each layer's error on this sample. Merging
  /// these in order gives the totals to the last bit, wherever they were
  /// measured. With no layers, the builds may have different kernels.
  llvm::Expected<std::vector<ErrorMeter>>
  run(Runner &reference, Runner &library, const Sample &sample, int64_t index);

  const std::vector<LayerError> &getErrors() const { return errors; }

private:
  void keepReference(int kernel, const void *stored);
  ErrorMeter measure(int kernel, const void *stored);

  std::vector<LayerError> errors;
  std::vector<std::vector<char>> references;
  std::vector<float> decoded;
  std::vector<int64_t> sizes;
};

} // namespace pq::eval

#endif // PQ_EVAL_LAYERS_H
