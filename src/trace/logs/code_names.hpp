// Turns one process's addresses, stacks and sites into the trace's locations, frames and sites.
#pragma once

#include "trace/logs/users_frame.hpp"
#include "trace/symbols/symbol_table.hpp"

namespace rankscope {

/// The calls into which a parallel region is parted.
struct RegionSites {
  SiteId fork, share, short_waits, barrier;
};

struct CodeNames {
  std::vector<FrameId> frames;
  std::vector<FrameId> sampled;   ///< see `frames_of_samples`
  std::vector<SiteDraft> drafts;  ///< until `name_sites` makes `sites` of them
  std::vector<SiteId> sites;
  LocationId crash;

  // Only if the process has threads. The keys are its own numbers of sites.
  std::set<uint64_t> thread_sites;
  std::map<uint64_t, RegionSites> regions;
  SiteId idle, program_start, program_end;
};

/// Inlined calls become frames of their own, and the C library's start-up frames are left out.
CodeNames name_code(const Trace& trace, Catalogue& catalogue, const SymbolTable& symbols,
                    const logs::Definitions& process, const logs::Address& crash);

void name_sites(Catalogue& catalogue, Wrappers& wrappers, CodeNames& names);

void name_thread_code(const Trace& trace, Catalogue& catalogue, const logs::Definitions& process,
                      CodeNames& names);

}  // namespace rankscope
