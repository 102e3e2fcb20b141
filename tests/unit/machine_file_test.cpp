// Machine files, single keys, and the placement of ranks.
#include "engine/replay/machine_file.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "support/scratch.hpp"

namespace rankscope::simulation {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string version_1_machine() { return std::string(MappedFile(test::fixture("v1/machine.toml")).text()); }

std::vector<double> figures_of(const Costs& costs) {
  return {costs.latency,  costs.send_overhead, costs.receive_overhead,
          costs.per_byte, costs.send_per_byte, costs.receive_per_byte};
}

void expect_version_1_machine(const Machine& machine) {
  EXPECT_EQ(machine.name, "two unequal nodes");
  EXPECT_TRUE(machine.is_illustrative);
  EXPECT_EQ(std::pair(machine.nodes, machine.cores), std::pair(2, 4));
  EXPECT_EQ(machine.speeds, (std::vector{1.0, 0.5}));
  EXPECT_EQ(place_ranks(machine, {"", "", "", ""}), (std::vector{0, 1, 1, 0}));
  EXPECT_EQ(machine.call_overhead, 25);
  EXPECT_EQ(machine.reduction_per_byte, 0.25);
  EXPECT_EQ(machine.within_node.eager_limit, 4096);
  EXPECT_EQ(figures_of(machine.within_node.costs(1 << 20)), (std::vector<double>{250, 0, 0, 0.125, 0, 0}));
  EXPECT_EQ(machine.between_nodes.eager_limit, INT64_MAX);
  EXPECT_EQ(figures_of(machine.between_nodes.costs(65535)), (std::vector<double>{1500, 100, 200, 0.5, 0, 0}));
  EXPECT_EQ(figures_of(machine.between_nodes.costs(65536)), (std::vector<double>{4000, 300, 200, 0, 2, 1}));
}

Machine machine_with(const std::vector<std::string>& assignments, Machine machine = {}) {
  for (const std::string& assignment : assignments) set_key(machine, assignment, "--set");
  return machine;
}

TEST(MachineFile, ReadsVersion1) { expect_version_1_machine(parse_machine("m.toml", version_1_machine())); }

TEST(MachineFile, ReadsWhatItWrites) {
  expect_version_1_machine(
      parse_machine("m.toml", machine_text(parse_machine("m.toml", version_1_machine()))));
  const Machine odd{.name = R"(a "quoted" \ name)"};
  EXPECT_EQ(parse_machine("m.toml", machine_text(odd)).name, odd.name);
}

TEST(MachineFile, ToleratesMarksLineEndsAndLetterCase) {
  const Machine machine = parse_machine(
      "dir/m.toml",
      "\xef\xbb\xbfPlacement = 'Cyclic'\r\n[Within_Node]\r\nLATENCY = ' 2US '\r\nbandwidth = '2 gB/S'");
  EXPECT_EQ(machine.name, "m");
  EXPECT_EQ(machine.placement, Placement::cyclic);
  EXPECT_EQ(machine.within_node.costs(0).one_way(100), 2050);
}

TEST(MachineFile, AMissingNetworkIsTheOther) {
  EXPECT_EQ(parse_machine("m", "within_node.latency = '3 ns'").between_nodes.costs(0).latency, 3);
  EXPECT_EQ(parse_machine("m", "between_nodes.latency = '4 ns'").within_node.costs(0).latency, 4);
}

TEST(MachineFile, MistakesGetTheirLineAndAWayOut) {
  const std::pair<const char*, const char*> cases[] = {
      {"nodes = 1\ncoers = 2", "m:2: unknown key 'coers'; did you mean 'cores'?"},
      {"\n[betwen_nodes]", "m:2: unknown key 'betwen_nodes'; did you mean 'between_nodes'?"},
      {"[within_node]\n\nlatncy = '1 us'", "m:3: unknown key 'latncy'; did you mean 'latency'?"},
      {"[within_node]\nlatency = '1 uss'", "m:2: latency: 'uss' is not a unit of a time; did you mean 'us'?"},
      {"[within_node]\nlatency = 5", "m:2: latency: '5' needs a unit"},
      {"[within_node]\nlatency = 5 us", "needs quotes"},
      {"[within_node]\nlatency = '-1 us'", "m:2: latency: '-1 us' is negative"},
      {"[within_node]\nlatency = nan", "m:2: latency: 'nan' is not a time"},
      {"[within_node]\nlatency = 'inf'", "m:2: latency: 'inf' is too long"},
      {"[within_node]\nlatency = 'x2'", "m:2: latency: 'x2' is not a time"},
      {"[within_node]\nbandwidth = '0 GB/s'", "m:2: bandwidth: '0 GB/s' is too slow"},
      {"[within_node]\nbandwidth = '10 Gb/s'", "write 'Gbit/s' or 'GB/s'"},
      {"[within_node]\nbandwidth = '10 mb/s'", "'mb/s' may be bits or bytes"},
      {"[within_node]\nbandwidth = '10MBps'", "write 'Mbit/s' or 'MB/s'"},
      {"[within_node]\ncores = 2", "m:2: 'cores' belongs at the top"},
      {"latency = '1 us'", "m:1: 'latency' belongs under [within_node]"},
      {"within_node = 3", "m:1: 'within_node' is a table"},
      {"[within_node.sizes]", "m:1: each range of sizes needs the header [[within_node.sizes]]"},
      {"[[within_node.sizes]]\nfrom = 8", "m:1: the first range of sizes must be from 0"},
      {"[[within_node.sizes]]\n[[within_node.sizes]]", "m:2: this range of sizes needs a 'from'"},
      {"speed = [1, 0]", "m:1: speed: '0' is not a number from"},
      {"speed = []", "m:1: speed: '' is not a number from"},
      {"nodes = 1.5", "m:1: nodes: '1.5' is not a whole number"},
      {"nodes = 1\nNodes = 2", "m:2: 'nodes' is given twice"},
      {"placement = 'blok'", "m:1: unknown placement 'blok'; did you mean 'block'?"},
      {"topology = 'torus'\nformat = 2", "m:2: this machine file has format 2"},
      {"", "m:1: this machine file is empty"}};
  for (const auto& mistake : cases)
    EXPECT_THAT([&] { parse_machine("m", mistake.first); }, ThrowsMessage<Error>(HasSubstr(mistake.second)));
}

TEST(MachineFile, OnlyTheIdealPresetIsFreeAndNotIllustrative) {
  for (const std::string& name : preset_names()) {
    const Machine machine = find_preset(name).value();
    EXPECT_EQ(machine.name, name);
    EXPECT_EQ(machine.is_illustrative, name != "ideal");
    EXPECT_EQ(machine.between_nodes.costs(8).one_way(8) > 0, name != "ideal");
  }
  EXPECT_FALSE(find_preset("m.toml"));
}

TEST(MachineKeys, SetOrMultiplyBothNetworksOrOne) {
  const Machine machine = machine_with({"latency=x2", "between_nodes.bandwidth=x0.5", "send-overhead = 1us",
                                        "speed=x2", "cpu_speed=2", "eager_limit=x2"},
                                       parse_machine("m", version_1_machine()));
  EXPECT_EQ(figures_of(machine.within_node.costs(0)), (std::vector<double>{500, 1000, 0, 0.125, 0, 0}));
  EXPECT_EQ(figures_of(machine.between_nodes.costs(0)), (std::vector<double>{3000, 1000, 200, 1, 0, 0}));
  EXPECT_EQ(figures_of(machine.between_nodes.costs(65536)), (std::vector<double>{8000, 1000, 200, 0, 2, 1}));
  EXPECT_EQ(machine.speeds, (std::vector{4.0, 2.0}));
  EXPECT_EQ(machine.within_node.eager_limit, 8192);
  EXPECT_EQ(machine.between_nodes.eager_limit, INT64_MAX);
}

TEST(MachineKeys, MistakesNameTheOption) {
  for (const char* mistake :
       {"latency", "latncy=1us", "inside.latency=1us", "within_node.nodes=2", "bandwidth=x0"})
    EXPECT_THAT([&] { machine_with({mistake}); }, ThrowsMessage<Error>(testing::StartsWith("--set: ")));
}

TEST(Placement, FollowsItsRule) {
  const std::vector<std::string> hosts{"b", "a", "b", "c", "a"}, unknown(5);
  EXPECT_EQ(place_ranks({}, hosts), (std::vector{0, 1, 0, 2, 1}));
  EXPECT_EQ(place_ranks({}, unknown), (std::vector{0, 0, 0, 0, 0}));
  EXPECT_EQ(place_ranks({.cores = 2}, unknown), (std::vector{0, 0, 1, 1, 2}));
  EXPECT_EQ(place_ranks(machine_with({"placement=block", "nodes=2"}), hosts), (std::vector{0, 0, 0, 1, 1}));
  EXPECT_EQ(place_ranks(machine_with({"placement=cyclic", "cores=2"}), hosts), (std::vector{0, 1, 2, 0, 1}));
  EXPECT_EQ(place_ranks(machine_with({"placement=cyclic"}), hosts), (std::vector{0, 1, 2, 3, 4}));
}

TEST(Placement, RefusesWhatDoesNotFit) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"nodes=1", "cores=2"}, "1 node of 2 cores, too few for 3 ranks"},
      {{"nodes=1"}, "the recorded placement needs 2"},
      {{"cores=1"}, "puts 2 ranks on node 0"},
      {{"placement=0,1"}, "places 2 ranks, but the trace has 3"},
      {{"placement=0,1,4", "nodes=4"}, "the listed placement needs 5"}};
  for (const auto& misfit : cases) {
    const auto place = [&] { place_ranks(machine_with(misfit.first), {"a", "a", "b"}); };
    EXPECT_THAT(place, ThrowsMessage<Error>(HasSubstr(misfit.second)));
  }
}

}  // namespace
}  // namespace rankscope::simulation
