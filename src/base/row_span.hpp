// Ranges over a store that makes each row when it is asked for, so that rows have no address.
#pragma once

#include <compare>
#include <iterator>
#include <ranges>

namespace rankscope {

template <class Store>
class RowIterator {
 public:
  using value_type = typename Store::Row;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;
  using reference = const value_type;
  struct pointer {  // NOLINT(readability-identifier-naming): the standard library asks for this name
    value_type row;
    const value_type* operator->() const { return std::addressof(row); }
  };

  RowIterator() = default;
  RowIterator(const Store* store, difference_type row) : store_(store), row_(row) {}

  [[gnu::always_inline]] reference operator*() const { return (*store_)[row_]; }
  [[gnu::always_inline]] pointer operator->() const { return {**this}; }
  [[gnu::always_inline]] reference operator[](difference_type steps) const { return (*store_)[row_ + steps]; }

  RowIterator& operator+=(difference_type steps) {
    row_ += steps;
    return *this;
  }
  RowIterator& operator-=(difference_type steps) { return *this += -steps; }
  RowIterator& operator++() { return *this += 1; }
  RowIterator& operator--() { return *this -= 1; }
  RowIterator operator++(int) { return {store_, row_++}; }
  RowIterator operator--(int) { return {store_, row_--}; }
  friend RowIterator operator+(RowIterator at, difference_type steps) { return at += steps; }
  friend RowIterator operator+(difference_type steps, RowIterator at) { return at += steps; }
  friend RowIterator operator-(RowIterator at, difference_type steps) { return at -= steps; }
  friend difference_type operator-(RowIterator a, RowIterator b) { return a.row_ - b.row_; }
  friend bool operator==(RowIterator a, RowIterator b) { return a.row_ == b.row_; }
  friend std::strong_ordering operator<=>(RowIterator a, RowIterator b) { return a.row_ <=> b.row_; }

 private:
  const Store* store_ = nullptr;
  difference_type row_ = 0;
};

/// Valid while the store stays where it is.
template <class Store>
class RowSpan {
 public:
  using Iterator = RowIterator<Store>;

  RowSpan() = default;
  RowSpan(Iterator begin, Iterator end) : begin_(begin), end_(end) {}

  Iterator begin() const { return begin_; }
  Iterator end() const { return end_; }
  auto rbegin() const { return std::reverse_iterator(end_); }
  auto rend() const { return std::reverse_iterator(begin_); }
  size_t size() const { return end_ - begin_; }
  bool empty() const { return begin_ == end_; }
  [[gnu::always_inline]] auto operator[](size_t row) const {
    return begin_[static_cast<std::ptrdiff_t>(row)];
  }
  auto front() const { return *begin_; }
  auto back() const { return end_[-1]; }

 private:
  Iterator begin_, end_;
};

/// Gives a store with `size` and `operator[]` the rest of a range's members.
template <class Store>
class RowRange {  // NOLINT(bugprone-crtp-constructor-accessibility): stores are value-initialised
 public:
  auto begin() const { return at(0); }
  auto end() const { return at(self().size()); }
  bool empty() const { return self().size() == 0; }
  auto back() const { return self()[self().size() - 1]; }
  auto span(size_t first, size_t end) const { return RowSpan<Store>(at(first), at(end)); }

 private:
  const Store& self() const { return static_cast<const Store&>(*this); }
  auto at(size_t row) const { return RowIterator<Store>(&self(), static_cast<std::ptrdiff_t>(row)); }
};

}  // namespace rankscope

template <class Store>
inline constexpr bool std::ranges::enable_borrowed_range<rankscope::RowSpan<Store>> = true;
