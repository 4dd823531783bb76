find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

pq_add_library(PQImporter
  Convert/Converter.cpp
  Convert/Doubles.cpp
  Convert/Node.cpp
  Convert/Scalar.cpp
  Convert/Scope.cpp
  Convert/TensorBuilder.cpp
  Fold/Elements.cpp
  Fold/Evaluate.cpp
  Fold/FoldSizes.cpp
  Fold/Folder.cpp
  Fold/SizeRules.cpp
  Graph/Decoder.cpp
  Graph/DecoderInputs.cpp
  Graph/DecoderRewrites.cpp
  Graph/GraphImporter.cpp
  Graph/Importer.cpp
  Graph/Inputs.cpp
  Graph/Outputs.cpp
  Graph/TieWeights.cpp
  Onnx/Functions.cpp
  Onnx/ModelFile.cpp
  Onnx/Schedule.cpp
  Onnx/TensorData.cpp
  Ops/Activation.cpp
  Ops/Arithmetic.cpp
  Ops/Attention.cpp
  Ops/Blocks.cpp
  Ops/Constant.cpp
  Ops/ContribAttention.cpp
  Ops/ControlFlow.cpp
  Ops/ConvTranspose.cpp
  Ops/Einsum.cpp
  Ops/GatherScatter.cpp
  Ops/Heads.cpp
  Ops/Indexing.cpp
  Ops/Logarithm.cpp
  Ops/Logic.cpp
  Ops/Loss.cpp
  Ops/Matrix.cpp
  Ops/Normalization.cpp
  Ops/Positional.cpp
  Ops/Quantization.cpp
  Ops/Ranking.cpp
  Ops/Recurrent.cpp
  Ops/Reduction.cpp
  Ops/Resize.cpp
  Ops/ResizeVarying.cpp
  Ops/Shape.cpp
  Ops/Window.cpp
  Tensor.cpp
  LINK PQNNDialect PQSupport)
target_link_libraries(PQImporter PRIVATE onnx_proto)
