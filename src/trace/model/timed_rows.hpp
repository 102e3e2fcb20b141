// Rows of a rank that last for an interval each. They lie in an annex, so that clocks are corrected for them.
#pragma once

#include <bit>
#include <cstring>

#include "trace/model/trace.hpp"

namespace rankscope::resources {

/// Annexes with a content from here on hold rows as they lie in memory, and are never saved.
constexpr uint16_t first_derived_content = 1000;

inline bool is_derived(const Annex& annex) { return annex.content >= first_derived_content; }

/// `Row` is a plain value with no padding, and names its `Row::content`.
template <class Row>
class TimedRows {
 public:
  /// Empty if the rank has none.
  explicit TimedRows(const Rank& rank) {
    const auto annex = std::ranges::find(rank.annexes, Row::content, &Annex::content);
    if (annex == rank.annexes.end()) return;
    rows_ = {reinterpret_cast<const Row*>(annex->bytes.begin()), annex->bytes.size() / sizeof(Row)};
    times_ = {annex->times.begin(), annex->times.size()};
  }

  size_t size() const { return rows_.size(); }
  bool empty() const { return rows_.empty(); }
  const Row& operator[](size_t index) const { return rows_[index]; }
  Interval interval(size_t index) const { return {times_[2 * index], times_[2 * index + 1]}; }

 private:
  std::span<const Row> rows_;
  std::span<const Time> times_;
};

template <class Row>
std::span<Row> rows_to_change(Rank& rank) {
  const auto annex = std::ranges::find(rank.annexes, Row::content, &Annex::content);
  if (annex == rank.annexes.end()) return {};
  return {reinterpret_cast<Row*>(annex->bytes.begin()), annex->bytes.size() / sizeof(Row)};
}

/// Rows are added by thread, and within a thread by the time they begin.
template <class Row>
void add_timed_row(Rank& rank, const Row& row, Interval interval) {
  auto annex = std::ranges::find(rank.annexes, Row::content, &Annex::content);
  if (annex == rank.annexes.end()) annex = rank.annexes.insert(annex, Annex{.content = Row::content});
  const size_t size = annex->bytes.size();
  annex->bytes.reserve(std::bit_ceil(size + sizeof row));
  annex->bytes.resize(size + sizeof row);
  std::memcpy(annex->bytes.begin() + size, &row, sizeof row);
  annex->times.push_back(interval.begin);
  annex->times.push_back(interval.end);
}

}  // namespace rankscope::resources
