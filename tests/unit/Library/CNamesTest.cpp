//===- CNamesTest.cpp - Tests of names and text in C ----------------------===//

#include "codegen/Library/CSources.h"

#include "codegen/Library/Library.h"
#include "tests/unit/Support/Files.h"

#include <gmock/gmock.h>

using namespace pq;
using namespace pq::codegen;
using test::messageOf;

TEST(CNames, DerivesAValidNameFromAnyFile) {
  std::vector<std::pair<std::string, std::string>> cases = {
      {"zoo.d/ResNet8.onnx", "ResNet8"},
      {"squeezenet1.1-7.onnx", "squeezenet1_1_7"},
      {"3d net (copy).onnx", "model_3d_net_copy"},
      {"__x__", "x"},
      {"stdio.onnx", "stdio_model"},
      {"Math.onnx", "Math_model"},
      {"immintrin.onnx", "immintrin_model"},
      {"m.onnx", "m"},
      {"模型.onnx", "model"},
      {std::string(250, 'a'), std::string(200, 'a')}};
  for (const auto &[path, name] : cases) {
    EXPECT_EQ(deriveLibraryName(path), name);
    EXPECT_EQ(messageOf(checkLibraryName(name)), "");
  }
}

TEST(CNames, RefusesNamesThatCannotPrefixSymbols) {
  for (const char *name : {"", "8bit", "_x", "../x", "a b", "é", "stdint"})
    EXPECT_NE(messageOf(checkLibraryName(name)), "") << name;
  EXPECT_NE(messageOf(checkLibraryName(std::string(201, 'a'))), "");
  EXPECT_THAT(messageOf(checkLibraryName("my-net")),
              testing::HasSubstr("like 'my_net'"));
}

TEST(CNames, ParametersAreDistinctAndUnreserved) {
  Signature signature;
  for (const char *name : {"image", "arena", "class", "0", "a.b", "int64_t"})
    signature.inputs.push_back({name, DataType::Float32, {}});
  for (const char *name : {"a_b", "a_b_2", "EOF", "输出"})
    signature.outputs.push_back({name, DataType::Float32, {}});
  EXPECT_THAT(nameParameters(signature),
              testing::ElementsAre("image", "arena_2", "class_input", "input_0",
                                   "a_b", "int64_t_input", "a_b_2", "a_b_2_2",
                                   "eof", "output"));
}
