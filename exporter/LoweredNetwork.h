//===- LoweredNetwork.h - A quantized network, as an ONNX graph -*- C++ -*-===//

#ifndef PQ_EXPORTER_LOWEREDNETWORK_H
#define PQ_EXPORTER_LOWEREDNETWORK_H

#include "exporter/Exporter.h"
#include "exporter/GraphBuilder.h"

namespace pq::exporter {

struct LoweredNetwork {
  static llvm::Expected<LoweredNetwork> of(const QuantizedNetwork &network);

  struct Weight {
    TensorSpec tensor;
    quantizer::Assignment assignment;
    std::vector<char> codes;
  };

  struct Layer {
    /// What its kernel stores, under its name in the graph.
    TensorSpec tensor;
    std::optional<quantizer::Assignment> assignment;
    /// Those of the model that it was made from.
    std::vector<std::string> origins;
    /// The nodes that compute `unrounded`.
    int firstNode;
    int endNode;
    Name unrounded;
  };

  onnx::ModelProto model;
  /// Those that are posits.
  std::vector<Weight> weights;
  /// The initializers that are the plan's other weights.
  llvm::StringSet<> floatWeights;
  /// One for each kernel.
  std::vector<Layer> layers;
  /// The tensor that each output gives.
  std::vector<Name> results;
};

} // namespace pq::exporter

#endif // PQ_EXPORTER_LOWEREDNETWORK_H
