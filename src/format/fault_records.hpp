// The records of a process's stream of page faults. Each is (type, length, fields), so that readers can skip
// what they do not know, and fields may be added at the end. docs/trace-format.md has more.
#pragma once

#include <cstdint>

namespace rankscope::format {

/// `elapsed` is the ticks since the stream's last such field (zigzag). Records are in order of time only
/// within a thread.
enum class FaultRecord : uint8_t {
  /// elapsed, ticks that it took, thread, address less the last fault's (zigzag), frame, flags, and the
  /// module that holds the address or 0
  fault = 1,
  mapping = 2,   ///< elapsed, address, size, name (length and bytes; none if it is anonymous)
  refused = 3,   ///< the errno with which a thread could not be watched
  variable = 4,  ///< a static variable on which a fault fell: address, size, symbol (length and bytes)
  // These are in a second stream of the same content, which needs no --faults.
  allocated = 5,  ///< a large block of the heap: elapsed, address, size, frame
  freed = 6,      ///< elapsed, address
  pointer = 7,    ///< a static variable that points to a block: elapsed, the block's address, symbol
};

// The flags of a fault.
constexpr uint64_t major_fault = 1;
constexpr uint64_t fault_on_code = 2;

}  // namespace rankscope::format
