// Every balancer on meshes whose best partition is known, relabelling against brute force, and faulty
// plug-ins.
#include <gmock/gmock.h>

#include <fstream>
#include <numeric>
#include <random>
#include <sstream>

#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/parallel.hpp"
#include "features/mesh/balancers/balancer.hpp"

namespace rankscope::balancers {
namespace {

using PartList = std::vector<int32_t>;

struct BalanceCase {
  mesh::Graph graph;
  std::vector<float> costs;
  std::vector<double> shares;
  PartList current;

  Problem problem() const { return {graph, costs, shares, current}; }
  PartList solve(const std::string& method) const {
    return make_balancer(method)->partition(problem()).parts;
  }

  void add_element(const PartList& neighbours) {
    graph.ids.push_back(100 + graph.size());
    graph.migration_bytes.push_back(64);
    graph.neighbours.insert(graph.neighbours.end(), neighbours.begin(), neighbours.end());
    graph.first_edge.push_back(std::ssize(graph.neighbours));
    graph.edge_bytes.resize(graph.neighbours.size(), 16);
    costs.push_back(1e-6F);
  }

  /// The greatest load, as a multiple of its part's due.
  double overload(const PartList& parts) const {
    const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
    std::vector<double> loads(shares.size());
    for (size_t e = 0; e < costs.size(); ++e)
      loads.at(parts.at(e)) += costs[e] / total / shares.at(parts.at(e));
    return std::ranges::max(loads);
  }

  int cut(const PartList& parts) const {
    int ends = 0;
    for (size_t e = 0; e < parts.size(); ++e)
      for (int64_t edge = graph.first_edge[e]; edge < graph.first_edge[e + 1]; ++edge)
        ends += parts[e] != parts[graph.neighbours[edge]] ? 1 : 0;
    return ends / 2;
  }

  double staying_bytes(const PartList& parts) const {
    double bytes = 0;
    for (size_t e = 0; e < parts.size(); ++e) bytes += parts[e] == current[e] ? graph.migration_bytes[e] : 0;
    return bytes;
  }

  void place_in_bands() {
    for (size_t e = 0; e < costs.size(); ++e)
      current.push_back(static_cast<int32_t>(e * shares.size() / costs.size()));
  }

  std::string failure_of(const std::string& method) const {
    try {
      solve(method);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }
};

BalanceCase square_grid(int side, int parts, bool has_edges = true) {
  BalanceCase grid{.graph = {.dimensions = 2}, .shares = std::vector(parts, 1.0 / parts)};
  for (int y = 0; y < side; ++y)
    for (int x = 0; x < side; ++x) {
      PartList neighbours;
      for (const auto& [u, v] : {std::pair{x, y - 1}, {x - 1, y}, {x + 1, y}, {x, y + 1}})
        if (has_edges && std::min(u, v) >= 0 && std::max(u, v) < side) neighbours.push_back(v * side + u);
      grid.add_element(neighbours);
      grid.graph.centres.push_back({static_cast<float>(x), static_cast<float>(y), 0});
    }
  return grid;
}

std::string built_file(const std::string& name) { return parts_folder().parent_path().parent_path() / name; }

class EveryBalancer : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const std::string reason = obstacle(GetParam(), {}); !reason.empty()) GTEST_SKIP() << reason;
  }
};
INSTANTIATE_TEST_SUITE_P(Balancers, EveryBalancer, testing::ValuesIn(balancer_names()),
                         [](const auto& info) { return info.param; });

TEST_P(EveryBalancer, BalancesAGridWithAShortCut) {
  const BalanceCase grid = square_grid(32, 4);
  const PartList parts = grid.solve(GetParam());
  EXPECT_LT(grid.overload(parts), 1.05);
  if (GetParam() != "greedy") {
    EXPECT_LE(grid.cut(parts), 4 * 32);  // quadrants cut 2 sides' worth, and bands 3
  }
}

TEST_P(EveryBalancer, MendsAHotSpotTheSameWayEachTime) {
  BalanceCase grid = square_grid(32, 8);
  grid.place_in_bands();
  for (int e = 0; e < 200; ++e) grid.costs[e] *= 4;
  const auto answers = map_in_parallel(4, [&](size_t) { return grid.solve(GetParam()); });
  EXPECT_LT(grid.overload(answers[0]), 1.06);
  EXPECT_THAT(answers, testing::Each(answers[0]));
}

TEST_P(EveryBalancer, HonoursUnequalShares) {
  BalanceCase grid = square_grid(32, 4);
  grid.shares = {0.1, 0.4, 0.2, 0.3};
  EXPECT_LT(grid.overload(grid.solve(GetParam())), 1.06);
  grid.place_in_bands();
  EXPECT_LT(grid.overload(grid.solve(GetParam())), 1.06);
}

TEST_P(EveryBalancer, LeavesRoomForPinnedElements) {
  BalanceCase grid = square_grid(32, 4);
  grid.current.assign(1024, 2);
  grid.graph.is_pinned.resize(1024);
  std::fill_n(grid.graph.is_pinned.begin(), 200, 1);
  const PartList parts = grid.solve(GetParam());
  EXPECT_THAT(std::span(parts).first(200), testing::Each(2));
  EXPECT_LT(grid.overload(parts), 1.06);

  std::fill_n(grid.graph.is_pinned.begin(), 512, 1);  // twice the part's due
  EXPECT_LT(grid.overload(grid.solve(GetParam())), 2.05);
  grid.graph.is_pinned.assign(1024, 1);
  EXPECT_EQ(grid.solve(GetParam()), grid.current);
}

TEST_P(EveryBalancer, SpreadsFewerElementsThanParts) {
  BalanceCase grid = square_grid(3, 16);
  for (int round = 0; round < 2; ++round) {
    const PartList parts = grid.solve(GetParam());
    for (const int32_t part : parts) EXPECT_LE(std::ranges::count(parts, part), 2);
    grid.current.assign(9, 0);
  }
}

TEST_P(EveryBalancer, BalancesByNumberWhereNothingCosts) {
  BalanceCase grid = square_grid(16, 4);
  grid.costs.assign(256, 0);
  EXPECT_LT(square_grid(16, 4).overload(grid.solve(GetParam())), 1.05);
}

TEST_P(EveryBalancer, AnswersWhereSingleElementsOutweighAShare) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    BalanceCase grid = square_grid(5, 10);
    for (float& cost : grid.costs) cost *= static_cast<float>(random() % 20 == 0 ? 300 : random() % 10);
    EXPECT_EQ(grid.failure_of(GetParam()), "") << "round " << round;
  }
}

TEST_P(EveryBalancer, NeedsNoEdges) {
  BalanceCase grid = square_grid(16, 4, false);
  for (int e = 0; e < 64; ++e) grid.costs[e] *= static_cast<float>(e % 7);
  EXPECT_LT(grid.overload(grid.solve(GetParam())), 1.08);
  grid.place_in_bands();
  EXPECT_LT(grid.overload(grid.solve(GetParam())), 1.08);
}

TEST(Balancers, GreedyMeetsGrahamsWorstCase) {
  BalanceCase tasks{.shares = {0.5, 0.5}};
  for (int e = 0; e < 5; ++e) tasks.add_element({});
  tasks.costs = {2, 3, 2, 3, 2};
  EXPECT_NEAR(tasks.overload(tasks.solve("greedy")), 7.0 / 6, 1e-9);
}

TEST(Balancers, DiffusionShiftsOnlyTheBoundaries) {
  BalanceCase line{.shares = {1.0 / 3, 1.0 / 3, 1.0 / 3}, .current = {0, 0, 0, 0, 0, 0, 1, 1, 2}};
  for (int e = 0; e < 9; ++e)
    line.add_element(e == 0 ? PartList{1} : e == 8 ? PartList{7} : PartList{e - 1, e + 1});
  EXPECT_EQ(line.solve("diffusion"), (PartList{0, 0, 0, 1, 1, 1, 2, 2, 2}));
}

TEST(Balancers, RepartitionersKeepAGoodPlacementThatIsDearToMove) {
  BalanceCase grid = square_grid(32, 4);
  grid.place_in_bands();
  grid.graph.migration_bytes.assign(1024, 1e5);
  for (const char* method : {"diffusion", "hypergraph", "scotch"}) {
    if (!obstacle(method, grid.graph).empty()) continue;
    EXPECT_GT(grid.staying_bytes(grid.solve(method)), 0.95 * 1024e5) << method;
  }
}

TEST(Balancers, MetisCutsLikeGpmetis) {
  const char* data = std::getenv("RANKSCOPE_TEST_DATA");
  std::ifstream file(Path(data != nullptr ? data : "") / "graphs/4elt.graph");
  if (!file || !obstacle("metis", {}).empty()) GTEST_SKIP() << "it needs METIS and RANKSCOPE_TEST_DATA";
  BalanceCase wing;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::istringstream words(line);
    PartList neighbours;
    for (int32_t number = 0; words >> number;) neighbours.push_back(number - 1);
    wing.add_element(neighbours);
  }
  for (const auto& [parts, cut] : {std::pair{16, 1120}, {64, 2816}}) {
    wing.shares.assign(parts, 1.0 / parts);
    EXPECT_NEAR(wing.cut(wing.solve("metis")), cut, 0.05 * cut);
  }
}

TEST(Balancers, RelabellingKeepsAsManyBytesAsAnyPermutation) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    BalanceCase grid = square_grid(4, 5);
    PartList parts;
    for (float& bytes : grid.graph.migration_bytes) {
      bytes = static_cast<float>(1 + random() % 9);
      grid.current.push_back(static_cast<int32_t>(random() % 5));
      parts.push_back(static_cast<int32_t>(random() % 5));
    }
    PartList answer = parts;
    relabel(grid.problem(), answer);
    PartList names{0, 1, 2, 3, 4};
    bool is_a_renaming = false;
    do {
      PartList renamed = parts;
      for (int32_t& part : renamed) part = names[part];
      is_a_renaming |= renamed == answer;
      ASSERT_GE(grid.staying_bytes(answer), grid.staying_bytes(renamed));
    } while (std::ranges::next_permutation(names).found);
    ASSERT_TRUE(is_a_renaming);
  }
}

TEST(Balancers, RelabellingRespectsSharesAndPins) {
  BalanceCase grid = square_grid(2, 4);
  grid.shares = {0.2, 0.2, 0.2, 0.4};
  grid.current = {0, 1, 2, 3};
  PartList parts{1, 0, 3, 2};
  relabel(grid.problem(), parts);
  EXPECT_EQ(parts, (PartList{0, 1, 3, 2}));

  grid.current = {0, 1, 1, 1};
  grid.graph.is_pinned = {1, 0, 0, 0};
  parts = {0, 0, 0, 2};
  relabel(grid.problem(), parts);
  EXPECT_EQ(parts, (PartList{0, 0, 0, 1}));
}

TEST(Balancers, TheExamplePluginCutsStrips) {
  const BalanceCase grid = square_grid(2, 2);
  EXPECT_EQ(grid.solve(built_file("examples/libstrips.so")), (PartList{0, 1, 0, 1}));
  EXPECT_EQ(grid.solve(built_file("examples/libstrips.so:y")), (PartList{0, 0, 1, 1}));
}

TEST(Balancers, AFaultyPluginIsNamedAndHarmsNoLaterCall) {
  const BalanceCase grid = square_grid(4, 2);
  const std::string plugin = built_file("tests/libfaulty_balancer.so");
  for (const auto& [fault, message] : {std::pair{":crash", "crashed with signal 11"},
                                       {":exit", "exited with status 3"},
                                       {":refuse", "not today"},
                                       {":stray", "element 105 in part 2"}}) {
    EXPECT_THAT(grid.failure_of(plugin + fault),
                AllOf(testing::HasSubstr(plugin + fault), testing::HasSubstr(message)));
    EXPECT_EQ(grid.solve(plugin), PartList(16));
  }
  setenv("RANKSCOPE_BALANCER_TIMEOUT", "0.05", 1);
  EXPECT_THAT(grid.failure_of(plugin + ":hang"), testing::HasSubstr("no answer in 50"));
  unsetenv("RANKSCOPE_BALANCER_TIMEOUT");

  // Each failure ends a worker, so the last of these starts while standard output is captured.
  testing::internal::CaptureStdout();
  for (int call = 0; call < 5; ++call) grid.failure_of(plugin + ":print");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST(Balancers, SaysWhyAMethodCannotRun) {
  BalanceCase grid = square_grid(2, 2);
  EXPECT_THAT(grid.failure_of("metsi"), testing::HasSubstr("did you mean 'metis'"));
  EXPECT_THAT(grid.failure_of("./absent.so"), testing::HasSubstr("there is no file"));
  grid.graph.dimensions = 0;
  grid.graph.centres.clear();
  EXPECT_THAT(grid.failure_of("rcb"), testing::HasSubstr("method rcb: it needs the positions"));
}

}  // namespace
}  // namespace rankscope::balancers
