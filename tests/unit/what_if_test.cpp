// The `replay` command. Recorded on the ideal machine, every time can be worked out by hand.
#include "engine/replay/scalings.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "support/trace_builder.hpp"
#include "trace/model/core_losses.hpp"

namespace rankscope::test {
namespace {

/// Two steps, each ended by a message both ways. Rank 0 computes 30 and 10 ms, and rank 1 10 and 30 ms.
Trace taking_turns() {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1}) {
    RankScript& script = trace.rank(rank).init();
    for (const int step : {0, 1}) {
      const Moment begin = step * 30ms;
      const Moment done = begin + (step == rank ? 30ms : 10ms);
      script.enter(begin, "step").enter(begin, step == 0 ? "ns::first(int)" : "second").leave(done);
      script.sendrecv(done, begin + 30ms, {.to = 1 - rank, .bytes = 1000}, {.from = 1 - rank, .bytes = 1000});
      script.leave(begin + 30ms);
    }
    script.finalize(60ms);
  }
  return trace.build();
}

Answer replay_of(const Trace& trace, Options options) {
  options.emplace_back("recorded-on", "ideal");
  return {trace, "replay", options};
}

double what_if_ms(const Options& options, const Trace& trace = taking_turns()) {
  return replay_of(trace, options).number("prediction", "predicted_s", {{"case", "what_if"}}) * 1e3;
}

std::string what_if_error(const Options& options) {
  return error_of([&] { replay_of(taking_turns(), options); });
}

TEST(WhatIf, EveryThreadHasACore) {
  Trace trace = taking_turns();
  resources::add_timed_row(trace.ranks[0], resources::CoreLoss{0.5F}, {0, 30'000'000});
  const Answer answer = replay_of(trace, {});
  EXPECT_NEAR(answer.number("prediction", "predicted_s", {{"case", "recorded"}}), 0.015 + 0.030, 1e-9);
  EXPECT_TRUE(answer.cell("prediction", "error", {{"case", "recorded"}}).is_null());
  EXPECT_TRUE(answer.report().warnings.empty());
  EXPECT_NEAR(what_if_ms({{"balance", "step"}}, trace), 12.5 + 20, 1e-6);
}

TEST(WhatIf, GivesTheErrorFirstAndChangesAgainstTheReplay) {
  const Scratch scratch;
  write_file(scratch / "slow.toml", "name = \"slow\"\nspeed = 0.5\n[within_node]\nlatency = \"30 ms\"\n");
  const Answer answer(taking_turns(), "replay",
                      {{"recorded-on", scratch / "slow.toml"}, {"machine", "ideal"}, {"max-error", "101%"}});
  EXPECT_DOUBLE_EQ(answer.number("prediction", "recorded_s", {{"case", "recorded"}}), 0.06);
  EXPECT_DOUBLE_EQ(answer.number("prediction", "error", {{"case", "recorded"}}), 1);
  EXPECT_DOUBLE_EQ(answer.number("prediction", "change", {{"case", "machine"}}), -0.5);
  EXPECT_TRUE(answer.rendered().starts_with("Replay error: +100.0%"));
  // The replay missed by 60 ms, and the change is 60 ms too.
  EXPECT_DOUBLE_EQ(answer.number("prediction", "high_s", {{"case", "machine"}}), 0.06 + 0.06 + 0.006);
}

TEST(WhatIf, AReplayThatMissesTheRecordingPredictsNothing) {
  const Scratch scratch;
  write_file(scratch / "slow.toml", "[within_node]\nlatency = \"4 ms\"\n");
  Options options{{"recorded-on", scratch / "slow.toml"}, {"cpu-speed", "2"}, {"sweep", "latency=1us,2us"}};
  const Answer answer(taking_turns(), "replay", options);
  EXPECT_NEAR(answer.number("prediction", "error", {{"case", "recorded"}}), 8.0 / 60, 1e-9);
  for (const char* name : {"what_if", "ideal_network"})
    for (const char* column : {"predicted_s", "change", "low_s"})
      EXPECT_TRUE(answer.cell("prediction", column, {{"case", name}}).is_null());
  EXPECT_EQ(answer.count("sweep") + answer.count("tolerance"), 0);
  EXPECT_TRUE(contains(answer.report().summary.at(1), "No prediction: the replay misses"));
  EXPECT_TRUE(contains(answer.report().summary.at(1), "--max-error 14%"));
  options.emplace_back("save", scratch / "saved");
  EXPECT_TRUE(
      contains(error_of([&] { Answer(taking_turns(), "replay", options); }), "no prediction to save"));
}

TEST(WhatIf, AFitWithoutCostsPredictsNoChangeOfTheNetwork) {
  const auto predicted = [](const Options& options, const char* name) {
    return Answer(taking_turns(), "replay", options).cell("prediction", "predicted_s", {{"case", name}});
  };
  EXPECT_TRUE(predicted({}, "ideal_network").is_null());
  EXPECT_TRUE(predicted({{"latency", "x100"}}, "what_if").is_null());
  EXPECT_FALSE(predicted({{"cpu-speed", "2"}}, "what_if").is_null());
  EXPECT_FALSE(predicted({{"machine", "infiniband"}, {"latency", "x100"}}, "what_if").is_null());
}

TEST(WhatIf, TheIntervalWidensWithTheNoiseBetweenIterations) {
  for (const int swing : {0, 2}) {
    auto builder = TraceBuilder(1);
    RankScript& script = builder.rank(0).init();
    for (int pair = 0; pair < 5; ++pair) {
      const Moment begin = pair * 20ms, middle = begin + 10ms + swing * 1ms;
      script.barrier(middle, middle).barrier(begin + 20ms, begin + 20ms);
    }
    script.finalize(100ms);
    const Answer answer = replay_of(builder.build(), {{"cpu-speed", "1"}});
    // Each step from one trip to the next is twice the swing. There are nine, unless the first trip is
    // set-up.
    const double margin = answer.number("prediction", "high_s", {{"case", "what_if"}}) - 0.1;
    EXPECT_NEAR(margin, 1.96 * 3 * 2e-3 * swing, 1e-3 * swing + 1e-9);
  }
}

TEST(WhatIf, IgnoresTheSpeedOfTheRecordedMachine) {
  const Scratch scratch;
  write_file(scratch / "fast.toml", "speed = 2\n");
  const Answer answer(taking_turns(), "replay",
                      {{"recorded-on", scratch / "fast.toml"}, {"machine", scratch / "fast.toml"}});
  EXPECT_DOUBLE_EQ(answer.number("prediction", "predicted_s", {{"case", "recorded"}}), 0.06);
  EXPECT_DOUBLE_EQ(answer.number("prediction", "predicted_s", {{"case", "machine"}}), 0.03);
}

TEST(WhatIf, WarnsOfAFitWithoutCostsAndOfAnUnusedNetwork) {
  const Answer fitted(taking_turns(), "replay", {});
  EXPECT_TRUE(contains(fitted.report().warnings.at(0), "no costs of communication"));
  Options options{{"set", "between_nodes.latency=1ms"}};
  EXPECT_TRUE(contains(replay_of(taking_turns(), options).report().warnings.at(0), "share one node"));
  options.emplace_back("placement", "0,1");
  EXPECT_TRUE(replay_of(taking_turns(), options).report().warnings.empty());
}

TEST(WhatIf, ComparesAKilledRunUpToWhereItStopped) {
  auto builder = TraceBuilder(2);
  builder.rank(0).init().send(5ms, never, {.to = 1});
  builder.rank(1).init();
  Trace trace = builder.build();
  trace.ranks[0].ending = Ending::killed;
  trace.ranks[0].last_seen = trace.duration = 1'000'000'000;
  trace.ranks[1].ending = Ending::crashed;
  trace.ranks[1].last_seen = 7'000'000;
  const Answer answer = replay_of(trace, {});
  EXPECT_DOUBLE_EQ(answer.number("prediction", "recorded_s", {{"case", "recorded"}}), 0.007);
  EXPECT_DOUBLE_EQ(answer.number("prediction", "error", {{"case", "recorded"}}), 0);
  EXPECT_EQ(answer.count("stops", {{"rank", 0}}), 1);
  EXPECT_EQ(answer.text("stops", "reason", {{"rank", 1}}), "ended_early");
}

TEST(WhatIf, ChangesTheMachine) {
  EXPECT_NEAR(what_if_ms({{"latency", "1ms"}}), 62, 1e-6);
  EXPECT_NEAR(what_if_ms({{"set", "latency=1ms"}, {"latency", "0"}}), 60, 1e-6);
  EXPECT_NEAR(what_if_ms({{"bandwidth", "500kB/s"}}), 64, 1e-6);
  EXPECT_NEAR(what_if_ms({{"cpu-speed", "3"}}), 20, 1e-6);
  EXPECT_NEAR(what_if_ms({{"set", "latency=1ms"}, {"latency", "x3"}, {"cpu-speed", "x2"}}), 36, 1e-6);
  const Options apart{{"set", "between_nodes.latency=1ms"}, {"set", "nodes=2"}, {"placement", "cyclic"}};
  EXPECT_NEAR(what_if_ms(apart), 62, 1e-6);
}

TEST(WhatIf, MakesAPartFasterUntilAnotherRankIsTheSlowest) {
  EXPECT_NEAR(what_if_ms({{"faster", "function:first=2"}}), 15 + 30, 1e-6);
  EXPECT_NEAR(what_if_ms({{"faster", "phase:step:2=3"}}), 30 + 10, 1e-6);
  EXPECT_NEAR(what_if_ms({{"faster", "rank:0=10"}}), 10 + 30, 1e-6);
  EXPECT_NEAR(what_if_ms({{"faster", "rank:1=1.5"}, {"faster", "function:second=2"}}), 30 + 10, 1e-6);
}

TEST(WhatIf, BalancesEachVisitAfterWhatIsMadeFaster) {
  EXPECT_NEAR(what_if_ms({{"balance", "step"}}), 20 + 20, 1e-6);
  EXPECT_NEAR(what_if_ms({{"balance", "all"}}), 60, 1e-6);  // both already compute 40 ms in all
  EXPECT_NEAR(what_if_ms({{"balance", "step"}, {"faster", "rank:0=2"}}), 12.5 + 17.5, 1e-6);
}

TEST(WhatIf, ShrinksAStretchByTheSampledFunctionsShareWithItsCallees) {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().barrier(40ms, 40ms).finalize(60ms);
  Trace trace = builder.build();
  const auto frame = [&](FrameId parent, const char* function) {
    trace.locations.push_back({.caller = function});
    trace.frames.push_back({parent, LocationId(trace.locations.size() - 1)});
    return FrameId(trace.frames.size() - 1);
  };
  const FrameId top = frame({}, "main");
  const FrameId relax = frame(top, "relax");
  const std::vector frames{relax, frame(relax, "sqrt"), relax, top, top, top};
  trace.sample_period = 10'000'000;
  for (Time index = 0; index < 6; ++index)
    trace.ranks[0].samples.push_back({index * 10'000'000 + 5, frames[index]});
  EXPECT_NEAR(what_if_ms({{"faster", "function:relax=3"}}, trace), 60 - 20, 1e-6);
  EXPECT_NEAR(what_if_ms({{"faster", "function:sqrt=2"}}, trace), 60 - 5, 1e-6);

  // Both samples that are left are in relax, and the second stretch has none.
  trace.ranks[0].samples.resize(2);
  const Options halved{{"faster", "function:relax=2"}};
  EXPECT_NEAR(what_if_ms(halved, trace), 30, 1e-6);
  EXPECT_TRUE(contains(replay_of(trace, halved).report().warnings.at(0), "only 2 samples"));
}

TEST(WhatIf, MultipliesScalingsWhereTheyOverlap) {
  const Scalings both = compose(faster_in({{{0, 10}, {30, 40}}}, 2), faster_in({{{5, 20}}}, 4));
  std::vector<std::tuple<Time, Time, double>> parts;
  for (const auto& [interval, factor] : both[0]) parts.emplace_back(interval.begin, interval.end, factor);
  EXPECT_EQ(parts, (decltype(parts){{0, 5, 0.5}, {5, 10, 0.125}, {10, 20, 0.25}, {30, 40, 0.5}}));
}

TEST(WhatIf, TakesOffTheRecordersCost) {
  Trace trace = taking_turns();
  trace.properties.emplace_back("recorder_cost_ns", "1000");
  EXPECT_NEAR(what_if_ms({{"cpu-speed", "1"}}, trace), 60 - 2 * 0.001, 1e-6);
}

TEST(WhatIf, MeasuresTheSelectedPart) {
  EXPECT_NEAR(what_if_ms({{"faster", "function:second=2"}, {"phase", "step:1"}}), 30, 1e-6);
  EXPECT_NEAR(what_if_ms({{"faster", "function:second=2"}, {"from", "40ms"}, {"ranks", "1"}}), 10, 1e-6);
  EXPECT_NEAR(what_if_ms({{"faster", "rank:0=2"}, {"phase", "second"}, {"ranks", "0"}}), 5, 1e-6);
  EXPECT_TRUE(contains(what_if_error({{"from", "1s"}}), "select no time"));
}

TEST(WhatIf, SweepsAndFindsTheToleratedLatency) {
  const Answer answer = replay_of(taking_turns(), {{"sweep", "latency=100us..10ms:3"}});
  EXPECT_EQ(answer.count("sweep"), 3);
  EXPECT_NEAR(answer.number("sweep", "predicted_s", {{"value", 0.001}}), 0.062, 1e-9);
  EXPECT_NEAR(answer.sum("sweep", "predicted_s"), 0.0602 + 0.062 + 0.08, 1e-9);
  // Two messages lie on the critical path, and 5% is 3 ms.
  EXPECT_NEAR(answer.number("tolerance", "added_latency_s"), 0.0015, 1e-8);
  EXPECT_TRUE(contains(answer.rendered(), "latency (log scale)"));
  EXPECT_NEAR(replay_of(taking_turns(), {{"sweep", "cpu_speed=1,2"}}).sum("sweep", "change"), -0.5, 1e-9);
  EXPECT_EQ(replay_of(taking_turns(), {{"sweep", "nodes=1..4"}}).sum("sweep", "value"), 1 + 2 + 3 + 4);
}

TEST(WhatIf, ToleratesTheLatencyThatComputationHides) {
  auto overlapped = TraceBuilder(2);
  overlapped.rank(0).init().send(0ms, {.to = 1}).finalize(1ms);
  overlapped.rank(1).init().recv(20ms, 20ms, {.from = 0}).finalize(100ms);
  EXPECT_NEAR(replay_of(overlapped.build(), {{"tolerance", ""}}).number("tolerance", "added_latency_s"),
              0.02 + 0.005, 3e-5);
  auto alone = TraceBuilder(1);
  alone.rank(0).init().finalize(1ms);
  EXPECT_TRUE(replay_of(alone.build(), {{"tolerance", ""}}).cell("tolerance", "added_latency_s").is_null());
}

TEST(WhatIf, SaysWhereItStoppedAndWhatHadNoPartner) {
  auto trace = TraceBuilder(2);
  trace.rank(0)
      .init()
      .at("a.c:7")
      .send(1ms, {.to = 1, .tag = 1})
      .send(2ms, {.to = 1, .tag = 1})
      .finalize(9ms);
  trace.rank(1).init().at("b.c:9").recv(5ms, never, {.from = 0, .tag = 2});
  const Answer answer = replay_of(trace.build(), {});
  EXPECT_EQ(answer.text("stops", "site", {{"rank", 1}, {"reason", "never_returned"}}), "b.c:9");
  EXPECT_DOUBLE_EQ(answer.number("stops", "simulated_s", {{"function", "MPI_Recv"}}), 0.005);
  EXPECT_EQ(answer.number("stops", "count", {{"site", "a.c:7"}, {"reason", "unmatched"}}), 2);
}

TEST(WhatIf, NamesOnlyTheIgnoredEffectsThatApply) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().send(1ms, {.to = 1}).finalize(9ms);
  trace.rank(1).init().recv(0ms, 1ms, {.from = 0, .flags = Envelope::posted_any_source}).finalize(9ms);
  EXPECT_EQ(replay_of(trace.build(), {}).count("ignored", {{"kind", "wildcards"}}), 1);
  EXPECT_EQ(replay_of(taking_turns(), {}).text("ignored", "kind"), "memory");
}

TEST(WhatIf, ExplainsMistakes) {
  EXPECT_TRUE(contains(what_if_error({{"placement", "0,1,2"}}), "places 3 ranks, but the trace has 2"));
  EXPECT_TRUE(contains(what_if_error({{"faster", "function:secnd=2"}}), "did you mean 'second'?"));
  EXPECT_TRUE(contains(what_if_error({{"faster", "function:MPI_Send=2"}}), "--latency"));
  EXPECT_TRUE(contains(what_if_error({{"faster", "rank:0=0"}}), "not a factor"));
  EXPECT_TRUE(contains(what_if_error({{"faster", "second=2"}}), "function:relax=2"));
  EXPECT_TRUE(what_if_error({{"balance", "stp"}}).starts_with("--balance: unknown phase 'stp'"));
  EXPECT_TRUE(contains(what_if_error({{"machine", "idael"}}), "did you mean 'ideal'?"));
  EXPECT_TRUE(contains(what_if_error({{"sweep", "latency=1us..2GB/s"}}), "not a range"));
}

}  // namespace
}  // namespace rankscope::test
