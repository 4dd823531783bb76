//===- Converter.h - The table from ONNX's ops to converters --------------===//

#ifndef PQ_IMPORTER_CONVERT_CONVERTER_H
#define PQ_IMPORTER_CONVERT_CONVERTER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/LogicalResult.h"

#include <functional>
#include <vector>

namespace pq::importer {

class Node;

/// What an op accepts as one input. Inputs of one kind must have types that are
/// alike, unless it is `Float`, `Index`, `Unrelated` or `Value`.
struct Operand {
  enum class Kind : uint8_t {
    Any,
    Number,
    Float,
    Integer,
    Bool,
    Index,
    Unrelated,
    Sequence,
    Value
  };
  enum class Count : uint8_t { One, Optional, OneOrMore, Any };

  bool repeats() const { return count >= Count::OneOrMore; }

  Kind kind;
  Count count = Count::One;
};

namespace operands {

constexpr Operand anything{Operand::Kind::Any};
constexpr Operand number{Operand::Kind::Number};
constexpr Operand real{Operand::Kind::Float};
constexpr Operand integer{Operand::Kind::Integer};
constexpr Operand boolean{Operand::Kind::Bool};
/// An int32 or an int64.
constexpr Operand indices{Operand::Kind::Index};
/// Of any type, whatever the other inputs have.
constexpr Operand unrelated{Operand::Kind::Unrelated};
constexpr Operand sequence{Operand::Kind::Sequence};
/// The same as `unrelated`, or a sequence, or an optional.
constexpr Operand anyValue{Operand::Kind::Value};

constexpr Operand maybe(Operand operand) {
  return {operand.kind, Operand::Count::Optional};
}

constexpr Operand many(Operand operand) {
  return {operand.kind, Operand::Count::OneOrMore};
}

constexpr Operand anyNumberOf(Operand operand) {
  return {operand.kind, Operand::Count::Any};
}

} // namespace operands

/// That of ONNX Runtime's own operators.
inline constexpr llvm::StringLiteral contribDomain = "com.microsoft";
inline constexpr llvm::StringLiteral mlDomain = "ai.onnx.ml";

using ConvertFunction = std::function<llvm::LogicalResult(Node &)>;

/// One row of the table. It holds from `firstOpset` until the op's next row.
struct Converter {
  llvm::StringRef op;
  int64_t firstOpset;
  /// Checked before `convert` runs.
  std::vector<Operand> operands;
  ConvertFunction convert;
  /// What is refused of all that ONNX allows, for the page of operators.
  llvm::StringRef limits = {};
  llvm::StringRef domain = {};
};

/// The whole table, sorted by domain, op and first opset.
llvm::ArrayRef<Converter> getConverters();

/// The newest row that applies at `opset`.
llvm::Expected<const Converter &>
findConverter(llvm::StringRef domain, llvm::StringRef op, int64_t opset);

// The rows of each family, from the file of that name in importer/Ops.
std::vector<Converter> getActivationConverters();
std::vector<Converter> getArithmeticConverters();
std::vector<Converter> getAttentionConverters();
std::vector<Converter> getBlocksConverters();
std::vector<Converter> getConstantConverters();
std::vector<Converter> getContainersConverters();
std::vector<Converter> getContribAttentionConverters();
std::vector<Converter> getControlFlowConverters();
std::vector<Converter> getConvTransposeConverters();
std::vector<Converter> getEinsumConverters();
std::vector<Converter> getFeaturesConverters();
std::vector<Converter> getFourierConverters();
std::vector<Converter> getGatherScatterConverters();
std::vector<Converter> getIndexingConverters();
std::vector<Converter> getKernelMachinesConverters();
std::vector<Converter> getLogicConverters();
std::vector<Converter> getLossConverters();
std::vector<Converter> getMatrixConverters();
std::vector<Converter> getNormalizationConverters();
std::vector<Converter> getPositionalConverters();
std::vector<Converter> getQuantizationConverters();
std::vector<Converter> getRankingConverters();
std::vector<Converter> getRecurrentConverters();
std::vector<Converter> getReductionConverters();
std::vector<Converter> getResizeConverters();
std::vector<Converter> getSamplingConverters();
std::vector<Converter> getSelectionConverters();
std::vector<Converter> getShapeConverters();
std::vector<Converter> getTreesConverters();
std::vector<Converter> getUnfoldConverters();
std::vector<Converter> getWarpConverters();
std::vector<Converter> getWindowConverters();

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_CONVERTER_H
