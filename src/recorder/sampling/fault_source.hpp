// Takes each page fault of one thread, and each mapping that it makes, from perf_event_open.
#pragma once

#include <array>
#include <string_view>

#include "recorder/sampling/perf_buffer.hpp"

namespace rankscope::recorder {

/// Minor, then major.
using FaultCounts = std::array<uint64_t, 2>;

/// Faults that the kernel counted, and of which there is no sample.
struct UnseenFaults {
  FaultCounts in_system_calls{};
  FaultCounts lost{};
};

struct SampledFault {
  uint64_t begin = 0, end = 0;  ///< by the monotonic clock
  uint64_t address = 0;
  uint32_t frame = 0;
  bool is_major = false;
  bool is_on_code = false;
};

struct SampledMapping {
  uint64_t monotonic, address, size;
  std::string_view name;  ///< empty if it is anonymous
};

/// A descriptor. The program may close and reuse it, so each use checks that it is still this event's.
class OwnEvent {
 public:
  bool open(const perf_event_attr& attr, int thread);
  int descriptor() const;
  uint64_t count() const;
  void close();

 private:
  int descriptor_ = -1;
  uint64_t id_ = 0;
};

/// For one thread at a time, over all sources.
class FaultSource {
 public:
  struct Sinks {
    void (*fault)(int thread, const SampledFault&);
    void (*mapping)(const SampledMapping&);
  };

  /// Takes a smaller buffer if it may not lock `size` bytes. False, with errno set, if it cannot start.
  bool start(int thread, size_t size);
  void stop();

  size_t buffer_size() const { return buffer_.size(); }
  /// Becomes readable when the buffer begins to fill; -1 if the source is not started.
  int descriptor() const { return begun_.descriptor(); }

  void drain(Sinks sinks);

  /// Drains, and adds to `unseen` what has been missed since the last time. A fault that is under way is
  /// left for the next.
  void tally(Sinks sinks, UnseenFaults& unseen);

 private:
  bool open_events(size_t size);
  void take_sample(std::span<const uint8_t> fields, Sinks sinks);

  int thread_ = 0;
  OwnEvent begun_;
  std::array<OwnEvent, 2> done_;
  PerfBuffer buffer_;
  std::optional<SampledFault> under_way_;
  FaultCounts seen_{};
  FaultCounts before_start_{};
  UnseenFaults unseen_;
};

}  // namespace rankscope::recorder
