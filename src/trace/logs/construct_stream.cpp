#include "trace/logs/construct_stream.hpp"

#include "format/varint.hpp"

namespace rankscope::logs {
namespace {

using format::ByteReader;
using format::ThreadRecord;

class ConstructReader {
 public:
  ConstructReader(const Trace& trace, const ProcessNames& names, Time last_seen, ConstructStream& result)
      : trace_(trace), names_(names), last_seen_(last_seen), result_(result), spans_(result.spans) {}

  bool decode(std::span<const uint8_t> bytes) {
    ByteReader in(bytes);
    while (!in.at_end()) read_record(in);
    return !in.failed();
  }

  /// For a thread whose end went with the part of its stream that was dropped.
  void end_here() {
    end_wait_run();
    leave_shares(0);
    result_.life.end = names_.scale.time(ticks_);
    result_.cpu_time = 0;
  }

  void finish() {
    end_wait_run();
    if (!shares_.empty() && shares_.front().master != result_.id) end_membership();
    std::ranges::sort(result_.forks, {}, &Fork::number);
  }

 private:
  struct Share {
    uint32_t master = 0;
    uint64_t number = 0, site = 0;
    size_t fork = 0;  ///< in `forks`, if the thread is the master
    size_t first_span = 0;
    std::optional<size_t> share, barrier;
  };

  Time length(uint64_t ticks) const { return names_.scale.duration(static_cast<double>(ticks)); }

  /// The provisional end of a running thread's stream may be torn, so no time is believed far past the last.
  Time read_time(ByteReader& in) {
    constexpr Time ahead = 3'600'000'000'000;
    const Time time = names_.scale.time(ticks_ += in.number());
    if (time > last_seen_ + ahead) in.fail();
    end_wait_run();
    return time;
  }

  SiteId site_of(uint64_t number, ByteReader& in) const {
    if (names_.code.thread_sites.contains(number)) return names_.code.sites[number];
    in.fail();
    return {};
  }

  RegionSites region_of(uint64_t number, ByteReader& in) const {
    if (const auto found = names_.code.regions.find(number); found != names_.code.regions.end())
      return found->second;
    in.fail();
    return {};
  }

  template <class Total>
  static Total read_total(ByteReader& in) {
    Total total;
    if (const auto bytes = in.bytes(sizeof total); !bytes.empty())
      std::memcpy(&total, bytes.data(), sizeof total);
    return total;
  }

  size_t add(const Span& span) {
    spans_.push_back(span);
    return spans_.size() - 1;
  }

  void end_wait(Time now) {
    if (wait_) spans_[*wait_].interval.end = now;
    wait_.reset();
  }

  void end_membership() {
    const Share& share = shares_.front();
    result_.memberships.push_back({share.master, share.number, share.site, share.first_span,
                                   share.barrier ? *share.barrier + 1 : spans_.size(), share.barrier});
    shares_.clear();
  }

  void start(ByteReader& in) {
    const Time now = result_.life.begin = read_time(in);
    const auto creator = static_cast<uint32_t>(in.number());
    const uint64_t site = in.number();
    const Time ago = length(in.number());
    if (creator != 0)
      result_.creation = {.releaser = creator, .released = now - ago, .release_site = site_of(site, in)};
    result_.handle = in.number();
    result_.routine = in.number();
  }

  void end(ByteReader& in) {
    const Time now = read_time(in);
    const uint64_t cpu_time = in.number();
    if (in.failed()) return;
    end_wait(result_.life.end = now);
    result_.cpu_time = TickScale().duration(static_cast<double>(cpu_time));
  }

  void fork(ByteReader& in) {
    const Time now = read_time(in);
    const uint64_t site = in.number();
    const RegionSites sites = region_of(site, in);
    const uint64_t number = in.number();
    constexpr size_t deepest = 16;
    if (in.failed() || shares_.size() == deepest) return in.fail();
    end_wait(now);
    wait_ = add({{now, Span::unended}, sites.fork});
    shares_.push_back({result_.id, number, site, result_.forks.size()});
    result_.forks.push_back({number, {now, Span::unended}});
  }

  void share(ByteReader& in) {
    const Time now = read_time(in);
    const auto master = static_cast<uint32_t>(in.number());
    Share share{master};
    if (master != 0) share = {master, in.number(), in.number()};
    if (master == 0 && !shares_.empty()) share = shares_.back();
    const RegionSites sites = region_of(share.site, in);
    if (in.failed() || share.master == 0 || master == result_.id) return in.fail();
    end_wait(now);
    if (master != 0 && !shares_.empty() && shares_.front().master != result_.id) end_membership();
    if (master != 0) shares_ = {share};
    shares_.back().share = shares_.back().first_span = add({{now, Span::unended}, sites.share});
  }

  void join(ByteReader& in) {
    const Time now = read_time(in);
    if (in.failed() || shares_.empty() || shares_.back().master != result_.id) return in.fail();
    end_wait(now);
    const Share& share = shares_.back();
    if (share.share && !share.barrier) spans_[*share.share].interval.end = now;
    result_.forks[share.fork].interval.end = now;
    shares_.pop_back();
  }

  void wait(ByteReader& in) {
    const Time now = read_time(in);
    const SiteId site = site_of(in.number(), in);
    uint64_t object = in.number();
    if (in.failed()) return;
    end_wait(now);
    const bool is_barrier = trace_.function_of(site).construct == Construct::barrier;
    if (is_barrier && object == 0 && !shares_.empty())
      object = barrier_of(shares_.back().master, shares_.back().number, false);
    wait_ = add({.interval = {now, Span::unended}, .site = site, .is_arrival = is_barrier, .object = object});
  }

  /// Tasks that the thread runs from within the barrier still belong to its share.
  void arrive(ByteReader& in) {
    const Time now = read_time(in);
    if (in.failed() || shares_.empty() || !shares_.back().share) return in.fail();
    arrive_at(now, in);
  }

  void arrive_at(Time now, ByteReader& in) {
    end_wait(now);
    Share& share = shares_.back();
    spans_[*share.share].interval.end = now;
    share.barrier = wait_ = add({.interval = {now, Span::unended},
                                 .site = region_of(share.site, in).barrier,
                                 .is_arrival = true,
                                 .object = barrier_of(share.master, share.number, true)});
  }

  void resume(ByteReader& in, bool for_task) {
    const Time now = read_time(in);
    const auto releaser = static_cast<uint32_t>(in.number());
    const SiteId site = releaser != 0 ? site_of(in.number(), in) : SiteId();
    const Time ago = releaser != 0 ? length(in.number()) : 0;
    if (in.failed() || !wait_) return;
    Span& span = spans_[*wait_];
    span.releaser = releaser;
    span.released = now - ago;
    span.release_site = site;
    span.is_arrival = span.is_arrival && !for_task;
    if (!shares_.empty() && shares_.back().barrier == wait_) leave_last_barrier();
    end_wait(now);
  }

  void leave_last_barrier() {
    shares_.back().barrier.reset();
    spans_[*shares_.back().share].interval.end = Span::unended;
  }

  void task(ByteReader& in) {
    const Time now = read_time(in);
    const SiteId site = site_of(in.number(), in);
    const Time taken = length(in.number());
    if (!in.failed()) add({{now - taken, now}, site});
  }

  void wait_run(ByteReader& in) {
    const Time now = read_time(in);
    const Time taken = length(in.fixed());
    if (in.failed()) return;
    end_wait(now);
    wait_run_ = {now, now + taken};
  }

  void wait_total(ByteReader& in) {
    const uint64_t key = in.number();
    const auto total = read_total<format::WaitTotal>(in);
    const SiteId site = (key & 2) != 0 ? region_of(key >> 2, in).barrier : site_of(key >> 2, in);
    const SiteId release_site = total.releaser != 0 ? site_of(total.release_site, in) : SiteId();
    if (in.failed() || !wait_run_) return in.fail();
    constexpr uint64_t most = uint64_t{1} << 36;
    totals_.push_back({.interval = {0, std::min(length(total.length), wait_run_->length())},
                       .site = site,
                       .releaser = total.releaser,
                       .release_site = release_site,
                       .count = std::min(total.count, most)});
  }

  /// The work between the waits comes first, and then the waits of each site as one.
  void end_wait_run() {
    if (!wait_run_) return;
    Time end = wait_run_->end;
    for (Span& span : totals_) {
      span.interval = {std::max(wait_run_->begin, end - span.interval.end), end};
      span.released = std::exchange(end, span.interval.begin);
      add(span);
    }
    totals_.clear();
    wait_run_.reset();
  }

  void region_run(ByteReader& in) {
    const Time now = read_time(in);
    const uint64_t first = in.number();
    if (in.failed()) return;
    end_wait(now);
    result_.runs.push_back({first});
    run_began_ = ticks_;
    run_ticks_ = 0;
  }

  void region_total(ByteReader& in) {
    const uint64_t site = in.number();
    const RegionSites sites = region_of(site, in);
    const auto total = read_total<format::RegionTotal>(in);
    if (in.failed() || result_.runs.empty()) return in.fail();
    RegionRun& run = result_.runs.back();
    const auto after = [&](uint64_t ticks) { return names_.scale.time(run_began_ + (run_ticks_ += ticks)); };
    const Time forked = after(total.serial);
    const Time began = after(total.fork);
    const Time arrived = after(total.work);
    const Time joined = after(total.barrier);
    add({.interval = {forked, began}, .site = sites.fork, .count = total.count});
    add_folded_shares(spans_, sites,
                      {result_.id, run.first + run.parts.size(), site, total.count, 0, arrived - began,
                       length(total.inner_waits)},
                      began, joined);
    run.parts.push_back({site, {forked, joined}});
    run.count += total.count;
  }

  void share_run(ByteReader& in) {
    const Time now = read_time(in);
    share_run_ = {static_cast<uint32_t>(in.number()), in.number()};
    if (!in.failed()) end_wait(now);
  }

  void share_total(ByteReader& in) {
    const uint64_t site = in.number();
    region_of(site, in);
    const auto total = read_total<format::ShareTotal>(in);
    if (in.failed()) return;
    result_.folded_shares.push_back({share_run_.master, share_run_.number, site, total.count,
                                     length(total.since_fork), length(total.work),
                                     length(total.inner_waits)});
  }

  /// Ends the wait, and all but the outermost `kept` shares.
  void leave_shares(size_t kept) {
    const Time now = names_.scale.time(ticks_);
    end_wait(now);
    while (shares_.size() > kept) {
      const Share& share = shares_.back();
      if (share.share && !share.barrier) spans_[*share.share].interval.end = now;
      if (share.master == result_.id) result_.forks[share.fork].interval.end = now;
      if (share.master != result_.id && shares_.size() == 1)
        end_membership();
      else
        shares_.pop_back();
    }
  }

  /// After a gap, goes from the shares that the thread was in to those that it is in now.
  void restart(ByteReader& in) {
    const uint64_t ticks = in.number();
    constexpr size_t deepest = 16;
    std::vector<std::pair<Share, bool>> open(std::min(in.number(), deepest));
    for (auto& [share, has_arrived] : open) {
      share = {static_cast<uint32_t>(in.number()), in.number(), in.number()};
      has_arrived = in.number() != 0;
      region_of(share.site, in);
    }
    if (in.failed() || ticks == ticks_) return;
    end_wait_run();
    size_t same = 0;
    while (same < std::min(open.size(), shares_.size()) && open[same].first.master == shares_[same].master &&
           open[same].first.number == shares_[same].number)
      ++same;
    leave_shares(same);
    const Time now = names_.scale.time(ticks_ = ticks);
    for (auto [share, has_arrived] : std::span(open).subspan(same)) {
      if (share.master == result_.id) {
        share.fork = result_.forks.size();
        result_.forks.push_back({share.number, {now, Span::unended}});
      }
      share.share = share.first_span = add({{now, Span::unended}, region_of(share.site, in).share});
      shares_.push_back(share);
      if (has_arrived) arrive_at(now, in);
    }
  }

  void read_record(ByteReader& in) {
    const uint64_t code = in.number();
    switch (static_cast<ThreadRecord>(code < 256 ? code : 0)) {
      case ThreadRecord::start:
        return start(in);
      case ThreadRecord::end:
        return end(in);
      case ThreadRecord::fork:
        return fork(in);
      case ThreadRecord::share:
        return share(in);
      case ThreadRecord::join:
        return join(in);
      case ThreadRecord::wait:
        return wait(in);
      case ThreadRecord::arrive:
        return arrive(in);
      case ThreadRecord::resume:
        return resume(in, false);
      case ThreadRecord::leave_for_task:
        return resume(in, true);
      case ThreadRecord::task:
        return task(in);
      case ThreadRecord::wait_run:
        return wait_run(in);
      case ThreadRecord::wait_total:
        return wait_total(in);
      case ThreadRecord::region_run:
        return region_run(in);
      case ThreadRecord::region_total:
        return region_total(in);
      case ThreadRecord::share_run:
        return share_run(in);
      case ThreadRecord::share_total:
        return share_total(in);
      case ThreadRecord::restart:
        return restart(in);
    }
    in.fail();
  }

  const Trace& trace_;
  const ProcessNames& names_;
  const Time last_seen_;
  ConstructStream& result_;
  std::vector<Span>& spans_;
  uint64_t ticks_ = 0;
  std::vector<Share> shares_;
  std::optional<size_t> wait_;
  std::optional<Interval> wait_run_;
  std::vector<Span> totals_;
  uint64_t run_began_ = 0, run_ticks_ = 0;
  FoldedShares share_run_;
};

}  // namespace

size_t add_folded_shares(std::vector<Span>& spans, const RegionSites& sites, const FoldedShares& shares,
                         Time begin, Time end) {
  begin = std::min(begin, end);
  const Time arrived = std::min(begin + shares.work, end);
  const size_t share = spans.size();
  spans.push_back({.interval = {begin, arrived}, .site = sites.share, .count = shares.count});
  if (shares.inner_waits > 0)
    spans.push_back({.interval = {std::max(begin, arrived - shares.inner_waits), arrived},
                     .site = sites.short_waits,
                     .count = shares.count});
  spans.push_back({.interval = {arrived, end},
                   .site = sites.barrier,
                   .is_arrival = true,
                   .object = barrier_of(shares.master, shares.number, true),
                   .count = shares.count});
  return share;
}

ConstructStream read_constructs(const Trace& trace, const Process& process, std::span<const uint8_t> log,
                                uint32_t id, const ProcessNames& names, Progress& progress) {
  const Time last = last_seen(process, names.scale);
  ConstructStream result{.id = id, .life = {last, Span::unended}};
  ConstructReader reader(trace, names, last, result);
  read_stream(process.log.streams.at(id), log, [&](std::span<const uint8_t> bytes) {
    progress.advance(bytes.size());
    result.malformed = !reader.decode(bytes);
    return !result.malformed;
  });
  if (const Stream& stream = process.log.streams.at(id);
      stream.is_closed && stream.recent.empty() && stream.tail.empty())
    reader.end_here();
  reader.finish();
  return result;
}

}  // namespace rankscope::logs
