#include <gtest/gtest.h>

#include "engine/sequences/chain.hpp"

namespace rankscope::sequences {
namespace {

Chain chain_of(const std::vector<std::vector<uint32_t>>& successors) {
  Chain chain;
  for (const auto& next : successors) {
    Chain::Node& node = chain.nodes.emplace_back();
    node.seconds = 1;
    for (const uint32_t to : next) node.edges.push_back({to, 1, 1.0 / static_cast<double>(next.size())});
  }
  return chain;
}

TEST(ChainClasses, PeriodDividesEveryCycleOfItsClass) {
  // From 0 into cycles of 2 and 4 through state 1, or into a cycle of 3.
  const Classes classes = find_classes(chain_of({{1, 5}, {2}, {1, 3}, {4}, {1}, {6}, {7}, {5}}));
  ASSERT_EQ(classes.closed.size(), 2U);
  EXPECT_EQ(classes.closed[0].nodes, (std::vector<uint32_t>{1, 2, 3, 4}));
  EXPECT_EQ(classes.closed[0].period, 2);
  EXPECT_EQ(classes.closed[1].nodes, (std::vector<uint32_t>{5, 6, 7}));
  EXPECT_EQ(classes.closed[1].period, 3);
}

TEST(ChainClasses, NoStatesHaveNoClasses) { EXPECT_TRUE(find_classes(Chain()).closed.empty()); }

TEST(ChainClasses, PathThroughAMillionStatesNeedsNoDeepStack) {
  constexpr uint32_t size = 1'000'000;
  Chain ring;
  ring.nodes.resize(size);
  for (uint32_t node = 0; node < size; ++node) ring.nodes[node].edges = {{(node + 1) % size, 1, 1}};
  const Classes classes = find_classes(ring);
  ASSERT_EQ(classes.closed.size(), 1U);
  EXPECT_EQ(classes.closed[0].period, size);
}

}  // namespace
}  // namespace rankscope::sequences
