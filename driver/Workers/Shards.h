//===- Shards.h - A comparison whose samples run elsewhere ----------------===//
//
// Workers only run samples. Their outputs are measured here, in order, so the
// figures are those of eval::compare to the last bit, however it is sharded.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_WORKERS_SHARDS_H
#define PQ_DRIVER_WORKERS_SHARDS_H

#include "driver/Options/Listener.h"
#include "driver/Options/Options.h"
#include "eval/Comparison.h"

namespace pq::driver {

/// It measures no latency.
llvm::Expected<eval::Comparison>
compareInShards(eval::Runner &reference, llvm::ArrayRef<eval::Layer> layers,
                eval::SampleSource &samples, llvm::StringRef dataPath,
                const Workers &workers, const Listener &listener);

/// Answers one task of compareInShards.
llvm::Expected<std::string> runShard(eval::Runner &reference,
                                     eval::Runner &library,
                                     llvm::ArrayRef<eval::Layer> layers,
                                     llvm::StringRef task);

} // namespace pq::driver

#endif // PQ_DRIVER_WORKERS_SHARDS_H
