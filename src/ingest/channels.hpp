// A rank's operations, sorted into the sequences within which MPI keeps order.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "ingest/link.hpp"

namespace rankscope {

struct Channel {
  enum class Role : uint8_t { send, receive, collective };

  Role role;
  uint32_t communicator;
  int32_t peer = 0;
  int32_t tag = 0;

  std::strong_ordering operator<=>(const Channel&) const = default;
};

class Channels {
 public:
  Channels() = default;
  /// Also marks the operations whose order is in doubt because threads raced.
  Channels(Rank& rank, std::span<const Skipped> skipped);

  const std::vector<Channel>& all() const { return channels_; }
  /// In the order of posting. A receive channel has the probes too.
  std::span<const OpId> ops_of(size_t index) const {
    return {ops_.begin() + starts_[index], ops_.begin() + starts_[index + 1]};
  }
  std::span<const OpId> ops_of(const Channel& channel) const;

  /// Each operation's place in its channel, counting the skipped ones. Empty if none was skipped.
  std::vector<int64_t> places_in(const Rank& rank, const Channel& channel) const;

  uint64_t ambiguous() const { return ambiguous_; }

 private:
  void merge_threads(Rank& rank);

  std::vector<Channel> channels_;  // sorted
  std::vector<size_t> starts_;
  Column<OpId> ops_;
  std::map<Channel, std::vector<std::pair<Time, int64_t>>> skipped_;
  uint64_t ambiguous_ = 0;
};

}  // namespace rankscope
