#include "trace/model/rank_builder.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "format/log.hpp"

namespace rankscope {

EnvelopeId& EnvelopeSet::slot_of(const Envelope& envelope) {
  for (size_t at = XXH3_64bits(&envelope, sizeof envelope);; ++at) {
    EnvelopeId& slot = slots_[at & (slots_.size() - 1)];
    if (!slot.exists() || envelopes_[slot] == envelope) return slot;
  }
}

EnvelopeId EnvelopeSet::intern(const Envelope& envelope) {
  if (2 * envelopes_.size() >= slots_.size()) {
    slots_.assign(std::bit_ceil(3 * envelopes_.size() + 16), EnvelopeId());
    for (size_t id = 0; id < envelopes_.size(); ++id) slot_of(envelopes_[id]) = EnvelopeId(id);
  }
  EnvelopeId& slot = slot_of(envelope);
  if (!slot.exists()) {
    slot = EnvelopeId(envelopes_.size());
    envelopes_.push_back(envelope);
  }
  return slot;
}

void RankBuilder::begin_thread(std::string name) {
  rank_.threads.push_back({.name = std::move(name),
                           .first_call = CallId(rank_.calls.size()),
                           .first_op = OpId(rank_.ops.size())});
  now_ = std::numeric_limits<Time>::min();
}

void RankBuilder::end_thread(Time last_seen) {
  while (!stack_.empty()) {
    rank_.calls.add_flags(current(), Call::open);
    leave(last_seen);
  }
  Thread& thread = rank_.threads.back();
  thread.end_call = CallId(rank_.calls.size());
  thread.end_op = OpId(rank_.ops.size());
  rank_.last_seen =
      rank_.threads.size() == 1 ? std::max(now_, last_seen) : std::max({rank_.last_seen, now_, last_seen});
}

void RankBuilder::finish() {
  std::ranges::stable_sort(rank_.awaits, std::less(), &Await::call);
  Column<Readiness>& marks = rank_.readiness;
  std::ranges::sort(marks, {}, [&](const Readiness& mark) {
    return std::tuple(uint32_t{mark.op}, -rank_.calls[mark.call].enter, ~uint32_t{mark.call});
  });
  marks.resize(std::ranges::unique(marks, std::equal_to(), &Readiness::op).begin() - marks.begin());
}

void RankBuilder::await(const Await& row) {
  Await* last = rank_.awaits.empty() ? nullptr : &rank_.awaits.back();
  if (last != nullptr && last->call == row.call && last->until == row.until &&
      last->op + last->count == row.op && rank_.envelope(rank_.ops[row.op]).is(Envelope::nonblocking))
    last->count += row.count;
  else
    rank_.awaits.push_back(row);
}

void RankBuilder::resolve(OpId op, int32_t peer, int32_t tag, int64_t bytes) {
  Envelope envelope = rank_.envelope(rank_.ops[op]);
  envelope.peer = peer;
  envelope.tag = tag;
  envelope.bytes = bytes;
  rank_.ops.set_envelope(op, intern(envelope));
}

void RankBuilder::flag(OpId op, uint16_t flag) {
  Envelope envelope = rank_.envelope(rank_.ops[op]);
  envelope.flags |= flag;
  rank_.ops.set_envelope(op, intern(envelope));
}

CallId RankBuilder::add_poll_run(Time start, Time end, std::span<const Polls> polls) {
  const CallId run(rank_.calls.size());
  double total = 0;
  for (const Polls& site : polls) total += static_cast<double>(site.busy) + 1;
  double so_far = 0;
  Time from = start;
  for (const Polls& site : polls) {
    so_far += static_cast<double>(site.busy) + 1;
    const Time to = start + std::llround(static_cast<double>(end - start) * so_far / total);
    const CallId row = enter(from, site.site);
    leave(from = to);
    rank_.calls.add_flags(row, Call::folded);
    const Call call = rank_.calls[row];
    rank_.folds.push_back({row, run, site.count, std::min(site.busy, call.leave - call.enter)});
  }
  return run;
}

void RankBuilder::refuse() const {
  if (stack_.size() == deepest) throw Error("calls nest more than {} deep, which is the limit", deepest);
  throw Error("a rank has more than {} calls or operations, which is the limit", CallId::none);
}

}  // namespace rankscope
