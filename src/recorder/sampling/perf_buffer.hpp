// The buffer through which the kernel hands over the records of a perf event.
#pragma once

#include <linux/perf_event.h>

#include <optional>

#include "format/varint.hpp"
#include "recorder/sampling/snapshot.hpp"

namespace rankscope::recorder {

/// Of user code alone, which needs no privilege, and timed by the monotonic clock.
perf_event_attr software_event(uint64_t config, uint64_t period);

/// Makes each sample end with the registers and this much of the stack, for `read_stack`.
void ask_for_stack(perf_event_attr& attr, uint32_t bytes);
void read_stack(format::ByteReader& sample, Snapshot& snapshot);

/// A descriptor, or -1 with errno set.
int open_perf_event(perf_event_attr attr, int thread);

class PerfBuffer {
 public:
  struct Record {
    uint32_t type;
    std::span<const uint8_t> fields;
  };

  /// `size` is a power of two. False if no more memory may be locked. The mapping keeps the event alive.
  bool map(int event, size_t size);
  void unmap();
  bool is_mapped() const { return control_ != nullptr; }
  size_t size() const { return size_; }

  /// Calls `use` with each record that is there now. One that wraps round is joined in `room`.
  template <class Use>
  void drain(std::span<uint8_t> room, const Use& use) {
    if (!is_mapped()) return;
    for (const uint64_t end = head(); control_->data_tail < end; release_oldest())
      if (const auto record = oldest(room)) use(*record);
  }

 private:
  uint64_t head() const;
  const uint8_t* data() const;
  perf_event_header oldest_header() const;
  std::optional<Record> oldest(std::span<uint8_t> room) const;
  void release_oldest();

  perf_event_mmap_page* control_ = nullptr;
  size_t size_ = 0;
};

}  // namespace rankscope::recorder
