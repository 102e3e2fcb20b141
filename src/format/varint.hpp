// LEB128 integers: unchecked writers for the recorder's hot path, and a checked reader.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace rankscope::format {

constexpr size_t max_varint_size = 10;

constexpr uint64_t zigzag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}
constexpr int64_t unzigzag(uint64_t value) { return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1))); }

inline uint8_t* put(uint8_t* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

/// As `put`, for values such as times, whose length no processor can foresee. It may write four bytes.
inline uint8_t* put_evenly(uint8_t* out, uint64_t value) {
  if (value >= 1 << 21) [[unlikely]]
    return put(out, value);
  const uint32_t has_second = value >= 1 << 7 ? 1 : 0;
  const uint32_t has_third = value >= 1 << 14 ? 1 : 0;
  const auto bytes = static_cast<uint32_t>((value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000) |
                                           has_second << 7 | has_third << 15);
  std::memcpy(out, &bytes, sizeof bytes);
  return out + 1 + has_second + has_third;
}

/// Eight bytes, for values that are updated in place.
inline uint8_t* put_fixed(uint8_t* out, uint64_t value) {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

/// Reads untrusted bytes. Past the end it yields zeros and `failed()` turns true.
class ByteReader {
 public:
  explicit ByteReader(std::span<const uint8_t> bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  bool at_end() const { return at_ == end_; }
  bool failed() const { return failed_; }
  size_t remaining() const { return end_ - at_; }

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && at_ != end_; shift += 7) {
      const uint8_t byte = *at_++;
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    fail();
    return 0;
  }

  int64_t signed_number() { return unzigzag(number()); }

  uint64_t fixed() {
    uint64_t value = 0;
    if (const auto field = bytes(sizeof value); !field.empty())
      std::memcpy(&value, field.data(), sizeof value);
    return value;
  }

  std::span<const uint8_t> bytes(uint64_t size) {
    if (size > remaining()) {
      fail();
      return {};
    }
    at_ += size;
    return {at_ - size, size};
  }

  std::string_view text() {
    const auto field = bytes(number());
    return {reinterpret_cast<const char*>(field.data()), field.size()};
  }

  void fail() {
    failed_ = true;
    at_ = end_;
  }

 private:
  const uint8_t* at_;
  const uint8_t* end_;
  bool failed_ = false;
};

}  // namespace rankscope::format
