// Each rank's I/O, summed by file, by site and by the size of requests, in one pass over its calls.
#pragma once

#include <array>
#include <limits>
#include <map>

#include "engine/time/io_pieces.hpp"

namespace rankscope::io {

struct Amount {
  int64_t calls = 0;
  int64_t bytes = 0;
  Time time = 0;

  void add(const Amount& other) { *this = {calls + other.calls, bytes + other.bytes, time + other.time}; }
};

struct Sum {
  Amount read, write, metadata;

  void add(const Piece& piece);
  void add(const Sum& other);
  int64_t calls() const { return read.calls + write.calls + metadata.calls; }
  int64_t bytes() const { return read.bytes + write.bytes; }
  Time time() const { return read.time + write.time + metadata.time; }
};

/// How each request lies to the one before it.
struct Steps {
  int64_t sequential = 0, strided = 0, random = 0;

  void add(const Steps& other);
  /// The commonest kind, or "" if no offset is known.
  std::string access() const;
  bool jumps() const { return std::max(strided, random) > sequential; }
};

struct FileKey {
  uint32_t file = 0;
  IoLayer layer{};
  bool is_child = false;

  auto operator<=>(const FileKey&) const = default;
};

struct FileUse {
  Sum sum;
  Steps steps;
  int64_t lowest = std::numeric_limits<int64_t>::max(), highest = 0;  ///< offsets that it touched
  int64_t rows = 0;                                                   ///< that moved data at a known offset
  bool is_scattered = false;
};

/// Call paths are not told apart.
struct SiteKey {
  uint32_t function = 0, location = 0;
  IoLayer layer{};
  bool is_child = false;
  uint32_t site = 0;  ///< one of `sites_without_paths`

  auto operator<=>(const SiteKey&) const = default;
};

/// Requests under a page are small.
constexpr int64_t small_request = 4096;

struct SiteUse {
  Sum sum;
  Amount small;
  std::vector<std::pair<uint32_t, Time>> files;  ///< sorted
  std::vector<int> ranks;                        ///< once they are merged
};

/// A bin holds the requests from its size up to the next one's. Folded calls count at their mean size.
constexpr std::array<int64_t, 10> size_bins = {0,        16,        256,     4 << 10,  16 << 10,
                                               64 << 10, 256 << 10, 1 << 20, 16 << 20, 256 << 20};

struct RankTally {
  int rank = 0;
  Sum total;
  std::vector<std::pair<FileKey, FileUse>> files;  ///< sorted
  std::map<SiteKey, SiteUse> sites;
  std::map<std::pair<IoLayer, bool>, std::array<Sum, size_bins.size()>> sizes;  ///< by layer and `is_child`
};

/// One for each selected rank.
using Tallies = std::vector<RankTally>;

enum class ByFile : uint8_t { no, yes };
Tallies tally(const Scope& scope, ByFile by_file);
Sum total_of(const Tallies& tallies);
/// Of some sorted ranks, or by default of all.
std::map<SiteKey, SiteUse> merge_sites(const Tallies& tallies, std::span<const int> ranks = {});

/// "read 4.00 kB and wrote 1.20 MB in 310 calls".
std::string describe_amount(const Sum& sum);

}  // namespace rankscope::io
