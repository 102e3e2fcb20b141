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

struct Delivery {
  std::shared_ptr<MappedFile> file;
  uint64_t position = 0;  ///< of this member's columns
};

Delivery deliver_through(const Path& folder, const Packer& own) {
  const Path path =
      from_leader([&] { return folder / fmt::format("exchange.{:08x}.part", std::random_device()()); });
  JointFile file(path);
  Delivery delivery{.position = file.write_columns(0, own).position};
  if (spmd::is_leader()) spmd::remove_at_end(path);
  file.commit();
  spmd::together([&] { delivery.file = map_in_common(path); });
  if (spmd::is_leader()) remove_if_harmless(path);
  return delivery;
}

/// Nothing if no folder can take it, but messages can.
std::optional<Delivery> deliver(const Packer& own, uint64_t total) {
  constexpr uint64_t most_without_folder = 1'000'000'000;
  std::string problem = "there is none";
  for (const Path& folder : spmd::folders()) {
    std::error_code ignored;
    if (spmd::is_leader()) create_directories(folder, ignored);
    try {
      return deliver_through(folder, own);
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
  for (const std::string& size : spmd::gather(std::to_string(own.columns_size() + own.fields().size())))
    total += std::stoull(size);
  constexpr uint64_t most_for_each = 64;  // the exchanges below must not come here again
  if (total <= most_in_messages + most_for_each * spmd::size()) return exchange_by_messages(own, read);
  // The fields follow the columns, as one more.
  std::string fields = std::exchange(own.fields(), {});
  const uint64_t fields_position = own.columns_size();
  own(Column<char>::view(fields));
  const auto delivery = deliver(own, total);
  if (!delivery) {
    own.fields() = fields;
    return exchange_by_messages(own, read);
  }
  std::string().swap(fields);
  const auto positions = from_each(std::array{delivery->position, delivery->position + fields_position});
  const auto at = [bytes = delivery->file->bytes()](uint64_t position) {
    return bytes.data() + std::min<uint64_t>(position, bytes.size());
  };
  for (size_t member = 0; member < positions.size(); ++member)
    if (member != spmd::member()) read(member, Unpacker(at(positions[member][1]), at(positions[member][0])));
  return delivery->file;
}

}  // namespace rankscope
