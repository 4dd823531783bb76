//===- TestBench.h - The codes of a network, for hardware -------*- C++ -*-===//

#ifndef PQ_EXPORTER_TESTBENCH_H
#define PQ_EXPORTER_TESTBENCH_H

#include "exporter/Exporter.h"
#include "support/WriteFile.h"

namespace pq::exporter {

/// Writes the folder that docs/export.md describes.
class TestBench {
public:
  static constexpr llvm::StringLiteral indexName = "index.json";
  /// Users edit this file, so it is not among those that an export replaces.
  static constexpr llvm::StringLiteral benchName = "quire_bench.sv";
  static constexpr int formatVersion = 1;

  /// `folder` must be empty. `core` is the format of the quire, if traced.
  static llvm::Expected<std::unique_ptr<TestBench>>
  create(const QuantizedNetwork &network, const Path &folder,
         std::optional<PositFormat> core);

  virtual ~TestBench() = default;

  // `sizes` are those that vary.
  virtual void addInputs(llvm::ArrayRef<std::vector<char>> inputs,
                         llvm::ArrayRef<int64_t> sizes) = 0;
  virtual void addLayer(int kernel, const void *stored,
                        llvm::ArrayRef<int64_t> sizes) = 0;

  /// `op` is 0 to clear, 1 to add a product, and 2 to round.
  virtual void addQuireStep(uint32_t op, uint32_t left, uint32_t right) = 0;
  /// The steps since the last call were those of this kernel.
  virtual void endQuireSteps(int64_t sample, int kernel) = 0;

  /// Returns the layers that were never added, and so have no files.
  virtual llvm::Expected<std::vector<std::string>> finish() = 0;

  /// The files of the export in `folder`; none if it holds no export.
  static std::vector<std::string> listFiles(const Path &folder);
};

} // namespace pq::exporter

#endif // PQ_EXPORTER_TESTBENCH_H
