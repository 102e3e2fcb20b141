#include "base/joint_file.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/progress.hpp"
#include "base/sharing.hpp"

namespace rankscope {

JointFile::JointFile(const Path& path) {
  const bool is_shared = spmd::size() > 1;
  temporary_ = from_leader([&] {
    if (file_.emplace(path, is_shared); is_shared) spmd::remove_at_end(file_->temporary());
    return file_->temporary();
  });
}

JointFile::Extent JointFile::write_columns(uint64_t position, const Packer& packer) const {
  constexpr uint64_t page = 4096;  // hosts that write to the same one would get in each other's way
  const auto sizes = from_each(packer.columns_size());
  for (size_t member = 0; member < spmd::member(); ++member)
    position = (position + sizes[member] + page - 1) / page * page;
  // Linux maps a file in the pieces in which it was written, and a member wants little of most ranks.
  const size_t piece = spmd::size() > 1 ? size_t{64} << 10 : block_size;
  Extent extent{position, packer.columns_size()};
  extent.checksums.resize((extent.size + block_size - 1) / block_size);
  spmd::together([&] {
    std::optional<WritableFile> joined;
    const WritableFile& file = file_ ? static_cast<const WritableFile&>(*file_) : joined.emplace(temporary_);
    Progress progress("Writing the index", extent.checksums.size());
    for_each_in_parallel(extent.checksums.size(), [&](size_t block) {
      thread_local std::vector<uint8_t> buffer;
      buffer.resize(std::min(block_size, extent.size - block * block_size));
      packer.copy_columns(block * block_size, buffer);
      extent.checksums[block] = XXH3_64bits(buffer.data(), buffer.size());
      for (size_t done = 0; done < buffer.size(); done += piece)
        file.write_at(position + block * block_size + done, &buffer[done],
                      std::min(piece, buffer.size() - done));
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
