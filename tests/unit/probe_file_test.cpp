// Reading probe files, and finding their targets in a line table that is written out here.
#include "features/probes/plan/probe_file.hpp"

#include <gmock/gmock.h>

#include "features/probes/plan/locate.hpp"
#include "support/answer.hpp"
#include "support/scratch.hpp"

namespace rankscope::probes {
namespace {

using testing::ElementsAre;

TEST(ProbeFile, Version1StillReads) {
  const auto all = parse_probe_file("p.toml", MappedFile(test::fixture("v1/probes.toml")).text());
  std::vector<std::string> names;
  std::ranges::transform(all, std::back_inserter(names), &Definition::name);
  ASSERT_THAT(names, ElementsAre("dump", "relax", "MPI_Send@solver.f90:88", "solve", "step"));
  EXPECT_EQ(std::tie(all[0].file, all[0].first_line, all[0].last_line, all[0].every, all[0].binary),
            std::tuple("solver.f90", 120U, 135U, 10U, "./app"));
  EXPECT_THAT(all[0].ranks, ElementsAre(0, 1, 2, 3, 7));
  EXPECT_THAT(all[1].ranks, ElementsAre(0, 2));
  std::string fields;
  for (const Definition& probe : {all[0], all[1], all[4]})
    for (const ChosenField& field : probe.fields)
      fields += field.column + (field.recorded.mode == format::ProbeMode::level ? "=L " : "=C ");
  EXPECT_EQ(fields,
            "wall_time=C minor_faults=C resident_level=L resident_change=C cpu=L wall_time=C "
            "cpu_time=C residual=L cells_change=C ");
}

TEST(ProbeFile, MistakesAreToldWithTheirLineAndTheWayOut) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "p:1: this file has no [[probe]]"},
      {"novel = 1\nversion = 2", "p:2: this probe file has version 2"},
      {"[[probe]]\nfunction = “work”", "write straight quotes"},
      {"[[probe]]\nstatement = p.c:32 # hot", R"(a text needs quotes: statement = "p.c:32")"},
      {"[[probe]]\nfields = [cpu]", "each text in a list needs quotes"},
      {"[[probes]]", "p:1: unknown key 'probes'; did you mean 'probe'?"},
      {"[probe]\nphase = 'a'", "p:1: each probe needs the header [[probe]]"},
      {"phase = 'a'", "p:1: 'phase' belongs under"},
      {"[[probe]]\nname = 'a'", "p:1: this probe needs one of"},
      {"[[probe]]\nfuncton = 'a'", "p:2: unknown key 'functon'; did you mean 'function'?"},
      {"[[probe]]\nphase = 'a'\nmacro = 'b'", "p:3: this probe already has the target 'phase a'"},
      {"[[probe]]\nstatement = 'a.c'", "p:2: statement: 'a.c' is not FILE:LINE"},
      {"[[probe]]\nstatement = 'a.c:9-3'", "did you mean 'a.c:3-9'?"},
      {"[[probe]]\nphase = 'a'\nevery = 0", "p:3: every"},
      {"[[probe]]\nphase = 'a'\nranks = [-1]", "p:3: ranks"},
      {"[[probe]]\nphase = 'a'\ncall = 'MPI_Send'", "p:3: 'call' goes with calls"},
      {"[[probe]]\nphase = 'a'\nfields = [\n'cpu',\n'minor_fault']",
       "p:5: unknown field 'minor_fault'; did you mean 'minor_faults'?"},
      {"[[probe]]\nphase = 'a'\nfields = ['cpu:levle']", "did you mean 'level'?"},
      {"[[probe]]\nphase = 'a'\nfields = ['cpu', 'CPU']", "already has a column 'cpu'"},
      {"[[probe]]\nphase = 'a'\n[[probe]]\nmacro = 'a'", "p:3: the probe at p:1 is also named 'a'"}};
  for (const auto& mistake : cases)
    EXPECT_THAT(test::error_of([&] { parse_probe_file("p", mistake.first); }),
                testing::HasSubstr(mistake.second));
}

TEST(ProbeTargets, FunctionsAnswerToTheNamesThatPeopleWrite) {
  const CodeMap code{
      .functions = {{.name = "void grid::relax<int>(int, std::vector<int> const&)", .symbol = "_Z1"},
                    {.name = "(anonymous namespace)::Cell::operator()(int) const"},
                    {.name = "solver::sweep", .ignores_case = true},
                    {.name = "dump_", .ignores_case = true}}};
  const std::vector<std::pair<std::string, int>> cases = {
      {"relax", 0},         {"grid::relax", 0},   {"relax<int>", 0}, {"_Z1", 0},    {"Cell::operator()", 1},
      {"SWEEP", 2},         {"Solver::Sweep", 2}, {"Dump", 3},       {"Relax", -1}, {"lax", -1},
      {"relax<float>", -1}, {"vector", -1}};
  for (const auto& [name, index] : cases) {
    const auto found = functions_named(code, name);
    EXPECT_EQ(found.empty() ? -1 : found.front() - code.functions.data(), index) << name;
  }
}

TEST(ProbeTargets, AStatementHoldsItsCopiesAndWhatIsInlinedIntoThem) {
  const auto row = [](uint64_t address, uint32_t file, uint32_t line) {
    return CodeLine{.address = address, .file = file, .line = line, .is_statement = line > 0};
  };
  const CodeMap code{
      .files = {"", "/a/main.c", "/b/domain.c"},
      .functions = {{.entry = 20, .ranges = {{20, 30}}, .is_inlined = true, .call_file = 1, .call_line = 5}},
      .lines = {row(10, 1, 5), row(20, 2, 5), row(30, 1, 9), row(40, 1, 5), row(50, 1, 0)}};
  EXPECT_THAT(files_named(code, "main.c"), ElementsAre(1));
  format::ProbeSpec spec;
  place_lines(code, 1, {.first_line = 5, .last_line = 5}, spec);
  std::vector<uint64_t> ends;
  for (const format::CodeRange range : spec.ranges) ends.insert(ends.end(), {range.begin, range.end});
  EXPECT_THAT(ends, ElementsAre(10, 30, 40, 50));
  spec = {};
  EXPECT_THAT(test::error_of(
                  [&] { place_lines(code, 1, {.file = "main.c", .first_line = 8, .last_line = 8}, spec); }),
              testing::EndsWith("the nearest line with code is main.c:9"));
}

}  // namespace
}  // namespace rankscope::probes
