// Generated logs read back with the counts that follow from their parameters.
#include "features/common/feature.hpp"
#include "generate_shapes.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "trace/link/causality.hpp"
#include "trace/logs/native.hpp"

namespace rankscope::test {
namespace {

Trace generated(const generate::Parameters& parameters) {
  const Scratch scratch;
  generate::write_trace(scratch / "run", parameters);
  return read_native(scratch / "run", std::nullopt, of_all_features(&Feature::streams));
}

void expect_counts(const generate::Parameters& parameters, int calls_each_time, int messages_each_time) {
  SCOPED_TRACE(parameters.shape);
  const Trace trace = generated(parameters);
  const Answer info(trace, "info");
  EXPECT_EQ(info.number("summary", "calls"), 2 * parameters.ranks + parameters.iterations * calls_each_time);
  EXPECT_EQ(info.number("summary", "messages"), parameters.iterations * messages_each_time);
  EXPECT_EQ(info.number("summary", "unmatched"), 0);
  EXPECT_EQ(Answer(trace, "messages").sum("pairs", "bytes"),
            parameters.iterations * messages_each_time * parameters.bytes);
  EXPECT_EQ(trace.warnings, std::vector<std::string>());
  EXPECT_EQ(trace.clocks.count, 1U) << "a message that arrived before it left would split the clock";
  EXPECT_EQ(count_violations(trace).all, 0U);
}

TEST(Generator, EveryShapeReadsBackWhole) {
  constexpr int n = 12;
  const auto shape = [](const char* name) {
    return generate::Parameters{
        .shape = name, .ranks = n, .iterations = 7, .imbalance = 0.5, .noise = 0.3, .ranks_per_file = 5};
  };
  expect_counts(shape("ping-pong"), 2 * n, n);
  expect_counts(shape("ring"), n, n);
  expect_counts(shape("halo1d"), 5 * n, 2 * n);
  expect_counts(shape("halo2d"), 9 * n, 4 * n);
  expect_counts(shape("halo3d"), 13 * n, 6 * n);
  expect_counts(shape("collectives"), 4 * n, 0);
  expect_counts(shape("communicators"), 2 * n, n);
  expect_counts(shape("master-worker"), 4 * (n - 1), 2 * (n - 1));
}

TEST(Generator, LongRunsCrossChunksAndReuseTupleSlots) {
  expect_counts({.shape = "master-worker", .ranks = 3, .iterations = 10'000}, 8, 4);
}

TEST(Generator, TheOthersWaitForTheImbalancedRank) {
  const Trace trace =
      generated({.shape = "ring", .ranks = 2, .iterations = 1, .work = 1'000'000, .imbalance = 0.5});
  const Answer waits(trace, "waits");
  EXPECT_EQ(waits.number("waits", "seconds", {{"kind", "late_sender"}, {"rank", 0}}), 0.0005);
  EXPECT_EQ(waits.text("waits", "site"), "generated.c:60");
}

TEST(Generator, TheSeedDecidesTheNoise) {
  const auto duration = [](uint64_t seed) { return generated({.noise = 1, .seed = seed}).duration; };
  EXPECT_EQ(duration(1), duration(1));
  EXPECT_NE(duration(1), duration(2));
}

TEST(Generator, ADeadlockLeavesEachRankWaitingForTheNext) {
  const Trace trace = generated({.ranks = 3, .deadlock = true});
  EXPECT_FALSE(trace.complete);
  for (int number = 0; number < 3; ++number) {
    const Rank& rank = trace.ranks[number];
    EXPECT_EQ(rank.ending, Ending::killed);
    EXPECT_TRUE(rank.calls.back().is(Call::open));
    EXPECT_EQ(rank.envelope(rank.ops.back()).peer, (number + 1) % 3);
  }
}

TEST(Generator, LeavesAnExistingFolderAlone) {
  const Scratch scratch;
  EXPECT_PRED2(contains, error_of([&] { generate::write_trace(scratch.path(), {}); }), "exists already");
}

}  // namespace
}  // namespace rankscope::test
