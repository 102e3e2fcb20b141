#include <gmock/gmock.h>

#include "base/loading.hpp"
#include "features/mesh/history/writer.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "support/trace_builder.hpp"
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

/// Two ranks with one element each, which takes 10 ms. In each of 4 steps they then exchange `exchanges`
/// halos of 1,000 bytes and reduce. Each message takes 1 ms, and the reduction `reducing`.
Trace recorded_pair(int exchanges, Moment reducing = 1ms) {
  TraceBuilder builder(2);
  const Moment length = 10ms + exchanges * 1ms + reducing;
  for (const int rank : {0, 1}) {
    RankScript& script = builder.rank(rank).init();
    for (int step = 0; step < 4; ++step) {
      Moment now = step * length + 10ms;
      for (int exchange = 0; exchange < exchanges; ++exchange, now += 1ms)
        script.sendrecv(now, now + 1ms, {.to = 1 - rank, .bytes = 1000}, {.from = 1 - rank, .bytes = 1000});
      if (reducing > 0ms) script.allreduce(now, now + reducing, {.bytes = 1000, .received = 1000});
    }
    script.finalize(4 * length);
  }
  Trace trace = builder.build();
  for (const uint64_t rank : {0, 1}) {
    mesh::Writer writer(trace.ranks[rank]);
    writer.neighbours(writer.element({.id = rank}), std::vector<mesh::Link>{{1 - rank, 1000}});
    for (int step = 0; step < 4; ++step) {
      writer.costs(0, std::vector{0.01F});
      writer.step(step, Interval{step * length.count(), (step + 1) * length.count()});
    }
  }
  return trace;
}

TEST(Balance, CountsEveryExchangeAndTheOtherCommunicationAndGivesItsErrorFirst) {
  const Answer answer(recorded_pair(3), "balance", {{"method", "recorded"}});
  EXPECT_NEAR(answer.number("methods", "halo_s"), 4 * 3 * 0.001, 1e-6);
  EXPECT_NEAR(answer.number("methods", "other_s"), 4 * 0.001, 1e-6);
  EXPECT_NEAR(answer.number("methods", "predicted_s"), 4 * 0.014, 1e-6);
  EXPECT_NEAR(answer.number("check", "error"), 0, 1e-4);
  EXPECT_TRUE(answer.rendered().starts_with("Error on the recorded partition: "));
  const Answer told(recorded_pair(3), "balance", {{"method", "recorded"}, {"exchanges", "1"}});
  EXPECT_NEAR(told.number("methods", "halo_s"), 4 * 0.001, 1e-6);
  EXPECT_NEAR(told.number("methods", "other_s"), 4 * 3 * 0.001, 1e-6);
}

TEST(Balance, AReductionTakesARoundMoreForTwiceTheRanks) {
  const Answer answer(recorded_pair(1), "balance", {{"method", "static"}, {"parts", "1,8"}});
  EXPECT_EQ(answer.number("methods", "other_s", {{"parts", 1}}), 0);
  EXPECT_NEAR(answer.number("methods", "other_s", {{"parts", 8}}), 4 * 3 * 0.001, 1e-6);
}

TEST(Balance, GivesNoTimeFromAFitThatFailed) {
  // The first has halos, but no message to go by. The second's reductions are far slower than its messages.
  for (const Trace& trace : {recorded_pair(0, 0ms), recorded_pair(1, 20ms)}) {
    const Answer answer(trace, "balance", {{"method", "recorded"}, {"exchanges", "20"}});
    EXPECT_TRUE(answer.cell("methods", "predicted_s").is_null());
    EXPECT_TRUE(answer.cell("recommendations", "predicted_s").is_null());
    EXPECT_NEAR(answer.number("methods", "computation_s"), 0.04, 1e-6);
    EXPECT_THAT(answer.report().warnings.at(0), HasSubstr("no time is predicted"));
    EXPECT_GE(Answer(trace, "balance", {{"method", "recorded"}, {"machine", "ideal"}})
                  .number("methods", "predicted_s"),
              0.0399);
  }
}

/// One rank. Its two elements have 500,000 and 335,000 particles and, if they are timed, take 1 s and 3 s.
Trace particles(bool is_timed) {
  Trace trace;
  const Catalogue catalogue(trace, 1);
  mesh::Writer writer(trace.ranks[0]);
  writer.metric(1, "particles");
  for (const uint64_t id : {0, 1}) writer.element({.id = id});
  if (is_timed) writer.costs(0, std::vector{1.F, 3.F});
  writer.costs(1, std::vector{500'000.F, 335'000.F});
  writer.step(0);
  return trace;
}

TEST(Balance, AMetricThatIsNoTimeIsNeverShownAsOne) {
  Options options = {{"method", "static"}, {"metric", "particles"}};
  const Answer bare(particles(false), "balance", options);
  EXPECT_TRUE(bare.cell("methods", "predicted_s").is_null());
  EXPECT_TRUE(bare.cell("methods", "computation_s").is_null());
  EXPECT_EQ(bare.number("methods", "load"), 835'000);
  EXPECT_THAT(bare.rendered(), testing::Not(testing::ContainsRegex("[0-9] [mun]?s[ .,\n]")));
  EXPECT_EQ(Answer(particles(true), "balance", options).number("methods", "predicted_s"), 4);
  options.emplace_back("cost-unit", "1us");
  EXPECT_DOUBLE_EQ(Answer(particles(false), "balance", options).number("methods", "predicted_s"), 0.835);
}

TEST(Balance, TheSameInputGivesTheSameAnswer) {
  const Trace trace = chain_of_four({heavy_first, heavy_last, heavy_first});
  const Options options = {{"method", "blocks,greedy,diffusion"}};
  const Answer first(trace, "balance", options), second(trace, "balance", options);
  for (const char* column : {"predicted_s", "partitioning_s", "partitioner_cpu_s"})
    EXPECT_EQ(first.sum("methods", column), second.sum("methods", column));
  EXPECT_GT(first.sum("methods", "partitioning_s"), 0);
}

TEST(Balance, ThePartitionIsThatOfTheChosenSteps) {
  const Answer answer(
      chain_of_four({heavy_last, heavy_first, heavy_last, heavy_first, heavy_first}), "balance",
      {{"method", "blocks"}, {"policy", "every:1"}, {"steps", "1,3"}, {"table", "partition"}});
  const auto in_part_0 = [&](int step) { return answer.count("partition", {{"step", step}, {"part", 0}}); };
  EXPECT_EQ(answer.count("partition"), 8);
  EXPECT_EQ(in_part_0(1), 2);  // the trial begins here, with equal costs
  EXPECT_EQ(in_part_0(3), 3);  // by the costs of step 2
}

TEST(Balance, APluginSeesTheIdsAndTheStep) {
  const std::string plugin = (parts_folder() / "../../tests/libfaulty_balancer.so:tell").string();
  EXPECT_THAT(error_of([&] {
                Answer(chain_of_four({heavy_first, heavy_first}), "balance",
                       {{"method", plugin}, {"steps", "1"}});
              }),
              HasSubstr("in step 1 the last id is 3"));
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
