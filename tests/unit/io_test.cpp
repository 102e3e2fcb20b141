// `io` and its findings, on planted calls.
#include <cmath>

#include "support/answer.hpp"
#include "support/trace_builder.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope::test {
namespace {

using resources::IoAction;
using resources::IoCall;
using resources::IoLayer;

/// Each rank enters a barrier at its own time, and all leave it with the last. Its files are 0 to 2.
Trace meeting_at(const std::vector<Moment>& arrivals) {
  auto builder = TraceBuilder(static_cast<int>(arrivals.size()));
  const Moment last = std::ranges::max(arrivals);
  for (int rank = 0; rank < std::ssize(arrivals); ++rank)
    builder.rank(rank).init().barrier(arrivals[rank], last).finalize(last);
  Trace trace = builder.build();
  trace.files = {"/run/out.1", "/run/out.10", "/usr/lib/python3/os.py"};
  return trace;
}

/// A write from out.c:7, unless `call` says otherwise.
void plant(Trace& trace, int rank, Moment begin, Moment end, IoCall call) {
  if (trace.functions.back().name != "write") {
    trace.functions.push_back({"write"});
    trace.locations.push_back({"out.c", 7, "dump"});
    trace.sites.push_back({FunctionId(trace.functions.size() - 1), LocationId(trace.locations.size() - 1)});
  }
  call.site = SiteId(trace.sites.size() - 1);
  if (call.action == IoAction::other) call.action = IoAction::write;
  if (call.busy == 0) call.busy = (end - begin).count();
  resources::add_timed_row(trace.ranks[rank], call, {begin.count(), end.count()});
}

Trace with_mpi_io() {
  auto builder = TraceBuilder(1);
  builder.rank(0).init().call(10ms, 30ms, "MPI_File_write_all").finalize(100ms);
  Trace trace = builder.build();
  trace.files = {"/run/out"};
  const CallId parent(1);
  plant(trace, 0, 10ms, 30ms, {.offset = 0, .bytes = 1000, .mpi_call = parent, .layer = IoLayer::mpiio});
  plant(trace, 0, 10ms, 20ms, {.offset = 0, .bytes = 4000, .mpi_call = parent});
  plant(trace, 0, 50ms, 55ms, {.offset = 4000, .bytes = 7});
  return trace;
}

std::string access_of(const std::vector<int64_t>& offsets) {
  Trace trace = meeting_at({100ms});
  Moment now = 0ms;
  for (const int64_t offset : offsets) {
    plant(trace, 0, now, now + 1ms, {.offset = offset, .bytes = 10});
    now += 1ms;
  }
  return Answer(trace, "io").text("files", "access");
}

/// Two ranks write 50 blocks each, in half of their time.
Trace two_writers(int64_t second_start, uint16_t flags) {
  Trace trace = meeting_at({100ms, 100ms});
  for (int rank = 0; rank < 2; ++rank)
    for (int i = 0; i < 50; ++i)
      plant(trace, rank, i * 2ms, i * 2ms + 1ms,
            {.offset = rank * second_start + i * 16384L, .bytes = 8192, .flags = flags});
  return trace;
}

TEST(Io, ChildrenOfMpiIoAreShownButNotAdded) {
  const Answer io(with_mpi_io(), "io");
  EXPECT_EQ(io.number("files", "bytes_written", {{"under_mpiio", true}}), 4000);
  EXPECT_EQ(io.number("files", "bytes_written", {{"layer", "posix"}, {"under_mpiio", false}}), 7);
  for (const char* table : {"paths", "ranks", "bandwidth"})
    EXPECT_EQ(io.sum(table, "bytes_written"), 1007) << table;
  EXPECT_EQ(io.sum("offsets", "bytes"), 1007);
  EXPECT_DOUBLE_EQ(io.number("ranks", "seconds"), 0.025);
  EXPECT_EQ(io.text("calls", "parent", {{"bytes", 4000}}), "MPI_File_write_all");
  EXPECT_EQ(Answer(with_mpi_io(), "io", {{"layer", "posix"}}).number("paths", "bytes_written"), 4007);
}

TEST(Io, WindowsThatMeetShareOutFoldedCalls) {
  Trace trace = meeting_at({100ms});
  plant(trace, 0, 0ms, 100ms, {.offset = 0, .bytes = 80, .count = 10, .busy = 20'000'000});
  const Answer before(trace, "io", {{"to", "25ms"}});
  const Answer after(trace, "io", {{"from", "25ms"}});
  // The calls begin at 0, 10, 20, ... ms.
  EXPECT_EQ(before.number("files", "calls"), 3);
  EXPECT_EQ(before.number("files", "bytes_written"), 24);
  EXPECT_DOUBLE_EQ(before.number("files", "write_s"), 0.005);
  EXPECT_EQ(after.number("calls", "offset"), 24);
  EXPECT_EQ(after.sum("bandwidth", "bytes_written"), 56);
}

TEST(Io, BandwidthSpreadsACallOverItsTime) {
  Trace trace = meeting_at({100ms});
  plant(trace, 0, 20ms, 60ms, {.bytes = 400, .action = IoAction::read});
  const Answer io(trace, "io", {{"points", "4"}});
  for (const auto& [start, bytes] : {std::pair(0.0, 50), {0.025, 250}, {0.05, 100}, {0.075, 0}})
    EXPECT_EQ(io.number("bandwidth", "bytes_read", {{"start_s", seconds(std::llround(start * 1e9))}}), bytes);
  EXPECT_EQ(io.number("sizes", "from_bytes"), 256);
}

TEST(Io, FortransRecordMarkersLeaveAFileSequential) {
  Trace trace = meeting_at({100ms});
  Moment now = 0ms;
  const auto write = [&](int64_t offset, int64_t bytes) {
    plant(trace, 0, now, now + 1ms, {.offset = offset, .bytes = bytes});
    now += 1ms;
  };
  write(0, 4);
  for (int64_t record = 0; record < 5 * 1008; record += 1008) {
    write(record + 4, 1000);
    write(record, 4);         // its length
    write(record + 1004, 8);  // that again, and room for the next one's
  }
  EXPECT_EQ(Answer(trace, "io").text("files", "access"), "sequential");
}

TEST(Io, TellsKindsOfAccess) {
  EXPECT_EQ(access_of({50}), "sequential");
  EXPECT_EQ(access_of({0, 10, 20, 30, 0, 10}), "sequential");
  EXPECT_EQ(access_of({0, 40, 80, 120}), "strided");
  EXPECT_EQ(access_of({70, 0, 200, 30, 90}), "random");
}

TEST(Io, ChoosesFilesAndKeepsImportsOutOfTheWay) {
  Trace trace = meeting_at({100ms, 100ms});
  plant(trace, 0, 0ms, 1ms, {.bytes = 900, .file = 2, .action = IoAction::read});
  plant(trace, 0, 1ms, 2ms, {.bytes = 1, .file = 0});
  plant(trace, 0, 2ms, 3ms, {.bytes = 2, .file = 1});
  plant(trace, 1, 2ms, 3ms, {.bytes = 4, .file = 1});
  EXPECT_EQ(Answer(trace, "io").text("paths", "path", {{"incidental", true}}), trace.files[2]);
  EXPECT_EQ(Answer(trace, "io", {{"file", "/run/out.1"}}).sum("files", "bytes_written"), 1);
  EXPECT_EQ(Answer(trace, "io", {{"file", "out.1"}}).sum("files", "bytes_written"), 7);
  EXPECT_EQ(Answer(trace, "io", {{"ranks", "0"}}).text("files", "path", {{"shared", true}}), "/run/out.10");
  EXPECT_TRUE(contains(error_of([&] { Answer(trace, "io", {{"file", "os.pi"}}); }), "'os.py'"));
}

TEST(Io, OffsetsAreMergedWithoutLosingBytes) {
  Trace trace = meeting_at({100ms});
  for (int i = 0; i < 9000; ++i) plant(trace, 0, i * 2us, i * 2us + 1us, {.offset = i * 20L, .bytes = 10});
  const Answer io(trace, "io");
  EXPECT_LE(io.count("offsets"), 4000U);
  EXPECT_GE(io.count("offsets"), 2000U);
  EXPECT_EQ(io.sum("offsets", "bytes"), 90'000);
}

TEST(Io, SaysWhenThereIsNone) {
  EXPECT_TRUE(contains(Answer(meeting_at({1ms}), "io").rendered(), "holds no I/O"));
}

TEST(IoFindings, SmallRequestsOnlyWhereTheyCost) {
  for (const Time busy : {60'000'000, 1'000'000}) {
    Trace trace = meeting_at({100ms});
    plant(trace, 0, 0ms, 90ms, {.bytes = 8000, .count = 1000, .busy = busy});
    const Answer report(trace, "report");
    ASSERT_EQ(report.has_finding("small_requests"), busy > 10'000'000);
    if (busy < 10'000'000) continue;
    EXPECT_EQ(report.finding("small_requests").seconds, seconds(busy));
    EXPECT_EQ(report.finding("small_requests").site, "out.c:7");
  }
}

TEST(IoFindings, OneRankCostsWhatTheOthersWait) {
  Trace trace = meeting_at({20ms, 100ms, 70ms});
  plant(trace, 1, 20ms, 80ms, {.bytes = 1 << 20});
  const Finding finding = Answer(trace, "report").finding("one_rank_io");
  EXPECT_EQ(finding.ranks, std::vector{1});
  // Of rank 0's 80 ms only 60 can be due to the write; rank 2 waits 30.
  EXPECT_EQ(finding.seconds, seconds(90'000'000));
}

TEST(IoFindings, NoneIfNobodyWaitsForTheWriter) {
  Trace trace = meeting_at({100ms, 100ms});
  plant(trace, 1, 20ms, 80ms, {.bytes = 1 << 20});
  EXPECT_TRUE(Answer(trace, "io").report().findings.empty());
}

TEST(IoFindings, StragglerMovesAsMuchButSlowly) {
  Trace trace = meeting_at({10ms, 10ms, 100ms});
  for (int rank = 0; rank < 3; ++rank) plant(trace, rank, 0ms, rank == 2 ? 100ms : 10ms, {.bytes = 1 << 20});
  const Answer io(trace, "io");
  EXPECT_FALSE(io.has_finding("one_rank_io"));
  EXPECT_EQ(io.finding("io_straggler").ranks, std::vector{2});
  EXPECT_EQ(io.finding("io_straggler").seconds, seconds(180'000'000));
}

TEST(IoFindings, OnlyIndependentInterleavedAccessCouldBeCollective) {
  EXPECT_EQ(Answer(two_writers(8192, 0), "io").finding("could_be_collective").seconds, seconds(100'000'000));
  EXPECT_TRUE(Answer(two_writers(8192, IoCall::collective), "io").report().findings.empty());
  EXPECT_TRUE(Answer(two_writers(1 << 30, 0), "io").report().findings.empty());
}

TEST(IoElsewhere, EventsPutChildrenUnderTheirParent) {
  EXPECT_EQ(Answer(with_mpi_io(), "events").count("events"), 3U);
  const Answer events(with_mpi_io(), "events", {{"io", ""}});
  std::vector<std::string> order;
  for (const Cell& cell : events.column("events", "function"))
    order.push_back(std::get<std::string>(cell.value));
  EXPECT_EQ(order,
            (std::vector<std::string>{"MPI_Init", "MPI_File_write_all", "write", "write", "MPI_Finalize"}));
  EXPECT_EQ(events.number("events", "depth", {{"bytes", 4000}}), 1);
  EXPECT_EQ(events.number("events", "depth", {{"bytes", 7}}), 0);
}

TEST(IoElsewhere, StatesCountFoldedCallsThatInterleave) {
  Trace trace = meeting_at({100ms});
  plant(trace, 0, 0ms, 80ms, {.count = 9, .busy = 20'000'000});
  plant(trace, 0, 1ms, 81ms, {.count = 9, .busy = 10'000'000, .file = 1});
  const Answer states(trace, "states", {{"by", "activity"}});
  EXPECT_NEAR(states.number("states", "share", {{"entity", "rank 0"}, {"state", "io"}}), 0.3, 1e-9);
}

TEST(IoElsewhere, InfoGivesTheAmount) {
  EXPECT_TRUE(contains(Answer(with_mpi_io(), "info").rendered(), "wrote 1.01 kB in 2 calls"));
}

TEST(IoElsewhere, HangNamesTheCallThatNeverReturned) {
  auto builder = TraceBuilder(2);
  builder.rank(0).init().barrier(1ms, never).ends(Ending::killed, 60s);
  builder.rank(1).init().ends(Ending::killed, 60s);
  Trace trace = builder.build();
  trace.files = {"/run/out"};
  plant(trace, 1, 10s, 60s, {.flags = IoCall::unfinished});
  const Finding busy = Answer(trace, "hang").finding("busy");
  EXPECT_TRUE(contains(busy.message, "in write from dump (out.c:7) on /run/out for 50.0 s")) << busy.message;
  EXPECT_EQ(busy.site, "out.c:7");
}

}  // namespace
}  // namespace rankscope::test
