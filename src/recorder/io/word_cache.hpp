// Remembers small numbers by a hash, in fixed memory and with no lock, so a signal handler may use it.
// When it is crowded it forgets.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace rankscope::recorder::io {

class WordCache {
 public:
  static constexpr uint32_t largest = (1U << 28) - 1;

  /// 0 if there is none.
  uint32_t find(uint64_t hash) const {
    for (size_t step = 0; step < ways; ++step) {
      const uint64_t word = words_[place(hash, step)].load(std::memory_order_acquire);
      if (word == 0 || (word ^ hash) <= largest) return word & largest;
    }
    return 0;
  }

  /// `value` is from 1 to `largest`, and is given back.
  uint32_t set(uint64_t hash, uint32_t value) {
    size_t step = 0;
    while (step < ways && words_[place(hash, step)] != 0) ++step;
    words_[place(hash, step % ways)] = (hash & ~uint64_t{largest}) | value;
    return value;
  }

 private:
  static constexpr size_t ways = 8;
  static constexpr size_t size = 16384;
  static size_t place(uint64_t hash, size_t step) { return (hash + step) % size; }

  std::array<std::atomic<uint64_t>, size> words_;
};

}  // namespace rankscope::recorder::io
