// A chain whose probabilities and holding times are laws of the parameters, and what it predicts.
#pragma once

#include "features/scaling/resources.hpp"

namespace rankscope::scaling {

/// What a chain does in the long run. States are in the order of `ChainLaws::states`.
template <class Value>
struct Behaviour {
  std::vector<Value> shares;
  std::vector<Value> throughputs;  ///< visits a second, over all entities
  std::vector<Value> holdings;     ///< those of their laws, unless a resource sets them
  Value efficiency{};              ///< the share of the useful states
};

class ChainLaws {
 public:
  struct Transition {
    uint32_t to = 0;
    std::vector<Point> probabilities;  ///< as measured
    Fit probability;
  };
  struct State {
    std::string name;
    bool is_useful = false;
    bool is_in_every_run = true;
    double seconds = 0;           ///< in all runs
    std::vector<Point> holdings;  ///< as measured
    Fit holding;
    std::vector<Transition> transitions;
  };

  /// States are joined by name.
  ChainLaws(std::span<const ChainSample> samples, std::span<const std::string> useful_states,
            const std::vector<double>& drifts);

  const std::vector<State>& states() const { return states_; }

  const std::optional<Resource>& resource() const { return resource_; }
  /// The most turns a second that the resource allows, by its longest state alone. Nothing if that is getting
  /// shorter.
  std::optional<double> limit() const;

  /// Does the resource set that state's holding time, in place of its law?
  bool follows_resource(size_t state) const;

  /// The states that end a run. The shares are those of a run that goes on instead.
  std::vector<std::string> endings() const;

  /// The intervals come from solving the chain for many draws from the laws' own intervals.
  Behaviour<Estimate> predict(const Setting& at) const;

  /// Without intervals, which is quicker.
  Behaviour<double> likeliest(const Setting& at) const;

  /// The same quantities as a run had them.
  Behaviour<double> observed(const ChainSample& sample) const;

 private:
  template <class Pick>
  sequences::Chain chain_with(const Pick& pick) const;
  template <class Pick>
  Behaviour<double> solve(const Setting& at, const Pick& pick, double doubt = 0) const;

  /// The seconds that an entity spends with the resource and away from it, for each turn in the queue.
  struct Turn {
    double held = 0, away = 0;
  };
  Turn turn_in(const sequences::Chain& chain) const;
  void calibrate_queue(std::span<const ChainSample> samples, const Resource& resource);
  void load_holders(sequences::Chain& chain, double entities, double others_when_full) const;
  void bound_queue(sequences::Chain& chain, const Setting& at, double entities, double doubt) const;

  std::vector<State> states_;
  Fit entities_;
  std::optional<Resource> resource_;
  size_t queue_ = 0, longest_holder_ = 0;  ///< places in `states_`
  double shortest_hold_ = 0;               ///< the least mean that the longest holder may have; 0 if it falls
  double turns_of_holder_ = 1;             ///< its visits for each to the queue
  std::optional<Fit> others_when_full_;    ///< see the function of that name
  double most_entities_ = 0;               ///< that were measured
  double queue_offset_ = 0;                ///< what the real queue then took more than `queueing_time`
};

}  // namespace rankscope::scaling
