// What one thread's calls add up to since the start of a limited log ended. Each restart of its stream says
// so, which makes up for whatever was dropped before it.
#pragma once

#include <optional>
#include <span>

#include "format/records.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

/// The operations that MPI keeps in order with this one; nothing if it is matched with none, or has a
/// wildcard.
inline std::optional<format::Tuple> channel_of(const format::Tuple& tuple) {
  if (is_collective(tuple.kind()))
    return format::Tuple{.operation = static_cast<int64_t>(OpKind::other_collective),
                         .communicator = tuple.communicator};
  const bool is_matched =
      tuple.kind() == OpKind::send || tuple.kind() == OpKind::receive || tuple.kind() == OpKind::epoch_begin;
  if (!is_matched || tuple.peer < 0 || tuple.tag < 0) return std::nullopt;
  return format::Tuple{0, tuple.operation & (format::kind_mask | format::partitioned), tuple.communicator,
                       tuple.peer, tuple.tag};
}

class Ledger {
 public:
  struct Total {
    uint64_t calls, ticks;
  };
  /// Whose channels were too many to count.
  enum class Overflow : uint8_t { none, messages, all };

  bool is_open = false;       ///< nothing is added up before that
  uint32_t first_stream = 0;  ///< it goes on when another thread takes this one's place

  void enter(uint32_t site, uint64_t now);
  [[gnu::noinline]] void leave(uint64_t now);
  void add_call(uint32_t site, uint64_t ticks);
  [[gnu::noinline]] void add_operations(format::Tuple tuple, int64_t count);
  void begin_phase(int64_t name);
  void end_phase(int64_t name);
  void begin_thread() { depth_ = phase_count_ = 0; }

  bool is_in_call() const { return depth_ > 0; }
  /// By site.
  std::span<const Total> totals() const { return {totals_.data(), site_count_}; }
  /// With the count in `bytes`, which is 0 for a free place.
  std::span<const format::Tuple> channels() const { return channels_; }
  Overflow overflow() const { return overflow_; }
  /// The open ones, outermost first.
  std::span<const int64_t> phases() const { return {phases_.data(), phase_count_}; }

 private:
  struct OpenCall {
    uint32_t site;
    uint64_t since;
  };

  std::array<OpenCall, 8> open_{};
  size_t depth_ = 0;
  std::array<int64_t, 16> phases_{};
  size_t phase_count_ = 0;
  Room<Total> totals_;
  size_t site_count_ = 0;
  std::array<format::Tuple, 4096> channels_;
  size_t channel_count_ = 0;
  Overflow overflow_ = Overflow::none;
};

}  // namespace rankscope::recorder
