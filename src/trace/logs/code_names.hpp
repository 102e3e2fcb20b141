// Turns one process's addresses, stacks and sites into the trace's locations, frames and sites.
#pragma once

#include "trace/logs/definitions.hpp"
#include "trace/model/catalogue.hpp"
#include "trace/symbols/symbol_table.hpp"

namespace rankscope {

struct CodeNames {
  std::vector<FrameId> frames;
  std::vector<SiteId> sites;
  LocationId crash;
};

/// Inlined calls become frames of their own, and the C library's start-up frames are left out.
CodeNames name_code(const Trace& trace, Catalogue& catalogue, const SymbolTable& symbols,
                    const logs::Definitions& process, const logs::Address& crash);

}  // namespace rankscope
