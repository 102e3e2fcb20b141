#include "trace/link/threads.hpp"

#include <gtest/gtest.h>

#include "engine/delays/critical_path.hpp"
#include "engine/replay/scalings.hpp"
#include "engine/time/efficiency.hpp"
#include "engine/time/teams.hpp"
#include "engine/waits/wait_sums.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

constexpr Time one_ms = 1'000'000;

/// 20 ms of serial code, and then a region in which three threads work for 10, 40 and 30 ms.
Trace uneven_team() {
  auto builder = TraceBuilder(1);
  RankScript& script = builder.rank(0);
  script.init()
      .call(20ms, 20ms, "omp fork")
      .call(20ms, 30ms, "omp parallel")
      .call(30ms, 60ms, "omp end parallel");
  script.finalize(60ms);
  for (const Moment arrival : {60ms, 50ms})
    script.thread()
        .call(0ms, 20ms, "(idle)")
        .call(20ms, arrival, "omp parallel")
        .call(arrival, 60ms, "omp end parallel")
        .call(60ms, 60ms, "(idle)");
  Trace trace = builder.build();
  Rank& rank = trace.ranks[0];
  ThreadLinks links;
  for (const Call& call : rank.calls) {
    if (trace.construct_of(call) == Construct::barrier) links.arrivals.push_back({1, call.id});
    if (trace.construct_of(call) == Construct::idle && call.enter == 0)
      links.handovers.push_back({call.id, 0, 20 * one_ms});
  }
  link_threads(trace, 0, rank, std::move(links));
  assign_seats(trace, rank, {true, true, true});
  return trace;
}

Time replayed(const Trace& trace, Scalings scalings) {
  return simulation::Replayer(trace).run(simulation::Machine(), {.scalings = std::move(scalings)}).span();
}

TEST(Threads, AllWaitForTheLastArrivalAndIdlenessIsNoWait) {
  const Trace trace = uneven_team();
  const auto sums = sum_waits_by_thread(Engine(trace), Selection(trace), WaitsAre::kept);
  ASSERT_EQ(sums.size(), 2);
  EXPECT_EQ(std::tuple(sums[0].kind, sums[0].thread, sums[0].time),
            std::tuple(WaitKind::wait_at_thread_barrier, 0, 30 * one_ms));
  EXPECT_EQ(std::tuple(sums[1].thread, sums[1].time), std::tuple(2, 10 * one_ms));
}

TEST(Threads, EfficiencySplitsIntoSerialCodeAndImbalance) {
  const Trace trace = uneven_team();
  const Efficiency efficiency = measure_efficiency(trace, Selection(trace));
  const ThreadFactors factors = thread_factors(efficiency);
  EXPECT_NEAR(efficiency.parallel.value_or(0), 100.0 / 180, 1e-9);
  EXPECT_NEAR(efficiency.communication.value_or(0), 40.0 / 60, 1e-9);
  EXPECT_NEAR(factors.mpi.value_or(0), 1, 1e-9);
  EXPECT_NEAR(factors.serial.value_or(0), 140.0 / 180, 1e-9);
  EXPECT_NEAR(factors.balance.value_or(0), 100.0 / 140, 1e-9);
  const RegionTimes times(Engine(trace), Selection{trace});
  ASSERT_EQ(times.regions.size(), 1);
  EXPECT_EQ(std::pair(times.regions[0].useful, times.regions[0].waiting),
            std::pair(80 * one_ms, 40 * one_ms));
}

TEST(Threads, TheCriticalPathCrossesTheForkAndTheJoin) {
  const Trace trace = uneven_team();
  const Engine engine(trace);
  const std::vector<PathStep> path = find_critical_path(engine.get<Timelines>());
  ASSERT_EQ(path.size(), 2);
  EXPECT_EQ(std::pair(path[0].timeline, path[0].interval), std::pair(0U, Interval{0, 20 * one_ms}));
  EXPECT_EQ(std::pair(path[1].timeline, path[1].interval), std::pair(1U, Interval{20 * one_ms, 60 * one_ms}));
}

TEST(Threads, AReplayedBarrierWaitsForWhoeverIsNowLast) {
  const Trace trace = uneven_team();
  EXPECT_EQ(replayed(trace, {}), 60 * one_ms);
  Scalings faster = scalings_by_thread(trace);
  faster[row_of_thread(trace, 0, 1)] = {{{0, 60 * one_ms}, 0.25}};
  EXPECT_EQ(replayed(trace, faster), (20 + 30) * one_ms);
  EXPECT_NEAR(replayed(trace, balance_teams(trace, whole_run(trace))), (20 + 80.0 / 3) * one_ms, 2);
  EXPECT_EQ(replayed(trace, resize_teams(trace, 6)), (20 + 20) * one_ms);
}

}  // namespace
}  // namespace rankscope::test
