// One-sided epochs: their waits, hangs and replay, with values worked out from the definitions.
#include "engine/tiles/matrix.hpp"
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

/// A rank's calls on one window, which all ranks share.
struct OnWindow {
  RankScript& rank;

  OnWindow& step(Moment enter, Moment leave, const char* function, OpKind kind, int peer, EpochKind epoch) {
    rank.operation(enter, leave, function, kind, {.to = peer, .tag = static_cast<int>(epoch), .bytes = 0});
    return *this;
  }
  OnWindow& post(Moment time, int origin) {
    return step(time, time, "MPI_Win_post", OpKind::epoch_begin, origin, EpochKind::exposure);
  }
  OnWindow& wait(Moment enter, Moment leave) {
    return step(enter, leave, "MPI_Win_wait", OpKind::epoch_end, format::no_peer, EpochKind::exposure);
  }
  OnWindow& start(Moment enter, Moment leave, int target) {
    return step(enter, leave, "MPI_Win_start", OpKind::epoch_begin, target, EpochKind::access);
  }
  OnWindow& complete(Moment enter, Moment leave) {
    return step(enter, leave, "MPI_Win_complete", OpKind::epoch_end, format::no_peer, EpochKind::access);
  }
  OnWindow& lock(Moment enter, Moment leave, int target, EpochKind kind = EpochKind::exclusive_lock) {
    return step(enter, leave, "MPI_Win_lock", OpKind::epoch_begin, target, kind);
  }
  OnWindow& unlock(Moment enter, Moment leave, int target) {
    return step(enter, leave, "MPI_Win_unlock", OpKind::epoch_end, target, EpochKind::shared_lock);
  }
  OnWindow& put(Moment enter, Moment leave, int target, int64_t bytes = 8) {
    rank.operation(enter, leave, "MPI_Put", OpKind::remote_access, {.to = target, .bytes = bytes});
    return *this;
  }
  OnWindow& get(Moment time, int target, int64_t bytes) {
    rank.operation(time, time, "MPI_Get", OpKind::remote_access,
                   {.to = target, .bytes = 0, .received = bytes});
    return *this;
  }
};

/// Kind, rank, function, milliseconds and cause of every wait.
std::vector<std::string> spelt_waits(const Trace& trace) {
  const Engine engine(trace);
  std::vector<std::string> all;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for (const Wait& wait : engine.get<Waits>().of(rank))
      all.push_back(fmt::format("{} {} {} {} for {}", name_of(wait.kind), rank,
                                trace.function_of(trace.ranks[rank].calls[wait.call].site).name,
                                wait.interval.length() / 1'000'000, wait.cause.rank));
  return all;
}
using Spelt = std::vector<std::string>;

TEST(OneSided, ALatePostHoldsWhicheverCallBlocks) {
  auto in_start = TraceBuilder(2);
  OnWindow{in_start.rank(0)}.start(0ms, 31ms, 1).put(31ms, 31ms, 1).complete(31ms, 32ms);
  OnWindow{in_start.rank(1)}.post(30ms, 0).wait(32ms, 33ms);
  EXPECT_EQ(spelt_waits(in_start.build()), Spelt{"late_post 0 MPI_Win_start 30 for 1"});

  auto in_complete = TraceBuilder(2);
  OnWindow{in_complete.rank(0)}.start(0ms, 1ms, 1).put(2ms, 3ms, 1).complete(10ms, 32ms);
  OnWindow{in_complete.rank(1)}.post(30ms, 0).wait(32ms, 33ms);
  EXPECT_EQ(spelt_waits(in_complete.build()), Spelt{"late_post 0 MPI_Win_complete 20 for 1"});
}

TEST(OneSided, EpochsPairUpInOrder) {
  auto trace = TraceBuilder(2);
  OnWindow{trace.rank(0)}.start(1ms, 1ms, 1).complete(20ms, 21ms).start(22ms, 51ms, 1).complete(51ms, 52ms);
  OnWindow{trace.rank(1)}.post(0ms, 0).wait(5ms, 21ms).post(50ms, 0).wait(52ms, 53ms);
  EXPECT_EQ(spelt_waits(trace.build()),
            (Spelt{"late_post 0 MPI_Win_start 28 for 1", "early_wait 1 MPI_Win_wait 15 for 0"}));
}

Trace two_lockers(EpochKind first, EpochKind second) {
  auto trace = TraceBuilder(3);
  trace.rank(2).call(0ms, 60ms, "MPI_Win_free");
  OnWindow{trace.rank(1)}.lock(0ms, 1ms, 2, first).unlock(40ms, 41ms, 2);
  OnWindow{trace.rank(0)}.lock(10ms, 42ms, 2, second).unlock(43ms, 44ms, 2);
  return trace.build();
}

TEST(OneSided, OnlyConflictingLocksContend) {
  using enum EpochKind;
  const Spelt contended{"lock_contention 0 MPI_Win_lock 31 for 1"};  // until the unlock has returned
  EXPECT_EQ(spelt_waits(two_lockers(exclusive_lock, exclusive_lock)), contended);
  EXPECT_EQ(spelt_waits(two_lockers(shared_lock, exclusive_lock)), contended);
  EXPECT_EQ(spelt_waits(two_lockers(exclusive_lock, shared_lock)), contended);
  EXPECT_EQ(spelt_waits(two_lockers(shared_lock, shared_lock)), Spelt{});
}

TEST(OneSided, ARankThatHasFlushedATransferHoldsTheLock) {
  auto trace = TraceBuilder(3);
  trace.rank(2).call(0ms, 90ms, "MPI_Win_free");
  OnWindow{trace.rank(0)}
      .lock(0ms, 1ms, 2)
      .put(1ms, 2ms, 2)
      .step(2ms, 3ms, "MPI_Win_flush", OpKind::flush, 2, {})
      .unlock(20ms, 70ms, 2);
  OnWindow{trace.rank(1)}.lock(10ms, 50ms, 2).unlock(51ms, 52ms, 2);
  EXPECT_EQ(spelt_waits(trace.build()), Spelt{"lock_contention 1 MPI_Win_lock 10 for 0"});
}

TEST(OneSided, ACallWaitsForItsTargetToEnterMpi) {
  auto trace = TraceBuilder(2);
  OnWindow{trace.rank(0)}.lock(5ms, 5ms, 1).put(6ms, 6ms, 1).unlock(10ms, 51ms, 1);
  trace.rank(1).call(0ms, 1ms, "MPI_Iprobe").call(50ms, 52ms, "MPI_Iprobe");
  EXPECT_EQ(spelt_waits(trace.build()), Spelt{"wait_for_progress 0 MPI_Win_unlock 40 for 1"});
}

TEST(OneSided, ATargetThatIsNotNeededIsNotBlamed) {
  auto trace = TraceBuilder(2);
  OnWindow origin{trace.rank(0)};
  origin.lock(1ms, 1ms, 1);
  for (int i = 1; i <= 6; ++i) origin.put(i * 10ms, i * 10ms + 8ms, 1);
  origin.unlock(80ms, 80ms, 1);
  trace.rank(1).call(0ms, 1ms, "MPI_Iprobe").call(65ms, 66ms, "MPI_Iprobe");
  EXPECT_EQ(spelt_waits(trace.build()), Spelt{});
}

TEST(OneSided, TransfersHaveATableAndFillTheMatrix) {
  auto builder = TraceBuilder(2);
  OnWindow{builder.rank(0)}.put(0ms, 1ms, 1, 100).put(1ms, 2ms, 1, 200).get(3ms, 1, 50);
  const Trace trace = builder.build();
  const Answer messages(trace, "messages");
  EXPECT_EQ(messages.count("pairs"), 0U);
  const Where puts{{"origin", 0}, {"target", 1}, {"function", "MPI_Put"}};
  EXPECT_EQ(messages.number("transfers", "count", puts), 2);
  EXPECT_EQ(messages.number("transfers", "bytes_sent", puts), 300);
  EXPECT_EQ(messages.number("transfers", "bytes_received", {{"function", "MPI_Get"}}), 50);

  const Engine engine(trace);
  const Matrix matrix = measure_matrix(engine.get<Scene>(), Selection(trace), 2);
  EXPECT_EQ(matrix.bytes, (std::vector<int64_t>{0, 300, 50, 0}));
  EXPECT_EQ(matrix.count, (std::vector<int64_t>{0, 2, 1, 0}));
}

/// Rank 1 spends 30 ms in `refine` while it holds the lock that rank 0 wants; rank 0 then works for 20 ms.
Trace slow_holder() {
  auto trace = TraceBuilder(2);
  OnWindow{trace.rank(1).init()}.lock(0ms, 0ms, 1).rank.enter(0ms, "refine").leave(30ms);
  OnWindow{trace.rank(1)}.unlock(30ms, 30ms, 1).rank.finalize(30ms);
  OnWindow{trace.rank(0).init()}.lock(1ms, 30ms, 1).unlock(30ms, 30ms, 1).rank.finalize(50ms);
  return trace.build();
}

TEST(OneSided, CausesLeadToTheHoldersCode) {
  const Answer causes(slow_holder(), "causes");
  EXPECT_EQ(causes.finding("cause").ranks, std::vector{1});
  EXPECT_TRUE(contains(causes.finding("cause").message, "refine"));
  EXPECT_NEAR(*causes.finding("cause").seconds, 0.029, 1e-9);
}

TEST(OneSided, ReplayPassesAnEarlierUnlockOn) {
  const Answer replay(slow_holder(), "replay", {{"faster", "function:refine=3"}});
  EXPECT_NEAR(replay.number("prediction", "predicted_s", {{"case", "what_if"}}), 0.030, 1e-4);
}

TEST(OneSided, LocksTakenInOppositeOrdersDeadlock) {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1}) {
    OnWindow{trace.rank(rank).at("a.c:3")}.lock(0ms, 1ms, rank).rank.at("a.c:4");
    OnWindow{trace.rank(rank)}.lock(5ms, never, 1 - rank).rank.ends(Ending::killed, 2s);
  }
  const Answer hang(trace.build(), "hang");
  EXPECT_EQ(hang.text("job", "state"), "deadlock");
  EXPECT_TRUE(contains(hang.finding("deadlock").message,
                       "for the lock on rank 1's window, which rank 1 took in MPI_Win_lock from a.c:3"))
      << hang.finding("deadlock").message;
}

TEST(OneSided, WaitingBeforeCompletingDeadlocks) {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1})
    OnWindow{trace.rank(rank)}
        .post(0ms, 1 - rank)
        .start(1ms, 2ms, 1 - rank)
        .wait(3ms, never)
        .rank.ends(Ending::killed, 2s);
  const Answer hang(trace.build(), "hang");
  EXPECT_TRUE(
      contains(hang.finding("deadlock").message, "for rank 1, which has not called MPI_Win_complete"));
}

TEST(OneSided, AHolderThatComputesIsNoDeadlock) {
  auto trace = TraceBuilder(2);
  OnWindow{trace.rank(1)}.lock(0ms, 1ms, 0).rank.ends(Ending::killed, 2s);
  OnWindow{trace.rank(0)}.lock(5ms, never, 0).rank.ends(Ending::killed, 2s);
  const Answer hang(trace.build(), "hang");
  EXPECT_EQ(hang.text("job", "state"), "slow");
  EXPECT_EQ(hang.ranks("blocked", "waits_for"), std::vector{1});
}

/// Rank 0 tries for a lock of a library's own, once every 10 ms.
void retry(RankScript& rank, int tries) {
  for (int i = 0; i < tries; ++i) {
    const Moment time = i * 10ms;
    OnWindow{rank.at("mutex.c:5")}.lock(time, time, 0);
    rank.operation(time, time, "MPI_Compare_and_swap", OpKind::remote_access, {.to = 0});
    OnWindow{rank}.unlock(time, time, 0);
  }
}

TEST(OneSided, ARankThatRetriesIsNeitherEfficientNorToBlame) {
  auto trace = TraceBuilder(2);
  retry(trace.rank(0).init(), 101);
  trace.rank(0).barrier(1s, 1s).finalize(1s);
  trace.rank(1).init().barrier(500ms, 1s).finalize(1s);
  const Answer report(trace.build(), "report");
  EXPECT_EQ(report.finding("window_polling").ranks, std::vector{0});
  EXPECT_EQ(report.finding("window_polling").seconds, 1);
  EXPECT_FALSE(report.has_finding("cause"));
  EXPECT_TRUE(report.cell("efficiency", "parallel").is_null());
}

TEST(OneSided, BriefRetriesWithholdNothing) {
  auto trace = TraceBuilder(2);
  retry(trace.rank(0).init(), 20);
  trace.rank(0).barrier(10s, 10s).finalize(10s);
  trace.rank(1).init().barrier(10s, 10s).finalize(10s);
  EXPECT_FALSE(Answer(trace.build(), "report").cell("efficiency", "parallel").is_null());
}

TEST(OneSided, RetryingForGoodIsNoProgress) {
  auto trace = TraceBuilder(2);
  retry(trace.rank(0), 200);
  trace.rank(0).ends(Ending::killed, 2s);
  trace.rank(1).barrier(5ms, never).ends(Ending::killed, 2s);
  const Answer hang(trace.build(), "hang");
  EXPECT_EQ(hang.text("job", "state"), "slow");
  EXPECT_TRUE(
      contains(hang.finding("busy").message, "polling MPI_Compare_and_swap from mutex.c:5 for 2.00 s"));
}

TEST(OneSided, EpochsThatTheTraceLacksWithholdVerdicts) {
  auto builder = TraceBuilder(2);
  builder.rank(0).init().call(0ms, 900ms, "MPI_Win_lock").barrier(900ms, 901ms).finalize(901ms);
  builder.rank(1).init().barrier(900ms, 901ms).finalize(901ms);
  const Answer report(builder.build(), "report", {{"gains", ""}});
  EXPECT_EQ(report.ranks("unseen", "ranks", {{"kind", "epochs"}}), std::vector{0});
  EXPECT_FALSE(report.has_finding("mpi_time"));
  EXPECT_EQ(report.count("gains"), 0U);
}

}  // namespace
}  // namespace rankscope::test
