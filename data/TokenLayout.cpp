//===- TokenLayout.cpp - Where a language model's tokens would be ---------===//

#include "data/TokenLayout.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using Kind = DataTypeInfo::Kind;

static bool mayHoldIds(const TensorSpec &input, const TokenLayout &layout) {
  const Kind kind = getInfo(input.type).kind;
  auto isNamed = [&](StringRef word) {
    return StringRef(input.name).contains_insensitive(word);
  };
  return (kind == Kind::Signed || kind == Kind::Unsigned) &&
         input.getNumElements() == layout.getRows() &&
         input.shape.back() == layout.positions &&
         none_of(std::array{"mask", "position", "type", "segment"}, isNamed);
}

static bool isMask(const TensorSpec &input, const TokenLayout &layout) {
  return StringRef(input.name).ends_with("attention_mask") &&
         !input.shape.empty() && input.shape.back() >= layout.positions &&
         input.getNumElements() == layout.sequences * input.shape.back();
}

static std::optional<TokenLayout> match(const Signature &signature,
                                        size_t index) {
  const TensorSpec &output = signature.outputs[index];
  const size_t rank = output.shape.size();
  if (getInfo(output.type).kind != Kind::Float || rank < 2 ||
      output.getNumElements() == 0)
    return std::nullopt;
  TokenLayout layout;
  layout.output = index;
  layout.positions = output.shape[rank - 2];
  layout.vocabulary = output.shape[rank - 1];
  if (layout.positions < 2 || layout.vocabulary < 2)
    return std::nullopt;
  layout.sequences =
      output.getNumElements() / (layout.positions * layout.vocabulary);
  for (auto [i, input] : enumerate(signature.inputs)) {
    // An encoder's tokens are not those that its decoder predicts.
    const bool isDecoders = StringRef(input.name).starts_with("decoder_");
    if (mayHoldIds(input, layout) && (!layout.ids || isDecoders)) {
      layout.ids = i;
    } else if (isMask(input, layout) && (!layout.mask || isDecoders)) {
      layout.mask = i;
    }
  }
  // With no ids, other ranks are a batch of classifications, or a picture.
  if (!layout.ids && rank != 3)
    return std::nullopt;
  return layout;
}

std::optional<TokenLayout> TokenLayout::find(const Signature &signature) {
  auto rank = [](const TokenLayout &layout) {
    return std::pair(layout.ids.has_value(), layout.vocabulary);
  };
  std::optional<TokenLayout> best;
  for (size_t index = 0; index < signature.outputs.size(); ++index)
    if (const std::optional<TokenLayout> layout = match(signature, index))
      if (!best || rank(*layout) > rank(*best))
        best = layout;
  return best;
}
