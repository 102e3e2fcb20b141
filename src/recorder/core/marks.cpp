#include "recorder/core/marks.hpp"

#include <cstring>

#include "format/launcher_environment.hpp"
#include "recorder/core/crash.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/thread.hpp"
#include "recorder/core/word_map.hpp"
#include "recorder/probes/probes.hpp"

namespace rankscope::recorder {
namespace {

Mutex mutex;
WordMap<uint32_t> name_numbers;
uint32_t name_count;
std::atomic<bool> paused_now;
std::atomic<uint64_t> pause_count = 1;
std::array<std::array<char, longest_name + 1>, 8> early_phases;
size_t early_depth;

uint32_t number_of(const char* name) {
  const std::string_view text(name, strnlen(name, longest_name));
  const uint64_t key = XXH3_64bits(text.data(), text.size()) | 1;
  const Lock lock(mutex);
  if (const uint32_t* known = name_numbers.find(key)) return *known;
  name_numbers.set(key, name_count);
  Define(format::Definition::name).number(name_count).text(text);
  return name_count++;
}

void mark_phase(format::Extension type, const char* name) {
  if (name == nullptr) return;
  if (!is_recording()) {
    const Lock lock(mutex);
    if (type == format::Extension::phase_end)
      early_depth -= early_depth > 0 ? 1 : 0;
    else if (early_depth++ < early_phases.size())
      std::strncpy(early_phases[early_depth - 1].data(), name, longest_name);
    return;
  }
  if (type == format::Extension::phase_end) probes::end_phase(name);
  Thread* thread = this_thread != nullptr ? this_thread : attach_thread();
  if (thread != nullptr && !thread->sealed) thread->log.mark_phase(type, ticks(), number_of(name));
  if (type == format::Extension::phase_begin) probes::begin_phase(name);
}

void write_pause() {
  const bool paused = paused_now;
  recorded_classes = paused ? essential_classes : settings.chosen_classes;
  Define(format::Definition::pause).number(paused ? 1 : 0).number(ticks());
}

bool has_loaded_mpi() { return find_hidden_symbol("PMPI_Init") != nullptr; }

}  // namespace

void set_paused(bool paused) {
  if (!paused && paused_now) ++pause_count;
  if (paused_now.exchange(paused) != paused && is_recording()) write_pause();
}

bool is_paused() { return paused_now.load(std::memory_order_relaxed); }

uint64_t pause_number() { return pause_count.load(std::memory_order_relaxed); }

void start_if_without_mpi() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (!is_recording() && format::launcher_rank() < 0 && !has_loaded_mpi()) start_for_marks();
  });
}

bool start_for_marks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    start_recording();
    if (!is_recording()) return;
    write_early_marks();
    if (!has_loaded_mpi()) watch_for_crashes();
  });
  return is_recording();
}

void write_early_marks() {
  static std::atomic<bool> written;
  if (written.exchange(true)) return;
  if (settings.start_paused) paused_now = true;
  if (paused_now) write_pause();
  probes::start();
  for (size_t depth = 0; depth < std::min(early_depth, early_phases.size()); ++depth)
    mark_phase(format::Extension::phase_begin, early_phases[depth].data());
}

// What librankscope.a calls. Programs keep their copy of it, so these names and their meaning are fixed.
RANKSCOPE_EXPORT void rankscope_record_phase_begin(const char* name) {
  start_if_without_mpi();
  mark_phase(format::Extension::phase_begin, name);
}
RANKSCOPE_EXPORT void rankscope_record_phase_end(const char* name) {
  start_if_without_mpi();
  mark_phase(format::Extension::phase_end, name);
}
RANKSCOPE_EXPORT void rankscope_record_pause(const char* /*unused*/) {
  start_if_without_mpi();
  set_paused(true);
}
RANKSCOPE_EXPORT void rankscope_record_resume(const char* /*unused*/) {
  start_if_without_mpi();
  set_paused(false);
}

}  // namespace rankscope::recorder
