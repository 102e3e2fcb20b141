// symbols.json: the functions, lines and loops of a trace's addresses, kept so that it reads the same
// anywhere.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/files.hpp"
#include "trace/symbols/control_flow.hpp"
#include "trace/symbols/symbol.hpp"

namespace rankscope {

using WantedSymbols = std::map<Binary, std::set<uint64_t>>;

struct SymbolTable {
  std::map<Binary, std::map<uint64_t, Symbol>> binaries;
  std::map<Binary, Flows> flows;
  std::map<Binary, DebugGap> gaps;
  std::vector<std::string> warnings;

  /// An empty symbol if the address is unknown.
  const Symbol& find(const Binary& binary, uint64_t offset) const;
};

/// Reads `file` if it exists, looks up in the binaries what it lacks, and writes it back if it can. A binary
/// with a gap is read again, since its debug files may have come. `calls` are those of `wanted` that need
/// flows.
SymbolTable load_symbols(const Path& file, const WantedSymbols& wanted, const WantedSymbols& calls = {});

}  // namespace rankscope
