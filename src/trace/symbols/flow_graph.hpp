// One function's machine code, as blocks and the ways between them.
#pragma once

#include "trace/symbols/machine_code.hpp"

namespace rankscope::symbols {

struct FlowGraph {
  /// It ends with a call, a jump, or where another is jumped to.
  struct Block {
    uint64_t begin = 0, last = 0;  ///< the addresses of its first and last instruction
    std::vector<uint32_t> next;
    bool returns = false;
  };

  std::vector<Block> blocks;  ///< by address; the first is the entry

  FlowGraph(const MachineCode& code, const std::set<uint64_t>& dead_ends, uint64_t begin, uint64_t end);
  uint32_t block_of(uint64_t address) const;
};

}  // namespace rankscope::symbols
