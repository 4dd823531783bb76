//===- GptqTest.cpp - Holds rounding to real products ---------------------===//

#include "quantizer/Fit/Gptq.h"
#include "quantizer/Numerics/Dense.h"
#include "tests/unit/Quantizer/Support.h"

using namespace pq;
using namespace pq::quantizer;

static constexpr int64_t rows = 150;
static constexpr int64_t columns = 100;

/// Vectors whose neighbouring elements are alike, about a large mean.
static std::vector<float> drawInputs(int64_t count, unsigned seed) {
  std::vector<float> values = drawNormal(count * columns, 1, seed);
  for (size_t i = 1; i < values.size(); ++i)
    values[i] = (0.95F * values[i - 1]) + (0.3F * values[i]);
  for (float &value : values)
    value += 300;
  return values;
}

static std::optional<InputMoments> findMoments(llvm::ArrayRef<float> inputs,
                                               int64_t maxBlock) {
  MomentSums sums(1, columns, maxBlock);
  for (; !inputs.empty(); inputs = inputs.drop_front(columns))
    llvm::copy(inputs.take_front(columns), sums.append().begin());
  return sums.finish(/*centred=*/true);
}

/// The products' squared error, on inputs that the moments did not come from.
static double measureNoise(const WeightMatrix &exact,
                           const WeightMatrix &rounded,
                           llvm::ArrayRef<float> biases) {
  const std::vector<float> inputs = drawInputs(200, 3);
  double noise = 0;
  for (size_t first = 0; first < inputs.size(); first += columns)
    for (int64_t row = 0; row < rows; ++row) {
      double error = biases.empty() ? 0 : biases[row];
      for (int64_t k = 0; k < columns; ++k)
        error += (double{rounded.getRow(row)[k]} - exact.getRow(row)[k]) *
                 inputs[first + k];
      noise += error * error;
    }
  return noise;
}

TEST(Gptq, CutsTheErrorOfProductsAndStaysOnTheGrid) {
  const WeightMatrix exact(drawNormal(rows * columns), {rows, columns}, 0);
  for (int64_t maxBlock : {columns, int64_t{40}}) {
    const InputMoments moments = *findMoments(drawInputs(20000, 2), maxBlock);
    Encoding encoding{Grid({4, 0}, /*flush=*/true),
                      std::vector<float>(2 * rows, 1.25F), 2};
    WeightMatrix nearest = exact;
    roundToNearest(nearest, encoding);
    WeightMatrix rounded = exact;
    roundByGptq(rounded, encoding, ScaleKind::Any, moments);

    const double corrected = measureNoise(
        exact, nearest, findBiasCorrection(exact, nearest, moments));
    EXPECT_LT(corrected, measureNoise(exact, nearest, {}) / 1000);
    EXPECT_LT(measureNoise(exact, rounded,
                           findBiasCorrection(exact, rounded, moments)),
              corrected / 4);
    WeightMatrix again = rounded;
    roundToNearest(again, encoding);
    EXPECT_EQ(again.toTensor(), rounded.toTensor());
  }
}

/// Inputs that make each row lead in turn, as a classifier's are.
static std::vector<float> drawMembers(const WeightMatrix &classes,
                                      int64_t count, unsigned seed) {
  std::vector<float> values = drawNormal(count * columns, 1, seed);
  for (auto [place, value] : llvm::enumerate(values))
    value = std::max(
        value + classes.getRow(place / columns % rows)[place % columns], 0.0F);
  return values;
}

TEST(Gptq, EmphasisServesClassesThatCalibrationNeverSaw) {
  const WeightMatrix exact(drawNormal(rows * columns), {rows, columns}, 0);
  constexpr int64_t seenClasses = 100;
  const std::vector<float> seen = drawMembers(exact, seenClasses, 2);
  const std::vector<float> others = drawMembers(exact, 20 * rows, 3);
  const InputMoments moments = *findMoments(seen, columns);
  auto measureLeaders = [&](const Emphasis *emphasis) {
    Encoding encoding{Grid({4, 0}, /*flush=*/true),
                      std::vector<float>(rows, 1.25F)};
    WeightMatrix rounded = exact;
    roundByGptq(rounded, encoding, ScaleKind::Any, moments, emphasis);
    const std::vector<float> biases =
        findBiasCorrection(exact, rounded, moments);
    double noise = 0;
    for (size_t first = 0; first < others.size(); first += columns) {
      const int64_t row = first / columns % rows;
      double error = biases[row];
      for (int64_t k = 0; k < columns; ++k)
        error += (double{rounded.getRow(row)[k]} - exact.getRow(row)[k]) *
                 others[first + k];
      noise += row < seenClasses ? 0 : error * error;
    }
    return noise;
  };
  const Emphasis emphasis = findEmphasis(exact, {}, seen, moments);
  EXPECT_LT(measureLeaders(&emphasis), 0.8 * measureLeaders(nullptr));
}

TEST(Gptq, KeepsZeros) {
  std::vector<float> values = drawRectified(rows * columns);
  WeightMatrix matrix(values, {rows, columns}, 0);
  Encoding encoding{Grid({4, 0}, /*flush=*/true), std::vector<float>(rows, 1)};
  roundByGptq(matrix, encoding, ScaleKind::Any,
              *findMoments(drawInputs(2000, 2), columns));
  for (auto [exact, rounded] : llvm::zip(values, matrix.toTensor()))
    ASSERT_TRUE(exact != 0 || rounded == 0);
}

TEST(Gptq, TrustsNoMomentsOfFewOrUnusableInputs) {
  EXPECT_FALSE(findMoments(drawInputs(3, 1), columns));
  EXPECT_FALSE(findMoments(std::vector<float>(64 * columns), columns));
  std::vector<float> inputs = drawInputs(64, 1);
  EXPECT_TRUE(findMoments(inputs, columns));
  inputs[5] = -INFINITY;
  EXPECT_FALSE(findMoments(inputs, columns));
}

TEST(Dense, EachBuildFactorsAProduct) {
  for (const DenseRoutines &routines :
       {getPortableRoutines(), getDenseRoutines()}) {
    std::vector<float> lower = {2, 1, 0, 3};
    std::vector<float> product(4);
    const MatrixView factor{lower.data(), 2, 2};
    routines.addOuterProducts({product.data(), 2, 2}, factor, factor);
    EXPECT_EQ(product, (std::vector<float>{4, 2, 2, 10}));
    EXPECT_TRUE(routines.factor({product.data(), 2, 2}));
    EXPECT_EQ(product, (std::vector<float>{2, 1, 2, 3}));
    product = {1, 2, 2, 1};
    EXPECT_FALSE(routines.factor({product.data(), 2, 2}));
  }
}
