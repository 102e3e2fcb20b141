// Phases, iterations, the breakdowns by them, and the call tree.
#include "engine/loops/phases.hpp"

#include <random>

#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

constexpr Time ms = 1'000'000;
using Spans = std::vector<std::pair<Time, Time>>;

Spans in_ms(const Trace& trace, const std::string& name, int rank = 0) {
  Spans spans;
  const Visits visits = phase_intervals(Engine(trace), name);
  for (const Interval visit : visits[rank]) spans.emplace_back(visit.begin / ms, visit.end / ms);
  return spans;
}

Trace marked() {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().barrier(20ms, 25ms).barrier(40ms, 50ms).finalize(100ms);
  Trace trace = builder.build();
  trace.phases = {{"solve", {}}, {"halo", PhaseId(0)}, {"halo", {}}};
  for (const auto& [phase, begin, end] : {std::tuple(0, 10, 60), {1, 20, 30}, {1, 30, 50}, {2, 70, 80}})
    trace.ranks[0].phases.push_back({{begin * ms, end * ms}, PhaseId(phase)});
  return trace;
}

TEST(Phases, GoByNamePathAndVisit) {
  const Trace trace = marked();
  EXPECT_EQ(phase_names(Engine(trace)),
            (std::vector<std::string>{"solve", "solve/halo", "halo", "setup", "iteration", "finish"}));
  EXPECT_EQ(in_ms(trace, "halo"), (Spans{{20, 30}, {30, 50}, {70, 80}}));
  EXPECT_EQ(in_ms(trace, "halo:2-3"), (Spans{{30, 50}, {70, 80}}));
  EXPECT_EQ(in_ms(trace, "solve/halo:1"), (Spans{{20, 30}}));
  EXPECT_EQ(in_ms(trace, "iteration"), (Spans{{20, 30}, {30, 50}}));
  EXPECT_EQ(in_ms(trace, "setup"), (Spans{{0, 20}}));
  EXPECT_EQ(in_ms(trace, "finish"), (Spans{{50, 100}}));
  EXPECT_TRUE(contains(error_of([&] { phase_intervals(Engine(trace), "hallo:2"); }), "did you mean 'halo'?"));
  for (const char* name : {"halo:0", "halo:4", "halo:3-2", "halo:1-", "halo:", "alo", ""})
    EXPECT_NE(error_of([&] { phase_intervals(Engine(trace), name); }), "") << name;
}

TEST(Phases, BreakTimeDownAndLeaveOutPauses) {
  Trace trace = marked();
  const Where halo = {{"phase", "solve/halo"}};
  EXPECT_DOUBLE_EQ(Answer(trace, "efficiency").number("phases", "parallel", halo), 15.0 / 30);
  EXPECT_DOUBLE_EQ(Answer(trace, "profile").number("iterations", "mpi_s", {{"iteration", 2}}), 0.010);
  EXPECT_DOUBLE_EQ(Answer(trace, "efficiency", {{"phase", "solve"}}).number("efficiency", "parallel"), 0.7);
  trace.ranks[0].pauses.push_back({30 * ms, 40 * ms});
  EXPECT_DOUBLE_EQ(Answer(trace, "efficiency").number("phases", "parallel", halo), 5.0 / 20);
}

TEST(Phases, ARegionIsOneAndRecursionIsOneVisit) {
  auto builder = TraceBuilder(2);
  builder.rank(0).enter(0ms, "ns::walk").call(2ms, 3ms, "ns::walk").leave(5ms).call(7ms, 9ms, "ns::walk");
  builder.rank(1).call(0ms, 9ms, "other");
  const Trace trace = builder.build();
  EXPECT_EQ(in_ms(trace, "ns::walk"), (Spans{{0, 5}, {7, 9}}));
  EXPECT_EQ(in_ms(trace, "ns::walk:2", 1), Spans{});
}

/// Ten ms of work and then a burst of calls from one line, `iterations` times.
void add_bursts(RankScript& rank, int iterations, int burst) {
  rank.at("setup.c:1").call(0ms, 5ms, "MPI_Bcast").at("halo.c:1");
  for (int iteration = 1; iteration <= iterations; ++iteration)
    for (int left = burst - 1; left >= 0; --left)
      rank.call(5ms + iteration * 10ms - left * 20us - 10us, 5ms + iteration * 10ms - left * 20us, "MPI_Put");
}

TEST(Iterations, AreBurstsOfCallsOfAnyLength) {
  for (const int burst : {1, 2, 4, 6, 26}) {
    for (const int iterations : {5, 97, 251}) {
      auto builder = TraceBuilder(1);
      add_bursts(builder.rank(0), iterations, burst);
      const Spans found = in_ms(builder.build(), "iteration");
      ASSERT_EQ(std::ssize(found), iterations) << burst;
      EXPECT_EQ((Spans{found.front(), found.back()}),
                (Spans{{5, 15}, {iterations * 10 - 5, iterations * 10 + 5}}));
    }
  }
}

TEST(Iterations, GapsOfMicrosecondsMakeNoBursts) {
  auto builder = TraceBuilder(1);
  Moment now{};
  for (int step = 0; step < 10; ++step, now += 1ms)
    builder.rank(0).at("sort.c:1").barrier(now + (step % 2 == 0 ? 9us : 12us), now + 1ms);
  EXPECT_EQ(in_ms(builder.build(), "iteration").size(), 10U);
}

TEST(Iterations, HoldOnRanksWithOtherCalls) {
  auto builder = TraceBuilder(4);
  add_bursts(builder.rank(0), 4, 2);
  add_bursts(builder.rank(1), 4, 4);
  add_bursts(builder.rank(2), 4, 6);
  builder.rank(3).call(0ms, 45ms, "serve");
  const Trace trace = builder.build();
  for (const int rank : {0, 1, 2, 3})
    EXPECT_EQ(in_ms(trace, "iteration", rank), (Spans{{5, 15}, {15, 25}, {25, 35}, {35, 45}})) << rank;
}

/// A call of 1 ms for each letter, from a line of its own. A digit is a message of that size, all from one
/// line.
Trace spelt(const std::string& before, const std::string& trip, int trips, const std::string& after = "") {
  std::string all = before;
  for (int i = 0; i < trips; ++i) all += trip;
  auto builder = TraceBuilder(1);
  Moment now{};
  for (const char letter : all + after) {
    const bool is_size = std::isdigit(letter) != 0;
    builder.rank(0).at(fmt::format("app.c:{}", is_size ? 1 : int{letter}),
                       letter == 'z' ? "report" : "solve");
    builder.rank(0).allreduce(now, now + 1ms, {.bytes = is_size ? letter : 8});
    now += 2ms;
  }
  return builder.build();
}

TEST(Loops, ALoopThatEnclosesASolverIsTheIteration) {
  const Trace trace = spelt("s", "abcbcbcbcbcbcz", 15, "e");
  const Answer profile(trace, "profile");
  EXPECT_EQ(profile.count("iterations"), 15U);
  EXPECT_EQ(profile.text("loops", "caller", {{"loop", 1}}), "report");
  EXPECT_EQ(profile.number("loops", "trips", {{"parent", 1}}), 15 * 6);
  for (const char* inner : {"2", "app.c:99"})
    EXPECT_EQ(Answer(trace, "profile", {{"iteration", inner}}).count("iterations"), 15U * 6);
  EXPECT_TRUE(contains(error_of([&] { Answer(trace, "waits", {{"iteration", "app.c:7"}}); }), "app.c:7"));
}

TEST(Loops, TheLevelsOfACycleAreNoIterations) {
  EXPECT_EQ(Answer(spelt("s8", "42112488", 20, "e"), "profile").count("iterations"), 20U);
}

TEST(Loops, ThePlanesOfTwoSweepsAreNoIterations) {
  EXPECT_EQ(Answer(spelt("s", "aaaaaaaabbbbbbbbc", 30, "e"), "profile").count("iterations"), 30U);
}

TEST(Loops, OutputEveryFewStepsMakesNoOuterLoop) {
  EXPECT_EQ(Answer(spelt("s", "abababababz", 12), "profile").count("iterations"), 60U);
  EXPECT_EQ(Answer(spelt("s", "zababababab", 12), "profile").count("iterations"), 60U);
}

std::string times(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

size_t iterations_in(const std::string& letters) {
  return Answer(spelt(letters, "", 0), "profile").count("iterations");
}

TEST(Loops, AWarmUpThatCallsPartOfTheLoopIsSetup) {
  EXPECT_EQ(iterations_in("sata" + times("ab", 6) + "e"), 6U);
}

TEST(Loops, TheStagesOfAStepAreNoIterations) { EXPECT_EQ(iterations_in("s" + times("abababz", 20)), 20U); }

TEST(Loops, ASolverThatTakesAnyNumberOfTripsIsWithinTheStep) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  for (const auto& [before, after] : {std::pair("h", "n"), {"h", ""}, {"", "n"}}) {
    for (const bool writes : {false, true}) {
      std::string run = "s";
      for (int step = 1; step <= 40; ++step)
        run += before + times("ab", 15 + random() % 20) + after + (writes && step % 10 == 0 ? "z" : "");
      EXPECT_EQ(iterations_in(run + "e"), 40U) << before << after << writes;
    }
  }
}

TEST(Loops, WhatReplacesAnExchangeNowAndThenIsNoLoop) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  std::string run = "s";
  for (size_t step = 0, rebuild = 0; step < 200; ++step) {
    run += step == rebuild ? "xyxy" : "fgfg";
    if (step == rebuild) rebuild += 5 + random() % 10;
    run += "rtrt";
  }
  EXPECT_EQ(iterations_in(run), 200U);
}

/// As LAMMPS does with `neigh_modify every 2 delay 4 check yes` and `thermo 50`.
TEST(Loops, ACheckInEverySecondStepLeavesThemSteps) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  std::string run = "s";
  for (size_t step = 1, age = 1, due = 8; step <= 600; ++step, ++age) {
    if (age > 4 && age % 2 == 0) run += "c";
    run += std::string(age == due ? "xyrr" : "ffrr") + (step % 50 == 0 ? "z" : "");
    if (age == due) std::tie(age, due) = std::pair(0, 8 + 2 * (random() % 3));
  }
  EXPECT_EQ(iterations_in(run), 600U);
}

TEST(Loops, ARebuildInTheLastStepDoesNotCloseALoop) {
  std::string run = "s";
  for (const size_t steps : {9, 14, 9, 19, 9, 14, 9}) run += times("fgrt", steps) + "xyrt";
  EXPECT_EQ(iterations_in(run), 90U);
}

/// As a self-consistent field has a solver for each k-point, and often as many trips in two of them.
TEST(Loops, WhatFollowsTenRunsOfASolverClosesALoop) {
  std::string cycle;
  for (const size_t trips : {4, 4, 6, 6, 3, 3, 5, 5, 7, 7}) cycle += "k" + times("ab", trips) + "n";
  EXPECT_EQ(iterations_in("s" + times(cycle + "uvwxyzuvw", 6)), 6U);
}

TEST(Loops, OutputAtEveryNthStepShowsWhichSiteCountsThem) {
  std::string run = "s";
  for (int step = 1; step <= 200; ++step)
    run += std::string(step % 23 == 0 ? "ixy" : "ijkl") + (step % 20 == 0 ? "z" : "");
  EXPECT_EQ(iterations_in(run), 200U);
}

TEST(Loops, ARoutineThatAlsoServesOutputAddsNoIterations) {
  EXPECT_EQ(iterations_in("s" + times(times("abcd", 10) + "zd", 12)), 120U);
}

TEST(Loops, TwoLoopsInAStepAreBothItsChildren) {
  const Answer profile(spelt("s", "h" + times("ab", 5) + "m" + times("cd", 12) + "z", 10), "profile");
  EXPECT_EQ(profile.number("loops", "trips", {{"loop", 1}}), 10);
  EXPECT_EQ(profile.number("loops", "parent", {{"trips", 50}}), 1);
  EXPECT_EQ(profile.number("loops", "parent", {{"trips", 120}}), 1);
}

/// 100 iterations. In each, rank r works for `work(iteration, r)`, and then both meet.
Trace looping(const std::function<Moment(int, int)>& work) {
  auto builder = TraceBuilder(2);
  Moment now{};
  for (const int rank : {0, 1}) builder.rank(rank).init();
  for (int iteration = 1; iteration <= 100; ++iteration) {
    const std::array done = {now + work(iteration, 0), now + work(iteration, 1)};
    now = std::max(done[0], done[1]);
    for (const int rank : {0, 1}) builder.rank(rank).allreduce(done[rank], now);
  }
  for (const int rank : {0, 1}) builder.rank(rank).finalize(now);
  return builder.build();
}

TEST(Iterations, ShowWhenARunWentBad) {
  const Trace trace =
      looping([](int iteration, int rank) { return iteration > 60 && rank == 1 ? 20ms : 10ms; });
  const Answer efficiency(trace, "efficiency");
  EXPECT_DOUBLE_EQ(efficiency.number("iterations", "load_balance", {{"iteration", 60}}), 1);
  EXPECT_DOUBLE_EQ(efficiency.number("iteration_ranges", "load_balance", {{"iterations", "61-70"}}), 0.75);
  EXPECT_EQ(efficiency.count("iteration_ranges"), 10U);
  const Finding decline = Answer(trace, "report").finding("decline");
  EXPECT_EQ(decline.title, "Slower from iteration 61 on");
  EXPECT_NEAR(decline.seconds.value_or(0), 2 * 40 * 0.010, 1e-9);
  const Trace idler =
      looping([](int iteration, int rank) { return iteration > 30 && rank == 1 ? 2ms : 10ms; });
  EXPECT_EQ(Answer(idler, "report").finding("decline").title, "Less efficient from iteration 31 on");
}

TEST(Iterations, NoiseAndPassingTroubleAreNoDecline) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  for (int trial = 0; trial < 20; ++trial) {
    const Trace noisy = looping([&](int, int) { return 1ms * (1 + random() % 20); });
    EXPECT_FALSE(Answer(noisy, "report").has_finding("decline"));
  }
  const Trace passing =
      looping([](int iteration, int) { return iteration > 40 && iteration < 85 ? 30ms : 10ms; });
  EXPECT_FALSE(Answer(passing, "report").has_finding("decline"));
}

TEST(CallTree, NestsRegionsAndKeepsItsIndentation) {
  auto builder = TraceBuilder(1);
  builder.rank(0).enter(0ms, "solve").enter(10ms, "halo").barrier(20ms, 40ms).leave(50ms);
  builder.rank(0).barrier(60ms, 65ms).leave(100ms);
  const Answer profile(builder.build(), "profile");
  EXPECT_EQ(profile.number("tree", "self_s", {{"name", "solve"}}), 0.055);
  EXPECT_EQ(profile.number("tree", "total_s", {{"name", "MPI_Barrier"}, {"parent", 0}}), 0.005);
  EXPECT_EQ(profile.number("tree", "total_s", {{"name", "MPI_Barrier"}, {"depth", 2}}), 0.020);
  EXPECT_TRUE(contains(profile.rendered(), "\n      MPI_Barrier"));
}

TEST(CallTree, JoinsSamplesAndCallsAndChargesALibraryToItsCaller) {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().at("a.c:9", "solve").barrier(50ms, 70ms).finalize(100ms);
  Trace trace = builder.build();
  const auto frame = [&](FrameId parent, const Location& location) {
    trace.locations.push_back(location);
    trace.frames.push_back({parent, LocationId(trace.locations.size() - 1)});
    return FrameId(trace.frames.size() - 1);
  };
  const FrameId main = frame({}, {"a.c", 20, "main"});
  const FrameId copy = frame(frame(main, {"a.c", 5, "solve"}), {.caller = "memcpy", .module = "libc.so.6"});
  trace.sample_period = 10 * ms;
  Time time = 0;
  for (const FrameId sampled : {copy, copy, frame(main, {"a.c", 6, "solve"}), main})
    trace.ranks[0].samples.push_back({time += 10 * ms, sampled});
  const Answer profile(trace, "profile");
  EXPECT_EQ(profile.text("computation", "site", {{"function", "solve"}}), "a.c:5");
  EXPECT_DOUBLE_EQ(profile.number("computation", "share", {{"function", "solve"}}), 0.75);
  EXPECT_EQ(profile.number("tree", "total_s", {{"name", "main"}}), 0.060);
  EXPECT_EQ(profile.number("tree", "depth", {{"name", "MPI_Barrier"}}), 2);
  EXPECT_EQ(Answer(trace, "profile", {{"to", "15ms"}}).sum("computation", "seconds"), 0.010);
}

}  // namespace
}  // namespace rankscope::test
