//===- Columns.h - Which columns of a table feed which input --------------===//

#ifndef PQ_DATA_TABLE_COLUMNS_H
#define PQ_DATA_TABLE_COLUMNS_H

#include "data/Table/Sheet.h"

namespace pq::eval {

/// What --label-column says of a table that has no labels.
inline constexpr const char *noLabelColumn = "none";

struct ColumnRoles {
  struct Input {
    TensorSpec sample;
    /// One for each element.
    std::vector<size_t> columns;
  };

  std::vector<Input> inputs;
  std::optional<size_t> labels;
};

/// Sets aside the labels and an index. The other columns go to the inputs by
/// name, or else in order, and must fill them exactly.
llvm::Expected<ColumnRoles> assignColumns(const Sheet &sheet,
                                          const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_TABLE_COLUMNS_H
