// A run as sequences of states with holding times.
#pragma once

#include <string>
#include <vector>

#include "base/column.hpp"
#include "base/id.hpp"
#include "base/quantity.hpp"

namespace rankscope::sequences {

using StateId = Id<struct StateTag>;

struct Visit {
  Time begin = 0;
  StateId state;  ///< none for a gap, across which no transition counts
};

/// One entity's visits. Each lasts until the next begins. Two in a row have the same state only if it is
/// composite: each repetition of its cycle is one visit.
struct Sequence {
  std::string entity;
  Column<Visit> visits;
  Time end = 0;

  Time holding(size_t index) const {
    return (index + 1 < visits.size() ? visits[index + 1].begin : end) - visits[index].begin;
  }
  /// Unless it is the state already. A visit that would last no time is kept, since order matters.
  void add(Time time, StateId state) {
    if (visits.empty() ? state.exists() : visits.back().state != state) visits.push_back({time, state});
  }
};

struct State {
  std::string name;
  /// Of a composite state: the names of the states that it runs through in order, and the mean seconds in
  /// each.
  std::vector<std::pair<std::string, double>> cycle;
};

struct Sequences {
  std::vector<State> states;
  std::vector<Sequence> entities;
};

}  // namespace rankscope::sequences
