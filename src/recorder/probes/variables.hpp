// Reads the program's variables at a breakpoint. The kernel does the reading, so a wrong address is no fault.
// All of it may run in a signal handler.
#pragma once

#include <rankscope/rankscope.h>
#include <ucontext.h>

#include <optional>

#include "recorder/probes/probe_log.hpp"

namespace rankscope::recorder::probes {

using Values = std::span<const rankscope_value>;

/// Those of one hit.
class Variables {
 public:
  /// The values last until the next call.
  Values read(const Probe& probe, const ucontext_t& context, bool at_end);

 private:
  struct Held {
    std::array<uint64_t, 2> words{};
    std::optional<format::UnknownValue> failure;
  };

  std::array<rankscope_value, format::most_probe_values> values_;
  std::array<std::array<char, format::longest_probe_text + 1>, format::most_probe_values> texts_;
  std::array<Held, format::most_probe_values> held_;
  uint64_t entry_ = 0;
};

}  // namespace rankscope::recorder::probes
