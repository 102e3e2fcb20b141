// Fills one rank's columns, a thread at a time and each in order of time. Ranks may be built in parallel.
// Whatever a reader feeds it, calls end up properly nested, with times that never run backwards.
#pragma once

#include <vector>

#include "trace/model/trace.hpp"

namespace rankscope {

/// Gives equal envelopes of one rank equal ids.
class EnvelopeSet {
 public:
  explicit EnvelopeSet(Column<Envelope>& envelopes) : envelopes_(envelopes) {}
  EnvelopeId intern(const Envelope& envelope);

 private:
  EnvelopeId& slot_of(const Envelope& envelope);

  Column<Envelope>& envelopes_;
  std::vector<EnvelopeId> slots_;
};

class RankBuilder {
 public:
  static constexpr size_t deepest = 10'000;

  /// Every site must be in the trace before a call uses it.
  RankBuilder(const Trace& trace, Rank& rank) : trace_(trace), rank_(rank), envelopes_(rank.envelopes) {}

  void begin_thread(std::string name);
  /// Calls that were never left stay open until `last_seen`.
  void end_thread(Time last_seen);
  /// After the last thread.
  void finish();

  /// Throws past `deepest` levels, or 2^32 - 1 calls.
  CallId enter(Time time, SiteId site) {
    if (stack_.size() == deepest || rank_.calls.size() == CallId::none) [[unlikely]]
      refuse();
    uint16_t flags = 0;
    if (!stack_.empty()) {
      const Call& parent = rank_.calls[stack_.back()];
      if (parent.is(Call::within_mpi) || trace_.is_mpi_call(parent)) flags = Call::within_mpi;
    }
    now_ = std::max(now_, time);
    rank_.calls.push_back({now_, now_, site, static_cast<uint16_t>(stack_.size()), flags});
    return stack_.emplace_back(rank_.calls.size() - 1);
  }

  /// Leaves the innermost call, of which there must be one.
  void leave(Time time) {
    now_ = std::max(now_, time);
    rank_.calls.set_leave(stack_.back(), now_);
    stack_.pop_back();
  }

  size_t depth() const { return stack_.size(); }
  CallId current() const { return stack_.back(); }

  EnvelopeId intern(const Envelope& envelope) { return envelopes_.intern(envelope); }

  /// An operation of `call`. Unless it is non-blocking, that call also completes it.
  OpId post(CallId call, EnvelopeId envelope) {
    if (rank_.ops.size() == OpId::none) [[unlikely]]
      refuse();
    rank_.ops.push_back(
        {call, rank_.envelopes[envelope].is(Envelope::nonblocking) ? CallId() : call, envelope});
    return OpId(rank_.ops.size() - 1);
  }

  void complete(OpId op, CallId call) { rank_.ops.set_done(op, call); }
  /// Sets what a receive or probe really got.
  void resolve(OpId op, int32_t peer, int32_t tag, int64_t bytes);
  void flag(OpId op, uint16_t flag);
  void await(CallId call, OpId op) { await({call, op}); }
  void await(const Await& row);
  /// `call` marked partitions of the send as ready.
  void mark_ready(OpId op, CallId call) { rank_.readiness.push_back({op, call}); }

  /// The newest call stands for many short ones.
  void repeat(CallId call, uint64_t count) {
    rank_.calls.add_flags(call, Call::summed);
    rank_.repeats.push_back({call, count});
  }

  struct Polls {
    SiteId site;
    uint64_t count;
    Time busy;
  };
  /// A run of failed polls, with a row for each of `polls`, which may not be empty. Gives the first row.
  CallId add_poll_run(Time start, Time end, std::span<const Polls> polls);

  Rank& rank() { return rank_; }

 private:
  [[noreturn]] void refuse() const;

  const Trace& trace_;
  Rank& rank_;
  EnvelopeSet envelopes_;
  std::vector<CallId> stack_;
  Time now_ = 0;
};

}  // namespace rankscope
