//===- TableForm.h - What one table says about the next -------------------===//

#ifndef PQ_DATA_TABLEFORM_H
#define PQ_DATA_TABLEFORM_H

#include <optional>
#include <string>
#include <vector>

namespace pq::eval {

struct TableForm {
  /// The headings of the columns that fed the inputs, in that order.
  std::vector<std::string> columns = {};
  std::string labelColumn = {};
  /// What --header said.
  std::optional<bool> hasHeader = std::nullopt;
};

} // namespace pq::eval

#endif // PQ_DATA_TABLEFORM_H
