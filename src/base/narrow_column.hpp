// Unsigned numbers, each in as few bytes as the largest of them needs.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/column.hpp"

namespace rankscope {

class NarrowColumn {
 public:
  NarrowColumn() = default;
  NarrowColumn(NarrowColumn&& other) noexcept { swap(other); }
  NarrowColumn& operator=(NarrowColumn&& other) noexcept {
    swap(other);
    return *this;
  }
  ~NarrowColumn() {
    if (capacity_ > 0) free_block(bytes_);
  }

  /// Of what `bytes()` gave. The memory must outlive the column, which may then not be changed.
  static NarrowColumn view(const uint8_t* bytes, size_t size, size_t width);
  std::span<const uint8_t> bytes() const { return {bytes_, width_ == 0 ? 0 : size_ * width_ + slack}; }

  size_t size() const { return size_; }
  size_t width() const { return width_; }
  const void* place_of(size_t row) const { return bytes_ + row * width_; }

  uint64_t operator[](size_t row) const { return word_at(place_of(row)) & largest_; }

  /// Reads rows one after another, in half the instructions. The column may not change meanwhile.
  class Cursor {
   public:
    Cursor(const NarrowColumn& column, size_t row)
        : place_(column.bytes_ + row * column.width_), width_(column.width_), largest_(column.largest_) {}

    uint64_t operator*() const { return word_at(place_) & largest_; }
    void operator++() { place_ += width_; }

   private:
    const uint8_t* place_;
    size_t width_;
    uint64_t largest_;
  };

  /// Adds `value_of(item)` for each item in turn. None may exceed `largest`.
  template <class Items, class Value>
  void append(const Items& items, uint64_t largest, const Value& value_of) {
    const size_t size = size_ + items.size();
    if (largest > largest_ || size > room_)
      make_room(largest, size > room_ ? std::max(size, 2 * size_) : room_);
    const size_t width = width_;
    uint8_t* place = bytes_ + std::exchange(size_, size) * width;
    if (width == 0) return;
    for (const auto& item : items) {
      const uint64_t value = value_of(item);
      std::memcpy(std::exchange(place, place + width), &value, sizeof value);
    }
  }

  void push_back(uint64_t value) {
    if (value > largest_ || size_ == room_) [[unlikely]]
      make_room(value, size_ == room_ ? std::max<size_t>(16, 2 * size_) : room_);
    const size_t row = size_++;
    if (width_ > 0) std::memcpy(bytes_ + row * width_, &value, sizeof value);
  }

  void set(size_t row, uint64_t value) {
    if (value > largest_) [[unlikely]]
      make_room(value, room_);
    uint8_t* place = bytes_ + row * width_;
    if (row + 1 == size_ && width_ > 0)
      std::memcpy(place, &value, sizeof value);
    else
      for (size_t left = width_; left > 0; --left, value >>= 8) *place++ = static_cast<uint8_t>(value);
  }

  void reserve(size_t rows) {
    if (rows > room_) make_room(0, rows);
  }

 private:
  /// Every row is read as a whole word.
  static constexpr size_t slack = sizeof(uint64_t);
  static constexpr uint64_t no_bytes = 0;
  static_assert(std::endian::native == std::endian::little);

  static uint64_t word_at(const void* place) {
    uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
  }

  void make_room(uint64_t value, size_t rows);
  void set_width(size_t width);
  void swap(NarrowColumn& other) noexcept;

  uint8_t* bytes_ = reinterpret_cast<uint8_t*>(const_cast<uint64_t*>(&no_bytes));
  size_t width_ = 0;
  uint64_t largest_ = 0;
  size_t size_ = 0;
  size_t room_ = 0;      ///< in rows
  size_t capacity_ = 0;  ///< in bytes; 0 for a view, and while all rows are 0
};

}  // namespace rankscope
