// Faults that a finished run got away with, and their legal neighbours.
#include <gmock/gmock.h>

#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

using testing::ElementsAre;

Answer report(TraceBuilder& trace) { return {trace.build(), "report"}; }

bool has_hazard(const Answer& answer) {
  return answer.has_finding("relies_on_buffering") || answer.has_finding("unreceived_message") ||
         answer.has_finding("uncompleted_request");
}

Answer ring_that_sends_first(uint16_t flags) {
  auto trace = TraceBuilder(3);
  for (int rank = 0; rank < 3; ++rank)
    trace.rank(rank)
        .send(0ms, {.to = (rank + 1) % 3, .flags = flags})
        .recv(1ms, 2ms, {.from = (rank + 2) % 3});
  return report(trace);
}

TEST(Hazards, ARingThatSendsFirstReliesOnBuffering) {
  EXPECT_THAT(ring_that_sends_first(0).finding("relies_on_buffering").ranks, ElementsAre(0, 1, 2));
}

TEST(Hazards, BsendBringsItsOwnBuffer) {
  EXPECT_FALSE(has_hazard(ring_that_sends_first(Envelope::buffered)));
}

TEST(Hazards, OneRankThatReceivesFirstMakesTheRingSafe) {
  auto trace = TraceBuilder(3);
  trace.rank(0).recv(0ms, 1ms, {.from = 2}).send(2ms, {.to = 1});
  for (const int rank : {1, 2})
    trace.rank(rank).send(0ms, {.to = (rank + 1) % 3}).recv(1ms, 3ms, {.from = rank - 1});
  EXPECT_FALSE(has_hazard(report(trace)));
}

TEST(Hazards, PostedReceivesAndSendrecvAreSafe) {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1})
    trace.rank(rank)
        .irecv(0ms, {.from = 1 - rank})
        .send(1ms, {.to = 1 - rank})
        .waitall(2ms, 3ms)
        .sendrecv(4ms, 5ms, {.to = 1 - rank}, {.from = 1 - rank});
  EXPECT_FALSE(has_hazard(report(trace)));
}

TEST(Hazards, WaitingForAnIsendBeforeReceivingIsNoSafer) {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1})
    trace.rank(rank).isend(0ms, {.to = 1 - rank}).waitall(1ms, 2ms).recv(3ms, 4ms, {.from = 1 - rank});
  EXPECT_THAT(report(trace).finding("relies_on_buffering").ranks, ElementsAre(0, 1));
}

TEST(Hazards, ASendAcrossABarrier) {
  auto trace = TraceBuilder(2);
  trace.rank(0).send(0ms, {.to = 1}).barrier(1ms, 2ms);
  trace.rank(1).barrier(1ms, 2ms).recv(3ms, 4ms, {.from = 0});
  EXPECT_THAT(report(trace).finding("relies_on_buffering").ranks, ElementsAre(0));
}

TEST(Hazards, TagsReceivedOutOfOrder) {
  auto trace = TraceBuilder(2);
  trace.rank(0).at("a.c:1").send(0ms, {.to = 1, .tag = 1}).at("a.c:2").send(1ms, {.to = 1, .tag = 2});
  trace.rank(1).recv(0ms, 2ms, {.from = 0, .tag = 2}).recv(3ms, 4ms, {.from = 0, .tag = 1});
  EXPECT_THAT(report(trace).finding("relies_on_buffering").message, testing::HasSubstr("a.c:1"));
}

TEST(Hazards, AnotherThreadMayReceive) {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1})
    trace.rank(rank).send(0ms, {.to = 1 - rank}).thread().recv(1ms, 2ms, {.from = 1 - rank});
  EXPECT_FALSE(has_hazard(report(trace)));
}

TEST(Hazards, LooseEndsOfAFinishedRun) {
  auto trace = TraceBuilder(2);
  trace.rank(0).send(0ms, {.to = 1, .tag = 1});
  trace.rank(1).irecv(1ms, {.from = 0, .tag = 2});
  const Answer answer = report(trace);
  EXPECT_THAT(answer.finding("unreceived_message").ranks, ElementsAre(0));
  EXPECT_THAT(answer.finding("uncompleted_request").ranks, ElementsAre(1));
}

TEST(Hazards, AKilledRunMightHaveTiedItsEnds) {
  auto trace = TraceBuilder(2);
  trace.rank(0).send(0ms, {.to = 1, .tag = 1});
  trace.rank(1).irecv(1ms, {.from = 0, .tag = 2}).ends(Ending::killed, 2ms);
  EXPECT_FALSE(has_hazard(report(trace)));
}

TEST(Hazards, FreedAndCancelledRequestsNeedNoWait) {
  auto trace = TraceBuilder(2);
  trace.rank(0).isend(0ms, {.to = 1}).flag(0, Envelope::released);
  trace.rank(1).recv(0ms, 1ms, {.from = 0}).irecv(2ms, {.from = 0}).flag(0, Envelope::no_effect);
  EXPECT_FALSE(has_hazard(report(trace)));
}

}  // namespace
}  // namespace rankscope::test
