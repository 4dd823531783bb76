//===- StateNames.h - The state of a streaming model, by name -------------===//

#ifndef PQ_DATA_STATENAMES_H
#define PQ_DATA_STATENAMES_H

#include <map>
#include <string>

namespace pq::eval {

/// For each input that holds state, the output that feeds it in the next step.
using StateNames = std::map<std::string, std::string>;

} // namespace pq::eval

#endif // PQ_DATA_STATENAMES_H
