// IPC and its scaling, from planted readings.
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

TEST(EventCounts, ReadingsAtCallsLeaveOutWhatMpiCounted) {
  auto builder = TraceBuilder(1);
  builder.rank(0)
      .init()
      .call(0ms, 10ms, "dense")
      .barrier(10ms, 20ms)
      .call(20ms, 40ms, "sparse")
      .finalize(40ms);
  Trace trace = builder.build();
  trace.metrics = {{"PAPI_TOT_CYC", "", true}, {"PAPI_TOT_INS", "", true}};
  for (const auto& [time, cycles, instructions] :
       {std::tuple(0ms, 0., 0.), {10ms, 100, 300}, {20ms, 200, 9300}, {40ms, 400, 9400}}) {
    trace.ranks[0].readings.push_back({Moment(time).count(), cycles, MetricId(0)});
    trace.ranks[0].readings.push_back({Moment(time).count(), instructions, MetricId(1)});
  }
  const Answer counters(trace, "counters");
  EXPECT_DOUBLE_EQ(counters.number("functions", "ipc", {{"function", "dense"}}), 3);
  EXPECT_DOUBLE_EQ(counters.number("functions", "ipc", {{"function", "sparse"}}), 0.5);
  EXPECT_DOUBLE_EQ(counters.number("ranks", "ipc"), 400.0 / 300);
  EXPECT_DOUBLE_EQ(Answer(trace, "efficiency").number("efficiency", "ipc"), 400.0 / 300);
  EXPECT_DOUBLE_EQ(Answer(trace, "counters", {{"from", "30ms"}}).number("ranks", "cycles"), 100);
}

/// A second of computation and one in MPI, with `steps` samples of each counter in each.
Trace sampled(int steps) {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().barrier(1s, 2s).finalize(2s);
  Trace trace = builder.build();
  trace.metrics = {{"cycles", "", true, true}, {"instructions", "", true, true}};
  trace.frames = {{{}, LocationId(trace.locations.size())}};
  trace.locations.push_back({"solve.c", 3, "solve"});
  for (int step = 0; step <= 2 * steps; ++step) {
    const Time time = std::max<Time>(0, Moment(1s).count() / steps * step - 1);
    const double spinning = 90.0 * std::max(0, step - steps);
    trace.ranks[0].readings.push_back({time, 10.0 * step, MetricId(0), 0, FrameId(0)});
    trace.ranks[0].readings.push_back({time, 25.0 * step + spinning, MetricId(1), 0, FrameId(0)});
  }
  return trace;
}

TEST(EventCounts, ASampledStepCountsWhereItEnds) {
  const Answer counters(sampled(100), "counters");
  EXPECT_DOUBLE_EQ(counters.number("functions", "ipc", {{"function", "solve"}}), 2.5);
  EXPECT_DOUBLE_EQ(counters.number("ranks", "instructions"), 2500);
}

TEST(EventCounts, AFewSamplesGiveNoIpc) {
  EXPECT_TRUE(Answer(sampled(10), "counters").cell("functions", "ipc").is_null());
}

}  // namespace
}  // namespace rankscope::test
