//===- Rounding.h - Posits, in operators on floats --------------*- C++ -*-===//

#ifndef PQ_EXPORTER_ROUNDING_H
#define PQ_EXPORTER_ROUNDING_H

#include "exporter/GraphBuilder.h"
#include "quantizer/Plan/Assignment.h"

#include "mlir/IR/Operation.h"

namespace pq::exporter {

/// The value of each code of a format, in the codes' order.
std::vector<double> listValues(PositFormat format);

/// Decodes a weight. Codes of up to 8 bits are stored as they are.
Name addWeight(GraphBuilder &b, llvm::StringRef name,
               const quantizer::Assignment &assignment,
               llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<char> codes);

/// The values that storing and loading an activation gives. A tie may go the
/// other way than in a kernel.
Name roundActivation(GraphBuilder &b, const Name &values,
                     const quantizer::Assignment &assignment);

/// Rounds the input of `contraction` to integers of so many bits, as
/// nn::roundsInputAttrName says. `shifts` are those of its weights.
Name roundInput(GraphBuilder &b, const Name &input,
                mlir::Operation *contraction, int64_t bits,
                llvm::ArrayRef<int> shifts);

} // namespace pq::exporter

#endif // PQ_EXPORTER_ROUNDING_H
