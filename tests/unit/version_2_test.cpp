// Files in format version 2, and one of version 1 that lacks what that added. They are held against what
// follows from tests/fixtures/v2/program.c.
#include "app/commands/open_trace.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"

namespace rankscope::test {
namespace {

/// Opening a trace writes its index beside it.
Trace opened_copy(const Scratch& scratch, const std::string& name) {
  copy(fixture(name), scratch / "copy");
  return open_trace(scratch / "copy", {});
}

TEST(Version2, ARecordingAndItsSavedReplayHoldThePlantedWaits) {
  for (const char* name : {"v2/trace", "v2/simulated.trace"}) {
    SCOPED_TRACE(name);
    const Scratch scratch;
    const Trace trace = opened_copy(scratch, name);
    EXPECT_TRUE(trace.complete);
    EXPECT_EQ(Answer(trace, "info").count("unseen"), 0U);
    EXPECT_EQ(Answer(trace, "messages").sum("transfers", "bytes_sent"), 2 * 64);
    const Answer waits(trace, "waits");
    for (const char* kind : {"late_post", "lock_contention", "late_sender", "wait_at_thread_barrier"})
      EXPECT_NEAR(waits.sum("waits", "seconds", {{"kind", kind}, {"rank", 0}}), 0.1, 0.005) << kind;
  }
}

TEST(Version2, ItsWaitsAreNotTakenForASlowMachine) {
  const Scratch scratch;
  const Answer replay(opened_copy(scratch, "v2/trace"), "replay");
  EXPECT_NEAR(replay.number("prediction", "error", {{"case", "recorded"}}), 0, 0.05);
}

TEST(Version2, AnOlderRecordingSaysWhatItLacks) {
  const Scratch scratch;
  const Trace trace = opened_copy(scratch, "v1/epochs");
  EXPECT_TRUE(trace.complete);
  const Answer report(trace, "report");
  EXPECT_EQ(report.ranks("unseen", "ranks", {{"kind", "epochs"}}), (std::vector{0, 1}));
  EXPECT_EQ(report.ranks("unseen", "ranks", {{"kind", "partitions"}}), std::vector{1});
  EXPECT_FALSE(report.has_finding("mpi_time"));
  EXPECT_EQ(Answer(trace, "messages").sum("transfers", "bytes_sent"), 2 * 64);
}

}  // namespace
}  // namespace rankscope::test
