// Recipes: their text, each transform, and the search for cycles and for the warm-up.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"
#include "support/property.hpp"
#include "support/scratch.hpp"

namespace rankscope::sequences {
namespace {

using test::pick;
using testing::HasSubstr;

constexpr Time tick = 1'000'000'000;

/// One letter a second for each of the entities p0, p1 and so on; '.' is a gap.
Sequences lettered(const std::vector<std::string>& rows) {
  Sequences run;
  for (char letter = 'A'; letter <= 'Z'; ++letter) run.states.push_back({{letter}});
  for (const std::string& row : rows) {
    Sequence sequence{fmt::format("p{}", run.entities.size())};
    for (const char letter : row) {
      sequence.add(sequence.end, letter == '.' ? StateId() : StateId(letter - 'A'));
      sequence.end += tick;
    }
    run.entities.push_back(std::move(sequence));
  }
  return run;
}

Sequences cooked(std::string_view text, Sequences run) {
  Notes notes;
  return apply(parse_recipe("r", text), std::move(run), notes);
}

/// "ENTITY@BEGIN STATE:SECONDS ...;" for each entity.
std::string spelled(const Sequences& run) {
  std::string text;
  for (const Sequence& sequence : run.entities) {
    text += fmt::format("{}@{:g}", sequence.entity, seconds(sequence.visits[0].begin));
    for (size_t i = 0; i < sequence.visits.size(); ++i) {
      const StateId state = sequence.visits[i].state;
      text += fmt::format(" {}:{:g}", state.exists() ? run.states[state].name : ".",
                          seconds(sequence.holding(i)));
    }
    text += ';';
  }
  return text;
}

std::string after(std::string_view text, const std::vector<std::string>& rows) {
  return spelled(cooked(text, lettered(rows)));
}

std::string refusal_of(std::string_view text, const std::vector<std::string>& rows = {"ABC"}) {
  try {
    return "accepted: " + after(text, rows);
  } catch (const Error& error) {
    return error.what();
  }
}

/// Pieces drawn evenly; one of a single letter never follows itself.
std::string drawn_pieces(unsigned seed, const std::vector<std::string>& pieces, size_t length) {
  std::mt19937 random(seed);
  std::string row;
  while (row.size() < length)
    if (const std::string& piece = pieces[random() % pieces.size()]; !row.ends_with(piece[0])) row += piece;
  return row;
}

std::string composites_found(const std::vector<std::string>& rows) {
  std::string names;
  for (const State& state : cooked("aggregate auto", lettered(rows)).states)
    if (!state.cycle.empty()) names += state.name + ";";
  return names;
}

TEST(Recipe, ClipsByTimeShareAndEvent) {
  EXPECT_EQ(after("clip from=1.5s to=4s", {"AABBCC", "A"}), "p0@1.5 A:0.5 B:2;");
  EXPECT_EQ(after("clip from=50%", {"AABBCCDD"}), "p0@4 C:2 D:2;");
  EXPECT_EQ(after("clip events=2-3", {"AABBCD", "A.B"}), "p0@2 B:2 C:1;p1@2 B:1;");
  EXPECT_THAT(refusal_of("clip from=3s"), HasSubstr("r:1: nothing lies in"));
}

TEST(Recipe, KeepsAndMerges) {
  EXPECT_EQ(after("keep entities=*1 states=A", {"AB", "ABCA"}), "p1@0 A:1 other:2 A:1;");
  EXPECT_EQ(after("merge \"x, y\"=A,B", {"ABCA.B"}), "p0@0 x, y:2 C:1 x, y:1 .:1 x, y:1;");
  EXPECT_EQ(after("merge C=A", {"ACB"}), "p0@0 C:2 B:1;");
}

TEST(Recipe, CombinesSimultaneousChangesIntoOneTransition) {
  EXPECT_EQ(after("combine whole", {"AAB.A", "BBA"}), "program@0 A|B:2 B|A:1 .:1 A|-:1;");
  EXPECT_EQ(after("combine counts", {"AABB", "BBABA"}), "program@0 1 A, 1 B:3 2 B:1 1 A:1;");
  EXPECT_EQ(after("combine whole entities=p1,p2 as=pair", {"C", "AB", "A"}), "p0@0 C:1;pair@0 A|A:1 B|-:1;");
}

TEST(Recipe, RefusesAWholeStateThatExplodes) {
  std::vector<std::string> rows(20);
  for (unsigned i = 0; i < rows.size(); ++i) rows[i] = drawn_pieces(i, {"A", "B", "C"}, 11'000);
  EXPECT_THAT(refusal_of("combine whole", rows),
              HasSubstr("more than 10,000 states together; use 'combine counts'"));
}

TEST(Recipe, EachRepetitionOfACompositeStaysOneVisit) {
  const Sequences run = cooked("aggregate T=A,B,A,C\nmerge Z=X,Y", lettered({"ABABBACABACCCXYAB.AC"}));
  EXPECT_EQ(spelled(run), "p0@0 A:1 B:1 T:5 T:6 Z:2 A:1 B:1 .:1 A:1 C:1;");
  EXPECT_EQ(run.states.back().cycle, (decltype(State::cycle){{"A", 1}, {"B", 1.5}, {"A", 1}, {"C", 2}}));
}

TEST(Recipe, FiltersFoldIntoTheVisitBefore) {
  EXPECT_EQ(after("filter brief=2s", {"XAABAACC.BDD.E"}), "p0@0 A:6 C:2 .:1 D:3 .:1 E:1;");
  EXPECT_EQ(after("filter rare=15%", {"AAAABCCCCC"}), "p0@0 A:5 C:5;");
  EXPECT_EQ(after("filter visits=2", {"ABCAB"}), "p0@0 A:1 B:2 A:1 B:1;");
  EXPECT_EQ(after("filter states=B", {"ABAC"}), "p0@0 A:3 C:1;");
  EXPECT_THAT(refusal_of("filter brief=1h"), HasSubstr("leaves no visit"));
}

TEST(Recipe, AMissingNameIsANoteWhileOthersOccur) {
  Notes notes;
  EXPECT_EQ(spelled(apply(parse_recipe("r", "merge M=A,Q"), lettered({"AB"}), notes)), "p0@0 M:1 B:1;");
  EXPECT_THAT(notes.at(0), HasSubstr("r:1: this run has no state 'Q'"));
  EXPECT_EQ(refusal_of("merge busy=A\nfilter states=bussy"),
            "r:2: this run has no state 'bussy'; did you mean 'busy'?");
}

TEST(Recipe, ErrorsNameTheLineAndTheNearestWord) {
  EXPECT_EQ(refusal_of("# a\r\n\r\nfliter rare=1%"),
            "r:3: unknown transform 'fliter'; did you mean 'filter'?");
  EXPECT_THAT(refusal_of("filter breif=1ms"), HasSubstr("did you mean 'brief'?"));
  EXPECT_THAT(refusal_of("combine count"), HasSubstr("did you mean 'counts'?"));
  EXPECT_THAT(refusal_of("clip from=warmpu"), HasSubstr("did you mean 'warmup'?"));
  EXPECT_THAT(refusal_of("filter rare=0.5"), HasSubstr("is not a share"));
  EXPECT_THAT(refusal_of("keep states=v=A"), HasSubstr("put double quotes"));
  EXPECT_THAT(refusal_of("keep states=\"A"), HasSubstr("not closed"));
  EXPECT_THAT(refusal_of("recipe 2\nshuffle"), HasSubstr("r:1: this recipe has version 2"));
}

TEST(Recipe, ReadsAsPeopleSaveIt) {
  EXPECT_EQ(
      recipe_text(parse_recipe("r", "\ufeffRecipe 1\r\n\tMERGE New = A , \"B\" # c\rFilter Brief=1 ms ")),
      "recipe 1\nmerge New=A,B\nfilter brief=1ms\n");
}

TEST(Recipe, Version1StillApplies) {
  Sequences run = lettered({"AABCDDABCDDAAAAAAAAA", "AAAABDAAAAAAAAAAAAAA", "AAAA", "B"});
  run.states = {{"think"}, {"left"}, {"right"}, {"eat"}};
  run.entities[2].entity = "the waiter";
  run.entities[3].entity = "cook";
  EXPECT_EQ(spelled(cooked(MappedFile(test::fixture("v1/table.recipe")).text(), std::move(run))),
            "table@1 2 think:1 1 meal, 1 think:2 2 meal:2 2 think:1;the waiter@1 think:3;");
}

TEST(Recipe, AnyNameSurvivesTheText) {
  test::check_property(200, [] {
    constexpr std::string_view letters = "a ,=\"\\#\n\r\tn*";
    std::vector<std::string> names(3);
    for (std::string& name : names)
      for (int i = pick(1, 4); i > 0; --i) name += letters[pick(0, letters.size() - 1)];
    const Recipe recipe = {{"merge", {{names[0], recipe_word(names[1]) + "," + recipe_word(names[2])}}}};
    const Transform read = parse_recipe("r", recipe_text(recipe)).at(0);
    RC_ASSERT(read.arguments.at(0).first == names[0]);
    RC_ASSERT(listed_names(read, read.arguments[0].second) == (std::vector{names[1], names[2]}));
  });
}

TEST(Recipe, TimeIsConservedAndOnlyCompositesRepeat) {
  test::check_property(100, [] {
    const std::vector<std::string> lines = {"filter brief=2s", "filter rare=10%", "filter visits=2",
                                            "aggregate auto",  "merge M=A,B",     "keep states=C,T,M",
                                            "aggregate T=C,D"};
    const std::string row = drawn_pieces(pick(0, 9999), {"A", "BB", "CDD", "CCD", "EFG", "."}, 300);
    std::string text;
    for (auto line = lines.rbegin(); line != lines.rend(); ++line)
      if (pick(0, 1) == 1 && !(line->starts_with("merge") && text.find("keep") != text.npos))
        text += *line + "\n";
    const Sequences run = cooked(text, lettered({row + "C"}));
    const std::vector<Time> times = time_by_state(run);
    RC_ASSERT(std::accumulate(times.begin(), times.end(), Time{}) ==
              (std::ssize(row) + 1 - std::ranges::count(row, '.')) * tick);
    const Column<Visit>& visits = run.entities[0].visits;
    for (size_t i = 1; i < visits.size(); ++i)
      if (visits[i].state == visits[i - 1].state) RC_ASSERT(!run.states.at(visits[i].state).cycle.empty());
  });
}

TEST(Recipe, APlantedCycleBecomesOneCompositeAndChanceNone) {
  test::check_property(30, [] {
    const auto found = [&](std::vector<std::string> pieces) {
      pieces.insert(pieces.end(), {"X", "Y", "Z"});
      return composites_found({drawn_pieces(pick(0, 9999), pieces, pick(500, 5000))});
    };
    RC_ASSERT(found({}) == "");
    RC_ASSERT(found({"U", "V", "W"}) == "");
    RC_ASSERT(found({"ABC"}) == "A>B>C;");
    RC_ASSERT(found({"ABAC"}) == "A>B>A>C;");
    RC_ASSERT(found({"ABABC"}) == "A>B>A>B>C;");
    RC_ASSERT(found({"WABC", "W"}) == "A>B>C;");
    RC_ASSERT(found({"ABAC", "A"}) == "A>B>A>C;");
    RC_ASSERT(found({"ABC", "ABC", "ABC", "DE"}) == "A>B>C;D>E;");
    RC_ASSERT(found(std::vector<std::string>(40, "ABAC")).starts_with("A>B>A>C;"));
  });
}

TEST(Recipe, AStarIsNoCycle) { EXPECT_EQ(composites_found({drawn_pieces(1, {"AB", "AC", "AD"}, 3000)}), ""); }

TEST(Recipe, APureCycleIsOneStateWithAVisitForEachRepetition) {
  for (const std::string repetition : {"AB", "CAB", "ABAC", "ABABAC", "ABCDEFGHIJ"}) {
    const Sequences run =
        cooked("aggregate auto", lettered({drawn_pieces(1, {repetition}, 1000 * repetition.size())}));
    ASSERT_EQ(run.states.size(), 1) << repetition;
    EXPECT_EQ(run.states[0].cycle.size(), repetition.size());
    EXPECT_EQ(run.entities[0].visits.size(), 1000);
  }
}

TEST(Recipe, FindsAPlantedWarmUpAndNoneInASteadyRun) {
  test::check_property(30, [] {
    const std::string steady = drawn_pieces(pick(0, 9999), {"A", "BB", "CCC"}, 8000);
    const std::string start = drawn_pieces(pick(0, 9999), {"AAAAAAAA", "B", "C"}, pick(500, 3000));
    RC_ASSERT(!suggest_warm_up(lettered({steady})).has_value());
    const double found = seconds(suggest_warm_up(lettered({start + steady})).value_or(0));
    RC_ASSERT(std::abs(found - static_cast<double>(start.size())) < 400);
    RC_ASSERT(seconds(time_covered(cooked("clip from=warmup", lettered({start + steady}))).first) == found);
  });
}

}  // namespace
}  // namespace rankscope::sequences
