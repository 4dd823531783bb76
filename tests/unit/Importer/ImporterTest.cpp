//===- ImporterTest.cpp - Imports models that are written as text ---------===//

#include "tests/unit/Importer/ImporterTest.h"
#include "dialect/NN/IR/Signature.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <onnx/defs/parser.h>

#include <fstream>
#include <numeric>

using namespace llvm;
using namespace pq;
using namespace pq::importer;

void ImporterTest::SetUp() {
  ASSERT_FALSE(sys::fs::createUniqueDirectory("importer", folder));
}

void ImporterTest::TearDown() {
  EXPECT_FALSE(sys::fs::remove_directories(folder));
}

onnx::ModelProto ImporterTest::parse(StringRef graph, int opset) {
  std::string text = formatv(
      "<ir_version: 8, opset_import: [\"\" : {0}]> g {1}", opset, graph);
  onnx::ModelProto model;
  onnx::Common::Status status = onnx::OnnxParser::Parse(model, text.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  return model;
}

/// Its elements count up from 0.
onnx::TensorProto &ImporterTest::addWeight(onnx::ModelProto &model,
                                           StringRef name,
                                           ArrayRef<int64_t> shape) {
  onnx::TensorProto &tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name.str());
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  std::vector<float> values(mlir::ShapedType::getNumElements(shape));
  std::iota(values.begin(), values.end(), 0.0F);
  tensor.set_raw_data(values.data(), values.size() * sizeof(float));
  return tensor;
}

std::string ImporterTest::write(StringRef name, StringRef bytes) const {
  std::string path = (folder + "/" + name).str();
  std::ofstream(path, std::ios::binary) << bytes.str();
  return path;
}

Expected<OnnxModel> ImporterTest::load(const onnx::ModelProto &model) const {
  return OnnxModel::load(write("model.onnx", model.SerializeAsString()));
}

std::string ImporterTest::import(const onnx::ModelProto &model,
                                 const ImportOptions &options) {
  Expected<OnnxModel> loaded = load(model);
  if (!loaded)
    return toString(loaded.takeError());
  return toString(loaded->import(context, options).moveInto(module));
}

mlir::Value ImporterTest::getResult(unsigned index) const {
  return nn::getNetwork(*module).front().getTerminator()->getOperand(index);
}

std::string ImporterTest::listOps() const {
  SmallVector<StringRef> names;
  for (mlir::Operation &op :
       nn::getNetwork(*module).front().without_terminator())
    names.push_back(op.getName().stripDialect());
  return join(names, " ");
}
