//===- ReadTable.h - Reads samples from the rows of a table ---------------===//

#ifndef PQ_DATA_TABLE_READTABLE_H
#define PQ_DATA_TABLE_READTABLE_H

#include "data/Arrays/Array.h"
#include "data/ReadRequest.h"

namespace pq::eval {

/// CSV and its kin, with one sample in each row.
llvm::Expected<ArrayList> readTable(const std::string &path,
                                    const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_TABLE_READTABLE_H
