#include "engine/time/timelines.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

#include "base/parallel.hpp"
#include "engine/time/stalls.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

auto key_of(const Activity& activity) {
  return std::tuple(activity.kind, uint32_t{activity.site}, uint32_t{activity.next}, uint32_t{activity.line});
}

/// A timeline's pieces while they are cut anew. The last has no end.
struct Pieces {
  Column<Time> starts;
  Column<uint32_t> activities;
  size_t next = 0;

  Interval span(size_t piece) const {
    return {starts[piece], piece + 1 < starts.size() ? starts[piece + 1] : INT64_MAX};
  }
};

/// Cuts one thread into pieces.
class TimelineBuilder {
 public:
  TimelineBuilder(const Trace& trace, const Rank& rank, Timeline& timeline)
      : trace_(trace), rank_(rank), timeline_(timeline), wait_(timeline.waits.begin()) {}

  std::vector<Activity> build() {
    const auto calls = rank_.calls_of(rank_.threads[timeline_.thread]);
    timeline_.starts.reserve(2 * calls.size() + timeline_.waits.size() + 1);
    timeline_.activities.reserve(2 * calls.size() + timeline_.waits.size() + 1);
    for (const Call& call : calls) {
      if (trace_.construct_of(call) == Construct::release) continue;
      leave_down_to(call.depth);
      advance(call.enter, around(call.site));
      if (call.is(Call::folded))
        add_polls(call);
      else
        add_waits(call);
      stack_.push_back(call);
    }
    leave_down_to(0);
    add_piece(around({}));
    overlay(probe_stalls(rank_, timeline_.thread));
    overlay(io_stalls(rank_, timeline_.thread));
    overlay(paging_stalls(trace_, rank_, timeline_.thread));
    add_totals();
    return std::move(local_);
  }

 private:
  Activity inside(const Call& call) const {
    if (call.is(Call::within_mpi) || trace_.is_mpi_call(call)) return {Kind::mpi, call.site};
    return {is_runtime(trace_.construct_of(call)) ? Kind::runtime : Kind::region, call.site};
  }
  Activity around(SiteId next) const {
    return stack_.empty() ? Activity{Kind::between, previous_, next} : inside(stack_.back());
  }

  void leave_down_to(size_t depth) {
    for (; stack_.size() > depth; stack_.pop_back()) {
      advance(stack_.back().leave, inside(stack_.back()));
      previous_ = stack_.back().site;
    }
  }

  bool has_wait(const Call& call) const { return wait_ != timeline_.waits.end() && wait_->call == call.id; }

  void add_waits(const Call& call) {
    // Calls made from within a waiting call are passed over.
    for (; has_wait(call); ++wait_) advance(wait_->interval.end, {});
  }

  /// Polling and the work between polls alternate too finely to tell apart, so each gets one piece.
  void add_polls(const Call& call) {
    const Activity work = stack_.empty() ? Activity{Kind::between, call.site, call.site} : around({});
    const auto add_part = [&](Time end, const Activity& busy) {
      advance(now_ + rank_.busy_part(call, std::max<Time>(0, end - now_)), busy);
      advance(end, work);
    };
    for (; has_wait(call); ++wait_) add_part(wait_->interval.end, {});
    add_part(call.leave, inside(call));
  }

  void advance(Time until, const Activity& activity) {
    if (until <= now_) return;
    add_piece(activity);
    now_ = until;
  }

  void add_piece(const Activity& activity) {
    timeline_.starts.push_back(now_);
    timeline_.activities.push_back(number_of(activity));
  }

  [[gnu::always_inline]] uint32_t number_of(const Activity& activity) {
    uint32_t& recent = recent_[(activity.site * 31 + activity.next * 7 + activity.line +
                                static_cast<uint32_t>(activity.kind)) %
                               recent_.size()];
    if (recent >= local_.size() || key_of(local_[recent]) != key_of(activity)) [[unlikely]]
      recent = look_up(activity);
    return recent;
  }

  [[gnu::noinline]] uint32_t look_up(Activity activity) {
    const uint32_t number = numbers_.try_emplace(key_of(activity), local_.size()).first->second;
    if (number == local_.size()) local_.push_back(activity);
    return number;
  }

  /// Gives each stall its time out of the program's own code. Stalls that overlap are taken together, and
  /// share each piece out in proportion.
  void overlay(const std::vector<Stall>& stalls) {
    if (stalls.empty()) return;
    Pieces old{std::move(timeline_.starts), std::move(timeline_.activities)};
    now_ = 0;
    for (auto first = stalls.begin(), end = first; first != stalls.end(); first = end) {
      Time until = first->interval.end;
      std::map<uint32_t, Time> busy;
      for (; end != stalls.end() && (end == first || end->interval.begin < until); ++end) {
        until = std::max(until, end->interval.end);
        busy[number_of(end->activity)] += end->busy;
      }
      copy_pieces(old, first->interval.begin, {});
      copy_pieces(old, until, busy);
    }
    copy_pieces(old, std::max(now_, old.starts.back()), {});
    timeline_.starts.push_back(now_);
    timeline_.activities.push_back(old.activities.back());
  }

  void copy_pieces(Pieces& old, Time until, const std::map<uint32_t, Time>& busy) {
    const auto is_own = [&](size_t piece) { return local_[old.activities[piece]].is_own_code(); };
    Time available = 0;
    for (size_t piece = old.next; !busy.empty() && piece < old.starts.size() && old.starts[piece] < until;
         ++piece)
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
                  local_[activity]);
      advance(end, local_[old.activities[old.next]]);
      if (end == old.span(old.next).end) ++old.next;
    }
  }

  void add_totals() {
    timeline_.stride = std::max<size_t>(64, 4 * local_.size());
    std::vector<Time> sums(local_.size());
    for (size_t first = 0; first < timeline_.starts.size(); first += timeline_.stride) {
      for (const Time sum : sums) timeline_.totals.push_back(sum);
      for (size_t piece = first; piece < std::min(first + timeline_.stride, timeline_.starts.size() - 1);
           ++piece)
        sums[timeline_.activities[piece]] += timeline_.starts[piece + 1] - timeline_.starts[piece];
    }
  }

  const Trace& trace_;
  const Rank& rank_;
  Timeline& timeline_;
  std::span<const Wait>::iterator wait_;
  std::vector<Call> stack_;
  SiteId previous_;
  Time now_ = 0;
  std::vector<Activity> local_;
  std::map<decltype(key_of({})), uint32_t> numbers_;
  std::array<uint32_t, 512> recent_{};
};

}  // namespace

[[gnu::flatten]] void Timeline::tally(Interval interval, int sign, ActivityTimes& tally, size_t& hint) const {
  if (interval.length() == 0) return;
  const auto piece_near_hint = [&](Time time) {
    hint = gallop(starts.size(), hint, [&](size_t piece) { return starts[piece] > time; });
    return std::max<size_t>(hint, 1) - 1;
  };
  size_t piece = piece_near_hint(interval.begin);
  const size_t last = piece_near_hint(interval.end);
  Time at = interval.begin;
  const auto walk_to = [&](size_t end) {
    for (; piece < end; at = starts[++piece])
      tally.add(known[activities[piece]], sign * (starts[piece + 1] - at));
  };
  if (const size_t from = piece / stride + 1, to = last / stride; from < to) {
    walk_to(from * stride);
    for (size_t i = 0; i < known.size(); ++i)
      tally.add(known[i], sign * (totals[to * known.size() + i] - totals[from * known.size() + i]));
    at = starts[piece = to * stride];
  }
  walk_to(last);
  tally.add(known[activities[last]], sign * (interval.end - at));
}

std::optional<size_t> Timeline::piece_at(Time time) const {
  const auto* after = std::ranges::upper_bound(starts, time);
  return after == starts.begin() ? std::nullopt : std::optional<size_t>(after - starts.begin() - 1);
}

std::span<const Sample> Timeline::samples_in(Interval interval) const {
  const auto first = std::ranges::lower_bound(samples, interval.begin, {}, &Sample::time);
  if (first == samples.end() || first->time >= interval.end) return {};
  return {first, std::ranges::lower_bound(first, samples.end(), interval.end, {}, &Sample::time)};
}

Timelines::Timelines(const Engine& engine) : trace(engine.trace), ids(trace) {
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for (uint32_t thread = 0; thread < ids.count_of(rank); ++thread) threads.push_back({rank, thread});
  const auto& waits = engine.get<Waits>();
  const auto local = map_in_parallel(threads.size(), [&](size_t id) {
    Timeline& timeline = threads[id];
    const Rank& rank = trace.ranks[timeline.rank];
    timeline.samples = std::ranges::equal_range(rank.samples, timeline.thread, {}, &Sample::thread);
    if (timeline.thread >= rank.threads.size()) return std::vector<Activity>();
    const Thread& thread = rank.threads[timeline.thread];
    const auto wait_at = [all = waits.of(timeline.rank)](CallId call) {
      return std::ranges::lower_bound(all, call, std::less(), &Wait::call);
    };
    timeline.waits = {wait_at(thread.first_call), wait_at(thread.end_call)};
    return TimelineBuilder(trace, rank, timeline).build();
  });
  std::map<decltype(key_of({})), uint32_t> numbers;
  for (size_t id = 0; id < threads.size(); ++id) {
    for (const Activity& activity : local[id]) {
      threads[id].known.push_back(numbers.try_emplace(key_of(activity), activities.size()).first->second);
      if (threads[id].known.back() == activities.size()) activities.push_back(activity);
    }
  }
}

}  // namespace rankscope
