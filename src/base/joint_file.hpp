// A new file that all processes of rankscope-mpi write. Like a NewFile, it appears whole or not at all.
#pragma once

#include <functional>

#include "base/files.hpp"
#include "base/serialise.hpp"

namespace rankscope {

/// Writes the packer's columns from `position` on, on all cores, and shows `see` each block of them.
void write_blocks(const WritableFile& file, uint64_t position, const Packer& packer, size_t members,
                  const std::function<void(size_t block, std::span<const uint8_t>)>& see);

/// Where the next member's bytes begin, after some that end here.
inline uint64_t next_place(uint64_t end) {
  constexpr uint64_t page = 4096;  // hosts that write to the same one would get in each other's way
  return (end + page - 1) / page * page;
}

/// Every member makes each of these calls, and all throw if one fails.
class JointFile {
 public:
  static constexpr size_t block_size = size_t{1} << 20;

  explicit JointFile(const Path& path);

  /// Where a member's columns lie, with a checksum for each block.
  struct Extent {
    uint64_t position = 0, size = 0;
    std::vector<uint64_t> checksums;
  };
  /// The leader's begin at `position`, and the others' follow.
  Extent write_columns(uint64_t position, const Packer& packer) const;

  /// Only the leader's bytes count.
  void write_at(uint64_t position, std::string_view bytes) const;
  void commit();

 private:
  std::optional<NewFile> file_;  ///< the leader's
  Path temporary_;
};

}  // namespace rankscope
