#include "recorder/sampling/event_counters.hpp"

#include <dlfcn.h>
#include <sys/resource.h>

#include <cstring>
#include <utility>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"

namespace rankscope::recorder {
namespace {

struct Chosen {
  format::EventCounter event;
  bool is_defined = false, has_failed = false;
};

Path list;  // the names point into it
std::array<Chosen, format::most_event_counters> chosen;
size_t chosen_count;
bool was_asked;

void define(size_t number, const char* obstacle) {
  Define(format::Definition::event_counter).number(number).text(chosen[number].event.name).text(obstacle);
}

bool counts_itself() {
  const auto has = [](const char* name) { return system_dlsym(RTLD_DEFAULT, name) != nullptr; };
  const bool found = has("PAPI_library_init") || has("pfm_initialize") || has("perfmon_init");
  dlerror();
  return found || format::is_set("LIKWID_EVENTS");
}

/// The samples of time have the first claim on it.
bool is_locked_memory_short() {
  rlimit locked{};
  constexpr rlim_t enough = rlim_t{1} << 20;
  return getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur < enough;
}

const char* explain(int failure) {
  if (failure == ENOENT || failure == EOPNOTSUPP || failure == ENODEV || failure == EINVAL)
    return "this processor or virtual machine does not offer it";
  return failure == EACCES || failure == EPERM ? "perf events are forbidden, or no more memory may be locked"
                                               : std::strerror(failure);
}

}  // namespace

void choose_event_counters() {
  std::string_view rest = format::first_variable({format::counters_variable});
  was_asked = !rest.empty();
  if (!was_asked) rest = format::usual_counters;
  if (rest == format::no_counters || rest.size() > list.size()) return;
  rest = {list.data(), std::ranges::copy(rest, list.data()).out};
  while (!rest.empty() && chosen_count < chosen.size()) {
    const size_t length = std::min(rest.find(','), rest.size());
    if (const auto event = format::parse_event_counter(std::string_view(rest.begin(), length)))
      chosen[chosen_count++] = {*event};
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  if (was_asked) return;
  if (counts_itself())
    while (chosen_count > 0)
      define(--chosen_count,
             "the counters were left to PAPI or LIKWID; --counters asks for them all the same");
  if (is_locked_memory_short()) chosen_count = 0;
}

void ThreadEvents::start(int thread, EventSource::Sink sink) {
  for (size_t number = 0; number < chosen_count; ++number) {
    Chosen& counter = chosen[number];
    if (counter.has_failed) continue;
    if (sources_[number].start(thread, counter.event, 1'000'000'000 / settings.sample_period_ns)) {
      if (!std::exchange(counter.is_defined, true)) define(number, "");
      sink(thread, number, 0, {.monotonic = nanoseconds(CLOCK_MONOTONIC)});
    } else if (const int failure = errno; failure != ESRCH) {
      counter.has_failed = true;
      if (was_asked || counter.is_defined) define(number, explain(failure));
      if (was_asked && world_rank <= 0)
        warn_once("--counters: cannot count %.*s: %s", static_cast<int>(counter.event.name.size()),
                  counter.event.name.data(), explain(failure));
    }
  }
}

void ThreadEvents::drain(int thread, EventSource::Sink sink) {
  for (size_t number = 0; number < chosen_count; ++number) sources_[number].drain(thread, number, sink);
}

void ThreadEvents::stop() {
  for (EventSource& source : sources_) source.stop();
}

}  // namespace rankscope::recorder
