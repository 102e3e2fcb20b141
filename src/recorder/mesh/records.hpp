// Growable lists, and the bytes of a mesh stream while they are put together.
#pragma once

#include <atomic>
#include <cstring>
#include <span>
#include <string_view>

#include "format/mesh_records.hpp"
#include "format/varint.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::mesh {

/// Once anything is missing, later steps would be false, so none is written.
inline std::atomic<bool> is_abandoned;

inline bool abandon() {
  is_abandoned = true;
  warn_once("out of memory; the job goes on, and its mesh is no longer recorded");
  return false;
}

/// Of plain values. What cannot grow abandons the mesh, and gives false.
template <class T>
class List {
 public:
  size_t size() const { return size_; }
  T* begin() const { return room_.data(); }
  T* end() const { return begin() + size_; }
  T& operator[](size_t index) const { return begin()[index]; }
  void clear() { size_ = 0; }

  /// New values are unset.
  bool resize(size_t size) {
    if (room_.reserve(size) == nullptr) return abandon();
    size_ = size;
    return true;
  }
  bool pad_to(size_t size) {
    const size_t old = size_;
    if (size <= old) return true;
    if (!resize(size)) return false;
    std::fill(begin() + old, end(), T{});
    return true;
  }
  bool append(std::span<const T> values) {
    if (!resize(size_ + values.size())) return false;
    std::ranges::copy(values, end() - values.size());
    return true;
  }
  bool push(const T& value) { return append({&value, 1}); }

  void release() {
    room_.release();
    size_ = 0;
  }

 private:
  Room<T> room_;
  size_t size_ = 0;
};

class Bytes : public List<uint8_t> {
 public:
  Bytes& start() {
    clear();
    return *this;
  }
  Bytes& number(uint64_t value) {
    if (const size_t old = size(); resize(old + format::max_varint_size))
      resize(format::put(begin() + old, value) - begin());
    return *this;
  }
  Bytes& bytes(const void* data, size_t size) {
    append({static_cast<const uint8_t*>(data), size});
    return *this;
  }
  Bytes& real(float value) { return bytes(&value, sizeof value); }
  Bytes& text(std::string_view value) { return number(value.size()).bytes(value.data(), value.size()); }

  void record(format::MeshRecord type, const Bytes& fields) {
    number(static_cast<uint64_t>(type)).number(fields.size()).append(fields);
  }
};

}  // namespace rankscope::recorder::mesh
