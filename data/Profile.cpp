//===- Profile.cpp - What is remembered of the calibration data -----------===//

#include "data/Profile.h"

#include "data/Elements.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr int64_t maxFingerprints = 2048;

/// SplitMix64's finalizer.
static uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// From -1 to 1.
static double toWeight(uint64_t bits) {
  return static_cast<int16_t>(bits) / 32768.0;
}

/// Linear up to 1 and logarithmic beyond, so that one large feature does not
/// drown the others.
static double compress(double value) {
  if (!std::isfinite(value))
    return 0;
  if (std::abs(value) <= 1)
    return value;
  const int64_t steps =
      std::bit_cast<int64_t>(std::abs(value)) - std::bit_cast<int64_t>(1.0);
  return std::copysign(1 + (static_cast<double>(steps) * 0x1p-52), value);
}

static bool isIndex(DataType type) {
  const DataTypeInfo &info = getInfo(type);
  return info.kind != DataTypeInfo::Kind::Float &&
         (info.bytes > 2 || type == DataType::Bool);
}

namespace {
class Projector {
public:
  void add(DataType type, ArrayRef<double> values) {
    const bool areIndices = isIndex(type);
    for (double value : values) {
      // Neighbouring indices have nothing in common.
      const double term =
          areIndices ? toWeight(scramble(std::bit_cast<uint64_t>(value)))
                     : compress(value);
      uint64_t weights = scramble(++elements * 0x9E3779B97F4A7C15);
      for (double &sum : sums) {
        sum += term * toWeight(weights);
        weights >>= 16;
      }
      squares += term * term;
    }
  }

  Fingerprint getFingerprint() const {
    Fingerprint result;
    llvm::copy(sums, result.begin());
    return result;
  }

  /// How far rounding may move a projection. It is held well below the `spread`
  /// between samples, and for a few numbers to float32's own, lest they match
  /// by chance.
  double getTolerance(double spread) const {
    const double norm = std::sqrt(squares);
    const double most = norm * (elements < 8 ? 1e-6 : 1e-3);
    return std::clamp(spread / 250, norm * 1e-6, most);
  }

private:
  std::array<double, Fingerprint().size()> sums = {};
  double squares = 0;
  uint64_t elements = 0;
};
} // namespace

/// Visits the values of each input that is no state, and projects them all.
static Projector
readSample(const Sample &sample, const Signature &signature,
           const StateNames &states,
           function_ref<void(const TensorSpec &, ArrayRef<double>)> visit) {
  Projector projector;
  for (auto [input, bytes] : zip_equal(signature.inputs, sample.inputs)) {
    if (states.contains(input.name) || input.name == seedName)
      continue;
    const std::vector<double> values = toDoubles(input.type, bytes);
    projector.add(input.type, values);
    visit(input, values);
  }
  return projector;
}

Expected<DataProfile> DataProfile::measure(SampleSource &source,
                                           const Signature &signature,
                                           const StateNames &states) {
  DataProfile profile;
  std::map<std::string, RangeMeter> meters;
  auto addValues = [&](const TensorSpec &input, ArrayRef<double> values) {
    if (!isIndex(input.type))
      meters[input.name].add(values);
  };
  const int64_t stride = divideCeilSigned(source.size(), maxFingerprints);
  if (Error error = source.forEach([&](const Sample &sample) {
        const Projector projector =
            readSample(sample, signature, states, addValues);
        if (profile.samples++ % stride == 0)
          profile.fingerprints.push_back(projector.getFingerprint());
        return Error::success();
      }))
    return error;
  for (const auto &[input, meter] : meters)
    if (std::optional<Range> outline = meter.getOutline())
      profile.ranges[input] = *outline;
  llvm::sort(profile.fingerprints);
  return profile;
}

/// Visits the indices of those of `sorted` that are close to `wanted`.
static void findMatches(ArrayRef<Fingerprint> sorted, const Fingerprint &wanted,
                        double tolerance, function_ref<void(size_t)> visit) {
  auto isClose = [&](float a, float b) { return std::abs(a - b) <= tolerance; };
  const Fingerprint *next = partition_point(sorted, [&](const auto &other) {
    return other[0] < wanted[0] && !isClose(other[0], wanted[0]);
  });
  for (; next != sorted.end() && isClose((*next)[0], wanted[0]); ++next)
    if (std::ranges::equal(*next, wanted, isClose))
      visit(next - sorted.begin());
}

namespace {
/// Counts the samples that calibration saw.
class OverlapCheck {
public:
  explicit OverlapCheck(const DataProfile &calibration)
      : calibration(calibration), isFound(calibration.fingerprints.size()) {}

  void add(const Projector &sample) {
    int64_t matches = 0;
    findMatches(calibration.fingerprints, sample.getFingerprint(),
                sample.getTolerance(getSpread()), [&](size_t index) {
                  isFound[index] = true;
                  ++matches;
                });
    ++samples;
    shared += matches > 0;
    // What recurs within one set, as silence does, recurs in another by chance.
    sharedOnce += matches == 1;
  }

  bool isAllShared() const {
    return shared == samples ||
           (samples == calibration.samples && !is_contained(isFound, false) &&
            !hasAllFingerprints());
  }

  std::optional<std::string> getWarning() const {
    if (isAllShared())
      return "these are calibration samples, so the figures are not held out";
    if (sharedOnce <= shared - sharedOnce)
      return std::nullopt;
    return formatv("{0}{1} of its {2} samples {3} also in the calibration "
                   "data, so the figures are not all held out",
                   hasAllFingerprints() ? "" : "at least ", shared, samples,
                   shared == 1 ? "is" : "are");
  }

private:
  /// Between the quartiles of the first projection.
  double getSpread() const {
    const std::vector<Fingerprint> &sorted = calibration.fingerprints;
    return sorted[sorted.size() * 3 / 4][0] - sorted[sorted.size() / 4][0];
  }

  bool hasAllFingerprints() const {
    return std::ssize(isFound) == calibration.samples;
  }

  const DataProfile &calibration;
  std::vector<bool> isFound;
  int64_t samples = 0;
  int64_t shared = 0;
  int64_t sharedOnce = 0;
};
} // namespace

Expected<DataFindings>
eval::compareWithCalibration(SampleSource &source, const Signature &signature,
                             const StateNames &states,
                             const DataProfile &calibration) {
  RangeCheck ranges(calibration.ranges, signature.inputs);
  OverlapCheck overlap(calibration);
  const bool knowsSamples = !calibration.fingerprints.empty();
  int64_t index = 0;
  if (Error error = source.forEach([&](const Sample &sample) {
        ranges.add(sample, index++);
        if (knowsSamples)
          overlap.add(readSample(sample, signature, states,
                                 [](const TensorSpec &, ArrayRef<double>) {}));
        return Error::success();
      }))
    return error;

  DataFindings findings{knowsSamples && overlap.isAllShared()};
  if (auto warning = knowsSamples ? overlap.getWarning() : std::nullopt)
    findings.warnings.push_back(*warning);
  append_range(findings.warnings, ranges.getWarnings());
  return findings;
}
