// Rows as columns of varints. Each field has a number and a size, so a reader passes over those that it does
// not know, and leaves those that are absent at their defaults.
#pragma once

#include <bit>
#include <functional>

#include "format/varint.hpp"
#include "interchange/saved/schema.hpp"

namespace rankscope::saved {

template <class T>
concept Record = requires { fields(Of<T>()); };
template <class T>
concept List = requires(T list) { list.resize(0); } && !std::is_same_v<T, std::string>;
template <class T>
concept Packed = requires { typename T::Row; };
template <class T>
concept RowId = requires(T id) { id.exists(); };

inline void put_number(std::string& out, uint64_t value) {
  std::array<uint8_t, format::max_varint_size> bytes{};
  out.append(bytes.begin(), format::put(bytes.data(), value));
}

inline void put_word(std::string& out, uint64_t value) {
  for (int shift = 0; shift < 64; shift += 8) out += static_cast<char>(value >> shift);
}

inline void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

template <class T>
uint64_t as_integer(T value) {
  if constexpr (RowId<T>)
    return value.exists() ? static_cast<uint32_t>(value) : UINT64_MAX;
  else
    return static_cast<uint64_t>(value);
}

/// Writes what `get` gives for each of `rows`.
template <class Rows, class Get>
void put_column(std::string& out, const Rows& rows, const Get& get) {
  using Value = std::remove_cvref_t<decltype(get(*rows.begin()))>;
  if constexpr (Record<Value>) {
    const auto put_field = [&](auto field) {
      std::string column;
      put_column(column, rows, [&](const auto& row) -> auto& { return get(row).*field.member; });
      put_number(out, field.number);
      put_text(out, column);
    };
    std::apply([&](auto... field) { (put_field(field), ...); }, fields(Of<Value>()));
    put_number(out, 0);
  } else if constexpr (Packed<Value>) {
    for (const auto& row : rows) {
      const std::vector<typename Value::Row> plain(get(row).begin(), get(row).end());
      put_column(out, std::span(&plain, 1), std::identity());
    }
  } else if constexpr (List<Value>) {
    for (const auto& row : rows) {
      put_number(out, get(row).size());
      if (!get(row).empty()) put_column(out, get(row), std::identity());
    }
  } else if constexpr (std::is_same_v<Value, std::string>) {
    for (const auto& row : rows) put_text(out, get(row));
  } else if constexpr (std::is_same_v<Value, double>) {
    for (const auto& row : rows) put_word(out, std::bit_cast<uint64_t>(get(row)));
  } else {
    uint64_t previous = 0;
    for (const auto& row : rows) {
      const uint64_t value = as_integer(get(row));
      put_number(out, format::zigzag(static_cast<int64_t>(value - std::exchange(previous, value))));
    }
  }
}

template <class Rows, class Get>
void read_column(format::ByteReader& in, Rows& rows, const Get& get);

template <class Rows, class Get>
void read_fields(format::ByteReader& in, Rows& rows, const Get& get) {
  using Value = std::remove_cvref_t<decltype(get(*rows.begin()))>;
  for (uint64_t previous = 0, number = in.number(); number != 0; number = in.number()) {
    if (number <= std::exchange(previous, number)) return in.fail();
    format::ByteReader column(in.bytes(in.number()));
    const auto read_field = [&](auto field) {
      if (field.number != number) return;
      read_column(column, rows, [&](auto& row) -> auto& { return get(row).*field.member; });
      if (column.failed() || !column.at_end()) in.fail();
    };
    std::apply([&](auto... field) { (read_field(field), ...); }, fields(Of<Value>()));
  }
}

template <class Rows, class Get>
void read_column(format::ByteReader& in, Rows& rows, const Get& get) {
  using Value = std::remove_cvref_t<decltype(get(*rows.begin()))>;
  if constexpr (Record<Value>) {
    read_fields(in, rows, get);
  } else if constexpr (Packed<Value>) {
    for (auto& row : rows) {
      std::array<std::vector<typename Value::Row>, 1> plain;
      read_column(in, plain, std::identity());
      for (const auto& item : plain[0]) get(row).push_back(item);
    }
  } else if constexpr (List<Value>) {
    for (auto& row : rows) {
      const uint64_t count = in.number();
      const size_t before = in.remaining();
      if (count > before) return in.fail();
      get(row).resize(count);
      if (count > 0) read_column(in, get(row), std::identity());
      // Each row takes a byte at least, which bounds the memory that a file can ask for.
      if (before - in.remaining() < count) return in.fail();
    }
  } else if constexpr (std::is_same_v<Value, std::string>) {
    for (auto& row : rows) get(row) = in.text();
  } else if constexpr (std::is_same_v<Value, double>) {
    for (auto& row : rows) get(row) = std::bit_cast<double>(in.fixed());
  } else {
    uint64_t value = 0;
    for (auto& row : rows) {
      value += static_cast<uint64_t>(in.signed_number());
      get(row) = static_cast<Value>(value);
      if (as_integer(get(row)) != value) return in.fail();
    }
  }
}

template <Record T>
std::string encode(const T& record) {
  std::string out;
  put_column(out, std::span(&record, 1), std::identity());
  return out;
}

/// False if the bytes are malformed.
template <Record T>
bool decode(std::span<const uint8_t> bytes, T& record) {
  format::ByteReader in(bytes);
  std::span rows(&record, 1);
  read_column(in, rows, std::identity());
  return !in.failed() && in.at_end();
}

}  // namespace rankscope::saved
