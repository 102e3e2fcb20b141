#include "engine/tiles/scene.hpp"

#include "base/gallop.hpp"
#include "base/parallel.hpp"

namespace rankscope {
namespace {

/// Where a row would lie if all were evenly spread. Over thousands of ranks, cache misses are the cost.
size_t guess(size_t rows, int64_t place, int64_t whole) {
  return static_cast<size_t>(
      static_cast<double>(rows) *
      std::clamp(static_cast<double>(place) / static_cast<double>(whole + 1), 0.0, 1.0));
}

Category category_of(const Function& function) {
  const FunctionClass kind = function.kind;
  if (is_runtime(function.construct) || function.role >= DeviceRole::synchronise) return Category::waiting;
  if (function.role == DeviceRole::copy || is_device_runtime(function.role)) return Category::other_mpi;
  if (kind == FunctionClass::user) return Category::compute;
  if (kind == FunctionClass::point_to_point || kind == FunctionClass::completion)
    return Category::point_to_point;
  return kind == FunctionClass::collective ? Category::collective : Category::other_mpi;
}

}  // namespace

Scene::Scene(const Engine& engine) : trace(engine.trace) {
  for (const Site& site : trace.sites) categories_.push_back(category_of(trace.functions[site.function]));
  const auto& waits = engine.get<Waits>();
  ranks_ = map_in_parallel(trace.ranks.size(), [&](size_t rank) {
    return prepare(trace.ranks[rank], waits.of(static_cast<int>(rank)));
  });
}

Scene::Prepared Scene::prepare(const Rank& rank, std::span<const Wait> waits) const {
  Prepared prepared{waits};
  for (const Thread& thread : rank.threads)
    prepared.uses_mpi.push_back(std::ranges::any_of(rank.calls_of(thread), [&](const Call& call) {
      // gloo's own threads do nothing between their calls, and one that only launches may do nothing either.
      const Function& function = trace.function_of(call.site);
      if (function.role == DeviceRole::runtime || function.role == DeviceRole::launch) return false;
      return categories_[call.site] != Category::compute &&
             (function.role != DeviceRole::communication || function.kind == FunctionClass::completion);
    }));
  if (std::ranges::all_of(rank.calls, [](const Call& call) { return call.depth == 0; })) return prepared;
  std::vector<CallId> stack;
  for (const Call& call : rank.calls) {
    stack.resize(call.depth);
    prepared.parents.push_back(stack.empty() ? CallId() : stack.back());
    stack.push_back(call.id);
  }
  return prepared;
}

Interval Scene::life_of(ThreadRef ref) const {
  const Rank& rank = trace.ranks[ref.rank];
  const auto calls = rank.calls_of(rank.threads[ref.thread]);
  if (calls.empty()) return {};
  CallId last = calls.back().id;
  while (rank.calls[last].depth > 0) last = ranks_[ref.rank].parents[last];
  const bool was_stopped = rank.ending != Ending::finished && !rank.threads[ref.thread].ended;
  return {calls.front().enter, std::max(rank.calls[last].leave, was_stopped ? rank.last_seen : 0)};
}

std::span<const Wait> Scene::waits_from(int rank, CallId call) const {
  const std::span<const Wait> waits = ranks_[rank].waits;
  const size_t hint = guess(waits.size(), call, std::ssize(trace.ranks[rank].calls));
  return waits.subspan(gallop(waits.size(), hint, [&](size_t i) { return waits[i].call >= call; }));
}

Scene::Window Scene::calls_in(ThreadRef ref, Interval window) const {
  const Rank& rank = trace.ranks[ref.rank];
  const auto calls = rank.calls_of(rank.threads[ref.thread]);
  const auto entered_from = [&](Time time, size_t hint) {
    return calls.begin() + gallop(calls.size(), hint, [&](size_t i) { return calls[i].enter >= time; });
  };
  const auto first = entered_from(window.begin, guess(calls.size(), window.begin, trace.duration));
  Window found{{}, {first, std::max(first, entered_from(window.end, first - calls.begin()))}};
  for (CallId id = first == calls.begin() ? CallId() : first[-1].id; id.exists();
       id = rank.calls[id].depth > 0 ? ranks_[ref.rank].parents[id] : CallId())
    if (rank.calls[id].leave > window.begin) found.enclosing.push_back(id);
  std::ranges::reverse(found.enclosing);
  return found;
}

Scene::Spot Scene::spot_at(ThreadRef ref, Time time, size_t& hint) const {
  const Rank& rank = trace.ranks[ref.rank];
  const auto calls = rank.calls_of(rank.threads[ref.thread]);
  hint = gallop(calls.size(), hint == SIZE_MAX ? guess(calls.size(), time, trace.duration) : hint,
                [&](size_t i) { return calls[i].enter > time; });
  Spot spot{{}, {0, hint < calls.size() ? calls[hint].enter : trace.duration}};
  for (CallId id = hint > 0 ? calls[hint - 1].id : CallId(); id.exists(); id = parent_of(ref.rank, id)) {
    const Call& call = rank.calls[id];
    if (call.leave > time) return {id, spot.stretch.within({call.enter, call.leave})};
    spot.stretch.begin = call.leave;
  }
  return spot;
}

std::shared_ptr<const ChosenCalls> Scene::chosen(const Filter& filter) const {
  if (!filter.is_set()) return all_;
  return filtered_.get({filter.sites,
                        {filter.communicator, filter.tag, filter.min_bytes, filter.max_bytes,
                         filter.min_duration, filter.max_duration}},
                       [&] { return std::make_shared<ChosenCalls>(trace, filter); });
}

}  // namespace rankscope
