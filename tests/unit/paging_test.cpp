// Skylines, peaks and loads, from counters whose every step is given.
#include "trace/model/paging.hpp"

#include "support/answer.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

/// For each rank, its faults in each tenth of a second. It had 500 before, and each adds a page.
Trace with_fault_steps(const std::vector<std::vector<int>>& steps) {
  constexpr Time tenth = 100'000'000;
  Trace trace = TraceBuilder(static_cast<int>(steps.size())).build();
  trace.files = {"[heap]"};
  trace.metrics = {{std::string(resources::usage::minor_faults), "", true},
                   {std::string(resources::usage::resident), "bytes", false}};
  for (size_t rank = 0; rank < steps.size(); ++rank) {
    double total = 500;
    for (size_t step = 0; step <= steps[rank].size(); ++step) {
      total += step > 0 ? steps[rank][step - 1] : 0;
      trace.duration = static_cast<Time>(step) * tenth;
      trace.ranks[rank].readings.push_back({trace.duration, total, MetricId(0)});
      trace.ranks[rank].readings.push_back({trace.duration, total * 4096, MetricId(1)});
    }
  }
  return trace;
}

TEST(Paging, PeaksStandAboveEachRanksOwnBackground) {
  const Answer paging(with_fault_steps({{10, 10, 1000, 3000, 10, 10, 10}, std::vector(7, 2000)}), "paging");
  EXPECT_EQ(paging.number("peaks", "rank"), 0);
  EXPECT_DOUBLE_EQ(paging.number("peaks", "start_s"), 0.2);
  EXPECT_DOUBLE_EQ(paging.number("peaks", "end_s"), 0.4);
  EXPECT_EQ(paging.number("peaks", "rate"), 4000 / 0.2);
  EXPECT_NEAR(paging.number("ranks", "background_rate", {{"rank", 0}}), 100, 0.01);
  EXPECT_NEAR(paging.number("ranks", "background_rate", {{"rank", 1}}), 20'000, 0.01);
  EXPECT_TRUE(contains(paging.rendered(), "█"));
}

TEST(Paging, BurstsThatFillMostOfTheRunAreNotItsBackground) {
  const Answer paging(with_fault_steps({{1, 9000, 8000, 1, 9000, 7000, 1, 9000, 8000}}), "paging");
  EXPECT_EQ(paging.number("ranks", "background_rate"), 10);
  EXPECT_EQ(paging.count("peaks"), 3);
  EXPECT_TRUE(contains(paging.rendered(), "background rate  peaks"));
}

TEST(Paging, SingleFaultsPlaceBurstsBetweenReadings) {
  Trace trace = with_fault_steps({std::vector(4, 1000)});
  for (Time burst = 20'000'000; burst < trace.duration; burst += 100'000'000)
    for (Time time = burst; time < burst + 20'000'000; time += 20'000)
      resources::add_timed_row(trace.ranks[0], resources::Fault{.line = LocationId(0)}, {time, time + 1000});
  const Answer paging(trace, "paging");
  EXPECT_EQ(paging.number("ranks", "background_rate"), 0);
  EXPECT_EQ(paging.count("peaks", {{"faults", 1000}, {"rate", 50'000}}), 4);
  EXPECT_DOUBLE_EQ(paging.number("peaks", "end_s", {{"start_s", seconds(120'000'000)}}), 0.14);
}

TEST(Paging, TheRecordersFaultsShareOneRow) {
  Trace trace = with_fault_steps({{10}});
  for (const uint64_t offset : {16, 32}) {
    trace.locations.push_back({.module = "/lib/librankscope-mpich.so", .offset = offset});
    resources::add_timed_row(trace.ranks[0], resources::Fault{.line = LocationId(trace.locations.size() - 1)},
                             {1, 2});
  }
  const Answer paging(trace, "paging");
  EXPECT_EQ(paging.number("sites", "minor", {{"what", "in the recorder"}}), 2);
  EXPECT_FALSE(contains(paging.rendered(), "librankscope"));
}

TEST(Paging, AWindowTakesItsShareOfEachStep) {
  const Trace trace = with_fault_steps({{100, 200, 400}});
  const Answer paging(trace, "paging", {{"from", "50ms"}, {"to", "250ms"}, {"points", "2"}});
  EXPECT_EQ(paging.number("sites", "minor"), 50 + 200 + 200);
  EXPECT_NEAR(paging.number("skyline", "rate", {{"start_s", 0.05}}), (50 + 100) / 0.1, 1e-6);
  EXPECT_EQ(paging.number("ranks", "peak_resident_bytes"), (500 + 100 + 200 + 200) * 4096);
  EXPECT_EQ(Answer(trace, "paging").number("sites", "minor", {{"what", "before recording began"}}), 500);
}

TEST(Paging, TheLoadAddsUpTheChosenRanks) {
  const Answer paging(with_fault_steps({{100, 0}, {7, 7}, {0, 300}}), "paging",
                      {{"ranks", "0,2"}, {"points", "1"}});
  EXPECT_EQ(paging.number("load", "faults"), 1400);
  EXPECT_EQ(paging.number("load", "resident_bytes"), 1400 * 4096);
  EXPECT_NEAR(paging.number("load", "fault_rate"), 400 / 0.2, 0.01);
}

TEST(Paging, TimesAndHeightsCorrelateApart) {
  const Answer opposed(
      with_fault_steps({{1000, 0, 0, 2000, 0, 0, 3000, 0}, {3000, 0, 0, 2000, 0, 0, 1000, 0}}), "paging");
  EXPECT_NEAR(opposed.number("correlations", "time_correlation", {{"rank", 0}}), 1, 1e-6);
  EXPECT_NEAR(opposed.number("correlations", "height_correlation", {{"rank", 0}}), -1, 1e-6);
  // Two events that exclude each other, each of probability p, correlate by -p / (1 - p).
  const Answer in_turn(with_fault_steps({{1000, 0, 0, 0}, {0, 0, 1000, 0}}), "paging");
  EXPECT_NEAR(in_turn.number("correlations", "time_correlation", {{"rank", 1}}), -0.33, 1e-6);
  EXPECT_TRUE(in_turn.cell("correlations", "height_correlation", {{"rank", 1}}).is_null());
}

TEST(Paging, SaysSoIfThereAreNoCounters) {
  EXPECT_TRUE(contains(Answer(TraceBuilder(2).build(), "paging").rendered(), "no counts of page faults"));
}

}  // namespace
}  // namespace rankscope::test
