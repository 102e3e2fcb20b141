#include "base/sharing.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <random>

#include "base/error.hpp"
#include "base/joint_file.hpp"
#include "base/residence.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

/// Values up to this size, over all members, travel as messages.
constexpr uint64_t most_in_messages = uint64_t{4} << 20;

using PackedReader = std::function<void(size_t member, Unpacker packed)>;

Storage exchange_by_messages(Packer& own, const PackedReader& read) {
  std::string columns(own.columns_size(), '\0');
  if (!columns.empty()) own.copy_columns(0, {reinterpret_cast<uint8_t*>(columns.data()), columns.size()});
  const auto all = std::make_shared<std::vector<std::string>>(spmd::gather(std::move(columns)));
  const auto fields = spmd::gather(std::move(own.fields()));
  for (size_t member = 0; member < fields.size(); ++member)
    if (member != spmd::member()) read(member, Unpacker(fields[member].data(), (*all)[member].data()));
  return all;
}

/// NFS alone takes a removed file away from the hosts that still have it open.
void remove_if_harmless(const Path& file) {
  struct statfs about{};
  std::error_code ignored;
  if (statfs(file.c_str(), &about) == 0 && about.f_type != NFS_SUPER_MAGIC) remove(file, ignored);
}

/// The sizes of what one member packed.
struct Packed {
  uint64_t columns = 0, fields = 0;
};

/// A system lets one process write to a file at a time, so members take turns at a few. More would cost a
/// parallel file system too many opens.
struct Delivery {
  static constexpr size_t most_files = 4;

  std::vector<uint64_t> positions;                 ///< by member
  std::vector<std::shared_ptr<MappedFile>> files;  ///< a member's is at its number modulo theirs
};

Delivery deliver_through(const Path& folder, const Packer& own, std::span<const Packed> sizes) {
  Delivery delivery;
  std::vector<uint64_t> ends(std::min(sizes.size(), Delivery::most_files));
  for (size_t member = 0; member < sizes.size(); ++member) {
    uint64_t& end = ends[member % ends.size()];
    delivery.positions.push_back(
        std::exchange(end, next_place(end + sizes[member].columns + sizes[member].fields)));
  }
  const std::vector<Path> paths = from_leader([&] {
    std::vector<Path> made;
    while (made.size() < ends.size()) {
      spmd::remove_at_end(
          made.emplace_back(folder / fmt::format("exchange.{:08x}.part", std::random_device()())));
      write_file(made.back(), "");
    }
    return made;
  });
  const auto remove_all = [&] {
    if (spmd::is_leader()) std::ranges::for_each(paths, remove_if_harmless);
  };
  try {
    spmd::together([&, member = spmd::member()] {
      const WritableFile file(paths[member % paths.size()]);
      write_blocks(file, delivery.positions[member], own, sizes.size(),
                   [](size_t, std::span<const uint8_t>) {});
      file.flush();
    });
    spmd::together([&] { delivery.files = map_in_common(paths); });
  } catch (const Error&) {
    remove_all();  // they may have filled the disk
    throw;
  }
  remove_all();
  return delivery;
}

/// Nothing if no folder can take it, but messages can.
std::optional<Delivery> deliver(const Packer& own, std::span<const Packed> sizes, uint64_t total) {
  constexpr uint64_t most_without_folder = 1'000'000'000;
  std::string problem = "there is none";
  for (const Path& folder : spmd::folders()) {
    std::error_code ignored;
    if (spmd::is_leader()) create_directories(folder, ignored);
    try {
      return deliver_through(folder, own, sizes);
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  if (total <= most_without_folder) return std::nullopt;
  throw Error("the processes need {} free in a folder that all can write, the trace's or XDG_CACHE_HOME: {}",
              show_bytes(static_cast<double>(total)), problem);
}

}  // namespace

Storage exchange_packed(Packer& own, const PackedReader& read) {
  uint64_t total = 0;
  std::vector<Packed> sizes;
  const Packed own_size{own.columns_size(), own.fields().size()};
  for (const std::string& size : spmd::gather({reinterpret_cast<const char*>(&own_size), sizeof own_size})) {
    sizes.push_back(Unpacker(size.data()).next<Packed>());
    total += sizes.back().columns + sizes.back().fields;
  }
  constexpr uint64_t most_for_each = 64;  // the exchanges below must not come here again
  if (total <= most_in_messages + most_for_each * spmd::size()) return exchange_by_messages(own, read);
  // The fields follow the columns, as one more.
  std::string fields = std::exchange(own.fields(), {});
  own(Column<char>::view(fields));
  auto delivery = deliver(own, sizes, total);
  if (!delivery) {
    own.fields() = fields;
    return exchange_by_messages(own, read);
  }
  std::string().swap(fields);
  for (size_t member = 0; member < sizes.size(); ++member) {
    const auto bytes = delivery->files[member % delivery->files.size()]->bytes();
    const auto at = [&](uint64_t offset) {
      return bytes.data() + std::min<uint64_t>(delivery->positions[member] + offset, bytes.size());
    };
    if (member != spmd::member()) read(member, Unpacker(at(sizes[member].columns), at(0)));
  }
  return std::make_shared<Delivery>(std::move(*delivery));
}

}  // namespace rankscope
