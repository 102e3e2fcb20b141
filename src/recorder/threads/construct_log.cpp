#include "recorder/threads/construct_log.hpp"

#include <span>
#include <utility>

#include "format/varint.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/thread.hpp"
#include "recorder/io/mode.hpp"

namespace rankscope::recorder::threads {
namespace {

using format::put;
using format::SitePart;

/// What repeats faster than this is folded.
constexpr uint64_t short_ns = 50'000;
/// A loop that only yields is back within this time.
constexpr uint64_t spin_gap_ns = 400;
/// Within a run only totals are known, so runs are kept finer than samples.
constexpr uint64_t longest_run_ns = 10'000'000;
/// A few short ones take less room in full.
constexpr uint32_t shortest_burst = 3;

constexpr size_t record_room = 128;
constexpr size_t share_room = 4096;

uint64_t since(uint64_t earlier, uint64_t now) { return now > earlier ? now - earlier : 0; }
int64_t length(uint64_t begin, uint64_t end) { return static_cast<int64_t>(since(begin, end)); }

/// As by a timeout, which is no progress.
bool may_end_by_itself(ThreadFunction function) {
  using enum ThreadFunction;
  return function == cond_wait || function == sem_wait || function == futex_wait || function == yield;
}

}  // namespace

bool ConstructLog::open(uint64_t process) {
  if (!stream_.open(process, format::Content::threads)) return false;
  id_ = stream_.id();
  stream_.allow_restarts();
  if (totals_ == nullptr) totals_ = SiteTotals::make();
  last_ = last_event_ = mpi_size_ = forks_ = last_join_ = left_barrier_ = depth_ = 0;
  short_waits_ = short_regions_ = folded_regions_ = 0;
  is_waiting_ = false;
  waits_.end = regions_.end = UINT64_MAX;
  short_ = ticks_in(short_ns);
  spin_gap_ = ticks_in(spin_gap_ns);
  longest_run_ = ticks_in(longest_run_ns);
  return true;
}

bool ConstructLog::take_back(const Mark& mark) {
  if (!stream_.take_back(mark.size)) return false;
  last_ = mark.time;
  if (waits_.end > mark.size) waits_.end = UINT64_MAX;
  return true;
}

void ConstructLog::make_room(size_t size) {
  if (stream_.has_room(size)) [[likely]]
    return;
  const io::NoCancel no_cancel;
  stream_.reserve(size);
}

uint8_t* ConstructLog::begin(Record record, uint64_t now) {
  const uint64_t elapsed = since(last_, now);
  last_event_ = last_ += elapsed;
  return put(put(stream_.reserve(0), static_cast<uint64_t>(record)), elapsed);
}

void ConstructLog::publish(uint8_t* end) {
  stream_.advance(end);
  stream_.publish();
}

void ConstructLog::follow_mpi() {
  if (this_thread == nullptr || this_thread->log.stream().size() == mpi_size_) [[likely]]
    return;
  mpi_size_ = this_thread->log.stream().size();
  this_thread->log.end_poll_run();
  // Nothing is folded across a call of MPI.
  if (is_waiting_ && may_fail_) take_back(wait_mark_);
  stream_.settle();
  short_waits_ = short_regions_ = 0;
}

void ConstructLog::prepare() {
  follow_mpi();
  if (is_waiting_ && may_fail_) take_back(wait_mark_);
  is_waiting_ = false;
  if (stream_.is_restart_due()) [[unlikely]]
    restart();
  make_room(record_room);
}

void ConstructLog::restart() {
  const io::NoCancel no_cancel;
  if (!stream_.restart()) return;
  uint8_t* out = put(put(put(stream_.reserve(0), static_cast<uint64_t>(Record::restart)), last_), depth_);
  for (const Share& share : std::span(shares_).first(depth_))
    out = put(put(put(put(out, share.master), share.number), share.site), share.has_arrived ? 1 : 0);
  stream_.advance(out);
  stream_.settle();
}

/// A share may yet be folded, with all that is in it.
void ConstructLog::settle_unless_young(uint64_t now) {
  if (depth_ == 0 || since(shares_[depth_ - 1].forked, now) >= short_) stream_.settle();
}

void ConstructLog::add_total(uint32_t site, SitePart part, int64_t calls, int64_t ticks) {
  if (totals_ != nullptr) [[unlikely]]
    totals_->add(site, part, {calls, ticks, 0});
}

/// Only the master learns when the barrier ends, so it counts that for all.
void ConstructLog::add_share_to_totals(const Share& share) {
  add_total(share.site, SitePart::whole, 1, length(share.began, share.arrived));
  share.region->arrivals.fetch_add(1, std::memory_order_relaxed);
  share.region->until_arrivals.fetch_add(since(share.forked, share.arrived), std::memory_order_relaxed);
}

void ConstructLog::start(uint64_t now, const Releaser& creator, uint64_t handle, uint64_t routine) {
  uint8_t* out = put(put(begin(Record::start, now), creator.thread), creator.site);
  stream_.advance(put(put(put(out, since(creator.time, now)), handle), routine));
  stream_.settle();
}

void ConstructLog::end(uint64_t now, uint64_t cpu_time) {
  prepare();
  stream_.advance(put(begin(Record::end, now), cpu_time));
  stream_.settle();
}

void ConstructLog::task(uint32_t site, uint64_t began, uint64_t now) {
  add_total(site, SitePart::whole, 1, length(began, now));
  if (since(began, now) < short_) return;
  prepare();
  stream_.advance(put(put(begin(Record::task, now), site), now - began));
  stream_.settle();
}

bool ConstructLog::continues(const Run& run, uint64_t now) const {
  return run.end == stream_.size() && stream_.can_take_back(run.begin) && run.count < run.keys.size() &&
         since(run.started, now) < longest_run_;
}

void ConstructLog::begin_run(Run& run, uint64_t now) {
  run.begin = stream_.size();
  run.started = now;
  run.count = run.recent = 0;
}

template <class Total, class Add>
void ConstructLog::add_to(Run& run, Record record, uint32_t key, const Add& add) {
  // Sites mostly come in the same order as before.
  size_t index = run.recent + 1 < run.count && run.keys[run.recent + 1] == key ? run.recent + 1 : 0;
  while (index < run.count && run.keys[index] != key) ++index;
  run.recent = index;
  Total total;
  if (index == run.count) {
    run.keys[run.count++] = key;
    run.totals[index] = put(put(stream_.reserve(0), static_cast<uint64_t>(record)), key);
    stream_.advance(run.totals[index] + sizeof total);
  } else {
    std::memcpy(&total, run.totals[index], sizeof total);
  }
  ++total.count;
  add(total);
  std::memcpy(run.totals[index], &total, sizeof total);
  run.end = stream_.size();
  stream_.publish();
}

void ConstructLog::begin_wait(const Wait& wait, uint64_t now, bool may_fail) {
  prepare();
  wait_ = wait;
  now = std::max(now, last_event_);
  wait_mark_ = mark();
  before_wait_ = last_event_;
  is_waiting_ = true;
  may_fail_ = may_fail;
  if (wait.function == ThreadFunction::yield && since(before_wait_, now) < spin_gap_) now = before_wait_;
  if (wait.function == ThreadFunction::region_barrier)
    publish(begin(Record::arrive, now));
  else
    publish(put(put(begin(Record::wait, now), wait.site), wait.object));
  wait_began_ = last_;
  if (left_barrier_ == 0 || wait.function != ThreadFunction::region_barrier) return;
  const int64_t in_task = length(std::exchange(left_barrier_, 0), now);
  add_total(wait.site, SitePart::whole, 0, in_task);
  add_total(wait.site, SitePart::barrier, 0, -in_task);
}

void ConstructLog::end_wait(uint64_t now, const Releaser& releaser, bool for_task) {
  if (!is_waiting_) return;
  is_waiting_ = false;
  now = std::max(now, wait_began_);
  if (wait_.function != ThreadFunction::region_barrier)
    add_total(wait_.site, SitePart::whole, 1, length(wait_began_, now));
  else if (!is_paused())
    left_barrier_ = now;
  if (releaser.thread != 0 || !may_end_by_itself(wait_.function))
    events_.store(events() + 1, std::memory_order_relaxed);
  if (depth_ > 0) shares_[depth_ - 1].inner_waits += now - wait_began_;
  // Counted from the last event, so that the last thread to reach a barrier decides as the first does.
  const bool is_short = now - before_wait_ < short_ && wait_.function != ThreadFunction::join;
  short_waits_ = is_short ? std::min(short_waits_ + 1, shortest_burst) : 0;
  if (short_waits_ == shortest_burst && take_back(wait_mark_)) return fold_wait(now, releaser);
  uint8_t* out = put(begin(for_task ? Record::leave_for_task : Record::resume, now), releaser.thread);
  publish(releaser.thread != 0 ? put(put(out, releaser.site), since(releaser.time, now)) : out);
  settle_unless_young(now);
}

void ConstructLog::fold_wait(uint64_t now, const Releaser& releaser) {
  if (!continues(waits_, now)) {
    settle_unless_young(now);
    begin_run(waits_, wait_began_);
    waits_.span = begin(Record::wait_run, wait_began_);
    stream_.advance(waits_.span + sizeof(uint64_t));
  }
  format::put_fixed(waits_.span, now - waits_.started);
  last_event_ = now;
  const uint32_t key = wait_.site << 2 | (wait_.function == ThreadFunction::region_barrier ? 2 : 0) |
                       (releaser.thread != 0 ? 1 : 0);
  add_to<format::WaitTotal>(waits_, Record::wait_total, key, [&](format::WaitTotal& total) {
    total = {total.count, total.length + (now - wait_began_), releaser.thread, releaser.site};
  });
}

bool ConstructLog::fork(Region& region, uint32_t site, uint64_t now) {
  if (depth_ == shares_.size()) return false;
  prepare();
  make_room(share_room);
  if (regions_.end != stream_.size() || regions_.span == nullptr) stream_.settle();
  region.master = id_;
  region.site = site;
  region.number = ++forks_;
  region.folded_before = folded_regions_;
  region.must_stay.store(false, std::memory_order_relaxed);
  if (totals_ != nullptr) region.arrivals = region.until_arrivals = 0;
  folded_regions_ = 0;
  const Mark before = mark();
  publish(put(put(begin(Record::fork, now), site), region.number));
  region.forked = last_;
  shares_[depth_++] = {&region, id_, site, region.number, last_, last_, last_, 0, before};
  return true;
}

void ConstructLog::begin_share(Region& region, uint64_t now) {
  if (region.master == id_) {
    make_room(record_room);
    publish(put(begin(Record::share, now), 0));
    shares_[depth_ - 1].began = last_;
    add_total(region.site, SitePart::fork, 1, length(region.forked, last_));
    return;
  }
  prepare();
  const Share& last = shares_[0];
  const bool folds = depth_ == 1 && region.folded_before > 0 && last.master == region.master &&
                     last.number + 1 == region.number && last.size_on_arrival == stream_.size();
  if (folds && take_back(last.mark))
    fold_share(last, region.number - region.folded_before);
  else
    stream_.settle();
  make_room(share_room);
  const Mark before = mark();
  publish(put(put(put(begin(Record::share, now), region.master), region.number), region.site));
  shares_[0] = {&region, region.master, region.site, region.number, region.forked, last_, last_, 0, before};
  depth_ = 1;
}

void ConstructLog::arrive(uint64_t now) {
  if (depth_ == 0) return;
  Share& share = shares_[depth_ - 1];
  begin_wait({ThreadFunction::region_barrier, share.site}, now);
  share.arrived = last_;
  share.has_arrived = true;
  if (totals_ != nullptr) add_share_to_totals(share);
  share.size_on_arrival = stream_.size();
  if (!stream_.can_take_back(share.mark.size) && since(share.forked, now) < short_)
    share.region->must_stay.store(true, std::memory_order_relaxed);
}

void ConstructLog::join(uint64_t now) {
  if (depth_ == 0) return;
  prepare();
  const Share& share = shares_[--depth_];
  now = std::max(now, last_);
  if (const uint64_t team = totals_ != nullptr ? share.region->arrivals.load() : 0; team > 0)
    add_total(share.site, SitePart::barrier, static_cast<int64_t>(team),
              length(share.region->until_arrivals, team * since(share.forked, now)));
  events_.store(events() + 1, std::memory_order_relaxed);
  const bool is_short = since(last_join_, now) < short_ && share.has_arrived && share.number == forks_ &&
                        !share.region->must_stay.load(std::memory_order_relaxed);
  short_regions_ = is_short ? std::min(short_regions_ + 1, shortest_burst) : 0;
  if (short_regions_ == shortest_burst && take_back(share.mark)) {
    fold_region(share, now);
  } else {
    folded_regions_ = 0;
    stream_.advance(begin(Record::join, now));
    stream_.settle();
  }
  last_event_ = last_join_ = now;
}

void ConstructLog::fold_region(const Share& share, uint64_t now) {
  if (regions_.span == nullptr || !continues(regions_, now)) {
    stream_.settle();
    begin_run(regions_, last_join_ = share.forked);
    regions_.name = share.number;
    regions_.span = put(begin(Record::region_run, share.forked), share.number);
    stream_.advance(regions_.span);
  }
  folded_regions_ = share.number - regions_.name + 1;
  add_to<format::RegionTotal>(regions_, Record::region_total, share.site, [&](format::RegionTotal& total) {
    total.serial += share.forked - last_join_;
    total.fork += share.began - share.forked;
    total.work += share.arrived - share.began;
    total.inner_waits += share.inner_waits;
    total.barrier += now - share.arrived;
  });
}

void ConstructLog::fold_share(const Share& share, uint64_t first) {
  const uint64_t name = first << 20 ^ share.master;
  if (regions_.span != nullptr || regions_.name != name || !continues(regions_, regions_.started)) {
    stream_.settle();
    begin_run(regions_, share.began);
    regions_.name = name;
    regions_.span = nullptr;  // tells it from a run of the thread's own regions
    stream_.advance(put(put(begin(Record::share_run, share.began), share.master), first));
  }
  add_to<format::ShareTotal>(regions_, Record::share_total, share.site, [&](format::ShareTotal& total) {
    total.since_fork += since(share.forked, share.began);
    total.work += share.arrived - share.began;
    total.inner_waits += share.inner_waits;
  });
}

}  // namespace rankscope::recorder::threads
