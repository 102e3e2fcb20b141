// A rank's operations, sorted into the sequences within which MPI keeps order.
#pragma once

#include <compare>
#include <vector>

#include "trace/trace.hpp"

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
  explicit Channels(Rank& rank);

  const std::vector<Channel>& all() const { return channels_; }
  /// In the order of posting. A receive channel has the probes too.
  std::span<const OpId> ops_of(size_t index) const {
    return {ops_.begin() + starts_[index], ops_.begin() + starts_[index + 1]};
  }
  std::span<const OpId> ops_of(const Channel& channel) const;

  uint64_t ambiguous() const { return ambiguous_; }

 private:
  void merge_threads(Rank& rank);

  std::vector<Channel> channels_;  // sorted
  std::vector<size_t> starts_;
  Column<OpId> ops_;
  uint64_t ambiguous_ = 0;
};

}  // namespace rankscope
