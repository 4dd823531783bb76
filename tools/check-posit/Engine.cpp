//===- Engine.cpp - Cases as the engines read them ------------------------===//

#include "tools/check-posit/Engine.h"

#include <bit>

using namespace pq::check;

static_assert(std::endian::native == std::endian::little,
              "a column copies the low bytes of a pattern");

uint64_t Column::get(size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, at(index), stride);
  return bits;
}

void Column::set(size_t index, uint64_t bits) {
  std::memcpy(at(index), &bits, stride);
}

Batch::Batch(const Operation &operation, llvm::ArrayRef<uint64_t> rows,
             size_t arity)
    : operation(operation), count(rows.size() / arity),
      operands(arity, Column(operation.operand, count)) {
  for (auto [index, bits] : llvm::enumerate(rows))
    operands[index % arity].set(index / arity, bits);
}
