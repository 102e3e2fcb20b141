// Values as bytes, for the same program to read: in the index, or in another process of rankscope-mpi.
// Columns lie apart from the other fields, so that a reader can use them where they are. Nothing here checks
// the bytes.
//
// It takes columns, standard containers, plain structs without pointers, and classes that have
// `static void list_fields(archive, self)`.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/fields.hpp"
#include "base/narrow_column.hpp"

namespace rankscope {

/// Keeps alive what columns point into. It is not packed.
using Storage = std::shared_ptr<const void>;

namespace serial {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept PlainArray = std::ranges::contiguous_range<T> && std::is_trivially_copyable_v<typename T::value_type>;

template <class Archive, class T>
void visit_parts(Archive& archive, T& value) {
  using Type = std::remove_const_t<T>;
  if constexpr (is_a<Type, std::pair> || is_a<Type, std::tuple>)
    std::apply(archive, value);
  else if constexpr (std::is_aggregate_v<Type>)
    visit_fields(archive, value);
  else
    Type::list_fields(archive, value);
}

}  // namespace serial

/// It does not copy columns, which must outlive it.
class Packer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  std::string& fields() { return fields_; }
  uint64_t columns_size() const { return columns_size_; }
  /// The columns' bytes from `position` on.
  void copy_columns(uint64_t position, std::span<uint8_t> out) const;

 private:
  struct Piece {
    uint64_t position;
    std::span<const uint8_t> bytes;
  };

  void add_column(const void* bytes, size_t size);
  void write(const NarrowColumn& column);
  void write(const std::filesystem::path& path) { write(path.native()); }
  void write(const Storage& /*storage*/) {}

  template <class T>
  void write(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      fields_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (serial::is_a<T, Column>) {
      write(value.size());
      if (!value.empty()) add_column(value.begin(), value.size() * sizeof value[0]);
    } else if constexpr (serial::is_a<T, std::optional>) {
      write(value.has_value());
      if (value) write(*value);
    } else if constexpr (serial::PlainArray<T>) {
      write(value.size());
      fields_.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
    } else if constexpr (requires { typename T::mapped_type; }) {
      write(value.size());
      for (const auto& [key, item] : value) (*this)(key, item);
    } else if constexpr (requires { typename T::value_type; }) {
      write(value.size());
      for (const auto& item : value) write(item);
    } else {
      serial::visit_parts(*this, value);
    }
  }

  std::string fields_;
  std::vector<Piece> pieces_;
  uint64_t columns_size_ = 0;
};

/// Columns become views of `columns`, which must be aligned to 8 bytes.
class Unpacker {
 public:
  explicit Unpacker(const void* fields, const void* columns = nullptr)
      : fields_(static_cast<const uint8_t*>(fields)), columns_(static_cast<const uint8_t*>(columns)) {}

  template <class... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

 private:
  void copy(void* out, size_t size) {
    std::copy_n(fields_, size, static_cast<uint8_t*>(out));
    fields_ += size;
  }
  const uint8_t* next_column() { return columns_ + next<uint64_t>(); }
  void read(NarrowColumn& column);
  void read(std::filesystem::path& path) { path = next<std::string>(); }
  void read(Storage& /*storage*/) {}

  template <class T>
  void read(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      copy(&value, sizeof value);
    } else if constexpr (serial::is_a<T, Column>) {
      const auto size = next<size_t>();
      value = size > 0
                  ? T::view({reinterpret_cast<decltype(std::as_const(value).begin())>(next_column()), size})
                  : T();
    } else if constexpr (serial::is_a<T, std::optional>) {
      value = next<bool>() ? T(next<typename T::value_type>()) : T();
    } else if constexpr (serial::PlainArray<T>) {
      value.resize(next<size_t>());
      copy(value.data(), std::span(value).size_bytes());
    } else if constexpr (requires { typename T::mapped_type; }) {
      value.clear();
      for (auto left = next<size_t>(); left > 0; --left) read(value[next<typename T::key_type>()]);
    } else if constexpr (requires { typename T::value_type; }) {
      value.clear();
      for (auto left = next<size_t>(); left > 0; --left)
        value.insert(value.end(), next<typename T::value_type>());
    } else {
      serial::visit_parts(*this, value);
    }
  }

  const uint8_t* fields_;
  const uint8_t* columns_;
};

}  // namespace rankscope
