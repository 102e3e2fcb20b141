// Which clock would the recorder read, and is it a good one?
#include <fmt/core.h>

#include "app/doctor/checks.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/files.hpp"

namespace rankscope::doctor {
namespace {

Check check_clock_source() {
  const std::string source = recorder::kernel_clock_source().data();
  if (source.empty())
    return {"clock source", Status::limited, "unknown, since /sys does not show it",
            "mount /sys, so that the recorder can tell whether to trust the cycle counter"};
  if (source == "hpet" || source == "acpi_pm" || source == "jiffies")
    return {"clock source", Status::limited, source + ", which is slow or coarse",
            "expect a high cost for each recorded call; ask why the kernel does not use tsc"};
  return {"clock source", Status::ok, source};
}

Check check_cycle_counter() {
  if (!recorder::ticks_are_cycles) return {"cycle counter", Status::ok, "not used"};
  const std::string processors = read_if_possible("/proc/cpuinfo");
  if (processors.find(" constant_tsc") != std::string::npos &&
      processors.find(" nonstop_tsc") != std::string::npos)
    return {"cycle counter", Status::ok, "invariant"};
  return {"cycle counter", Status::limited,
          "the kernel trusts it, but the processor does not call it invariant",
          fmt::format("if times look wrong, record with {}=monotonic", format::clock_variable)};
}

}  // namespace

Checks check_clocks() {
  recorder::choose_clock();
  const std::string chosen =
      recorder::ticks_are_cycles
          ? fmt::format("the cycle counter, at about {:.1f} GHz", recorder::ticks_in(1'000'000) / 1e6)
          : "CLOCK_MONOTONIC";
  return {check_clock_source(), {"recorder's clock", Status::ok, chosen}, check_cycle_counter()};
}

}  // namespace rankscope::doctor
