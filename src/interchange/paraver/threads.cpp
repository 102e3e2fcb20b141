#include "interchange/paraver/threads.hpp"

#include "trace/link/threads.hpp"

namespace rankscope::paraver {
namespace {

using Pause = ThreadRecords::Pause;

// Extrae's event types.
constexpr int64_t parallel = 60'000'001, barrier = 60'000'005, named_lock = 60'000'006,
                  unnamed_lock = 60'000'007, end_of_loop = 60'000'016, taskwait = 60'000'022,
                  lock_address = 60'000'032, pthread_call = 61'000'000;

/// A value of another kind ends it.
std::optional<ThreadFunction> begun_by(int64_t type, int64_t value) {
  constexpr int64_t locks = 3, unlocks = 5;
  static const std::map<std::pair<int64_t, int64_t>, ThreadFunction> all = {
      {{barrier, 1}, ThreadFunction::barrier},
      {{end_of_loop, 1}, ThreadFunction::barrier},
      {{taskwait, 1}, ThreadFunction::taskwait},
      {{named_lock, locks}, ThreadFunction::critical},
      {{named_lock, unlocks}, ThreadFunction::end_critical},
      {{unnamed_lock, locks}, ThreadFunction::critical},
      {{unnamed_lock, unlocks}, ThreadFunction::end_critical},
      {{pthread_call, 2}, ThreadFunction::create},
      {{pthread_call, 3}, ThreadFunction::join},
      {{pthread_call, 8}, ThreadFunction::mutex_lock},
      {{pthread_call, 9}, ThreadFunction::mutex_unlock},
      {{pthread_call, 10}, ThreadFunction::cond_signal},
      {{pthread_call, 11}, ThreadFunction::cond_signal},
      {{pthread_call, 12}, ThreadFunction::cond_wait},
      {{pthread_call, 13}, ThreadFunction::thread_barrier}};
  const auto found = all.find({type, value});
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

/// Adds the fork of each of the first thread's regions, and the barrier that ends each share of it.
void add_teams(TaskRecords& task, const Trace& trace) {
  const auto master = task.threads.find(1);
  if (master == task.threads.end()) return;
  const std::vector<Interval>& regions = master->second.regions;
  for (auto& [number, thread] : task.threads) {
    int depth = 0;
    LocationId place(0);
    for (const Mark& mark : thread.track->marks) {
      if (mark.key != parallel_function) continue;
      const bool begins = mark.site.exists();
      depth = std::max(0, depth + (begins ? 1 : -1));
      const auto region = std::ranges::lower_bound(regions, mark.time, {}, &Interval::end);
      if (depth != (begins ? 1 : 0) || region == regions.end() || region->begin > mark.time) continue;
      if (begins) place = trace.sites[mark.site].location;
      if (begins && number == 1)
        thread.pauses.push_back({{region->begin, mark.time}, ThreadFunction::fork, place});
      if (!begins) thread.pauses.push_back({{mark.time, region->end}, ThreadFunction::region_barrier, place});
    }
    std::ranges::stable_sort(thread.pauses, {}, [](const Pause& pause) { return pause.interval.begin; });
  }
}

/// The new calls end at every other mark, and so nest.
void mark_thread(ThreadRecords& thread, bool is_worker, Time end, Draft& draft) {
  const auto site_of = [&](ThreadFunction function, LocationId place) {
    return draft.catalogue.site(draft.catalogue.function(name_of(function)), place);
  };
  const SiteId idle = is_worker ? site_of(ThreadFunction::idle, LocationId(0)) : SiteId();
  Column<Mark> marks;
  Time now = 0;
  const Interval* running = thread.running.begin();
  auto next = thread.pauses.cbegin();
  std::vector<const Pause*> open;
  const Mark* in_mpi = nullptr;
  const auto advance = [&](Time until) {
    for (Time change = now; now < until; now = change) {
      while (running != thread.running.end() && running->end <= now) ++running;
      for (; next != thread.pauses.cend() && next->interval.begin <= now; ++next) open.push_back(&*next);
      while (!open.empty() && open.back()->interval.end <= now) open.pop_back();
      const bool runs = running != thread.running.end() && running->begin <= now;
      change = std::min({until,
                         running == thread.running.end() ? until
                         : runs                          ? running->end
                                                         : running->begin,
                         next == thread.pauses.cend() ? until : next->interval.begin,
                         open.empty() ? until : open.back()->interval.end});
      const SiteId site = open.empty() ? idle : site_of(open.back()->function, open.back()->place);
      if (runs || in_mpi != nullptr || !site.exists()) continue;
      marks.push_back({now, site});
      marks.push_back({change});
    }
  };
  for (const Mark& mark : thread.track->marks) {
    advance(mark.time);
    marks.push_back(mark);
    if (mark.site.exists() && is_mpi(draft.trace.function_of(mark.site).kind)) in_mpi = &mark;
    if (!mark.site.exists() && in_mpi != nullptr && in_mpi->key == mark.key) in_mpi = nullptr;
    if (mark.site.exists() || mark.key != task_function) continue;
    marks.push_back({mark.time, site_of(ThreadFunction::end_task, LocationId(0))});
    marks.push_back({mark.time});
  }
  advance(end);
  thread.track->marks = std::move(marks);
}

/// What ends a wait in a function.
const std::map<std::string, ThreadFunction> enders = {
    {name_of(ThreadFunction::critical), ThreadFunction::end_critical},
    {name_of(ThreadFunction::taskwait), ThreadFunction::end_task},
    {name_of(ThreadFunction::mutex_lock), ThreadFunction::mutex_unlock},
    {name_of(ThreadFunction::cond_wait), ThreadFunction::cond_signal},
    {name_of(ThreadFunction::join), ThreadFunction::idle},
    {name_of(ThreadFunction::idle), ThreadFunction::fork}};

/// The address of the lock that a call takes or gives up, where the trace has it.
uint64_t object_of(const ThreadRecords& thread, const Call& call) {
  const auto after = std::ranges::upper_bound(thread.pauses, call.enter, {},
                                              [](const Pause& pause) { return pause.interval.begin; });
  return after != thread.pauses.begin() && after[-1].interval.end >= call.leave ? after[-1].object : 0;
}

}  // namespace

bool add_thread_event(ThreadRecords& thread, Time time, int64_t type, int64_t value) {
  std::vector<Pause>& pauses = thread.pauses;
  if (type == parallel) {
    if (value != 0 && thread.region_depth++ == 0) thread.regions.push_back({time, INT64_MAX});
    if (value == 0 && thread.region_depth == 1) thread.regions.back().end = time;
    if (value == 0 && thread.region_depth > 0) --thread.region_depth;
  } else if (type == lock_address) {
    // It comes once the lock is taken.
    if (value == 0 || pauses.empty()) return true;
    pauses.back().object = value;
    thread.locks_held.push_back(value);
  } else if (type == barrier || type == named_lock || type == unnamed_lock || type == end_of_loop ||
             type == taskwait || type == pthread_call) {
    if (const auto function = begun_by(type, value)) {
      thread.open_pauses[type].push_back(pauses.size());
      pauses.push_back({{time, INT64_MAX}, *function});
      if (function != ThreadFunction::end_critical || type != named_lock || thread.locks_held.empty())
        return true;
      pauses.back().object = thread.locks_held.back();
      thread.locks_held.pop_back();
    } else if (std::vector<size_t>& open = thread.open_pauses[type]; !open.empty()) {
      pauses[open.back()].interval.end = time;
      open.pop_back();
    }
  } else {
    return false;
  }
  return true;
}

void mark_pauses(TaskRecords& task, Time end, Draft& draft) {
  for (auto& [number, thread] : task.threads) std::ranges::stable_sort(thread.track->marks, {}, &Mark::time);
  add_teams(task, draft.trace);
  for (auto& [number, thread] : task.threads)
    if (is_worker(number, thread) || (!thread.pauses.empty() && !thread.running.empty()))
      mark_thread(thread, is_worker(number, thread), end, draft);
}

bool link_pauses(const TaskRecords& task, int number, Draft& draft) {
  const Trace& trace = draft.trace;
  Rank& rank = draft.trace.ranks[number];
  if (std::ranges::all_of(task.threads, [](const auto& entry) { return entry.second.pauses.empty(); }))
    return false;
  struct Seen {
    Call call;
    uint32_t thread;
  };
  std::map<std::pair<std::string, uint64_t>, std::vector<Seen>> by_kind;
  ThreadLinks links;
  for (const auto& [thread_number, thread] : task.threads) {
    const auto index = static_cast<uint32_t>(thread.track->first_thread);
    for (const Call& call : rank.calls_of(rank.threads[index])) {
      const Construct construct = trace.construct_of(call);
      if (construct == Construct::barrier)
        links.arrivals.push_back({trace.sites[call.site].function, call.id});
      else if (is_runtime(construct))
        by_kind[{trace.function_of(call.site).name, object_of(thread, call)}].push_back({call, index});
    }
  }
  const auto enter_of = [](const Seen& seen) { return seen.call.enter; };
  for (auto& [kind, calls] : by_kind) std::ranges::stable_sort(calls, {}, enter_of);
  // A wait ends with the last fitting call that another thread begins during it.
  for (const auto& [kind, waits] : by_kind) {
    const auto ender = enders.find(kind.first);
    const auto ends =
        ender == enders.end() ? by_kind.end() : by_kind.find({name_of(ender->second), kind.second});
    if (ends == by_kind.end()) continue;
    for (const auto& [call, thread] : waits)
      if (const auto after = std::ranges::upper_bound(ends->second, call.leave, {}, enter_of);
          after != ends->second.begin() && after[-1].thread != thread && after[-1].call.enter >= call.enter)
        links.handovers.push_back({call.id, after[-1].thread, after[-1].call.enter});
  }
  link_threads(trace, number, rank, std::move(links));
  return true;
}

}  // namespace rankscope::paraver
