#include "support/answer.hpp"
#include "support/trace_builder.hpp"
#include "trace/model/glimpses.hpp"
#include "trace/model/paging.hpp"

namespace rankscope::test {
namespace {

TEST(Gains, SlowCommunicationGainsAllItsTime) {
  TraceBuilder trace(2);
  for (int rank = 0; rank < 2; ++rank) {
    trace.rank(rank).init();
    for (int step = 0; step < 10; ++step)
      trace.rank(rank).barrier(step * 40ms + 10ms, (step + 1) * 40ms, {.bytes = 0});
    trace.rank(rank).finalize(400ms);
  }
  const Answer report(trace.build(), "report", {{"gains", ""}});
  EXPECT_NEAR(report.number("gains", "gain_s", {{"kind", "mpi_time"}, {"fix", "ideal_network"}}), 0.3, 1e-6);
}

TEST(Gains, ALateReceiverGainsWhatTheSenderCouldOverlap) {
  TraceBuilder trace(2);
  trace.rank(0).init().send(0ms, 100ms + 1us, {.to = 1, .bytes = 1 << 20}).finalize(200ms);
  trace.rank(1).init().recv(100ms, 100ms + 1us, {.from = 0, .bytes = 1 << 20}).finalize(101ms);
  const Answer report(trace.build(), "report", {{"gains", ""}});
  EXPECT_NEAR(report.number("gains", "gain_s", {{"fix", "eager_sends"}}), 0.099, 1e-5);
}

FrameId add_function(Trace& trace, const char* name) {
  trace.frames.push_back({{}, LocationId(trace.locations.size())});
  trace.locations.push_back({"app.c", static_cast<uint32_t>(10 * trace.frames.size()), name});
  return FrameId(trace.frames.size() - 1);
}

/// In each of 20 steps both ranks work for 50 ms, and then rank 0 for 50 ms more in `extra`.
TEST(Gains, ClocksAndNotTheLuckOfSamplesGiveTheSizeOfAnExcess) {
  for (const int hits : {86, 100, 114}) {
    TraceBuilder builder(2);
    for (int rank = 0; rank < 2; ++rank) {
      builder.rank(rank).init();
      for (int step = 0; step < 20; ++step)
        builder.rank(rank).barrier(step * 100ms + (rank == 0 ? 100ms : 50ms), (step + 1) * 100ms,
                                   {.bytes = 0});
      builder.rank(rank).finalize(2s);
    }
    Trace trace = builder.build();
    trace.sample_period = Moment(10ms).count();
    const FrameId work = add_function(trace, "work"), extra = add_function(trace, "extra");
    for (int sample = 0; sample < 200; ++sample) {
      const Time time = Moment(sample * 10ms + 5ms).count();
      const bool is_hit = (sample + 1) * hits / 200 > sample * hits / 200;
      trace.ranks[0].samples.push_back({time, is_hit ? extra : work});
      if (sample % 10 < 5) trace.ranks[1].samples.push_back({time, work});
    }
    const Answer report(trace, "report", {{"gains", ""}});
    EXPECT_NEAR(report.number("gains", "gain_s", {{"fix", "trimmed"}, {"caller", "extra"}}), 1, 0.01) << hits;
  }
}

/// A step has two stages of 50 ms. Both ranks spend 40 ms of the first in page faults.
TEST(Gains, TheKernelsTimeIsTakenFromTheStageThatFaults) {
  TraceBuilder builder(2);
  for (int rank = 0; rank < 2; ++rank) {
    builder.rank(rank).init();
    for (int stage = 1; stage <= 40; ++stage)
      builder.rank(rank)
          .at(stage % 2 == 0 ? "app.c:2" : "app.c:1")
          .barrier(stage * 50ms, stage * 50ms, {.bytes = 0});
    builder.rank(rank).finalize(2s);
  }
  Trace trace = builder.build();
  const FrameId fill = add_function(trace, "fill");
  namespace usage = resources::usage;
  for (const auto& [name, total] :
       {std::pair(usage::user_time, 1.2), {usage::system_time, 0.8}, {usage::minor_faults, 400'000.0}}) {
    trace.metrics.push_back({std::string(name)});
    for (Rank& rank : trace.ranks)
      for (const int end : {0, 1})
        rank.readings.push_back({Moment(end * 2s).count(), end * total, MetricId(trace.metrics.size() - 1)});
  }
  for (int rank = 0; rank < 2; ++rank)
    for (int step = 0; step < 20; ++step) {
      const Time time = Moment(step * 100ms + (rank == 0 ? 5ms : 35ms)).count();
      resources::add_timed_row(trace.ranks[rank],
                               resources::Glimpse{fill, resources::Glimpse::Kind::faulting}, {time, time});
    }
  const Answer report(trace, "report", {{"gains", ""}});
  EXPECT_NEAR(report.number("gains", "gain_s", {{"fix", "removed"}, {"caller", "fill"}}), 0.8, 0.01);
}

TEST(Gains, NoneComeFromAReplayThatMissesTheRecording) {
  TraceBuilder trace(2);
  for (int rank = 0; rank < 2; ++rank) {
    trace.rank(rank).init();
    // No machine has barriers of which one in twenty takes a hundred times as long.
    for (int step = 0; step < 20; ++step)
      trace.rank(rank).barrier(step * 11ms + 10ms, (step + 1) * 11ms + (step == 19 ? 100ms : 0ms),
                               {.bytes = 0});
    trace.rank(rank).finalize(320ms);
  }
  const Answer report(trace.build(), "report", {{"gains", ""}});
  EXPECT_EQ(report.count("gains"), 0);
  EXPECT_TRUE(contains(report.report().warnings.at(0), "misses the recorded time by -31"));
}

}  // namespace
}  // namespace rankscope::test
