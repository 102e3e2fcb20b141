// What `states` works out once, and shows both as tables and as pictures.
#pragma once

#include "engine/sequences/chain.hpp"
#include "features/common/sequence_options.hpp"
#include "features/states/spectrum.hpp"

namespace rankscope::states {

struct Period {
  double seconds = 0, power = 0;
  StateId state;
};

struct Study {
  Extracted extracted;
  Census census;
  sequences::Chain chain;
  std::optional<Time> warm_up;
  std::vector<Period> periods;
  // These follow `census.plotted`.
  std::vector<std::vector<Peak>> spectra;
  ByPlotted holding, occupancy;

  const Sequences& all() const { return extracted.sequences; }
  const std::string& name(StateId state) const { return all().states[state].name; }
};

/// `points` bounds the rows that an entity has in `timeline` and `order`. The tables share the study.
std::vector<Table> study_tables(const std::shared_ptr<const Study>& study, size_t points);

/// `show` is the value of --show. Throws for an unknown picture.
std::vector<Listing> study_pictures(const Study& study, std::string_view show);

}  // namespace rankscope::states
