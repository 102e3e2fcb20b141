#include "trace/logs/addresses.hpp"

#include "format/trace_files.hpp"

namespace rankscope::logs {

Binary binary_of(const Definitions& process, const Address& address) {
  const auto found = process.modules.find(address.module);
  if (found == process.modules.end()) return {};
  const Module& module = found->second;
  if (!module.build_id.empty()) return {module.path, module.build_id};
  return {module.path, "", module.size, module.modified};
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
  return load_symbols(folder / format::symbols_name, wanted);
}

}  // namespace rankscope::logs
