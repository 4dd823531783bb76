//===- Converter.cpp - The table from ONNX's ops to converters ------------===//

#include "importer/Convert/Converter.h"
#include "importer/Importer.h"
#include "importer/Tensor.h"

using namespace llvm;
using namespace pq;
using namespace pq::importer;

static std::vector<Converter> buildTable() {
  std::vector<Converter> table;
  for (auto getFamily : {getActivationConverters,
                         getArithmeticConverters,
                         getAttentionConverters,
                         getBlocksConverters,
                         getConstantConverters,
                         getContainersConverters,
                         getContribAttentionConverters,
                         getControlFlowConverters,
                         getConvTransposeConverters,
                         getEinsumConverters,
                         getFeaturesConverters,
                         getFourierConverters,
                         getGatherScatterConverters,
                         getIndexingConverters,
                         getKernelMachinesConverters,
                         getLogicConverters,
                         getLossConverters,
                         getMatrixConverters,
                         getNormalizationConverters,
                         getPositionalConverters,
                         getQuantizationConverters,
                         getRankingConverters,
                         getRecurrentConverters,
                         getReductionConverters,
                         getResizeConverters,
                         getSamplingConverters,
                         getSelectionConverters,
                         getShapeConverters,
                         getTreesConverters,
                         getUnfoldConverters,
                         getWarpConverters,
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
  if (domain.empty())
    return createStringError("this op is not supported");
  return makeError("this op of domain {0} is not supported", quote(domain));
}
