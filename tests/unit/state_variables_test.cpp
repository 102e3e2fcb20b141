// State variables, from tables and from a recording.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "app/commands/open_trace.hpp"
#include "base/error.hpp"
#include "engine/sequences/variables.hpp"
#include "features/common/feature.hpp"
#include "support/scratch.hpp"
#include "trace/logs/native.hpp"

namespace rankscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Trace read_state_text(std::string_view text) {
  const test::Scratch folder;
  test::replace_file(folder / "states.csv", text);
  return open_trace(folder / "states.csv", {});
}

bool is_state_text(std::string_view text) {
  try {
    return read_state_text(text).format == "states";
  } catch (const Error&) {
    return false;
  }
}

/// A line for each entity, with its states and their seconds. A gap is "-".
std::vector<std::string> spelt_variables(const Trace& trace, bool with_times = true) {
  std::vector<int> ranks;
  const auto all =
      sequences::read_variables(trace, Selection(trace), sequences::state_variables(trace), ranks);
  std::vector<std::string> lines;
  for (const sequences::Sequence& sequence : all.entities) {
    std::string& line = lines.emplace_back(sequence.entity + ":");
    for (size_t index = 0; index < sequence.visits.size(); ++index) {
      const sequences::StateId state = sequence.visits[index].state;
      line += " " + (state.exists() ? all.states[state].name : "-");
      if (with_times) line += fmt::format(" {:g}", seconds(sequence.holding(index)));
    }
  }
  return lines;
}

TEST(StateTable, EntitiesComeInNaturalOrderAndLastToTheEnd) {
  EXPECT_THAT(spelt_variables(open_trace(test::fixture("states/small.csv"), {})),
              ElementsAre("worker 2: busy 2 idle 0.5 busy 2 idle 0", "worker 10: idle 1.5 busy 2.5 idle 1"));
}

TEST(StateTable, SortsRowsMergesRepeatsAndKeepsGaps) {
  const Trace trace = read_state_text("time,entity,state\n13,x,\n10,x,a\n11,x,a\n15,x,b\n16,x,\n19,y,a\n");
  EXPECT_THAT(spelt_variables(trace), ElementsAre("x: a 3 - 2 b 1", "y: a 0"));
  EXPECT_EQ(seconds(trace.duration), 9);
}

TEST(StateTable, ReadsSynonymsUnitsAndVariables) {
  EXPECT_THAT(spelt_variables(read_state_text("A title\nValue;Rank;Thread;Variable;Timestamp (ms)\n"
                                              "on;0;1;lamp;0\nopen;0;1;door;0,5\noff;0;1;lamp;2\n")),
              ElementsAre("rank 0 thread 1/door: door=open 0.0015",
                          "rank 0 thread 1/lamp: lamp=on 0.002 lamp=off 0"));
}

TEST(StateTable, NeedsNoHeaderWhereTheColumnsAreClear) {
  EXPECT_THAT(spelt_variables(read_state_text("0,7,a\n2,7,b\n")), ElementsAre("7: a 2 b 0"));
  EXPECT_FALSE(is_state_text("0,7,1\n2,7,2\n"));
  EXPECT_FALSE(is_state_text("0,Enter,main\n2,Leave,main\n"));
}

TEST(StateTable, ANoBreakSpaceIsASpace) {
  EXPECT_THAT(spelt_variables(read_state_text("0,x 1,a\n2,x\u00a01,b\n")), ElementsAre("x 1: a 2 b 0"));
}

TEST(StateTable, LeavesOtherTablesAlone) {
  EXPECT_FALSE(is_state_text("Time (s),Event Type,Name,State\n0,Enter,main,ok\n"));
  EXPECT_FALSE(is_state_text(read_if_possible(test::fixture("csv/small.csv"))));
  EXPECT_FALSE(is_state_text(read_if_possible(test::fixture("loads/elements.csv"))));
}

TEST(StateTable, NamesWhatItCannotRead) {
  EXPECT_THAT(read_state_text("time,entity,state\n0,x,a\nsoon,x,b\n").warnings,
              ElementsAre(HasSubstr("line 3")));
  EXPECT_FALSE(read_state_text("time,entity,state\n0,x,a\n1,x").complete);
  EXPECT_THROW(read_state_text("time (weeks),entity,state\n0,x,a\n"), Error);
  EXPECT_THROW(read_state_text("time,entity,state\n"), Error);
}

TEST(StateVariables, APauseIsAGapAfterWhichTheLastStateGoesOn) {
  Trace trace = read_state_text("time,entity,state\n0,x,a\n2,x,b\n3,x,c\n7,x,d\n");
  trace.ranks[0].pauses.push_back({1'000'000'000, 5'000'000'000});
  EXPECT_THAT(spelt_variables(trace), ElementsAre("x: a 1 - 4 c 2 d 0"));
}

// The case "threads" of tests/e2e/programs/states.c made it.
TEST(StateVariables, AVersion1RecordingCanBeRead) {
  EXPECT_THAT(
      spelt_variables(read_native(test::fixture("v1/states"), {}, of_all_features(&Feature::streams)), false),
      ElementsAre("queue: worker 10 worker 2 nameless", "thread 0: lead - tidy", "thread 3: a b c a b c",
                  "worker 2: a b c a b c", "worker 10: a b c a b c"));
}

}  // namespace
}  // namespace rankscope
