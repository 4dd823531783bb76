//===- Synthetic.cpp - Samples for a model that comes with no data --------===//

#include "data/Synthetic.h"

#include "data/Elements.h"

#include <cmath>
#include <random>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// The standard fixes the engine's output but not its distributions', so the
/// bits are scaled here.
static double draw(std::mt19937_64 &engine, DataType type) {
  constexpr int fractionBits = 24;
  const DataTypeInfo &info = getInfo(type);
  auto drawBits = [&](int count) {
    return static_cast<double>(engine() >> (64 - count));
  };
  if (info.kind == DataTypeInfo::Kind::Float)
    return std::ldexp(drawBits(fractionBits) + 1, -fractionBits);
  if (type == DataType::UInt8)
    return drawBits(8);
  if (type == DataType::Int8)
    return drawBits(8) - 128;
  return drawBits(1);
}

namespace {
class SyntheticSamples final : public SampleSource {
public:
  SyntheticSamples(const Signature &signature, int64_t count, uint64_t seed,
                   StateNames states)
      : sizes(signature.getLargestSizes()), inputs(signature.at(sizes).inputs),
        count(count), seed(seed), states(std::move(states)) {}

  int64_t size() const override { return count; }
  bool isSynthetic() const override { return true; }

  Error forEach(function_ref<Error(const Sample &)> visit) override {
    std::mt19937_64 engine(seed);
    Sample sample;
    sample.sizes = sizes;
    sample.inputs.resize(inputs.size());
    for (int64_t i = 0; i < count; ++i) {
      for (auto [input, bytes] : zip_equal(inputs, sample.inputs)) {
        if (states.contains(input.name))
          bytes.resize(input.getBytes());
        else
          fill(engine, input, bytes);
      }
      if (Error error = visit(sample))
        return error;
    }
    return Error::success();
  }

private:
  static void fill(std::mt19937_64 &engine, const TensorSpec &input,
                   std::vector<char> &bytes) {
    std::vector<double> values(input.getNumElements());
    for (double &value : values)
      value = draw(engine, input.type);
    ArrayRef raw(reinterpret_cast<const char *>(values.data()),
                 values.size() * sizeof(double));
    cantFail(convertElements(DataType::Float64, raw, input.type, bytes));
  }

  std::vector<int64_t> sizes;
  std::vector<TensorSpec> inputs;
  int64_t count;
  uint64_t seed;
  StateNames states;
};
} // namespace

std::unique_ptr<SampleSource>
eval::makeSyntheticSamples(const Signature &signature, int64_t count,
                           uint64_t seed, const StateNames &states) {
  return std::make_unique<SyntheticSamples>(signature, count, seed, states);
}
