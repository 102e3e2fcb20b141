// Names and breaks follow the lines of a program, as its author would read them.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "support/answer.hpp"
#include "support/scratch.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

/// Steps that all ranks take together, each from a line of `steps.c`. A peer below 0 is nobody.
class Steps {
 public:
  using Peer = std::function<int(int me)>;

  explicit Steps(int ranks) : builder(ranks), ranks_(ranks) {}

  /// All send, and then all receive.
  void shift(int line, const Peer& to, int tag = 0) {
    for (int me = 0; me < ranks_; ++me) send(line, me, to(me), tag);
    for (int me = 0; me < ranks_; ++me) receive(me, to(me), tag);
  }

  void send(int line, int from, int to, int tag = 0) {
    if (to >= 0) at(from, line).send(now += 1ms, {.to = to, .tag = tag, .bytes = 64});
  }

  void receive(int from, int to, int tag = 0) {
    now += 1ms;
    if (to >= 0) at(to, 99).recv(now, now, {.from = from, .tag = tag, .bytes = 64});
  }

  void collective(const std::string& function, OpKind kind) {
    now += 1ms;
    for (int me = 0; me < ranks_; ++me) at(me, 98).operation(now, now, function, kind, {});
  }

  RankScript& at(int rank, int line) {
    return builder.rank(rank).at("src/steps.c:" + std::to_string(line),
                                 "app::step_" + std::to_string(line) + "(int)");
  }

  TraceBuilder builder;
  Moment now = 0ms;

 private:
  int ranks_;
};

/// Whole instances, by pattern.
std::map<std::string, int64_t> counts_of(const Answer& answer) {
  std::map<std::string, int64_t> counts;
  const auto names = answer.column("instances", "pattern"), repeats = answer.column("instances", "repeats");
  for (size_t row = 0; row < names.size(); ++row)
    counts[std::get<std::string>(names[row].value)] += std::get<int64_t>(repeats[row].value);
  return counts;
}

Answer with_file(const Trace& trace, const std::string& text, Options options = {}) {
  const Scratch scratch;
  write_file(scratch.path() / "own.pattern", text);
  options.push_back({"file", scratch.path() / "own.pattern"});
  return {trace, "patterns", options};
}

int mirror(int me) { return me % 4 * 4 + me / 4; }

/// On 4×4 ranks, 12 times: a sum over each row, a transpose, and two more sums. `partner` gives the transpose
/// of an iteration.
Trace conjugate_gradient(const std::function<int(int iteration, int me)>& partner) {
  Steps steps(16);
  for (int iteration = 0; iteration < 12; ++iteration) {
    for (const int bit : {1, 2}) steps.shift(1, [&](int me) { return me ^ bit; });
    steps.shift(2, [&](int me) { return partner(iteration, me); });
    for (const int line : {3, 4})
      for (const int bit : {2, 1}) steps.shift(line, [&](int me) { return me ^ bit; });
  }
  return steps.builder.build();
}

TEST(PatternLines, SumsOnLinesOfTheirOwnAreNotJoinedIntoHalos) {
  const Answer answer(conjugate_gradient([](int, int me) { return mirror(me); }), "patterns");
  EXPECT_THAT(counts_of(answer), ElementsAre(Pair("butterfly", 12 * 3 * 4), Pair("transpose", 12)));
  EXPECT_EQ(answer.count("instances", {{"pattern", "butterfly"}, {"also", "halo2d, halo1d"}}), 3 * 4);
  EXPECT_EQ(answer.count("broken"), 0);
}

TEST(PatternLines, SwappedPartnersAreNamedInTheirIterationEvenIfFirstOrLast) {
  const std::map<int, int> wrong{{1, 8}, {8, 1}, {2, 4}, {4, 2}};
  for (const int when : {0, 5, 11}) {
    const Trace trace = conjugate_gradient([&](int iteration, int me) {
      return iteration == when && wrong.contains(me) ? wrong.at(me) : mirror(me);
    });
    for (const Options& options : {Options{}, Options{{"expect", "transpose"}}}) {
      const Answer answer(trace, "patterns", options);
      EXPECT_EQ(answer.report().check_failed, !options.empty());
      EXPECT_EQ(answer.number("summary", "broken"), 1);
      ASSERT_EQ(answer.count("broken"), 4);
      for (const auto& [source, destination] : wrong)
        EXPECT_EQ(answer.number("broken", "occurrence",
                                {{"source", source},
                                 {"destination", destination},
                                 {"intended", mirror(source)},
                                 {"site", "src/steps.c:2"}}),
                  when + 1);
    }
  }
}

TEST(PatternLines, AnExpectedPatternKeepsItsMessagesFromALargerOne) {
  const std::string file = R"(
    pattern sum_and_transpose { for bit in 1, 2 { send to me ^ bit; recv from me ^ bit }; use mirrored }
    pattern mirrored { require size == 16; let other = me % 4 * 4 + me / 4; send to other; recv from other })";
  const Trace trace = conjugate_gradient([](int, int me) { return mirror(me); });
  const Answer answer = with_file(trace, file, {{"expect", "mirrored"}});
  EXPECT_FALSE(answer.report().check_failed);
  EXPECT_EQ(answer.count("broken"), 0);
  EXPECT_FALSE(with_file(trace, file, {{"expect", "mirrored"}, {"expect", "sum_and_transpose"}})
                   .report()
                   .check_failed);
}

/// On 2 rows of `width`, 6 times: a halo exchange with a line for each direction, 10 planes swept down and 10
/// up. In the first step, rank 0 does not send along its row in plane `dropped`.
Trace sweeps(int width, int dropped = -1) {
  const int size = 2 * width;
  const auto along = [=](int side) {
    return [=](int me) { return me % width + side >= 0 && me % width + side < width ? me + side : -1; };
  };
  const auto across = [=](int side) {
    return [=](int me) { return me + side * width < size ? me + side * width : -1; };
  };
  Steps steps(size);
  for (int step = 0; step < 6; ++step) {
    for (const int side : {1, -1}) steps.shift(2 + side, along(side));
    for (const int side : {1, -1}) steps.shift(5 + side, across(side));
    for (const int side : {1, -1})
      for (int plane = 0; plane < 10; ++plane)
        for (int turn = 0; turn < size; ++turn) {
          const int me = side > 0 ? turn : size - 1 - turn;
          const auto is_lost = [&](int source) {
            return step == 0 && side > 0 && plane == dropped && source == 0;
          };
          if (const int from = along(-side)(me); from >= 0 && !is_lost(from)) steps.receive(from, me);
          if (const int from = across(-side)(me); from >= 0) steps.receive(from, me);
          if (!is_lost(me)) steps.send(12 + side, me, along(side)(me));
          steps.send(15 + side, me, across(side)(me));
        }
  }
  return steps.builder.build();
}

TEST(PatternLines, SweepsAndHalosOnTheSamePairsStayApart) {
  for (const int width : {2, 4})
    for (const Options& options : {Options{}, Options{{"expect", "halo2d"}}, Options{{"gap", "1000"}}}) {
      const Answer answer(sweeps(width), "patterns", options);
      EXPECT_THAT(counts_of(answer), ElementsAre(Pair("halo2d", 6), Pair("wavefront", 6 * 20))) << width;
      EXPECT_THAT(answer.report().findings, IsEmpty());
    }
}

TEST(PatternLines, AMessageLostInASweepIsBlamedOnItsOwnPairAndLine) {
  for (const int plane : {0, 4, 9}) {
    const Answer answer(sweeps(4, plane), "patterns");
    ASSERT_EQ(answer.count("broken"), 1);
    EXPECT_EQ(
        answer.number("broken", "occurrence",
                      {{"kind", "missing"}, {"source", 0}, {"destination", 1}, {"site", "src/steps.c:13"}}),
        plane + 1);
  }
}

TEST(PatternLines, ARepeatTakesWholeSweepsAtAnyGap) {
  const std::string file = R"(pattern both_ways {
    grid 2 open
    repeat { recv from along(1, -1); recv from along(0, -1); send to along(1, 1); send to along(0, 1) }
    repeat { recv from along(1, 1); recv from along(0, 1); send to along(1, -1); send to along(0, -1) } })";
  for (const char* gap : {"0", "8", "100", "10000"})
    EXPECT_THAT(counts_of(with_file(sweeps(4), file, {{"gap", gap}})),
                ElementsAre(Pair("both_ways", 6), Pair("halo2d", 6)))
        << gap;
}

TEST(PatternLines, CoarseLevelsOfAGridAreHalosOnFewerRanks) {
  Steps steps(24);  // 6 rows of 4
  const auto halo = [&](int stride) {
    for (const int side : {1, -1})
      steps.shift(2 + side,
                  [=](int me) { return me / 4 % stride == 0 ? (me + 24 + 4 * stride * side) % 24 : -1; });
    for (const int side : {1, -1})
      steps.shift(5 + side,
                  [=](int me) { return me / 4 % stride == 0 ? me / 4 * 4 + (me + 4 + side) % 4 : -1; });
  };
  for (int cycle = 0; cycle < 4; ++cycle)
    for (const int stride : {1, 1, 1, 2, 1, 1}) halo(stride);
  const Trace trace = steps.builder.build();
  EXPECT_THAT(counts_of(Answer(trace, "patterns", {{"expect", "halo2d"}})), ElementsAre(Pair("halo2d", 24)));
  const Answer answer(trace, "patterns");
  EXPECT_THAT(counts_of(answer), ElementsAre(Pair("halo2d", 24)));
  EXPECT_EQ(answer.number("summary", "share"), 1);
  EXPECT_THAT(answer.report().findings, IsEmpty());
}

TEST(PatternLines, OneRoutineMayServeSeveralExchangesByTag) {
  Steps steps(9);
  const auto exchange = [&](int tag, const std::vector<std::pair<int, int>>& directions) {
    for (const bool sends : {true, false})
      for (const auto& [down, right] : directions)
        for (int me = 0; me < 9; ++me) {
          const int row = me / 3 + down, column = me % 3 + right;
          if (std::min(row, column) < 0 || std::max(row, column) > 2) continue;
          if (sends) steps.send(20 + 3 * down + right, me, 3 * row + column, tag);
          if (!sends) steps.receive(me, 3 * row + column, tag);
        }
  };
  for (int step = 0; step < 6; ++step) {
    exchange(1, {{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {-1, 1}, {1, -1}, {1, 1}});
    exchange(2, {{-1, 0}, {0, -1}, {-1, -1}, {-1, 1}});
    exchange(3, {{-1, 0}, {1, 0}, {0, -1}, {0, 1}});
  }
  const Trace trace = steps.builder.build();
  EXPECT_THAT(counts_of(Answer(trace, "patterns")), ElementsAre(Pair("half_halo", 6), Pair("halo2d", 12)));
  EXPECT_THAT(counts_of(Answer(trace, "patterns", {{"only", "halo2d(neighbours=all)"}})),
              ElementsAre(Pair("halo2d", 6)));
}

TEST(PatternLines, ALossIsFoundWhereTheTagCountsTheIterations) {
  Steps steps(5);
  for (int step = 0; step < 8; ++step)
    steps.shift(1, [=](int me) { return step == 2 && me == 3 ? -1 : (me + 1) % 5; }, step);
  const Answer answer(steps.builder.build(), "patterns");
  ASSERT_EQ(answer.count("broken"), 1);
  EXPECT_EQ(answer.number("broken", "occurrence", {{"kind", "missing"}, {"source", 3}}), 3);
}

TEST(PatternLines, AMessageThatARankOwesItselfIsBlamedOnItsOwnLine) {
  Steps steps(4);
  for (int outer = 0; outer < 5; ++outer)
    for (int inner = 0; inner < 4; ++inner)
      steps.shift(inner < 3 ? 1 : 2,
                  [=](int me) { return outer == 1 && inner == 0 && me == 0 ? 3 : me % 2 * 2 + me / 2; });
  const Answer answer(steps.builder.build(), "patterns");
  ASSERT_EQ(answer.count("broken"), 1);
  EXPECT_EQ(
      answer.number("broken", "occurrence", {{"destination", 3}, {"intended", 0}, {"site", "src/steps.c:1"}}),
      4);
}

TEST(PatternLines, AnExpectedPatternIsNotBrokenByALineThatSendsMuchElse) {
  Steps steps(6);
  std::mt19937 random(5);
  for (int step = 0; step < 40; ++step) {
    for (const int side : {1, 5}) steps.shift(1, [=](int me) { return (me + side) % 6; });
    const int idle = step % 4 == 0 ? 0 : 1 + static_cast<int>(random() % 4);
    for (const int side : {1, 5}) steps.shift(2, [=](int me) { return me < idle ? -1 : (me + side) % 6; });
    steps.collective("MPI_Barrier", OpKind::barrier);
  }
  EXPECT_FALSE(
      Answer(steps.builder.build(), "patterns", {{"expect", "halo1d(size=6)"}}).report().check_failed);
}

TEST(PatternLines, RingsInRandomOrdersAreRingsAndNoBreaks) {
  Steps steps(8);
  std::mt19937 random(3);
  std::vector<int> order(8);
  std::iota(order.begin(), order.end(), 0);
  for (int round = 0; round < 20; ++round) {
    for (int last = 7; last > 0; --last) std::swap(order[last], order[random() % (last + 1)]);
    steps.collective("MPI_Barrier", OpKind::barrier);
    for (int turn = 0; turn < 5; ++turn)
      steps.shift(1, [&](int me) { return order[(std::ranges::find(order, me) - order.begin() + 1) % 8]; });
  }
  const Answer answer(steps.builder.build(), "patterns");
  EXPECT_THAT(counts_of(answer), ElementsAre(Pair("ring", 100)));
  EXPECT_THAT(answer.report().findings, IsEmpty());
}

TEST(PatternLines, SizesThatGoBeforeTheDataAreAHaloOfTheirOwn) {
  Steps steps(4);  // a periodic 2×2 grid, so each rank has the same neighbour on both sides
  for (int step = 0; step < 40; ++step) {
    const std::vector<int> lines = step % 10 == 0 ? std::vector{1, 2} : std::vector{2};
    for (const bool sends : {true, false})
      for (int me = 0; me < 4; ++me)
        for (const int bit : {1, 1, 2, 2})
          for (const int line : lines) {
            if (sends) steps.send(line, me, me ^ bit);
            if (!sends) steps.receive(me ^ bit, me);
          }
    steps.collective("MPI_Barrier", OpKind::barrier);
  }
  const Answer answer(steps.builder.build(), "patterns");
  EXPECT_THAT(counts_of(answer), ElementsAre(Pair("halo2d", 40 + 4)));
  EXPECT_EQ(answer.number("instances", "repeats", {{"site", "src/steps.c:1"}}), 4);
}

TEST(PatternLines, TrafficToRandomPeersGetsNoNames) {
  Steps steps(6);
  std::mt19937 random(7);
  for (int step = 0; step < 200; ++step) {
    std::vector<int> peers(6);
    for (int me = 0; me < 6; ++me) peers[me] = (me + 1 + static_cast<int>(random() % 5)) % 6;
    steps.shift(1, [&](int me) { return peers[me]; });
    steps.shift(2, [](int me) { return (me + 1) % 6; });
  }
  EXPECT_THAT(counts_of(Answer(steps.builder.build(), "patterns")), ElementsAre(Pair("ring", 200)));
}

TEST(PatternLines, AnExchangeWithNoNameIsSuggestedWholeAndNotShownAsSmallerOnes) {
  const std::vector<std::pair<int, int>> borders{{0, 1}, {0, 2}, {1, 2}, {2, 3}, {1, 4}, {3, 4}, {4, 5}};
  Steps steps(6);
  for (int step = 0; step < 50; ++step) {
    for (const auto& [one, other] : borders) {
      steps.send(1, one, other);
      steps.send(1, other, one);
    }
    for (const auto& [one, other] : borders) {
      steps.receive(one, other);
      steps.receive(other, one);
    }
  }
  const Answer answer(steps.builder.build(), "patterns");
  EXPECT_THAT(counts_of(answer), IsEmpty());
  EXPECT_EQ(answer.number("suggestions", "messages", {{"repeats", 50}}), 50 * 14);
}

TEST(PatternLines, AOneOffTreeIsNoPatternWhereItsReceivesTakeAnything) {
  for (const int updates : {0, 100}) {
    Steps steps(6);
    std::mt19937 random(7);
    for (int step = 0; step < updates; ++step) {
      std::vector<int> peers(6);
      for (int me = 0; me < 6; ++me) peers[me] = (me + 1 + static_cast<int>(random() % 5)) % 6;
      steps.shift(1, [&](int me) { return peers[me]; });
    }
    steps.shift(2, [](int me) { return me == 3 ? -1 : 3; });
    EXPECT_EQ(counts_of(Answer(steps.builder.build(), "patterns"))["linear_reduction"], updates == 0 ? 1 : 0);
  }
}

/// Twenty exchanges on a ring of 20 ranks. In one of them, some ranks send nothing upwards.
size_t breaks_without(const std::set<int>& silent) {
  Steps steps(20);
  for (int step = 0; step < 20; ++step) {
    steps.shift(1, [&](int me) { return step == 7 && silent.contains(me) ? -1 : (me + 1) % 20; });
    steps.shift(1, [](int me) { return (me + 19) % 20; });
    steps.collective("MPI_Barrier", OpKind::barrier);
  }
  return Answer(steps.builder.build(), "patterns").count("broken");
}

TEST(PatternLines, ManyRanksThatLeaveOutAMessageApartFromEachOtherMeanTo) {
  EXPECT_EQ(breaks_without({0, 4, 8, 12}), 4U);
  EXPECT_EQ(breaks_without({0, 4, 8, 12, 16}), 0U);
}

TEST(PatternLines, SizesAreAWholeHaloThoughOnlySomeDataFollows) {
  Steps steps(4);  // a 2×2 grid that is periodic for the sizes, and open for the data
  for (int step = 0; step < 10; ++step)
    for (const int bit : {2, 1})
      for (const int side : {0, bit}) {
        steps.shift(1, [=](int me) { return me ^ bit; });
        steps.shift(2, [=](int me) { return (me & bit) == side ? me ^ bit : -1; });
      }
  const Answer answer(steps.builder.build(), "patterns");
  EXPECT_THAT(counts_of(answer), ElementsAre(Pair("halo2d", 20)));
  EXPECT_EQ(answer.number("instances", "messages", {{"site", "src/steps.c:1"}}), 10 * 16);
}

TEST(PatternLines, APatternMayNameTheFunctionOrLineThatSends) {
  Steps steps(3);
  for (const int line : {1, 11, 11, 1, 11}) steps.shift(line, [](int me) { return (me + 1) % 3; });
  const Trace trace = steps.builder.build();
  const auto count_at = [&](const std::string& origin) {
    return counts_of(with_file(trace, "pattern mine { require size == 3; send to (me + 1) % 3 at \"" +
                                          origin + "\"; recv from (me - 1) % 3 }"))["mine"];
  };
  for (const char* origin : {"steps.c:1", "src/steps.c:1", "step_1", "app::step_1", "app::step_1(int)"})
    EXPECT_EQ(count_at(origin), 2) << origin;
  EXPECT_EQ(count_at("step_11"), 3);
  for (const char* origin : {"teps.c:1", "step", "steps.c"}) EXPECT_EQ(count_at(origin), 0) << origin;
  EXPECT_THAT(error_of([&] { with_file(trace, "pattern mine { recv from 0 at \"f\" }"); }),
              HasSubstr("put it on the 'send'"));
}

TEST(PatternLines, PutsAndGetsAreToldApartAndALostOneIsNamed) {
  Steps steps(4);
  for (int turn = 0; turn < 6; ++turn)
    for (int me = 0; me < 4; ++me) {
      steps.now += 1ms;
      if (turn != 2 || me != 1)
        steps.at(me, 1).operation(steps.now, steps.now, "MPI_Put", OpKind::remote_access,
                                  {.to = (me + 1) % 4, .bytes = 16});
      steps.now += 1ms;
      steps.at(me, 2).operation(steps.now, steps.now, "MPI_Get", OpKind::remote_access,
                                {.to = (me + 3) % 4, .bytes = 0, .received = 8});
    }
  const Trace trace = steps.builder.build();
  const Answer answer = with_file(
      trace, "pattern mine { require size == 4; put to (me + 1) % 4 bytes 16; get from (me - 1) % 4 }");
  EXPECT_THAT(counts_of(answer), ElementsAre(Pair("mine", 5)));
  EXPECT_EQ(answer.number("instances", "bytes", {{"repeats", 3}}), 3 * 4 * (16 + 8));
  EXPECT_EQ(answer.number("broken", "occurrence", {{"kind", "missing"}, {"source", 1}, {"destination", 2}}),
            3);
  EXPECT_THAT(counts_of(with_file(trace, "pattern mine { require size == 4; get from (me + 1) % 4 }")),
              IsEmpty());
}

TEST(PatternLines, ANeighbourhoodCollectiveIsToldFromOneAmongAll) {
  Steps steps(3);
  for (int me = 0; me < 3; ++me) steps.builder.rank(me).neighbours(CommId(0), {(me + 1) % 3});
  for (int turn = 0; turn < 4; ++turn) steps.collective("MPI_Neighbor_alltoall", OpKind::neighbourhood);
  steps.collective("MPI_Alltoall", OpKind::all_to_all);
  const Trace trace = steps.builder.build();
  EXPECT_THAT(counts_of(with_file(trace, "pattern mine { neighbourhood }")), ElementsAre(Pair("mine", 4)));
  EXPECT_THAT(counts_of(with_file(trace, "pattern mine { alltoall }")), ElementsAre(Pair("mine", 5)));
}

}  // namespace
}  // namespace rankscope::test
