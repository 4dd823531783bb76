//===- Advance.h - Hears how far a slow step has come ---------------------===//

#ifndef PQ_SUPPORT_ADVANCE_H
#define PQ_SUPPORT_ADVANCE_H

#include <cstdint>
#include <functional>

namespace pq {

/// Is told that `done` of `total` units of work, of about equal cost, are done.
using Advance = std::function<void(int64_t done, int64_t total)>;

inline void ignoreAdvance(int64_t, int64_t) {}

} // namespace pq

#endif // PQ_SUPPORT_ADVANCE_H
