// The named parts of a run: marked phases, user regions, and `setup`, `iteration` and `finish`.
#pragma once

#include "engine/engine.hpp"
#include "engine/loops/main_loop.hpp"

namespace rankscope {

/// "solve/halo".
std::string phase_path(const Trace& trace, PhaseId phase);

/// Marked phases by their paths, then user regions, then the three parts of a run that has iterations.
std::vector<std::string> phase_names(const Engine& engine);

/// `name` is one of `phase_names` or the end of a path; `NAME:5` or `NAME:10-20` picks visits, counted from
/// 1. Throws, with the choices, if it is unknown.
std::vector<std::vector<Interval>> phase_intervals(const Engine& engine, const std::string& name);

/// A result of the engine.
struct Loops {
  explicit Loops(const Engine& engine) : all(find_loops(engine.trace)) {}

  std::vector<Loop> all;
};

/// A result of the engine: the trips of the loop that the user named, else the visits of the longest marked
/// phase that repeats, else the trips of the outermost loop. Empty if there are none.
struct Iterations {
  explicit Iterations(const Engine& engine);

  Visits visits;
  Loop loop;  ///< without its trips, and with no site if they are not a loop's
};

struct NamedVisits {
  std::string name;
  Visits visits;
};

/// Each marked phase, and then those of `setup`, `iteration` and `finish` whose names are free.
std::vector<NamedVisits> all_phases(const Engine& engine);

/// On the rank that has the most.
size_t count_visits(const Visits& visits);

}  // namespace rankscope
