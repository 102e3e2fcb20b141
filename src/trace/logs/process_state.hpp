// What the decoders of one process's threads share: its requests, and the meaning of its numbers.
#pragma once

#include <set>

#include "format/tuple_coding.hpp"
#include "trace/logs/constructs.hpp"

namespace rankscope::logs {

/// Something that a call did to a request. It waits until all threads are read if another one posted it.
struct RequestEvent {
  format::Record record;
  CallId call;
  format::RequestName first;
  uint64_t count = 0;
  std::optional<Envelope> status;  ///< of the last request
  bool cancelled = false;
  CallId until;  ///< as in `Await`
};

/// A stream's requests by their numbers, of which some in the middle may have been dropped.
struct PostedRequests {
  Column<OpId> ops;
  uint64_t gap_begin = 0, gap_end = 0;

  uint64_t size() const { return ops.size() + (gap_end - gap_begin); }
  bool has(uint64_t number) const { return number < gap_begin || (number >= gap_end && number < size()); }
  OpId operator[](uint64_t number) const {
    return ops[number < gap_begin ? number : number - (gap_end - gap_begin)];
  }
};

/// What the threads of one process share.
struct ProcessState {
  const Trace& trace;
  const ProcessNames& names;
  RankBuilder builder;
  Constructs constructs;
  std::map<uint32_t, PostedRequests> requests;  ///< by stream
  std::vector<RequestEvent> deferred;
  Decoded result;
  std::set<int64_t> restarted_ledgers;
  std::vector<std::pair<format::RequestName, Skipped>> skipped_if_gone;
  std::optional<Time> messages_uncounted_until, collectives_uncounted_until;

  /// Where nobody knows how many operations a gap held, those after it get numbers that no partner has.
  void skip_what_is_gone(const Rank& rank) {
    for (const auto& [request, skipped] : skipped_if_gone)
      if (!requests[request.stream].has(request.number)) result.skipped.push_back(skipped);
    result.lost_count_of_messages = messages_uncounted_until.has_value();
    if (!messages_uncounted_until) return;
    std::set<std::tuple<OpKind, uint32_t, int32_t, int32_t>> channels;
    for (const Envelope& envelope : rank.envelopes) {
      const bool is_joint = is_collective(envelope.kind);
      const std::optional<Time> until = is_joint ? collectives_uncounted_until : messages_uncounted_until;
      const OpKind kind = is_joint ? OpKind::other_collective : envelope.kind;
      if (until && kind != OpKind::probe && !envelope.is(Envelope::no_effect) &&
          channels
              .emplace(kind, envelope.communicator, is_joint ? 0 : envelope.peer, is_joint ? 0 : envelope.tag)
              .second)
        result.skipped.push_back(
            {envelope, *until, (2 * int64_t{names.rank} + (kind == OpKind::send ? 1 : 2)) << 32});
    }
  }

  int32_t world_rank(int64_t peer, const LocalCommunicator* communicator) const {
    if (peer == format::own_root) return names.rank;
    if (peer == format::any_source || peer == format::null_process) return static_cast<int32_t>(peer);
    if (peer < 0 || communicator == nullptr) return format::no_peer;
    const std::vector<int>& members = trace.groups[communicator->peer_group];
    return peer < std::ssize(members) ? members[peer] : format::no_peer;
  }

  Envelope envelope_of(const format::Tuple& tuple) const {
    const auto known = names.communicators.find(tuple.communicator);
    const LocalCommunicator* communicator = known != names.communicators.end() ? &known->second : nullptr;
    constexpr int64_t largest = int64_t{1} << 50;
    Envelope envelope{.bytes = std::clamp<int64_t>(tuple.bytes, 0, largest),
                      .received = std::clamp<int64_t>(tuple.received, 0, largest),
                      .communicator = communicator != nullptr ? communicator->id : CommId(),
                      .peer = world_rank(tuple.peer, communicator),
                      .tag = static_cast<int32_t>(tuple.tag),
                      .kind = tuple.kind(),
                      .flags = static_cast<uint16_t>(tuple.operation & format::partitioned)};
    if ((tuple.operation & format::nonblocking) != 0) envelope.flags |= Envelope::nonblocking;
    if ((tuple.operation & format::synchronous) != 0) envelope.flags |= Envelope::synchronous;
    if ((tuple.operation & format::buffered) != 0) envelope.flags |= Envelope::buffered;
    if (tuple.peer == format::any_source) envelope.flags |= Envelope::posted_any_source;
    if (tuple.tag == format::any_tag) envelope.flags |= Envelope::posted_any_tag;
    return envelope;
  }

  void resolve(OpId op, const Envelope& status) {
    builder.resolve(op, status.peer, status.tag, status.bytes);
  }

  void apply(const RequestEvent& event, const PostedRequests& posted) {
    if (event.first.number >= posted.size() || event.count > posted.size() - event.first.number) return;
    const uint64_t end = event.first.number + event.count;
    if (event.record == format::Record::await) {
      // Those from before a gap may have completed in it.
      const uint64_t begin = std::max(event.first.number, posted.gap_end);
      if (begin < end)
        builder.await({event.call, posted[begin], posted[end - 1] - posted[begin] + 1, event.until});
      return;
    }
    OpId op;
    for (uint64_t number = event.first.number; number < end; ++number) {
      if (number < posted.gap_end && number >= posted.gap_begin) {
        number = posted.gap_end - 1;
        op = {};
        continue;
      }
      op = posted[number];
      if (event.record == format::Record::complete)
        builder.complete(op, event.call);
      else if (event.record == format::Record::ready)
        builder.mark_ready(op, event.call);
      else
        builder.flag(op, Envelope::released);
    }
    if (op.exists() && event.status) resolve(op, *event.status);
    if (op.exists() && event.cancelled) builder.flag(op, Envelope::no_effect);
  }
};

}  // namespace rankscope::logs
