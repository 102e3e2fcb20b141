#include "features/states/decoder.hpp"

#include "format/state_records.hpp"
#include "trace/logs/annotations.hpp"

namespace rankscope {
namespace {

/// Drops what follows the last whole record.
uint64_t set_state_times(Annex& annex, const TickScale& scale) {
  using format::StateRecord;
  uint64_t unknown = 0;
  uint64_t ticks = 0;
  size_t whole = 0;
  format::ByteReader in({annex.bytes.begin(), annex.bytes.size()});
  for (format::ByteReader fields({}); !in.at_end(); whole = annex.bytes.size() - in.remaining()) {
    const StateRecord type = format::next_state_record(in, fields);
    if (in.failed()) break;
    if (has_time(type))
      annex.times.push_back(
          scale.time(type == StateRecord::held ? fields.fixed() : ticks += fields.number()));
    else if (type != StateRecord::name)
      ++unknown;
  }
  annex.bytes.resize(whole);
  return unknown;
}

}  // namespace

uint64_t add_state_annexes(Rank& rank, const logs::Process& process, const TickScale& scale) {
  const logs::Definitions& about = process.definitions;
  const std::map<uint64_t, uint32_t> numbers = thread_numbers(process);
  uint64_t unknown = 0;
  for (const auto& [id, stream] : process.log.streams) {
    const auto thread = about.thread_ids.find(id);
    if (stream.content != format::Content::states || thread == about.thread_ids.end()) continue;
    Annex annex = annex_of(process, stream);
    annex.thread = numbers.at(thread->second);
    unknown += set_state_times(annex, scale);
    if (rank.threads.empty()) rank.last_seen = last_seen(process, scale);
    if (annex.thread == rank.threads.size()) {
      const CallId call(rank.calls.size());
      const OpId op(rank.ops.size());
      rank.threads.push_back({"", call, call, op, op, about.ended_threads.contains(id)});
    }
    for (const Time time : annex.times) rank.last_seen = std::max(rank.last_seen, time);
    if (!annex.times.empty()) rank.annexes.push_back(std::move(annex));
  }
  return unknown;
}

}  // namespace rankscope
