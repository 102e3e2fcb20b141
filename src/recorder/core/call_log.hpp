// Writes one thread's calls. This is the hot path: no lock, hardly a system call, and one store to publish.
// What is not inlined takes its tuple as a copy, so that the caller's can stay in registers.
#pragma once

#include "format/tuple_coding.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/core_clock.hpp"
#include "recorder/core/ledger.hpp"
#include "recorder/core/stream.hpp"

namespace rankscope::recorder {

class CallLog {
 public:
  using Record = format::Record;
  using Tuple = format::Tuple;

  /// What becomes of the present call. In a pause it is counted; outside the chosen groups, ignored.
  enum class Mode : uint8_t { writing, counting, ignoring };
  Mode mode = Mode::writing;

  /// In the name of a request that is not in the log. Its number is then the time of posting.
  static constexpr uint32_t no_stream = UINT32_MAX;

  bool open(uint64_t process);
  Stream& stream() { return stream_; }

  /// Records of the call's further operations follow; then `stream().settle()` publishes the entry.
  void enter(const Tuple& tuple, uint64_t now) {
    run_.span = nullptr;
    if (is_muted()) return skip(tuple);
    if (ledger_ != nullptr) [[unlikely]]
      enter_in_ledger(tuple, now);
    if (skipped_count_ > 0) [[unlikely]]
      write_skipped();
    if (core_.is_due(now)) note_loss_before(now, false);
    stream_.count_call();
    stream_.advance(put_time(tuples_.put_enter(room(), tuple), now));
  }

  void leave(uint64_t now) {
    completed_.store(completed() + 1, std::memory_order_relaxed);
    if (is_muted()) return;
    run_.span = nullptr;
    if (core_.is_due(now) || lost_in_call_ns_ > 0) now = note_loss_in_call(now);
    if (ledger_ != nullptr) [[unlikely]]
      ledger_->leave(now);
    stream_.advance(put_time(begin(Record::leave), now));
    stream_.settle();
  }

  /// The time of the newest record.
  uint64_t last_time() const { return last_; }

  /// Calls other than failed polls. Any thread may ask.
  uint64_t completed() const { return completed_.load(std::memory_order_relaxed); }

  /// An `operation` or a `status`.
  void add(Record record, const Tuple& tuple) {
    if (is_muted()) return skip(tuple);
    if (ledger_ != nullptr && record == Record::operation) [[unlikely]]
      ledger_->add_operations(tuple, 1);
    stream_.advance(tuples_.put_reference(begin(record), tuple));
  }

  /// For an operation in the log whose end has changed the count of a channel: it had a wildcard, or was
  /// cancelled. `request` is null if it was blocking.
  void recount(const Tuple& tuple, int64_t count, const format::RequestName* request) {
    if (ledger_ != nullptr) [[unlikely]]
      recount_in_ledger(tuple, count, request);
  }

  /// An `await`, a `complete`, a `ready` or a `release` of consecutive requests.
  void add(Record record, format::RequestName first, uint64_t count) {
    stream_.advance(format::put_requests(begin(record), first, count, {stream_.id(), requests_}));
  }

  void await_again() { stream_.advance(begin(Record::await_again)); }
  void cancelled() { stream_.advance(begin(Record::cancelled)); }
  void failed(int code) {
    if (!is_muted()) stream_.advance(format::put(begin(Record::failed), format::zigzag(code)));
  }

  /// Must be called once for each non-blocking operation that is written.
  format::RequestName next_request() {
    return is_muted() ? format::RequestName{no_stream, ticks()}
                      : format::RequestName{stream_.id(), requests_++};
  }

  /// Notes sends, receives or collectives that are not in the log.
  [[gnu::noinline]] void count_skipped(Tuple tuple, int64_t count);
  /// Likewise for a receive or send from the time `posted`, which operations in the log may have followed.
  [[gnu::noinline]] void count_skipped_at(uint64_t posted, Tuple tuple, int64_t count);

  /// Writes and publishes an extension record with a few numbers.
  [[gnu::noinline]] void mark(format::Extension type, uint64_t now, std::span<const int64_t> numbers);

  void mark_phase(format::Extension type, uint64_t now, int64_t name);

  /// Counts a poll that found nothing, and gives a number that is unique to its run of polls.
  /// What the poll was after follows, once a run; then `stream().publish()`.
  uint64_t fold_poll(uint32_t site, uint64_t entered, uint64_t left);

  /// The next poll begins a new run.
  void end_poll_run() { run_.span = nullptr; }
  bool has_poll_run() const { return run_.span != nullptr; }

  /// The number of the run before the present one.
  uint64_t previous_run() const { return run_.previous; }

  /// Adds a failed probe's envelope to the run of polls, unless it is there already.
  void add_probed(const Tuple& tuple);

 private:
  static constexpr size_t max_record_size = format::max_tuple_size + 2 * format::max_varint_size;

  struct PollSite {
    uint32_t site;
    uint8_t* totals;
    uint64_t count;
    uint64_t busy;
  };

  /// Its totals are updated in place in the slot, so a kill loses no poll.
  struct PollRun {
    uint8_t* span = nullptr;  ///< null when no run is open
    uint64_t number = 0, previous = 0;
    uint64_t generation = 0;
    uint64_t start = 0;
    size_t site_count = 0;
    size_t probed_count = 0;
    std::array<PollSite, 16> sites;
    std::array<Tuple, 32> probed;
  };

  bool is_muted() const { return __builtin_expect(static_cast<long>(mode != Mode::writing), 0) != 0; }
  void skip(const Tuple& tuple) {
    if (mode == Mode::counting) count_skipped(tuple, 1);
  }
  [[gnu::noinline]] void write_skipped();

  uint8_t* room() { return stream_.reserve(max_record_size); }
  uint8_t* begin(Record record) { return format::put(room(), static_cast<uint64_t>(record)); }

  uint8_t* put_time(uint8_t* out, uint64_t now) {
    const uint64_t elapsed = now > last_ ? now - last_ : 0;
    last_ += elapsed;
    return format::put_evenly(out, elapsed);
  }

  [[gnu::noinline]] void enter_in_ledger(Tuple tuple, uint64_t now);
  [[gnu::noinline]] void recount_in_ledger(Tuple tuple, int64_t count, const format::RequestName* request);
  [[gnu::noinline]] void restart_if_due();

  void begin_run(uint64_t now);

  /// The call that was entered then may be over by now, if it is a poll.
  [[gnu::noinline]] void note_loss_before(uint64_t entered, bool is_between_polls);
  /// Gives the time after.
  [[gnu::noinline]] uint64_t note_loss_in_call(uint64_t now);
  void write_loss(uint64_t nanoseconds, bool is_between_polls);

  Stream stream_;
  std::atomic<uint64_t> completed_ = 0;
  uint64_t last_ = 0;
  Ledger* ledger_ = nullptr;  ///< only under a limit on the trace's size
  uint64_t requests_at_restart_ = 0;
  CoreClock core_;
  uint64_t lost_in_call_ns_ = 0;  ///< and not yet written
  uint64_t requests_ = 0;
  uint64_t longest_spin_gap_ = 0;
  uint64_t longest_run_ = 0;
  PollRun run_;
  size_t skipped_count_ = 0;
  std::array<Tuple, 256> skipped_;  ///< a small hash table of channels; `bytes` holds the count
  format::TupleWriter tuples_;
};

}  // namespace rankscope::recorder
