//===- KernelPeers.cpp - What kernels.py holds our kernels against --------===//
//
// Eigen's FP32 and the machine's own limits, built for this very processor.
// Matrices are row-major, and pictures have their channels last.
//
//===----------------------------------------------------------------------===//

#include <Eigen/Core>

#include <array>
#include <chrono>
#include <cstdint>
#include <immintrin.h>

namespace {

using Eigen::Index;
using Matrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Input = Eigen::Map<const Matrix>;
using Output = Eigen::Map<Matrix>;
using InputRow = Eigen::Map<const Eigen::ArrayXf>;
using OutputRow = Eigen::Map<Eigen::ArrayXf>;

/// Filters are 3 by 3, with no padding.
constexpr Index window = 3;

// NOLINTBEGIN(portability-simd-intrinsics): they are what is measured.
#if defined(__AVX512BW__)
using Floats = __m512;
using Integers = __m512i;
Integers multiplyPairs(Integers a) { return _mm512_madd_epi16(a, a); }
#elif defined(__AVX2__)
using Floats = __m256;
using Integers = __m256i;
Integers multiplyPairs(Integers a) { return _mm256_madd_epi16(a, a); }
#else
using Floats = __m128;
using Integers = __m128i;
Integers multiplyPairs(Integers a) { return _mm_madd_epi16(a, a); }
#endif
// NOLINTEND(portability-simd-intrinsics)

using Sums = uint32_t __attribute__((vector_size(sizeof(Integers))));
constexpr int64_t lanes = sizeof(Floats) / sizeof(float);

/// Makes the compiler compute a value in a register, and forget what it holds.
template <typename Vector>
void hide(Vector &value) {
  asm volatile("" : "+v"(value));
}

/// Applies `step` to enough independent sums to hide its latency, and returns
/// how many times it did so.
template <typename Vector, typename Step>
int64_t repeat(Step step) {
  constexpr int64_t rounds = 100'000;
  constexpr int chains = 12;
  std::array<Vector, chains> sums{};
  Vector operand{};
  for (int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll chains
    for (Vector &sum : sums) {
      hide(operand);
      step(sum, operand);
      hide(sum);
    }
  }
  return rounds * chains;
}

using Observer = void (*)(void *context, int kernel, void *result);
using Trace = int (*)(void *arena, const void *const *inputs,
                      void *const *outputs, Observer observer, void *context);

double readClock() {
  using Seconds = std::chrono::duration<double>;
  return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace

extern "C" {

/// Runs NAME_trace. Kernel i lasted from `stamps[i]` to `stamps[i + 1]`.
int stampKernels(Trace trace, void *arena, const void *const *inputs,
                 void *const *outputs, double *stamps) {
  const Observer stamp = [](void *context, int kernel, void *) {
    static_cast<double *>(context)[kernel + 1] = readClock();
  };
  stamps[0] = readClock();
  return trace(arena, inputs, outputs, stamp, stamps);
}

const char *getInstructionSets() { return Eigen::SimdInstructionSetsInUse(); }

// The next three return the multiply-adds that they did.

int64_t repeatFloatProducts() {
  return lanes * repeat<Floats>([](Floats &sum, Floats x) { sum += x * x; });
}

int64_t repeatPmaddwd() {
  return 2 * lanes * repeat<Sums>([](Sums &sum, Sums x) {
           auto products = Sums(multiplyPairs(Integers(x)));
           hide(products);
           sum += products;
         });
}

/// Does nothing on a processor without VNNI.
int64_t repeatVpdpwssd() {
#if defined(__AVX512VNNI__)
  return 2 * lanes * repeat<Sums>([](Sums &sum, Sums x) {
           asm("vpdpwssd %1, %1, %0" : "+v"(sum) : "v"(x));
         });
#elif defined(__AVXVNNI__)
  return 2 * lanes * repeat<Sums>([](Sums &sum, Sums x) {
           asm("%{vex%} vpdpwssd %1, %1, %0" : "+x"(sum) : "x"(x));
         });
#else
  return 0;
#endif
}

/// Reads several streams at once, since one leaves the prefetchers idle.
void readMemory(const float *x, Index count, Index streams) {
  const Index length = count / lanes / streams;
  const auto *vectors = reinterpret_cast<const Floats *>(x);
  for (Index i = 0; i < length; ++i)
    for (Index stream = 0; stream < streams; ++stream) {
      Floats loaded = vectors[(stream * length) + i];
      hide(loaded);
    }
}

void multiply(const float *x, float *y, const float *weights, Index rows,
              Index depth, Index columns) {
  Output(y, rows, columns).noalias() =
      Input(x, rows, depth) * Input(weights, depth, columns);
}

/// Takes the weights transposed, which is Eigen's faster way.
void multiplyRow(const float *x, float *y, const float *weights, Index depth,
                 Index columns) {
  OutputRow(y, columns).matrix().noalias() =
      Input(weights, columns, depth) * InputRow(x, depth).matrix();
}

/// By im2col into `patches`, and one product.
void convolve(const float *x, float *y, const float *weights, float *patches,
              Index size, Index channels) {
  const Index side = size - window + 1;
  const Index run = window * channels;
  float *patch = patches;
  for (Index row = 0; row < side; ++row)
    for (Index column = 0; column < side; ++column)
      for (Index dy = 0; dy < window; ++dy, patch += run)
        OutputRow(patch, run) =
            InputRow(x + ((((row + dy) * size) + column) * channels), run);
  multiply(patches, y, weights, side * side, window * run, channels);
}

void convolveDepthwise(const float *x, float *y, const float *weights,
                       Index size, Index channels) {
  const Index side = size - window + 1;
  for (Index row = 0; row < side; ++row)
    for (Index column = 0; column < side; ++column) {
      auto tap = [&](Index dy, Index dx) {
        const Index pixel = ((row + dy) * size) + column + dx;
        return InputRow(x + (pixel * channels), channels) *
               InputRow(weights + (((dy * window) + dx) * channels), channels);
      };
      auto line = [&](Index dy) {
        return tap(dy, 0) + tap(dy, 1) + tap(dy, 2);
      };
      OutputRow(y + (((row * side) + column) * channels), channels) =
          line(0) + line(1) + line(2);
    }
}

void softmax(const float *x, float *y, Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row) {
    const InputRow in(x + (row * columns), columns);
    OutputRow out(y + (row * columns), columns);
    out = (in - in.maxCoeff()).exp();
    out *= 1 / out.sum();
  }
}

void normalize(const float *x, float *y, const float *gains,
               const float *biases, Index rows, Index columns) {
  constexpr float epsilon = 1e-5F;
  for (Index row = 0; row < rows; ++row) {
    const InputRow in(x + (row * columns), columns);
    const auto centred = in - in.mean();
    const float scale = 1 / std::sqrt(centred.square().mean() + epsilon);
    OutputRow(y + (row * columns), columns) =
        centred * scale * InputRow(gains, columns) + InputRow(biases, columns);
  }
}

void negate(const float *x, float *y, Index count) {
  OutputRow(y, count) = -InputRow(x, count);
}

} // extern "C"
