//===- ArenaPlanner.cpp - Places buffers in one block of memory -----------===//

#include "codegen/Program/ArenaPlanner.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace pq::codegen;

/// Puts each buffer, in the given order, at the lowest offset where it fits.
static ArenaPlan placeInOrder(ArrayRef<Lifetime> buffers,
                              ArrayRef<size_t> order, int64_t steps) {
  ArenaPlan plan;
  plan.offsets.resize(buffers.size());
  std::vector<std::vector<size_t>> liveAt(steps);
  std::vector<std::vector<size_t>> bornAt(steps);
  for (size_t index : order) {
    const Lifetime &buffer = buffers[index];
    std::vector<size_t> neighbours = liveAt[buffer.first];
    for (int64_t step = buffer.first + 1; step <= buffer.last; ++step)
      append_range(neighbours, bornAt[step]);
    sort(neighbours, [&](size_t left, size_t right) {
      return plan.offsets[left] < plan.offsets[right];
    });

    int64_t offset = 0;
    for (size_t other : neighbours) {
      if (offset + buffer.bytes <= plan.offsets[other])
        break;
      offset = std::max(offset, plan.offsets[other] + buffers[other].bytes);
    }
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, offset + buffer.bytes);
    bornAt[buffer.first].push_back(index);
    for (int64_t step = buffer.first; step <= buffer.last; ++step)
      liveAt[step].push_back(index);
  }
  return plan;
}

/// The largest range that no buffer takes in the first `steps`.
static ArenaRange findUntouched(const ArenaPlan &plan,
                                ArrayRef<Lifetime> buffers, int64_t steps) {
  std::vector<ArenaRange> taken = {{plan.bytes, 0}};
  for (auto [buffer, offset] : zip_equal(buffers, plan.offsets))
    if (buffer.first < steps)
      taken.push_back({offset, buffer.bytes});
  std::ranges::sort(taken, {}, &ArenaRange::offset);

  ArenaRange largest;
  int64_t free = 0;
  for (const ArenaRange &range : taken) {
    if (range.offset - free > largest.bytes)
      largest = {free, range.offset - free};
    free = std::max(free, range.offset + range.bytes);
  }
  return largest;
}

ArenaPlan pq::codegen::planArena(ArrayRef<Lifetime> buffers, int64_t alignment,
                                 int64_t inputSteps) {
  std::vector<Lifetime> aligned = buffers.vec();
  std::vector<int64_t> liveBytes(1);
  for (Lifetime &buffer : aligned) {
    buffer.bytes = static_cast<int64_t>(alignTo(buffer.bytes, alignment));
    liveBytes.resize(std::max<size_t>(liveBytes.size(), buffer.last + 1));
    for (int64_t step = buffer.first; step <= buffer.last; ++step)
      liveBytes[step] += buffer.bytes;
  }

  // No greedy order is best for every network, so try a few.
  using Priority = int64_t (*)(const Lifetime &);
  const std::array<Priority, 3> priorities = {
      [](const Lifetime &b) { return b.bytes; },
      [](const Lifetime &b) { return b.bytes * (b.last - b.first + 1); },
      [](const Lifetime &b) { return -b.first; }};
  ArenaPlan best;
  best.bytes = INT64_MAX;
  for (Priority priority : priorities) {
    auto order = to_vector(seq<size_t>(aligned.size()));
    sort(order, [&](size_t left, size_t right) {
      return std::pair(-priority(aligned[left]), left) <
             std::pair(-priority(aligned[right]), right);
    });
    ArenaPlan plan = placeInOrder(aligned, order, std::ssize(liveBytes));
    plan.inputRoom = findUntouched(plan, aligned, inputSteps);
    if (std::pair(plan.bytes, -plan.inputRoom.bytes) <
        std::pair(best.bytes, -best.inputRoom.bytes))
      best = std::move(plan);
  }
  best.lowerBound = *max_element(liveBytes);
  return best;
}
