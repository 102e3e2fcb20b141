// An array of plain rows that either grows in memory or is a view of a mapped file.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "base/blocks.hpp"

namespace rankscope {

template <class T>
class Column {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Column() = default;
  Column(Column&& other) noexcept { swap(other); }
  Column& operator=(Column&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Column() {
    if (capacity_ > 0) free_block(rows_);
  }

  /// The memory must outlive the column, which may then not be changed.
  static Column view(std::span<const T> rows) {
    Column column;
    column.rows_ = const_cast<T*>(rows.data());
    column.size_ = rows.size();
    return column;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return rows_; }
  T* end() { return rows_ + size_; }
  const T* begin() const { return rows_; }
  const T* end() const { return rows_ + size_; }
  T& operator[](size_t row) { return std::span(rows_, size_)[row]; }
  const T& operator[](size_t row) const { return std::span(rows_, size_)[row]; }
  T& back() { return (*this)[size_ - 1]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void reserve(size_t rows) {
    if (rows <= capacity_) return;
    rows_ = static_cast<T*>(resize_block(rows_, rows * sizeof(T)));
    capacity_ = rows;
  }

  void push_back(T row) {
    if (size_ == capacity_) [[unlikely]]
      reserve(std::max<size_t>(4, 2 * size_));
    rows_[size_++] = row;
  }

  void append(std::span<const T> rows) {
    if (size_ + rows.size() > capacity_) reserve(std::max(size_ + rows.size(), 2 * size_));
    std::copy(rows.begin(), rows.end(), end());
    size_ += rows.size();
  }

  void resize(size_t rows) {
    reserve(rows);
    if (rows > size_) std::fill(end(), rows_ + rows, T{});
    size_ = rows;
  }

 private:
  void swap(Column& other) noexcept {
    std::swap(rows_, other.rows_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* rows_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;  ///< 0 for a view
};

}  // namespace rankscope
