#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

struct Line {
  std::string site;
  Moment each;
  int calls = 1;
  std::string function = "MPI_Send";
};

/// Every rank makes those calls, one after another.
Trace program(const std::vector<Line>& lines, int ranks = 1) {
  auto trace = TraceBuilder(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    Moment now{};
    trace.rank(rank).init();
    for (const Line& line : lines)
      for (int call = 0; call < line.calls; ++call, now += line.each)
        trace.rank(rank).at(line.site, "swap").call(now, now + line.each, line.function);
    trace.rank(rank).finalize(now);
  }
  return trace.build();
}

Answer diff(const Trace& before, const Trace& after, const Options& options = {}) {
  return {{&before, &after}, "diff", options};
}

/// Of runs that take those many milliseconds.
Answer diff(const std::vector<int>& times, const Options& options) {
  std::deque<Trace> traces;
  std::vector<const Trace*> all;
  all.reserve(times.size());
  for (const int time : times) all.push_back(&traces.emplace_back(program({{"a.c:1", time * 1ms}})));
  return {all, "diff", options};
}

double before_at(const Answer& answer, const char* site) {
  return answer.number("sites", "before_s", {{"site", site}});
}

TEST(Diff, SitesPairUpInAnotherFolderAndOnOtherLines) {
  const Answer answer = diff(program({{"old/halo.c:10", 10ms}, {"old/halo.c:20", 20ms}}),
                             program({{"new/halo.c:20", 11ms}, {"new/halo.c:30", 50ms}}));
  EXPECT_EQ(answer.report().tables.front().name, "sites");
  EXPECT_EQ(answer.count("sites"), 2U);
  EXPECT_EQ(before_at(answer, "new/halo.c:20"), 0.010);
  EXPECT_EQ(answer.text("sites", "before_site", {{"site", "new/halo.c:30"}}), "old/halo.c:20");
  EXPECT_DOUBLE_EQ(std::get<double>(answer.column("sites", "change_s").front().value), 0.030);
}

TEST(Diff, AnInsertedOrRemovedCallIsToldByHowOftenItIsMade) {
  const Trace two = program({{"a.c:10", 1ms, 5}, {"a.c:11", 1ms, 9}});
  const Trace three = program({{"a.c:10", 1ms, 5}, {"a.c:11", 7ms, 1}, {"a.c:12", 1ms, 9}});
  EXPECT_EQ(before_at(diff(two, three), "a.c:11"), 0);
  EXPECT_EQ(before_at(diff(two, three), "a.c:12"), 0.009);
  EXPECT_EQ(diff(three, two).number("sites", "before_s", {{"after_s", 0.0}}), 0.007);
}

TEST(Diff, AnInsertedCallIsToldByHowFarItsNeighboursMoved) {
  const Answer answer =
      diff(program({{"a.c:10", 1ms}, {"a.c:13", 2ms}, {"a.c:14", 3ms, 1, "MPI_Recv"}}),
           program({{"a.c:10", 9ms}, {"a.c:15", 9ms}, {"a.c:18", 9ms}, {"a.c:19", 9ms, 1, "MPI_Recv"}}));
  EXPECT_EQ(before_at(answer, "a.c:10"), 0);
  EXPECT_EQ(before_at(answer, "a.c:15"), 0.001);
  EXPECT_EQ(before_at(answer, "a.c:18"), 0.002);
}

TEST(Diff, SitesOfOtherFilesOrFunctionsStayApart) {
  const Answer answer =
      diff(program({{"a.c:1", 1ms}}), program({{"b.c:1", 1ms}, {"a.c:1", 1ms, 1, "MPI_Recv"}}));
  EXPECT_EQ(answer.count("sites"), 3U);
}

TEST(Diff, OtherRankCountsAreComparedPerRank) {
  const Answer answer = diff(program({{"a.c:1", 30ms}}, 2), program({{"a.c:1", 20ms}}, 4));
  EXPECT_EQ(answer.number("sites", "before_s"), 0.060);
  EXPECT_EQ(answer.number("sites", "after_s"), 0.080);
  EXPECT_NEAR(answer.number("sites", "change_per_rank_s"), -0.010, 1e-12);
  EXPECT_TRUE(contains(answer.rendered(), "per rank"));
  EXPECT_FALSE(contains(answer.rendered(), "80.0 ms"));
}

TEST(Diff, WaitsPhasesSamplesAndSettings) {
  const auto run = [](Moment work, const char* solver) {
    auto builder = TraceBuilder(2);
    builder.rank(0).init().recv(0ms, work, {.from = 1}).finalize(work);
    builder.rank(1).init().at("a.c:5", "solve").send(work, {.to = 0}).finalize(work);
    Trace trace = builder.build();
    trace.properties = {{"command", "app"}, {"started", solver}, {"tag.solver", solver}};
    trace.phases = {{"step"}};
    trace.frames = {{{}, LocationId(1)}};
    trace.sample_period = Moment(10ms).count();
    trace.ranks[1].phases.push_back({{0, work.count() / 2}, PhaseId(0)});
    for (Time at = 0; at < work.count(); at += trace.sample_period)
      trace.ranks[1].samples.push_back({at, FrameId(0)});
    return trace;
  };
  Trace after = run(100ms, "gmres");
  after.ranks[0].cpus = after.ranks[1].cpus = {2, 3};
  const Answer answer = diff(run(40ms, "cg"), after);
  EXPECT_DOUBLE_EQ(answer.number("waits", "change_s", {{"kind", "late_sender"}}), 0.06);
  EXPECT_DOUBLE_EQ(answer.number("phases", "change_s", {{"phase", "step"}}), 0.03);
  EXPECT_DOUBLE_EQ(answer.number("computation", "change_s", {{"function", "solve"}}), 0.06);
  EXPECT_EQ(answer.count("settings"), 2U);
  EXPECT_EQ(answer.text("settings", "before", {{"setting", "tag.solver"}}), "cg");
  EXPECT_EQ(answer.text("settings", "after", {{"setting", "binding"}}), "all on CPU 2-3");
}

TEST(Diff, NoiseIsWelchsInterval) {
  // Variances of 100 and 100: 4 degrees of freedom, t = 2.776, and a standard error of sqrt(200 / 3).
  const Answer even = diff({90, 100, 110, 110, 120, 130}, {{"before", "3"}});
  EXPECT_NEAR(even.number("summary", "noise_s"), 0.02267, 1e-5);
  EXPECT_EQ(even.text("summary", "verdict"), "within noise");
  EXPECT_EQ(even.number("sites", "clear"), 0);
  // Variances of 0 and 100: 2 degrees, t = 4.303, and sqrt(100 / 3).
  const Answer uneven = diff({100, 100, 120, 130, 140}, {{"before", "2"}});
  EXPECT_NEAR(uneven.number("summary", "noise_s"), 0.02484, 1e-5);
  EXPECT_EQ(uneven.text("summary", "verdict"), "slower");
  // One new run against three: 2 degrees, and sqrt(100 (1 + 1 / 3)).
  EXPECT_NEAR(diff({90, 100, 110, 120}, {{"before", "3"}}).number("summary", "noise_s"), 0.04969, 1e-5);
}

TEST(Diff, TheCheckFailsOnlyForClearGrowthOverTheLimit) {
  const auto fails = [](const std::vector<int>& times) {
    return diff(times, {{"fail-over", "5%"}, {"before", std::to_string(times.size() / 2)}})
        .report()
        .check_failed;
  };
  EXPECT_TRUE(fails({100, 106}));
  EXPECT_FALSE(fails({100, 105}));
  EXPECT_FALSE(fails({100, 50}));
  EXPECT_FALSE(fails({90, 100, 110, 110, 120, 130}));
  EXPECT_TRUE(fails({99, 100, 101, 119, 120, 121}));
  EXPECT_FALSE(fails({100, 100, 102, 102}));
}

TEST(Diff, ARunThatDiedEarlyDoesNotPassAsFast) {
  auto died = TraceBuilder(1);
  died.rank(0).init().ends(Ending::crashed, 1ms);
  EXPECT_TRUE(diff(program({{"a.c:1", 9ms}}), died.build(), {{"fail-over", "5%"}}).report().check_failed);
}

TEST(Diff, BadUsageIsExplained) {
  EXPECT_TRUE(contains(error_of([] { diff({1, 2, 3, 4}, {}); }), "--before 2"));
  EXPECT_TRUE(contains(error_of([] { diff({1, 2}, {{"before", "2"}}); }), "--before"));
  for (const char* limit : {"5", "-5%", "nan%", "%"})
    EXPECT_TRUE(contains(error_of([&] { diff({1, 2}, {{"fail-over", limit}}); }), "like 5%"));
  const Trace one = program({}, 1);
  const Trace two = program({}, 2);
  const auto mixed = [&] { return Answer({&one, &two, &two}, "diff", {{"before", "2"}}); };
  EXPECT_TRUE(contains(error_of(mixed), "cannot be a repeat"));
}

}  // namespace
}  // namespace rankscope::test
