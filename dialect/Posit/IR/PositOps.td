//===- PositOps.td - Ops of the posit dialect --------------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_OPS_TD
#define PQ_DIALECT_POSIT_OPS_TD

include "dialect/Posit/IR/ArithmeticOps.td"
include "dialect/Posit/IR/ConversionOps.td"
include "dialect/Posit/IR/QuireOps.td"

#endif // PQ_DIALECT_POSIT_OPS_TD
