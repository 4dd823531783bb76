//===- Spelling.cpp - Suggests the name that was meant --------------------===//

#include "support/Spelling.h"

#include <algorithm>

using namespace llvm;
using namespace pq;

static bool differBySwap(StringRef left, StringRef right) {
  const size_t place = std::ranges::mismatch(left, right).in1 - left.begin();
  if (place + 1 >= left.size())
    return false;
  std::string swapped = left.str();
  std::swap(swapped[place], swapped[place + 1]);
  return swapped == right;
}

Spelling &Spelling::consider(StringRef known) {
  // The dashes of options would make any two short ones look alike.
  const StringRef left = typed.ltrim('-');
  const StringRef right = known.ltrim('-');
  constexpr size_t maxEdits = 3;
  const size_t limit = std::min(left.size() / 3, maxEdits);
  size_t edits = differBySwap(left, right)
                     ? 1
                     : left.edit_distance_insensitive(
                           right, /*AllowReplacements=*/true, maxEdits);
  // So `--calibration` finds `--calib`, and `--act` finds `--activations`.
  if (std::min(left.size(), right.size()) >= 3 &&
      (left.starts_with(right) || right.starts_with(left)))
    edits = std::min(edits, limit);
  if (!known.empty() && known != typed && edits <= limit &&
      (nearest.empty() || edits < distance)) {
    nearest = known;
    distance = edits;
  }
  return *this;
}

std::string Spelling::suggest() const {
  return nearest.empty() ? "" : " (did you mean '" + nearest + "'?)";
}
