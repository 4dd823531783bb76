//===- Tasks.cpp - Turns tasks and answers into bytes, and back -----------===//
//
// The structured bindings stop compiling when a field is added, so none can be
// left behind in silence.
//
//===----------------------------------------------------------------------===//

#include "driver/Workers/Tasks.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace pq::eval {

template <typename Archive, typename Plain>
  requires llvm::is_one_of<Plain, ChannelError, ErrorMeter, PairedCounts,
                           ScoreMeter>::value
static void serialize(Archive &archive, Plain &value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  archive(cereal::binary_data(&value, sizeof(value)));
}

template <typename Archive>
static void serialize(Archive &archive, Sample &value) {
  auto &[inputs, label, targets] = value;
  archive(inputs, label, targets);
}

template <typename Archive>
static void serialize(Archive &archive, ChannelErrors &value) {
  auto &[axis, count, worst] = value;
  archive(axis, count, worst);
}

template <typename Archive>
static void serialize(Archive &archive, OutputError &value) {
  auto &[name, error, isFloat, channels, fidelity] = value;
  static_assert(std::is_trivially_copyable_v<quantizer::Fidelity>);
  archive(name, error, isFloat, channels,
          cereal::binary_data(&fidelity, sizeof(fidelity)));
}

template <typename Archive>
static void serialize(Archive &archive, TopOne &value) {
  auto &[output, agreeing, first, firstFive, scores] = value;
  archive(output, agreeing, first, firstFive, scores);
}

template <typename Archive>
static void serialize(Archive &archive, Perplexity &value) {
  auto &[output, labelled, repeats, agreeing, scores] = value;
  archive(output, labelled, repeats, agreeing, scores);
}

template <typename Archive>
static void serialize(Archive &archive, Accuracy &value) {
  auto &[samples, labelled, topOne, perplexity, outputs] = value;
  archive(samples, labelled, topOne, perplexity, outputs);
}

template <typename Archive>
static void serialize(Archive &archive, Storage::Kept &value) {
  auto &[name, format, reason] = value;
  archive(name, format, reason);
}

template <typename Archive>
static void serialize(Archive &archive, Storage &value) {
  auto &[weights, activations, bits, bitsWithScales, kept] = value;
  archive(weights, activations, bits, bitsWithScales, kept);
}

template <typename Archive>
static void serialize(Archive &archive, Footprint &value) {
  auto &[weights, fp32Weights, arena, lowerBound, code, stack, optional] =
      value;
  archive(weights, fp32Weights, arena, lowerBound, code, stack, optional);
}

template <typename Archive>
static void serialize(Archive &archive, SweepRow &value) {
  auto &[format, storage, footprint, accuracy] = value;
  archive(format, storage, footprint, accuracy);
}

} // namespace pq::eval

namespace pq::driver {

template <typename Archive>
static void serialize(Archive &archive, SweepTask &value) {
  auto &[entry, targetSpec] = value;
  archive(entry, targetSpec);
}

template <typename Archive>
static void serialize(Archive &archive, SweepAnswer &value) {
  auto &[row, warnings] = value;
  archive(row, warnings);
}

template <typename Archive>
static void serialize(Archive &archive, Shard &value) {
  auto &[dataPath, firstIndex, samples] = value;
  archive(dataPath, firstIndex, samples);
}

template <typename Archive>
static void serialize(Archive &archive, Outcome &value) {
  auto &[referenceOutputs, outputs, layers] = value;
  archive(referenceOutputs, outputs, layers);
}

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
