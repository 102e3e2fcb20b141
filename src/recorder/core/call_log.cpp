#include "recorder/core/call_log.hpp"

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
  new (&tuples_) format::TupleWriter();
  return stream_.open(process, format::Content::calls);
}

void CallLog::begin_run(uint64_t now) {
  stream_.settle();
  run_.span = put_time(begin(Record::poll_run), now);
  stream_.advance(format::put_fixed(run_.span, 0));
  run_.number = run_count.fetch_add(1, std::memory_order_relaxed) + 1;
  run_.generation = stream_.generation();
  run_.start = last_;
  run_.site_count = run_.probed_count = 0;
}

uint64_t CallLog::fold_poll(uint32_t site, uint64_t entered, uint64_t left) {
  stream_.reserve(2 * max_record_size);  // nothing below may move the slot
  size_t index = 0;
  while (index < run_.site_count && run_.sites[index].site != site) ++index;
  if (run_.span == nullptr || run_.generation != stream_.generation() || index == run_.sites.size() ||
      entered - run_.start > longest_run_) {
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
  format::put_fixed(run_.span, last_ - run_.start);
  format::put_fixed(format::put_fixed(polls.totals, ++polls.count), polls.busy);
  stream_.count_call();
  return run_.number;
}

void CallLog::add_probed(const Tuple& tuple) {
  const std::span known(run_.probed.data(), run_.probed_count);
  if (known.size() == run_.probed.size() || std::ranges::find(known, tuple) != known.end()) return;
  run_.probed[run_.probed_count++] = tuple;
  add(Record::operation, tuple);
}

}  // namespace rankscope::recorder
