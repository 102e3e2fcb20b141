#include "interchange/paraver/events.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "interchange/paraver/threads.hpp"
#include "trace/symbols/demangle.hpp"

namespace rankscope::paraver {
namespace {

// Extrae's event types.
constexpr int64_t first_reserved = 10'000'000;  ///< those below are the user's own
constexpr int64_t application = 40'000'001, flushing = 40'000'003, process_id = 40'000'036;
constexpr int64_t first_mpi = 50'000'001, mpi_collective = 50'000'002, last_mpi = 50'000'005;
constexpr int64_t sent_size = 50'100'001, received_size = 50'100'002, root = 50'100'003,
                  communicator = 50'100'004;
constexpr int64_t user_function = 60'000'019;
constexpr int64_t function_to_line = 100;
constexpr int64_t caller = 70'000'001, caller_line = 80'000'001, deepest_caller = 100;

bool is_mpi_type(int64_t type) { return type >= first_mpi && type <= last_mpi; }

bool is_function(int64_t type) {
  return type == user_function || type == parallel_function || type == task_function;
}

/// About the tracer and not the run, or the outer frames of a call whose own place is kept.
bool is_bookkeeping(int64_t type) {
  constexpr std::array<int64_t, 9> types = {40'000'002, 40'000'018, 40'000'033, 40'000'037, 40'000'038,
                                            40'000'050, 40'000'133, 41'999'999, 50'000'061};
  return std::ranges::binary_search(types, type) || (type > caller && type < caller + deepest_caller) ||
         (type > caller_line && type < caller_line + deepest_caller);
}

void add_argument(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  if (thread.mpi_type != mpi_collective || thread.collectives.back().time != time) return;
  Collective& collective = thread.collectives.back();
  const int64_t bytes = std::clamp<int64_t>(value, 0, int64_t{1} << 48);
  if (type == sent_size) collective.sent = bytes;
  if (type == received_size) collective.received = bytes;
  if (type == root) collective.is_root = value != 0;
  if (type == communicator) collective.communicator = value;
}

}  // namespace

void Events::add(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  if (is_bookkeeping(type) || add_thread_event(thread, time, type, value)) return;
  if (is_mpi_type(type)) return add_mpi(thread, time, type, value);
  if (type >= sent_size && type <= communicator) return add_argument(thread, time, type, value);
  if (is_function(type) || type == flushing) return add_region(thread, time, type, value);
  if (type == caller || type == caller_line || is_function(type - function_to_line))
    return add_place(thread, time, type, value);
  if (type < first_reserved || labels_.is_hardware_counter(type))
    return add_reading(thread, time, type, value);
  if (type == application) {
    thread.in_application = value != 0;
  } else if (type == process_id) {
    thread.pid = std::max<int64_t>(0, value);
  } else {
    const std::string name = labels_.type_name(type);
    draft_.skipped.add(
        fmt::format("events of type {}{}", type, name.empty() ? "" : " '" + excerpt(name) + "'"));
  }
}

void Events::begin(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  SiteId& site = functions_[{type, value}];
  if (!site.exists()) {
    std::string name = is_mpi_type(type) ? labels_.mpi_function(type, value) : labels_.function(type, value);
    if (type == flushing) name = "Extrae flushes its buffer";
    if (name.empty()) name = fmt::format("function {}", value);
    // As in a recording, a share is named by its construct, and placed in its function.
    site = type == parallel_function
               ? draft_.catalogue.site(draft_.catalogue.function(name_of(ThreadFunction::parallel)),
                                       draft_.catalogue.location({.caller = imported_name(valid_utf8(name))}))
               : draft_.site(name);
  }
  thread.last_begin = thread.track->marks.size();
  thread.caller = thread.line = thread.line_type = 0;
  thread.track->marks.push_back({time, site, static_cast<uint32_t>(type)});
}

void Events::add_mpi(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  if (value == 0 && thread.mpi_type != type) {
    starts_late_ |= thread.mpi_type == 0;
    draft_.skipped.add("ends of calls that never began");
    return;
  }
  // A value holds until the next, so a begin also ends the call before it.
  if (thread.mpi_type != 0)
    thread.track->marks.push_back({time, SiteId(), static_cast<uint32_t>(std::exchange(thread.mpi_type, 0))});
  if (value == 0) return;
  begin(thread, time, type, value);
  thread.mpi_type = type;
  if (type == mpi_collective) thread.collectives.push_back({time});
}

void Events::add_region(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  if (value != 0) return begin(thread, time, type, value);
  thread.track->marks.push_back({time, SiteId(), static_cast<uint32_t>(type)});
}

void Events::add_place(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  if (value == 0 || !thread.last_begin) return;
  Mark& mark = thread.track->marks[*thread.last_begin];
  if (mark.time != time) return;
  if (type == caller) {
    thread.caller = value;
  } else {
    thread.line = value;
    thread.line_type = type;
  }
  const FunctionId function = draft_.trace.sites[mark.site].function;
  const std::string around = draft_.trace.location_of(mark.site).caller;
  SiteId& site = sites_[{mark.site, thread.caller, thread.line_type, thread.line}];
  if (!site.exists()) {
    Location location = labels_.source_line(thread.line_type, thread.line);
    location.caller = thread.caller != 0 ? imported_name(labels_.function(caller, thread.caller)) : around;
    site = draft_.catalogue.site(function, draft_.catalogue.location(location));
  }
  mark.site = site;
}

void Events::add_reading(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  // A hardware counter gives what it has counted since its last reading.
  const bool accumulates = labels_.is_hardware_counter(type) && type / 1'000'000 != 43;
  MetricId& metric = metrics_[type];
  if (!metric.exists()) {
    std::string name = labels_.type_name(type);
    if (accumulates) name = name.substr(0, std::min(name.find(" ["), name.find(" (")));
    metric = draft_.catalogue.metric({name.empty() ? fmt::format("event {}", type) : name, "", accumulates});
  }
  auto reading = static_cast<double>(value);
  if (accumulates) reading = thread.totals[type] += reading;
  thread.track->readings.push_back({time, reading, metric});
}

}  // namespace rankscope::paraver
