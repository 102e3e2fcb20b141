#include "engine/time/timelines.hpp"

#include "base/sharing.hpp"
#include "engine/time/pieces.hpp"

namespace rankscope {
namespace {

using Kind = Activity::Kind;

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
  NarrowColumn starts, activities;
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
    const Thread& thread = rank_.threads[thread_];
    size_t most = 2 * size_t{thread.end_call - thread.first_call} + timeline_.waits.size() + 1;
    const auto add_overlay = [&](std::vector<Stall> stalls) {
      most += 3 * stalls.size();
      if (!stalls.empty()) overlays_.emplace_back(std::move(stalls), numbers_);
    };
    add_overlay(probe_stalls(rank_, thread_));
    add_overlay(io_stalls(rank_, thread_));
    add_overlay(paging_stalls(trace_, rank_, thread_));
    timeline_.starts.reserve(most);
    timeline_.activities.reserve(most);
    add_calls(thread);
    store_batch();
    timeline_.known = numbers_.all();
    add_totals();
    return std::move(timeline_);
  }

 private:
  struct Entered {
    Time leave;
    Activity activity;
  };

  [[gnu::flatten, gnu::noinline]] void add_calls(const Thread& thread) {
    const Calls& calls = rank_.calls;
    const CallId end = thread.end_call;
    for (const Call& call : calls.scan(thread.first_call, end)) {
      const std::optional<Kind> kind = kinds_[call.site];
      if (!kind) continue;
      if (!stack_.empty()) leave_down_to(call.depth);
      advance(call.enter, around(call.site));
      const Entered entered{
          call.leave,
          {call.is(Call::within_mpi) && !is_device_runtime(trace_.role_of(call)) ? Kind::mpi : *kind,
           call.site}};
      if (call.is(Call::folded))
        add_polls(call, entered.activity);
      else
        add_waits(call);
      if (stack_.empty() && call.id + 1 < end && calls[call.id + 1].depth == 0)
        leave(entered);
      else
        stack_.push_back(entered);
    }
    leave_down_to(0);
    advance(INT64_MAX, around({}));
  }

  Activity around(SiteId next) const {
    return stack_.empty() ? Activity{Kind::between, previous_, next} : stack_.back().activity;
  }

  void leave(const Entered& entered) {
    advance(entered.leave, entered.activity);
    previous_ = entered.activity.site;
  }

  [[gnu::noinline]] void leave_down_to(size_t depth) {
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
    if (until <= now_) return;
    batch_[batch_size_] = {now_ = until, numbers_.of_call(activity)};
    if (++batch_size_ == batch_.size()) store_batch();
  }

  [[gnu::noinline]] void store_batch() {
    std::span<const TimelinePiece> pieces = std::span(batch_).first(std::exchange(batch_size_, 0));
    for (Overlay& overlay : overlays_) pieces = overlay.apply(pieces);
    if (pieces.empty()) return;
    Time start = std::exchange(stored_until_, pieces.back().end);
    // Asking for the last width at once saves widening the column.
    const Time latest = std::max(rank_.last_seen, pieces.size() > 1 ? pieces.rbegin()[1].end : start);
    timeline_.starts.append(pieces, latest,
                            [&](TimelinePiece piece) { return std::exchange(start, piece.end); });
    timeline_.activities.append(pieces, numbers_.all().size(),
                                [](TimelinePiece piece) { return piece.activity; });
  }

  [[gnu::flatten, gnu::noinline]] void add_totals() {
    const size_t count = timeline_.starts.size(), known = timeline_.known.size();
    const size_t stride = timeline_.stride = std::max<size_t>(64, 4 * known);
    timeline_.totals.reserve((count / stride + 1) * known);
    std::vector<Time> sums(known);
    NarrowColumn::Cursor start(timeline_.starts, 0), activity(timeline_.activities, 0);
    for (size_t first = 0; first < count; first += stride) {
      timeline_.totals.append(sums);
      uint64_t at = *start;
      for (size_t left = std::min(stride, count - 1 - first); left > 0; --left, ++activity) {
        ++start;
        const uint64_t next = *start;
        sums[*activity] += static_cast<Time>(next - std::exchange(at, next));
      }
    }
  }

  const Trace& trace_;
  const SiteKinds& kinds_;
  const Rank& rank_;
  uint32_t thread_;
  BuiltTimeline timeline_;
  const Wait* wait_;
  std::vector<Entered> stack_;
  SiteId previous_;
  Time now_ = 0, stored_until_ = 0;
  ActivityNumbers numbers_;
  std::vector<Overlay> overlays_;
  std::array<TimelinePiece, 256> batch_;
  uint32_t batch_size_ = 0;
};

}  // namespace

[[gnu::flatten]] void Timeline::tally(Interval interval, int sign, ActivityTimes& tally, size_t& hint) const {
  if (interval.length() == 0) return;
  const size_t last = starts.size() - 1;
  const auto piece_near = [&](size_t guess, Time time) {
    return std::max<size_t>(1, gallop(last + 1, guess, [&](size_t at) { return starts[at] > time; })) - 1;
  };
  // It mostly begins a few pieces after the last one ended.
  constexpr size_t few = 8;
  size_t piece = hint;
  if (piece + few <= last && starts[piece] <= interval.begin && starts[piece + few] > interval.begin)
    for (auto next = starts.cursor(piece + 1); static_cast<Time>(*next) <= interval.begin; ++next) ++piece;
  else
    piece = piece_near(hint, interval.begin);
  Time at = interval.begin;
  const auto walk_to = [&](size_t end) {
    const uint32_t* const ids = known.data();
    auto start = starts.cursor(piece + 1);
    for (auto activity = activities.cursor(piece); piece < end; ++piece, ++start, ++activity) {
      const auto next = static_cast<Time>(*start);
      if (next > interval.end) break;
      tally.add(ids[*activity], sign * (next - std::exchange(at, next)));
    }
  };
  if (piece + stride <= last && starts[piece + stride] <= interval.end) [[unlikely]] {
    const size_t from = piece / stride + 1, to = piece_near(piece + stride, interval.end) / stride;
    if (from < to) {
      walk_to(from * stride);
      for (size_t i = 0; i < known.size(); ++i)
        tally.add(known[i], sign * (totals[to * known.size() + i] - totals[from * known.size() + i]));
      at = starts[piece = to * stride];
    }
  }
  walk_to(last);
  tally.add(known[activities[piece]], sign * (interval.end - at));
  hint = piece;
}

std::optional<size_t> Timeline::piece_at(Time time) const {
  const auto after = std::ranges::upper_bound(starts, time);
  return after == starts.begin() ? std::nullopt : std::optional<size_t>(after - starts.begin() - 1);
}

std::span<const Sample> Timeline::samples_in(Interval interval) const {
  size_t hint = 0;
  return samples_in(interval, hint);
}

std::span<const Sample> Timeline::search_samples(Interval interval, size_t& hint) const {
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
  ActivityNumbers numbers;
  for (size_t id = 0; id < threads.size(); ++id) {
    Timeline& timeline = threads[id];
    timeline.waits = built[id].waits;
    timeline.samples =
        std::ranges::equal_range(trace.ranks[timeline.rank].samples, timeline.thread, {}, &Sample::thread);
    timeline.starts = Narrow<Time>(std::move(built[id].starts));
    timeline.activities = Narrow<uint32_t>(std::move(built[id].activities));
    timeline.stride = built[id].stride;
    timeline.totals = std::move(built[id].totals);
    for (const Activity& activity : built[id].known) {
      timeline.known.push_back(numbers.of(activity));
      if (activity.kind == Kind::waiting) waiting = timeline.known.back();
    }
  }
  activities = numbers.all();
}

}  // namespace rankscope
