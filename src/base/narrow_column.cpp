#include "base/narrow_column.hpp"

namespace rankscope {

NarrowColumn NarrowColumn::view(const uint8_t* bytes, size_t size, size_t width) {
  NarrowColumn column;
  if (width > 0) column.bytes_ = const_cast<uint8_t*>(bytes);
  column.set_width(width);
  column.size_ = column.room_ = size;
  return column;
}

void NarrowColumn::make_room(uint64_t value, size_t rows) {
  const size_t width = std::max<size_t>(width_, (std::bit_width(value) + 7) / 8);
  if (width > 0) {
    const size_t capacity = rows * width + slack;
    bytes_ = static_cast<uint8_t*>(resize_block(capacity_ > 0 ? bytes_ : nullptr, capacity));
    capacity_ = capacity;
  }
  if (width > width_) {
    // From the back, so that no row is overwritten before it is read.
    for (size_t row = size_; width_ > 0 && row-- > 0;) {
      const uint64_t old = (*this)[row];
      // A whole word that ends with the row is quicker. Near the front it would reach rows that are unread.
      const uint64_t word = old << 8 * (slack - width);
      if (row >= slack)
        std::memcpy(bytes_ + (row + 1) * width - slack, &word, slack);
      else
        std::memcpy(bytes_ + row * width, &old, width);
    }
    const size_t filled = width_ > 0 ? size_ * width : 0;
    std::memset(bytes_ + filled, 0, size_ * width + slack - filled);
    set_width(width);
  }
  room_ = rows;
}

void NarrowColumn::set_width(size_t width) {
  width_ = width;
  largest_ = width < sizeof(uint64_t) ? (uint64_t{1} << 8 * width) - 1 : UINT64_MAX;
}

void NarrowColumn::swap(NarrowColumn& other) noexcept {
  std::swap(bytes_, other.bytes_);
  std::swap(width_, other.width_);
  std::swap(largest_, other.largest_);
  std::swap(size_, other.size_);
  std::swap(room_, other.room_);
  std::swap(capacity_, other.capacity_);
}

}  // namespace rankscope
