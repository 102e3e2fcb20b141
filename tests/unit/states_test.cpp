// The state sequences of traces that have no state variables.
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

/// Rank 0 as "state milliseconds" for each visit.
std::string visits_in_words(const Trace& trace, Options options = {}) {
  options.emplace_back("entity", "0");
  const Answer answer(trace, "states", options);
  std::string words;
  for (size_t event = 1; event <= answer.count("visits"); ++event)
    words +=
        fmt::format("{}{} {:g}", event > 1 ? ", " : "", answer.text("visits", "state", {{"event", event}}),
                    1000 * answer.number("visits", "holding_s", {{"event", event}}));
  return words;
}

Trace receive_then_barrier() {
  auto trace = TraceBuilder(2);
  trace.rank(0).init(10ms).enter(15ms, "solve").recv(20ms, 52ms, {.from = 1}).leave(55ms);
  trace.rank(0).enter(60ms, "solve").barrier(60ms, 81ms).leave(81ms);
  trace.rank(0).call(90ms, 100ms, "MPI_File_write").finalize(110ms);
  trace.rank(1).init(10ms).send(50ms, 51ms, {.to = 0}).barrier(80ms, 81ms).finalize(110ms);
  return trace.build();
}

TEST(States, ActivityTellsWaitingFromCommunicating) {
  EXPECT_EQ(
      visits_in_words(receive_then_barrier()),
      "computing 10, late_sender 30, communicating 2, computing 8, wait_at_barrier 20, communicating 1, "
      "computing 9, io 10, computing 10");
}

TEST(States, SharesAgreeWithWaitsAndEfficiency) {
  const Trace trace = receive_then_barrier();
  const Answer states(trace, "states");
  const auto share = [&](const char* state) {
    return states.number("states", "share", {{"entity", "all"}, {"state", state}});
  };
  EXPECT_NEAR(share("computing"), Answer(trace, "efficiency").number("efficiency", "parallel"), 1e-12);
  EXPECT_NEAR(share("late_sender") * 0.2,
              Answer(trace, "waits").sum("waits", "seconds", {{"kind", "late_sender"}}), 1e-12);
}

TEST(States, TheInnermostFunctionIsTheState) {
  EXPECT_EQ(visits_in_words(receive_then_barrier(), {{"by", "function"}, {"to", "70ms"}}),
            "no_function 5, solve 5, MPI_Recv 32, solve 3, no_function 5, MPI_Barrier 10");
}

TEST(States, NoTransitionCrossesUnselectedTime) {
  const Answer states(receive_then_barrier(), "states", {{"phase", "solve"}});
  EXPECT_EQ(states.count("visits"), 6);
  EXPECT_EQ(states.sum("transitions", "count"), 4);
}

TEST(States, OnlyTheBusyPartOfFoldedPollsIsWaiting) {
  auto trace = TraceBuilder(2);
  trace.rank(0).irecv(0ms, {.from = 1}).polls(0ms, 40ms, {.count = 9, .busy = 10ms}).wait(40ms, 41ms, 0);
  trace.rank(1).send(40ms, {.to = 0});
  EXPECT_EQ(visits_in_words(trace.build()), "computing 30, late_sender 10, communicating 1");
}

TEST(States, ASourcesOwnRunningStatesHold) {
  auto builder = TraceBuilder(1);
  builder.rank(0).init(5ms).call(20ms, 30ms, "MPI_Comm_dup").finalize(40ms);
  Trace trace = builder.build();
  trace.has_states = true;
  trace.ranks[0].running.push_back({5'000'000, 18'000'000});
  trace.ranks[0].running.push_back({30'000'000, 40'000'000});
  EXPECT_EQ(visits_in_words(trace), "other 5, computing 13, other 2, communicating 10, computing 10");
}

TEST(States, TheInnermostPhaseIsTheState) {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().finalize(40ms);
  Trace trace = builder.build();
  trace.phases = {{"step"}, {"halo", PhaseId(0)}};
  trace.ranks[0].phases.push_back({{10'000'000, 40'000'000}, PhaseId(0)});
  trace.ranks[0].phases.push_back({{10'000'000, 15'000'000}, PhaseId(1)});
  EXPECT_EQ(visits_in_words(trace, {{"by", "phase"}}), "no_phase 10, step/halo 5, step 25");
}

}  // namespace
}  // namespace rankscope::test
