// Lists the fields of a trace once, for the index's writer and reader alike.
#pragma once

#include <type_traits>

#include "trace/trace.hpp"

namespace rankscope {

/// Calls `archive(fields...)` with all the fields of `value`, which may be const.
template <class Archive, class Value>
void list_fields(Archive& archive, Value& value) {
  using Type = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<Type, Function>) {
    archive(value.name, value.kind);
  } else if constexpr (std::is_same_v<Type, Location>) {
    archive(value.file, value.line, value.caller, value.module, value.offset, value.directory);
  } else if constexpr (std::is_same_v<Type, Communicator>) {
    archive(value.group, value.other_group, value.created_by);
  } else if constexpr (std::is_same_v<Type, Neighbourhood>) {
    archive(value.communicator, value.sources);
  } else if constexpr (std::is_same_v<Type, Thread>) {
    archive(value.name, value.first_call, value.end_call, value.first_op, value.end_op, value.ended,
            value.is_device);
  } else if constexpr (std::is_same_v<Type, Metric>) {
    archive(value.name, value.unit, value.accumulates);
  } else if constexpr (std::is_same_v<Type, Phase>) {
    archive(value.name, value.parent);
  } else if constexpr (std::is_same_v<Type, Rank>) {
    archive(value.host, value.pid, value.clock, value.ending, value.last_seen, value.signal,
            value.crash_location, value.lost_calls, value.threads, value.neighbourhoods, value.calls,
            value.folds, value.ops, value.envelopes, value.awaits, value.collectives, value.cpus,
            value.readings, value.flows, value.samples, value.phases, value.pauses, value.running,
            value.annexes);
  } else if constexpr (std::is_same_v<Type, Annex>) {
    archive(value.content, value.thread, value.bytes, value.times);
  } else if constexpr (std::is_same_v<Type, Trace>) {
    archive(value.format, value.properties, value.warnings, value.complete, value.duration, value.clocks,
            value.functions, value.locations, value.sites, value.groups, value.communicators, value.ranks,
            value.has_gaps, value.has_states, value.sample_period, value.frames, value.metrics, value.phases,
            value.files);
  } else {
    archive(value.first, value.second);
  }
}

}  // namespace rankscope
