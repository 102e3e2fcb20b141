// The events that `record --counters` can count. The command line checks the list, and the recorder reads it.
#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rankscope::format {

constexpr std::string_view usual_counters = "cycles,instructions";
constexpr std::string_view no_counters = "none";
constexpr size_t most_event_counters = 8;

struct EventCounter {
  std::string_view name;
  uint32_t type = 0;
  uint64_t config = 0;
};

constexpr uint64_t load_misses(uint64_t cache) {
  return cache | uint64_t{PERF_COUNT_HW_CACHE_OP_READ} << 8 | uint64_t{PERF_COUNT_HW_CACHE_RESULT_MISS} << 16;
}

/// By the names that `perf list` gives them.
constexpr auto known_events = std::to_array<EventCounter>({
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, load_misses(PERF_COUNT_HW_CACHE_L1D)},
    {"LLC-load-misses", PERF_TYPE_HW_CACHE, load_misses(PERF_COUNT_HW_CACHE_LL)},
    {"dTLB-load-misses", PERF_TYPE_HW_CACHE, load_misses(PERF_COUNT_HW_CACHE_DTLB)},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
});

/// Of EVENT or NAME=EVENT, where an event is a known one, or `r` and the processor's own code in hexadecimal.
inline std::optional<EventCounter> parse_event_counter(std::string_view item) {
  std::string_view event = item;
  if (const size_t equals = item.find('='); equals != std::string_view::npos) {
    event.remove_prefix(equals + 1);
    item.remove_suffix(event.size() + 1);
  }
  if (item.empty()) return std::nullopt;
  for (const EventCounter& known : known_events)
    if (known.name == event) return EventCounter{item, known.type, known.config};
  if (!event.starts_with('r')) return std::nullopt;
  EventCounter raw{item, PERF_TYPE_RAW};
  const char* const end = event.data() + event.size();
  const auto [stop, problem] = std::from_chars(event.data() + 1, end, raw.config, 16);
  return problem == std::errc() && stop == end ? std::optional(raw) : std::nullopt;
}

}  // namespace rankscope::format
