// Rows of a rank that last for an interval each. They lie in a raw stream, so that clocks are corrected for
// them.
#pragma once

#include <bit>
#include <cstring>

#include "trace/model/trace.hpp"

namespace rankscope::resources {

/// Raw streams with a content from here on hold rows as they lie in memory, and are never saved.
constexpr uint16_t first_derived_content = 1000;

/// Such a raw stream holds a rank's stream of probes, and two times for each of its hits.
constexpr uint16_t probes_content = first_derived_content + 3;

inline bool has_raw_stream(const Trace& trace, uint16_t content) {
  return std::ranges::any_of(trace.ranks, [&](const Rank& rank) {
    return std::ranges::find(rank.raw_streams, content, &RawStream::content) != rank.raw_streams.end();
  });
}

inline bool is_derived(const RawStream& raw_stream) { return raw_stream.content >= first_derived_content; }

/// `Row` is a plain value with no padding, and names its `Row::content`.
template <class Row>
class TimedRows {
 public:
  /// Empty if the rank has none.
  explicit TimedRows(const Rank& rank) {
    const auto raw_stream = std::ranges::find(rank.raw_streams, Row::content, &RawStream::content);
    if (raw_stream == rank.raw_streams.end()) return;
    rows_ = {reinterpret_cast<const Row*>(raw_stream->bytes.begin()), raw_stream->bytes.size() / sizeof(Row)};
    times_ = {raw_stream->times.begin(), raw_stream->times.size()};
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
  const auto raw_stream = std::ranges::find(rank.raw_streams, Row::content, &RawStream::content);
  if (raw_stream == rank.raw_streams.end()) return {};
  return {reinterpret_cast<Row*>(raw_stream->bytes.begin()), raw_stream->bytes.size() / sizeof(Row)};
}

/// Rows are added by thread, and within a thread by the time they begin.
template <class Row>
void add_timed_row(Rank& rank, const Row& row, Interval interval) {
  auto raw_stream = std::ranges::find(rank.raw_streams, Row::content, &RawStream::content);
  if (raw_stream == rank.raw_streams.end())
    raw_stream = rank.raw_streams.insert(raw_stream, RawStream{.content = Row::content});
  const size_t size = raw_stream->bytes.size();
  raw_stream->bytes.reserve(std::bit_ceil(size + sizeof row));
  raw_stream->bytes.resize(size + sizeof row);
  std::memcpy(raw_stream->bytes.begin() + size, &row, sizeof row);
  raw_stream->times.push_back(interval.begin);
  raw_stream->times.push_back(interval.end);
}

}  // namespace rankscope::resources
