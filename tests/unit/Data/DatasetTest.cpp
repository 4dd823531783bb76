//===- DatasetTest.cpp - Tests of how arrays meet inputs ------------------===//

#include "importer/Importer.h"
#include "tests/unit/Data/DataTest.h"

#include <cmath>

using namespace pq;
using namespace pq::test;
using importer::DeclaredInput;
using importer::ImportOptions;
using testing::HasSubstr;

using Shapes = std::map<std::string, std::vector<int64_t>>;

namespace {
class Binding : public DataTest {
protected:
  std::string writeRamp(const std::string &shape, int count) const {
    return writeNpz({{"x", makeRamp(shape, count)}});
  }
};
} // namespace

static llvm::Expected<ImportOptions>
pin(const std::string &path, const std::vector<DeclaredInput> &inputs,
    const ImportOptions &options = {}) {
  return take(eval::Dataset::open(path)).pinShapes(inputs, options);
}

/// An input of shape (batch, length).
static DeclaredInput makeOpenInput() {
  return {"x",
          DataType::Float32,
          {{{std::nullopt, "batch"}, {std::nullopt, "length"}}}};
}

TEST_F(Binding, AnExtraAxisCountsSamples) {
  EXPECT_EQ(take(load(writeRamp("(2, 2, 1)", 4), {floats("x", {2, 1})})),
            (Values{{0, 1}, {2, 3}}));
  EXPECT_EQ(take(load(writeRamp("(2,)", 2), {floats("x", {})})),
            (Values{{0}, {1}}));
}

TEST_F(Binding, AtEqualRankTheFirstAxisDecides) {
  std::string path = writeRamp("(2, 2)", 4);
  EXPECT_EQ(take(load(path, {floats("x", {1, 2})})), (Values{{0, 1}, {2, 3}}));
  EXPECT_EQ(take(load(path, {floats("x", {2, 2})})), (Values{{0, 1, 2, 3}}));
  EXPECT_EQ(take(load(writeRamp("()", 1), {floats("x", {})})), (Values{{0}}));
}

TEST_F(Binding, ReadsEmptyTensorsButNotEmptySets) {
  EXPECT_EQ(take(load(writeRamp("(2, 0)", 0), {floats("x", {0})})), Values(2));
  EXPECT_THAT(refusal(writeRamp("(0, 2)", 0), {floats("x", {1, 2})}),
              HasSubstr("no samples"));
}

TEST_F(Binding, NeverReshapes) {
  EXPECT_EQ(refusal(writeRamp("(2, 6)", 12), {floats("x", {1, 2, 3})}),
            "array 'x' has shape (2, 6), which does not fit input 'x' of shape "
            "(1, 2, 3); expected (samples, 2, 3)");
  EXPECT_THAT(refusal(writeRamp("(4, 3)", 12), {floats("x", {2, 3})}),
              HasSubstr("expected (samples, 2, 3)"));
}

TEST_F(Binding, PointsOutTheOtherLayout) {
  EXPECT_THAT(
      refusal(writeRamp("(2, 4, 5, 3)", 120), {floats("x", {1, 3, 4, 5})}),
      HasSubstr("looks channels-last (NHWC)"));
  EXPECT_THAT(
      refusal(writeRamp("(2, 1, 3, 4, 5)", 120), {floats("x", {1, 4, 5, 3})}),
      HasSubstr("looks channels-first (NCHW)"));
}

TEST_F(Binding, MatchesByNameAndIgnoresOtherArrays) {
  std::string path = writeNpz({{"b", makeNpy("|u1", "(2,)", "\7\5")},
                               {"classes", makeNpy("|O", "(2,)", "")},
                               {"a", makeRamp("(2,)", 2)}});
  EXPECT_EQ(take(load(path, {floats("a", {}), floats("b", {})})),
            (Values{{0, 7}, {1, 5}}));
  EXPECT_THAT(refusal(path, {floats("x", {})}),
              HasSubstr("no array for input 'x'; the file holds 'b', "
                        "'classes', 'a'"));
}

TEST_F(Binding, AnyNameServesOneInput) {
  std::string path = writeNpz({{"labels", makeNpy("|u1", "(2, 1)", "\7\5")},
                               {"arr_0", makeRamp("(2,)", 2)}});
  EXPECT_EQ(take(load(path, {floats("x", {})})), (Values{{0, 7}, {1, 5}}));
  EXPECT_EQ(take(load(path, {floats("labels", {1})})), (Values{{7}, {5}}));
  EXPECT_THAT(refusal(path, {floats("x", {}), floats("y", {})}),
              HasSubstr("no array for inputs 'x', 'y'"));
}

TEST_F(Binding, RefusesUnequalCounts) {
  std::string path =
      writeNpz({{"a", makeRamp("(2,)", 2)}, {"b", makeRamp("(3,)", 3)}});
  EXPECT_THAT(refusal(path, {floats("a", {}), floats("b", {})}),
              HasSubstr("array 'a' holds 2, but array 'b' holds 3"));
}

TEST_F(Binding, RefusesLabelsThatAreNoClassIndices) {
  std::vector inputs = {floats("x", {})};
  auto withLabels = [&](const std::string &labels) {
    return writeNpz({{"x", makeRamp("(2,)", 2)}, {"labels", labels}});
  };
  EXPECT_THAT(refusal(withLabels(makeRamp("(3,)", 3)), inputs),
              HasSubstr("'labels' has shape (3,)"));
  EXPECT_THAT(
      refusal(withLabels(makeNpy("<f4", "(2,)", bytesOf<float>({1, 0.5}))),
              inputs),
      HasSubstr("sample 1 of the labels"));
  std::string oneHot = withLabels(makeRamp("(2, 3)", 6));
  EXPECT_THAT(refusal(oneHot, inputs), HasSubstr("one-hot"));
  EXPECT_EQ(take(load(oneHot, inputs, {.readLabels = false})),
            (Values{{0}, {1}}));
}

TEST_F(Binding, RefusesNanAndInfinityOnRequest) {
  std::vector inputs = {floats("x", {2})};
  auto endingIn = [&](float last) {
    return write("a.npy",
                 makeNpy("<f4", "(2, 2)", bytesOf<float>({0, 1, 2, last})));
  };
  eval::BindOptions strict{.refuseNonFinite = true};
  EXPECT_THAT(refusal(endingIn(NAN), inputs, strict),
              HasSubstr("sample 1 of input 'x': element 1 is NaN"));
  EXPECT_THAT(refusal(endingIn(INFINITY), inputs, strict),
              HasSubstr("element 1 is infinity"));
  EXPECT_EQ(take(load(endingIn(-INFINITY), inputs, strict))[1][1], -INFINITY);
  EXPECT_TRUE(std::isnan(take(load(endingIn(NAN), inputs))[1][1]));
}

TEST_F(Binding, CanBeVisitedAgainAfterAnEarlyStop) {
  std::vector inputs = {floats("x", {})};
  auto source =
      take(take(eval::Dataset::open(writeRamp("(2,)", 2))).bind({inputs, {}}));
  EXPECT_EQ(messageOf(source->forEach([](const eval::Sample &) {
              return llvm::createStringError("stop");
            })),
            "stop");
  EXPECT_EQ(take(collect(*source, inputs)), (Values{{0}, {1}}));
}

TEST_F(Binding, DataPinsOpenSizes) {
  EXPECT_EQ(take(pin(writeRamp("(2, 3, 4)", 24), {makeOpenInput()})).shapes,
            (Shapes{{"x", {3, 4}}}));
  EXPECT_EQ(take(pin(writeRamp("(3, 4)", 12), {makeOpenInput()})).shapes,
            (Shapes{{"x", {1, 4}}}));
}

TEST_F(Binding, OptionsComeBeforeData) {
  std::string path = writeRamp("(3, 4)", 12);
  ImportOptions options;
  options.dims["batch"] = 3;
  options.constants["rate"] = "8000";
  DeclaredInput rate{"rate", DataType::Int64, {{}}};
  EXPECT_EQ(take(pin(path, {rate, makeOpenInput()}, options)).shapes,
            (Shapes{{"x", {3, 4}}}));
  options.dims["length"] = 5;
  EXPECT_THAT(
      messageOf(pin(path, {makeOpenInput()}, options).takeError()),
      HasSubstr("(3, 4), which does not fit input 'x' of shape (3, 5)"));
}

TEST_F(Binding, AnOpenRankNeedsAShape) {
  std::string path = writeRamp("(3, 4)", 12);
  DeclaredInput input{"x", DataType::Float32, std::nullopt};
  EXPECT_THAT(messageOf(pin(path, {input}).takeError()), HasSubstr("--shape"));
  ImportOptions options;
  options.shapes["x"] = {4};
  EXPECT_EQ(take(pin(path, {input}, options)).shapes, options.shapes);
}
