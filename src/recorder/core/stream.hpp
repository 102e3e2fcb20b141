// One stream of records on its way to the log. One thread at a time writes; any thread may drain.
#pragma once

#include <atomic>
#include <bit>

#include "format/log.hpp"
#include "recorder/core/size_limit.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

class Stream {
 public:
  /// Begins a new stream, in this object's old slot if it has one. False when memory is short.
  bool open(uint64_t process, format::Content content);

  uint32_t id() const { return slot_->stream; }

  /// The bytes that were written so far.
  uint64_t size() const { return slot_->base + written(); }

  bool has_room(size_t size) const {
    return static_cast<size_t>(begin() + format::slot_capacity - cursor_) >= size;
  }

  /// Where the next `size` bytes go. Making room settles all that was written.
  uint8_t* reserve(size_t size) {
    if (!has_room(size)) [[unlikely]]
      spill();
    return cursor_;
  }
  void advance(uint8_t* end) { cursor_ = end; }

  /// Makes all that was written final, and visible after a kill.
  void settle() {
    settled_ = written();
    publish();
  }

  /// Makes all that was written visible after a kill; what is not yet settled may still be changed.
  void publish() {
    std::atomic_ref(slot_->extent)
        .store(std::bit_cast<uint64_t>(format::Extent{settled_, written()}), std::memory_order_release);
  }

  void drop_unsettled() {
    cursor_ = begin() + settled_;
    publish();
    std::atomic_thread_fence(std::memory_order_release);
  }

  /// Is all that was written since the stream had this size still provisional?
  bool can_take_back(uint64_t size) const { return size >= slot_->base + settled_; }

  bool take_back(uint64_t size) {
    if (!can_take_back(size)) return false;
    cursor_ = begin() + (size - slot_->base);
    publish();
    std::atomic_thread_fence(std::memory_order_release);
    return true;
  }

  /// Changes whenever pointers into the slot become invalid.
  uint64_t generation() const { return slot_->base; }

  void set_calls(uint64_t calls) { std::atomic_ref(slot_->calls).store(calls, std::memory_order_relaxed); }
  void count_call() { set_calls(slot_->calls + 1); }
  void note_alive(uint64_t ticks) { slot_->alive_ticks = ticks; }

  /// Under a limit on the trace's size, a stream that `allows_restarts` can lose its middle. Any other ends
  /// when there is no more room.
  void allow_restarts(bool allowed = true) {
    allows_restarts_ = allowed && size_limit::is_on;
    stretch_size_ = size_limit::stretch_size();
  }
  bool is_restart_due() const {
    return allows_restarts_ && (written() > stretch_size_ ||
                                (is_in_log_ && size_limit::start_is_over.load(std::memory_order_relaxed)));
  }
  /// Settles all that was written. If it gives true, what the writer adds next must let a reader begin there.
  [[gnu::noinline]] bool restart();
  /// Does not count what was written since the restart towards the next.
  void begin_stretch() {
    stretch_size_ = std::min<uint32_t>(stretch_size_ + written(), format::slot_size * 3 / 4);
  }

  /// Copies to the log what was published since the last time.
  void drain();

 private:
  uint8_t* begin() const { return reinterpret_cast<uint8_t*>(slot_ + 1); }
  uint32_t written() const { return static_cast<uint32_t>(cursor_ - begin()); }
  format::Extent published() const;
  format::ChunkHeader header(format::ChunkKind kind, uint32_t from, uint32_t to) const;
  [[gnu::noinline]] void spill();
  void empty_slot();
  bool append(const format::ChunkHeader& chunk, const uint8_t* payload);
  void close_in_log();
  void follow_recent_file();
  void drain_settled(uint32_t end);
  void drain_unsettled(format::Extent extent);

  format::SlotHeader* slot_ = nullptr;
  uint8_t* cursor_ = nullptr;
  uint32_t settled_ = 0;
  uint32_t stretch_size_ = 0;
  bool allows_restarts_ = false;
  bool is_in_log_ = true;  ///< or else in the recent files, if it allows restarts

  Mutex drain_mutex_;
  bool slot_restarts_ = false;
  uint64_t recent_number_ = 0;  ///< of the file that has the drained bytes
  uint32_t drained_ = 0;
  uint64_t drained_calls_ = 0;
  uint32_t unsettled_checksum_ = 0;
  Room<uint8_t> unsettled_copy_;
};

}  // namespace rankscope::recorder
