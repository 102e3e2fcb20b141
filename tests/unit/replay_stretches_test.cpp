// A replay in stretches has the span of a replay in one piece.
#include <gtest/gtest.h>

#include "engine/replay/replay.hpp"
#include "support/property.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

constexpr Moment step_length = 100us;

TEST(ReplayInStretches, RanksThatMeetAreSharedOut) {
  // In each of 400 steps one of three ranks computes for 30 us, and the others for 10 us.
  auto builder = TraceBuilder(3);
  for (int rank = 0; rank < 3; ++rank) {
    RankScript& script = builder.rank(rank).init();
    for (int step = 0; step < 400; ++step)
      script.allreduce(step * step_length + (step % 3 == rank ? 30us : 10us), (step + 1) * step_length);
    script.finalize(400 * step_length);
  }
  const Trace trace = builder.build();
  const auto [span, stretches] = simulation::Replayer(trace).run_in_stretches({}, 4);
  EXPECT_EQ(span, 400 * 30'000);
  EXPECT_EQ(stretches, 4);
}

TEST(ReplayInStretches, ARankThatRunsEverFurtherAheadIsNot) {
  // Rank 0 makes a message every 10 us, and rank 1 works on each for 30 us.
  auto builder = TraceBuilder(2);
  builder.rank(0).init();
  builder.rank(1).init();
  for (int step = 0; step < 400; ++step) {
    const Moment begin = step * step_length;
    builder.rank(0).send(begin + 10us, begin + step_length, {.to = 1});
    builder.rank(1).recv(begin, begin + 70us, {.from = 0});
  }
  for (const int rank : {0, 1}) builder.rank(rank).finalize(400 * step_length);
  const Trace trace = builder.build();
  const auto [span, stretches] = simulation::Replayer(trace).run_in_stretches({}, 4);
  EXPECT_EQ(span, 10'000 + 400 * 30'000);
  EXPECT_EQ(stretches, 1);
}

/// One step of a ring, which each rank enters at a random time. Requests may stay open for many steps.
void add_random_step(TraceBuilder& builder, int ranks, CommId some, int kind, Moment begin) {
  const Moment end = begin + step_length;
  const int64_t bytes = pick(0, 1) == 0 ? 8 : 1 << 20;
  const int root = pick(0, ranks - 1);
  for (int rank = 0; rank < ranks; ++rank) {
    RankScript& script = builder.rank(rank);
    const Moment enter = begin + pick(0, 60'000) * 1ns;
    const Message out{.to = (rank + 1) % ranks, .tag = kind, .bytes = bytes};
    const Message in{.from = (rank + ranks - 1) % ranks, .tag = kind, .bytes = bytes};
    const std::array<std::function<void()>, 12> steps = {
        [&] { script.sendrecv(enter, end, out, in); },
        [&] { script.irecv(enter, in).isend(enter + 1us, out); },
        [&] { script.waitall(enter, end); },
        [&] { script.allreduce(enter, end); },
        [&] { script.bcast(enter, end, {.root = root}); },
        [&] { script.reduce(enter, end, {.root = root}); },
        [&] { script.scan(enter, end); },
        [&] { script.start(enter, "MPI_Iallreduce", OpKind::all_to_all); },
        [&] { script.isend(enter, out).probe(enter, end, in).recv(end, end, in); },
        [&] { script.probe_polls(enter, end, {7, pick(0, 30'000) * 1ns}, {.from = root, .tag = 99}); },
        [&] { script.operation(enter, end, "MPI_File_write_all", OpKind::other_collective, {}); },
        [&] {
          if (rank < 2) script.barrier(enter, end, {.on = some});
        }};
    steps.at(kind)();
  }
}

TEST(ReplayInStretches, AnyProgramHasTheSpanOfOneReplay) {
  int shared = 0, alone = 0;
  check_property(200, [&] {
    const int ranks = pick(2, 6), steps = pick(150, 400);
    auto builder = TraceBuilder(ranks);
    const CommId some = builder.communicator({0, 1});
    std::vector<int> kinds(pick(1, 6));
    std::ranges::generate(kinds, [] { return pick(0, 11); });
    for (int rank = 0; rank < ranks; ++rank) builder.rank(rank).init(pick(0, 1000) * 1ns);
    for (int step = 1; step < steps; ++step)
      add_random_step(builder, ranks, some, kinds[pick(0, static_cast<int>(kinds.size()) - 1)],
                      step * step_length);
    const Moment end = (steps + 1) * step_length;
    for (int rank = 0; rank < ranks; ++rank)
      builder.rank(rank).waitall(end - step_length, end).finalize(end + pick(0, 1000) * 1ns);
    const Trace trace = builder.build();
    const simulation::Replayer replayer(trace);
    const simulation::IdealRun ideal{pick(0, 1) == 0 ? 1000 : INT64_MAX, pick(0, 1) == 0};
    const simulation::Outcome whole = replayer.run(ideal.machine(), {.free_files = ideal.free_files});
    const auto [span, stretches] = replayer.run_in_stretches(ideal, pick(2, 5));
    RC_ASSERT(span.value_or(-1) == (whole.stops.empty() ? whole.span() : -1));
    ++(stretches > 1 ? shared : alone);
  });
  EXPECT_GT(shared, 20);
  EXPECT_GT(alone, 20);
}

}  // namespace
}  // namespace rankscope::test
