// The records of a stream of I/O. Each is (type, length, fields), so that readers can skip what they do not
// know, and fields may be added at the end. docs/trace-format.md has more.
#pragma once

#include <cstdint>

namespace rankscope::format {

enum class IoLayer : uint8_t { posix, stdio, mpiio };
enum class IoAction : uint8_t { read, write, open, close, seek, sync, other };

/// `call` and `run` begin alike: flags, layer, action, site, file, offset + 1, and the ticks from the
/// beginning of the stream's last finished call or run to their own (zigzag).
enum class IoRecord : uint8_t {
  thread = 1,     ///< the system's id of the thread that made the calls that follow
  file = 2,       ///< number, path (length and bytes); it holds for all of the process's streams
  call = 3,       ///< then bytes, ticks taken and, if it stands for several, their count and busy ticks
  run = 4,        ///< then an `IoTotals`
  lost = 5,       ///< how many calls found no room
  shortened = 6,  ///< the ticks at which an MPI-IO read began, and the bytes that it turned out to get
  served =
      7,  ///< a `call` of MPI-IO, and then the site, delay and ticks of the one system call that did it all
};

/// Of folded calls. It is updated in place.
struct IoTotals {
  uint32_t count;
  uint32_t bytes;
  uint32_t span;  ///< ticks from the first call's beginning to the last one's end
  uint32_t busy;  ///< ticks within the calls
};
static_assert(sizeof(IoTotals) == 16);

namespace io_flag {
constexpr uint8_t failed = 1;
constexpr uint8_t unfinished = 2;
constexpr uint8_t collective = 4;
constexpr uint8_t scattered = 8;
constexpr uint8_t interleaved = 16;  ///< a run whose calls take turns in the file with other sites'
constexpr uint8_t in_mpi = 32;       ///< belongs to the MPI call that its thread was in when it began
}  // namespace io_flag

}  // namespace rankscope::format
