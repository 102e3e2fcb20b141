// Time by function, and the efficiencies that follow from time outside MPI.
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

double of_function(const Answer& profile, const char* function, const char* column) {
  return profile.number("functions", column, {{"function", function}});
}

TEST(Profile, SelfTimeLeavesOutWhatIsCalled) {
  auto builder = TraceBuilder(1);
  builder.rank(0).enter(0ms, "solve").call(10ms, 30ms, "smooth").barrier(50ms, 55ms).leave(100ms);
  const Trace trace = builder.build();
  EXPECT_EQ(of_function(Answer(trace, "profile"), "solve", "total_s"), 0.100);
  EXPECT_EQ(of_function(Answer(trace, "profile"), "solve", "self_s"), 0.075);
  const Answer window(trace, "profile", {{"from", "20ms"}, {"to", "45ms"}});
  EXPECT_EQ(of_function(window, "solve", "total_s"), 0.025);
  EXPECT_EQ(of_function(window, "solve", "self_s"), 0.015);
  EXPECT_EQ(window.count("functions", {{"function", "MPI_Barrier"}}), 0U);
}

TEST(Profile, RecursionCountsItsTimeOnce) {
  auto trace = TraceBuilder(1);
  trace.rank(0).at("a.c:1").enter(0ms, "walk").enter(10ms, "visit");
  trace.rank(0).at("a.c:2").call(20ms, 50ms, "walk").leave(60ms).leave(100ms);
  const Answer profile(trace.build(), "profile");
  EXPECT_EQ(of_function(profile, "walk", "calls"), 2);
  EXPECT_EQ(of_function(profile, "walk", "total_s"), 0.100);
  EXPECT_EQ(of_function(profile, "walk", "self_s"), 0.080);
  EXPECT_EQ(of_function(profile, "visit", "self_s"), 0.020);
}

TEST(Profile, EveryFoldedPollIsACall) {
  auto trace = TraceBuilder(1);
  trace.rank(0).polls(0ms, 40ms, {.count = 1000, .busy = 10ms}).call(40ms, 41ms, "MPI_Test");
  const Answer profile(trace.build(), "profile");
  EXPECT_EQ(of_function(profile, "MPI_Test", "calls"), 1001);
  EXPECT_EQ(of_function(profile, "MPI_Test", "total_s"), 0.011);
}

TEST(Profile, SumsOverThreadsAndRanks) {
  auto trace = TraceBuilder(2);
  trace.rank(0).call(0ms, 10ms, "work").thread("helper").call(5ms, 25ms, "work");
  trace.rank(1).call(0ms, 40ms, "work");
  EXPECT_EQ(of_function(Answer(trace.build(), "profile"), "work", "total_s"), 0.070);
}

TEST(Profile, GivesTheLeastMeanAndMostOfARank) {
  auto trace = TraceBuilder(3);
  trace.rank(0).enter(0ms, "solve").call(0ms, 10ms, "work").leave(20ms);
  trace.rank(1).enter(0ms, "solve").call(0ms, 20ms, "work").call(20ms, 50ms, "work").leave(70ms);
  trace.rank(2).call(0ms, 30ms, "solve");
  const Answer profile(trace.build(), "profile");
  EXPECT_EQ(of_function(profile, "work", "min_per_rank_s"), 0);
  EXPECT_DOUBLE_EQ(of_function(profile, "work", "mean_per_rank_s"), 0.020);
  EXPECT_EQ(of_function(profile, "work", "max_per_rank_s"), 0.050);
  EXPECT_EQ(profile.number("tree", "min_per_rank_s", {{"name", "solve"}}), 0.020);
  EXPECT_EQ(profile.number("tree", "max_per_rank_s", {{"name", "solve"}}), 0.070);
}

TEST(Efficiency, TimeInMpiIoIsNoSerialisation) {
  auto trace = TraceBuilder(2);
  for (const int rank : {0, 1})
    trace.rank(rank).init().call(20ms, 80ms, "MPI_File_write_at").barrier(80ms, 100ms).finalize(100ms);
  const Answer answer(trace.build(), "efficiency");
  EXPECT_DOUBLE_EQ(answer.number("efficiency", "serialisation"), 1);
  EXPECT_DOUBLE_EQ(answer.number("efficiency", "mpi_io"), 20.0 / 80);
  EXPECT_DOUBLE_EQ(answer.number("efficiency", "transfer"), 80.0 / 100);
}

/// From 10 to 110 ms, in which the ranks compute for 80 and 40 ms.
Trace imbalanced() {
  auto trace = TraceBuilder(2);
  trace.rank(0).init(10ms).allreduce(90ms, 110ms).call(110ms, 500ms, "MPI_Finalize");
  trace.rank(1).init(10ms).allreduce(50ms, 110ms).call(110ms, 500ms, "MPI_Finalize");
  return trace.build();
}

TEST(Efficiency, FollowsFromTimeOutsideMpi) {
  const Answer answer(imbalanced(), "efficiency");
  EXPECT_DOUBLE_EQ(answer.number("efficiency", "load_balance"), 60.0 / 80);
  EXPECT_DOUBLE_EQ(answer.number("efficiency", "communication"), 80.0 / 100);
  EXPECT_DOUBLE_EQ(answer.number("efficiency", "parallel"), 60.0 / 100);
}

TEST(Efficiency, KeepsToTheSelection) {
  const Answer window(imbalanced(), "efficiency", {{"from", "40ms"}, {"to", "80ms"}});
  EXPECT_DOUBLE_EQ(window.number("efficiency", "load_balance"), 25.0 / 40);
  EXPECT_DOUBLE_EQ(window.number("efficiency", "communication"), 1);
  EXPECT_DOUBLE_EQ(Answer(imbalanced(), "efficiency", {{"ranks", "1"}}).number("efficiency", "parallel"),
                   0.4);
  EXPECT_TRUE(
      Answer(imbalanced(), "efficiency", {{"from", "200ms"}}).cell("efficiency", "parallel").is_null());
}

TEST(Efficiency, CountsOnlyTheMainThreadsOutermostCallsAndBusyPolls) {
  auto trace = TraceBuilder(1);
  trace.rank(0).init().enter(10ms, "MPI_File_write_all").barrier(15ms, 25ms).leave(30ms);
  trace.rank(0).polls(40ms, 80ms, {.count = 9, .busy = 10ms}).finalize(100ms);
  trace.rank(0).thread().call(0ms, 100ms, "MPI_Wait");
  EXPECT_DOUBLE_EQ(Answer(trace.build(), "efficiency").number("efficiency", "parallel"), 0.7);
}

}  // namespace
}  // namespace rankscope::test
