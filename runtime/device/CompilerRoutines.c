//===- CompilerRoutines.c - What a small core has no instruction for ------===//
//
// LLVM's back ends call these by name. A library that may need them gets a copy
// whose symbols are local, so that they do not meet those of libgcc.
//
//===----------------------------------------------------------------------===//

#include <stdbool.h>
#include <stdint.h>

static uint64_t join(uint32_t high, uint32_t low) {
  return (uint64_t)high << 32 | low;
}

/// The remainder is in the upper word, as Arm's run-time ABI returns it.
__attribute__((noinline)) uint64_t __aeabi_uidivmod(uint32_t dividend,
                                                    uint32_t divisor) {
  uint32_t bit = 1;
  while (divisor != 0 && divisor <= dividend >> 1) {
    divisor <<= 1;
    bit <<= 1;
  }
  uint32_t quotient = 0;
  for (; bit != 0; bit >>= 1, divisor >>= 1)
    if (dividend >= divisor) {
      dividend -= divisor;
      quotient |= bit;
    }
  return join(dividend, quotient);
}

static uint32_t negateIf(bool condition, uint32_t value) {
  return condition ? 0 - value : value;
}

__attribute__((noinline)) uint64_t __aeabi_idivmod(int32_t dividend,
                                                   int32_t divisor) {
  const uint64_t both = __aeabi_uidivmod(negateIf(dividend < 0, dividend),
                                         negateIf(divisor < 0, divisor));
  return join(negateIf(dividend < 0, both >> 32),
              negateIf((dividend ^ divisor) < 0, both));
}

uint32_t __aeabi_uidiv(uint32_t a, uint32_t b) {
  return __aeabi_uidivmod(a, b);
}
uint32_t __aeabi_idiv(int32_t a, int32_t b) { return __aeabi_idivmod(a, b); }
uint32_t __udivsi3(uint32_t a, uint32_t b) { return __aeabi_uidivmod(a, b); }
uint32_t __divsi3(int32_t a, int32_t b) { return __aeabi_idivmod(a, b); }
uint32_t __umodsi3(uint32_t a, uint32_t b) {
  return __aeabi_uidivmod(a, b) >> 32;
}
uint32_t __modsi3(int32_t a, int32_t b) { return __aeabi_idivmod(a, b) >> 32; }

uint32_t __mulsi3(uint32_t left, uint32_t right) {
  uint32_t product = 0;
  for (; right != 0; right >>= 1, left <<= 1)
    if (right & 1)
      product += left;
  return product;
}

uint64_t __aeabi_lmul(uint64_t left, uint64_t right) {
  const uint32_t a = left;
  const uint32_t b = right;
  const uint32_t outer =
      (a * (uint32_t)(right >> 32)) + (b * (uint32_t)(left >> 32));
  const uint32_t lowest = (a & 0xFFFF) * (b & 0xFFFF);
  const uint32_t first = ((a >> 16) * (b & 0xFFFF)) + (lowest >> 16);
  const uint32_t second = ((a & 0xFFFF) * (b >> 16)) + (first & 0xFFFF);
  return join(outer + ((a >> 16) * (b >> 16)) + (first >> 16) + (second >> 16),
              a * b);
}

uint64_t __muldi3(uint64_t a, uint64_t b) { return __aeabi_lmul(a, b); }

uint64_t __aeabi_llsl(uint64_t value, int distance) {
  const uint32_t low = value;
  const uint32_t high = value >> 32;
  if (distance >= 32)
    return join(low << (distance - 32), 0);
  return join(high << distance | low >> 1 >> (31 - distance), low << distance);
}

uint64_t __aeabi_llsr(uint64_t value, int distance) {
  const uint32_t low = value;
  const uint32_t high = value >> 32;
  if (distance >= 32)
    return high >> (distance - 32);
  return join(high >> distance, low >> distance | high << 1 << (31 - distance));
}

uint64_t __aeabi_lasr(int64_t value, int distance) {
  const uint64_t signs = value >> 63;
  return __aeabi_llsr(value ^ signs, distance) ^ signs;
}

int __clzsi2(uint32_t value) {
  int zeros = 0;
#pragma clang loop unroll(full)
  for (int step = 16; step > 0; step >>= 1)
    if (value >> (32 - step) == 0) {
      value <<= step;
      zeros += step;
    }
  return zeros + (value == 0);
}
