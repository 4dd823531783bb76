//===- Tasks.cpp - Turns tasks and answers into bytes, and back -----------===//

#include "driver/Workers/Tasks.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

/// Lists every field of an aggregate. The structured binding stops compiling
/// when a field is added, so none can be left out by mistake.
#define PQ_SERIALIZE(Type, ...)                                                \
  template <typename Archive>                                                  \
  static void serialize(Archive &archive, Type &value) {                       \
    auto &[__VA_ARGS__] = value;                                               \
    archive(__VA_ARGS__);                                                      \
  }

namespace pq::eval {

template <typename Archive, typename Plain>
  requires llvm::is_one_of<Plain, ChannelError, ErrorMeter, PairedCounts,
                           ScoreMeter>::value
static void serialize(Archive &archive, Plain &value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  archive(cereal::binary_data(&value, sizeof(value)));
}

PQ_SERIALIZE(Sample, inputs, label, targets, sizes, file)
PQ_SERIALIZE(ChannelErrors, axis, count, worst)

template <typename Archive>
static void serialize(Archive &archive, OutputError &value) {
  auto &[name, error, isFloat, channels, fidelity] = value;
  static_assert(std::is_trivially_copyable_v<quantizer::Fidelity>);
  archive(name, error, isFloat, channels,
          cereal::binary_data(&fidelity, sizeof(fidelity)));
}

PQ_SERIALIZE(TopOne, output, rows, agreeing, first, firstFive, scores)
PQ_SERIALIZE(Perplexity, output, labelled, repeats, agreeing, scores)
PQ_SERIALIZE(Accuracy, samples, labelled, topOne, perplexity, outputs)

} // namespace pq::eval

namespace pq::report {

PQ_SERIALIZE(Storage::Kept, name, format, reason)
PQ_SERIALIZE(Storage, weights, activations, windows, bits, bitsWithScales, kept)
PQ_SERIALIZE(Footprint, weights, fp32Weights, arena, lowerBound, code, stack,
             optional, state)
PQ_SERIALIZE(SweepRow, format, storage, footprint, accuracy)

} // namespace pq::report

namespace pq::driver {

PQ_SERIALIZE(SweepTask, entry, targetSpec)
PQ_SERIALIZE(SweepAnswer, row, warnings)
PQ_SERIALIZE(Shard, dataPath, firstIndex, samples)
PQ_SERIALIZE(Outcome, referenceOutputs, outputs, layers)

template <typename Message>
std::string pack(const Message &message) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(message);
  return std::move(stream).str();
}

template <typename Message>
Message unpack(llvm::StringRef bytes) {
  std::istringstream stream(bytes.str());
  cereal::BinaryInputArchive archive(stream);
  Message message;
  archive(message);
  return message;
}

template std::string pack(const SweepTask &);
template SweepTask unpack(llvm::StringRef);
template std::string pack(const SweepAnswer &);
template SweepAnswer unpack(llvm::StringRef);
template std::string pack(const Shard &);
template Shard unpack(llvm::StringRef);
template std::string pack(const ShardAnswer &);
template ShardAnswer unpack(llvm::StringRef);

} // namespace pq::driver
