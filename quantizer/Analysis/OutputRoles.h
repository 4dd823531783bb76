//===- OutputRoles.h - What the graph makes each output -------------------===//

#ifndef PQ_QUANTIZER_ANALYSIS_OUTPUTROLES_H
#define PQ_QUANTIZER_ANALYSIS_OUTPUTROLES_H

#include "quantizer/Analysis/Facts.h"
#include "quantizer/Analysis/OutputRole.h"

namespace pq::quantizer {

/// One for each output of a fused FP32 network.
std::vector<OutputRole> findOutputRoles(mlir::func::FuncOp network,
                                        const FactAnalysis &facts);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_OUTPUTROLES_H
