// The spectrum of a state's indicator series, which is 1 while an entity is in the state and else 0.
// One FFT cannot span both a run and its microseconds, so each level looks at stretches an eighth as long.
#pragma once

#include "features/states/views.hpp"

namespace rankscope::states {

struct Spectrum {
  /// Bin k is k cycles a stretch. Only bins `first_bin` to `end_bin` are this level's to report.
  struct Level {
    double hertz_a_bin = 0;
    size_t first_bin = 0;
    double stretches = 0;       ///< of different times that were averaged; entities may move as one
    std::vector<double> power;  ///< as a share of the series' variance
  };
  static constexpr size_t samples = 4096;
  static constexpr size_t end_bin = samples / 16;  ///< higher ones would suffer from aliasing

  std::vector<Level> levels;  ///< none if the series is constant
  /// Of the whole span with itself, by lag in samples; empty if the samples are too coarse to follow it.
  std::vector<double> correlation;
  double memoryless_time = 0;  ///< in seconds: how fast a coin with the same holding times would forget
};

/// Averaged over up to 64 entities that visit the state.
Spectrum spectrum_of(const Sequences& all, const Census& census, StateId state);

struct Peak {
  double hertz = 0;
  double power = 0;  ///< as a share of the series' variance
};

/// The power summed in bands 4% wide, each given at its strongest frequency.
std::vector<Peak> thinned(const Spectrum& spectrum);

/// The fundamentals that chance does not explain, with the power of their harmonics. Strongest first.
std::vector<Peak> find_periods(const Spectrum& spectrum);

}  // namespace rankscope::states
