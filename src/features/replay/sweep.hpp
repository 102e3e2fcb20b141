// One case replayed over many values of a machine's key, and the latency that it tolerates.
#pragma once

#include "features/replay/predictor.hpp"
#include "features/replay/trust.hpp"

namespace rankscope {

enum class SweptKind : uint8_t { word, number, factor, time, rate, size };

struct SweptValue {
  std::string text;
  SweptKind kind = SweptKind::word;
  std::optional<double> number;  ///< in seconds, bytes or bytes a second, or a factor
};

struct Sweep {
  std::string key;
  std::vector<SweptValue> values;
};

/// "latency=1us..100us", the same with ":N" points, or "placement=block,cyclic".
Sweep parse_sweep(const std::string& text);

/// Adds the table `sweep` and a plot for each sweep. `time` is that of `base` as it is. Without `trust`,
/// the table is empty.
void add_sweeps(Report& report, const Predictor& predictor, const ReplayCase& base, Time time,
                const std::vector<Sweep>& sweeps, const Trust* trust);

/// Adds the table `tolerance` and a sentence; with no basis, only the empty table.
void add_latency_tolerance(Report& report, const Predictor& predictor, const ReplayCase& base, Time time,
                           bool has_basis);

/// `time` / `base` - 1, or null.
Cell relative_change(Time time, Time base);

}  // namespace rankscope
