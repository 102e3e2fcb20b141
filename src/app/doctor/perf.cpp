// Opens each kind of perf event that the recorder uses, on this thread.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "app/doctor/checks.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/old_glibc.hpp"
#include "recorder/probes/debug_register.hpp"
#include "recorder/sampling/event_source.hpp"
#include "recorder/sampling/perf_source.hpp"

namespace rankscope::doctor {
namespace {

// Each of these gives 0, or the errno of its failure.

int try_samples() {
  recorder::PerfSource source;
  if (!source.start(gettid(), 1'000'000'000 / format::usual_sample_rate)) return errno;
  source.stop();
  return 0;
}

int try_faults() {
  perf_event_attr attr = recorder::software_event(PERF_COUNT_SW_PAGE_FAULTS, 1);
  attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
  const int event = recorder::open_perf_event(attr, gettid());
  if (event < 0) return errno;
  close(event);
  return 0;
}

int try_breakpoints() {
  recorder::probes::DebugRegister breakpoint;
  if (!breakpoint.open(gettid(), SIGTRAP)) return errno;  // it is never armed
  breakpoint.close();
  return 0;
}

int try_counters() {
  recorder::EventSource source;
  if (!source.start(gettid(), format::known_events.front(), format::usual_sample_rate)) return errno;
  source.stop();
  return 0;
}

std::string way_out(int failure) {
  if (failure != EACCES && failure != EPERM) return "this kernel or virtual machine does not offer them";
  const std::string level = recorder::read_line("/proc/sys/kernel/perf_event_paranoid").data();
  if (std::strtol(level.c_str(), nullptr, 10) > 2)
    return fmt::format("ask for kernel.perf_event_paranoid=2, which is {} now", level);
  return "allow perf_event_open in the container, or raise ulimit -l";
}

Check check_event(const char* name, int failure, const char* without) {
  if (failure == 0) return {name, Status::ok, "allowed"};
  return {name, Status::limited, fmt::format("{}, so {}", std::strerror(failure), without), way_out(failure)};
}

}  // namespace

Checks check_perf() {
  return {check_event("samples", try_samples(), "they are taken by a timer's signal"),
          check_event("page faults", try_faults(), "record --faults gives counts but no lines"),
          check_event("counters", try_counters(), "traces have no cycles, instructions or IPC"),
          check_event("breakpoints", try_breakpoints(), "probes on statements and functions record nothing")};
}

}  // namespace rankscope::doctor
