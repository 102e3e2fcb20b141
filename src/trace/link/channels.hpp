// A rank's operations, sorted into the sequences within which MPI keeps order.
#pragma once

#include <compare>
#include <span>

#include "trace/link/link.hpp"

namespace rankscope {

struct Channel {
  enum class Role : uint8_t { send, receive, collective };

  Role role;
  uint32_t communicator;
  int32_t peer = 0;
  int32_t tag = 0;
  /// Only like matches like: 0 for plain messages, the bits of a partitioned one, or `epochs`.
  uint16_t variety = 0;

  static constexpr uint16_t epochs = 1;

  std::strong_ordering operator<=>(const Channel&) const = default;
};

/// Where an operation stands among the messages or collectives of its channel, counting the skipped ones.
struct ChannelPlace {
  int64_t number;
  bool only_looks;  ///< a probe, which leaves the message for the next receive
};

/// A rank's end of a channel.
struct ChannelEnd {
  std::span<const OpId> ops;             ///< in the order of posting; a receive channel has the probes too
  std::span<const ChannelPlace> places;  ///< empty if no operation was skipped or is a probe

  ChannelPlace place(size_t index) const {
    return places.empty() ? ChannelPlace{static_cast<int64_t>(index), false} : places[index];
  }
};

class Channels {
 public:
  Channels() = default;
  /// Also marks the operations whose order is in doubt because threads raced.
  Channels(Rank& rank, std::span<const Skipped> skipped);

  /// Sorted.
  const Column<Channel>& all() const { return channels_; }
  /// Empty if the rank has no such channel.
  ChannelEnd end_of(const Channel& channel) const;

  bool is_regular() const { return places_.empty(); }
  uint64_t ambiguous() const { return ambiguous_; }

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.channels_, self.starts_, self.ops_, self.place_starts_, self.places_, self.ambiguous_);
  }

 private:
  std::span<OpId> ops_at(size_t index) {
    return {ops_.begin() + starts_[index], ops_.begin() + starts_[index + 1]};
  }
  void merge_threads(Rank& rank);
  void find_places(const Rank& rank, std::span<const Skipped> skipped);

  Column<Channel> channels_;
  Column<uint32_t> starts_, place_starts_;  ///< by channel, and one more
  Column<OpId> ops_;
  Column<ChannelPlace> places_;
  uint64_t ambiguous_ = 0;
};

}  // namespace rankscope
