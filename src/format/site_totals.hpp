// What the calls on files and of threads add up to, by site, in a log whose size is limited.
//
// Each thread has a table of them. A chunk of totals is a run of a key and a `SiteTotal`, in zigzag numbers.
// It replaces what the earlier ones said of those keys in its table.
#pragma once

#include <cstdint>

namespace rankscope::format {

/// The site of a parallel region stands for its fork and its last barrier too.
enum class SitePart : uint8_t { whole, fork, barrier };

constexpr uint64_t total_key(uint32_t site, SitePart part) {
  return uint64_t{site} << 2 | static_cast<uint8_t>(part);
}
constexpr uint64_t site_of_key(uint64_t key) { return key >> 2; }
constexpr SitePart part_of_key(uint64_t key) { return static_cast<SitePart>(key & 3); }

/// One table may take back ticks that another has counted.
struct SiteTotal {
  int64_t calls, ticks, bytes;  ///< with no initialisers, so that a large table is not touched
};

}  // namespace rankscope::format
