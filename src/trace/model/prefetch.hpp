// For walks that go from rank to rank, which the processor's own prefetcher cannot follow. GCC drops a call
// of a function that only prefetches, so these are always inlined.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

[[gnu::always_inline]] inline void prefetch_bytes(const void* begin, const void* end) {
  constexpr size_t line = 64;
  for (const char* at = static_cast<const char*>(begin); at < end; at += line) __builtin_prefetch(at);
  __builtin_prefetch(end);
}

/// The part of the rank that says where its calls and operations lie.
[[gnu::always_inline]] inline void prefetch_columns(const Rank& rank) {
  prefetch_bytes(&rank.calls, &rank.awaits);
}

template <class Row>
[[gnu::always_inline]] inline void prefetch_rows(const Column<Row>& column, size_t first, size_t count) {
  if (first < column.size())
    prefetch_bytes(&column[first], &column[std::min(first + count, column.size()) - 1]);
}

/// Of `Calls` or `Ops`.
template <class Store>
[[gnu::always_inline, gnu::flatten]] inline void prefetch_rows(const Store& store, size_t first,
                                                               size_t count) {
  if (first >= store.size()) return;
  const size_t last = std::min(first + count, store.size()) - 1;
  const auto of_field = [&](const auto& field) __attribute__((always_inline)) {
    if constexpr (requires { field.place_of(first); }) {
      __builtin_prefetch(field.place_of(first));
      __builtin_prefetch(field.place_of(last));
    }
  };
  auto of_all = [&](const auto&... fields) __attribute__((always_inline)) { (of_field(fields), ...); };
  Store::list_fields(of_all, store);
}

}  // namespace rankscope
