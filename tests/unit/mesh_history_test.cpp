// A mesh's history, the `mesh` command and the VTK export, on meshes small enough to work out on paper.
#include <gmock/gmock.h>

#include <iterator>
#include <random>
#include <sstream>

#include "features/mesh/history/measures.hpp"
#include "features/mesh/vtk.hpp"
#include "support/answer.hpp"
#include "support/mesh_checks.hpp"
#include "support/scratch.hpp"

namespace rankscope::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using MeshIds = std::vector<uint64_t>;
using MeshLinks = std::vector<mesh::Link>;

struct MeshHistory : testing::Test {
  static Trace two_ranks() {
    Trace trace;
    trace.ranks.resize(2);
    return trace;
  }

  static void add(mesh::Writer& writer, const MeshIds& ids) {
    for (const uint64_t id : ids) writer.element({.id = id});
  }

  void end_step() {
    for (mesh::Writer* writer : {&left, &right})
      writer->step(steps, Interval{steps * 1000, (steps + 1) * 1000});
    ++steps;
  }

  /// Squares 1 and 2 on rank 0 and 3 on rank 1, in a row. Then 2 splits into 20 and 21, and 21 moves.
  void add_strip() {
    const auto square = [](uint64_t id, float x, float side) {
      return mesh::Element{id, 2, {x, 0.5}, {side, side}, 100};
    };
    left.neighbours(left.element(square(1, 0.5, 1)), MeshLinks{{2, 8}});
    left.neighbours(left.element(square(2, 1.5, 1)), MeshLinks{{3, 16}, {1, 8}});
    right.neighbours(right.element(square(3, 2.5, 1)), MeshLinks{{2, 32}});
    left.costs(0, std::vector{1.F, 5.F});
    right.costs(0, std::vector{2.F});
    end_step();
    left.remove(1);
    left.refine(2, MeshIds{20, 21});
    left.neighbours(0, MeshLinks{{20, 4}});
    left.neighbours(left.element(square(20, 1.25, 0.5)), MeshLinks{{21, 7}});
    right.element(square(21, 1.75, 0.5));
    right.neighbours(0, MeshLinks{{21, 4}});
    left.costs(0, std::vector{1.F, 4.F});
    right.costs(0, std::vector{2.F, 3.F});
    end_step();
  }

  mesh::Step last_step() {
    mesh::History history(trace, "run");
    mesh::Step last;
    while (const mesh::Step* step = history.next()) last = *step;
    warnings = history.warnings();
    return last;
  }

  Trace trace = two_ranks();
  mesh::Writer left{trace.ranks[0]}, right{trace.ranks[1]};
  int64_t steps = 0;
  std::vector<std::string> warnings;
};

TEST_F(MeshHistory, OneSidedListsBecomeEdgesAndChildrenShareTheirParent) {
  add_strip();
  const mesh::Step step = last_step();
  EXPECT_THAT(step.graph->ids, ElementsAre(1, 3, 20, 21));
  EXPECT_THAT(step.graph->levels, ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(step.graph->neighbours, ElementsAre(2, 3, 0, 3, 1, 2));
  EXPECT_THAT(step.graph->sent_bytes, ElementsAre(4, 4, 0, 7, 0, 0));
  EXPECT_THAT(step.graph->edge_bytes, ElementsAre(4, 4, 4, 7, 4, 7));
  EXPECT_THAT(step.costs[0], ElementsAre(1, 2, 4, 3));
  EXPECT_THAT(step.inheritance, ElementsAre(FieldsAre(0, 0, 1), FieldsAre(1, 2, 1), FieldsAre(2, 1, 0.5),
                                            FieldsAre(3, 1, 0.5)));
  EXPECT_THAT(step.has_moved, ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(warnings, ElementsAre());
  EXPECT_THAT(mesh::measure_boundary(*step.graph, std::vector{0, 0, 2, 1}, 3),
              FieldsAre(3, 15, ElementsAre(FieldsAre(0, 1, 4), FieldsAre(0, 2, 4), FieldsAre(2, 1, 7))));
}

TEST_F(MeshHistory, RefinementGoesOnOnAnEarlierRank) {
  add(right, {1});
  end_step();
  right.remove(0);
  right.refine(1, MeshIds{2, 3});
  add(right, {2});
  left.refine(3, MeshIds{3, 4});
  add(left, {3, 4, 9});
  end_step();
  const mesh::Step step = last_step();
  EXPECT_THAT(step.inheritance,
              ElementsAre(FieldsAre(0, 0, 0.5), FieldsAre(1, 0, 0.25), FieldsAre(2, 0, 0.25)));
  EXPECT_THAT(step.graph->levels, ElementsAre(1, 2, 2, 0));
  EXPECT_EQ(step.refined, 2);
}

TEST_F(MeshHistory, ACoarseningThatBothRanksReportCountsOnce) {
  add(left, {1});
  add(right, {2});
  end_step();
  for (mesh::Writer* writer : {&left, &right}) {
    writer->remove(0);
    writer->coarsen(5, MeshIds{1, 2});
  }
  add(left, {5});
  end_step();
  const mesh::Step step = last_step();
  EXPECT_THAT(step.inheritance, ElementsAre(FieldsAre(0, 0, 1), FieldsAre(0, 1, 1)));
  EXPECT_THAT(step.has_moved, ElementsAre(1));
  EXPECT_EQ(step.coarsened, 1);
}

TEST_F(MeshHistory, AMoveKeepsTheGraph) {
  add(left, {1, 2});
  end_step();
  left.remove(1);
  add(right, {2});
  end_step();
  mesh::History history(trace, "run");
  const auto graph = history.next()->graph;
  const mesh::Step& step = *history.next();
  EXPECT_EQ(step.graph, graph);
  EXPECT_THAT(step.owners, ElementsAre(0, 1));
  EXPECT_THAT(step.has_moved, ElementsAre(0, 1));
  EXPECT_TRUE(step.inheritance.empty());
}

TEST_F(MeshHistory, AnElementThatLeavesKeepsItsCostOnTheRankThatDidTheWork) {
  add(left, {1, 2, 3, 4});
  end_step();
  for (const uint64_t id : {1, 2, 3, 4}) {
    left.departed(id, id - 1, 0, static_cast<float>(10 * id));
    left.remove(id - 1);
  }
  // 1 moves, 2 is removed, and 3 and 4 move and are joined.
  right.claim(3, "coarsened");
  right.claim(4, "coarsened");
  right.coarsen(5, MeshIds{3, 4});
  add(right, {1, 5});
  right.costs(0, std::vector{1.F, 2.F});
  end_step();
  const mesh::Step step = last_step();
  EXPECT_THAT(step.graph->ids, ElementsAre(1, 2, 5));
  EXPECT_THAT(step.costs[0], ElementsAre(10 + 1, 20, 30 + 40 + 2));
  EXPECT_THAT(warnings, ElementsAre());
  const Answer answer(trace, "mesh");
  EXPECT_EQ(answer.number("ranks", "cost_s", {{"rank", 0}}), 100);
  EXPECT_EQ(answer.number("ranks", "cost_s", {{"rank", 1}}), 3);
  end_step();
  EXPECT_THAT(last_step().graph->ids, ElementsAre(1, 5));
}

TEST_F(MeshHistory, AClaimToAnElementThatStaysElsewhereIsWrong) {
  add(left, {1});
  right.claim(1, "removed");
  end_step();
  last_step();
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("rank 1: element 1 was removed, but this rank does not hold it")));
}

TEST_F(MeshHistory, TheTableOfAllElementsHasExactPositionsOrNone) {
  for (uint64_t id = 0; id < 20; ++id)
    left.element({id, 2, {6e6 + static_cast<double>(id) / 1000, 5e6}, {0.001, 0.001}});
  add(right, {20});
  end_step();
  end_step();
  const Answer answer(trace, "mesh", {{"table", "elements"}, {"steps", "1"}});
  EXPECT_EQ(answer.count("elements"), 21);
  EXPECT_EQ(answer.number("elements", "x", {{"id", "7"}, {"step", 1}, {"owner", 0}}), 6e6 + 0.007);
  EXPECT_TRUE(answer.cell("elements", "x", {{"id", "20"}, {"owner", 1}}).is_null());
  const Scratch scratch;
  const Answer exported(trace, "export",
                        {{"as", "vtk"}, {"output", (scratch / "vtk").string()}, {"ranks", "1"}});
  EXPECT_THAT(read_if_possible(scratch / "vtk" / "step-000000.vtu"),
              HasSubstr(R"(NumberOfPoints="0" NumberOfCells="1")"));
}

TEST_F(MeshHistory, ALaterSlotReplacesAnEarlierAndMetricsJoinByName) {
  add(left, {1, 2});
  add(right, {3});
  end_step();
  add(left, {1});
  left.metric(1, "flops");
  left.costs(1, std::vector{7.F}, 1);
  right.metric(4, "flops");
  right.costs(4, std::vector{9.F});
  end_step();
  EXPECT_THAT(last_step().costs, ElementsAre(ElementsAre(0, 0, 0), ElementsAre(7, 0, 9)));
  EXPECT_EQ(Answer(trace, "mesh").sum("steps", "cost_s"), 16);
  EXPECT_THAT(error_of([&] { Answer(trace, "mesh", {{"metric", "flop"}}); }),
              HasSubstr("did you mean 'flops'"));
}

TEST_F(MeshHistory, WarningsNameTheElement) {
  add(left, {1, 2});
  add(right, {2});
  left.neighbours(0, MeshLinks{{77, 8}, {78, 8}});
  left.costs(0, std::vector{-1.F, 2.F});
  right.costs(0, std::vector{3.F});
  end_step();
  left.step(1);
  EXPECT_THAT(last_step().costs[0], ElementsAre(0, 5));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("rank 1 ended 1 step"), HasSubstr("element 2 is held by ranks 0 and 1"),
                          HasSubstr("element 1 has the neighbour 77, which no rank holds (and 1 more"),
                          HasSubstr("element 1 costs -1")));
}

TEST_F(MeshHistory, DamagedBytesStillGiveSoundSteps) {
  add_strip();
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    Column<uint8_t>& bytes = trace.ranks[round % 2].raw_streams[0].bytes;
    const std::vector<uint8_t> whole(bytes.begin(), bytes.end());
    for (int i = 0; i <= round % 3; ++i)
      bytes[random() % bytes.size()] = random() % (round % 5 == 0 ? 256 : 24);
    ASSERT_TRUE(mesh_is_sound(trace)) << round;
    std::ranges::copy(whole, bytes.begin());
  }
}

TEST_F(MeshHistory, TheCommandGivesEachStepsFigures) {
  add_strip();
  const Answer answer(trace, "mesh");
  const auto both = [&](const std::string& name) {
    return std::pair(answer.number("steps", name, {{"step", 0}}),
                     answer.number("steps", name, {{"step", 1}}));
  };
  EXPECT_THAT(both("elements"), FieldsAre(3, 4));
  EXPECT_THAT(both("cost_s"), FieldsAre(8, 10));
  EXPECT_THAT(both("imbalance"), FieldsAre(0.5, 0));
  EXPECT_THAT(both("halo_bytes"), FieldsAre(48, 7));
  EXPECT_THAT(both("cut"), FieldsAre(1, 1));
  EXPECT_THAT(both("refined"), FieldsAre(0, 1));
  EXPECT_THAT(both("migrated"), FieldsAre(0, 1));
  EXPECT_EQ(answer.number("ranks", "cost_s", {{"rank", 0}}), 11);
  EXPECT_EQ(answer.text("elements", "id", {{"cost_s", 5.0}}), "2");
  EXPECT_THAT(answer.rendered(), HasSubstr("Next: rankscope balance"));
}

TEST_F(MeshHistory, FiltersChooseStepsAndRanks) {
  add_strip();
  EXPECT_EQ(Answer(trace, "mesh", {{"steps", "1-5"}}).number("steps", "cost_s"), 10);
  EXPECT_EQ(Answer(trace, "mesh", {{"to", "1us"}}).number("steps", "cost_s"), 8);
  const Answer answer(trace, "mesh", {{"ranks", "1"}, {"steps", "0"}});
  EXPECT_EQ(answer.number("steps", "halo_bytes"), 32);
  EXPECT_EQ(answer.number("steps", "cut"), 1);
}

std::vector<double> vtu_array(const std::string& file, const std::string& name) {
  std::istringstream text(file.substr(file.find('>', file.find("Name=\"" + name + '"')) + 1));
  return {std::istream_iterator<double>(text), {}};
}

TEST_F(MeshHistory, VtkHoldsBoxesCellsAndTheirData) {
  add_strip();
  const std::vector<mesh::Point> corners{{3, 0}, {4, 0}, {3, 1}};
  right.element({.id = 30, .dimensions = 2, .corners = corners});
  end_step();
  const Scratch scratch;
  const Path folder = scratch / "vtk";
  const Answer answer(trace, "export", {{"as", "vtk"}, {"output", folder.string()}, {"ranks", "1"}});
  EXPECT_EQ(vtk_output().files_in_folder(folder).size(), 4);
  EXPECT_THAT(read_if_possible(folder / "mesh.pvd"), HasSubstr(R"(timestep="1" file="step-000001.vtu")"));
  const std::string first = read_if_possible(folder / "step-000000.vtu");
  EXPECT_THAT(vtu_array(first, "points"), ElementsAre(2, 0, 0, 3, 0, 0, 3, 1, 0, 2, 1, 0));
  EXPECT_THAT(vtu_array(first, "halo bytes"), ElementsAre(32));
  const std::string second = read_if_possible(folder / "step-000001.vtu");
  EXPECT_THAT(vtu_array(second, "cost time"), ElementsAre(2, 3));
  EXPECT_THAT(vtu_array(second, "migrated"), ElementsAre(0, 1));
  const std::string third = read_if_possible(folder / "step-000002.vtu");
  EXPECT_THAT(vtu_array(third, "types"), ElementsAre(9, 9, 5));
  EXPECT_THAT(vtu_array(third, "offsets"), ElementsAre(4, 8, 11));
}

}  // namespace
}  // namespace rankscope::test
