#include "interchange/common/draft.hpp"

#include <numeric>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/collectives.hpp"
#include "interchange/common/named_collectives.hpp"
#include "trace/link/link.hpp"
#include "trace/model/devices.hpp"
#include "trace/symbols/demangle.hpp"

namespace rankscope {
namespace {

std::vector<CallId> parents_in(const Rank& rank) {
  std::vector<CallId> parents;
  std::vector<CallId> stack;
  for (const Call& call : rank.calls) {
    stack.resize(call.depth);
    parents.push_back(stack.empty() ? CallId() : stack.back());
    stack.push_back(call.id);
  }
  return parents;
}

void store_ops(const std::vector<DraftOp>& ops, Rank& rank) {
  EnvelopeSet envelopes(rank.envelopes);
  for (const DraftOp& op : ops) rank.ops.push_back({op.post, op.done, envelopes.intern(op.envelope)});
  const auto first_from = [&](CallId call) {
    return OpId(std::ranges::lower_bound(rank.ops, call, std::less(), &Op::post) - rank.ops.begin());
  };
  for (Thread& thread : rank.threads) {
    thread.first_op = first_from(thread.first_call);
    thread.end_op = first_from(thread.end_call);
  }
}

bool lacks_operations(const Trace& trace) {
  const auto communicates = [](const Function& function) {
    return function.kind == FunctionClass::point_to_point || function.kind == FunctionClass::collective;
  };
  return std::ranges::any_of(trace.functions, communicates) &&
         std::ranges::all_of(trace.ranks, [](const Rank& rank) { return rank.ops.empty(); });
}

}  // namespace

bool Draft::can_keep_ranks(int64_t highest, size_t present) {
  constexpr size_t most_absent = 1 << 16;
  return std::cmp_less(highest, std::min(most_ranks, present + most_absent));
}

Draft::Draft(Path path, std::string format) : path_(std::move(path)) {
  trace.format = std::move(format);
  trace.has_gaps = true;  // none of these formats holds every probe, request and constructor
}

SiteId Draft::site(std::string_view function) {
  return catalogue.site(catalogue.function(imported_name(valid_utf8(function))));
}

uint32_t Draft::add_marked(Track& track, Call slice) {
  slice.id = CallId(placed_.size());
  placed_.emplace_back();
  track.slices.push_back(slice);
  return slice.id;
}

void Draft::merge(Track& into, Track& from) {
  for (const Mark& mark : std::exchange(from.marks, {})) into.marks.push_back(mark);
  for (const Call& slice : std::exchange(from.slices, {})) into.slices.push_back(slice);
  for (const Reading& reading : std::exchange(from.readings, {})) into.readings.push_back(reading);
  merged_.emplace_back(&into, &from);
}

void Draft::cut_off(std::string_view place_and_cause) {
  trace.complete = false;
  trace.warnings.push_back(fmt::format("{}; what comes before was read", place_and_cause));
}

Interval Draft::extent() const {
  std::optional<Interval> all;
  for (const Track& track : tracks_) {
    if (track.empty()) continue;
    const Interval own = track.extent();
    all = all ? Interval{std::min(all->begin, own.begin), std::max(all->end, own.end)} : own;
  }
  return all.value_or(Interval());
}

void Draft::build_calls(std::span<Track* const> tracks, size_t rank_count, std::optional<Time> end) {
  if (rank_count == 0) {
    std::vector<std::string> reasons = trace.warnings;
    skipped.warn("left out", reasons);
    throw Error("{}: holds no events{}", path_.string(), reasons.empty() ? "" : "; " + reasons.front());
  }
  if (rank_count > most_ranks)
    throw Error("{}: more than {} ranks, which is the limit", path_.string(), most_ranks);
  constexpr Time year = Time{366} * 24 * 3600 * 1'000'000'000;
  Interval all = extent();
  if (end) all = {0, std::max(all.end, *end)};
  if (all.end - year > all.begin)
    throw Error("{}: its times span more than a year, which is the limit; check their unit", path_.string());

  trace.ranks.resize(rank_count);
  std::vector<int> world(rank_count);
  std::iota(world.begin(), world.end(), 0);
  trace.communicators[0].group = trace.communicators[0].other_group = catalogue.group(world);
  const bool has_streams = links_devices && std::ranges::any_of(tracks, &Track::is_device);
  const SiteId idle = has_streams ? site(idle_stream_name) : SiteId();
  std::vector<Interval> seen(rank_count, {all.end, all.begin});
  for (const Track* track : tracks)
    if (Interval& own = seen[track->rank]; (has_streams || trace.is_excerpt) && !track->empty()) {
      const Interval more = track->extent();
      own = {std::min(own.begin, more.begin), std::max(own.end, more.end)};
    }
  try {
    for (Track* track : tracks) {
      RankBuilder builder(trace, trace.ranks[track->rank]);
      const Interval own = seen[track->rank];
      build_threads(*track, {builder, trace.is_excerpt ? own.end : all.end, idle, own.begin, placed_},
                    skipped, mended);
    }
  } catch (const Error& error) {
    throw Error("{}: {}", path_.string(), error.what());
  }
  for (const auto& [into, from] : std::views::reverse(merged_))
    std::tie(from->rank, from->first_thread, from->end_thread) =
        std::tie(into->rank, into->first_thread, into->end_thread);
  for (const Rank& rank : trace.ranks) parents_.push_back(parents_in(rank));
  ops_.resize(rank_count);
  device_waits.resize(rank_count);
}

CallId Draft::call_on(int rank, const Thread& thread, Time time, CallEnd edge, Filter filter) const {
  const Rank& owner = trace.ranks[rank];
  const auto calls = owner.calls_of(thread);
  auto after = std::ranges::upper_bound(calls, edge == CallEnd::enter ? time : time - 1, {}, &Call::enter);
  // No file means the idleness that was put between its slices.
  if (thread.is_device && after != calls.begin() && function_of(rank, after[-1].id).name == idle_stream_name)
    --after;
  if (after == calls.begin()) return {};
  int instants = 8;  // calls that took no time may lie just before the one that begins at `time`
  for (CallId id = after[-1].id; id.exists();) {
    const Call& call = owner.calls[id];
    if (call.leave >= time && (filter == nullptr || filter(function_of(rank, id).kind))) return id;
    const bool sideways = id > thread.first_call && owner.calls[id - 1].enter == time && instants-- > 0;
    id = sideways ? CallId(id - 1) : parents_[rank][id];
  }
  return {};
}

CallId Draft::call_at(const Track& track, Time time, CallEnd edge, Filter filter) const {
  const Rank& rank = trace.ranks[track.rank];
  CallId latest;
  for (size_t thread = track.first_thread; thread < track.end_thread; ++thread) {
    CallId id = call_on(track.rank, rank.threads[thread], time, edge, filter);
    if (!id.exists())
      id = call_on(track.rank, rank.threads[thread], time,
                   edge == CallEnd::enter ? CallEnd::leave : CallEnd::enter, filter);
    if (id.exists() && (!latest.exists() || rank.calls[id].enter > rank.calls[latest].enter)) latest = id;
  }
  return latest;
}

const Function& Draft::function_of(int rank, CallId call) const {
  return trace.function_of(trace.ranks[rank].calls[call].site);
}

void Draft::add_message(MessageEnd send, MessageEnd receive, Envelope envelope) {
  const auto add = [&](MessageEnd end, OpKind kind, int peer) {
    const std::string& name = function_of(end.rank, end.post).name;
    envelope.kind = kind;
    envelope.peer = peer;
    envelope.flags = end.post == end.done ? 0 : Envelope::nonblocking;
    if (name == "MPI_Ssend" || name == "MPI_Issend") envelope.flags |= Envelope::synchronous;
    if (name == "MPI_Bsend" || name == "MPI_Ibsend") envelope.flags |= Envelope::buffered;
    ops_[end.rank].push_back({end.post, end.done, envelope});
  };
  add(send, OpKind::send, receive.rank);
  add(receive, OpKind::receive, send.rank);
}

void Draft::add_collective(int rank, CallId call, Envelope envelope) {
  const NamedCollective* named = collective_named(function_of(rank, call).name);
  // These formats do not say who the neighbours are.
  envelope.kind = named != nullptr && !named->among_neighbours ? named->kind() : OpKind::other_collective;
  if (function_of(rank, call).name == "MPI_Win_fence") envelope.kind = OpKind::barrier;
  const bool blocks = named == nullptr || !named->nonblocking;
  envelope.flags = blocks ? 0 : Envelope::nonblocking;
  ops_[rank].push_back({call, blocks ? call : CallId(), envelope});
}

Trace Draft::finish(bool starts_late) {
  for (auto& ops : ops_) std::ranges::stable_sort(ops, std::less(), &DraftOp::post);
  settle_collectives(trace, ops_, starts_late, skipped);
  for (size_t number = 0; number < trace.ranks.size(); ++number) {
    Rank& rank = trace.ranks[number];
    store_ops(std::exchange(ops_[number], {}), rank);
    if (!trace.complete) rank.ending = Ending::cut_off;
    if (rank.threads.empty()) rank.ending = Ending::missing;
  }
  std::vector<int> missing;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    if (trace.ranks[rank].ending == Ending::missing) missing.push_back(rank);
  if (!missing.empty() && trace.is_excerpt)
    trace.unseen.push_back(
        {unseen_ranks, missing, "these ranks have no file, so waits for them are not found", true});
  if (trace.lacks(unseen_ranks)) trace.complete = false;
  if (!missing.empty()) {
    trace.complete = false;
    trace.warnings.push_back(fmt::format("there are no records of {}", show_ranks(missing)));
  }
  parents_ = {};
  if (lacks_operations(trace))
    trace.warnings.emplace_back(
        "the trace does not say whom its MPI calls talk to, so no waits can be found");
  if (links_devices) link_devices(trace, device_waits);
  skipped.warn("records were left out", trace.warnings);
  mended.warn("records were mended", trace.warnings);
  link_ranks(trace);
  return std::move(trace);
}

}  // namespace rankscope
