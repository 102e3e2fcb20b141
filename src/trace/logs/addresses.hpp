// The code addresses in a recording, and their symbols.
#pragma once

#include "trace/logs/recording.hpp"
#include "trace/symbols/symbol_table.hpp"

namespace rankscope::logs {

/// The binary that an address of this process lies in; with no path if it lies in none.
Binary binary_of(const Definitions& process, const Address& address);

/// The rank with the median number of calls, since a master or an idle rank has a rhythm of its own.
const std::pair<const int, Process>& usual_process(const Job& job);

/// The trace's stored symbols, with those that are missing looked up now and, if possible, stored.
SymbolTable resolve_symbols(const Path& folder, const Recording& recording);

}  // namespace rankscope::logs
