//===- ComparisonTest.cpp - Compares two stand-in models ------------------===//

#include "eval/Comparison.h"
#include "data/Subset.h"

#include "llvm/ADT/Sequence.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using Pair = std::array<float, 2>;

namespace {
/// Passes its input on through one kernel. With `quarters`, that kernel stores
/// a quarter of each value, rounded down to 1/64, as posit<8,0> does below 1.
class Identity : public execution::Executable {
public:
  explicit Identity(bool quarters) : quarters(quarters) {}

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer observer, ArrayRef<int64_t>) override {
    Pair values = *static_cast<const Pair *>(inputs[0]);
    if (values[0] < 0)
      return 1;
    std::array<int8_t, 2> codes{};
    if (quarters) {
      for (auto [value, code] : zip_equal(values, codes)) {
        code = static_cast<int8_t>(value * 16);
        value = static_cast<float>(code) / 16;
      }
    }
    if (observer)
      observer(0, quarters ? static_cast<void *>(codes.data()) : values.data());
    *static_cast<Pair *>(outputs[0]) = values;
    return 0;
  }

private:
  bool quarters;
};

struct Case {
  Pair input;
  std::optional<int64_t> label;
};

class Cases : public SampleSource {
public:
  explicit Cases(ArrayRef<Case> cases) : cases(cases) {}

  int64_t size() const override { return std::ssize(cases); }

  Error forEach(function_ref<Error(const Sample &)> visit) override {
    for (const auto &[input, label] : cases) {
      const auto *bytes = reinterpret_cast<const char *>(input.data());
      if (Error error =
              visit({{std::vector<char>(bytes, bytes + sizeof(Pair))}, label}))
        return error;
    }
    return Error::success();
  }

private:
  ArrayRef<Case> cases;
};
} // namespace

static Expected<Comparison> compareOn(ArrayRef<Case> cases) {
  const TensorSpec tensor{"scores", DataType::Float32, {1, 2}};
  const Signature signature{{tensor}, {tensor}};
  Runner reference(std::make_unique<Identity>(false), signature);
  Runner library(std::make_unique<Identity>(true), signature);
  const Layer layer{
      tensor, {"node"}, quantizer::Assignment{.format = {8, 0}, .scales = {4}}};
  Cases samples(cases);
  return compare(reference, library, layer, samples);
}

TEST(Comparison, CountsEachSideAgainstTheLabels) {
  // Rounding turns the last sample into a tie, which class 0 takes.
  const Comparison result = cantFail(compareOn(
      {{{2, 1}, 0}, {{2, 1}, 1}, {{0, 1}, 1}, {{1, 1 + (1.0F / 32)}, 1}}));
  EXPECT_EQ(result.samples, 4);
  const TopOne top = result.topOne.value_or(TopOne());
  EXPECT_EQ(top.first.trials, 4);
  EXPECT_EQ(top.first.getReferencePercent(), 75);
  EXPECT_EQ(top.first.getPercent(), 50);
  EXPECT_EQ(top.agreeing, 3);
}

TEST(Comparison, DecodesLayersWithTheirScale) {
  const Comparison result = cantFail(compareOn({{{3, 1.0F / 32}, {}}}));
  const double expected = 10 * std::log10((9 * 1024) + 1);
  EXPECT_DOUBLE_EQ(result.layers.at(0).error.getDecibels(), expected);
  EXPECT_DOUBLE_EQ(result.outputs.at(0).error.getDecibels(), expected);
  EXPECT_EQ(result.layers.at(0).error.getLargestError(), 1.0 / 32);
  EXPECT_FALSE(result.labelled);
}

TEST(Comparison, RefusesALabelOutOfRange) {
  EXPECT_EQ(toString(compareOn({{{1, 2}, 1}, {{1, 2}, 2}}).takeError()),
            "sample 1: the label is 2, but output 'scores' has classes 0 to 1");
  EXPECT_EQ(
      toString(compareOn({{{1, 2}, -1}}).takeError()),
      "sample 0: the label is -1, but output 'scores' has classes 0 to 1");
}

TEST(Comparison, NamesTheSampleThatTheModelRejects) {
  EXPECT_EQ(toString(compareOn({{{1, 2}, {}}, {{-1, 2}, {}}}).takeError()),
            "sample 1: the model rejects it: an index is out of range");
}

TEST(Subset, SpreadsEvenlyOrTakesAPrefix) {
  std::vector<Case> cases;
  for (const int64_t label : seq<int64_t>(10))
    cases.push_back({{}, label});
  Cases samples(cases);
  auto listLabels = [](Subset subset) {
    std::vector<int64_t> labels;
    cantFail(subset.forEach([&](const Sample &sample) {
      labels.push_back(*sample.label);
      return Error::success();
    }));
    return labels;
  };
  using Labels = std::vector<int64_t>;
  EXPECT_EQ(listLabels(Subset::takeSpread(samples, 4)), (Labels{0, 2, 5, 7}));
  EXPECT_EQ(listLabels(Subset::takeFirst(samples, 3)), (Labels{0, 1, 2}));
  EXPECT_EQ(toString(Subset::takeFirst(samples, 1).forEach([](const Sample &) {
              return createStringError("last");
            })),
            "last");
}

TEST(Yardstick, MeasuresAlikeWhetherOrNotItKeepsTheReference) {
  const TensorSpec tensor{"scores", DataType::Float32, {1, 2}};
  Runner reference(std::make_unique<Identity>(false), {{tensor}, {tensor}});
  Runner library(std::make_unique<Identity>(true), {{tensor}, {tensor}});
  // The outputs of the longer stream pass what a yardstick keeps.
  for (const size_t count : {2, (1 << 20) + 2}) {
    std::vector<Case> cases(count, {{3, 1.0F / 32}, {}});
    std::fill_n(cases.begin(), count / 2, Case{{0, 4}, {}});
    Cases samples(cases);
    Yardstick yardstick(reference, samples);
    EXPECT_TRUE(
        cantFail(yardstick.measure(reference)).outputs[0].error.isExact());
    EXPECT_NEAR(cantFail(yardstick.measure(library)).getWorstDecibels(),
                10 * std::log10((25 * 1024) + 1), 1e-6);
  }
}

TEST(Classifier, PrefersScoresToAClassNumberAndIgnoresMaps) {
  const TensorSpec map{"map", DataType::Float32, {1, 4, 4}};
  const TensorSpec number{"number", DataType::Int64, {1}};
  const TensorSpec scores{"scores", DataType::Float32, {1, 9, 1, 1}};
  auto choose = [](ArrayRef<TensorSpec> outputs) {
    const std::optional<Classifier> classifier =
        Classifier::find(Runner(nullptr, {{}, outputs.vec()}));
    return classifier ? classifier->getCounts().output : "none";
  };
  EXPECT_EQ(choose({map, number, scores}), "scores");
  EXPECT_EQ(choose({map, number}), "number");
  EXPECT_EQ(choose({map}), "none");
}
