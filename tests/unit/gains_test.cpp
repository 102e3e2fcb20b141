#include "support/answer.hpp"
#include "support/trace_builder.hpp"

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
