// Which function a delay is charged to, and what fix is offered, given planted samples.
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

/// Stretches of 10 ms in one function each, with a sample in the middle of each.
using Work = std::vector<std::string>;

/// In each of 50 steps, each of two ranks does `work(step, rank)`, and then both meet in one shared routine.
Trace stepping(const std::function<Work(int, int)>& work) {
  auto builder = TraceBuilder(2);
  std::array<std::vector<std::pair<Moment, std::string>>, 2> samples;
  Moment now{};
  for (const int rank : {0, 1}) builder.rank(rank).init().at("halo.c:1", "halo");
  for (int step = 0; step < 50; ++step) {
    std::array<Moment, 2> done{now, now};
    for (const int rank : {0, 1})
      for (const std::string& function : work(step, rank))
        samples[rank].emplace_back((done[rank] += 10ms) - 5ms, function);
    now = std::max(done[0], done[1]);
    for (const int rank : {0, 1}) builder.rank(rank).allreduce(done[rank], now);
  }
  for (const int rank : {0, 1}) builder.rank(rank).finalize(now);
  Trace trace = builder.build();
  trace.sample_period = Moment(10ms).count();
  std::map<std::string, FrameId> frames;
  for (const int rank : {0, 1}) {
    for (const auto& [time, function] : samples[rank]) {
      if (frames.try_emplace(function, trace.frames.size()).second) {
        trace.frames.push_back({{}, LocationId(trace.locations.size())});
        trace.locations.push_back({function + ".c", 1, function});
      }
      trace.ranks[rank].samples.push_back({time.count(), frames[function]});
    }
  }
  return trace;
}

TEST(SampledCauses, AnExcessWithinChanceNamesNoFunction) {
  // Before its waits rank 0 has 100 samples in `kernel`. Rank 1 has 125, and chance gives 15 for that
  // difference.
  const Trace trace = stepping([](int step, int rank) {
    Work work(rank == 0 && step % 2 == 0 ? 4 : 5, "kernel");
    if (rank == 1 && step % 2 == 0) work.insert(work.end(), 2, "extra");
    return work;
  });
  const Answer causes(trace, "causes");
  EXPECT_EQ(causes.finding("cause").caller, "extra");
  EXPECT_EQ(causes.count("causes", {{"caller", "kernel"}}), 0U);
}

TEST(SampledCauses, ASampleThatMakesARankLateAccusesNoFunction) {
  // In each of 100 steps of 2 ms, rank 1 alone is sampled in `kernel`, which costs it 20 us.
  auto builder = TraceBuilder(2);
  for (int step = 1; step <= 100; ++step) {
    builder.rank(0).allreduce(step * 2ms - 20us, step * 2ms);
    builder.rank(1).allreduce(step * 2ms, step * 2ms);
  }
  Trace trace = builder.build();
  trace.sample_period = Moment(10ms).count();
  trace.frames.push_back({{}, LocationId(trace.locations.size())});
  trace.locations.push_back({"kernel.c", 1, "kernel"});
  for (int step = 0; step < 99; ++step)
    trace.ranks[1].samples.push_back({Moment(step * 2ms + 1ms).count(), FrameId(trace.frames.size() - 1)});
  EXPECT_EQ(Answer(trace, "causes").count("causes", {{"caller", "kernel"}}), 0U);
}

TEST(SampledCauses, EachFindingHasItsOwnWorstInstance) {
  const Trace trace = stepping([](int step, int rank) {
    if (rank == 0) return Work{};
    return step == 0 ? Work(30, "load") : step == 49 ? Work(20, "store") : Work{};
  });
  const Answer causes(trace, "causes");
  ASSERT_EQ(causes.report().findings.size(), 2U);
  EXPECT_EQ(causes.report().findings[0].start_s, 0);
  EXPECT_EQ(causes.report().findings[1].start_s, 0.3);
}

TEST(SampledCauses, AFixGainsAllOfADelayThatComesBeforeOneCallInFive) {
  const Trace trace = stepping([](int step, int rank) {
    return rank == 1 && step % 5 == 0 ? Work{"extra", "extra", "kernel"} : Work{"kernel"};
  });
  EXPECT_NEAR(Answer(trace, "report", {{"gains", ""}}).number("gains", "share", {{"fix", "trimmed"}}),
              2.0 / 7, 1e-6);
}

TEST(SampledCauses, RanksWithDifferentJobsShareThemAndDropNone) {
  const Trace trace = stepping([](int, int rank) { return rank == 0 ? Work(6, "near") : Work(2, "far"); });
  const Answer report(trace, "report", {{"gains", ""}});
  EXPECT_EQ(report.count("gains", {{"fix", "trimmed"}}), 0U);
  EXPECT_NEAR(report.number("gains", "share", {{"fix", "balanced"}}), 1 - 4.0 / 6, 1e-6);
}

}  // namespace
}  // namespace rankscope::test
