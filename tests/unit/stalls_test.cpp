// Waits that I/O or paging on another rank caused.
#include "engine/time/pieces.hpp"
#include "support/answer.hpp"
#include "support/trace_builder.hpp"
#include "trace/model/io_calls.hpp"
#include "trace/model/paging.hpp"

namespace rankscope::test {
namespace {

constexpr Time millisecond = 1'000'000;

/// Rank 1 waits 100 ms for rank 0, which spends them outside MPI.
Trace late_for_barrier() {
  auto builder = TraceBuilder(2);
  builder.rank(0).init().barrier(100ms, 100ms).finalize(100ms);
  builder.rank(1).init().barrier(0ms, 100ms).finalize(100ms);
  Trace trace = builder.build();
  trace.files = {"/data/out"};
  trace.locations.push_back({.file = "dump.c", .line = 7, .caller = "dump"});
  trace.functions.push_back({"write"});
  trace.sites.push_back({FunctionId(trace.functions.size() - 1), LocationId(trace.locations.size() - 1)});
  return trace;
}

double charged(const Answer& answer, const char* kind) {
  return answer.number("causes", "seconds", {{"kind", kind}});
}

TEST(Stalls, FoldedWritesAreChargedOnlyTheirBusyTime) {
  Trace trace = late_for_barrier();
  const SiteId site(trace.sites.size() - 1);
  resources::add_timed_row(trace.ranks[0],
                           resources::IoCall{.count = 9, .busy = 30 * millisecond, .site = site},
                           {0, 60 * millisecond});
  resources::add_timed_row(trace.ranks[0],
                           resources::IoCall{.count = 9, .busy = 40 * millisecond, .site = site},
                           {10 * millisecond, 90 * millisecond});
  const Answer answer(trace, "causes");
  EXPECT_NEAR(answer.number("causes", "seconds", {{"kind", "io"}, {"rank", 0}, {"site", "dump.c:7"}}), 0.070,
              1e-7);
  EXPECT_NEAR(charged(answer, "computation"), 0.030, 1e-7);
}

TEST(Stalls, WritesInATightLoopAreChargedTheGapsBetweenThem) {
  Trace trace = late_for_barrier();
  const resources::IoCall write{.count = 1, .busy = 3500, .site = SiteId(trace.sites.size() - 1)};
  for (Time begin = 0; begin < 80 * millisecond; begin += 4000)
    resources::add_timed_row(trace.ranks[0], write, {begin, begin + write.busy});
  EXPECT_NEAR(charged(Answer(trace, "causes"), "io"), 0.080, 1e-6);
}

TEST(Stalls, FaultsAreChargedToTheirLineWithTheShortGapsBetweenThem) {
  Trace trace = late_for_barrier();
  const resources::Fault fault{.line = LocationId(trace.locations.size() - 1)};
  for (Time begin = 0; begin < 80 * millisecond; begin += 4000)
    resources::add_timed_row(trace.ranks[0], fault, {begin, begin + 3000});
  const Answer answer(trace, "causes");
  EXPECT_NEAR(answer.number("causes", "seconds", {{"kind", "paging"}, {"site", "dump.c:7"}}), 0.080, 2e-6);
  EXPECT_NEAR(charged(answer, "computation"), 0.020, 2e-6);
}

/// Rank 0 is in the kernel for 60 of those 100 ms.
Trace with_faults(double faults) {
  Trace trace = late_for_barrier();
  trace.metrics = {{std::string(resources::usage::minor_faults)},
                   {std::string(resources::usage::system_time)}};
  for (const Reading reading :
       {Reading{0, 0, MetricId(0)}, Reading{0, 0, MetricId(1)},
        Reading{100 * millisecond, faults, MetricId(0)}, Reading{100 * millisecond, 0.06, MetricId(1)}})
    trace.ranks[0].readings.push_back(reading);
  return trace;
}

TEST(Stalls, SystemTimeIsPagingOnlyIfThereWereFaultsEnough) {
  EXPECT_NEAR(charged(Answer(with_faults(20'000), "causes"), "computation"), 0.040, 1e-7);
  EXPECT_NEAR(charged(Answer(with_faults(20), "causes"), "computation"), 0.100, 1e-7);
}

TEST(Stalls, TheKernelsTimeIsPartOfTheDelayThatItsPagingMakes) {
  const std::vector<Finding> findings = Answer(with_faults(20'000), "report").report().findings;
  const auto kernel = std::ranges::find(findings, "kernel", &Finding::kind);
  ASSERT_NE(kernel, findings.end());
  EXPECT_EQ(findings.at(kernel->part_of.value_or(findings.size())).title, "Delay by paging");
}

TEST(Stalls, OneThatSpansBatchesIsSharedAmongAllTheirPieces) {
  ActivityNumbers numbers;
  const uint32_t code = numbers.of({Activity::Kind::between}), mpi = numbers.of({Activity::Kind::mpi});
  // Of 50 to 350, 200 are the program's own, so a quarter of each such piece goes to the stall.
  Overlay overlay({{{50, 350}, 50, {Activity::Kind::io}}}, numbers);
  const uint32_t io = numbers.of({Activity::Kind::io});
  std::vector<std::pair<Time, uint32_t>> pieces;
  for (const TimelinePiece piece :
       {TimelinePiece{20, mpi}, {90, code}, {190, mpi}, {400, code}, {INT64_MAX, mpi}})
    for (const auto [end, activity] : overlay.apply({&piece, 1})) pieces.emplace_back(end, activity);
  const decltype(pieces) expected = {{20, mpi}, {50, code},  {60, io},    {90, code},      {190, mpi},
                                     {230, io}, {350, code}, {400, code}, {INT64_MAX, mpi}};
  EXPECT_EQ(pieces, expected);
}

}  // namespace
}  // namespace rankscope::test
