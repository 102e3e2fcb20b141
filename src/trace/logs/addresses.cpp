#include "trace/logs/addresses.hpp"

#include "base/runtime_libraries.hpp"
#include "base/statistics.hpp"
#include "format/function_class.hpp"
#include "format/trace_files.hpp"

namespace rankscope::logs {
namespace {

/// Those on the paths to the process's calls of MPI.
void add_calls(const Definitions& process, WantedSymbols& calls) {
  std::vector<bool> is_added(process.frames.size());
  for (const Site& site : process.sites) {
    if (!is_mpi(classify_function(site.function)) || site.path >= is_added.size()) continue;
    for (uint64_t frame = site.path; frame != 0 && !is_added[frame]; frame = process.frames[frame].parent) {
      is_added[frame] = true;
      const Address& address = process.frames[frame].address;
      if (const Binary binary = binary_of(process, address);
          !binary.path.empty() && !is_runtime_library(binary.path))
        calls[binary].insert(address.offset);
    }
  }
}

}  // namespace

Binary binary_of(const Definitions& process, const Address& address) {
  const auto found = process.modules.find(address.module);
  if (found == process.modules.end()) return {};
  const Module& module = found->second;
  if (!module.build_id.empty()) return {module.path, module.build_id};
  return {module.path, "", module.size, module.modified};
}

const std::pair<const int, Process>& usual_process(const Job& job) {
  std::vector<std::pair<uint64_t, int>> counts;
  counts.reserve(job.ranks.size());
  for (const auto& [rank, process] : job.ranks) counts.emplace_back(process.calls(), rank);
  return *job.ranks.find(quantile(std::move(counts), 0.5, std::greater()).second);
}

SymbolTable resolve_symbols(const Path& folder, const Recording& recording) {
  WantedSymbols wanted;
  const auto want = [&](const Definitions& process, const Address& address) {
    if (process.modules.contains(address.module) && !process.modules.at(address.module).path.starts_with('/'))
      return;  // the vDSO
    if (const Binary binary = binary_of(process, address); !binary.path.empty())
      wanted[binary].insert(address.offset);
  };
  for (const Job& job : recording.jobs) {
    for (const auto& [rank, process] : job.ranks) {
      for (const Site& site : process.definitions.sites) want(process.definitions, site.address);
      for (const Frame& frame : process.definitions.frames) want(process.definitions, frame.address);
      want(process.definitions, {process.log.status.crash_module, process.log.status.crash_offset});
    }
  }
  WantedSymbols calls;
  for (const Job& job : recording.jobs) add_calls(usual_process(job).second.definitions, calls);
  return load_symbols(folder / format::symbols_name, wanted, calls);
}

}  // namespace rankscope::logs
