// Replays whose times follow by hand from the rules in docs/architecture.md. Recorded MPI calls last far
// longer than the simulated ones, so a recorded duration that leaked into the answer would show.
#include <gtest/gtest.h>

#include "engine/replay/replay.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

using simulation::Machine;
using simulation::Outcome;
using simulation::Stop;
using Ends = std::vector<Time>;

/// Sending takes 100 ns, the wire 1,000 ns and 1 ns a byte, and receiving 200 ns.
Machine round_machine(double call_overhead = 0) {
  const simulation::Network network{
      .eager_limit = 1000,
      .pieces = {{.latency = 1000, .send_overhead = 100, .receive_overhead = 200, .per_byte = 1}}};
  return {.within_node = network, .between_nodes = network, .call_overhead = call_overhead};
}

Outcome replayed(TraceBuilder& builder, const Machine& machine = round_machine(),
                 const simulation::Changes& changes = {}) {
  const Trace trace = builder.build();
  return simulation::Replayer(trace).run(machine, changes);
}

Ends ping_pong_ends(int64_t bytes, const Machine& machine = round_machine()) {
  auto trace = TraceBuilder(2);
  trace.rank(0)
      .init()
      .send(0ms, 1ms, {.to = 1, .bytes = bytes})
      .recv(1ms, 2ms, {.from = 1, .bytes = bytes})
      .finalize(2ms);
  trace.rank(1)
      .init()
      .recv(0ms, 1ms, {.from = 0, .bytes = bytes})
      .send(1ms, 2ms, {.to = 0, .bytes = bytes})
      .finalize(2ms);
  return replayed(trace, machine).ends;
}

/// Rank 1 computes for 5 us before it receives.
Ends late_receiver_ends(int64_t bytes, uint16_t flags = 0) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().send(0ms, 1ms, {.to = 1, .bytes = bytes, .flags = flags}).finalize(1ms);
  trace.rank(1).init().recv(5us, 1ms, {.from = 0, .bytes = bytes}).finalize(1ms);
  return replayed(trace).ends;
}

/// Ranks 0 and 1 send 1,000 bytes each to ranks 2 and 3, at 0 and 1 ns.
Ends two_pairs_ends(std::vector<int> nodes) {
  auto trace = TraceBuilder(4);
  for (int rank : {0, 1}) {
    trace.rank(rank).init().send(rank * 1ns, 1ms, {.to = rank + 2, .bytes = 1000}).finalize(1ms);
    trace.rank(rank + 2).init().recv(0ms, 1ms, {.from = rank, .bytes = 1000}).finalize(1ms);
  }
  Machine machine = round_machine();
  machine.placement = simulation::Placement::listed;
  machine.listed_nodes = std::move(nodes);
  return replayed(trace, machine).ends;
}

TEST(ReplayEngine, EagerPingPong) {
  const Time one_way = 100 + 1000 + 500 + 200;
  EXPECT_EQ(ping_pong_ends(500), (Ends{2 * one_way, one_way + 100}));
  EXPECT_EQ(ping_pong_ends(500, Machine()), (Ends{0, 0}));
}

TEST(ReplayEngine, ALargeMessageWaitsForTheCallThatTakesIt) {
  const auto ends = [](int64_t bytes, bool blocks) {
    auto builder = TraceBuilder(2);
    builder.rank(0).init().send(0ms, 1ms, {.to = 1, .bytes = bytes}).finalize(1ms);
    RankScript& receiver = builder.rank(1).init();
    receiver.start(0ms, "MPI_Mprobe", OpKind::receive, {.from = 0, .bytes = bytes});
    if (blocks)
      receiver.complete(5us, 1ms, "MPI_Mrecv", {0}).finalize(1ms);
    else
      receiver.call(5us, 5us, "MPI_Imrecv").wait(15us, 1ms, 0).finalize(1ms);
    Trace trace = builder.build();
    if (!blocks) trace.ranks[1].readiness.push_back({OpId(0), CallId(2)});
    return simulation::Replayer(trace).run(round_machine(), {}).ends;
  };
  const Time arrival = 5000 + 1000 + 2000 + 200;
  EXPECT_EQ(ends(2000, true), (Ends{arrival, arrival}));
  EXPECT_EQ(ends(2000, false), (Ends{arrival, 15'000 + 200}));
  EXPECT_EQ(ends(500, true), (Ends{100, 5000 + 200}));
}

TEST(ReplayEngine, RendezvousPingPong) {
  const Time one_way = 100 + 1000 + 2000 + 200;
  EXPECT_EQ(ping_pong_ends(2000), (Ends{2 * one_way, 2 * one_way}));
}

TEST(ReplayEngine, TheSlowestCostOfAByteSetsThePace) {
  Machine machine = round_machine();
  machine.within_node.pieces[0].send_per_byte = 3;
  const Time one_way = 100 + 1000 + 3 * 500 + 200;
  EXPECT_EQ(ping_pong_ends(500, machine), (Ends{2 * one_way, one_way + 100 + 3 * 500}));
}

TEST(ReplayEngine, OnlyLargeAndSynchronousSendsWaitForTheReceiver) {
  EXPECT_EQ(late_receiver_ends(1000), (Ends{100, 5000 + 200}));
  EXPECT_EQ(late_receiver_ends(1001), Ends(2, 5000 + 1000 + 1001 + 200));
  EXPECT_EQ(late_receiver_ends(8, Envelope::synchronous), Ends(2, 5000 + 1000 + 8 + 200));
}

TEST(ReplayEngine, PipelineFillsAndThenGoesAtThePaceOfAStage) {
  constexpr int stages = 4, items = 5;
  auto trace = TraceBuilder(stages);
  for (int stage = 0; stage < stages; ++stage) {
    RankScript& rank = trace.rank(stage).init();
    Moment now = 0ms;
    for (int item = 0; item < items; ++item) {
      const Moment received = (stage + item + 1) * 1ms;
      if (stage > 0) rank.recv(now, received, {.from = stage - 1});
      now = (stage > 0 ? received : now) + 10us;
      if (stage + 1 < stages) rank.send(now, {.to = stage + 1});
    }
    rank.finalize(now);
  }
  const Outcome outcome = replayed(trace);
  const Time first_item = stages * 10000 + (stages - 1) * (100 + 1000 + 8 + 200);
  EXPECT_EQ(outcome.span(), first_item + (items - 1) * (200 + 10000 + 100));
  EXPECT_EQ(outcome.messages, (stages - 1) * items);
}

TEST(ReplayEngine, BroadcastGoesDownABinomialTree) {
  auto trace = TraceBuilder(8);
  for (int rank = 0; rank < 8; ++rank)
    trace.rank(rank)
        .init()
        .bcast(0ms, 1ms, {.root = 0, .bytes = rank == 0 ? 50 : 0, .received = rank == 0 ? 0 : 50})
        .finalize(1ms);
  // Each child's place in its parent's order, and each child of its own, adds one send.
  const Time hop = 100 + 1000 + 50 + 200;
  const Ends expected{300,       hop + 200,     hop + 200,     2 * hop + 100,
                      hop + 200, 2 * hop + 100, 2 * hop + 100, 3 * hop};
  EXPECT_EQ(replayed(trace).ends, expected);
}

TEST(ReplayEngine, AllreduceTakesARoundForEachDoubling) {
  auto trace = TraceBuilder(8);
  for (int rank = 0; rank < 8; ++rank)
    trace.rank(rank).init().allreduce(0ms, 1ms, {.bytes = 40, .received = 40}).finalize(1ms);
  Machine machine = round_machine(10);
  machine.reduction_per_byte = 2;
  EXPECT_EQ(replayed(trace, machine).ends, Ends(8, 10 + 3 * (100 + 1000 + 40 + 200 + 2 * 40)));
}

TEST(ReplayEngine, ComputationHidesANonBlockingTransfer) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().isend(0ms, {.to = 1, .bytes = 5000}).waitall(1us, 1ms).finalize(1ms);
  trace.rank(1).init().irecv(0ms, {.from = 0, .bytes = 5000}).waitall(20us, 1ms).finalize(1ms);
  EXPECT_EQ(replayed(trace, round_machine(10)).ends, (Ends{100 + 1000 + 5000 + 200, 10 + 20000 + 200}));
}

TEST(ReplayEngine, RanksShareTheLinksOfTheirNodes) {
  const Time alone = 100 + 1000 + 1000 + 200;
  const Ends apart{100, 101, alone, alone + 1}, queued{100, 101, alone, alone + 1000};
  EXPECT_EQ(two_pairs_ends({0, 1, 2, 3}), apart);
  EXPECT_EQ(two_pairs_ends({0, 0, 0, 0}), apart);
  EXPECT_EQ(two_pairs_ends({0, 0, 1, 2}), queued);
  EXPECT_EQ(two_pairs_ends({0, 1, 2, 2}), queued);
}

TEST(ReplayEngine, AProbeSeesALargeMessageBeforeItLeaves) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().send(5us, 2ms, {.to = 1, .bytes = 2000}).finalize(2ms);
  trace.rank(1)
      .init()
      .probe(0ms, 1ms, {.from = 0, .bytes = 2000})
      .recv(1ms, 2ms, {.from = 0, .bytes = 2000})
      .finalize(2ms);
  const Time seen = 5000 + 100 + 1000;
  EXPECT_EQ(replayed(trace).ends, Ends(2, seen + 1000 + 2000 + 200));
}

TEST(ReplayEngine, PollsKeepTheirWorkButNotTheirSpinning) {
  const auto receiver_end = [](FailedPolls polls) {
    auto trace = TraceBuilder(2);
    trace.rank(0).init().send(0ms, {.to = 1}).finalize(0ms);
    trace.rank(1)
        .init()
        .irecv(0ms, {.from = 0})
        .polls(0ms, 1ms, polls)
        .complete(1ms, 1ms, "MPI_Test", {0})
        .finalize(1ms);
    return replayed(trace, round_machine(10)).ends[1];
  };
  EXPECT_EQ(receiver_end({.count = 20, .busy = 4us}), 10 + 996000 + 20 * 10 + 200);
  EXPECT_EQ(receiver_end({.count = 20000, .busy = 1ms}), 100 + 1000 + 8 + 200);
}

TEST(ReplayEngine, ComputationFollowsSpeedAndScaling) {
  auto trace = TraceBuilder(2);
  for (int rank : {0, 1}) trace.rank(rank).init().finalize(8us);
  Machine machine{.speeds = {1, 4}, .placement = simulation::Placement::cyclic};
  const simulation::Changes changes{.scalings = {{{.interval = {1000, 3000}, .factor = 0.5}}, {}}};
  EXPECT_EQ(replayed(trace, machine, changes).ends, (Ends{7000, 2000}));
}

TEST(ReplayEngine, SendsThatReliedOnBufferingDeadlock) {
  auto trace = TraceBuilder(2);
  for (int rank : {0, 1})
    trace.rank(rank)
        .init()
        .send(3us, 1ms, {.to = 1 - rank, .bytes = 2000})
        .recv(1ms, 2ms, {.from = 1 - rank, .bytes = 2000})
        .finalize(2ms);
  const Outcome outcome = replayed(trace);
  ASSERT_EQ(outcome.stops.size(), 2);
  for (const Stop& stop : outcome.stops) {
    EXPECT_EQ(stop.reason, Stop::Reason::blocked);
    EXPECT_EQ(stop.call, CallId(1));
    EXPECT_EQ(stop.time, 3000);
  }
}

TEST(ReplayEngine, GoesAsFarAsAnIncompleteTraceAllows) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().recv(2us, never, {.from = 1, .tag = 1});
  trace.rank(1).init().send(0ms, 1ms, {.to = 0, .tag = 2, .bytes = 2000}).finalize(1ms);
  const Outcome outcome = replayed(trace);
  ASSERT_EQ(outcome.stops.size(), 1);
  EXPECT_EQ(outcome.stops[0].reason, Stop::Reason::never_returned);
  EXPECT_EQ(outcome.ends, (Ends{2000, 100}));
  EXPECT_EQ(outcome.unmatched, 1);
}

}  // namespace
}  // namespace rankscope::test
