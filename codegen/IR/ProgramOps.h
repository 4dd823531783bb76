//===- ProgramOps.h - Entry points, weights and buffers -------------------===//

#ifndef PQ_CODEGEN_IR_PROGRAMOPS_H
#define PQ_CODEGEN_IR_PROGRAMOPS_H

#include "codegen/IR/InputCheck.h"
#include "dialect/NN/IR/Extent.h"
#include "dialect/Posit/IR/PositDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

#include "codegen/IR/ProgramDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "codegen/IR/ProgramAttrs.h.inc"

#define GET_OP_CLASSES
#include "codegen/IR/ProgramOps.h.inc"

namespace pq::program {

/// The dialect's description says what each holds.
inline constexpr llvm::StringLiteral planAttrName = "program.plan";
inline constexpr llvm::StringLiteral onlyIfAttrName = "program.only_if";
inline constexpr llvm::StringLiteral productOnlyIfAttrName =
    "program.product_only_if";
inline constexpr llvm::StringLiteral packedAttrName = "program.packed";
inline constexpr llvm::StringLiteral panelsAttrName = "program.panels";
inline constexpr llvm::StringLiteral stateAttrName = "program.state";
inline constexpr llvm::StringLiteral checkAttrName = "program.check";
inline constexpr llvm::StringLiteral patchAttrName = "program.patch";
inline constexpr llvm::StringLiteral scheduleAttrName = "program.schedule";
inline constexpr llvm::StringLiteral scratchLimitAttrName =
    "program.scratch_limit";
inline constexpr llvm::StringLiteral allOrNoNaRAttrName =
    "program.all_or_no_nar";
inline constexpr llvm::StringLiteral constantAttrName = "program.constant";
inline constexpr llvm::StringLiteral outputAttrName = "program.output";
inline constexpr llvm::StringLiteral samplesAttrName = "program.samples";
inline constexpr llvm::StringLiteral boundaryAttrName = "program.boundary";
inline constexpr llvm::StringLiteral arenaAttrName = "program.arena";
inline constexpr llvm::StringLiteral weightsAttrName = "program.weights";

/// The columns of a schedule. One for each patched operand follows the last.
enum PatchColumn : uint8_t {
  PatchKernel,
  PatchFirstRow,
  PatchDroppedRows,
  PatchKeptRows,
  PatchFirstHeldRow,
};

/// Null unless `kernel` is one that runs patch by patch.
PatchAttr getPatch(mlir::Operation *kernel);

/// Whether a kernel's result is held only some rows at a time.
bool isPartial(mlir::Value tensor);

/// The bytes of one row of a tensor along axis 1.
int64_t getRowBytes(mlir::Value tensor);

/// The buffer of a partial tensor has so many rows, and then a word that lasts
/// from patch to patch. This is the offset of that word.
int64_t locateCarry(mlir::Value tensor, int64_t heldRows);

/// The public functions. The first is the network itself.
llvm::SmallVector<mlir::func::FuncOp> getEntries(mlir::ModuleOp module);

/// The start of the arena has an int64 for each size, and then for a decoder a
/// pointer to its state.
int64_t getHeaderBytes(mlir::func::FuncOp entry);

Extent countBytes(mlir::Value buffer);

/// The elements of a tensor that has `coding`.
mlir::Type getCodedType(mlir::Attribute coding);

/// For an entry of dispatches, whose arguments are its inputs and its outputs.
bool isOutput(mlir::BlockArgument argument);
unsigned countInputs(mlir::func::FuncOp entry);

/// The op that encodes a kernel's result, or null.
EncodeOp findEncode(mlir::Value result);

/// Whether a network reads an output back, in its own kernel or in another.
bool isReadAgain(mlir::Value output);

/// Adds read-only data under `name`, or a like name if that is taken. It is
/// read as integers of `elementBytes`.
mlir::FlatSymbolRefAttr addGlobal(mlir::ModuleOp module, llvm::StringRef name,
                                  llvm::ArrayRef<char> bytes,
                                  int64_t elementBytes);

InputCheck getInputCheck(mlir::func::FuncOp entry, unsigned input);

/// Whether `op` is a map that passes on its one input, and faults at a NaN.
bool isLayerGuard(mlir::Operation *op);

/// Hides a function from all but its module, and so lets a linker drop it.
void makeInternal(mlir::func::FuncOp function);

} // namespace pq::program

#endif // PQ_CODEGEN_IR_PROGRAMOPS_H
