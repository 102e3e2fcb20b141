#include "recorder/core/call_log.hpp"

#include <utility>

namespace rankscope::recorder {
namespace {

/// A loop that only polls, even in Python, is back within this time. Longer gaps are computation.
constexpr uint64_t longest_spin_gap_ns = 400;
/// Runs are cut so that a window of time sees about the polls that were made in it.
constexpr uint64_t longest_run_ns = 1'000'000'000;

std::atomic<uint64_t> run_count;

}  // namespace

bool CallLog::open(uint64_t process) {
  last_ = requests_ = 0;
  longest_spin_gap_ = ticks_in(longest_spin_gap_ns);
  longest_run_ = ticks_in(longest_run_ns);
  run_.span = nullptr;
  mode = Mode::writing;
  core_.start();
  lost_in_call_ns_ = 0;
  new (&tuples_) format::TupleWriter();
  if (!stream_.open(process, format::Content::calls)) return false;
  if (!size_limit::is_on) return true;
  if (ledger_ == nullptr) {
    ledger_ = allocate<Ledger>();
    if (ledger_ == nullptr) return false;
    ledger_->first_stream = stream_.id();
  }
  ledger_->begin_thread();
  requests_at_restart_ = 0;
  stream_.allow_restarts();
  return true;
}

void CallLog::restart_if_due() {
  if (ledger_->is_in_call() || !stream_.is_restart_due() || !stream_.restart()) return;
  ledger_->is_open = true;
  requests_at_restart_ = requests_;
  run_.number = 0;  // the next run of polls names all that it awaits
  new (&tuples_) format::TupleWriter();
  std::array<int64_t, 20> state{ledger_->first_stream, static_cast<int64_t>(last_),
                                static_cast<int64_t>(requests_), static_cast<int64_t>(ledger_->overflow())};
  mark(format::Extension::restart, last_,
       {state.begin(), std::ranges::copy(ledger_->phases(), &state[4]).out});
  for (int64_t site = 0; const auto& [calls, ticks] : ledger_->totals()) {
    if (calls > 0)
      mark(format::Extension::totals_so_far, last_,
           std::array{site, static_cast<int64_t>(calls), static_cast<int64_t>(ticks)});
    ++site;
  }
  const bool has_messages = ledger_->overflow() == Ledger::Overflow::none;
  for (const Tuple& entry : ledger_->channels())
    if (entry.bytes != 0 && (has_messages || is_collective(entry.kind())))
      mark(format::Extension::skipped_so_far, last_,
           std::array{entry.operation, entry.communicator, entry.peer, entry.tag, entry.bytes});
  stream_.begin_stretch();
}

void CallLog::enter_in_ledger(Tuple tuple, uint64_t now) {
  restart_if_due();
  ledger_->enter(tuple.site, std::max(now, last_));
  ledger_->add_operations(tuple, 1);
}

void CallLog::recount_in_ledger(Tuple tuple, int64_t count, const format::RequestName* request) {
  ledger_->add_operations(tuple, count);
  if (!ledger_->is_open || request == nullptr ||
      (request->stream == stream_.id() && request->number >= requests_at_restart_))
    return;
  mark(format::Extension::skipped_if_gone, last_,
       std::array{static_cast<int64_t>(tuple.kind()), tuple.communicator, tuple.peer, tuple.tag, count,
                  int64_t{request->stream}, static_cast<int64_t>(request->number)});
}

void CallLog::mark_phase(format::Extension type, uint64_t now, int64_t name) {
  if (ledger_ != nullptr) {
    restart_if_due();
    type == format::Extension::phase_begin ? ledger_->begin_phase(name) : ledger_->end_phase(name);
  }
  mark(type, now, std::array{name});
}

void CallLog::begin_run(uint64_t now) {
  stream_.settle();
  run_.span = put_time(begin(Record::poll_run), now);
  stream_.advance(format::put_fixed(run_.span, 0));
  run_.previous = run_.number;
  run_.number = run_count.fetch_add(1, std::memory_order_relaxed) + 1;
  run_.generation = stream_.generation();
  run_.start = last_;
  run_.site_count = run_.probed_count = 0;
}

uint64_t CallLog::fold_poll(uint32_t site, uint64_t entered, uint64_t left) {
  if (is_muted()) return 0;
  if (ledger_ != nullptr) [[unlikely]]
    restart_if_due();
  stream_.reserve(3 * max_record_size);  // nothing below may move the slot
  size_t index = 0;
  while (index < run_.site_count && run_.sites[index].site != site) ++index;
  const bool is_new_run = run_.span == nullptr || run_.generation != stream_.generation() ||
                          index == run_.sites.size() || entered - run_.start > longest_run_;
  if (core_.is_due(left)) {
    note_loss_before(entered, !is_new_run);
    left = ticks();
    core_.read_until(left);
    lost_in_call_ns_ = 0;  // the time in failed polls is never computation
  }
  if (is_new_run) {
    begin_run(entered);
    index = 0;
  }
  PollSite& polls = run_.sites[index];
  if (index == run_.site_count) {
    polls = {site, format::put(begin(Record::poll), site), 0, 0};
    stream_.advance(polls.totals + 2 * sizeof(uint64_t));
    ++run_.site_count;
  }
  const uint64_t busy_since = entered > last_ + longest_spin_gap_ ? entered : last_;
  last_ = std::max(left, busy_since);
  polls.busy += last_ - busy_since;
  if (ledger_ != nullptr) [[unlikely]]
    ledger_->add_call(site, last_ - busy_since);
  format::put_fixed(run_.span, last_ - run_.start);
  format::put_fixed(format::put_fixed(polls.totals, ++polls.count), polls.busy);
  stream_.count_call();
  return run_.number;
}

void CallLog::note_loss_before(uint64_t entered, bool is_between_polls) {
  constexpr uint64_t unit_ns = 2'000;  // a call that is shorter has not lost the core
  const uint64_t in_call_ns = (ticks() - entered) / ticks_in(unit_ns) * unit_ns;
  const uint64_t lost = core_.read();
  lost_in_call_ns_ += std::min(lost, in_call_ns);
  write_loss(lost - std::min(lost, in_call_ns), is_between_polls);
}

uint64_t CallLog::note_loss_in_call(uint64_t now) {
  write_loss(std::exchange(lost_in_call_ns_, 0) + core_.read_until(now), false);
  return now;
}

/// Unlike a mark, it takes no time and leaves a run of polls open.
void CallLog::write_loss(uint64_t nanoseconds, bool is_between_polls) {
  if (nanoseconds == 0) return;
  uint8_t* length = put_time(
      format::put(begin(Record::extension), static_cast<uint64_t>(format::Extension::without_core)), last_);
  uint8_t* end = format::put(length + 1, format::zigzag(static_cast<int64_t>(nanoseconds)));
  end = format::put(end, format::zigzag(is_between_polls ? 1 : 0));
  *length = end - length - 1;
  stream_.advance(end);
}

void CallLog::mark(format::Extension type, uint64_t now, std::span<const int64_t> numbers) {
  run_.span = nullptr;
  uint8_t* length = put_time(format::put(begin(Record::extension), static_cast<uint64_t>(type)), now);
  uint8_t* end = length + 1;
  for (const int64_t number : numbers) end = format::put(end, format::zigzag(number));
  *length = end - length - 1;
  stream_.advance(end);
  stream_.settle();
}

void CallLog::count_skipped(Tuple tuple, int64_t count) {
  const std::optional<Tuple> found = channel_of(tuple);
  if (!found) return;
  Tuple channel = *found;
  if (2 * skipped_count_ >= skipped_.size()) write_skipped();
  for (size_t at = XXH3_64bits(&channel, sizeof channel);; ++at) {
    Tuple& entry = skipped_[at % skipped_.size()];
    channel.bytes = entry.bytes;
    if (entry.operation != 0 && entry != channel) continue;
    skipped_count_ += entry.operation == 0 ? 1 : 0;
    entry = channel;
    entry.bytes += count;
    return;
  }
}

void CallLog::count_skipped_at(uint64_t posted, Tuple tuple, int64_t count) {
  if (posted >= last_) return count_skipped(tuple, count);
  if (ledger_ != nullptr) ledger_->add_operations(tuple, count);
  mark(format::Extension::skipped, last_,
       std::array{static_cast<int64_t>(tuple.kind()), tuple.communicator, tuple.peer, tuple.tag, count,
                  static_cast<int64_t>(last_ - posted)});
}

void CallLog::write_skipped() {
  for (Tuple& entry : skipped_) {
    if (entry.operation != 0 && ledger_ != nullptr) ledger_->add_operations(entry, entry.bytes);
    if (entry.operation != 0)
      mark(format::Extension::skipped, last_,
           std::array{entry.operation, entry.communicator, entry.peer, entry.tag, entry.bytes});
    entry = {};
  }
  skipped_count_ = 0;
}

void CallLog::add_probed(const Tuple& tuple) {
  const std::span known(run_.probed.data(), run_.probed_count);
  if (is_muted() || known.size() == run_.probed.size() || std::ranges::find(known, tuple) != known.end())
    return;
  run_.probed[run_.probed_count++] = tuple;
  add(Record::operation, tuple);
}

}  // namespace rankscope::recorder
