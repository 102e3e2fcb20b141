// Call paths, at about a nanosecond a frame.
//
// A path is unwound once, which also shows where on the stack each of its return addresses lies. A return
// address fixes the size of its frame, and so the place of the next. So when a call comes from the same
// address at the same depth again, and those places still hold the same values, it is the same path.
#pragma once

#include <array>
#include <span>

#include "recorder/core/modules.hpp"
#include "recorder/core/stack.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

struct CallPath {
  uint64_t key = 0;
  uint32_t site = 0;
  uint16_t depth = 0;
  bool is_under_python = false;  ///< it ends where the interpreter's own frames begin

  /// They follow it in memory, innermost first.
  std::span<const ReturnSlot> slots() const { return {reinterpret_cast<const ReturnSlot*>(this + 1), depth}; }
};

/// One thread's. Its memory is mapped at first use, and only what is used is touched.
class PathCache {
 public:
  /// `stack` is an address in the frame of whoever asks.
  static uint64_t key_of(const char* function, void* return_address, void* stack) {
    const auto word = [](const void* address) { return reinterpret_cast<uintptr_t>(address); };
    return word(function) * 0xff51afd7ed558ccd ^ word(return_address) * 0xc4ceb9fe1a85ec53 ^
           word(stack) * 0x9e3779b97f4a7c15;
  }

  /// The calling thread's path. If it is unknown, `key` becomes the one to add it under.
  const CallPath* find(uint64_t& key) const {
    if (memory_ == nullptr) [[unlikely]]
      return nullptr;
    for (;;) {
      const uint32_t at = memory_->table[place_of(key)];
      if (at == 0) [[unlikely]]
        return nullptr;
      const CallPath& path = path_at(at);
      const ReturnSlot* slot = path.slots().data() + 1;  // the first is in the key
      const ReturnSlot* const end = path.slots().data() + path.depth;
      while (slot < end && *slot->place == slot->value) ++slot;
      if (slot >= end) [[likely]]
        return &path;
      key = (key + reinterpret_cast<uintptr_t>(*slot->place)) * 0x9e3779b97f4a7c15 + 1;
    }
  }

  /// Unwinds, and leaves `site` to the caller. Null if there is no room or no unwinder, or if new paths keep
  /// coming, so that unwinding would slow the program.
  CallPath* add(uint64_t key, void* return_address);

  void clear();

 private:
  static constexpr int bits = 16;
  struct Memory {
    std::array<uint32_t, size_t{1} << bits> table;  ///< indexes of `words`, or 0
    std::array<uint64_t, size_t{1} << 20> words;
  };

  const CallPath& path_at(uint32_t at) const {
    return *reinterpret_cast<const CallPath*>(&memory_->words[at]);
  }
  size_t place_of(uint64_t key) const {
    size_t place = key >> (64 - bits);
    while (memory_->table[place] != 0 && path_at(memory_->table[place]).key != key)
      place = (place + 1) % memory_->table.size();
    return place;
  }
  bool may_unwind();

  Memory* memory_ = nullptr;
  uint32_t used_words_ = 1;
  uint32_t count_ = 0;
  uint64_t unwound_ = 0;
  uint64_t began_ns_ = 0;
};

/// Defines the path's frames below `parent`, without those of the recorder and of MPI's bindings, and gives
/// the innermost. `define` is `native_frame` or `unshared_frame`.
uint32_t frame_of_path(const CallPath& path, uint32_t parent, uint32_t (*define)(uint32_t, CodeAddress));

/// The return address of that innermost frame.
void* address_of_path(const CallPath& path);

}  // namespace rankscope::recorder
