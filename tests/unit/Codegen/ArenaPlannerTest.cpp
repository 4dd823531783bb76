//===- ArenaPlannerTest.cpp -----------------------------------------------===//

#include "codegen/Program/ArenaPlanner.h"

#include <gtest/gtest.h>
#include <random>

using namespace pq::codegen;

TEST(ArenaPlanner, AChainNeedsOnlyItsLargestPair) {
  ArenaPlan plan =
      planArena({{100, 0, 1}, {200, 1, 2}, {60, 2, 3}, {10, 3, 4}}, 64);
  EXPECT_EQ(plan.lowerBound, 128 + 256);
  EXPECT_EQ(plan.bytes, plan.lowerBound);
}

TEST(ArenaPlanner, LiveBuffersNeverOverlap) {
  std::mt19937 random(1);
  auto below = [&](unsigned limit) {
    return static_cast<int64_t>(random() % limit);
  };
  std::vector<Lifetime> buffers;
  for (int i = 0; i < 300; ++i) {
    int64_t first = below(100);
    buffers.push_back({1 + below(5000), first, first + below(12)});
  }
  ArenaPlan plan = planArena(buffers, 64);
  EXPECT_GE(plan.bytes, plan.lowerBound);
  for (size_t i = 0; i < buffers.size(); ++i) {
    EXPECT_EQ(plan.offsets[i] % 64, 0);
    EXPECT_LE(plan.offsets[i] + buffers[i].bytes, plan.bytes);
    for (size_t j = 0; j < i; ++j)
      EXPECT_TRUE(buffers[i].last < buffers[j].first ||
                  buffers[j].last < buffers[i].first ||
                  plan.offsets[i] + buffers[i].bytes <= plan.offsets[j] ||
                  plan.offsets[j] + buffers[j].bytes <= plan.offsets[i]);
  }
}

TEST(ArenaPlanner, InputsMayLieWhereOnlyLaterBuffersDo) {
  const std::vector<Lifetime> chain = {{128, 0, 1}, {64, 1, 2}, {512, 2, 3}};
  auto findRoom = [&](int64_t inputSteps) {
    const ArenaRange room = planArena(chain, 64, inputSteps).inputRoom;
    return std::pair(room.offset, room.bytes);
  };
  using Room = std::pair<int64_t, int64_t>;
  EXPECT_EQ(findRoom(1), Room(128, 448));
  EXPECT_EQ(findRoom(2), Room(128, 384));
  EXPECT_EQ(findRoom(3), Room(0, 0));
}
