//===- ValueTest.cpp - The value type, alone and in Eigen -----------------===//

#include "posit/EigenScalar.h"

#include <Eigen/LU>
#include <cmath>
#include <gtest/gtest.h>

namespace pq {
namespace {

using P8 = Posit<8, 1>;
using P32 = Posit<32, 2>;
using Matrix = Eigen::Matrix<P32, Eigen::Dynamic, Eigen::Dynamic>;

static_assert(sizeof(P8) == 1 && sizeof(Posit<12, 1>) == 2 && sizeof(P32) == 4);
static_assert(((P8(1.5) * 4) - 2) / 8 == 0.5F);
static_assert(std::numeric_limits<P32>::epsilon() == 0x1p-27);

TEST(Value, BehavesAsANumber) {
  P32 x = 7;
  x += 2;
  x *= x;
  x -= 1;
  x /= -32;
  EXPECT_EQ(static_cast<double>(x), -2.5);
  EXPECT_EQ(static_cast<int>(x), -2);
  EXPECT_EQ(floor(x), -3);
  EXPECT_EQ(ceil(x), -2);
  EXPECT_EQ(rint(x - 1), -4);
  EXPECT_EQ(sqrt(pow(x, 2)), abs(x));
  EXPECT_TRUE(x < 0 && x <= x && -x > x && x >= P32::nar() && x != -x);
  EXPECT_TRUE(isnan(x / 0));
  EXPECT_EQ(P8(x), -2.5);
  EXPECT_EQ(P32(uint8_t{128}), 128.0);
  EXPECT_EQ(P32(int8_t{-128}), -128.0);
}

TEST(Value, HasTheElementaryFunctions) {
  const P32 x = 0.75;
  EXPECT_EQ(exp(x), std::exp(0.75));
  EXPECT_EQ(log(x), std::log(0.75));
  EXPECT_EQ(tanh(x), std::tanh(0.75));
  EXPECT_EQ(erf(x), std::erf(0.75));
  EXPECT_EQ(sin(x), std::sin(0.75));
  EXPECT_EQ(cos(x), std::cos(0.75));
}

TEST(Value, RoundsAsItsTypeSays) {
  using Truncating = Posit<8, 1, Rounding::Truncate>;
  EXPECT_EQ(1 - P8::minpos(), 1);
  EXPECT_EQ((1 - Truncating::minpos()).code(), Truncating(1).code() - 1);
}

TEST(Value, SumsInAQuire) {
  Quire<P8> quire;
  quire.mulAdd(P8::maxpos(), P8::maxpos());
  quire.add(P8::minpos());
  quire.mulSub(P8::maxpos(), P8::maxpos());
  quire.negate();
  EXPECT_EQ(quire.round(), -P8::minpos());
}

/// Small integers, so that products are exact, with a dominant diagonal.
Eigen::MatrixXd sampleMatrix() {
  return Eigen::MatrixXd::NullaryExpr(
      20, 20, [](Eigen::Index i, Eigen::Index j) {
        return static_cast<double>((((i * 7) + (j * j)) % 9) - 4 +
                                   (i == j ? 50 : 0));
      });
}

TEST(EigenScalar, MultipliesMatrices) {
  const Eigen::MatrixXd exact = sampleMatrix();
  const Matrix a = exact.cast<P32>();
  const Matrix product = a * a;
  EXPECT_EQ(product.cast<double>().eval(), exact.lazyProduct(exact).eval());
}

TEST(EigenScalar, SolvesASystem) {
  using Vector = Eigen::Matrix<P32, Eigen::Dynamic, 1>;
  const Matrix a = sampleMatrix().cast<P32>();
  const Vector expected = Eigen::VectorXd::LinSpaced(20, -9, 10).cast<P32>();
  const Vector solution = a.partialPivLu().solve(a * expected);
  EXPECT_LT((solution - expected).norm(), 1e-5);
  EXPECT_TRUE(solution.isApprox(expected));
  EXPECT_FALSE(solution.isApprox(expected * P32(1.001)));
}

} // namespace
} // namespace pq
