// Ranks whose clocks are planted wrong, against the true times from which their traces were made.
#include <cmath>

#include "support/property.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

struct WrongClock {
  Moment offset{};
  double drift = 0;
};

/// Each rank has its own clock, and the run never finalises.
class SkewedRun {
 public:
  explicit SkewedRun(std::vector<WrongClock> clocks)
      : clocks_(std::move(clocks)),
        builder_(static_cast<int>(clocks_.size())),
        true_entries_(clocks_.size()) {
    for (size_t rank = 0; rank < clocks_.size(); ++rank) builder_.rank(rank).clock(rank);
  }

  void message(int from, int to, Moment sent, Moment flight) {
    builder_.rank(from).send(read(from, sent), {.to = to});
    builder_.rank(to).recv(read(to, sent), read(to, sent + flight), {.from = from});
    for (const int rank : {from, to}) true_entries_[rank].push_back(sent.count());
  }

  void ping_pong(int a, int b, Moment start) {
    message(a, b, start, 5us);
    message(b, a, start + 20us, 8us);
  }

  void step_clock(int rank, Moment step) { clocks_[rank].offset += step; }

  Trace build() { return builder_.build(); }

  /// The most by which a corrected time differs from the true one.
  Time true_error(const Trace& trace) const {
    Time worst = 0;
    for (size_t rank = 0; rank < clocks_.size(); ++rank) {
      for (size_t call = 0; call < true_entries_[rank].size(); ++call) {
        // Rank 0's clock is right, and sets the origin.
        const Time truth = true_entries_[rank][call] - true_entries_[0][0];
        const Time shown = trace.ranks[rank].calls[call].enter - trace.ranks[0].calls[0].enter;
        worst = std::max(worst, std::abs(shown - truth));
      }
    }
    return worst;
  }

 private:
  Moment read(int rank, Moment time) const {
    return time + clocks_[rank].offset + Moment(std::llround(clocks_[rank].drift * time.count()));
  }

  std::vector<WrongClock> clocks_;
  TraceBuilder builder_;
  std::vector<std::vector<Time>> true_entries_;
};

/// Counts the receives that have no send, or that end before it began.
int impossible_receives(const Trace& trace) {
  int count = 0;
  for (const Rank& rank : trace.ranks)
    for (const Op& op : rank.ops)
      if (rank.envelope(op).kind == OpKind::receive &&
          (!op.link.exists() ||
           rank.calls[op.done].leave < trace.posting_call(Trace::partner(rank, op)).enter))
        ++count;
  return count;
}

bool runs_forwards(const Rank& rank) {
  Time now = 0;
  for (const Call& call : rank.calls) {
    if (call.enter < now || call.leave < call.enter) return false;
    now = call.leave;
  }
  return true;
}

void expect_corrected(SkewedRun& run, Moment largest_stated_error) {
  const Trace trace = run.build();
  EXPECT_EQ(impossible_receives(trace), 0);
  EXPECT_TRUE(trace.clocks.bounded);
  EXPECT_LE(run.true_error(trace), trace.clocks.error);
  EXPECT_LE(trace.clocks.error, largest_stated_error.count());
}

TEST(Clocks, OffsetAndDriftAreCorrectedWithoutAFinalSynchronisation) {
  for (const int sign : {1, -1}) {
    SkewedRun run({{}, {sign * 5s, sign * 100e-6}});
    for (Moment time = 10s; time < 70s; time += 100ms) run.ping_pong(0, 1, time);
    expect_corrected(run, 13us);  // one round trip
  }
}

TEST(Clocks, AChainOfHostsIsCorrectedLinkByLink) {
  SkewedRun run({{}, {5s, 100e-6}, {-3s, -50e-6}, {1h, 20e-6}});
  for (Moment time = 10s; time < 70s; time += 200ms)
    for (int rank = 0; rank < 3; ++rank) run.ping_pong(rank, rank + 1, time + rank * 1ms);
  expect_corrected(run, 5 * 13us);  // the two longest chains from rank 0
}

TEST(Clocks, OneWayTrafficIsPutInOrderButGivesNoBound) {
  SkewedRun run({{}, {-5s, -100e-6}});
  for (Moment time = 10s; time < 70s; time += 100ms) run.message(0, 1, time, 5us);
  const Trace trace = run.build();
  EXPECT_EQ(impossible_receives(trace), 0);
  EXPECT_FALSE(trace.clocks.bounded);
}

TEST(Clocks, ASharedClockIsLeftAlone) {
  auto builder = TraceBuilder(2);
  builder.rank(0).send(0ms, {.to = 1}).recv(1ms, 90ms, {.from = 1});
  builder.rank(1).recv(2ms, 3ms, {.from = 0}).send(4ms, {.to = 0});
  const Trace trace = builder.build();
  EXPECT_EQ(trace.ranks[1].calls[0].enter, Moment(2ms).count());
  EXPECT_EQ(trace.clocks.error, 0);
}

TEST(Clocks, JitterThatNoLineFitsIsRepaired) {
  uint64_t repaired = 0;
  check_property(200, [&] {
    std::vector<WrongClock> clocks(pick(2, 5));
    for (WrongClock& clock : clocks) clock = {pick(-5000, 5000) * 1ms, pick(-100, 100) * 1e-6};
    const int ranks = static_cast<int>(clocks.size());
    SkewedRun run(clocks);
    for (int step = 0, steps = pick(1, 100); step < steps; ++step) {
      const int from = pick(0, ranks - 1);
      run.step_clock(from, pick(-90, 90) * 1us);
      run.message(from, (from + pick(1, ranks - 1)) % ranks, 10s + step * 100us, pick(1, 9) * 1us);
    }
    const Trace trace = run.build();
    RC_ASSERT(impossible_receives(trace) == 0);
    RC_ASSERT(std::ranges::all_of(trace.ranks, runs_forwards));
    RC_ASSERT(trace.warnings.empty());
    repaired += trace.clocks.repaired;
  });
  EXPECT_GT(repaired, 0U);
}

}  // namespace
}  // namespace rankscope::test
