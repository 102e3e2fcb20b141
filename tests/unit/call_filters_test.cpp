// The options that pick calls.
#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

/// Rank 0 waits 10 ms for 8 bytes with tag 1 in `halo`, and then 30 ms for 800 with tag 2 in `gather`.
Trace two_messages() {
  auto trace = TraceBuilder(2);
  trace.rank(0).at("src/halo.c:5", "halo").recv(0ms, 10ms, {.from = 1, .tag = 1});
  trace.rank(0).at("src/out.c:7", "gather").recv(10ms, 40ms, {.from = 1, .tag = 2, .bytes = 800});
  trace.rank(1)
      .at("src/send.c:1", "emit")
      .send(10ms, {.to = 0, .tag = 1})
      .send(40ms, {.to = 0, .tag = 2, .bytes = 800});
  return trace.build();
}

TEST(CallFilters, PickTheSameWaitAndMessageInEveryWay) {
  const Trace trace = two_messages();
  for (const Options& options :
       {Options{{"function", "gather"}}, Options{{"site", "out.c"}}, Options{{"site", "src/out.c:7"}},
        Options{{"tag", "2"}}, Options{{"min-bytes", "9"}}}) {
    SCOPED_TRACE(options[0].first);
    EXPECT_EQ(Answer(trace, "waits", options).number("waits", "seconds"), 0.030);
    EXPECT_DOUBLE_EQ(Answer(trace, "causes", options).sum("causes", "seconds"), 0.030);
    EXPECT_EQ(Answer(trace, "messages", options).number("pairs", "bytes"), 800);
    EXPECT_EQ(Answer(trace, "profile", options).number("functions", "calls", {{"function", "MPI_Recv"}}), 1);
  }
}

TEST(CallFilters, AllMustHold) {
  const Trace trace = two_messages();
  EXPECT_EQ(Answer(trace, "events", {{"function", "MPI_Send"}, {"max-bytes", "8"}}).number("events", "tag"),
            1);
  EXPECT_EQ(Answer(trace, "events", {{"function", "halo"}, {"site", "out.c"}}).count("events"), 0U);
}

TEST(CallFilters, AreNeverSilentlyIdle) {
  const Trace trace = two_messages();
  EXPECT_TRUE(contains(error_of([&] { Answer(trace, "waits", {{"site", "ut.c"}}); }), "no call for 'ut.c'"));
  EXPECT_TRUE(
      contains(Answer(trace, "efficiency", {{"tag", "2"}}).report().warnings.at(0), "--tag is ignored"));
}

}  // namespace
}  // namespace rankscope::test
