//===- Importer.h - Turns an ONNX file into a network of nn ops -----------===//

#ifndef PQ_IMPORTER_IMPORTER_H
#define PQ_IMPORTER_IMPORTER_H

#include "dialect/NN/IR/TensorSpec.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <memory>

namespace pq::importer {

/// An input as the file declares it, before its open sizes are pinned.
struct DeclaredInput {
  struct Dim {
    /// Absent where the model leaves the size open.
    std::optional<int64_t> size;
    /// The symbol of an open size; may be empty.
    std::string name;
    /// Whether the size is to vary from call to call.
    bool varies = false;
  };

  std::string name;
  DataType type = DataType::Float32;
  /// Absent where the model leaves even the rank open.
  std::optional<std::vector<Dim>> dims;

  /// The symbol of an open size, or else a name such as "image:2".
  std::string nameSize(size_t axis) const {
    const std::string &symbol = (*dims)[axis].name;
    return symbol.empty() ? name + ":" + std::to_string(axis) : symbol;
  }
};

/// The least and the greatest.
using SizeRange = std::pair<int64_t, int64_t>;

/// What pins the sizes and values that a model leaves open. An open first axis
/// that nothing pins is 1. A name that the model lacks is an error.
struct ImportOptions {
  std::map<std::string, int64_t> dims;
  std::map<std::string, std::vector<int64_t>> shapes;
  /// Inputs that become constants: a number, or numbers with commas between.
  std::map<std::string, std::string> constants;
  /// Sizes that vary at run time. They take precedence over `shapes`.
  std::map<std::string, SizeRange> ranges = {};
  /// If not 0, the model becomes one step of a decoder of so many tokens.
  int64_t context = 0;
  /// Gives the tensors that a plan of version 3 names. Equal weights are then
  /// not tied, and the condition of an If may be fused with what it chooses.
  bool makesOldGraph = false;
  /// Of lengths that depend on the data, by their names or by anyLengthName.
  std::map<std::string, int64_t> bounds = {};
};

/// Stands for each length that nothing else bounds.
inline constexpr llvm::StringLiteral anyLengthName = "*";

/// Among a model's problems is a length with no bound, which data could give.
class OpenLengthError
    : public llvm::ErrorInfo<OpenLengthError, llvm::StringError> {
public:
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM names it.
  static inline char ID = 0;
  using ErrorInfo::ErrorInfo;
};

/// What `posit-quantize inspect` shows.
struct Inspection {
  int64_t opset = 0;
  std::string producer;
  std::vector<DeclaredInput> inputs;
  /// Those whose shapes could be inferred.
  std::vector<TensorSpec> outputs;
  std::map<std::string, int64_t> opCounts;
  int64_t weightCount = 0;
  int64_t weightBytes = 0;
  int64_t multiplyAdds = 0;
  /// One line for each thing that stops the import, naming its node.
  std::vector<std::string> problems;
  /// Options that would overcome them, as they would be typed.
  std::string advice;
};

/// The one size of a decoder that data gives.
inline constexpr llvm::StringLiteral tokensSizeName = "tokens";

class ModelFile;

class OnnxModel {
public:
  /// If `outputs` names tensors, the model is only what computes those. The
  /// tensors that `inputs` names are fed, and not computed.
  static llvm::Expected<OnnxModel>
  load(llvm::StringRef path, llvm::ArrayRef<std::string> outputs = {},
       llvm::ArrayRef<std::string> inputs = {});

  /// The inputs that a caller feeds; weights listed as inputs are left out.
  llvm::ArrayRef<DeclaredInput> getInputs() const;

  /// Those that a decoder is fed: any that it starts from, and then its tokens.
  llvm::Expected<std::vector<DeclaredInput>> getDecoderInputs() const;

  /// The SHA-256 of the model and its external data, in hexadecimal.
  std::string computeHash() const;

  /// The files of external data, by their paths from the model's folder.
  std::vector<std::string> listExternalFiles() const;

  /// Builds a module whose one function, with its signature recorded, holds nn
  /// ops. The module may outlive this object. An error lists every problem.
  llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
  import(mlir::MLIRContext &context, const ImportOptions &options) const;

  /// After an OpenLengthError: a network whose outputs are those lengths, under
  /// their names.
  mlir::OwningOpRef<mlir::ModuleOp>
  importOpenLengths(mlir::MLIRContext &context,
                    const ImportOptions &options) const;

  Inspection inspect(const ImportOptions &options) const;

private:
  explicit OnnxModel(std::shared_ptr<const ModelFile> file);

  std::shared_ptr<const ModelFile> file;
};

struct SupportedOp {
  /// Empty for ONNX's default domain.
  llvm::StringRef domain;
  llvm::StringRef name;
  int64_t firstOpset = 0;
  /// What is refused at the newest opset; empty if nothing is.
  llvm::StringRef limits;
};

/// Every op that has a converter, sorted by domain and name.
std::vector<SupportedOp> getSupportedOps();

struct TensorFile {
  TensorSpec spec;
  /// Dense and row-major.
  std::vector<char> bytes;
};

/// Reads a serialized TensorProto. An error does not name the file.
llvm::Expected<TensorFile> readTensorFile(const std::string &path);

} // namespace pq::importer

#endif // PQ_IMPORTER_IMPORTER_H
