// One thread's totals by site under `record --max-size`, from the start of the run. They owe nothing to the
// thread's records, which are folded, taken back and dropped. Nothing here uses `malloc`.
#pragma once

#include <array>
#include <atomic>

#include "format/log.hpp"
#include "format/site_totals.hpp"

namespace rankscope::recorder {

class SiteTotals {
 public:
  /// Null if the size is not limited, or memory is short. It lasts as long as the process.
  static SiteTotals* make();

  /// For one thread at a time.
  [[gnu::noinline]] void add(uint32_t site, format::SitePart part, format::SiteTotal more);

  enum class Which : uint8_t { all, changed };
  using Append = void (*)(const format::ChunkHeader& header, const uint8_t* payload);
  /// Gives `append` those of all threads. Any thread may call it, but only one at a time.
  static void write(Which which, Append append);

 private:
  struct Entry {
    uint64_t key;
    format::SiteTotal total;  ///< its words are atomic
    format::SiteTotal written;
  };
  static constexpr int bits = 15;

  void write_own(Which which, Append append);

  // The memory is fresh from the kernel, and only what is used is touched.
  SiteTotals* next_;
  uint32_t number_;
  std::atomic<size_t> count_;
  std::array<uint16_t, size_t{1} << bits> places_;  ///< by hash: 1 + an index of `entries_`, or 0
  std::array<Entry, size_t{1} << (bits - 1)> entries_;
};

}  // namespace rankscope::recorder
