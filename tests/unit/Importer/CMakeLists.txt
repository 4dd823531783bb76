find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

pq_add_unit_tests(ImporterTests
  DiagnosticsTest.cpp
  FileTest.cpp
  FoldingTest.cpp
  ImporterTest.cpp
  OptionsTest.cpp
  LINK PQImporter onnx onnx_proto)
