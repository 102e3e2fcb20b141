// Finds where an OTF2 file really ends. libotf2 does not notice a file that is cut: it goes on into whatever
// its buffer held before, and gives that as events.
#pragma once

#include <cstdint>
#include <span>

namespace rankscope::otf2 {

enum class Records : uint8_t { events, definitions };

struct Extent {
  bool whole = false;   ///< the end mark is there
  uint64_t end = 0;     ///< the byte after the last whole record
  uint64_t events = 0;  ///< up to there
};

/// Steps over the records of the last chunk by their lengths. `chunk_size` may not be 0.
Extent measure_records(std::span<const uint8_t> file, uint64_t chunk_size, Records records);

}  // namespace rankscope::otf2
