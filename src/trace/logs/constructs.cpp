#include "trace/logs/constructs.hpp"

namespace rankscope {
namespace {

using logs::Span;

/// Stand for the first and the last moment of the main thread, which are known only once that is built.
constexpr Time rank_begin = INT64_MIN, rank_end = Span::unended - 1;

const logs::Fork* find_fork(const logs::ConstructStream& master, uint64_t number) {
  const auto found = std::ranges::lower_bound(master.forks, number, {}, &logs::Fork::number);
  return found != master.forks.end() && found->number == number ? &*found : nullptr;
}

const logs::RegionRun* find_run(const logs::ConstructStream& master, uint64_t number) {
  const auto after = std::ranges::upper_bound(master.runs, number, {}, &logs::RegionRun::first);
  return after != master.runs.begin() && number - after[-1].first < after[-1].count ? &after[-1] : nullptr;
}

/// A member learns only from the next region that the last was folded, so the last of a run is still in full.
logs::FoldedShares fold(const Trace& trace, std::vector<Span>& spans, const logs::Membership& share) {
  logs::FoldedShares folded{share.master, share.number, share.site, 1};
  if (share.barrier) folded.work = spans[share.first_span].interval.length();
  for (size_t index = share.first_span; index < share.end_span; ++index) {
    Span& span = spans[index];
    if (share.barrier && index != share.barrier && is_runtime(trace.function_of(span.site).construct))
      folded.inner_waits +=
          span.interval.within({INT64_MIN / 2, spans[*share.barrier].interval.begin}).length();
    span.site = {};
  }
  return folded;
}

}  // namespace

Constructs::Constructs(const Trace& trace, const logs::Process& process, const ProcessNames& names,
                       std::span<const ThreadStreams> threads, Progress& progress)
    : trace_(trace),
      process_(process),
      names_(names),
      threads_(threads),
      streams_(threads.size()),
      last_seen_(last_seen(process, names.scale)) {
  std::optional<MappedFile> log;
  for (uint32_t thread = 0; thread < threads.size(); ++thread)
    if (const auto id = threads[thread].constructs; id && *id != 0 && names.code.idle.exists()) {
      if (!log) log.emplace(process.log.file);
      streams_[thread] = logs::read_constructs(trace, process, log->bytes(), *id, names, progress);
      numbers_[*id] = thread;
    }
  for (Stream& stream : streams_) join_teams(stream);
  for (Stream& stream : streams_)
    if (stream.id != 0) add_idleness(stream, &stream == streams_.data());
  find_joined_threads();
  add_releases();
}

const logs::ConstructStream* Constructs::stream_named(uint32_t id) const {
  const auto found = numbers_.find(id);
  return found != numbers_.end() ? &streams_[found->second] : nullptr;
}

/// Only the master knows when a region began and ended.
void Constructs::join_teams(Stream& member) const {
  for (const logs::Membership& share : member.memberships) {
    const Stream* master = stream_named(share.master);
    const logs::Fork* fork = master != nullptr ? find_fork(*master, share.number) : nullptr;
    if (fork == nullptr && master != nullptr && find_run(*master, share.number) != nullptr) {
      member.folded_shares.push_back(fold(trace_, member.spans, share));
      continue;
    }
    Span& own = member.spans[share.first_span];
    own.releaser = share.master;
    own.released = fork != nullptr ? fork->interval.begin : own.interval.begin;
    if (fork == nullptr) continue;
    Interval& last = share.barrier ? member.spans[*share.barrier].interval : own.interval;
    last.end = std::max(last.begin, std::min(last.end, fork->interval.end));
  }
  std::map<std::tuple<uint32_t, const logs::RegionRun*, size_t>, logs::FoldedShares> sums;
  for (const logs::FoldedShares& shares : member.folded_shares) {
    const Stream* master = stream_named(shares.master);
    const logs::RegionRun* run = master != nullptr ? find_run(*master, shares.number) : nullptr;
    if (run == nullptr) continue;
    const size_t part =
        std::ranges::find(run->parts, shares.site, &logs::RegionRun::Part::site) - run->parts.begin();
    if (part == run->parts.size()) continue;
    logs::FoldedShares& sum = sums[{shares.master, run, part}];
    sum = {shares.master,
           run->first + part,
           shares.site,
           sum.count + shares.count,
           sum.since_fork + shares.since_fork,
           sum.work + shares.work,
           sum.inner_waits + shares.inner_waits};
  }
  for (const auto& [key, sum] : sums) {
    const Interval whole = std::get<1>(key)->parts[std::get<2>(key)].interval;
    const size_t share = add_folded_shares(member.spans, names_.code.regions.at(sum.site), sum,
                                           whole.begin + sum.since_fork, whole.end);
    member.spans[share].releaser = sum.master;
    member.spans[share].released = whole.begin;
  }
  std::erase_if(member.spans, [](const Span& span) { return !span.site.exists(); });
}

/// Any thread but the main one is idle before its start, between its shares, and after its end.
void Constructs::add_idleness(Stream& stream, bool is_main) const {
  const logs::Definitions& about = process_.definitions;
  if (about.exit_ticks) stream.life.end = std::min(stream.life.end, last_seen_);
  std::vector<Span>& spans = stream.spans;
  for (Span& span : spans)
    if (span.interval.end == Span::unended)
      span.interval.end = std::max(span.interval.begin, stream.life.end);
  if (is_main) {
    if (about.main_stream) return;
    const Time begin = std::min(stream.life.begin, names_.scale.time(about.readings.front().ticks));
    spans.insert(spans.begin(), {{begin, begin}, names_.code.program_start});
    if (about.exit_ticks) spans.push_back({{last_seen_, last_seen_}, names_.code.program_end});
    return;
  }
  if (stream.memberships.empty()) {
    Span before = stream.creation;
    before.interval = {rank_begin, stream.life.begin};
    before.site = names_.code.idle;
    spans.insert(spans.begin(), before);
    if (stream.life.end != Span::unended) spans.push_back({{stream.life.end, rank_end}, names_.code.idle});
    return;
  }
  std::ranges::stable_sort(spans, {}, [](const Span& span) { return span.interval.begin; });
  Time busy_until = rank_begin;
  for (size_t index = 0, count = spans.size(); index < count; ++index) {
    const Span span = spans[index];
    if (span.releaser != 0 && trace_.function_of(span.site).construct == Construct::share) {
      spans[index].releaser = 0;
      spans.push_back({.interval = {std::min(busy_until, span.interval.begin), span.interval.begin},
                       .site = names_.code.idle,
                       .releaser = span.releaser,
                       .released = span.released,
                       .count = span.count});
    }
    busy_until = std::max(busy_until, span.interval.end);
  }
  if (busy_until != Span::unended && busy_until != rank_begin)
    spans.push_back({{busy_until, rank_end}, names_.code.idle});
}

/// A handle serves a new thread once the last one has been joined.
void Constructs::find_joined_threads() {
  std::map<std::pair<uint64_t, Time>, const Stream*> by_handle;
  for (const Stream& stream : streams_)
    if (stream.id != 0) by_handle[{stream.handle, stream.life.begin}] = &stream;
  for (Stream& stream : streams_)
    for (Span& span : stream.spans) {
      if (span.object == 0 || trace_.function_of(span.site).construct != Construct::join) continue;
      const auto after = by_handle.upper_bound({span.object, span.interval.end});
      if (after == by_handle.begin()) continue;
      const auto found = std::prev(after);
      if (found->first.first != span.object) continue;
      span.releaser = found->second->id;
      span.released = found->second->life.end;
    }
}

/// A thread that releases another writes nothing itself.
void Constructs::add_releases() {
  std::vector<std::vector<Span>> releases(streams_.size());
  for (const Stream& stream : streams_)
    for (const Span& span : stream.spans)
      if (span.release_site.exists() && numbers_.contains(span.releaser))
        releases[numbers_.at(span.releaser)].push_back({{span.released, span.released}, span.release_site});
  for (size_t thread = 0; thread < streams_.size(); ++thread) {
    std::vector<Span>& spans = streams_[thread].spans;
    const auto time_of = [](const Span& span) { return span.interval.begin; };
    std::ranges::stable_sort(releases[thread], {}, time_of);
    std::ranges::unique_copy(releases[thread], std::back_inserter(spans), {}, time_of);
    // Of those that begin together, an empty call comes first, and then the outermost.
    std::ranges::stable_sort(spans, {}, [&](const Span& span) {
      const bool is_call = is_runtime(trace_.function_of(span.site).construct);
      return std::tuple(span.interval.begin, span.interval.end > span.interval.begin, is_call,
                        is_call ? 0 : ~span.interval.end);
    });
  }
}

void Constructs::begin_thread(RankBuilder& builder) {
  const Stream& stream = streams_[builder.rank().threads.size() - 1];
  left_ = stream.spans;
  region_ends_.clear();
  due_ = left_.empty() ? INT64_MAX : INT64_MIN;
  Thread& thread = builder.rank().threads.back();
  thread.ended = thread.ended || stream.cpu_time.has_value();
  if (const auto told = process_.definitions.cpu_times.find(stream.id);
      told != process_.definitions.cpu_times.end())
    thread.descheduled =
        seconds(told->second.descheduled) / seconds(1 + told->second.descheduled + told->second.running);
}

/// A call of a runtime holds nothing, so it ends at the latest when the thread calls MPI.
void Constructs::add_span(RankBuilder& builder, const Span& span, Time until) {
  const Rank& rank = builder.rank();
  Interval interval = span.interval;
  const bool is_region = !is_runtime(trace_.function_of(span.site).construct);
  if (!is_region && interval.end == Span::unended && until != INT64_MAX) return;
  if (interval.begin == rank_begin)
    interval.begin = std::min({interval.end, until, rank.calls.empty() ? interval.end : rank.calls[0].enter});
  if (interval.end == rank_end) {
    const CallSpan main = rank.main_calls();
    const auto outermost = std::ranges::find(main.rbegin(), main.rend(), 0, &Call::depth);
    interval.end =
        process_.definitions.exit_ticks && outermost != main.rend() ? outermost->leave : last_seen_;
  }
  const CallId call = builder.enter(interval.begin, span.site);
  if (span.count > 0) builder.repeat(call, span.count);
  if (span.is_arrival) links_.arrivals.push_back({span.object, call});
  if (numbers_.contains(span.releaser))
    links_.handovers.push_back({call, numbers_.at(span.releaser), span.released});
  if (is_region || interval.end == Span::unended)
    region_ends_.push_back(interval.end);
  else
    builder.leave(std::min(interval.end, until));
}

void Constructs::add_due(RankBuilder& builder, Time time) {
  for (;;) {
    const Time next = left_.empty() ? INT64_MAX : left_.front().interval.begin;
    const Time end = region_ends_.empty() ? INT64_MAX : region_ends_.back();
    due_ = std::min(next, end);
    if (due_ > time || due_ == INT64_MAX || builder.depth() > RankBuilder::deepest / 2) return;
    if (end <= next) {
      builder.leave(end);
      region_ends_.pop_back();
    } else {
      // Nothing happens within a call that never returned.
      const bool is_in_call =
          builder.depth() > 0 && is_runtime(trace_.construct_of(builder.rank().calls[builder.current()]));
      if (!is_in_call) add_span(builder, left_.front(), time);
      left_ = left_.subspan(1);
    }
  }
}

void Constructs::end_thread(RankBuilder& builder, bool is_in_mpi) {
  if (!is_in_mpi) add_due(builder, INT64_MAX);
}

/// A thread works if it is in a team, meets others at a barrier or calls MPI; or if the threads that run its
/// function use a fair part of a core between their waits. That leaves out those that only sleep, listen or
/// log.
std::vector<bool> Constructs::find_working() const {
  std::vector<bool> works(streams_.size());
  std::vector<Time> used(streams_.size());
  std::map<uint64_t, Time> by_routine;
  for (size_t thread = 1; thread < streams_.size(); ++thread) {
    const Stream& stream = streams_[thread];
    if (stream.id == 0) continue;
    const Interval life = stream.life.within({INT64_MIN, last_seen_});
    Time awake = life.length();
    for (const Span& span : stream.spans)
      if (is_runtime(trace_.function_of(span.site).construct)) awake -= span.interval.within(life).length();
    const auto told = process_.definitions.cpu_times.find(stream.id);
    used[thread] = std::min(
        awake,
        stream.cpu_time.value_or(told != process_.definitions.cpu_times.end() ? told->second.running : 0));
    by_routine[stream.routine] += used[thread] = used[thread] > life.length() / 100 ? used[thread] : 0;
    const auto calls = threads_[thread].calls;
    works[thread] = !stream.memberships.empty() || std::ranges::any_of(stream.spans, &Span::is_arrival) ||
                    (calls && process_.log.streams.at(*calls).calls > 0);
  }
  const Time run = last_seen_ - names_.scale.time(process_.definitions.readings.front().ticks);
  for (size_t thread = 1; thread < streams_.size(); ++thread)
    if (used[thread] > 0 && by_routine[streams_[thread].routine] > run / 20) works[thread] = true;
  return works;
}

void Constructs::add_needs(Rank& rank) const {
  std::map<uint64_t, uint32_t> by_id;
  for (const auto& [stream, thread] : numbers_)
    if (const auto id = process_.definitions.thread_ids.find(stream);
        id != process_.definitions.thread_ids.end())
      by_id[id->second] = thread;
  // By the last barrier of each region that is under way: who is in it, and the barrier in which each waits.
  std::map<uint64_t, std::vector<std::pair<uint32_t, uint64_t>>> teams;
  std::vector<const Span*> last(streams_.size());
  for (uint32_t thread = 0; thread < streams_.size(); ++thread) {
    const Stream& stream = streams_[thread];
    for (const Span& span : stream.spans)
      if (span.interval.end == Span::unended && is_runtime(trace_.function_of(span.site).construct))
        last[thread] = &span;
    const uint64_t barrier = last[thread] != nullptr ? last[thread]->object : 0;
    for (const logs::Fork& fork : stream.forks)
      if (fork.interval.end == Span::unended)
        teams[logs::barrier_of(stream.id, fork.number, true)].emplace_back(thread, barrier);
    if (!stream.memberships.empty())
      teams[logs::barrier_of(stream.memberships.back().master, stream.memberships.back().number, true)]
          .emplace_back(thread, barrier);
  }
  for (uint32_t thread = 0; thread < streams_.size(); ++thread) {
    if (last[thread] == nullptr) continue;
    const Span& span = *last[thread];
    std::vector<uint32_t>& needs = rank.threads[thread].needs;
    const auto holder = process_.definitions.holders.find(streams_[thread].id);
    if (span.is_arrival) {
      for (const auto& [member, barrier] : teams[span.object | 1])
        if (barrier != span.object) needs.push_back(member);
    } else if (numbers_.contains(span.releaser)) {
      needs.push_back(numbers_.at(span.releaser));
    } else if (trace_.function_of(span.site).construct == Construct::lock &&
               holder != process_.definitions.holders.end() && by_id.contains(holder->second)) {
      needs.push_back(by_id.at(holder->second));
    }
  }
}

void Constructs::link(Rank& rank) {
  if (numbers_.empty()) return;
  link_threads(trace_, names_.rank, rank, std::move(links_));
  assign_seats(trace_, rank, find_working());
  add_needs(rank);
}

}  // namespace rankscope
