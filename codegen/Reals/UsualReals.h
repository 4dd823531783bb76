//===- UsualReals.h - Short cuts for the usual reals on a scalar core -----===//
//
// Code with no branches spends most of its time on zeros, infinities, NaN and
// the ends of the range. One test rules them all out.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_REALS_USUALREALS_H
#define PQ_CODEGEN_REALS_USUALREALS_H

#include "codegen/Reals/RealConversions.h"

// Each gives the bits of the function of the same name in Real.h or in
// RealConversions.h, and calls it for vectors and for unusual operands.
namespace pq::codegen::usual {

Real addReals(IrBuilder &b, Real left, Real right);
Real multiplyReals(IrBuilder &b, Real left, Real right);
Real takeExtreme(IrBuilder &b, Real left, Real right, bool isMaximum);
Real fromFixed(IrBuilder &b, Lanes count, Lanes unit);
Real unpackIeee(IrBuilder &b, Lanes bits, IeeeFormat format);
Lanes packIeee(IrBuilder &b, Real real, IeeeFormat format);

} // namespace pq::codegen::usual

#endif // PQ_CODEGEN_REALS_USUALREALS_H
