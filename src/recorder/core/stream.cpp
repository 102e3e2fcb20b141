#include "recorder/core/stream.hpp"

#include <cstring>

#include "recorder/core/definitions.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/ring.hpp"

namespace rankscope::recorder {

bool Stream::open(uint64_t process, format::Content content) {
  static std::atomic<uint32_t> next_id;
  const Lock lock(drain_mutex_);
  const bool is_new_slot = slot_ == nullptr;
  if (is_new_slot) slot_ = ring::add_slot();
  if (slot_ == nullptr) return false;
  cursor_ = begin();
  settle();
  *slot_ = {.process = process, .stream = next_id++, .content = content};
  drained_ = 0;
  drained_calls_ = 0;
  if (is_new_slot) log_file::note_slots(ring::slots_in_file(), ring::slots_in_memory());
  return true;
}

format::Extent Stream::published() const {
  return std::bit_cast<format::Extent>(std::atomic_ref(slot_->extent).load(std::memory_order_acquire));
}

format::ChunkHeader Stream::header(format::ChunkKind kind, uint32_t from, uint32_t to) const {
  return {.size = to - from,
          .stream = slot_->stream,
          .content = slot_->content,
          .kind = kind,
          .offset = slot_->base + from,
          .calls = std::atomic_ref(slot_->calls).load(std::memory_order_relaxed)};
}

void Stream::spill() {
  const KeepErrno keep;
  const Lock lock(drain_mutex_);
  const uint32_t size = written();
  settle();
  drain_settled(size);
  // Empty the slot before moving its base: a kill in between then leaves nothing false.
  cursor_ = begin();
  settle();
  std::atomic_ref(slot_->base).store(slot_->base + size, std::memory_order_release);
  std::atomic_thread_fence(std::memory_order_release);
  drained_ = 0;
}

void Stream::drain() {
  const Lock lock(drain_mutex_);
  if (slot_ == nullptr) return;
  const format::Extent extent = published();
  drain_settled(extent.settled);
  if (extent.end > extent.settled) drain_unsettled(extent);
}

void Stream::drain_settled(uint32_t end) {
  if (end == drained_) return;
  // What these records refer to must reach the log before them.
  if (slot_->content != format::Content::definitions) drain_definitions();
  const format::ChunkHeader chunk = header(format::ChunkKind::data, drained_, end);
  if (!log_file::append(chunk, begin() + drained_) && slot_->content == format::Content::calls)
    log_file::count_lost(chunk.calls - drained_calls_);
  drained_ = end;
  drained_calls_ = chunk.calls;
}

void Stream::drain_unsettled(format::Extent extent) {
  const format::ChunkHeader chunk = header(format::ChunkKind::provisional, extent.settled, extent.end);
  uint8_t* copy = unsettled_copy_.reserve(chunk.size);
  if (copy == nullptr) return;
  std::memcpy(copy, begin() + extent.settled, chunk.size);
  std::atomic_thread_fence(std::memory_order_acquire);
  const format::Extent now = published();
  if (now.settled != extent.settled || now.end < extent.end) return;  // the writer has moved on
  const uint32_t checksum = format::sealed(chunk, copy).header_checksum;
  if (checksum == unsettled_checksum_) return;
  unsettled_checksum_ = checksum;
  drain_definitions();
  log_file::append(chunk, copy);
}

}  // namespace rankscope::recorder
