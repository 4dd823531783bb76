//===- Converter.cpp - The table from ONNX's ops to converters ------------===//

#include "importer/Convert/Converter.h"
#include "importer/Importer.h"
#include "importer/Tensor.h"

using namespace llvm;
using namespace pq;
using namespace pq::importer;

static std::vector<Converter> buildTable() {
  std::vector<Converter> table;
  for (auto getFamily :
       {getActivationConverters,    getArithmeticConverters,
        getAttentionConverters,     getBlocksConverters,
        getConstantConverters,      getContribAttentionConverters,
        getControlFlowConverters,   getConvTransposeConverters,
        getEinsumConverters,        getGatherScatterConverters,
        getIndexingConverters,      getLogicConverters,
        getLossConverters,          getMatrixConverters,
        getNormalizationConverters, getPositionalConverters,
        getQuantizationConverters,  getRankingConverters,
        getRecurrentConverters,     getReductionConverters,
        getResizeConverters,        getShapeConverters,
        getWindowConverters})
    append_range(table, getFamily());
  sort(table, [](const Converter &x, const Converter &y) {
    return std::tie(x.domain, x.op, x.firstOpset) <
           std::tie(y.domain, y.op, y.firstOpset);
  });
  return table;
}

ArrayRef<Converter> importer::getConverters() {
  static const std::vector<Converter> table = buildTable();
  return table;
}

ArrayRef<StringRef> importer::getDynamicOps() {
  static constexpr auto ops = std::to_array<StringRef>({"Compress",
                                                        "ConcatFromSequence",
                                                        "ImageDecoder",
                                                        "NonMaxSuppression",
                                                        "NonZero",
                                                        "Optional",
                                                        "OptionalGetElement",
                                                        "OptionalHasElement",
                                                        "RegexFullMatch",
                                                        "SequenceAt",
                                                        "SequenceConstruct",
                                                        "SequenceEmpty",
                                                        "SequenceErase",
                                                        "SequenceInsert",
                                                        "SequenceLength",
                                                        "SequenceMap",
                                                        "SplitToSequence",
                                                        "StringConcat",
                                                        "StringNormalizer",
                                                        "StringSplit",
                                                        "Unique"});
  return ops;
}

Expected<const Converter &>
importer::findConverter(StringRef domain, StringRef op, int64_t opset) {
  const Converter *oldest = nullptr;
  for (const Converter &row : reverse(getConverters())) {
    if (row.op != op || row.domain != domain)
      continue;
    if (row.firstOpset <= opset)
      return row;
    oldest = &row;
  }
  if (oldest)
    return makeError("this op is supported from opset {0}, but the model uses "
                     "opset {1}",
                     oldest->firstOpset, opset);
  if (domain.empty() && is_contained(getDynamicOps(), op))
    return createStringError(
        "its tensors have no static shape, which a compiled model needs; use "
        "--outputs to end the model before this node");
  if (domain.empty())
    return createStringError("this op is not supported");
  return makeError("this op of domain {0} is not supported", quote(domain));
}
