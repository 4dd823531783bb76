//===- FloatRounding.h - From a sum to a posit, in few float ops ----------===//

#ifndef PQ_CODEGEN_ELEMENTS_FLOATROUNDING_H
#define PQ_CODEGEN_ELEMENTS_FLOATROUNDING_H

#include "codegen/Elements/LinearForm.h"

namespace pq::codegen {

/// The usual end of a layer, with its constants multiplied out when compiling:
/// one multiply-add for the sum and for each residual, and then a clamp.
class FloatRounding {
public:
  /// Nothing if `stored` has another form, or f32 cannot hold its constants.
  static std::optional<FloatRounding> of(mlir::Value stored,
                                         const ScaledSum &sum);

  /// The codes of the element at `offset`. `sum` is an i32 or an f32.
  Lanes emit(Evaluator &evaluator, Lanes sum, const Index &offset,
             const Index &channel) const;

  int64_t getNaR() const;

private:
  FloatRounding(posit::QuantizeOp op, LinearForm form)
      : op(op), form(std::move(form)) {}

  posit::QuantizeOp op;
  /// Its residuals are what `decodeTerm` gives.
  LinearForm form;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_FLOATROUNDING_H
