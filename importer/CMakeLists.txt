find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

pq_add_library(PQImporter
  Convert/Converter.cpp
  Convert/Node.cpp
  Convert/Scalar.cpp
  Convert/TensorBuilder.cpp
  Fold/BodyInterpreter.cpp
  Fold/Elements.cpp
  Fold/Evaluate.cpp
  Fold/Folder.cpp
  GraphImporter.cpp
  Importer.cpp
  Inputs.cpp
  Onnx/Cut.cpp
  Onnx/ModelFile.cpp
  Onnx/Schedule.cpp
  Onnx/TensorData.cpp
  Ops/Activation.cpp
  Ops/Arithmetic.cpp
  Ops/Constant.cpp
  Ops/Indexing.cpp
  Ops/Logic.cpp
  Ops/Matrix.cpp
  Ops/Normalization.cpp
  Ops/Reduction.cpp
  Ops/Shape.cpp
  Ops/Window.cpp
  Tensor.cpp
  LINK PQNNDialect)
target_link_libraries(PQImporter PRIVATE onnx_proto)
