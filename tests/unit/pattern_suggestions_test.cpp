// A suggested pattern parses, and finds the messages that it was made from.

#include <gmock/gmock.h>

#include <random>

#include "features/patterns/tables.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::patterns {
namespace {

using namespace test;
using testing::HasSubstr;
using testing::Not;

/// Messages that follow one another in time.
struct Program {
  explicit Program(int ranks) : builder(ranks) {}

  void send(int from, int to, const std::string& site = "a.c:1", int tag = 0) {
    builder.rank(from).at(site, caller).send(now += 1ms, {.to = to, .tag = tag});
  }
  void recv(int from, int to, int tag = 0) {
    now += 1ms;
    builder.rank(to).recv(now, now, {.from = from, .tag = tag});
  }
  void message(int from, int to, const std::string& site = "a.c:1", int tag = 0) {
    send(from, to, site, tag);
    recv(from, to, tag);
  }

  /// What is suggested when nothing is explained. Checks that each finds its own messages again.
  std::vector<Suggestion> suggestions(uint32_t gap = SearchOptions{}.gap) {
    const Trace trace = builder.build();
    const EventGraph graph(trace);
    const auto made = suggest_patterns(graph, search(graph, {}));
    for (const Suggestion& suggestion : made) {
      Library library;
      library.add("kept.pattern", suggestion.source);
      SearchOptions options;
      options.own.push_back(parse_wanted(library, suggestion.name, "--only"));
      options.gap = gap;
      const Matches found = search(graph, options);
      const auto is_whole = [&](InstanceId owner) {
        return owner.exists() && !found.instances[owner].broken;
      };
      EXPECT_EQ(std::ranges::count_if(found.owners, is_whole), suggestion.messages) << suggestion.source;
    }
    return made;
  }

  TraceBuilder builder;
  Moment now = 0ms;
  std::string caller = "solve";
};

TEST(PatternSuggestions, RanksThatActAlikeShareTheirLines) {
  Program program(7);
  for (int iteration = 0; iteration < 5; ++iteration) {
    for (int rank = 0; rank < 7; ++rank) program.send(rank, (rank + 1) % 7, "a.c:1", 3);
    for (int rank = 0; rank < 7; ++rank) program.send(rank, (rank + 5) % 7, "a.c:2", 4);
    for (int rank = 0; rank < 7; ++rank) program.recv((rank + 6) % 7, rank, 3);
    for (int rank = 0; rank < 7; ++rank) program.recv((rank + 2) % 7, rank, 4);
  }
  const auto made = program.suggestions();
  ASSERT_EQ(made.size(), 1);
  EXPECT_EQ(made[0].messages, 70);
  EXPECT_EQ(made[0].source,
            "# Seen 5 times on ranks 0-6, sent from a.c:1.\n"
            "pattern solve_1 {\n"
            "  require size == 7\n"
            "  send to (me + 1) % size tag 3 bytes 8\n"
            "  send to (me - 2) % size tag 4 bytes 8\n"
            "  recv from (me - 1) % size tag 3\n"
            "  recv from (me + 2) % size tag 4\n"
            "}\n");
}

TEST(PatternSuggestions, AnOrderThatVariesIsFree) {
  Program program(6);
  program.caller = "ns::operator()(int)";
  for (int iteration = 0; iteration < 4; ++iteration)
    for (int other = 0; other < 3; ++other) program.message(1, 3 + (other + iteration) % 3);
  const auto made = program.suggestions();
  ASSERT_EQ(made.size(), 1);
  EXPECT_EQ(made[0].ranks, (std::vector{1, 3, 4, 5}));
  EXPECT_THAT(made[0].source, HasSubstr("require size == 4"));
  EXPECT_THAT(made[0].source, HasSubstr("any order"));
}

TEST(PatternSuggestions, TwoLoopsOfOneFunctionStayApart) {
  Program program(3);
  for (int iteration = 0; iteration < 4; ++iteration) program.message(0, 1, "a.c:1", 1);
  for (int iteration = 0; iteration < 4; ++iteration)
    for (int to : {1, 2}) program.message(0, to, "a.c:9", 2);
  const auto made = program.suggestions();
  ASSERT_EQ(made.size(), 2);
  EXPECT_EQ(made[0].messages, 8);
  EXPECT_EQ(made[1].messages, 4);
}

TEST(PatternSuggestions, OneLostMessageDoesNotHideALoop) {
  Program program(4);
  for (int iteration = 0; iteration < 10; ++iteration)
    for (int to : {1, 2, 3})
      if (iteration != 4 || to != 2) program.message(0, to);
  const auto made = program.suggestions();
  ASSERT_EQ(made.size(), 1);
  EXPECT_EQ(made[0].repeats, 9);
}

TEST(PatternSuggestions, SaysWhenTheGapMustBeWider) {
  Program program(3);
  for (int iteration = 0; iteration < 3; ++iteration) {
    program.message(0, 1);
    for (int step = 0; step < 12; ++step) {
      program.now += 1ms;
      for (int rank = 0; rank < 3; ++rank) program.builder.rank(rank).barrier(program.now, program.now);
    }
    program.message(0, 2);
  }
  const auto made = program.suggestions(12);
  ASSERT_EQ(made.size(), 1);
  EXPECT_THAT(made[0].source, HasSubstr("--gap 12"));
}

TEST(PatternSuggestions, ARankMayWriteToItself) {
  Program program(2);
  for (int iteration = 0; iteration < 3; ++iteration)
    for (int to : {0, 1}) program.message(0, to);
  EXPECT_EQ(program.suggestions().size(), 1);
}

TEST(PatternSuggestions, TwiceIsNoPattern) {
  Program program(2);
  for (int iteration = 0; iteration < 2; ++iteration) program.message(0, 1);
  EXPECT_TRUE(program.suggestions().empty());
}

TEST(PatternSuggestions, RandomLoopsAreFoundAgain) {
  std::mt19937 random(7);
  for (int round = 0; round < 40; ++round) {
    const int size = 2 + random() % 6, iterations = 3 + random() % 4, length = 1 + random() % 8;
    std::vector<std::pair<int, int>> body;
    for (int line = 0; line < length; ++line) {
      const int from = random() % size;
      body.emplace_back(from, (from + 1 + random() % (size - 1)) % size);
    }
    Program program(size);
    for (int iteration = 0; iteration < iterations; ++iteration)
      for (int line = 0; line < length; ++line)
        program.message(body[line].first, body[line].second, "a.c:" + std::to_string(line + 1), line % 2);
    const auto made = program.suggestions();
    ASSERT_EQ(made.size(), 1) << round;
    EXPECT_EQ(made[0].messages, iterations * length);
    EXPECT_THAT(made[0].source, Not(HasSubstr("any order")));
  }
}

}  // namespace
}  // namespace rankscope::patterns
