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
  is_in_log_ = true;
  allows_restarts_ = slot_restarts_ = false;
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
  empty_slot();
}

bool Stream::restart() {
  const KeepErrno keep;
  const Lock lock(drain_mutex_);
  empty_slot();
  stretch_size_ = size_limit::stretch_size();
  if (!size_limit::start_is_over) return false;
  if (is_in_log_) close_in_log();
  return slot_restarts_ = true;
}

void Stream::close_in_log() {
  log_file::append(header(format::ChunkKind::closed, 0, 0), begin());
  is_in_log_ = false;
}

void Stream::empty_slot() {
  const uint32_t size = written();
  settle();
  drain_settled(size);
  // Empty the slot before moving its base: a kill in between then leaves nothing false.
  cursor_ = begin();
  settle();
  std::atomic_ref(slot_->base).store(slot_->base + size, std::memory_order_release);
  std::atomic_thread_fence(std::memory_order_release);
  drained_ = 0;
  slot_restarts_ = false;
}

void Stream::drain() {
  const Lock lock(drain_mutex_);
  if (slot_ == nullptr) return;
  const format::Extent extent = published();
  drain_settled(extent.settled);
  if (extent.end > extent.settled) drain_unsettled(extent);
}

/// False if the chunk was meant for a recent file that is no longer being written.
bool Stream::append(const format::ChunkHeader& chunk, const uint8_t* payload) {
  bool is_written = true;
  if (!size_limit::is_on) {
    is_written = log_file::append(chunk, payload);
  } else if (is_in_log_) {
    if (allows_restarts_ || chunk.content == format::Content::definitions || size_limit::has_reserve(chunk))
      is_written = size_limit::append_to_log(chunk, payload);
    else
      close_in_log();
  } else if (allows_restarts_) {
    const size_limit::Outcome outcome = size_limit::append_to_recent(recent_number_, chunk, payload);
    if (outcome == size_limit::Outcome::too_late) return false;
    is_written = outcome == size_limit::Outcome::written;
  }
  if (chunk.kind == format::ChunkKind::provisional) return true;
  if (!is_written && chunk.content == format::Content::calls)
    log_file::count_lost(chunk.calls - drained_calls_);
  drained_calls_ = chunk.calls;
  return true;
}

/// Each recent file gets the whole slot, so that it needs no earlier one, however seldom the stream grows.
void Stream::follow_recent_file() {
  if (is_in_log_ || !allows_restarts_ || recent_number_ == size_limit::recent_number()) return;
  recent_number_ = size_limit::recent_number();
  drained_ = unsettled_checksum_ = 0;
}

void Stream::drain_settled(uint32_t end) {
  for (follow_recent_file(); end != drained_; follow_recent_file()) {
    // What these records refer to must reach the log before them.
    if (slot_->content != format::Content::definitions) drain_definitions();
    const auto kind = drained_ == 0 && slot_restarts_ ? format::ChunkKind::restart : format::ChunkKind::data;
    if (!append(header(kind, drained_, end), begin() + drained_)) continue;
    drained_ = end;
    return;
  }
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
  append(chunk, copy);
}

}  // namespace rankscope::recorder
