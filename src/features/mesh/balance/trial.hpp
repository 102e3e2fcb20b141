// One balancer under one policy, taken through the steps of a mesh. docs/architecture.md gives the model.
#pragma once

#include "engine/replay/machine.hpp"
#include "features/mesh/balance/policy.hpp"
#include "features/mesh/balance/surroundings.hpp"
#include "features/mesh/balancers/balancer.hpp"
#include "features/mesh/history/measures.hpp"

namespace rankscope::balance {

struct Setup {
  std::string method;  ///< a balancer, or "recorded", "static" or "blocks"
  Policy policy;
  int parts = 1;
  bool foresight = false;
  bool splits_costs = false;       ///< children share their parent's cost, and do not each expect all of it
  int recorded_ranks = 0;          ///< if that is `parts`, "static" keeps the first step's owners
  std::vector<std::string> hosts;  ///< of the parts, if they are known
  std::vector<double> speeds;      ///< of the parts, on top of their nodes'; the list repeats
  double cost_unit = 1;            ///< in seconds
  std::optional<double> partition_time;  ///< in seconds, in place of the estimate
  bool measures_partitioner = false;  ///< the estimate starts from its CPU time here, and not from the usual
  bool takes_recorded_times = false;  ///< elements take their recorded time, whichever metric is balanced
};

/// Times are seconds.
struct StepResult {
  int64_t step = 0;
  bool was_balanced = false;
  double imbalance = 0;
  int64_t cut = 0;
  double halo_bytes = 0;
  int64_t migrated = 0;
  double migrated_bytes = 0;
  double computation = 0, halo = 0, partitioning = 0, migration = 0, other = 0;
  double lower_bound = 0;
  double load = 0;  ///< of the slowest part, in the metric's unit
  int64_t exchanges = 1;

  double total() const { return computation + halo + partitioning + migration + other; }
};

class Trial {
 public:
  /// Throws if the method is unknown, or the parts do not fit the machine.
  Trial(Setup setup, simulation::Machine machine, size_t metric);

  /// Throws if the balancer fails.
  void advance(const mesh::Step& step, const Surroundings& around = {});

  const Setup& setup() const { return setup_; }
  const std::vector<int32_t>& parts() const { return parts_; }
  const std::vector<uint8_t>& moved() const { return moved_; }
  const std::vector<StepResult>& rows() const { return rows_; }
  double partitioner_seconds() const { return partitioner_seconds_; }

 private:
  void begin(const mesh::Step& step, std::span<const float> costs);
  void inherit(const mesh::Step& step);
  void pin(const mesh::Step& step);
  /// Gives the new parts, and the seconds that the program would take to find them.
  std::pair<std::vector<int32_t>, double> partition(const mesh::Step& step, std::span<const float> costs,
                                                    bool is_first);
  void migrate(const mesh::Graph& graph, std::vector<int32_t> parts, StepResult& result);
  void compute(const mesh::Step& step, std::span<const float> costs, double outside, StepResult& result);
  void communicate(const mesh::Graph& graph, const Surroundings& around, StepResult& result);
  const simulation::Network& slowest_network() const;

  Setup setup_;
  simulation::Machine machine_;
  size_t metric_;
  std::unique_ptr<balancers::Balancer> balancer_;
  std::vector<int> nodes_;
  std::vector<double> speeds_, shares_;

  std::vector<int32_t> parts_;
  std::vector<float> expected_;
  std::vector<uint8_t> moved_;
  std::weak_ptr<const mesh::Graph> graph_;
  std::optional<std::tuple<int64_t, double, double>> halo_;  ///< cut, bytes and seconds, while they hold
  Hindsight past_;
  double residue_ = 0;  ///< the loss of the first step after balancing, which no balancing would remove
  double partitioner_seconds_ = 0;
  std::vector<StepResult> rows_;
};

}  // namespace rankscope::balance
