#include "recorder/mesh/gathering.hpp"

#include <cfloat>
#include <cinttypes>
#include <utility>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/core_clock.hpp"
#include "recorder/core/process.hpp"
#include "recorder/mesh/misuse.hpp"
#include "recorder/mesh/output.hpp"

namespace rankscope::recorder::mesh {
namespace {

struct Ledger {
  static constexpr size_t capacity = 1024;
  std::array<Cost, capacity> costs;
  std::atomic<size_t> written;  ///< by its thread alone
  uint64_t timer_began;         ///< 0 if no timer runs
  CoreClock core;

  // Under `mesh_mutex`:
  size_t collected;
  Route route;
  bool in_use;
  Ledger* next;
};

[[gnu::tls_model("initial-exec")]] thread_local Ledger* own_ledger = nullptr;
Ledger* newest_ledger;
pthread_key_t ledger_key;

bool is_wanted;
ClockReading first_reading;
std::atomic<double> seconds_per_tick;
int64_t empty_timer_ticks;
uint64_t step_began, step_number;

void collect_from(Ledger& ledger) {
  const size_t written = ledger.written.load(std::memory_order_acquire);
  if (written > ledger.collected && !is_abandoned)
    elements.add(std::span(ledger.costs).first(written).subspan(ledger.collected), ledger.route);
  ledger.collected = written;
}

[[gnu::noinline]] void empty_ledger(Ledger& ledger) {
  // A forked child may have inherited the lock from a thread that it does not have.
  const Lock lock(mesh_mutex, is_wanted);
  collect_from(ledger);
  ledger.written.store(ledger.collected = 0, std::memory_order_relaxed);
}

void release_ledger(void* ledger) {
  const Lock lock(mesh_mutex, is_wanted);
  static_cast<Ledger*>(ledger)->in_use = false;
  own_ledger = nullptr;
}

[[gnu::noinline]] Ledger* attach_ledger() {
  if (!is_listening()) return nullptr;
  const KeepErrno keep;
  const Lock lock(mesh_mutex);
  Ledger* ledger = newest_ledger;
  while (ledger != nullptr && ledger->in_use) ledger = ledger->next;
  if (ledger == nullptr) {
    ledger = allocate<Ledger>();
    if (ledger == nullptr) {
      abandon();
      return nullptr;
    }
    ledger->next = std::exchange(newest_ledger, ledger);
  }
  ledger->in_use = true;
  ledger->timer_began = 0;
  ledger->core.start();
  pthread_setspecific(ledger_key, ledger);
  return own_ledger = ledger;
}

Ledger* find_ledger() { return own_ledger != nullptr ? own_ledger : attach_ledger(); }

void note_costs(Ledger& ledger, std::span<const uint64_t> ids, uint32_t metric, double each) {
  const auto value = static_cast<float>(each);
  while (!ids.empty()) {
    size_t written = ledger.written.load(std::memory_order_relaxed);
    const size_t count = std::min(ids.size(), Ledger::capacity - written);
    for (const uint64_t id : ids.first(count)) ledger.costs[written++] = {id, value, metric};
    ledger.written.store(written, std::memory_order_release);
    if (written == Ledger::capacity) [[unlikely]]
      empty_ledger(ledger);
    ids = ids.subspan(count);
  }
}

/// The system's clock waits for the work before it, so a timer holds one reading of it besides. The counter
/// of cycles waits for nothing: the work hides the first reading, and its last part goes on under the second.
int64_t ticks_of_work(int64_t between_readings) {
  const int64_t beyond_empty = std::max<int64_t>(0, between_readings - empty_timer_ticks);
  if (!ticks_are_cycles) return beyond_empty;
  return std::max<int64_t>(0, between_readings) + std::min(beyond_empty, empty_timer_ticks);
}

[[gnu::always_inline]] inline void stop_timer(std::span<const uint64_t> ids) {
  const uint64_t now = ticks();
  Ledger* ledger = find_ledger();
  if (ledger == nullptr) return;
  const uint64_t began = std::exchange(ledger->timer_began, 0);
  if (ids.empty()) return;
  if (began == 0)
    return misuse("the timer of element %" PRIu64
                  " ended without having begun on that thread; timers do not nest",
                  ids[0]);
  const int64_t taken = ticks_of_work(static_cast<int64_t>(now - began));
  double seconds = static_cast<double>(taken) * seconds_per_tick.load(std::memory_order_relaxed);
  if (ledger->core.is_due(now))
    seconds = std::max(0.0, seconds - 1e-9 * static_cast<double>(ledger->core.read()));
  note_costs(*ledger, ids, 0, seconds / static_cast<double>(ids.size()));
}

[[gnu::noinline]] uint64_t ticks_by_call() { return ticks(); }

/// The median of what a timer reads around nothing.
int64_t measure_empty_timer() {
  std::array<uint64_t, 255> readings{};
  for (uint64_t& reading : readings) {
    const uint64_t began = ticks_by_call();
    reading = ticks_by_call() - began;
  }
  std::ranges::sort(readings);
  return static_cast<int64_t>(readings[readings.size() / 2]);
}

/// It grows more exact as the run goes on.
void measure_tick() {
  const ClockReading now = read_clocks();
  if (now.ticks > first_reading.ticks)
    seconds_per_tick = 1e-9 * static_cast<double>(now.monotonic - first_reading.monotonic) /
                       static_cast<double>(now.ticks - first_reading.ticks);
}

void start_listening() {
  const KeepErrno keep;
  if (*format::first_variable({format::trace_variable}) == '\0') return;
  if (pthread_key_create(&ledger_key, release_ledger) != 0) return;
  if (!is_recording()) choose_clock();
  first_reading = read_clocks();
  empty_timer_ticks = measure_empty_timer();
  const timespec pause{0, 100'000};
  nanosleep(&pause, nullptr);
  measure_tick();
  elements.metric("time");
  pthread_atfork(nullptr, nullptr, [] {
    is_wanted = false;
    is_abandoned = true;
  });
  step_began = ticks();
  is_wanted = true;
}

}  // namespace

bool is_listening() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_listening);
  return is_wanted && !is_abandoned;
}

void collect_costs() {
  for (Ledger* ledger = newest_ledger; ledger != nullptr; ledger = ledger->next) collect_from(*ledger);
}

void end_step() {
  const uint64_t now = ticks();
  collect_costs();
  for (Ledger* ledger = newest_ledger; ledger != nullptr; ledger = ledger->next) ledger->route.position = 0;
  if (is_abandoned) return;
  Bytes& out = elements.end_step();
  write_misuses(out);
  static Bytes fields;
  out.record(format::MeshRecord::step,
             fields.start().number(std::exchange(step_began, now)).number(now).number(step_number++));
  if (!is_abandoned) write_step(out);
  out.clear();
  measure_tick();
}

// What librankscope.a calls. Programs keep their copy of it, so these names and their meaning are fixed.
RANKSCOPE_EXPORT void rankscope_record_mesh_begin() {
  Ledger* ledger = find_ledger();
  if (ledger == nullptr) return;
  ledger->timer_began = ticks();
  if (ledger->core.is_due(ledger->timer_began)) ledger->core.read_until(ledger->timer_began);
}

RANKSCOPE_EXPORT void rankscope_record_mesh_end(uint64_t id) { stop_timer({&id, 1}); }

RANKSCOPE_EXPORT void rankscope_record_mesh_end_batch(int count, const uint64_t* ids) {
  const bool is_valid = count == 0 || (count > 0 && ids != nullptr);
  stop_timer({ids, is_valid ? static_cast<size_t>(count) : 0});
  if (!is_valid && is_listening()) misuse("a batch of %d elements has a negative count or no ids", count);
}

RANKSCOPE_EXPORT void rankscope_record_mesh_cost(uint64_t id, int metric, double value) {
  Ledger* ledger = find_ledger();
  if (ledger == nullptr) return;
  if (static_cast<uint32_t>(metric) >= elements.metric_count())
    misuse("element %" PRIu64 " was given a cost in metric %d, which rankscope_mesh_metric did not give", id,
           metric);
  else if (value >= 0 && value <= FLT_MAX)
    note_costs(*ledger, {&id, 1}, metric, value);
  else
    misuse("element %" PRIu64 " was given the cost %g, which is left out; costs are finite and not negative",
           id, value);
}

}  // namespace rankscope::recorder::mesh
