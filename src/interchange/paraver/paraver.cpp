#include "interchange/paraver/paraver.hpp"

#include <fmt/core.h>

#include <set>

#include "base/error.hpp"
#include "interchange/paraver/records.hpp"
#include "interchange/paraver/threads.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::paraver {
namespace {

bool only_measures(const TaskRecords& task) {
  return !task.has_states && std::ranges::all_of(task.threads, [](const auto& entry) {
    return entry.second.track->marks.empty();
  });
}

/// Each task's rank. An application that only reads counters beside the job has none.
std::vector<std::optional<int>> number_ranks(const Records& records, std::vector<std::string>& warnings) {
  const Header& header = records.header;
  const bool all_measure = std::ranges::all_of(records.tasks, only_measures);
  std::vector<std::optional<int>> ranks(records.tasks.size());
  int next = 0;
  for (size_t application = 0; application < header.application_count(); ++application) {
    const size_t first = header.first_tasks[application];
    const auto tasks = std::span(records.tasks).subspan(first, header.first_tasks[application + 1] - first);
    if (!all_measure && std::ranges::all_of(tasks, only_measures)) {
      warnings.push_back(
          fmt::format("application {} has no states or calls, so its counters are given as threads of rank 0",
                      application + 1));
      continue;
    }
    if (next > 0) warnings.push_back(fmt::format("application {} begins at rank {}", application + 1, next));
    for (size_t task = 0; task < tasks.size(); ++task) ranks[first + task] = next++;
  }
  return ranks;
}

Column<Interval> disjoint(Column<Interval> intervals, Time end) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  size_t kept = 0;
  for (const Interval interval : intervals) {
    const Interval rest = interval.within({kept == 0 ? 0 : intervals[kept - 1].end, end});
    if (rest.length() > 0) intervals[kept++] = rest;
  }
  intervals.resize(kept);
  return intervals;
}

class Builder {
 public:
  explicit Builder(const Path& path)
      : draft_(path, "paraver"),
        labels_(path),
        records_(read_records(path, labels_, draft_)),
        ranks_(number_ranks(records_, draft_.trace.warnings)) {}

  Trace build() {
    if (!labels_.has_events())
      draft_.trace.warnings.emplace_back(
          "no .pcf file beside the trace names its events, so functions, counters and places go by number");
    build_calls();
    add_communicators();
    for (size_t task = 0; task < ranks_.size(); ++task)
      if (const auto rank = ranks_[task]) fill_rank(task, *rank);
    for (const Communication& communication : records_.communications) add_message(communication);
    Unseen unseen{
        unseen_thread_waits, {}, "the trace says when each thread ran, and not what it waited for", true};
    for (size_t task = 0; task < ranks_.size(); ++task)
      if (const auto rank = ranks_[task];
          rank && !link_pauses(records_.tasks[task], *rank, draft_) && draft_.trace.ranks[*rank].seats() > 1)
        unseen.ranks.push_back(*rank);
    if (!unseen.ranks.empty()) draft_.trace.unseen.push_back(std::move(unseen));
    return draft_.finish(records_.starts_late);
  }

 private:
  void build_calls() {
    std::vector<Track*> tracks;
    std::vector<Track*> guests;
    size_t rank_count = 0;
    for (size_t index = 0; index < ranks_.size(); ++index) {
      const Task& task = records_.header.tasks[index];
      rank_count += ranks_[index] ? 1 : 0;
      for (auto& [number, thread] : records_.tasks[index].threads) {
        Track& track = *thread.track;
        track.rank = ranks_[index].value_or(0);
        track.name = labels_.thread_name(task.threads_before + number - 1);
        if (track.name.empty()) track.name = fmt::format("thread {}", number);
        track.is_device = track.name.starts_with("CUDA") || track.name.starts_with("GPU");
        thread.running = disjoint(std::move(thread.running), records_.end);
        (ranks_[index] ? tracks : guests).push_back(&track);
      }
      if (ranks_[index]) mark_pauses(records_.tasks[index], records_.end, draft_);
    }
    tracks.insert(tracks.end(), guests.begin(), guests.end());
    draft_.build_calls(tracks, tracks.empty() ? 0 : rank_count, records_.end);
  }

  void add_communicators() {
    bool has_world = false;
    for (const auto& [key, tasks] : records_.communicators) {
      std::vector<int> members;
      std::set<int> seen;
      for (const auto task : tasks)
        if (const auto rank = task ? ranks_[*task] : std::nullopt; rank && seen.insert(*rank).second)
          members.push_back(*rank);
      if (members.empty()) continue;
      const uint32_t group = draft_.catalogue.group(members);
      const bool is_world = group == draft_.trace.communicators[0].group && !std::exchange(has_world, true);
      communicators_[key] = is_world ? CommId(0) : draft_.catalogue.add_communicator({group, group});
    }
  }

  void fill_rank(size_t index, int number) {
    const Task& task = records_.header.tasks[index];
    TaskRecords& records = records_.tasks[index];
    Rank& rank = draft_.trace.ranks[number];
    rank.host = labels_.node_name(task.node);
    if (const auto main = records.threads.find(1); main != records.threads.end())
      rank.running = std::move(main->second.running);
    uint32_t seats = 0;
    draft_.trace.has_states |= records.has_states;
    for (const auto& [thread_number, thread] : records.threads) {
      if (is_worker(thread_number, thread) && thread.track->first_thread > 0)
        rank.threads[thread.track->first_thread].seat = ++seats;
      if (rank.pid == 0) rank.pid = thread.pid;
      for (const Collective& collective : thread.collectives)
        add_collective(task.application, *thread.track, collective);
    }
  }

  void add_collective(size_t application, const Track& track, const Collective& collective) {
    const CallId call = draft_.call_at(track, collective.time, CallEnd::enter,
                                       [](FunctionClass kind) { return kind == FunctionClass::collective; });
    const auto found = communicators_.find({application, collective.communicator.value_or(-1)});
    if (!call.exists() || found == communicators_.end())
      return draft_.skipped.add("the arguments of collectives whose function or communicator is unknown");
    draft_.add_collective(track.rank, call,
                          {.bytes = collective.sent,
                           .received = collective.received,
                           .communicator = found->second,
                           .peer = collective.is_root ? track.rank : int32_t{format::no_peer}});
  }

  /// Extrae stamps a send as its call begins, and a receive as the calls that post and complete it end. A
  /// blocking receive is posted as it begins.
  void add_message(const Communication& message) {
    const auto posts = [](FunctionClass kind) { return kind == FunctionClass::point_to_point; };
    const auto moves = [](FunctionClass kind) {
      return kind == FunctionClass::point_to_point || kind == FunctionClass::completion;
    };
    MessageEnd send{message.sender->rank,
                    draft_.call_at(*message.sender, message.sent, CallEnd::enter, posts)};
    MessageEnd receive{.rank = message.receiver->rank,
                       .done = draft_.call_at(*message.receiver, message.received, CallEnd::leave, moves)};
    if (!send.post.exists() || !receive.done.exists())
      return draft_.skipped.add("communications whose sending or receiving MPI call is not in the trace");
    const std::string& sender = draft_.function_of(send.rank, send.post).name;
    if (!sender.starts_with("MPI_I") && !sender.starts_with("MPI_Start")) send.done = send.post;
    if (draft_.function_of(receive.rank, receive.done).kind == FunctionClass::completion)
      receive.post = draft_.call_at(*message.receiver, message.posted, CallEnd::leave, posts);
    if (!receive.post.exists() || receive.post > receive.done) receive.post = receive.done;
    draft_.add_message(send, receive,
                       {.bytes = message.bytes, .communicator = CommId(0), .tag = message.tag});
  }

  Draft draft_;
  Labels labels_;
  Records records_;
  std::vector<std::optional<int>> ranks_;  ///< by task
  std::map<std::pair<size_t, int64_t>, CommId> communicators_;
};

std::vector<Path> traces_at(const Path& path) {
  std::vector<Path> traces{path};
  if (is_directory(path)) {
    traces = files_in(path, ".prv");
    for (const Path& file : files_in(path, ".gz"))
      if (file.stem().extension() == ".prv") traces.push_back(file);
  }
  std::erase_if(traces, [](const Path& file) { return !head_of(file).starts_with("#Paraver"); });
  return traces;
}

std::vector<Path> recognise(const Path& path) {
  std::vector<Path> files = traces_at(path);
  if (files.size() != 1) return files;
  for (const char* extension : {".pcf", ".row"})
    if (const auto file = companion(files.front(), extension)) files.push_back(*file);
  return files;
}

Trace read(const Path& path) {
  const std::vector<Path> traces = is_directory(path) ? traces_at(path) : std::vector{path};
  if (traces.size() > 1)
    throw Error("{}: holds {} Paraver traces; name one, such as {}", path.string(), traces.size(),
                traces.front().string());
  return Builder(traces.at(0)).build();
}

}  // namespace
}  // namespace rankscope::paraver

namespace rankscope {

InputFormat paraver_input() { return {"Paraver", paraver::recognise, paraver::read}; }

}  // namespace rankscope
