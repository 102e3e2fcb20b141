// The values that were asked for last, for a server that is asked much the same again and again.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>

#include "base/parallel.hpp"

namespace rankscope {

/// Any thread may ask. A value lives on while someone holds it.
template <class Key, class Value>
class Recent {
 public:
  /// Once the weights add up to more than `budget`, the values that have been unused longest are dropped.
  explicit Recent(size_t budget) : budget_(budget) {}

  /// `make` gives a `std::shared_ptr`, and runs once for all who ask meanwhile. A value weighs 1, or its
  /// `weight()`.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make) const {
    const std::shared_ptr<Entry> entry = entry_for(key);
    entry->once.run([&] {
      entry->value = make();
      size_t weight = 1;
      if constexpr (requires { entry->value->weight(); }) weight = entry->value->weight();
      admit(key, *entry, weight);
    });
    return entry->value;
  }

 private:
  struct Entry {
    Once once;
    std::shared_ptr<const Value> value;
    size_t weight = 0;
    uint64_t used_at = 0;
  };

  std::shared_ptr<Entry> entry_for(const Key& key) const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Entry>& entry = entries_[key];
    if (!entry) entry = std::make_shared<Entry>();
    entry->used_at = ++clock_;
    return entry;
  }

  void admit(const Key& key, Entry& entry, size_t weight) const {
    const std::scoped_lock lock(mutex_);
    if (const auto own = entries_.find(key); own == entries_.end() || own->second.get() != &entry) return;
    entry.weight = weight;
    for (weight_ += weight; weight_ > budget_ && entries_.size() > 1;) {
      const auto oldest =
          std::ranges::min_element(entries_, {}, [](const auto& one) { return one.second->used_at; });
      weight_ -= oldest->second->weight;
      entries_.erase(oldest);
    }
  }

  size_t budget_;
  mutable std::mutex mutex_;
  mutable std::map<Key, std::shared_ptr<Entry>> entries_;
  mutable size_t weight_ = 0;
  mutable uint64_t clock_ = 0;
};

}  // namespace rankscope
