// Where a call lies among the loops and branches of its function, read from the machine code.
#pragma once

#include <map>
#include <set>

#include "base/files.hpp"

namespace rankscope {

/// A statement in the body of a function or a loop. A loop within that body is one statement.
struct Statement {
  uint64_t body = 0;     ///< where the function or the loop begins
  uint64_t closing = 0;  ///< of a loop: an instruction that begins another trip
  std::string function;  ///< around that one
  /// The other calls that can follow in the same trip, as ranges of addresses with both ends.
  std::vector<std::pair<uint64_t, uint64_t>> later;
  bool is_sure = false;    ///< no trip gets round it
  bool is_likely = false;  ///< none does but by the test that skips a loop of no trips

  bool leads_to(uint64_t call) const;
};

/// By an address within a call: the statement of its function that holds it, and that of each loop around it
/// from the outside in. None if control was not seen to reach it.
using Flows = std::map<uint64_t, std::vector<Statement>>;

/// Leaves `function` empty. Throws if this build cannot read the binary's code.
Flows read_flows(const Path& binary, const std::set<uint64_t>& calls);

}  // namespace rankscope
