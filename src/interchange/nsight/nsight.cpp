// Decides what the ranks are, and ties each one's kernels to their launches.
#include "interchange/nsight/nsight.hpp"

#include <fmt/core.h>

#include <numeric>

#include "interchange/common/process_groups.hpp"
#include "interchange/nsight/processes.hpp"
#include "interchange/table/text_input.hpp"
#include "trace/model/devices.hpp"

namespace rankscope::nsight {
namespace {

std::vector<Path> recognise(const Path& path) {
  const auto is_database = [](const Path& file) {
    return head_of(file).starts_with(std::string_view("SQLite format 3\0", 16));
  };
  if (!is_directory(path)) return is_database(path) ? std::vector{path} : std::vector<Path>();
  std::vector<Path> files;
  std::error_code problem;
  for (const auto& entry : std::filesystem::directory_iterator(path, problem))
    if (entry.path().extension() == ".sqlite" && is_database(entry.path())) files.push_back(entry.path());
  std::ranges::sort(files, {}, [](const Path& file) { return std::pair(file.native().size(), file); });
  return files;
}

/// By rank; null for one that is missing. A launcher's processes have no rank, and are left out.
std::vector<const Process*> by_rank(const std::vector<Process>& processes, Draft& draft) {
  std::map<int, const Process*> stated;
  size_t with_rank = 0;
  for (const Process& process : processes)
    if (process.rank >= 0) {
      stated[process.rank.value_or(0)] = &process;
      ++with_rank;
    }
  std::vector<const Process*> ranks;
  if (stated.size() < 2 || stated.size() < with_rank ||
      !Draft::can_keep_ranks(stated.rbegin()->first, stated.size())) {
    for (const Process& process : processes) ranks.push_back(&process);
    if (with_rank == 1)
      draft.trace.properties.emplace_back("recorded_as", fmt::format("rank {}", stated.begin()->first));
    return ranks;
  }
  ranks.resize(stated.rbegin()->first + 1);
  for (const auto& [rank, process] : stated) ranks[rank] = process;
  for (size_t left = with_rank; left < processes.size(); ++left)
    draft.skipped.add("processes that are no MPI rank");
  return ranks;
}

/// The thread that calls MPI comes first, or else the one with the most calls.
void add_tracks(const Process& process, int rank, std::vector<Track*>& tracks) {
  std::vector<std::pair<int64_t, Track*>> threads(process.threads.begin(), process.threads.end());
  const auto main = std::ranges::max_element(threads, {}, [&](const auto& thread) {
    return std::pair(thread.first == process.mpi_thread, thread.second->slices.size());
  });
  if (main != threads.end()) std::rotate(threads.begin(), main, main + 1);
  const auto add = [&](const auto& all) {
    for (const auto& [id, track] : all) tracks.emplace_back(track)->rank = rank;
  };
  add(threads);
  add(process.ranges);
  add(process.streams);
}

void tie_streams(const Process& process, int rank, Draft& draft, ProcessGroups& groups,
                 const ProcessGroup& world) {
  const auto call_with = [&](int64_t correlation) {
    const auto found = process.calls.find(correlation);
    return found != process.calls.end() ? draft.placed(found->second) : CallId();
  };
  for (const auto& [correlation, mark] : process.work) {
    const CallId launch = call_with(correlation), work = draft.placed(mark);
    if (!work.exists()) continue;
    if (launch.exists()) draft.trace.ranks[rank].flows.push_back({launch, rank, work});
    const std::string& name = draft.function_of(rank, work).name;
    if (role_on_stream(name) != DeviceRole::communication) continue;
    const LibraryOp op{rank, work, work, work, -1, library_operation(name)};
    if (world.members.size() > 1 &&
        process.streams.begin()->first.first == process.streams.rbegin()->first.first)
      groups.ops_of(world).push_back(op);
    else
      groups.add_stray(op);
  }
  for (const auto& [correlation, stream] : process.synchronised)
    if (const CallId call = call_with(correlation); call.exists())
      draft.device_waits[rank].push_back({call, static_cast<uint32_t>(stream->first_thread)});
}

Trace read(const Path& path) {
  Draft draft(path, "nsight");
  draft.links_devices = draft.trace.is_excerpt = true;
  draft.trace.has_gaps = false;
  std::vector<Origin> origins;
  std::vector<Process> processes;
  for (const Path& file : recognise(path))
    std::ranges::move(read_processes(file, draft, origins), std::back_inserter(processes));
  const std::vector<const Process*> ranks = by_rank(processes, draft);
  std::vector<Track*> tracks;
  for (int rank = 0; rank < std::ssize(ranks); ++rank)
    if (ranks[rank] != nullptr) add_tracks(*ranks[rank], rank, tracks);
  draft.build_calls(tracks, std::ranges::all_of(tracks, &Track::empty) ? 0 : ranks.size());

  ProcessGroups groups;
  ProcessGroup world{"nccl", "", std::vector<int>(ranks.size()), true};
  std::iota(world.members.begin(), world.members.end(), 0);
  std::map<std::string, uint32_t> clocks;
  for (int number = 0; number < std::ssize(ranks); ++number) {
    if (ranks[number] == nullptr) continue;
    Rank& rank = draft.trace.ranks[number];
    rank.host = ranks[number]->host;
    rank.pid = ranks[number]->pid;
    rank.clock = clocks.try_emplace(rank.host, clocks.size()).first->second;
    tie_streams(*ranks[number], number, draft, groups, world);
  }
  groups.add_to(draft);
  add_mpi_operations(ranks, draft);
  name_callers(draft, origins);
  return draft.finish();
}

}  // namespace
}  // namespace rankscope::nsight

namespace rankscope {

InputFormat nsight_input() { return {"Nsight Systems' SQLite export", nsight::recognise, nsight::read}; }

}  // namespace rankscope
