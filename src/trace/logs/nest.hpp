// Follows a process's calls through the loops of its machine code.
#pragma once

#include "trace/logs/code_names.hpp"

namespace rankscope {

/// `paths` is as in `Decoded`. The result is empty if the code around no call is known.
Nest find_nest(const logs::Definitions& process, const SymbolTable& symbols, const CodeNames& names,
               Column<uint32_t> paths);

}  // namespace rankscope
