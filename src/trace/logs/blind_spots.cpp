#include "trace/logs/blind_spots.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "base/runtime_libraries.hpp"
#include "trace/logs/addresses.hpp"
#include "trace/logs/users_frame.hpp"

namespace rankscope {
namespace {

/// Not libOpenCL, which MPI libraries load only to learn of the hardware; its drivers are here instead.
bool is_gpu_runtime(const std::string& name) {
  constexpr std::array prefixes = {"libcuda.so",  "libcudart",        "libamdhip64", "libhsa-runtime",
                                   "libze_intel", "libnvidia-opencl", "libamdocl",   "libigdrcl"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

/// Calls `note(kind, detail)`.
template <class Note>
void find_blind_spots(const logs::Definitions& process, const SymbolTable& symbols, const Note& note) {
  bool has_gpu = false;
  for (const auto& [number, module] : process.modules) {
    const std::string name = short_site(module.path);
    if (is_gpu_runtime(name) && !std::exchange(has_gpu, true))
      note(unseen_device,
           fmt::format("a GPU's runtime was loaded ({}); work on the GPU is not recorded, and calls "
                       "to it count as computation or sleep",
                       name));
    const auto gap = symbols.gaps.find(logs::binary_of(process, {number}));
    if (gap != symbols.gaps.end() && !gap->second.reason.empty())
      note("debug_info", fmt::format("{}: {}", name, gap->second.reason));
  }
  if (process.sampling.saw_children)
    note(unseen_children, "child processes ran; their I/O and computation are not recorded");
  if (!process.sampling.python_unread.empty())
    note("python_frames", "samples lack Python's functions and lines: " + process.sampling.python_unread);
  for (const auto& [number, counter] : process.sampling.counters)
    if (!counter.second.empty())
      note(unseen_counters, fmt::format("{} could not be counted: {}", counter.first, counter.second));
}

/// Adds the ranks on which the samples that pass `shows(rank, sample)` stand for over `least(rank)`.
template <class Least, class Shows>
void note_sampled(Trace& trace, Unseen unseen, const Least& least, const Shows& shows) {
  for (int number = 0; number < std::ssize(trace.ranks); ++number) {
    const Rank& rank = trace.ranks[number];
    const auto samples =
        std::ranges::count_if(rank.samples, [&](const Sample& sample) { return shows(rank, sample); });
    constexpr int fewest = 10;
    if (samples >= fewest && samples * trace.sample_period > least(rank)) unseen.ranks.push_back(number);
  }
  if (unseen.ranks.empty()) return;
  trace.warnings.push_back(unseen.detail);
  trace.unseen.push_back(std::move(unseen));
}

/// Samples show threads that work without being recorded. One that is older than the recording is known only
/// from its first wait on.
void note_unseen_threads(Trace& trace) {
  const bool has_constructs = trace.has_constructs();
  const auto is_known = [&](const Rank& rank, const Sample& sample) {
    if (sample.thread == 0 || !has_constructs || sample.thread >= rank.threads.size())
      return sample.thread == 0;
    const CallSpan calls = rank.calls_of(rank.threads[sample.thread]);
    return calls.empty() || trace.construct_of(calls.front()) != Construct::idle ||
           sample.time >= calls.front().leave;
  };
  note_sampled(
      trace,
      {"threads",
       {},
       "threads computed whose regions and waits were not recorded, so efficiencies leave them out",
       true},
      [&](const Rank& rank) {
        // Samples stand only for the time on a core.
        double descheduled = 0;
        for (const Thread& thread : rank.threads) descheduled = std::max(descheduled, thread.descheduled);
        return static_cast<Time>(static_cast<double>(trace.duration) * (1 - descheduled) / 5);
      },
      [&](const Rank& rank, const Sample& sample) {
        return !is_known(rank, sample) &&
               !is_runtime_library(trace.locations[trace.frames[sample.frame].location].module);
      });
}

/// Samples in OpenMP's runtime are kept only where no recorded call has that time.
void note_unseen_openmp(Trace& trace) {
  if (!trace.has_constructs()) return;
  std::vector<bool> in_runtime(trace.frames.size()), under_static_runtime(trace.frames.size());
  for (size_t number = 0; number < trace.frames.size(); ++number) {
    const Frame& frame = trace.frames[number];
    const Location& place = trace.locations[frame.location];
    const bool is_shared = is_openmp_runtime(place.module);
    in_runtime[number] =
        is_shared || (frame.parent.exists() && in_runtime[frame.parent] && is_runtime_library(place.module));
    under_static_runtime[number] =
        (frame.parent.exists() && under_static_runtime[frame.parent]) ||
        (!is_shared && place.file.empty() &&
         (place.caller == "gomp_thread_start" || place.caller == "__kmp_launch_thread"));
  }
  note_sampled(
      trace,
      {"static_openmp",
       {},
       "the OpenMP runtime is linked statically, so its waits cannot be told from computation; link it as a "
       "shared library",
       true,
       true},
      [](const Rank&) { return Time{0}; },
      [&](const Rank&, const Sample& sample) -> bool { return under_static_runtime[sample.frame]; });
  note_sampled(
      trace,
      {"openmp_runtime",
       {},
       "threads spend over 5% of their time in calls of the OpenMP runtime that are not recorded, such as "
       "those that hand out a loop's chunks or wait in 'ordered depend'; profile shows their lines",
       true,
       true},
      [&](const Rank& rank) { return trace.duration * rank.seats() / 20; },
      [&](const Rank&, const Sample& sample) -> bool { return in_runtime[sample.frame]; });
}

}  // namespace

void note_blind_spots(Trace& trace, const logs::Job& job, const SymbolTable& symbols) {
  note_unseen_threads(trace);
  note_unseen_openmp(trace);
  std::map<std::pair<std::string, std::string>, std::vector<int>> found;
  for (const auto& entry : job.ranks)
    find_blind_spots(entry.second.definitions, symbols, [&](const char* kind, const std::string& detail) {
      std::vector<int>& ranks = found[{kind, detail}];
      if (ranks.empty() || ranks.back() != entry.first) ranks.push_back(entry.first);
    });
  for (auto& [row, ranks] : found) trace.unseen.push_back({row.first, std::move(ranks), row.second});
  for (const auto& [binary, gap] : symbols.gaps)
    for (const std::string& file : gap.files) trace.debug_files.emplace_back(file, file_stamp(file));
}

}  // namespace rankscope
