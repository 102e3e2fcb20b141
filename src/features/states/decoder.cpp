// Keeps the streams of states that a process's threads wrote.
#include <set>

#include "features/states/feature.hpp"
#include "format/state_records.hpp"
#include "trace/logs/stream_decoder.hpp"

namespace rankscope {
namespace {

/// Drops what follows the last whole record.
uint64_t set_state_times(RawStream& raw_stream, const TickScale& scale) {
  using format::StateRecord;
  uint64_t unknown = 0;
  uint64_t ticks = 0;
  size_t whole = 0;
  format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()});
  for (format::ByteReader fields({}); !in.at_end(); whole = raw_stream.bytes.size() - in.remaining()) {
    const StateRecord type = format::next_state_record(in, fields);
    if (in.failed()) break;
    if (has_time(type))
      raw_stream.times.push_back(
          scale.time(type == StateRecord::held ? fields.fixed() : ticks += fields.number()));
    else if (type != StateRecord::name)
      ++unknown;
  }
  raw_stream.bytes.resize(whole);
  return unknown;
}

/// For a stream that was cut for lack of room, whose last states would else last to the end of the run.
void end_all_states(RawStream& raw_stream) {
  using format::StateRecord;
  std::set<std::pair<uint64_t, uint64_t>> variables;  // with their entities
  format::ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()});
  for (format::ByteReader fields({}); !in.at_end();) {
    if (format::next_state_record(in, fields) != StateRecord::set) continue;
    fields.number();
    const uint64_t entity = fields.number();
    variables.emplace(entity, fields.number());
  }
  for (const auto& [entity, variable] : variables) {
    std::array<uint8_t, format::max_state_record_size> record{static_cast<uint8_t>(StateRecord::set)};
    const uint8_t* end =
        format::put(format::put(format::put(format::put(&record[2], 0), entity), variable), 0);
    record[1] = end - &record[2];
    for (const uint8_t* byte = record.data(); byte != end; ++byte) raw_stream.bytes.push_back(*byte);
  }
}

}  // namespace

void add_states_stream(Decoding& decoding) {
  Rank& rank = decoding.rank;
  const logs::Process& process = decoding.process;
  const logs::Definitions& about = process.definitions;
  const std::map<uint64_t, uint32_t> numbers = thread_numbers(process);
  for (const auto& [id, stream] : process.log.streams) {
    const auto thread = about.thread_ids.find(id);
    if (stream.content != format::Content::states || thread == about.thread_ids.end()) continue;
    RawStream raw_stream = raw_stream_of(process, stream);
    if (stream.is_closed) end_all_states(raw_stream);
    raw_stream.thread = numbers.at(thread->second);
    decoding.unknown_records += set_state_times(raw_stream, decoding.names.scale);
    if (rank.threads.empty()) rank.last_seen = last_seen(process, decoding.names.scale);
    if (raw_stream.thread == rank.threads.size()) {
      const CallId call(rank.calls.size());
      const OpId op(rank.ops.size());
      rank.threads.push_back({"", call, call, op, op, about.ended_threads.contains(id)});
    }
    for (const Time time : raw_stream.times) rank.last_seen = std::max(rank.last_seen, time);
    if (!raw_stream.times.empty()) rank.raw_streams.push_back(std::move(raw_stream));
  }
}

}  // namespace rankscope
