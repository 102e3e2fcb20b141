#include "engine/time/timelines.hpp"

#include <cmath>
#include <map>

#include "base/sharing.hpp"
#include "engine/time/stalls.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

auto key_of(const Activity& activity) {
  return std::tuple(activity.kind, uint32_t{activity.site}, uint32_t{activity.next}, uint32_t{activity.line});
}

/// A timeline's pieces while they are cut anew. The last has no end.
struct Pieces {
  Narrow<Time> starts;
  Narrow<uint32_t> activities;
  size_t next = 0;

  Interval span(size_t piece) const {
    return {starts[piece], piece + 1 < starts.size() ? starts[piece + 1] : INT64_MAX};
  }
};

/// What a call from each site is, unless it is made within MPI; nothing if it only marks a moment.
using SiteKinds = std::vector<std::optional<Kind>>;

SiteKinds kinds_of_sites(const Trace& trace) {
  SiteKinds kinds;
  for (const Site& site : trace.sites) {
    const Function& function = trace.functions[site.function];
    kinds.emplace_back(is_mpi(function.kind)                                                ? Kind::mpi
                       : is_runtime(function.construct) || is_device_runtime(function.role) ? Kind::runtime
                                                                                            : Kind::region);
    if (function.construct == Construct::release) kinds.back().reset();
  }
  return kinds;
}

/// One thread's timeline, as one process hands it to the others.
struct BuiltTimeline {
  Column<Wait> waits;
  Narrow<Time> starts;
  Narrow<uint32_t> activities;
  std::vector<Activity> known;
  size_t stride = 0;
  Column<Time> totals;
};

/// Cuts one thread into pieces.
class TimelineBuilder {
 public:
  TimelineBuilder(const Trace& trace, const SiteKinds& kinds, const Rank& rank, uint32_t thread,
                  std::span<const Wait> waits)
      : trace_(trace), kinds_(kinds), rank_(rank), thread_(thread), wait_(waits.data()) {
    timeline_.waits = Column<Wait>::view(waits);
  }

  BuiltTimeline build() {
    add_calls(rank_.calls_of(rank_.threads[thread_]));
    overlay(probe_stalls(rank_, thread_));
    overlay(io_stalls(rank_, thread_));
    overlay(paging_stalls(trace_, rank_, thread_));
    add_totals();
    timeline_.known = std::move(local_);
    return std::move(timeline_);
  }

 private:
  struct Entered {
    Time leave;
    Activity activity;
  };

  void reserve(size_t pieces) {
    timeline_.starts.reserve(pieces);
    timeline_.activities.reserve(pieces);
  }

  [[gnu::flatten]] void add_calls(CallSpan calls) {
    reserve(2 * calls.size() + timeline_.waits.size() + 1);
    for (size_t row = 0; row < calls.size(); ++row) {
      const Call call = calls[row];
      const std::optional<Kind> kind = kinds_[call.site];
      if (!kind) continue;
      leave_down_to(call.depth);
      advance(call.enter, around(call.site));
      const Entered entered{
          call.leave,
          {call.is(Call::within_mpi) && !is_device_runtime(trace_.role_of(call)) ? Kind::mpi : *kind,
           call.site}};
      if (call.is(Call::folded))
        add_polls(call, entered.activity);
      else
        add_waits(call);
      if (row + 1 < calls.size() && calls[row + 1].depth == 0 && stack_.empty())
        leave(entered);
      else
        stack_.push_back(entered);
    }
    leave_down_to(0);
    add_piece(number_of(around({})));
  }

  Activity around(SiteId next) const {
    return stack_.empty() ? Activity{Kind::between, previous_, next} : stack_.back().activity;
  }

  void leave(const Entered& entered) {
    advance(entered.leave, entered.activity);
    previous_ = entered.activity.site;
  }

  void leave_down_to(size_t depth) {
    for (; stack_.size() > depth; stack_.pop_back()) leave(stack_.back());
  }

  bool has_wait(const Call& call) const { return wait_ != timeline_.waits.end() && wait_->call == call.id; }

  void add_waits(const Call& call) {
    // Calls made from within a waiting call are passed over.
    for (; has_wait(call); ++wait_) advance(wait_->interval.end, Activity());
  }

  /// Polling and the work between polls alternate too finely to tell apart, so each gets one piece.
  [[gnu::noinline]] void add_polls(Call call, Activity inside) {
    const Activity work = stack_.empty() ? Activity{Kind::between, call.site, call.site} : around({});
    const auto add_part = [&](Time end, const Activity& busy) {
      advance(now_ + rank_.busy_part(call, std::max<Time>(0, end - now_)), busy);
      advance(end, work);
    };
    for (; has_wait(call); ++wait_) add_part(wait_->interval.end, {});
    add_part(call.leave, inside);
  }

  void advance(Time until, const Activity& activity) {
    if (until > now_) advance(until, number_of(activity));
  }

  void advance(Time until, uint32_t activity) {
    if (until <= now_) return;
    add_piece(activity);
    now_ = until;
  }

  void add_piece(uint32_t activity) {
    timeline_.starts.push_back(now_);
    timeline_.activities.push_back(activity);
  }

  [[gnu::always_inline]] uint32_t number_of(const Activity& activity) {
    const auto kind = static_cast<uint32_t>(activity.kind);
    const uint64_t sites = uint64_t{activity.site} << 32 | activity.next;
    const uint64_t rest = uint64_t{activity.line} << 8 | (kind + 1);
    Recent& recent =
        recent_[(activity.site * 31 + activity.next * 7 + activity.line + kind) % recent_.size()];
    if (recent.sites != sites || recent.rest != rest) [[unlikely]]
      recent = {sites, rest, look_up(activity.kind, activity.site, activity.next, activity.line)};
    return recent.number;
  }

  [[gnu::noinline]] uint32_t look_up(Kind kind, SiteId site, SiteId next, LocationId line) {
    const Activity activity{kind, site, next, line};
    const uint32_t number = numbers_.try_emplace(key_of(activity), local_.size()).first->second;
    if (number == local_.size()) local_.push_back(activity);
    return number;
  }

  /// Gives each stall its time out of the program's own code. Stalls that overlap are taken together, and
  /// share each piece out in proportion.
  void overlay(const std::vector<Stall>& stalls) {
    if (stalls.empty()) return;
    Pieces old{std::move(timeline_.starts), std::move(timeline_.activities)};
    reserve(old.starts.size() + 3 * stalls.size());
    now_ = 0;
    for (auto first = stalls.begin(), end = first; first != stalls.end(); first = end) {
      Time until = first->interval.end;
      std::map<uint32_t, Time> busy;
      for (; end != stalls.end() && (end == first || end->interval.begin < until); ++end) {
        until = std::max(until, end->interval.end);
        busy[number_of(end->activity)] += end->busy;
      }
      copy_pieces(old, first->interval.begin);
      share_pieces(old, until, busy);
    }
    copy_pieces(old, std::max(now_, old.starts.back()));
    add_piece(old.activities.back());
  }

  [[gnu::flatten]] void copy_pieces(Pieces& old, Time until) {
    while (now_ < until) {
      const Time end = old.span(old.next).end;
      advance(std::min(until, end), old.activities[old.next]);
      if (end <= until) ++old.next;
    }
  }

  [[gnu::flatten]] void share_pieces(Pieces& old, Time until, const std::map<uint32_t, Time>& busy) {
    const auto is_own = [&](size_t piece) { return local_[old.activities[piece]].is_own_code(); };
    Time available = 0;
    for (size_t piece = old.next; piece < old.starts.size() && old.starts[piece] < until; ++piece)
      if (is_own(piece)) available += old.span(piece).within({now_, until}).length();
    Time wanted = 0;
    for (const auto& [activity, time] : busy) wanted += time;
    const auto whole = static_cast<double>(std::max({available, wanted, Time{1}}));
    while (now_ < until) {
      const Time end = std::min(until, old.span(old.next).end);
      const auto length = static_cast<double>(end - now_);
      if (is_own(old.next))
        for (const auto& [activity, time] : busy)
          advance(std::min<Time>(end, now_ + std::llround(length * static_cast<double>(time) / whole)),
                  activity);
      advance(end, old.activities[old.next]);
      if (end == old.span(old.next).end) ++old.next;
    }
  }

  [[gnu::flatten]] void add_totals() {
    const auto& starts = timeline_.starts;
    timeline_.stride = std::max<size_t>(64, 4 * local_.size());
    timeline_.totals.reserve((starts.size() / timeline_.stride + 1) * local_.size());
    std::vector<Time> sums(local_.size());
    for (size_t first = 0; first < starts.size(); first += timeline_.stride) {
      for (const Time sum : sums) timeline_.totals.push_back(sum);
      const size_t end = std::min(first + timeline_.stride, starts.size() - 1);
      Time at = starts[first];
      for (size_t piece = first; piece < end; ++piece) {
        const Time next = starts[piece + 1];
        sums[timeline_.activities[piece]] += next - std::exchange(at, next);
      }
    }
  }

  struct Recent {
    uint64_t sites = 0, rest = 0;
    uint32_t number = 0;
  };

  const Trace& trace_;
  const SiteKinds& kinds_;
  const Rank& rank_;
  uint32_t thread_;
  BuiltTimeline timeline_;
  const Wait* wait_;
  std::vector<Entered> stack_;
  SiteId previous_;
  Time now_ = 0;
  std::vector<Activity> local_;
  std::map<decltype(key_of({})), uint32_t> numbers_;
  std::array<Recent, 256> recent_{};
};

}  // namespace

[[gnu::flatten]] void Timeline::tally(Interval interval, int sign, ActivityTimes& tally, size_t& hint) const {
  if (interval.length() == 0) return;
  const auto piece_near = [&](size_t guess, Time time) {
    return std::max<size_t>(1, gallop(starts.size(), guess, [&](size_t at) { return starts[at] > time; })) -
           1;
  };
  size_t piece = piece_near(hint, interval.begin);
  Time at = interval.begin;
  const auto walk_to = [&](size_t end) {
    for (; piece < end; ++piece) {
      const Time next = starts[piece + 1];
      if (next > interval.end) break;
      tally.add(known[activities[piece]], sign * (next - std::exchange(at, next)));
    }
  };
  if (piece + stride < starts.size() && starts[piece + stride] <= interval.end) {
    const size_t from = piece / stride + 1, to = piece_near(piece + stride, interval.end) / stride;
    if (from < to) {
      walk_to(from * stride);
      for (size_t i = 0; i < known.size(); ++i)
        tally.add(known[i], sign * (totals[to * known.size() + i] - totals[from * known.size() + i]));
      at = starts[piece = to * stride];
    }
  }
  walk_to(starts.size() - 1);
  tally.add(known[activities[piece]], sign * (interval.end - at));
  hint = piece + 1;
}

std::optional<size_t> Timeline::piece_at(Time time) const {
  const auto after = std::ranges::upper_bound(starts, time);
  return after == starts.begin() ? std::nullopt : std::optional<size_t>(after - starts.begin() - 1);
}

std::span<const Sample> Timeline::samples_in(Interval interval) const {
  size_t hint = 0;
  return samples_in(interval, hint);
}

std::span<const Sample> Timeline::samples_in(Interval interval, size_t& hint) const {
  const auto first_from = [&](Time time) {
    return hint = gallop(samples.size(), hint, [&](size_t row) { return samples[row].time >= time; });
  };
  const size_t first = first_from(interval.begin);
  if (first == samples.size() || samples[first].time >= interval.end) return {};
  return samples.subspan(first, first_from(interval.end) - first);
}

Timelines::Timelines(const Engine& engine)
    : trace(engine.trace), ids(trace), has_paths(trace.has_device_roles()) {
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for (uint32_t thread = 0; thread < ids.count_of(rank); ++thread) threads.push_back({rank, thread});
  const auto& waits = engine.get<Waits>();
  const SiteKinds kinds = kinds_of_sites(trace);
  auto built = share_out(threads.size(), [&](size_t id) {
    const Timeline& timeline = threads[id];
    const Rank& rank = trace.ranks[timeline.rank];
    if (timeline.thread >= rank.threads.size()) return BuiltTimeline();
    const Thread& thread = rank.threads[timeline.thread];
    const auto wait_at = [all = waits.of(timeline.rank)](CallId call) {
      return std::ranges::lower_bound(all, call, std::less(), &Wait::call);
    };
    return TimelineBuilder(trace, kinds, rank, timeline.thread,
                           {wait_at(thread.first_call), wait_at(thread.end_call)})
        .build();
  });
  storage = built.storage;
  std::map<decltype(key_of({})), uint32_t> numbers;
  for (size_t id = 0; id < threads.size(); ++id) {
    Timeline& timeline = threads[id];
    timeline.waits = built[id].waits;
    timeline.samples =
        std::ranges::equal_range(trace.ranks[timeline.rank].samples, timeline.thread, {}, &Sample::thread);
    timeline.starts = std::move(built[id].starts);
    timeline.activities = std::move(built[id].activities);
    timeline.stride = built[id].stride;
    timeline.totals = std::move(built[id].totals);
    for (const Activity& activity : built[id].known) {
      timeline.known.push_back(numbers.try_emplace(key_of(activity), activities.size()).first->second);
      if (timeline.known.back() == activities.size()) activities.push_back(activity);
      if (activity.kind == Kind::waiting) waiting = timeline.known.back();
    }
  }
}

}  // namespace rankscope
