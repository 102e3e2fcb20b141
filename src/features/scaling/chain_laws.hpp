// A chain whose probabilities and holding times are laws of the parameters, and what it predicts.
#pragma once

#include "engine/sequences/chain.hpp"
#include "features/scaling/laws/law.hpp"

namespace rankscope::scaling {

/// The chain of one run.
struct ChainSample {
  Setting at;
  sequences::Chain chain;
  double entities = 0;
};

/// What a chain does in the long run. States are in the order of `ChainLaws::states`.
template <class Value>
struct Behaviour {
  std::vector<Value> shares;
  std::vector<Value> throughputs;  ///< visits a second, over all entities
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
  ChainLaws(std::span<const ChainSample> samples, std::span<const std::string> useful_states);

  const std::vector<State>& states() const { return states_; }

  /// The states that end a run. The shares are those of a run that goes on instead.
  std::vector<std::string> endings() const;

  /// The intervals come from solving the chain for many draws from the laws' own intervals.
  Behaviour<Estimate> predict(const Setting& at) const;

  /// The same quantities as a run had them.
  Behaviour<double> observed(const ChainSample& sample) const;

 private:
  template <class Pick>
  sequences::Chain chain_with(const Pick& pick) const;
  template <class Pick>
  Behaviour<double> solve(const Pick& pick) const;

  std::vector<State> states_;
  Fit entities_;
};

}  // namespace rankscope::scaling
