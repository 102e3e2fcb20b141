// The waits of messages and collectives, with values worked out from their definitions.
#include <cmath>

#include "engine/waits/wait_states.hpp"
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

using Milliseconds = std::vector<double>;

/// Each rank's waiting of one kind.
Milliseconds waited(const Trace& trace, WaitKind kind, const Options& options = {}) {
  const Answer answer(trace, "waits", options);
  Milliseconds times(trace.ranks.size());
  for (size_t rank = 0; rank < times.size(); ++rank)
    times[rank] =
        std::round(1e9 * answer.sum("waits", "seconds", {{"kind", name_of(kind)}, {"rank", rank}})) / 1e6;
  return times;
}

TEST(Waits, LateSenderNamesTheLineAndTheSender) {
  auto trace = TraceBuilder(2);
  trace.rank(0).at("src/halo.c:88", "exchange").recv(0ms, 32ms, {.from = 1});
  trace.rank(1).send(30ms, {.to = 0});
  const Answer answer(trace.build(), "waits");
  EXPECT_EQ(answer.text("waits", "kind"), "late_sender");
  EXPECT_EQ(answer.number("waits", "seconds"), 0.030);
  EXPECT_EQ(answer.text("waits", "site"), "src/halo.c:88");
  EXPECT_EQ(answer.text("waits", "caller"), "exchange");
  EXPECT_EQ(answer.ranks("waits", "waits_for"), std::vector{1});
  EXPECT_EQ(answer.finding("late_sender").ranks, std::vector{0});
}

TEST(Waits, WaitallCountsOnlyItsLatestSender) {
  auto trace = TraceBuilder(3);
  trace.rank(1).send(30ms, {.to = 0});
  trace.rank(2).send(50ms, {.to = 0});
  trace.rank(0).irecv(0ms, {.from = 1}).irecv(1ms, {.from = 2}).waitall(10ms, 51ms);
  EXPECT_EQ(waited(trace.build(), WaitKind::late_sender), (Milliseconds{40, 0, 0}));
}

TEST(Waits, WaitanyWaitsOnlyForWhatItCompletes) {
  auto trace = TraceBuilder(3);
  trace.rank(0).irecv(0ms, {.from = 1}).irecv(0ms, {.from = 2}).waitany(5ms, 25ms, 1).waitany(60ms, 61ms, 0);
  trace.rank(1).send(50ms, {.to = 0});
  trace.rank(2).send(20ms, {.to = 0});
  EXPECT_EQ(waited(trace.build(), WaitKind::late_sender), (Milliseconds{15, 0, 0}));
}

TEST(Waits, LateReceiverRunsToThePostingOfTheReceive) {
  auto trace = TraceBuilder(2);
  trace.rank(0).isend(0ms, {.to = 1}).wait(5ms, 41ms, 0);
  trace.rank(1).irecv(25ms, {.from = 0}).wait(40ms, 41ms, 0);
  EXPECT_EQ(waited(trace.build(), WaitKind::late_receiver), (Milliseconds{20, 0}));
}

TEST(Waits, ASendThatReturnedBeforeItsReceiveDidNotWait) {
  auto trace = TraceBuilder(2);
  trace.rank(0).send(0ms, 2ms, {.to = 1});
  trace.rank(1).recv(25ms, 26ms, {.from = 0});
  EXPECT_EQ(Answer(trace.build(), "waits").count("waits"), 0U);
}

TEST(Waits, LateReceiverTakesWhatLateSenderLeaves) {
  const auto exchange = [](Moment sender, Moment receiver) {
    auto trace = TraceBuilder(3);
    trace.rank(0).sendrecv(0ms, 51ms, {.to = 2}, {.from = 1});
    trace.rank(1).send(sender, {.to = 0});
    trace.rank(2).recv(receiver, 51ms, {.from = 0});
    return trace.build();
  };
  EXPECT_EQ(waited(exchange(30ms, 50ms), WaitKind::late_sender), (Milliseconds{30, 0, 0}));
  EXPECT_EQ(waited(exchange(30ms, 50ms), WaitKind::late_receiver), (Milliseconds{20, 0, 0}));
  EXPECT_EQ(waited(exchange(50ms, 30ms), WaitKind::late_sender), (Milliseconds{50, 0, 0}));
  EXPECT_EQ(waited(exchange(50ms, 30ms), WaitKind::late_receiver), (Milliseconds{0, 0, 0}));
}

TEST(Waits, AProbeWaitsInPlaceOfItsReceive) {
  auto trace = TraceBuilder(2);
  trace.rank(0).probe(0ms, 21ms, {.from = 1}).recv(22ms, 23ms, {.from = 1});
  trace.rank(1).send(20ms, {.to = 0});
  const Answer answer(trace.build(), "waits");
  EXPECT_EQ(answer.text("waits", "function"), "MPI_Probe");
  EXPECT_EQ(answer.number("waits", "seconds"), 0.020);
}

TEST(Waits, OnlyTheBusyPartOfPollingIsWaiting) {
  auto trace = TraceBuilder(2);
  trace.rank(0).irecv(0ms, {.from = 1}).polls(0ms, 40ms, {1000, 10ms}).complete(41ms, 42ms, "MPI_Test", {0});
  trace.rank(1).send(40ms, {.to = 0});
  EXPECT_EQ(waited(trace.build(), WaitKind::late_sender), (Milliseconds{10, 0}));
}

TEST(Waits, AllWaitForTheLastAtABarrierOrAllreduce) {
  auto builder = TraceBuilder(3);
  builder.rank(0).barrier(0ms, 31ms).allreduce(70ms, 71ms);
  builder.rank(1).barrier(10ms, 31ms).allreduce(40ms, 71ms);
  builder.rank(2).barrier(30ms, 31ms).allreduce(65ms, 71ms);
  const Trace trace = builder.build();
  EXPECT_EQ(waited(trace, WaitKind::wait_at_barrier), (Milliseconds{30, 20, 0}));
  EXPECT_EQ(waited(trace, WaitKind::wait_at_nxn), (Milliseconds{0, 30, 5}));
}

TEST(Waits, ACollectiveOnAFileWaitsOnlyIfItOutlastsTheLastArrival) {
  auto trace = TraceBuilder(3);
  trace.rank(0).operation(10ms, 60ms, "MPI_File_write_all", OpKind::other_collective, {});
  trace.rank(1).operation(10ms, 30ms, "MPI_File_write_all", OpKind::other_collective, {});
  trace.rank(2).operation(50ms, 60ms, "MPI_File_write_all", OpKind::other_collective, {});
  const Trace built = trace.build();
  const Engine engine(built);
  const auto waits = engine.get<Waits>().of(0);
  ASSERT_EQ(waits.size(), 1U);
  EXPECT_EQ(waits[0].kind, WaitKind::wait_at_nxn);
  EXPECT_EQ(waits[0].interval.length(), Moment(40ms).count());
  EXPECT_TRUE(engine.get<Waits>().of(1).empty());
}

TEST(Waits, AMemberThatLeftEarlyDidNotWaitForTheLast) {
  auto trace = TraceBuilder(3);
  trace.rank(0).operation(0ms, 51ms, "MPI_Alltoallv", OpKind::all_to_all, {});
  trace.rank(1).operation(50ms, 51ms, "MPI_Alltoallv", OpKind::all_to_all, {});
  trace.rank(2).operation(80ms, 81ms, "MPI_Alltoallv", OpKind::all_to_all, {});
  const Answer answer(trace.build(), "waits");
  EXPECT_EQ(answer.number("waits", "seconds"), 0.050);
  EXPECT_EQ(answer.ranks("waits", "waits_for"), std::vector{1});
}

TEST(Waits, AMemberThatLeftBeforeAnyOtherCameWaitedForNobody) {
  auto trace = TraceBuilder(2);
  trace.rank(0).operation(0ms, 4ms, "MPI_Alltoallv", OpKind::all_to_all, {});
  trace.rank(1).operation(9ms, 10ms, "MPI_Alltoallv", OpKind::all_to_all, {});
  EXPECT_EQ(waited(trace.build(), WaitKind::wait_at_nxn), (Milliseconds{0, 0}));
}

TEST(Waits, ABroadcastWaitsOnlyForItsRoot) {
  auto trace = TraceBuilder(3);
  trace.rank(0).bcast(0ms, 51ms, {.root = 1});
  trace.rank(1).bcast(20ms, 51ms, {.root = 1});
  trace.rank(2).bcast(50ms, 51ms, {.root = 1});
  EXPECT_EQ(waited(trace.build(), WaitKind::late_broadcast), (Milliseconds{20, 0, 0}));
}

TEST(Waits, TheRootOfAReductionWaitsForTheLastContributor) {
  auto trace = TraceBuilder(3);
  trace.rank(0).reduce(0ms, 51ms, {.root = 1});
  trace.rank(1).reduce(20ms, 51ms, {.root = 1});
  trace.rank(2).reduce(50ms, 51ms, {.root = 1});
  EXPECT_EQ(waited(trace.build(), WaitKind::early_reduce), (Milliseconds{0, 30, 0}));
}

TEST(Waits, AScanWaitsForLowerRanksOfItsCommunicator) {
  auto trace = TraceBuilder(3);
  const CommId reversed = trace.communicator({2, 1, 0});
  trace.rank(2).scan(20ms, 51ms, {.on = reversed});
  trace.rank(1).scan(0ms, 51ms, {.on = reversed});
  trace.rank(0).scan(5ms, 51ms, {.on = reversed});
  EXPECT_EQ(waited(trace.build(), WaitKind::early_scan), (Milliseconds{15, 20, 0}));
}

TEST(Waits, ANonBlockingCollectiveWaitsWhereItIsCompleted) {
  auto trace = TraceBuilder(2);
  trace.rank(0).start(0ms, "MPI_Iallreduce", OpKind::all_to_all).wait(12ms, 46ms, 0);
  trace.rank(1).start(30ms, "MPI_Iallreduce", OpKind::all_to_all).wait(45ms, 46ms, 0);
  const Answer answer(trace.build(), "waits");
  EXPECT_EQ(answer.text("waits", "function"), "MPI_Wait");
  EXPECT_EQ(answer.number("waits", "seconds", {{"kind", "wait_at_nxn"}, {"rank", 0}}), 0.018);
}

TEST(Waits, OnAnIntercommunicatorEachGroupWaitsForTheOther) {
  auto trace = TraceBuilder(3);
  const CommId bridge = trace.intercommunicator({0, 1}, {2});
  trace.rank(0).barrier(0ms, 51ms, {.on = bridge});
  trace.rank(1).barrier(50ms, 51ms, {.on = bridge});
  trace.rank(2).barrier(20ms, 51ms, {.on = bridge});
  EXPECT_EQ(waited(trace.build(), WaitKind::wait_at_barrier), (Milliseconds{20, 0, 30}));
}

TEST(Waits, ANeighbourhoodCollectiveWaitsOnlyForNeighbours) {
  auto trace = TraceBuilder(3);
  const CommId line = trace.communicator({0, 1, 2});
  const auto exchange = [&](int rank, Moment enter, std::vector<int> sources) {
    trace.rank(rank).neighbours(line, std::move(sources));
    trace.rank(rank).operation(enter, 51ms, "MPI_Neighbor_alltoall", OpKind::neighbourhood, {.on = line});
  };
  exchange(0, 0ms, {1});
  exchange(1, 10ms, {0, 2});
  exchange(2, 50ms, {1});
  EXPECT_EQ(waited(trace.build(), WaitKind::wait_at_nxn), (Milliseconds{10, 40, 0}));
}

TEST(Waits, MismatchedCollectivesAreNotGrouped) {
  auto trace = TraceBuilder(2);
  trace.rank(0).barrier(0ms, never);
  trace.rank(1).allreduce(20ms, never).ends(Ending::killed, 90ms);
  EXPECT_EQ(Answer(trace.build(), "waits").count("waits"), 0U);
}

TEST(Waits, AnOpenWaitallCountsTheSendersThatCame) {
  auto trace = TraceBuilder(2);
  trace.rank(0).irecv(0ms, {.from = 1}).irecv(0ms, {.from = 1, .tag = 7}).waitall(10ms, never);
  trace.rank(1).send(25ms, {.to = 0}).ends(Ending::killed, 90ms);
  EXPECT_EQ(waited(trace.build(), WaitKind::late_sender), (Milliseconds{15, 0}));
}

TEST(Waits, FiltersClipAfterMatching) {
  auto builder = TraceBuilder(2);
  builder.rank(0).recv(0ms, 51ms, {.from = 1});
  builder.rank(1).send(50ms, {.to = 0});
  const Trace trace = builder.build();
  const auto within = [&](const Options& options) {
    return waited(trace, WaitKind::late_sender, options)[0];
  };
  EXPECT_EQ(within({{"from", "10ms"}, {"to", "35ms"}}), 25);
  EXPECT_EQ(within({{"from", "45ms"}}), 5);
  EXPECT_EQ(within({{"from", "50ms"}}), 0);
  EXPECT_EQ(within({{"ranks", "0"}}), 50);
  EXPECT_EQ(within({{"ranks", "1"}}), 0);
}

}  // namespace
}  // namespace rankscope::test
