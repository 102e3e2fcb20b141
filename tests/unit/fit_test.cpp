#include "engine/replay/fit.hpp"

#include <gtest/gtest.h>

#include "support/trace_builder.hpp"
#include "trace/model/core_losses.hpp"

namespace rankscope::test {
namespace {

/// A message takes 5 us and 2 ns a byte, or above 4 KiB 20 us and 1 ns a byte once both ends are there.
Moment planted_transfer(int64_t bytes) { return Moment(bytes <= 4096 ? 5000 + 2 * bytes : 20000 + bytes); }

/// Each size goes to an early and to a late receiver. Sending costs 300 ns and receiving 400.
void plant_messages(TraceBuilder& trace, int to, Moment& now, Moment further) {
  for (int repeat = 0; repeat < 8; ++repeat)
    for (const int64_t bytes : {8, 512, 4096, 4097, 65536, 1 << 20}) {
      const bool is_eager = bytes <= 4096;
      const Moment transfer = planted_transfer(bytes) + further + (repeat == 3 ? 90ms : 0ms);
      const Message out{.to = to, .bytes = bytes};
      const Message in{.from = 0, .bytes = bytes};
      trace.rank(to).recv(now, now + 1ms + transfer, in);
      trace.rank(0).send(now + 1ms, now + 1ms + (is_eager ? 300ns : transfer), out);
      now += 100ms;
      trace.rank(0).send(now, now + (is_eager ? 300ns : 5ms + transfer), out);
      trace.rank(to).recv(now + 5ms, now + 5ms + (is_eager ? 400ns : transfer), in);
      now += 100ms;
    }
}

TEST(Fit, GivesBackPlantedCostsDespiteOutliers) {
  TraceBuilder builder(3);
  Moment now = 0ms;
  plant_messages(builder, 1, now, 0us);
  plant_messages(builder, 2, now, 30us);
  Trace trace = builder.build();
  trace.ranks[2].host = "other";
  const simulation::Machine machine = simulation::fit_machine(trace);
  for (const auto& [network, further] :
       {std::pair(machine.within_node, 0us), {machine.between_nodes, 30us}}) {
    EXPECT_EQ(network.eager_limit, 4096);
    for (const int64_t bytes : {0, 8, 2000, 4096, 4097, 300'000, 1 << 22})
      EXPECT_NEAR(network.costs(bytes).one_way(bytes), (planted_transfer(bytes) + further).count(), 1)
          << bytes;
    EXPECT_NEAR(network.costs(8).send_time(8), 300, 1);
    EXPECT_NEAR(network.costs(8).receive_time(8), 400, 1);
    EXPECT_NEAR(network.costs(8).per_byte, 2, 1e-6);
  }
}

TEST(Fit, LeavesOutCallsThatLostTheirCoreEvenIfMostDid) {
  TraceBuilder builder(2);
  const auto lost_core = [](int step) { return step % 4 != 0; };
  const auto receive = [&](int step) {
    return std::pair(step * 10ms, step * 10ms + (lost_core(step) ? 9ms : 1005us));
  };
  for (int step = 0; step < 40; ++step) {
    builder.rank(0).send(step * 10ms + 1ms, {.to = 1});
    builder.rank(1).recv(receive(step).first, receive(step).second, {.from = 0});
  }
  Trace trace = builder.build();
  for (int step = 0; step < 40; ++step)
    if (const Call call = trace.ranks[1].calls[CallId(step)]; lost_core(step))
      resources::add_timed_row(trace.ranks[1], resources::CoreLoss{0.9F}, {call.enter, call.leave});
  EXPECT_NEAR(simulation::fit_machine(trace).within_node.costs(8).one_way(8), 5000, 1);
}

TEST(Fit, FallsBackOnCollectives) {
  TraceBuilder trace(4);
  for (int step = 0; step < 10; ++step)
    for (int rank = 0; rank < 4; ++rank)
      trace.rank(rank).barrier(step * 10ms + rank * 1ms, step * 10ms + 3ms + 14us, {.bytes = 0});
  // A barrier of four takes two rounds.
  EXPECT_NEAR(simulation::fit_machine(trace.build()).within_node.costs(0).one_way(0), 7000, 1);
}

}  // namespace
}  // namespace rankscope::test
