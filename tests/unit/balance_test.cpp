#include <gmock/gmock.h>

#include "features/mesh/history/writer.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope::test {
namespace {

using testing::HasSubstr;

/// A chain of four elements, two on each of two ranks. Neighbours send 1,000 bytes; moving one takes 5,000.
Trace chain_of_four(const std::vector<std::array<float, 4>>& steps) {
  Trace trace;
  const Catalogue catalogue(trace, 2);
  for (uint64_t rank = 0; rank < 2; ++rank) {
    mesh::Writer writer(trace.ranks[rank]);
    for (const uint64_t id : {2 * rank, 2 * rank + 1}) {
      std::vector<mesh::Link> links;
      if (id > 0) links.push_back({id - 1, 1000});
      if (id < 3) links.push_back({id + 1, 1000});
      writer.neighbours(writer.element({.id = id, .migration_bytes = 5000}), links);
    }
    for (size_t step = 0; step < steps.size(); ++step) {
      writer.costs(0, std::span(steps[step]).subspan(2 * rank, 2));
      writer.step(step);
    }
  }
  return trace;
}

constexpr std::array<float, 4> heavy_first = {3, 1, 1, 1};
constexpr std::array<float, 4> heavy_last = {1, 1, 1, 3};

double predicted_by_blocks(const Trace& trace, Options options) {
  options.insert(options.end(), {{"method", "blocks"}, {"partition-time", "0"}});
  return Answer(trace, "balance", options).number("methods", "predicted_s");
}

TEST(Balance, ABalancerSeesOnlyThePast) {
  const Trace trace = chain_of_four({heavy_first, heavy_first, heavy_last});
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"policy", "never"}}), 4 + 4 + 4);
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"policy", "every:1"}}), 4 + 3 + 5);
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"policy", "every:2"}}), 4 + 4 + 5);
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"policy", "every:1"}, {"foresight", ""}}), 3 + 3 + 3);
}

TEST(Balance, AThresholdAppliesToTheLastStepsImbalance) {
  const Trace trace = chain_of_four({heavy_first, heavy_first});
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"policy", "imbalance:30%"}}), 4 + 3);
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"policy", "imbalance:0.34"}}), 4 + 4);
}

TEST(Balance, AdaptiveWaitsUntilTheLossPassesTheCost) {
  const Answer answer(chain_of_four(std::vector(5, heavy_first)), "balance",
                      {{"method", "blocks"}, {"policy", "adaptive"}, {"partition-time", "2.5s"}});
  EXPECT_DOUBLE_EQ(answer.number("methods", "predicted_s"), 4 + 4 + 4 + 2.5 + 3 + 3);
  EXPECT_EQ(answer.number("steps", "step", {{"migrated", 1}}), 3);
}

TEST(Balance, HalosAndMigrationGoThroughTheMachine) {
  const Scratch folder;
  write_file(folder / "m.toml", "[within_node]\nlatency = \"1 ms\"\nbandwidth = \"1 MB/s\"\n");
  const Answer answer(chain_of_four({heavy_first, heavy_first}), "balance",
                      {{"method", "blocks"}, {"policy", "every"}, {"machine", folder / "m.toml"}});
  EXPECT_DOUBLE_EQ(answer.number("methods", "halo_s"), 2 * (0.001 + 0.001));
  EXPECT_DOUBLE_EQ(answer.number("methods", "migration_s"), 0.001 + 0.005);
  EXPECT_EQ(answer.number("steps", "cut", {{"step", 1}}), 1);
  EXPECT_EQ(answer.number("steps", "halo_bytes", {{"step", 1}}), 2000);
}

TEST(Balance, FasterProcessorsGetMore) {
  const Trace trace = chain_of_four({{1, 1, 1, 1}});
  EXPECT_DOUBLE_EQ(predicted_by_blocks(trace, {{"speeds", "3,1"}}), 1);
}

TEST(Balance, TheLowerBoundAllowsForTheCostliestElement) {
  const Answer answer(chain_of_four({heavy_first}), "balance", {{"method", "static"}, {"parts", "1,4"}});
  EXPECT_DOUBLE_EQ(answer.number("methods", "lower_bound_s", {{"parts", 1}}), 6);
  EXPECT_DOUBLE_EQ(answer.number("methods", "lower_bound_s", {{"parts", 4}}), 3);
}

TEST(Balance, RecommendsAChangeOnlyIfItGains) {
  const Options options = {{"method", "recorded,blocks"}, {"policy", "every:1"}};
  const auto advice = [&](const std::array<float, 4>& costs) {
    return Answer(chain_of_four({costs, costs}), "balance", options).text("recommendations", "method");
  };
  EXPECT_EQ(advice(heavy_first), "blocks");
  EXPECT_EQ(advice({1, 1, 1, 1}), "recorded");
}

TEST(Balance, MistypedNamesGetASuggestion) {
  const Trace trace = chain_of_four({heavy_first});
  EXPECT_THAT(error_of([&] { Answer(trace, "balance", {{"method", "metsi"}}); }), HasSubstr("mean 'metis'"));
  EXPECT_THAT(error_of([&] { Answer(trace, "balance", {{"policy", "nevr"}}); }), HasSubstr("mean 'never'"));
}

}  // namespace
}  // namespace rankscope::test
