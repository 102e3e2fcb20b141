#include "recorder/core/ledger.hpp"

#include "format/log.hpp"

namespace rankscope::recorder {

void Ledger::enter(uint32_t site, uint64_t now) { open_[depth_++ % open_.size()] = {site, now}; }

void Ledger::leave(uint64_t now) {
  if (depth_ == 0) return;
  const OpenCall& call = open_[--depth_ % open_.size()];
  add_call(call.site, now - std::min(now, call.since));
}

void Ledger::add_call(uint32_t site, uint64_t ticks) {
  if (!is_open) return;
  Total* totals = totals_.reserve(site + 1);
  if (totals == nullptr)
    return warn_once("out of memory; the job goes on, and the totals of its calls lack some");
  while (site_count_ <= site) totals[site_count_++] = {};
  totals[site] = {totals[site].calls + 1, totals[site].ticks + ticks};
}

void Ledger::add_operations(format::Tuple tuple, int64_t count) {
  std::optional<format::Tuple> channel = is_open ? channel_of(tuple) : std::nullopt;
  const bool is_message = !is_collective(tuple.kind());
  if (!channel || overflow_ == Overflow::all || (is_message && overflow_ == Overflow::messages)) return;
  for (size_t at = XXH3_64bits(&*channel, sizeof *channel);; ++at) {
    format::Tuple& entry = channels_[at % channels_.size()];
    channel->bytes = entry.bytes;
    if (entry.operation != 0 && entry != *channel) continue;
    // Messages leave some room to collectives.
    if (entry.operation == 0 && ++channel_count_ > channels_.size() * (is_message ? 4 : 7) / 8) {
      overflow_ = is_message ? Overflow::messages : Overflow::all;
      return;
    }
    entry = *channel;
    entry.bytes += count;
    return;
  }
}

void Ledger::begin_phase(int64_t name) {
  if (phase_count_ < phases_.size()) phases_[phase_count_++] = name;
}

void Ledger::end_phase(int64_t name) {
  for (size_t depth = phase_count_; depth-- > 0;) {
    if (phases_[depth] != name) continue;
    phase_count_ = depth;
    return;
  }
}

}  // namespace rankscope::recorder
