// Profile: the host's threads. PyTorch records no call for the time in which one thread waits for another.
#include "interchange/chrome/pytorch.hpp"
#include "trace/model/devices.hpp"

namespace rankscope::chrome {
namespace {

class Origins {
 public:
  Origins(const Draft& draft, const std::vector<Origin>& origins) : trace_(draft.trace), origins_(origins) {}

  Origin of(const Call& slice) const {
    const FunctionId function = trace_.sites[slice.site].function;
    return function < origins_.size() ? origins_[function] : Origin::other;
  }
  const std::string& name(const Call& slice) const { return trace_.function_of(slice.site).name; }

 private:
  const Trace& trace_;
  const std::vector<Origin>& origins_;
};

/// A range begins within the Python frames that open it, and ends within those that close it. It loses its
/// time in them, so that all nest.
void fit_ranges_between_frames(Track& track, const Origins& origins) {
  const auto is_frame = [&](const Call& slice) { return origins.of(slice) == Origin::python; };
  if (std::ranges::none_of(track.slices, is_frame)) return;
  sort_slices(track.slices);
  std::vector<Call*> frames, ranges;  // that are under way
  const auto end_before = [](std::vector<Call*>& open, Time time) {
    std::erase_if(open, [&](const Call* slice) { return slice->leave <= time; });
  };
  for (Call& slice : track.slices) {
    end_before(ranges, slice.enter);
    while (!frames.empty() && frames.back()->leave <= slice.enter) frames.pop_back();
    if (is_frame(slice)) {
      for (Call* range : ranges)
        if (range->enter <= slice.enter && range->leave < slice.leave) range->leave = slice.enter;
      frames.push_back(std::addressof(slice));
    } else if (origins.of(slice) == Origin::annotation || origins.name(slice) == step_name) {
      for (auto frame = frames.rbegin(); frame != frames.rend() && (*frame)->leave < slice.leave; ++frame)
        slice.enter = (*frame)->leave;
      ranges.push_back(std::addressof(slice));
    }
  }
}

/// Does the one thread run only while the other does next to nothing? That may take the nodes for tensors on
/// the CPU.
bool take_turns(const Track& main, Track& other) {
  sort_slices(other.slices);
  std::vector<Interval> busy;
  for (const Call& slice : other.slices)
    if (busy.empty() || slice.enter >= busy.back().end) busy.push_back({slice.enter, slice.leave});
  auto next = busy.begin();
  const auto is_within = [&](Time time) {
    if (next == busy.end() || time >= next->end || (next != busy.begin() && time < next[-1].end))
      next = std::ranges::upper_bound(busy, time, {}, &Interval::end);
    return next != busy.end() && next->begin < time;
  };
  Time together = 0, all = 0;
  for (const Interval interval : busy) all += interval.length();
  for (const Call& slice : main.slices)
    if (is_within(slice.enter) || is_within(slice.leave)) together += slice.leave - slice.enter + 1;
  return together <= all / 10;
}

/// A time in which a thread enters and leaves nothing, and is in no operator.
struct Lull {
  Interval interval;
  Time last_operator = 0;  ///< when the latest began
  bool is_in_python = false;
};

std::vector<Lull> lulls_of(Track& track, const Origins& origins) {
  sort_slices(track.slices);
  std::vector<Lull> lulls;
  std::vector<const Call*> stack;
  Time now = track.slices.empty() ? 0 : track.slices[0].enter, last_operator = now;
  const auto advance = [&](Time until) {
    const Origin origin = stack.empty() ? Origin::annotation : origins.of(*stack.back());
    const std::string_view name = stack.empty() ? std::string_view() : origins.name(*stack.back());
    const bool may_wait =
        origin == Origin::annotation || name == step_name ||
        (origin == Origin::python ? name.starts_with("<built-in") : name.ends_with("wait_tensor"));
    if (until > now && may_wait) lulls.push_back({{now, until}, last_operator, origin == Origin::python});
    now = std::max(now, until);
  };
  const auto leave_until = [&](Time time) {
    for (; !stack.empty() && stack.back()->leave <= time; stack.pop_back()) advance(stack.back()->leave);
  };
  for (const Call& slice : track.slices) {
    leave_until(slice.enter);
    advance(slice.enter);
    if (origins.of(slice) == Origin::operation) last_operator = slice.enter;
    stack.push_back(std::addressof(slice));
  }
  leave_until(INT64_MAX);
  lulls.push_back({{now, INT64_MAX}, last_operator});
  return lulls;
}

/// The part of a lull in which the thread waited for the operation: the longest one that ends as the
/// operation does. If the thread has run no operator since the launch, it has waited in any case, if only for
/// no time.
std::optional<Interval> take_wait(std::vector<Lull>& lulls, Time launched, Time ended) {
  const auto end_of = [](const Lull& lull) { return lull.interval.end; };
  const auto first = std::ranges::upper_bound(lulls, launched, {}, end_of);
  Lull* best = nullptr;
  const auto waited = [&](const Lull& lull) { return lull.interval.within({launched, ended}).length(); };
  for (auto lull = first; lull != lulls.end() && lull->interval.begin < ended; ++lull) {
    const bool is_prompt =
        lull->interval.end != INT64_MAX && 2 * std::abs(lull->interval.end - ended) < waited(*lull);
    const bool blocks = lull->last_operator < launched && lull->interval.end >= ended && !lull->is_in_python;
    if ((is_prompt || blocks) && (best == nullptr || waited(*lull) > waited(*best))) best = &*lull;
  }
  if (best == nullptr) {
    const auto next = std::ranges::upper_bound(lulls, std::max(launched, ended), {}, end_of);
    if (next == lulls.end() || next->last_operator >= launched) return std::nullopt;
    const Time moment = next->interval.begin = std::max({next->interval.begin, launched, ended});
    return Interval{moment, moment};
  }
  const Interval wait = best->interval.within({launched, ended});
  best->interval.begin = wait.end;
  return wait;
}

bool is_message(std::string_view name) {
  return name.find("send") != std::string_view::npos || name.find("recv") != std::string_view::npos;
}

}  // namespace

void Profile::arrange(Draft& draft, Track& main, const std::vector<Origin>& origins) {
  fit_ranges_between_frames(main, Origins(draft, origins));
  // The thread that calls backward() sleeps while autograd's works, so that is as good as a call.
  for (Track* other : backward_) {
    if (other == &main) continue;
    fit_ranges_between_frames(*other, Origins(draft, origins));
    if (!take_turns(main, *other)) continue;
    draft.merge(main, *other);
    main.may_overlap = true;
    for (OnHost& launch : gloo_launches_)
      if (launch.track == other) launch.track = &main;
  }
  if (!gloo_work_.empty()) find_gloo_waits(draft, origins);
}

void Profile::find_gloo_waits(Draft& draft, const std::vector<Origin>& origins) {
  const auto begin_of = [](const OnHost& one) { return one.interval.begin; };
  std::ranges::stable_sort(gloo_launches_, {}, begin_of);
  std::ranges::stable_sort(gloo_work_, {}, begin_of);
  std::ranges::sort(nccl_times_);
  std::erase_if(gloo_launches_, [&](const OnHost& launch) {
    const auto note = std::ranges::lower_bound(nccl_times_, launch.interval.begin);
    return note != nccl_times_.end() && *note < launch.interval.end;
  });
  std::vector<std::pair<const OnHost*, const OnHost*>> paired;  // the work and its launch
  for (const bool messages : {false, true}) {
    std::array<std::vector<const OnHost*>, 2> sides;
    std::array<std::vector<Time>, 2> times;
    for (const size_t side : {0, 1})
      for (const OnHost& one : side == 0 ? gloo_launches_ : gloo_work_)
        if (is_message(one.exchange.action) == messages) {
          sides[side].push_back(&one);
          times[side].push_back(one.interval.begin);
        }
    for (size_t index = 0; const auto launch : pair_in_order(times[0], times[1]))
      paired.emplace_back(sides[1][index++], launch ? sides[0][*launch] : nullptr);
  }
  std::ranges::stable_sort(paired, {}, [](const auto& pair) { return pair.first->interval.end; });
  std::map<Track*, std::vector<Lull>> lulls;
  for (const auto& [work, launch] : paired) {
    GlooOp& op = gloo_ops_.emplace_back(GlooOp{work->exchange});
    if (launch == nullptr) continue;
    op.launch = launch->exchange.mark;
    op.exchange.complete_from(launch->exchange);
    const auto [own, is_new] = lulls.try_emplace(launch->track);
    if (is_new) own->second = lulls_of(*launch->track, Origins(draft, origins));
    if (const auto wait = take_wait(own->second, launch->interval.end, work->interval.end))
      op.wait = draft.add_marked(*launch->track, {wait->begin, wait->end, draft.site(gloo_wait_name)});
  }
}

}  // namespace rankscope::chrome
