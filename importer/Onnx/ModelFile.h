//===- ModelFile.h - A parsed ONNX file and its external data -------------===//

#ifndef PQ_IMPORTER_ONNX_MODELFILE_H
#define PQ_IMPORTER_ONNX_MODELFILE_H

#include "importer/Importer.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SHA256.h"

namespace onnx {
class AttributeProto;
class GraphProto;
class ModelProto;
class TensorProto;
} // namespace onnx

namespace pq::importer {

class FunctionTable;

/// The newest opset of the default domain whose meaning the converters follow.
constexpr int64_t newestOpset = 27;

/// Constants point into this object's memory, and share its ownership.
class ModelFile : public std::enable_shared_from_this<ModelFile> {
public:
  static llvm::Expected<std::shared_ptr<ModelFile>>
  load(llvm::StringRef path, llvm::ArrayRef<std::string> outputs,
       llvm::ArrayRef<std::string> inputs = {});

  ModelFile();
  ~ModelFile();

  const onnx::ModelProto &getProto() const { return *proto; }
  llvm::ArrayRef<DeclaredInput> getInputs() const { return inputs; }
  llvm::MutableArrayRef<DeclaredInput> getInputs() { return inputs; }

  const FunctionTable &getFunctions() const { return *functions; }
  const llvm::StringMap<int64_t> &getOpsets() const { return opsets; }

  /// The bytes of a tensor that is stored in another file. `length` serves
  /// where the tensor gives none.
  llvm::Expected<llvm::StringRef>
  getExternalData(const onnx::TensorProto &tensor, uint64_t length) const;

  /// Covers the model's file, then its external files in name order.
  std::string computeHash() const;

  std::vector<std::string> listExternalFiles() const;

  /// Of the model's file and its external ones.
  int64_t getStoredBytes() const { return storedBytes; }

private:
  llvm::Error read(llvm::StringRef path);
  llvm::Error readInputs();
  llvm::Error mapExternalFiles(const onnx::GraphProto &graph);
  llvm::Error mapExternalFiles(const onnx::AttributeProto &attribute);
  llvm::Error mapExternalFile(const onnx::TensorProto &tensor);

  std::unique_ptr<onnx::ModelProto> proto;
  std::unique_ptr<FunctionTable> functions;
  std::string modelPath;
  int64_t storedBytes = 0;
  /// Taken as the file is parsed, so that its bytes need not stay in memory.
  llvm::SHA256 ownHash;
  std::map<std::string, std::unique_ptr<llvm::MemoryBuffer>> externalFiles;
  llvm::StringMap<int64_t> opsets;
  std::vector<DeclaredInput> inputs;
};

/// Whether an op of the default domain draws random numbers.
inline bool isRandom(llvm::StringRef op) {
  return op.starts_with("Random") || op == "Bernoulli" || op == "Multinomial";
}

/// The default domain has two spellings; this gives "" for both.
inline llvm::StringRef normalizeDomain(llvm::StringRef domain) {
  return domain == "ai.onnx" ? "" : domain;
}

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_MODELFILE_H
