#include "features/scaling/measurements/measurements.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::scaling {

bool names_rank_count(std::string_view name) {
  constexpr std::array names = {"p",         "np",         "ranks", "nranks", "procs",   "nprocs",
                                "processes", "processors", "tasks", "ntasks", "mpiranks"};
  return std::ranges::find(names, lower_case(name)) != names.end();
}

Measurements read_measurements(const Path& path) {
  return extrap_input().recognise(path).empty() ? read_measurement_table(path) : read_extrap(path);
}

Trace refuse_as_run(const Path& path) {
  read_measurements(path);  // A faulty file may not be meant as measurements at all.
  throw Error("{}: holds measurements, not a run; use 'rankscope scaling {}'", path.string(),
              shell_word(path.string()));
}

}  // namespace rankscope::scaling
