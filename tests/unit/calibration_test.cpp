// Timings worked out by hand from a planted machine give that machine back.
#include "engine/replay/calibration.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace rankscope::simulation {
namespace {

// Posting costs 10, sending 100 and receiving 50. Eager: latency 200, and a byte 1 on the link, 0.75 for the
// sender and 0.5 for the receiver. Above 4,000 bytes: latency 1,000, and a byte 0.5, 0 and 0.25.
constexpr std::string_view planted_timings = R"(a launcher's greeting
[0] calibration ranks 2
[0] calibration pair within_node 4000 170 10 0.125
[0] calibration size within_node 8 358 106 368
[0] calibration size within_node 1000 1350 850 1410
[0] calibration size within_node 4000 4350 3100 5160
[0] calibration size within_node 4001 3150.5 3150.5 4210.75
[0] calibration size within_node 100000 51150 51150 76210
)";

TEST(Calibration, FindsAPlantedMachine) {
  const Machine machine = calibrated_machine(read_calibration(planted_timings));
  EXPECT_EQ(machine.call_overhead, 10);
  EXPECT_EQ(machine.reduction_per_byte, 0.125);
  for (const Network& network : {machine.within_node, machine.between_nodes}) {
    EXPECT_EQ(network.eager_limit, 4000);
    EXPECT_NEAR(network.costs(0).one_way(0), 350, 1e-6);
    const Costs& eager = network.costs(4000);
    EXPECT_NEAR(eager.latency, 200, 1e-6);
    EXPECT_NEAR(eager.send_time(2000), 1600, 1e-6);
    EXPECT_NEAR(eager.receive_time(2000), 1050, 1e-6);
    const Costs& large = network.costs(4001);
    EXPECT_NEAR(large.one_way(1e6), 501'150, 1e-6);
    EXPECT_NEAR(large.receive_time(1e6), 250'050, 1e-6);
  }
}

TEST(Calibration, TheCallOverheadMakesUpForASlowExchange) {
  const Machine machine = calibrated_machine(read_calibration(R"(calibration pair within_node -1 1400 10 0
calibration size within_node 8 1000 600 1500
calibration size within_node 64 1000 600 1500)"));
  const Costs& costs = machine.within_node.costs(8);
  EXPECT_EQ(costs.one_way(8), 1000);
  EXPECT_EQ(machine.call_overhead + costs.one_way(8), 1500);
  EXPECT_EQ(machine.call_overhead + costs.send_time(8) + costs.receive_time(8), 1400);
}

TEST(Calibration, NoiseGivesNoNegativeCost) {
  const Machine machine = calibrated_machine(read_calibration(R"(calibration pair between_nodes -1 900 10 0
calibration size between_nodes 8 500 700 100
calibration size between_nodes 64 400 100 2000
calibration size between_nodes 256 9000 20000 100)"));
  EXPECT_EQ(machine.between_nodes.eager_limit, INT64_MAX);
  for (const Costs& costs : machine.between_nodes.pieces)
    EXPECT_GE(std::min({costs.latency, costs.send_overhead, costs.receive_overhead, costs.per_byte,
                        costs.send_per_byte, costs.receive_per_byte}),
              0);
}

TEST(Calibration, DamagedOutputIsRefused) {
  EXPECT_THROW(read_calibration("calibration size within_node 8 1 1 1"), Error);
  EXPECT_THROW(read_calibration("calibration pair within_node 64 1"), Error);
  EXPECT_THROW(read_calibration("calibration pair within_node 64 1 1 1"), Error);
}

}  // namespace
}  // namespace rankscope::simulation
