// A fitted model: all that is reported, saved and generated from. docs/states.md describes it.
#pragma once

#include <array>
#include <optional>

#include "engine/sequences/chain.hpp"

namespace rankscope::model {

using sequences::Chain;
using Runs = std::span<const sequences::Sequences* const>;

enum class Family : uint8_t { constant, exponential, gamma, lognormal, empirical };
constexpr std::array<const char*, 5> family_names = {"constant", "exponential", "gamma", "lognormal",
                                                     "empirical"};

/// The distribution of a holding time divided by its mean.
struct Holding {
  Family family = Family::constant;
  double shape = 0;                ///< gamma's k, or lognormal's sigma
  std::vector<double> slices;      ///< empirical: the means of equally likely parts, rising
  std::optional<double> distance;  ///< Kolmogorov's, from the times seen
};

/// A 95% interval.
struct Bounds {
  double low = 0, high = 1;
};

/// What the model knows of a state beyond the chain's node.
struct StateFit {
  Holding holding;
  Bounds share;
  std::vector<Bounds> edges;
  int64_t starts = 0;  ///< entities that began in it
};

/// The odds of the next state after several states in a row.
struct Context {
  std::vector<uint32_t> history;  ///< oldest first
  std::vector<Chain::Edge> edges;
};

struct Check {
  std::string name;
  std::optional<bool> passed;  ///< unknown if there was too little to test, or too much scatter
  std::optional<double> statistic, p_value, effect;
  std::string verdict;
};

struct Model {
  Chain chain;
  std::vector<StateFit> states;  ///< by node
  std::vector<Context> contexts;
  std::vector<Check> checks;
  bool has_intervals = true;  ///< false once it has been edited by hand
};

/// Linear in the visits. Throws if there is none.
Model fit_model(Runs runs);

}  // namespace rankscope::model
