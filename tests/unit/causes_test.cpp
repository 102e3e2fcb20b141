#include <fmt/core.h>

#include "support/answer.hpp"
#include "support/property.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

constexpr double rounding = 1e-7;

/// Rank 0 is 100 ms late. Ranks 1 and 2 work for 20 and 10 ms and pass its message on; rank 3 waits longest.
Trace relay() {
  auto trace = TraceBuilder(4);
  trace.rank(0).init().at("mesh.c:210").call(0ms, 100ms, "refine").send(100ms, {.to = 1}).finalize(100ms);
  trace.rank(1).init().recv(20ms, 100ms, {.from = 0}).send(100ms, {.to = 2}).finalize(100ms);
  trace.rank(2).init().recv(10ms, 100ms, {.from = 1}).send(100ms, {.to = 3}).finalize(100ms);
  trace.rank(3).init().recv(0ms, 100ms, {.from = 2}).finalize(105ms);
  return trace.build();
}

TEST(Causes, ADelayThreeHopsAwayIsChargedWithItsKnockOn) {
  const Answer answer(relay(), "causes");
  // Each of ranks 1 and 2 is 10 ms late by its own work, and rank 2's wait of 90 ms costs rank 3 as much.
  const Where refine = {{"rank", 0}, {"site", "mesh.c:210"}};
  EXPECT_NEAR(answer.number("causes", "seconds", refine), 0.240, rounding);
  EXPECT_NEAR(answer.number("causes", "direct_s", refine), 0.080, rounding);
  EXPECT_NEAR(answer.number("causes", "knock_on_s", refine), 0.160, rounding);
  EXPECT_NEAR(answer.number("causes", "direct_s", {{"rank", 1}}), 0.010, rounding);
  EXPECT_NEAR(answer.number("causes", "knock_on_s", {{"rank", 1}}), 0.010, rounding);
  EXPECT_NEAR(answer.number("causes", "seconds", {{"rank", 2}}), 0.010, rounding);
  EXPECT_EQ(answer.count("causes", {{"rank", 3}}), 0U);
}

TEST(Causes, ALateStartThatInitHasAbsorbedCausesNoWait) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init(100ms).recv(100ms, 110ms, {.from = 1}).finalize(110ms);
  trace.rank(1)
      .call(90ms, 100ms, "MPI_Init")
      .call(100ms, 110ms, "read")
      .send(110ms, {.to = 0})
      .finalize(110ms);
  const Answer answer(trace.build(), "causes");
  EXPECT_EQ(answer.count("causes"), 1U);
  EXPECT_NEAR(answer.number("causes", "seconds", {{"function", "read"}}), 0.010, rounding);
}

TEST(Causes, AFilterChoosesTheWaitsAndNotTheirCauses) {
  const Answer answer(relay(), "causes", {{"ranks", "3"}});
  EXPECT_NEAR(answer.number("causes", "knock_on_s", {{"rank", 0}}), 0.080, rounding);
}

TEST(Causes, TheCriticalPathChangesToTheRankThatWasWaitedFor) {
  const Answer answer(relay(), "causes");
  EXPECT_EQ(answer.count("critical_path"), 2U);
  EXPECT_NEAR(answer.number("critical_path", "seconds", {{"rank", 0}}), 0.100, rounding);
  EXPECT_NEAR(answer.number("critical_path", "imbalance_s", {{"rank", 0}}), 0.100 - 0.100 / 4, rounding);
  EXPECT_NEAR(answer.number("critical_path", "seconds", {{"rank", 3}}), 0.005, rounding);
}

TEST(Causes, EachOfARanksCausesNamesItsOwnWait) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().at("a.c:1").barrier(0ms, 60ms).at("a.c:2").allreduce(60ms, 100ms).finalize(100ms);
  trace.rank(1).init().call(0ms, 60ms, "solve").barrier(60ms, 60ms);
  trace.rank(1).call(60ms, 100ms, "print").allreduce(100ms, 100ms).finalize(100ms);
  const std::vector<Finding> findings = Answer(trace.build(), "causes").report().findings;
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_TRUE(contains(findings[0].message, "a.c:1") && !contains(findings[0].message, "a.c:2"));
  EXPECT_TRUE(contains(findings[1].message, "a.c:2") && !contains(findings[1].message, "a.c:1"));
}

TEST(Causes, WorkThatBothRanksDoIsNotCharged) {
  auto trace = TraceBuilder(2);
  trace.rank(0).call(0ms, 500ms, "solve").barrier(500ms, 530ms);
  trace.rank(1).call(0ms, 500ms, "solve").call(500ms, 530ms, "print").barrier(530ms, 530ms);
  const Answer answer(trace.build(), "causes");
  EXPECT_EQ(answer.text("causes", "function"), "print");
  EXPECT_NEAR(answer.number("causes", "seconds"), 0.030, rounding);
}

TEST(Causes, WithoutSamplesTheCallsAroundADelayNameIt) {
  auto trace = TraceBuilder(2);
  trace.rank(0).init().recv(0ms, 50ms, {.from = 1});
  trace.rank(1).at("a.c:3").init().at("a.c:9").send(50ms, {.to = 0});
  EXPECT_EQ(Answer(trace.build(), "causes").text("causes", "code"),
            "between MPI_Init (a.c:3) and MPI_Send (a.c:9)");
}

TEST(Causes, ReportLeadsWithTheCause) {
  const Finding first = Answer(relay(), "report").report().findings.at(0);
  EXPECT_EQ(first.kind, "cause");
  EXPECT_EQ(first.ranks, std::vector{0});
  EXPECT_EQ(first.site, "mesh.c:210");
}

/// Plays a random program. Times are whole milliseconds, and often zero, so that many events coincide.
class RandomRun {
 public:
  explicit RandomRun(int ranks) : trace_(ranks), now_(ranks) {
    for (int rank = 0; rank < ranks; ++rank) trace_.rank(rank).init(now_[rank] = pick(0, 2) * 1ms);
    const Moment begin = std::ranges::min(now_);
    for (int steps = pick(1, 40); steps > 0; --steps) {
      const int one = pick(0, ranks - 1);
      const int kind = pick(0, 5);
      if (kind < 2) work(one);
      if (kind >= 2 && kind < 5) message(one, (one + pick(1, ranks - 1)) % ranks, kind);
      if (kind == 5) collective(one);
    }
    for (int rank = 0; rank < ranks; ++rank) trace_.rank(rank).finalize(now_[rank]);
    length = seconds((std::ranges::max(now_) - begin).count());
  }

  Trace build() { return trace_.build(); }
  double length = 0;

 private:
  /// Gives the time at which the call is entered.
  Moment block(int rank, Moment until) {
    return std::exchange(now_[rank], std::max(now_[rank], until) + pick(0, 1) * 1ms);
  }

  void work(int rank) {
    const Moment begin = block(rank, now_[rank] + pick(0, 20) * 1ms);
    if (const int region = pick(0, 2)) trace_.rank(rank).call(begin, now_[rank], fmt::format("f{}", region));
  }

  void message(int from, int to, int kind) {
    const Moment sent = block(from, kind == 2 ? now_[to] : 0ms);
    const Moment posted = block(to, sent);
    trace_.rank(from).send(sent, now_[from], {.to = to});
    if (kind < 4 || posted >= sent) {
      trace_.rank(to).recv(posted, now_[to], {.from = from});
    } else {
      trace_.rank(to).irecv(posted, {.from = from});
      trace_.rank(to).polls(posted, sent, {5, (sent - posted) / pick(1, 4)}).waitall(sent, now_[to]);
    }
  }

  void collective(int root) {
    const bool is_broadcast = pick(0, 1) == 1;
    const Moment ready = is_broadcast ? now_[root] : std::ranges::max(now_);
    for (int rank = 0; rank < std::ssize(now_); ++rank) {
      const Moment enter = block(rank, ready);
      if (is_broadcast)
        trace_.rank(rank).bcast(enter, now_[rank], {.root = root});
      else
        trace_.rank(rank).allreduce(enter, now_[rank]);
    }
  }

  TraceBuilder trace_;
  std::vector<Moment> now_;
};

TEST(Causes, ChargesAddUpToTheWaitingUnderAnyFilter) {
  check_property(150, [] {
    const int ranks = pick(2, 6);
    const Trace trace = RandomRun(ranks).build();
    const int from = pick(0, 30);
    const Options filter = {{"ranks", fmt::format("{}-{}", pick(0, ranks - 1), ranks - 1)},
                            {"from", fmt::format("{}ms", from)},
                            {"to", fmt::format("{}ms", from + pick(1, 60))}};
    for (const Options& options : {Options(), filter}) {
      const double charged = Answer(trace, "causes", options).sum("causes", "seconds");
      const double waited = Answer(trace, "waits", options).sum("waits", "seconds");
      RC_ASSERT(std::abs(charged - waited) < rounding);
    }
  });
}

TEST(Causes, TheCriticalPathIsAsLongAsTheRun) {
  check_property(150, [] {
    RandomRun run(pick(2, 6));
    RC_ASSERT(std::abs(Answer(run.build(), "causes").sum("critical_path", "seconds") - run.length) <
              rounding);
  });
}

/// Two ranks run for a second, in which the second is without a core for `lost` seconds.
Answer report_with(const std::vector<int>& cpus, double lost, const std::string& second_host = "a") {
  auto builder = TraceBuilder(2);
  for (const int rank : {0, 1}) builder.rank(rank).init().finalize(1s);
  Trace trace = builder.build();
  trace.metrics = {{"descheduled", "s", true}};
  trace.ranks[0].cpus = trace.ranks[1].cpus = cpus;
  trace.ranks[0].host = "a";
  trace.ranks[1].host = second_host;
  trace.ranks[1].readings.push_back({0, 7, MetricId(0)});
  trace.ranks[1].readings.push_back({trace.duration, 7 + lost, MetricId(0)});
  return {trace, "report"};
}

/// Rank 0 is 100 ms late for the first barrier, and each other rank 2 ms for one of the next.
TEST(Causes, OneSlowRankIsNotListedAlongWithTheNoiseOfAll) {
  constexpr int ranks = 40;
  auto trace = TraceBuilder(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    trace.rank(rank).init().at("step.c:1").barrier(0ms, 0ms);
    Moment now{};
    for (int late = 0; late < ranks; ++late) {
      const Moment end = now + (late == 0 ? 100ms : 2ms);
      trace.rank(rank).barrier(rank == late ? end : now, end);
      now = end;
    }
    trace.rank(rank).finalize(now);
  }
  EXPECT_EQ(Answer(trace.build(), "report").finding("cause").ranks, std::vector{0});
}

TEST(Machine, RanksOnOneCoreAreNamed) {
  const Finding finding = report_with({3}, 0.5).finding("shared_core");
  EXPECT_EQ(finding.seconds, 0.5);
  EXPECT_TRUE(contains(finding.message, "Ranks 0-1 share 1 core on a (CPU 3)")) << finding.message;
}

TEST(Machine, WithCoresEnoughOtherWorkIsBlamed) {
  EXPECT_EQ(report_with({2, 3}, 0.5).finding("descheduled").ranks, std::vector{1});
  EXPECT_FALSE(report_with({3}, 0.5, "b").has_finding("shared_core"));
}

TEST(Machine, SharingThatCostsLittleIsNoFinding) {
  EXPECT_TRUE(report_with({3}, 0.1).report().findings.empty());
}

}  // namespace
}  // namespace rankscope::test
