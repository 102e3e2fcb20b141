// The saved trace's format, and the times of a simulated run.
#include "interchange/saved/saved.hpp"

#include "app/commands/commands.hpp"
#include "app/commands/open_trace.hpp"
#include "engine/replay/retime.hpp"
#include "interchange/saved/coding.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

constexpr Time saved_ms = 1'000'000;

/// Rank 0 works in "a" and "b" and sends; rank 1 waits for that; both meet in a barrier, rank 1 last.
Trace two_regions_and_a_message() {
  auto builder = TraceBuilder(2);
  builder.rank(0).init().call(0ms, 40ms, "a").call(40ms, 60ms, "b").at("a.c:7").send(60ms, {.to = 1});
  builder.rank(0).barrier(80ms, 100ms).finalize(100ms);
  builder.rank(1).init().recv(0ms, 90ms, {.from = 0}).barrier(100ms, 100ms).finalize(100ms);
  return builder.build();
}

Trace saved_and_read(const Trace& trace) {
  const Scratch scratch;
  write_saved(trace, scratch / "s");
  return open_trace(scratch / "s", {});
}

Trace simulated_on_ideal(const Trace& recorded, simulation::Changes changes) {
  changes.keeps_times = true;
  Trace trace = saved_copy(recorded);
  simulation::retime(trace, {}, changes, simulation::Replayer(recorded).run({}, changes));
  return saved_and_read(trace);
}

TEST(Saved, ReadsBackWithTheSameAnswers) {
  const Trace trace = two_regions_and_a_message();
  for (const char* command : {"info", "events", "waits", "causes"})
    EXPECT_EQ(Answer(saved_and_read(trace), command).rendered(), Answer(trace, command).rendered());
}

TEST(Saved, OnlyTheFasterRegionShrinksAndBlockersAreFoundAgain) {
  Trace recorded = two_regions_and_a_message();
  recorded.frames.push_back({{}, LocationId(0)});
  recorded.phases.push_back({"late"});
  recorded.ranks[0].phases.push_back({{40 * saved_ms, 70 * saved_ms}, PhaseId(0)});
  for (Time ms = 0; ms < 40; ++ms) recorded.ranks[0].samples.push_back({ms * saved_ms, FrameId(0)});
  const Trace trace = simulated_on_ideal(recorded, {.scalings = {{{{0, 40 * saved_ms}, 0.25}}, {}}});

  const Answer events(trace, "events");
  EXPECT_DOUBLE_EQ(events.number("events", "end_s", {{"function", "a"}}), 0.010);
  EXPECT_DOUBLE_EQ(events.number("events", "end_s", {{"function", "b"}}), 0.030);
  EXPECT_EQ(trace.ranks[0].phases[0].interval.end, 40 * saved_ms);
  EXPECT_EQ(trace.ranks[0].samples.size(), 10);
  // Rank 0 reaches the barrier 20 ms after the message, and rank 1 10 ms after it.
  EXPECT_DOUBLE_EQ(
      Answer(trace, "waits").number("waits", "seconds", {{"kind", "wait_at_barrier"}, {"rank", 1}}), 0.010);
  EXPECT_EQ(trace.duration, 50 * saved_ms);
}

TEST(Saved, PollsKeepTheComputationBetweenThem) {
  auto builder = TraceBuilder(2);
  builder.rank(0).init().send(0ms, {.to = 1}).finalize(1ms);
  builder.rank(1).init().irecv(0ms, {.from = 0}).polls(0ms, 50ms, {.count = 9, .busy = 30ms});
  builder.rank(1).wait(50ms, 50ms, 0).finalize(50ms);
  const Trace trace = simulated_on_ideal(builder.build(), {});
  const Fold& fold = trace.ranks[1].folds[0];
  const Call& call = trace.ranks[1].calls[fold.call];
  EXPECT_EQ(call.leave - call.enter - fold.busy, 20 * saved_ms);
  EXPECT_EQ(fold.count, 9);
}

TEST(Saved, EveryCutAndEveryChangedByteIsRefused) {
  const Scratch scratch;
  write_saved(two_regions_and_a_message(), scratch / "s");
  const MappedFile file(scratch / "s");
  for (size_t at = 0; at < file.bytes().size(); ++at) {
    std::vector<uint8_t> bytes(file.bytes().begin(), file.bytes().end());
    bytes[at] ^= 4;
    EXPECT_NE(error_of([&] { parse_saved("s", bytes); }), "") << at;
    EXPECT_NE(error_of([&] { parse_saved("s", file.bytes().first(at)); }), "") << at;
  }
}

TEST(Saved, ImpossibleRowsAreRefusedDespiteRightChecksums) {
  const std::vector<std::pair<std::string, void (*)(Rank&)>> faults = {
      {"call", [](Rank& rank) { rank.calls.set_site(CallId(1), SiteId(99)); }},
      {"call", [](Rank& rank) { rank.calls.set_leave(CallId(1), -1); }},
      {"run of polls", [](Rank& rank) { rank.calls.add_flags(CallId(1), Call::folded); }},
      {"thread", [](Rank& rank) { ++rank.threads[0].end_call; }},
      {"envelope", [](Rank& rank) { rank.envelopes[0].peer = 2; }},
      {"link", [](Rank& rank) { rank.ops.set_link(OpId(0), OpId(1)); }},
      {"sample", [](Rank& rank) { rank.samples.push_back({}); }}};
  for (const auto& [what, plant] : faults) {
    Trace trace = two_regions_and_a_message();
    plant(trace.ranks[0]);
    EXPECT_PRED2(contains, error_of([&] { saved_and_read(trace); }), "rank 0: holds an impossible " + what);
  }
}

TEST(Saved, UnknownFieldsAreSkippedAndAbsentOnesKeepTheirDefaults) {
  // Field 2 has one byte, the zigzag of 7; field 9 has two.
  const std::vector<uint8_t> bytes = {2, 1, 14, 9, 2, 0xff, 0xff, 0};
  Clocks clocks;
  ASSERT_TRUE(saved::decode(bytes, clocks));
  EXPECT_EQ(clocks.error, 7);
  EXPECT_EQ(clocks.count, 1);
}

TEST(Saved, NoServerOffersToSave) {
  Arguments arguments;
  arguments.add("save", "s");
  const Command& replay = *std::ranges::find(all_commands(), "replay", &Command::name);
  EXPECT_TRUE(writes_file(replay, arguments));
  EXPECT_FALSE(writes_file(replay, {}));
}

// The fixture is the replay of the version 1 recording beside it, as the first release to save one wrote it.
TEST(Saved, Version1StillOpens) {
  const Scratch scratch;
  copy(fixture("v1/trace"), scratch / "recorded");
  const Trace recorded = open_trace(scratch / "recorded", {});
  const Trace trace = open_trace(fixture("v1/simulated.trace"), {});
  const auto calls_of = [](const Trace& one) {
    std::vector<std::string> calls;
    for (const Rank& rank : one.ranks)
      for (const Call& call : rank.calls)
        calls.push_back(fmt::format("{} {} {}", one.function_of(call.site).name,
                                    one.location_of(call.site).site().value_or(""), rank.count_of(call)));
    return calls;
  };
  EXPECT_EQ(calls_of(trace), calls_of(recorded));
  EXPECT_EQ(Answer(trace, "messages").sum("pairs", "bytes"),
            Answer(recorded, "messages").sum("pairs", "bytes"));
  EXPECT_EQ(trace.format, "simulated");
}

}  // namespace
}  // namespace rankscope::test
