//===- Exporter.h - A quantized network, for other tools --------*- C++ -*-===//

#ifndef PQ_EXPORTER_EXPORTER_H
#define PQ_EXPORTER_EXPORTER_H

#include "quantizer/Plan/Plan.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

namespace pq::exporter {

struct QuantizedNetwork {
  /// Fused, and in FP32.
  mlir::ModuleOp module;
  const quantizer::Plan &plan;
  /// By a weight's name, the bits to which its product rounds its input.
  llvm::StringMap<int64_t> inputBits;
};

/// The bytes of an ONNX file that rounds each tensor as the plan does, in
/// standard operators, and has the model's own inputs and outputs.
llvm::Expected<std::string> writeOnnx(const QuantizedNetwork &network);

} // namespace pq::exporter

#endif // PQ_EXPORTER_EXPORTER_H
