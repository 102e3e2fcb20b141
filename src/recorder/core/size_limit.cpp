#include "recorder/core/size_limit.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/ring.hpp"
#include "recorder/core/site_totals.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::size_limit {
namespace {

// Of a process's share, the start has a quarter, streams that cannot restart have an eighth more, and so have
// the definitions. Each recent file has an eighth. The last is for the chunks that cross those bounds.
constexpr uint64_t least_stretch = 8192;

long whole_size, launched_ranks;
Path trace_folder;
Line own_name;

Mutex recent_mutex;
OwnFile recent(SIGPROF);
uint64_t recent_end;
std::atomic<uint64_t> number_in_use;

uint64_t eighth() {
  const long ranks = world_rank >= 0 ? world_size.load() : launched_ranks;
  return std::max(whole_size / std::max(ranks, 1L), format::least_size_of_a_rank) / 8;
}

uint64_t stream_count() { return std::max(4U, ring::slots_in_file() + ring::slots_in_memory()); }

format::Moment moment() {
  const ClockReading now = read_clocks();
  return {now.ticks, now.monotonic, now.realtime};
}

bool write_clock(uint64_t completed_calls) {
  const format::Moment now = moment();
  return log_file::append_to(recent, recent_end,
                             {.size = sizeof now,
                              .kind = format::ChunkKind::clock,
                              .offset = number_in_use,
                              .calls = completed_calls},
                             &now);
}

void add_to_recent(const format::ChunkHeader& header, const uint8_t* payload) {
  log_file::append_to(recent, recent_end, header, payload);
}

void begin_recent_file() {
  std::array<char, 32> ending{};
  std::snprintf(ending.data(), ending.size(), ".%u%s",
                static_cast<unsigned>(number_in_use % format::recent_files), format::recent_extension);
  recent_end = 0;
  if (!recent.replace(trace_folder.data(), own_name.data(), ending.data())) return log_file::give_up(errno);
  write_clock(0);
  SiteTotals::write(SiteTotals::Which::all, add_to_recent);
}

void go_on_if_full() {
  if (recent_end < std::max(eighth(), 2 * stream_count() * least_stretch)) return;
  ++number_in_use;
  begin_recent_file();
}

}  // namespace

void begin(const char* folder, const char* name) {
  whole_size = format::first_number({format::max_size_variable});
  launched_ranks = format::launcher_size();
  is_on = whole_size > 0;
  std::snprintf(trace_folder.data(), trace_folder.size(), "%s", folder);
  std::snprintf(own_name.data(), own_name.size(), "%s", name);
}

uint32_t stretch_size() {
  return std::clamp<uint64_t>(eighth() / 2 / stream_count(), least_stretch, format::slot_size / 2);
}

/// A stream's first chunk gets a little more, since it may be a whole slot.
bool has_reserve(const format::ChunkHeader& chunk) {
  return log_file::size() + chunk.size <= 3 * eighth() + (chunk.offset == 0 ? eighth() / 2 : 0);
}

bool append_to_log(const format::ChunkHeader& header, const uint8_t* payload) {
  if (log_file::size() + header.size > 4 * eighth() + stream_count() * least_stretch)
    log_file::give_up(EFBIG);
  if (!log_file::append(header, payload)) return false;
  if (start_is_over || log_file::size() < 2 * eighth()) return true;
  const Lock lock(recent_mutex);
  if (start_is_over) return true;
  const format::Moment now = moment();
  log_file::append({.size = sizeof now, .kind = format::ChunkKind::clock},
                   reinterpret_cast<const uint8_t*>(&now));
  begin_recent_file();
  start_is_over = true;
  return true;
}

uint64_t recent_number() { return number_in_use; }

Outcome append_to_recent(uint64_t number, const format::ChunkHeader& header, const uint8_t* payload) {
  const Lock lock(recent_mutex);
  if (number != number_in_use) return Outcome::too_late;
  if (!log_file::append_to(recent, recent_end, header, payload)) return Outcome::failed;
  go_on_if_full();
  return Outcome::written;
}

void append_clock(uint64_t completed_calls) {
  const Lock lock(recent_mutex);
  go_on_if_full();
  write_clock(completed_calls);
}

void append_totals() {
  if (!is_on) return;
  const Lock lock(recent_mutex);
  const auto add_to_log = [](const format::ChunkHeader& header, const uint8_t* payload) {
    log_file::append(header, payload);
  };
  SiteTotals::write(SiteTotals::Which::changed, start_is_over ? add_to_recent : +add_to_log);
}

int recent_descriptor() {
  const Lock lock(recent_mutex);
  return start_is_over ? recent.descriptor_for(0) : -1;
}

}  // namespace rankscope::recorder::size_limit
