// The table `time` and the findings that rest on it, from planted calls, counters and samples.
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

double time_in(const Answer& answer, const char* category) {
  return answer.number("time", "seconds", {{"category", category}});
}

/// A counter that rises evenly over the first 10 s.
void add_counter(Trace& trace, const std::string& name, double from, double to) {
  trace.metrics.push_back({name});
  for (Rank& rank : trace.ranks) {
    rank.readings.push_back({0, from, MetricId(trace.metrics.size() - 1)});
    rank.readings.push_back({Moment(10s).count(), to, MetricId(trace.metrics.size() - 1)});
  }
}

struct Planted {
  double user = 0, system = 0;  ///< in seconds, within MPI too
  int samples = 0;              ///< of 10 ms each
};

/// One rank, with 100 steps of 60 ms in its own code and 40 ms in MPI.
Trace stepping_alone(const Planted& planted) {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().at("step.c:9", "step");
  for (int step = 0; step < 100; ++step) builder.rank(0).barrier(step * 100ms + 60ms, step * 100ms + 100ms);
  builder.rank(0).finalize(10s);
  Trace trace = builder.build();
  add_counter(trace, "user_time", 0, planted.user);
  add_counter(trace, "system_time", 0, planted.system);
  trace.sample_period = Moment(10ms).count();
  trace.frames.push_back({{}, LocationId(trace.locations.size())});
  trace.locations.push_back({"solve.c", 3, "solve"});
  for (int i = 0; i < planted.samples; ++i)
    trace.ranks[0].samples.push_back(
        {Moment(i * 100 / planted.samples * 100ms + 1ms).count(), FrameId(trace.frames.size() - 1)});
  return trace;
}

TEST(TimeUse, AddsUpToRanksTimesRunTime) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().recv(10ms, 45ms, {.from = 1}).finalize(50ms);
  trace.rank(1).init(2ms).send(40ms, 41ms, {.to = 0}).call(41ms, 47ms, "MPI_File_write").finalize(48ms);
  const Answer report(trace.build(), "report");
  EXPECT_DOUBLE_EQ(time_in(report, "computation"), 0.015 + 0.039);
  EXPECT_DOUBLE_EQ(time_in(report, "waiting"), 0.030);
  EXPECT_DOUBLE_EQ(time_in(report, "io"), 0.006);
  EXPECT_DOUBLE_EQ(time_in(report, "mpi"), 0.005 + 0.002 + 0.001 + 0.002);
  EXPECT_TRUE(report.cell("time", "seconds", {{"category", "kernel"}}).is_null());
}

TEST(TimeUse, ARunThatIsShorterThanTheNoiseIsNotCalledSound) {
  for (const Moment length : {Moment(8ms), Moment(8s)}) {
    auto trace = TraceBuilder(1);
    trace.rank(0).init().finalize(length);
    EXPECT_TRUE(contains(Answer(trace.build(), "report").report().summary.back(),
                         length < 1s ? "too short to judge" : "nothing significant"));
  }
}

TEST(TimeUse, SleepIsWhatNeitherSamplesNorCountersShow) {
  const Answer report(stepping_alone({.user = 1 + 4, .samples = 100}), "report");
  EXPECT_NEAR(time_in(report, "asleep"), 5, 1e-3);
  EXPECT_NEAR(time_in(report, "computation"), 1, 1e-3);
  EXPECT_EQ(report.finding("asleep").site, "step.c:9");
}

TEST(TimeUse, TheKernelsTimeWithinMpiIsNotTheProgramsOwn) {
  const Answer yielding(stepping_alone({.user = 6, .system = 4, .samples = 600}), "report");
  EXPECT_EQ(time_in(yielding, "kernel"), 0);
  EXPECT_FALSE(yielding.has_finding("kernel"));
  EXPECT_EQ(yielding.finding("hot_spot").caller, "solve");

  const Answer faulting(stepping_alone({.user = 6, .system = 4, .samples = 200}), "report");
  EXPECT_NEAR(time_in(faulting, "kernel"), 4, 1e-3);
  EXPECT_TRUE(faulting.has_finding("kernel"));
  EXPECT_FALSE(faulting.has_finding("hot_spot"));
}

TEST(TimeUse, ALeakAndItsKernelTimeAreOneFinding) {
  Trace trace = stepping_alone({.user = 6, .system = 4, .samples = 200});
  add_counter(trace, "resident", 20e6, 900e6);
  const Answer report(trace, "report");
  EXPECT_NEAR(report.finding("memory").seconds.value_or(0), 4, 1e-3);
  EXPECT_FALSE(report.has_finding("kernel"));
}

TEST(TimeUse, UnevenPausesAreNoImbalance) {
  auto builder = TraceBuilder(2);
  for (const int rank : {0, 1}) builder.rank(rank).init().barrier(100ms, 100ms).finalize(100ms);
  Trace trace = builder.build();
  trace.ranks[1].pauses.push_back({Moment(10ms).count(), Moment(70ms).count()});
  const Answer report(trace, "report");
  EXPECT_EQ(report.number("efficiency", "load_balance"), 1);
  EXPECT_DOUBLE_EQ(time_in(report, "unrecorded"), 0.060);
}

}  // namespace
}  // namespace rankscope::test
