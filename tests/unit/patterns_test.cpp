// What `patterns` makes of the instances: runs, costs, the outline, breaks, expectations and findings.
#include <gmock/gmock.h>

#include <random>

#include "app/commands/commands.hpp"
#include "app/commands/option_files.hpp"
#include "features/patterns/folding.hpp"
#include "report/render.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Rings {
  int iterations = 10;
  int dropped = -1;  ///< the iteration, from 0, in which rank 2 does not send
  int skipped = -1;  ///< the iteration that has no ring
  int barriers = 0;  ///< before iteration 5
};

/// Each iteration takes 10 ms: 3 ms in a ring of five ranks, then an allreduce. Rank 2 is 1 ms late for the
/// ring.
Trace rings(Rings plan) {
  auto trace = TraceBuilder(5);
  for (int rank = 0; rank < 5; ++rank) {
    RankScript& script = trace.rank(rank);
    for (int iteration = 0; iteration < plan.iterations; ++iteration) {
      const Moment start = iteration * 10ms;
      const Moment ready = start + (rank == 2 ? 1ms : 0ms);
      script.at("ring.c:1").enter(start, "step");
      for (int count = 0; iteration == 5 && count < plan.barriers; ++count) script.barrier(start, start);
      if (iteration != plan.skipped && (iteration != plan.dropped || rank != 2))
        script.at("ring.c:7").send(ready, {.to = (rank + 1) % 5, .bytes = 100});
      if (iteration != plan.skipped && (iteration != plan.dropped || rank != 3))
        script.at("ring.c:8").recv(ready, start + 3ms, {.from = (rank + 4) % 5, .bytes = 100});
      script.at("ring.c:9").allreduce(start + 4ms, start + 5ms).leave(start + 10ms);
    }
  }
  return trace.build();
}

std::vector<int64_t> integers(const Answer& answer, const std::string& table, const std::string& column) {
  std::vector<int64_t> values;
  for (const Cell& cell : answer.column(table, column)) values.push_back(std::get<int64_t>(cell.value));
  return values;
}

TEST(Patterns, ARunSumsItsInstancesAndReadsAsOneLine) {
  const Answer answer(rings({}), "patterns");
  EXPECT_EQ(answer.report().tables.front().name, "instances");
  EXPECT_EQ(answer.text("instances", "pattern"), "ring");
  EXPECT_EQ(answer.number("instances", "repeats"), 10);
  EXPECT_EQ(answer.number("instances", "bytes"), 10 * 5 * 100);
  EXPECT_DOUBLE_EQ(answer.number("instances", "end_s"), 0.093);
  EXPECT_DOUBLE_EQ(answer.number("instances", "mpi_s"), 10 * (4 * 0.003 + 0.002));
  EXPECT_DOUBLE_EQ(answer.number("instances", "wait_s"), 10 * 0.001);
  EXPECT_EQ(answer.text("instances", "sites"), "ring.c:7");
  EXPECT_EQ(answer.number("summary", "share"), 1);
  EXPECT_THAT(integers(answer, "outline", "repeats"), ElementsAre(10, 1, 1));
  EXPECT_THAT(answer.rendered(), HasSubstr("10 × (a ring on 5 ranks, then an allreduce)"));
}

TEST(Patterns, FiltersApplyAfterMatching) {
  const Answer answer(rings({}), "patterns", {{"ranks", "3"}, {"from", "20ms"}, {"to", "42ms"}});
  EXPECT_THAT(answer.ranks("instances", "ranks"), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(answer.number("instances", "repeats"), 3);
  EXPECT_EQ(answer.number("summary", "explained"), 3);
  EXPECT_DOUBLE_EQ(answer.number("instances", "mpi_s"), 0.003 + 0.003 + 0.002);
}

TEST(Patterns, EachGivesEveryInstanceAndALongPauseCutsARun) {
  const Trace trace = rings({.barriers = 50});
  EXPECT_THAT(integers(Answer(trace, "patterns"), "instances", "repeats"), ElementsAre(5, 5));
  EXPECT_EQ(Answer(trace, "patterns", {{"each", ""}}).count("instances", {{"messages", 5}}), 10);
}

TEST(Patterns, ADroppedMessageCutsTheRunAndIsNamed) {
  const Answer answer(rings({.dropped = 6}), "patterns", {{"expect", "ring"}});
  EXPECT_THAT(integers(answer, "instances", "repeats"), ElementsAre(6, 3));
  EXPECT_EQ(answer.number("broken", "occurrence", {{"kind", "missing"}, {"source", 2}, {"destination", 3}}),
            7);
  EXPECT_DOUBLE_EQ(answer.number("broken", "start_s"), 0.06);
  EXPECT_EQ(answer.number("summary", "explained"), 9 * 5);
  EXPECT_THAT(answer.finding("broken_pattern").message, HasSubstr("Occurrence 7 of 10"));
  EXPECT_EQ(answer.finding("broken_pattern").site, "ring.c:7");
  EXPECT_TRUE(answer.report().check_failed);
}

TEST(Patterns, ALossIsFoundAnywhereInALongSteadyRun) {
  for (const int dropped : {64, 65, 66, 67, 129, 130, 131, 298})
    EXPECT_THAT(
        integers(Answer(rings({.iterations = 300, .dropped = dropped}), "patterns"), "instances", "repeats"),
        ElementsAre(dropped, 299 - dropped));
}

TEST(Patterns, AnExpectationNamesTheVisitThatLacksIt) {
  const Trace trace = rings({.skipped = 3});
  const auto expect = [&](const std::string& phase) {
    return Answer(trace, "patterns", {{"expect", "ring"}, {"phase", phase}});
  };
  EXPECT_FALSE(Answer(trace, "patterns", {{"expect", "ring"}}).report().check_failed);
  EXPECT_TRUE(Answer(trace, "patterns", {{"expect", "ring(size=4)"}}).report().check_failed);
  EXPECT_TRUE(expect("step").report().check_failed);
  EXPECT_EQ(expect("step").number("expectations", "first_absent", {{"visits", 10}, {"absent", 1}}), 4);
  EXPECT_THAT(expect("step:3-5").finding("unmet_expectation").message, HasSubstr("visit 4,"));
  EXPECT_FALSE(expect("step:5-10").report().check_failed);
}

TEST(Patterns, EqualSectionsOfTheOutlineAreMerged) {
  auto trace = TraceBuilder(6);
  for (int first = 0; first < 6; first += 2) {
    for (Moment time = 0ms; time < 30ms; time += 10ms) {
      trace.rank(first).send(time, {.to = first + 1}).recv(time, time + 3ms, {.from = first + 1});
      trace.rank(first + 1).recv(time, time + 1ms, {.from = first}).send(time + 2ms, {.to = first});
    }
  }
  const Answer answer(trace.build(), "patterns");
  EXPECT_EQ(answer.number("outline", "repeats", {{"pattern", "ping_pong"}}), 3);
  EXPECT_THAT(answer.rendered(), HasSubstr("3 groups of ranks 0-5"));
}

/// Rank 0 sends to three others, which each take 10 ms to receive.
Trace broadcast_in_a_run_of(Moment length) {
  auto trace = TraceBuilder(4);
  for (int rank = 1; rank < 4; ++rank) {
    trace.rank(0).at("spread.c:5").send(0ms, {.to = rank});
    trace.rank(rank).recv(0ms, 10ms, {.from = 0});
  }
  for (int rank = 0; rank < 4; ++rank) trace.rank(rank).finalize(length);
  return trace.build();
}

TEST(Patterns, ReportNamesAHandWrittenCollectiveFromOnePerCent) {
  const Finding finding = Answer(broadcast_in_a_run_of(700ms), "report").finding("hand_written_collective");
  EXPECT_THAT(finding.message, HasSubstr("MPI_Bcast"));
  EXPECT_EQ(finding.seconds, 0.03);
  EXPECT_EQ(finding.site, "spread.c:5");
  EXPECT_FALSE(Answer(broadcast_in_a_run_of(800ms), "report").has_finding("hand_written_collective"));
  EXPECT_TRUE(Answer(broadcast_in_a_run_of(800ms), "patterns").has_finding("hand_written_collective"));
}

TEST(Patterns, ReportNamesACollectiveThatComesOnlyAfterMuchOtherTraffic) {
  auto trace = TraceBuilder(4);
  for (int rank = 0; rank < 4; ++rank)
    for (Moment now = 0ms; now < 200ms; now += 1ms) {
      trace.rank(rank).at("ring.c:1").send(now, {.to = (rank + 1) % 4});
      trace.rank(rank).at("ring.c:2").recv(now, now, {.from = (rank + 3) % 4});
    }
  for (Moment now = 200ms; now < 300ms; now += 1ms)
    for (int rank = 1; rank < 4; ++rank) {
      trace.rank(0).at("spread.c:5").send(now, {.to = rank});
      trace.rank(rank).at("spread.c:6").recv(now, now + 1ms, {.from = 0});
    }
  EXPECT_THAT(Answer(trace.build(), "report").finding("hand_written_collective").message,
              HasSubstr("100 × linear broadcast"));
}

struct Arrow {
  int from, to;
  int64_t bytes;
  int sent_at = 1, received_at = 2;  ///< lines
};

/// Five turns of these stages on four ranks. In a stage all send, and then all receive.
Trace five_turns(const std::vector<std::vector<Arrow>>& stages) {
  auto trace = TraceBuilder(4);
  const auto at = [&](int rank, int line) -> RankScript& {
    return trace.rank(rank).at("turns.c:" + std::to_string(line));
  };
  Moment now = 0ms;
  for (int turn = 0; turn < 5; ++turn)
    for (const std::vector<Arrow>& stage : stages) {
      for (const Arrow& one : stage)
        at(one.from, one.sent_at).send(now += 1ms, {.to = one.to, .bytes = one.bytes});
      for (const Arrow& one : stage) {
        now += 1ms;
        at(one.to, one.received_at).recv(now, now, {.from = one.from, .bytes = one.bytes});
      }
    }
  return trace.build();
}

/// Empty if the pattern is found, but no collective is advised for it.
std::string advice_on(const Trace& trace, const std::string& pattern) {
  const Answer answer(trace, "patterns");
  EXPECT_EQ(answer.number("instances", "repeats", {{"pattern", pattern}}), 5);
  return answer.has_finding("hand_written_collective") ? answer.finding("hand_written_collective").message
                                                       : "";
}

std::vector<Arrow> spread(int64_t bytes) { return {{0, 1, bytes}, {0, 2, bytes}, {0, 3, bytes}}; }

/// Each rank sends `bytes`, and `more` for each place from the first.
Trace butterflies(int64_t bytes, int64_t more) {
  std::vector<std::vector<Arrow>> stages(2);
  for (const int stage : {0, 1})
    for (int me = 0; me < 4; ++me) stages[stage].push_back({me, me ^ (1 << stage), bytes + more * me});
  return five_turns(stages);
}

TEST(Patterns, EmptyMessagesAreNoBroadcastButMayBeABarrier) {
  EXPECT_THAT(advice_on(five_turns({spread(8)}), "linear_broadcast"), HasSubstr("MPI_Bcast"));
  EXPECT_EQ(advice_on(five_turns({spread(0)}), "linear_broadcast"), "");
  EXPECT_EQ(advice_on(five_turns({{{1, 0, 0}, {2, 0, 0}, {3, 0, 0}}}), "linear_reduction"), "");
  EXPECT_THAT(advice_on(butterflies(0, 0), "butterfly"), HasSubstr("MPI_Barrier"));
}

TEST(Patterns, NoCollectiveIsAdvisedForWhatMayAsWellBeAHalo) {
  EXPECT_THAT(advice_on(butterflies(8, 0), "butterfly"), HasSubstr("MPI_Allreduce"));
  EXPECT_EQ(advice_on(butterflies(8, 8), "halo2d"), "");
  EXPECT_EQ(advice_on(butterflies(800, 0), "halo2d"), "");
  EXPECT_THAT(advice_on(five_turns({{{0, 1, 8}, {0, 2, 16}, {0, 3, 8}}}), "linear_broadcast"),
              HasSubstr("MPI_Scatterv"));
}

TEST(Patterns, NoCollectiveIsAdvisedForALineThatReceivesOtherMessagesToo) {
  EXPECT_THAT(advice_on(five_turns({spread(8), {{1, 2, 8, 3, 4}}}), "linear_broadcast"),
              HasSubstr("MPI_Bcast"));
  EXPECT_EQ(advice_on(five_turns({spread(8), {{1, 2, 8, 3, 2}}}), "linear_broadcast"), "");
}

Answer without_trace(const Options& options) { return {std::vector<const Trace*>(), "patterns", options}; }

TEST(Patterns, OnlyListAndShowNeedNoTrace) {
  EXPECT_EQ(without_trace({{"list", ""}}).text("library", "replaces", {{"name", "all_to_all"}}),
            "MPI_Alltoall");
  const Answer shown = without_trace({{"show", "all_to_all(size=5)"}});
  EXPECT_EQ(shown.count("reference"), 5 * 4);
  EXPECT_THAT(shown.rendered(), HasSubstr("pattern all_to_all"));
  EXPECT_THAT(error_of([] { without_trace({}); }), HasSubstr("needs a TRACE"));
}

TEST(Patterns, AnOwnPatternThatFindsNothingIsWarnedOf) {
  const Scratch scratch;
  const std::string path = scratch.path() / "own.pattern";
  write_file(path, "\xef\xbb\xbfpattern unheard { send to (me + 1) % size }\n");
  EXPECT_THAT(Answer(rings({}), "patterns", {{"file", path}}).report().warnings,
              ElementsAre(HasSubstr("'unheard' was not found: ")));
}

TEST(Patterns, FilesThatAreNoTextAreRefused) {
  const Scratch scratch;
  const std::string path = scratch.path() / "own.pattern";
  const auto error = [&] { return error_of([&] { without_trace({{"list", ""}, {"file", path}}); }); };
  EXPECT_THAT(error(), HasSubstr("own.pattern: cannot read"));
  write_file(path, std::string("\xff\xfep\0", 4));
  EXPECT_THAT(error(), HasSubstr("UTF-16"));
  write_file(path, "");
  resize_file(Path(path), 16'000'001);
  EXPECT_THAT(error(), HasSubstr("16 MB"));
}

TEST(Patterns, OverHttpAFileIsItsText) {
  Arguments arguments;
  arguments.add("file", "own.pattern");
  const Command& command = *std::ranges::find(all_commands(), "patterns", &Command::name);
  EXPECT_EQ(inline_option_files(command, arguments).at(0).text, "own.pattern");
}

TEST(Patterns, QuotedLinesCannotSteerATerminal) {
  EXPECT_EQ(printable_lines("a\x1b[2J\rb\r\n\t^\n", "  "), "  a\\x1b[2J\\x0db\n   ^\n");
}

using patterns::Folding;

std::vector<uint32_t> folded(Folding& parts, const std::string& letters, bool loosely = false) {
  std::vector<uint32_t> sequence;
  for (const char letter : letters) sequence.push_back(parts.leaf(letter, 1));
  parts.fold(sequence, loosely);
  return sequence;
}

std::string unfolded(const Folding& parts, const std::vector<uint32_t>& sequence) {
  std::string letters;
  for (const uint32_t number : sequence)
    for (int64_t iteration = 0; iteration < parts[number].most; ++iteration)
      letters += parts[number].body.empty() ? std::string(1, static_cast<char>(parts[number].symbol))
                                            : unfolded(parts, parts[number].body);
  return letters;
}

TEST(Folding, FindsNestedLoopsAndThoseWhoseCountsVary) {
  Folding parts;
  EXPECT_EQ(parts.size_of(folded(parts, "xababcababcababcy")), 7);  // x, 3 (2 (a, b), c), y
  const auto loose = folded(parts, "aabaaaabaaab", true);
  ASSERT_EQ(loose.size(), 1);
  EXPECT_EQ(parts[loose[0]].most, 3);
  EXPECT_EQ(parts[parts[loose[0]].body[0]].fewest, 2);
  EXPECT_EQ(parts[parts[loose[0]].body[0]].most, 4);
}

TEST(Folding, LosesNothingAndLeavesNoRepeat) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::string letters;
    while (letters.size() < 60)
      letters += random() % 4 == 0 && !letters.empty() ? letters.substr(random() % letters.size())
                                                       : std::string(1, "abc"[random() % 3]);
    Folding parts;
    const auto sequence = folded(parts, letters);
    ASSERT_EQ(unfolded(parts, sequence), letters);
    for (auto first = sequence.begin(); first != sequence.end(); ++first)
      for (ptrdiff_t period = 1; 2 * period <= sequence.end() - first; ++period)
        ASSERT_FALSE(std::equal(first, first + period, first + period)) << letters;
  }
}

}  // namespace
}  // namespace rankscope::test
