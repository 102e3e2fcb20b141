// The wait-for graph and its diagnosis, on jobs with planted faults.
#include <gmock/gmock.h>

#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int anyone = format::any_source;

/// Kills every rank after a minute.
Answer hang(TraceBuilder& trace, int ranks) {
  for (int rank = 0; rank < ranks; ++rank) trace.rank(rank).ends(Ending::killed, 60s);
  return {trace.build(), "hang"};
}

std::string state(const Answer& answer) { return answer.text("job", "state"); }

/// Ranks 0 and 1 wait for each other, rank 0 also for rank 2, and rank 2 computes.
Answer one_stuck_and_one_busy_sender(const std::string& completion) {
  auto trace = TraceBuilder(3);
  trace.rank(0)
      .init()
      .irecv(1ms, {.from = 1})
      .irecv(1ms, {.from = 2})
      .complete(2ms, never, completion, {0, 1});
  trace.rank(1).init().recv(1ms, never, {.from = 0});
  trace.rank(2).init();
  return hang(trace, 3);
}

TEST(Hang, WaitallNeedsEverySender) {
  const Answer answer = one_stuck_and_one_busy_sender("MPI_Waitall");
  EXPECT_THAT(answer.finding("deadlock").ranks, ElementsAre(0, 1));
  EXPECT_THAT(answer.ranks("blocked", "waits_for", {{"rank", 0}}), ElementsAre(1, 2));
}

TEST(Hang, WaitanyAndWaitsomeNeedOnlyOne) {
  for (const char* completion : {"MPI_Waitany", "MPI_Waitsome"}) {
    const Answer answer = one_stuck_and_one_busy_sender(completion);
    EXPECT_EQ(state(answer), "slow");
    EXPECT_THAT(answer.finding("busy").ranks, ElementsAre(2));
  }
}

TEST(Hang, WaitanyIsStuckWhenAllItsSendersAre) {
  auto trace = TraceBuilder(3);
  trace.rank(0).irecv(0ms, {.from = 1}).irecv(1ms, {.from = 2}).waitany(2ms, never);
  for (const int rank : {1, 2}) trace.rank(rank).recv(1ms, never, {.from = 0});
  EXPECT_THAT(hang(trace, 3).finding("deadlock").ranks, ElementsAre(0, 1, 2));
}

TEST(Hang, WaitallIgnoresMessagesThatHaveCome) {
  auto trace = TraceBuilder(3);
  trace.rank(0).init().irecv(1ms, {.from = 1}).irecv(1ms, {.from = 2}).waitall(2ms, never);
  trace.rank(1).init().send(1ms, {.to = 0}).recv(2ms, never, {.from = 0});
  trace.rank(2).init();
  const Answer answer = hang(trace, 3);
  EXPECT_EQ(state(answer), "slow");
  EXPECT_THAT(answer.ranks("blocked", "waits_for", {{"rank", 0}}), ElementsAre(2));
}

TEST(Hang, OneBusySenderKeepsAWildcardAlive) {
  auto trace = TraceBuilder(3);
  for (const int rank : {0, 1}) trace.rank(rank).init().recv(1ms, never, {.from = anyone});
  trace.rank(2).init();
  EXPECT_EQ(state(hang(trace, 3)), "slow");
}

TEST(Hang, ABusyRankOutsideTheCommunicatorCannotHelpAWildcard) {
  auto trace = TraceBuilder(3);
  const CommId pair = trace.communicator({0, 1});
  for (const int rank : {0, 1}) trace.rank(rank).init().recv(1ms, never, {.from = anyone, .on = pair});
  trace.rank(2).init();
  EXPECT_THAT(hang(trace, 3).finding("deadlock").ranks, ElementsAre(0, 1));
}

TEST(Hang, AWildcardOnAnIntercommunicatorWaitsForTheOtherSide) {
  auto trace = TraceBuilder(3);
  const CommId bridge = trace.intercommunicator({2, 0}, {1});
  trace.rank(0).init().recv(1ms, never, {.from = anyone, .on = bridge});
  trace.rank(1).init().recv(1ms, never, {.from = 0, .on = bridge});
  trace.rank(2).init();
  EXPECT_THAT(hang(trace, 3).finding("deadlock").ranks, ElementsAre(0, 1));
}

TEST(Hang, AThreadOutsideMpiMayStillSend) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().thread().recv(1ms, never, {.from = 1});
  trace.rank(1).init().recv(1ms, never, {.from = 0});
  EXPECT_EQ(state(hang(trace, 2)), "slow");
}

TEST(Hang, ARankIsStuckWhenAllItsThreadsAre) {
  auto trace = TraceBuilder(2);
  trace.rank(0).recv(0ms, never, {.from = 1, .tag = 1}).thread().recv(1ms, never, {.from = 1, .tag = 2});
  trace.rank(1).recv(1ms, never, {.from = 0});
  const Answer answer = hang(trace, 2);
  EXPECT_EQ(state(answer), "deadlock");
  EXPECT_EQ(answer.count("blocked"), 3);
}

TEST(Hang, PollsAreStuckOnlyWithoutWorkBetweenThem) {
  for (const auto& [busy, expected] : {std::pair(59s, "deadlock"), std::pair(1s, "slow")}) {
    auto trace = TraceBuilder(2);
    trace.rank(0).irecv(0ms, {.from = 1}).polls(1ms, 60s, {.count = 1000, .busy = busy});
    trace.rank(1).recv(1ms, never, {.from = 0});
    EXPECT_EQ(state(hang(trace, 2)), expected);
  }
}

TEST(Hang, NamesTheCycleApartFromThoseBehindIt) {
  auto trace = TraceBuilder(5);
  trace.rank(0).at("a.c:5", "main").recv(0ms, never, {.from = 2, .tag = 7});
  trace.rank(1).at("a.c:6", "main").ssend(0ms, never, {.to = 0, .tag = 1});
  trace.rank(2).at("a.c:7", "main").send(0ms, {.to = 0, .tag = 8}).recv(1ms, never, {.from = 1});
  for (const int rank : {3, 4}) trace.rank(rank).at("a.c:8", "main").recv(0ms, never, {.from = 0});
  const Finding deadlock = hang(trace, 5).finding("deadlock");
  EXPECT_THAT(deadlock.ranks, ElementsAre(0, 1, 2));
  EXPECT_THAT(deadlock.message, HasSubstr("0 -> 2 -> 1 -> 0"));
  EXPECT_THAT(deadlock.message, HasSubstr("for tag 7 from rank 2, which sent tag 8"));
  EXPECT_THAT(deadlock.message, HasSubstr("holds up ranks 3"));
}

TEST(Hang, CollectivesThatDisagreeOnTheRoot) {
  auto trace = TraceBuilder(3);
  for (const int rank : {0, 1, 2}) trace.rank(rank).bcast(0ms, never, {.root = rank == 1 ? 0 : 1});
  EXPECT_THAT(hang(trace, 3).finding("collective_mismatch").message,
              HasSubstr("rank 1 called MPI_Bcast with root 0"));
}

TEST(Hang, ARankThatDiedIsNoDeadlock) {
  auto trace = TraceBuilder(3);
  for (const int rank : {0, 1}) trace.rank(rank).init().barrier(1ms, never);
  trace.rank(2).init().ends(Ending::killed, 1s);
  const Answer answer = hang(trace, 2);
  EXPECT_EQ(state(answer), "failed");
  EXPECT_THAT(answer.finding("rank_died").ranks, ElementsAre(2));
}

TEST(Hang, ARankThatDiedWhileBlockedIsNamedToo) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().barrier(2s, never);
  trace.rank(1).init().recv(1ms, never, {.from = 0}).ends(Ending::killed, 1s);
  EXPECT_THAT(hang(trace, 1).finding("rank_died").ranks, ElementsAre(1));
}

constexpr int many = 4096;

void expect_one_screen(const Answer& answer) {
  EXPECT_EQ(state(answer), "deadlock");
  EXPECT_LE(std::ranges::count(answer.rendered(), '\n'), 24);
}

TEST(Hang, TheOddRankAmongThousandsComesFirst) {
  auto trace = TraceBuilder(many);
  for (int rank = 0; rank < many; ++rank) {
    if (rank == 1234)
      trace.rank(rank).at("halo.c:88", "exchange").recv(0ms, never, {.from = 7});
    else
      trace.rank(rank).at("solve.c:12", "norm").allreduce(0ms, never);
  }
  const Answer answer = hang(trace, many);
  expect_one_screen(answer);
  EXPECT_EQ(answer.count("places"), 2);
  EXPECT_LT(answer.rendered().rfind("halo.c:88"), answer.rendered().rfind("solve.c:12"));
  EXPECT_THAT(answer.finding("deadlock").ranks, ElementsAre(7, 1234));
}

TEST(Hang, ThousandsOfWildcardsFitOneScreen) {
  auto trace = TraceBuilder(many);
  for (int rank = 0; rank < many; ++rank) trace.rank(rank).recv(0ms, never, {.from = anyone});
  expect_one_screen(hang(trace, many));
}

TEST(Hang, ACycleOfThousandsFitsOneScreen) {
  auto trace = TraceBuilder(many);
  for (int rank = 0; rank < many; ++rank) trace.rank(rank).ssend(0ms, never, {.to = (rank + 1) % many});
  expect_one_screen(hang(trace, many));
}

TEST(Hang, ThousandsOfWrongTagsFitOneScreen) {
  auto trace = TraceBuilder(many);
  for (int rank = 1; rank < many; ++rank) {
    trace.rank(0).irecv(0ms, {.from = rank, .tag = 7});
    trace.rank(rank).ssend(0ms, never, {.to = 0, .tag = 8});
  }
  trace.rank(0).waitall(1ms, never);
  expect_one_screen(hang(trace, many));
}

}  // namespace
}  // namespace rankscope::test
