// Decides what the ranks are, in a file or a folder, and in which order their threads come.
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/chrome/chrome.hpp"
#include "interchange/chrome/events.hpp"
#include "interchange/common/unseen_time.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::chrome {
namespace {

/// Shorter first, so that "rank10" follows "rank9" and numbers sort by value.
auto natural(const std::string& text) { return std::pair(text.size(), text); }

struct Candidate {
  Track* track;
  std::tuple<bool, int, std::pair<size_t, std::string>, std::pair<size_t, std::string>> order;
  uint64_t pid;
  uint32_t seat = 0;
};

/// The processes that make one rank.
struct Group {
  std::string label, host;
  std::optional<int> stated_rank;
  std::vector<Candidate> tracks;
  std::vector<File*> files;       ///< that are this rank's alone
  std::vector<Interval> windows;  ///< of those of PyTorch's, in order
  std::vector<Interval> pauses;
  std::string unseen_time;
};

/// Our own exports name a process "rank 3", or "rank 3 (HOST)".
void read_process_name(const std::string& name, Group& group) {
  if (!lower_case(name).starts_with("rank ")) return;
  const size_t open = name.find(" (");
  group.stated_rank =
      number_in<int>(std::string_view(name).substr(0, open).substr(std::min<size_t>(5, open)));
  if (open != std::string::npos && name.ends_with(')'))
    group.host = name.substr(open + 2, name.size() - open - 3);
}

void add_process(const File& file, const std::string& pid, const Process& process, Group& group) {
  enum Place : uint8_t { mpi, main, other, beside };
  const size_t before = group.tracks.size();
  Group named;
  read_process_name(process.name, named);
  const auto number = number_in<uint64_t>(pid);
  const auto add = [&](Track& track, const std::string& name, Place place, const std::string& tid) {
    track.name = name;
    track.is_device |= process.labels.starts_with("GPU");
    if (track.is_device && (file.facts.is_pytorch || file.is_rocprofilers)) {
      track.name = fmt::format("{} {}", process.labels.starts_with("GPU") ? process.labels : "GPU " + pid,
                               name.starts_with("thread ") ? "stream " + tid : name);
      track.may_overlap = true;
    }
    group.tracks.push_back({&track,
                            {track.is_device, place, natural(pid), natural(tid)},
                            named.stated_rank ? 0 : number.value_or(0)});
  };
  for (const auto& [tid, thread] : process.threads) {
    if (thread.track == nullptr || (file.facts.is_pytorch && thread.track->empty())) continue;
    const Place place = thread.has_mpi || thread.track == file.main ? mpi
                        : !number                                   ? beside
                        : tid == pid && !named.stated_rank          ? main
                                                                    : other;
    const std::string fallback = number_in<int64_t>(tid) || tid.empty() ? "thread " + tid : tid;
    add(*thread.track, thread.name.empty() ? std::string(trimmed(fallback)) : thread.name, place, tid);
    group.tracks.back().seat = thread.seat;
  }
  if (process.asynchronous != nullptr) {
    process.asynchronous->may_overlap = true;
    add(*process.asynchronous, "asynchronous", beside, "asynchronous");
  }
  if (process.counters != nullptr) add(*process.counters, "counters", beside, "process counters");
  group.pauses.insert(group.pauses.end(), process.pauses.begin(), process.pauses.end());
  group.unseen_time += process.unseen_time;
  if (named.stated_rank && !group.stated_rank && group.tracks.size() > before) {
    group.stated_rank = named.stated_rank;
    group.host = named.host;
  }
}

/// PyTorch gives a process's GPUs pids of their own, so its file is one rank, as is each file of a folder.
void add_groups(File& file, bool in_folder, std::vector<Group>& groups) {
  const bool is_one_rank = in_folder || file.facts.is_pytorch || file.is_rocprofilers;
  if (is_one_rank)
    groups.push_back(
        {file.path.filename(), file.facts.host, in_folder ? file.job.rank : std::nullopt, {}, {&file}});
  for (const auto& [pid, process] : file.processes) {
    if (!is_one_rank) groups.push_back({pid});
    add_process(file, pid, process, groups.back());
  }
}

void add_window(Group& group, Group& later, Draft& draft) {
  for (const Candidate& thread : later.tracks) {
    const auto same = std::ranges::find_if(group.tracks, [&](const Candidate& known) {
      return &thread == later.tracks.data() ? !thread.track->is_device
                                            : known.track->name == thread.track->name;
    });
    if (same == group.tracks.end())
      group.tracks.push_back(thread);
    else
      draft.merge(*same->track, *thread.track);
  }
  group.files.push_back(later.files.front());
  group.windows.push_back(later.windows.front());
  later.tracks.clear();
}

/// A schedule that repeats leaves a file for each window of each rank.
void join_windows(std::vector<Group>& groups, Draft& draft) {
  std::vector<Group*> profiles;
  for (Group& group : groups) {
    if (group.files.empty() || !group.files.front()->facts.is_pytorch || groups.size() == 1) continue;
    Interval& window = group.windows.emplace_back(Interval{INT64_MAX, INT64_MIN});
    for (const Candidate& thread : group.tracks)
      window = {std::min(window.begin, thread.track->extent().begin),
                std::max(window.end, thread.track->extent().end)};
    profiles.push_back(&group);
  }
  const auto owner = [](const Group* group) {
    return std::tuple(group->stated_rank, group->stated_rank ? "" : group->host,
                      group->stated_rank ? 0 : group->tracks[0].pid);
  };
  std::ranges::sort(profiles, {},
                    [&](const Group* group) { return std::pair(owner(group), group->windows[0].begin); });
  Group* open = nullptr;
  for (Group* group : profiles)
    if (open != nullptr && owner(open) == owner(group) && open->windows.back().end <= group->windows[0].begin)
      add_window(*open, *group, draft);
    else
      open = group;
}

bool has_usable_ranks(const std::vector<Group>& groups) {
  std::set<int> ranks;
  for (const Group& group : groups)
    if (!group.stated_rank || *group.stated_rank < 0 || !ranks.insert(*group.stated_rank).second)
      return false;
  return !ranks.empty() && Draft::can_keep_ranks(*ranks.rbegin(), ranks.size());
}

/// Ties the records of PyTorch's files to calls, and says which ranks of their job are not there.
void tie_profiles(const std::vector<Group>& groups, bool as_stated, Draft& draft) {
  ProcessGroups process_groups;
  std::map<std::string, uint32_t> clocks;
  int job_size = 0;
  for (const Group& group : groups) {
    const int number = group.tracks[0].track->rank;
    Rank& rank = draft.trace.ranks[number];
    for (File* file : group.files) {
      std::exchange(file->profile, {}).tie(draft, number, file->job, as_stated, process_groups);
      job_size = std::max(job_size, file->job.size.value_or(0));
    }
    for (size_t window = 1; window < group.windows.size(); ++window)
      rank.pauses.push_back({group.windows[window - 1].end, group.windows[window].begin});
    if (draft.trace.is_excerpt) rank.clock = clocks.try_emplace(rank.host, clocks.size()).first->second;
  }
  process_groups.add_to(draft);
  if (job_size <= 1 || (as_stated && job_size <= std::ssize(draft.trace.ranks))) return;
  draft.trace.unseen.push_back({unseen_ranks,
                                {},
                                fmt::format("the job had {}, and waits for the others are not found; name a "
                                            "folder that holds each rank's file "
                                            "from one run",
                                            show_count(job_size, "rank")),
                                true});
  draft.trace.warnings.push_back(draft.trace.unseen.back().detail);
}

/// What our own exports say of the time that was not recorded.
void restore_unrecorded(std::vector<Group>& groups, Draft& draft) {
  const auto rank_of = [](const Group& group) { return group.tracks[0].track->rank; };
  std::ranges::sort(groups, {}, rank_of);
  Unseen paused{"pauses", {}, "the recording was paused at times; those are left out"};
  const Time end = std::ranges::max_element(draft.trace.ranks, {}, &Rank::last_seen)->last_seen;
  for (Group& group : groups) {
    restore_unseen_time(draft.trace, rank_of(group), group.unseen_time);
    Column<Interval>& pauses = draft.trace.ranks[rank_of(group)].pauses;
    if (group.pauses.empty()) continue;
    std::ranges::sort(group.pauses, {}, &Interval::begin);
    for (const Interval pause : group.pauses)
      if (const Interval part = pause.within({pauses.empty() ? pause.begin : pauses.back().end, end});
          part.begin < part.end)
        pauses.push_back(part);
    paused.ranks.push_back(rank_of(group));
  }
  if (paused.ranks.empty()) return;
  draft.trace.warnings.push_back(paused.detail);
  draft.trace.unseen.push_back(std::move(paused));
}

void build_ranks(std::vector<Group> groups, int world_size, Draft& draft) {
  const auto is_empty = [](const Group& group) { return group.tracks.empty(); };
  std::erase_if(groups, is_empty);
  for (Group& group : groups) std::ranges::sort(group.tracks, {}, &Candidate::order);
  join_windows(groups, draft);
  std::erase_if(groups, is_empty);
  std::ranges::sort(groups, {}, [](const Group& group) { return natural(group.label); });
  const bool as_stated = has_usable_ranks(groups);
  if (!as_stated && std::ranges::any_of(groups, [](const Group& g) { return g.stated_rank.has_value(); }))
    draft.trace.warnings.emplace_back(
        "the stated ranks are repeated, absent or too large, so ranks are numbered in order of file or pid");
  std::vector<Track*> tracks;
  int count =
      as_stated && world_size > 0 && Draft::can_keep_ranks(world_size - 1, groups.size()) ? world_size : 0;
  for (int index = 0; Group & group : groups) {
    const int rank = as_stated ? group.stated_rank.value_or(0) : index++;
    count = std::max(count, rank + 1);
    for (const Candidate& candidate : group.tracks) tracks.emplace_back(candidate.track)->rank = rank;
  }
  draft.build_calls(tracks, count);
  for (const Group& group : groups) {
    Rank& rank = draft.trace.ranks[group.tracks[0].track->rank];
    rank.host = group.host;
    rank.pid = group.tracks[0].pid;
    for (const Candidate& thread : std::span(group.tracks).subspan(1))
      if (thread.track->first_thread < thread.track->end_thread)
        rank.threads[thread.track->first_thread].seat =
            std::min<uint32_t>(thread.seat, rank.threads.size() - 1);
  }
  tie_profiles(groups, as_stated, draft);
  restore_unrecorded(groups, draft);
}

bool is_trace_file(const Path& path) {
  std::string head = head_of(path);
  std::erase_if(head, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
  const auto has = [&](std::string_view text) { return head.find(text) != std::string::npos; };
  if (head.starts_with("[{")) return has("\"ph\":");
  // PyTorch lists its process groups first, which takes more than a block on a large job.
  return head.starts_with('{') && (has("\"traceEvents\":") || has("\"distributedInfo\":"));
}

std::vector<Path> recognise(const Path& path) {
  if (!is_directory(path)) return is_trace_file(path) ? std::vector{path} : std::vector<Path>();
  std::vector<Path> files;
  std::error_code problem;
  for (const auto& entry : std::filesystem::directory_iterator(path, problem))
    if (is_trace_file(entry.path())) files.push_back(entry.path());
  std::ranges::sort(files);
  return files;
}

Trace read(const Path& path) {
  const std::vector<Path> files = is_directory(path) ? recognise(path) : std::vector{path};
  Draft draft(path, "chrome");
  Links links(draft);
  std::vector<Group> groups;
  std::deque<File> all;
  std::vector<Origin> origins;
  bool starts_late = false;
  int world_size = 0;
  for (const Path& name : files) {
    File& file = all.emplace_back(read_file(name, draft, links, origins));
    const FileFacts& facts = file.facts;
    if (!facts.problem.empty() && facts.events == 0 && files.size() == 1) throw Error("{}", facts.problem);
    if (!facts.problem.empty()) draft.cut_off(facts.problem);
    if (const auto& [rank, size, process_groups] = file.job; files.size() == 1 && rank)
      draft.trace.properties.emplace_back(
          "recorded_as", fmt::format("rank {}{}", *rank, size ? fmt::format(" of {}", *size) : ""));
    starts_late |= file.starts_late;
    world_size = std::max({world_size, file.world_size, file.job.size.value_or(0)});
    add_groups(file, files.size() > 1, groups);
  }
  draft.links_devices = true;
  draft.trace.is_excerpt = std::ranges::all_of(
      all, [](const File& file) { return file.facts.is_pytorch || file.is_rocprofilers; });
  draft.trace.has_gaps = !draft.trace.is_excerpt;
  build_ranks(std::move(groups), world_size, draft);
  links.tie_to_calls();
  if (draft.trace.is_excerpt) name_callers(draft, origins);
  return draft.finish(starts_late);
}

}  // namespace
}  // namespace rankscope::chrome

namespace rankscope {

InputFormat chrome_input() { return {"Chrome JSON", chrome::recognise, chrome::read}; }

}  // namespace rankscope
