// Makes a rank of each process, and ties its kernels to their launches.
#include "interchange/rocprof/rocprof.hpp"

#include <map>
#include <numeric>

#include "base/error.hpp"
#include "interchange/common/callers.hpp"
#include "interchange/common/process_groups.hpp"
#include "interchange/rocprof/records.hpp"
#include "interchange/table/text_input.hpp"
#include "trace/model/devices.hpp"

namespace rankscope::rocprof {
namespace {

bool is_results_file(const Path& path) {
  std::string head = head_of(path).substr(0, 256);
  std::erase_if(head, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
  return head.starts_with(R"({"rocprofiler-sdk-tool":)");
}

/// Unless it is told otherwise, rocprofv3 writes HOST/PID_results.json.
void find_files(const Path& folder, bool is_hosts, std::vector<Path>& files) {
  std::error_code problem;
  for (const auto& entry : std::filesystem::directory_iterator(folder, problem)) {
    const std::string name = entry.path().filename();
    if (!is_hosts && entry.is_directory(problem))
      find_files(entry.path(), true, files);
    else if (name.find(is_hosts ? "_results.json" : ".json") != std::string::npos && is_results_file(entry))
      files.push_back(entry.path());
  }
}

std::vector<Path> recognise(const Path& path) {
  std::vector<Path> files;
  if (is_directory(path))
    find_files(path, false, files);
  else if (is_results_file(path))
    files.push_back(path);
  std::ranges::sort(files, {}, [](const Path& file) {
    return std::tuple(file.parent_path().native().size(), file.parent_path(), file.native().size(), file);
  });
  return files;
}

std::string clock_of(const Process& process) {
  return process.host.empty() ? process.file.parent_path().string() : process.host;
}

/// Each host counts from its own boot, so each begins at 0 until collectives align them.
std::map<std::string, Time> starts_of_hosts(const std::vector<Process>& processes) {
  std::vector<const Process*> in_order;
  in_order.reserve(processes.size());
  for (const Process& process : processes) in_order.push_back(&process);
  std::ranges::stable_sort(in_order, {}, [](const Process* process) { return process->life.begin; });
  std::map<std::string, const Process*> last_to_end;
  std::map<std::string, Time> starts;
  for (const Process* process : in_order) {
    const Process*& last = last_to_end.try_emplace(clock_of(*process), process).first->second;
    if (last->life.end < process->life.begin)
      throw Error(
          "{}: its process began after that of {} had ended; name one file, or a folder that holds one run, "
          "with a folder in it for each host",
          process->file.string(), last->file.string());
    if (process->life.end > last->life.end) last = process;
    starts.try_emplace(clock_of(*process), process->life.begin);
  }
  return starts;
}

class RankMaker {
 public:
  /// Adds the rank's tracks, of which the first is the thread that launches most.
  RankMaker(const Process& process, int rank, Time start, Draft& draft, std::vector<Track*>& tracks)
      : rank_(rank), draft_(draft) {
    std::map<int64_t, size_t> launched;
    for (const Record& record : process.records) {
      const Call slice{record.interval.begin - start, record.interval.end - start, record.site};
      const uint32_t mark = draft.add_marked(track_of(record), slice);
      if (record.domain == Domain::runtime) calls_.try_emplace(record.correlation, &record, mark);
      if (record.domain == Domain::rccl) rccl_calls_[{record.thread, record.interval.begin}] = &record;
      if (record.domain != Domain::kernel && record.domain != Domain::copy) continue;
      work_.emplace_back(&record, mark);
      ++launched[record.thread];
    }
    const auto busiest = std::ranges::max_element(launched, {}, [](const auto& one) { return one.second; });
    const int64_t main = busiest != launched.end() ? busiest->first : static_cast<int64_t>(process.pid);
    Track& first = track_of({.domain = Domain::runtime, .thread = main});
    tracks.push_back(&first);
    for (const auto& [key, track] : tracks_)
      if (track != &first) tracks.push_back(track);
  }

  /// After `build_calls`.
  void tie(ProcessGroups& groups, const ProcessGroup& world) const {
    const bool has_one_gpu =
        std::ranges::all_of(work_, [&](const Marked& one) { return one.first->gpu == work_[0].first->gpu; });
    for (const auto& [record, mark] : work_) {
      const CallId work = draft_.placed(mark);
      if (!work.exists()) continue;
      const auto launch = record->correlation > 0 ? calls_.find(record->correlation) : calls_.end();
      if (launch != calls_.end() && draft_.placed(launch->second.second).exists())
        draft_.trace.ranks[rank_].flows.push_back({draft_.placed(launch->second.second), rank_, work});
      const std::string& name = draft_.function_of(rank_, work).name;
      if (role_on_stream(name) != DeviceRole::communication) continue;
      LibraryOp op{rank_, work, work, work, -1, library_operation(name)};
      if (!op.operation && launch != calls_.end()) op.operation = operation_around(*launch->second.first);
      if (world.members.size() > 1 && has_one_gpu)
        groups.ops_of(world).push_back(op);
      else
        groups.add_stray(op);
    }
  }

 private:
  using Marked = std::pair<const Record*, uint32_t>;

  Track& track_of(const Record& record) {
    enum Place : uint8_t { thread, ranges, stream, queue, copies };
    const bool is_device = record.domain == Domain::kernel || record.domain == Domain::copy;
    const Place place = record.domain == Domain::free_range ? ranges
                        : !is_device                        ? thread
                        : record.stream                     ? stream
                        : record.queue                      ? queue
                                                            : copies;
    const int64_t id = is_device ? record.stream.value_or(record.queue.value_or(0)) : record.thread;
    Track*& track = tracks_[{is_device ? record.gpu : -1, place, id}];
    if (track != nullptr) return *track;
    track = &draft_.add_track();
    track->name = place == thread   ? fmt::format("thread {}", id)
                  : place == ranges ? "ROCTx ranges"
                  : place == copies
                      ? fmt::format("GPU {} copies", record.gpu)
                      : fmt::format("GPU {} {} {}", record.gpu, place == stream ? "stream" : "queue", id);
    track->rank = rank_;
    track->is_device = is_device;
    track->may_overlap = place != thread;
    return *track;
  }

  /// RCCL has one kernel for all operations, so only the call that launches it says which this is.
  std::optional<CollectiveOperation> operation_around(const Record& launch) const {
    const auto next = rccl_calls_.upper_bound({launch.thread, launch.interval.begin});
    const Record* call = next != rccl_calls_.begin() ? std::prev(next)->second : nullptr;
    if (call == nullptr || call->thread != launch.thread || call->interval.end < launch.interval.end)
      return std::nullopt;
    return library_operation(draft_.trace.function_of(call->site).name);
  }

  int rank_;
  Draft& draft_;
  std::map<std::tuple<int, uint8_t, int64_t>, Track*> tracks_;    ///< by GPU, place and id
  std::unordered_map<int64_t, Marked> calls_;                     ///< of the runtime, by correlation
  std::map<std::pair<int64_t, Time>, const Record*> rccl_calls_;  ///< by thread and start
  std::vector<Marked> work_;
};

std::vector<Origin> origins_in(const std::vector<Process>& processes, const Trace& trace) {
  std::vector<Origin> origins(trace.functions.size());
  for (const Process& process : processes)
    for (const Record& record : process.records)
      if (record.domain == Domain::range) origins[trace.sites[record.site].function] = Origin::annotation;
  return origins;
}

Trace read(const Path& path) {
  Draft draft(path, "rocprof");
  draft.links_devices = draft.trace.is_excerpt = true;
  draft.trace.has_gaps = false;
  std::vector<Process> processes;
  for (const Path& file : recognise(path))
    std::ranges::move(read_processes(file, draft), std::back_inserter(processes));
  const std::map<std::string, Time> starts = starts_of_hosts(processes);
  std::vector<Track*> tracks;
  std::deque<RankMaker> makers;
  for (int rank = 0; const Process& process : processes)
    makers.emplace_back(process, rank++, starts.at(clock_of(process)), draft, tracks);
  draft.build_calls(tracks, processes.size());

  ProcessGroups groups;
  ProcessGroup world{"nccl", "", std::vector<int>(processes.size()), true};
  std::iota(world.members.begin(), world.members.end(), 0);
  for (size_t number = 0; number < processes.size(); ++number) {
    Rank& rank = draft.trace.ranks[number];
    rank.host = processes[number].host;
    rank.pid = processes[number].pid;
    rank.clock = std::distance(starts.begin(), starts.find(clock_of(processes[number])));
    makers[number].tie(groups, world);
  }
  groups.add_to(draft);
  name_callers(draft, origins_in(processes, draft.trace));
  return draft.finish();
}

}  // namespace
}  // namespace rankscope::rocprof

namespace rankscope {

InputFormat rocprof_input() { return {"rocprofv3's JSON", rocprof::recognise, rocprof::read}; }

}  // namespace rankscope
