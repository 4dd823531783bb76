//===- runtime_bench.cpp - The 8-bit array functions, beside memcpy -------===//

#include "posit/posit.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <random>

namespace {

/// Small enough for the second-level cache, so that memory is not the limit.
constexpr size_t count = 16384;

/// Prints and returns G values a second, for the best of many short runs.
double measure(const char *name, const std::function<void()> &run) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::milliseconds(200);
  std::chrono::duration<double, std::nano> best = std::chrono::hours(1);
  for (auto start = Clock::now(); start < end; start = Clock::now()) {
    run();
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  const double rate = count / best.count();
  std::printf("  %-16s %8.3f\n", name, rate);
  return rate;
}

void measureFormat(unsigned es) {
  const posit_format format = POSIT_FORMAT(8, es, POSIT_NEAREST);
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  // Heap blocks a few bytes apart modulo a page slow memcpy down on AMD cores.
  alignas(4096) std::array<float, count> values{};
  alignas(4096) std::array<float, count> floats{};
  std::array<uint8_t, count> a{};
  std::array<uint8_t, count> b{};
  std::array<uint8_t, count> out{};
  for (auto *codes : {&a, &b}) {
    std::ranges::generate(values, [&] { return normal(random); });
    posit8_from_float_array(format, values.data(), codes->data(), count);
  }
  const auto table = std::make_unique<posit8_table>();
  posit8_fill_table(table.get(), format, posit_add);

  std::printf("posit<8,%u>, G values a second\n", es);
  measure("memcpy of f32", [&] {
    std::memcpy(floats.data(), values.data(), count * sizeof(float));
  });
  measure("from f32", [&] {
    posit8_from_float_array(format, values.data(), out.data(), count);
  });
  measure("to f32", [&] {
    posit8_to_float_array(format, a.data(), floats.data(), count);
  });
  measure("array add", [&] {
    posit8_add_array(format, a.data(), b.data(), out.data(), count);
  });
  measure("array mul", [&] {
    posit8_mul_array(format, a.data(), b.data(), out.data(), count);
  });
  const double scalar = measure("scalar add", [&] {
    for (size_t i = 0; i < count; ++i)
      out[i] = static_cast<uint8_t>(posit_add(format, a[i], b[i]));
  });
  const double tabled = measure("table add", [&] {
    posit8_lookup_array(table.get(), a.data(), b.data(), out.data(), count);
  });
  std::printf("  table add is %.1f times scalar add\n", tabled / scalar);
}

} // namespace

int main() {
  for (const unsigned es : {0, 1, 2})
    measureFormat(es);
}
