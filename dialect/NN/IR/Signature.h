//===- Signature.h - A model's signature, recorded on its function --------===//

#ifndef PQ_DIALECT_NN_IR_SIGNATURE_H
#define PQ_DIALECT_NN_IR_SIGNATURE_H

#include "dialect/NN/IR/TensorSpec.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringRef.h"

namespace pq::nn {

/// The function that holds the network: the first of the module.
mlir::func::FuncOp getNetwork(mlir::ModuleOp module);

/// The element type of a tensor of `type`; integers lose their signedness.
mlir::Type getElementType(mlir::MLIRContext *context, DataType type);

/// Describes a tensor inside a network, where integers count as signed.
TensorSpec getTensorSpec(llvm::StringRef name, mlir::Type tensorType);

/// Records names and types as attributes of the arguments and results.
void setSignature(mlir::func::FuncOp network, const Signature &signature);

/// What is not recorded, as in hand-written IR, follows from the types.
Signature getSignature(mlir::func::FuncOp network);

/// A unit attribute of a network that is one step of a decoder. Its last input
/// is the tokens, its one output is logits, and it has these sizes.
inline constexpr llvm::StringLiteral decoderAttrName = "nn.decoder";
enum DecoderSize : uint8_t {
  /// The tokens of this step.
  AddedTokens,
  /// With those of the steps before.
  TotalTokens,
  /// The last of the added tokens, whose logits are wanted.
  ScoredTokens,
  DecoderSizes,
};

/// Puts an extent in place of each size, in every type and op of `network`.
/// `sizes` then describes those that are left.
void substituteSizes(mlir::func::FuncOp network,
                     llvm::ArrayRef<Extent> replacements,
                     llvm::ArrayRef<VaryingSize> sizes);

/// A unit attribute of a network in which each kernel reads only inputs and
/// constants, and gives an output. Its last input is an i32, the number of an
/// output, and a call computes that one alone.
inline constexpr llvm::StringLiteral stepwiseAttrName = "nn.stepwise";

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_SIGNATURE_H
