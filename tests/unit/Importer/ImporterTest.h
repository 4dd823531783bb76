//===- ImporterTest.h - Imports models that are written as text -----------===//

#ifndef PQ_TESTS_UNIT_IMPORTER_IMPORTERTEST_H
#define PQ_TESTS_UNIT_IMPORTER_IMPORTERTEST_H

#include "importer/Importer.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

namespace pq::importer {

class ImporterTest : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  /// Reads a graph in ONNX's textual syntax, from its list of inputs on.
  static onnx::ModelProto parse(llvm::StringRef graph, int opset = 17);
  static onnx::TensorProto &addWeight(onnx::ModelProto &model,
                                      llvm::StringRef name,
                                      llvm::ArrayRef<int64_t> shape);

  /// Writes a file in the test's folder, and gives its path.
  std::string write(llvm::StringRef name, llvm::StringRef bytes) const;
  llvm::Expected<OnnxModel> load(const onnx::ModelProto &model) const;

  /// The error, or "" after keeping the result in `module`.
  std::string import(const onnx::ModelProto &model,
                     const ImportOptions &options = {});
  std::string import(llvm::StringRef graph, const ImportOptions &options = {}) {
    return import(parse(graph), options);
  }

  mlir::Value getResult(unsigned index = 0) const;
  /// The names of the network's ops, with spaces between.
  std::string listOps() const;

  llvm::SmallString<128> folder;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace pq::importer

#endif // PQ_TESTS_UNIT_IMPORTER_IMPORTERTEST_H
