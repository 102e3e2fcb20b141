// A hash map from non-zero words to small values, with open addressing. The caller locks.
#pragma once

#include "recorder/core/support.hpp"

namespace rankscope::recorder {

template <class Value>
class WordMap {
 public:
  Value* find(uint64_t key) const {
    if (entries_ == nullptr || key == 0) return nullptr;
    Entry& entry = entries_[place_of(key)];
    return entry.key == key ? &entry.value : nullptr;
  }

  /// Adds or replaces; false when memory is short.
  bool set(uint64_t key, const Value& value) {
    if (2 * (size_ + 1) > capacity() && !grow()) return false;
    Entry& entry = entries_[place_of(key)];
    size_ += entry.key == 0 ? 1 : 0;
    entry = {key, value};
    return true;
  }

  void erase(uint64_t key) {
    if (find(key) == nullptr) return;
    const size_t mask = capacity() - 1;
    size_t hole = place_of(key);
    for (size_t at = (hole + 1) & mask; entries_[at].key != 0; at = (at + 1) & mask) {
      if (((at - spread(entries_[at].key, bits_)) & mask) < ((at - hole) & mask)) continue;
      entries_[hole] = entries_[at];
      hole = at;
    }
    entries_[hole].key = 0;
    --size_;
  }

  void clear() {
    free_pages(entries_, capacity() * sizeof(Entry));
    *this = {};
  }

 private:
  struct Entry {
    uint64_t key;
    Value value;
  };

  size_t capacity() const { return entries_ != nullptr ? size_t{1} << bits_ : 0; }

  size_t place_of(uint64_t key) const {
    size_t at = spread(key, bits_);
    while (entries_[at].key != key && entries_[at].key != 0) at = (at + 1) & (capacity() - 1);
    return at;
  }

  [[gnu::noinline]] bool grow() {
    WordMap larger;
    larger.bits_ = bits_ + 1;
    larger.size_ = size_;
    larger.entries_ = static_cast<Entry*>(grow_pages(nullptr, 0, sizeof(Entry) << larger.bits_));
    if (larger.entries_ == nullptr) return false;
    for (size_t i = 0; i < capacity(); ++i)
      if (entries_[i].key != 0) larger.entries_[larger.place_of(entries_[i].key)] = entries_[i];
    clear();
    *this = larger;
    return true;
  }

  Entry* entries_ = nullptr;
  int bits_ = 5;
  size_t size_ = 0;
};

}  // namespace rankscope::recorder
