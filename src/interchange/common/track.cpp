#include "interchange/common/track.hpp"

#include <limits>

#include "base/error.hpp"

namespace rankscope {
namespace {

void check_depth(size_t depth, const Track& track) {
  if (depth >= RankBuilder::deepest)
    throw Error("calls on rank {} nest more than {} deep, which is the limit", track.rank,
                RankBuilder::deepest);
}

/// Adds a slice for each begin, in order and with its depth.
void pair_marks(Track& track, Time last_seen, Tally& skipped, Tally& mended) {
  if (!std::ranges::is_sorted(track.marks, {}, &Mark::time))
    std::ranges::stable_sort(track.marks, {}, &Mark::time);
  struct Open {
    size_t slice;
    uint32_t key;
  };
  std::vector<Open> stack;
  for (const Mark& mark : track.marks) {
    if (mark.site.exists()) {
      check_depth(stack.size(), track);
      track.slices.push_back({mark.time, last_seen, mark.site, static_cast<uint16_t>(stack.size())});
      stack.push_back({track.slices.size() - 1, mark.key});
      continue;
    }
    const auto match = std::ranges::find(stack.rbegin(), stack.rend(), mark.key, &Open::key);
    if (match == stack.rend()) {
      skipped.add("ends of calls that never began");
      continue;
    }
    for (auto inner = match - stack.rbegin(); inner >= 0; --inner, stack.pop_back()) {
      track.slices[stack.back().slice].leave = mark.time;
      if (inner > 0) mended.add("calls without an end, which end with their caller");
    }
  }
  for (const Open& open : stack) track.slices[open.slice].flags = Call::open;
  track.marks = {};
}

struct CallTree {
  Column<Call> calls;
  std::vector<Time> ends;  ///< of the calls under way

  /// False if the slice neither nests in the calls under way nor follows them.
  bool take(Call slice) {
    constexpr Time rounding = 1000;  // many tools round a start and a length to microseconds apart
    while (!ends.empty() && ends.back() <= slice.enter) ends.pop_back();
    while (!ends.empty() && slice.leave > ends.back()) {
      const Time inside = ends.back() - slice.enter;
      const Time outside = slice.leave - ends.back();
      if (std::min(inside, outside) > rounding) return false;
      if (outside <= inside) {
        slice.leave = ends.back();
      } else {
        slice.enter = ends.back();
        ends.pop_back();
      }
    }
    slice.depth = static_cast<uint16_t>(ends.size());
    ends.push_back(slice.leave);
    calls.push_back(slice);
    return true;
  }
};

std::vector<CallTree> sort_into_trees(Track& track, Tally& skipped, Tally& mended) {
  constexpr size_t most_trees = 256;
  sort_slices(track.slices);
  std::vector<CallTree> trees(1);
  for (const Call& slice : track.slices) {
    size_t tree = 0;
    for (; tree < most_trees; ++tree) {
      if (tree == trees.size()) trees.emplace_back();
      if (trees[tree].take(slice)) break;
    }
    if (tree == most_trees) {
      skipped.add(fmt::format("slices that overlap more than {} others", most_trees));
      continue;
    }
    check_depth(trees[tree].ends.size() - 1, track);
    if (tree > 0 && !track.may_overlap)
      mended.add("slices that overlap without nesting, which get threads of their own");
  }
  track.slices = {};
  return trees;
}

void add_calls(const Column<Call>& calls, const ThreadsToBuild& into, bool idles, Tally& mended) {
  RankBuilder& builder = into.builder;
  Time idle_since = into.first_seen;
  std::vector<Time> ends;
  const auto leave_until = [&](size_t depth) {
    for (; ends.size() > depth; ends.pop_back()) builder.leave(ends.back());
  };
  for (const Call& call : calls) {
    leave_until(call.depth);
    if (idles && call.depth == 0) {
      builder.enter(std::exchange(idle_since, call.leave), into.idle);
      builder.leave(call.enter);
    }
    const CallId id = builder.enter(call.enter, call.site);
    if (call.id.exists()) into.placed[call.id] = id;
    if (call.flags != 0) builder.rank().calls.add_flags(id, call.flags);
    ends.push_back(call.leave);
    if (call.is(Call::open)) mended.add("calls without an end, which stay open until the trace ends");
  }
  leave_until(0);
}

}  // namespace

Interval Track::extent() const {
  Interval all{std::numeric_limits<Time>::max(), std::numeric_limits<Time>::min()};
  const auto add = [&](Time begin, Time end) { all = {std::min(all.begin, begin), std::max(all.end, end)}; };
  for (const Mark& mark : marks) add(mark.time, mark.time);
  for (const Call& slice : slices) add(slice.enter, slice.leave);
  for (const Reading& reading : readings) add(reading.time, reading.time);
  return all;
}

void Track::shift(Time by) {
  for (Mark& mark : marks) mark.time += by;
  for (Reading& reading : readings) reading.time += by;
  for (Call& slice : slices) {
    slice.enter += by;
    slice.leave += by;
  }
}

void sort_slices(Column<Call>& slices) {
  // The longer of two slices that begin together holds the other, unless that takes no time.
  const auto comes_first = [](const Call& a, const Call& b) {
    if (a.enter != b.enter) return a.enter < b.enter;
    return std::pair(a.leave > a.enter, -a.leave) < std::pair(b.leave > b.enter, -b.leave);
  };
  if (!std::is_sorted(slices.begin(), slices.end(), comes_first))
    std::stable_sort(slices.begin(), slices.end(), comes_first);
}

void build_threads(Track& track, const ThreadsToBuild& into, Tally& skipped, Tally& mended) {
  RankBuilder& builder = into.builder;
  const Time last_seen = into.last_seen;
  Rank& rank = builder.rank();
  const bool only_marks = track.slices.empty();
  pair_marks(track, last_seen, skipped, mended);
  std::vector<CallTree> trees;
  if (only_marks)
    trees.push_back({std::move(track.slices)});
  else
    trees = sort_into_trees(track, skipped, mended);

  track.first_thread = rank.threads.size();
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    builder.begin_thread(tree == 0 ? track.name : fmt::format("{} ({})", track.name, tree + 1));
    rank.threads.back().is_device = track.is_device;
    add_calls(trees[tree].calls, into, track.is_device && into.idle.exists(), mended);
    builder.end_thread(last_seen);
  }
  track.end_thread = rank.threads.size();

  std::ranges::stable_sort(track.readings, {}, &Reading::time);
  for (Reading reading : track.readings) {
    reading.thread = track.first_thread;
    rank.readings.push_back(reading);
  }
  track.readings = {};
}

}  // namespace rankscope
