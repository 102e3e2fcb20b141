#include "trace/logs/blind_spots.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "trace/logs/addresses.hpp"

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

}  // namespace

void note_blind_spots(Trace& trace, const logs::Job& job, const SymbolTable& symbols) {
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
