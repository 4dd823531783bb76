//===- Decoder.h - A language model as one step over a cache --------------===//
//
// The graph is imported with a past of `total - added` tokens, and with masks
// and positions that follow from those sizes. Wherever it then joins the past
// with new keys or values, it appends to a cache instead.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_IMPORTER_GRAPH_DECODER_H
#define PQ_IMPORTER_GRAPH_DECODER_H

#include "importer/Convert/Scope.h"
#include "importer/Importer.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::importer {

/// A model's inputs, by what a decoder does with them.
struct DecoderInputs {
  enum class Role : uint8_t {
    /// Keys or values, as many as there were tokens before.
    Past,
    /// The same with room for all tokens, into which the graph writes.
    Cache,
    Ones,
    Zeros,
    Positions,
    /// Counts of tokens.
    Before,
    Total,
    Last,
    /// Chooses the branch that reads the past.
    UsesPast,
  };
  struct Made {
    DeclaredInput input;
    Role role;
    /// That of the tokens in a `Cache`.
    int64_t axis = -2;
  };

  static llvm::Expected<DecoderInputs> find(const ModelFile &file);
  /// As data must give them.
  DeclaredInput describeTokens() const;

  DeclaredInput tokens;
  /// What the library makes itself.
  std::vector<Made> made;
  /// What it takes once, such as an encoder's result.
  std::vector<DeclaredInput> others;
};

class DecoderImporter {
public:
  DecoderImporter(ImportState &state, const Schedule &schedule,
                  const DecoderInputs &inputs, const ImportOptions &options);

  std::vector<VaryingSize> getSizes() const;
  TensorSpec describeTokens() const;
  ImportOptions getPinsOfOthers() const;
  /// Gives one of the other inputs.
  llvm::Error define(llvm::StringRef name, Tensor tensor);
  /// Converts the graph. The logits are null if it has problems. Each cache
  /// leaves an argument that the finished network must not use.
  llvm::Expected<Tensor> run(Tensor tokens);

private:
  llvm::Expected<Tensor> make(const DecoderInputs::Made &made, bool usesPast);
  llvm::Expected<Tensor> makeCache(const DecoderInputs::Made &made);
  llvm::Error convert(Scope &scope, bool usesPast);
  llvm::Error findFixedCaches();
  llvm::Expected<Tensor> findLogits(const Scope &scope) const;

  ImportState &state;
  TensorBuilder &b;
  const Schedule &schedule;
  const DecoderInputs &inputs;
  const ImportOptions &options;
  Extent added;
  Extent total;
  llvm::StringMap<Tensor> given;
};

/// Turns each join of `past` arguments with new rows into an nn.append.
void appendToCaches(mlir::Block &network, size_t firstPast, const Extent &added,
                    const Extent &total);

/// Has the ops that lead to `logits` a row at a time compute only the last
/// `scored` of the `added` rows.
mlir::Value keepLastRows(mlir::Value logits, const Extent &added,
                         const Extent &scored);

/// Removes the arguments of the past, and checks that the network can take as
/// many tokens as its context.
llvm::Error finishDecoder(mlir::func::FuncOp network);

} // namespace pq::importer

#endif // PQ_IMPORTER_GRAPH_DECODER_H
