//===- InputCheck.h - What an input refuses -------------------------------===//

#ifndef PQ_CODEGEN_IR_INPUTCHECK_H
#define PQ_CODEGEN_IR_INPUTCHECK_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "codegen/IR/ProgramEnums.h.inc"

#endif // PQ_CODEGEN_IR_INPUTCHECK_H
