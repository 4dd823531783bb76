//===- Numbers.h - Numbers as spreadsheets write them ---------------------===//

#ifndef PQ_DATA_TEXT_NUMBERS_H
#define PQ_DATA_TEXT_NUMBERS_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace pq::eval {

/// `decimalMark` is a point or a comma, and the other may group thousands.
/// TRUE is 1 and FALSE is 0.
std::optional<double> parseNumber(llvm::StringRef cell, char decimalMark);

/// With either mark.
inline bool isNumber(llvm::StringRef cell) {
  return parseNumber(cell, '.') || parseNumber(cell, ',');
}

/// Whether the cell stands for a number that is missing, such as #N/A.
bool isPlaceholder(llvm::StringRef cell);

} // namespace pq::eval

#endif // PQ_DATA_TEXT_NUMBERS_H
