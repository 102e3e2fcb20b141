#include "base/joint_file.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/progress.hpp"
#include "base/sharing.hpp"

namespace rankscope {

void write_blocks(const WritableFile& file, uint64_t position, const Packer& packer, size_t members,
                  const std::function<void(size_t block, std::span<const uint8_t>)>& see) {
  constexpr size_t block_size = JointFile::block_size;
  // Linux maps a file in the pieces in which it was written, and one of many members wants little of most
  // ranks. But small pieces cost more to write and to map.
  const size_t piece = std::max(size_t{64} << 10, block_size / std::bit_ceil(members * members));
  for_each_in_parallel((packer.columns_size() + block_size - 1) / block_size, [&](size_t block) {
    thread_local std::vector<uint8_t> buffer;
    buffer.resize(std::min(block_size, packer.columns_size() - block * block_size));
    packer.copy_columns(block * block_size, buffer);
    see(block, buffer);
    for (size_t done = 0; done < buffer.size(); done += piece)
      file.write_at(position + block * block_size + done, &buffer[done],
                    std::min(piece, buffer.size() - done));
  });
}

JointFile::JointFile(const Path& path) {
  const bool is_shared = spmd::size() > 1;
  temporary_ = from_leader([&] {
    if (file_.emplace(path, is_shared); is_shared) spmd::remove_at_end(file_->temporary());
    return file_->temporary();
  });
}

JointFile::Extent JointFile::write_columns(uint64_t position, const Packer& packer) const {
  const auto sizes = from_each(packer.columns_size());
  for (size_t member = 0; member < spmd::member(); ++member) position = next_place(position + sizes[member]);
  Extent extent{position, packer.columns_size()};
  extent.checksums.resize((extent.size + block_size - 1) / block_size);
  spmd::together([&] {
    std::optional<WritableFile> joined;
    const WritableFile& file = file_ ? static_cast<const WritableFile&>(*file_) : joined.emplace(temporary_);
    Progress progress("Writing the index", extent.checksums.size());
    write_blocks(file, position, packer, sizes.size(), [&](size_t block, std::span<const uint8_t> bytes) {
      extent.checksums[block] = XXH3_64bits(bytes.data(), bytes.size());
      progress.advance(1);
    });
    if (!temporary_.empty()) file.flush();
  });
  return extent;
}

void JointFile::write_at(uint64_t position, std::string_view bytes) const {
  spmd::together([&] {
    if (!file_) return;
    file_->write_at(position, bytes.data(), bytes.size());
    if (!temporary_.empty()) file_->flush();
  });
}

void JointFile::commit() {
  spmd::together([&] {
    if (file_) file_->commit();
  });
}

}  // namespace rankscope
