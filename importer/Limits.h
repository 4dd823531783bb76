//===- Limits.h - The largest model that is imported ----------------------===//
//
// docs/limits.md states these for users, and a test holds it to the messages.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_IMPORTER_LIMITS_H
#define PQ_IMPORTER_LIMITS_H

#include <cstdint>

namespace pq::importer {

/// Once loops and functions are expanded.
constexpr int64_t maxNodes = 200'000;
/// Of graphs and functions within each other.
constexpr int maxDepth = 32;
constexpr int64_t maxTrips = 1024;
/// Of an elementwise node, which is never divided among kernels.
constexpr int64_t maxMapInputs = 2048;

/// These keep every product of a few sizes, strides and pads within 64 bits.
constexpr int64_t maxRank = 32;
constexpr int64_t maxElements = int64_t{1} << 30;

/// All the constants that folding makes may take this many bytes, and so many
/// more for each byte that the model stores.
constexpr int64_t maxFoldedBytes = int64_t{1} << 30;
constexpr int64_t maxFoldedGrowth = 16;

} // namespace pq::importer

#endif // PQ_IMPORTER_LIMITS_H
