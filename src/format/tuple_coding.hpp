// Both ends of the tuple cache. A tuple is written in full once, as differences from the last one that
// was written for its site, and then takes the next of `tuple_slots` slots in turn.
#pragma once

#include <array>

#include "format/records.hpp"
#include "format/varint.hpp"

namespace rankscope::format {

constexpr uint32_t tuple_slots = 4096;
constexpr uint32_t tuple_bases = 256;
constexpr size_t max_tuple_size = 9 * max_varint_size;
constexpr std::array tuple_fields = {&Tuple::operation, &Tuple::communicator, &Tuple::peer,
                                     &Tuple::tag,       &Tuple::bytes,        &Tuple::received};

class TupleWriter {
 public:
  /// Writes an `enter` record up to its time.
  uint8_t* put_enter(uint8_t* out, const Tuple& tuple) {
    return put_as(out, tuple, static_cast<uint8_t>(Record::enter),
                  static_cast<uint8_t>(Record::first_cached_enter));
  }

  /// Writes 1 + the tuple's slot, or 0 and the tuple.
  uint8_t* put_reference(uint8_t* out, const Tuple& tuple) { return put_as(out, tuple, 0, 1); }

 private:
  static constexpr int bucket_bits = 13;
  using Bucket = std::array<uint16_t, 2>;  // 1 + slot, newest first

  static size_t hash(const Tuple& t) {
    const auto word = [](int64_t value) { return static_cast<uint64_t>(value); };
    const uint64_t mixed =
        (word(t.site) + (word(t.peer) << 20) + (word(t.operation) << 50)) * 0x9e3779b97f4a7c15 +
        (word(t.tag) + (word(t.communicator) << 32)) * 0xc2b2ae3d27d4eb4f +
        (word(t.bytes) + (word(t.received) << 31)) * 0xd6e8feb86659fd93;
    return mixed >> (64 - bucket_bits);
  }

  uint8_t* put_as(uint8_t* out, const Tuple& tuple, uint8_t literal_code, uint32_t first_slot_code) {
    Bucket& bucket = buckets_[hash(tuple)];
    for (const uint16_t entry : bucket)
      if (entry != 0 && slots_[entry - 1] == tuple) return put(out, first_slot_code + entry - 1);
    bucket = {static_cast<uint16_t>(next_ + 1), bucket[0]};
    *out++ = literal_code;
    return put_literal(out, tuple);
  }

  /// Takes a copy, so that the caller's can stay in registers.
  [[gnu::noinline]] uint8_t* put_literal(uint8_t* out, Tuple tuple) {
    Tuple& base = bases_[tuple.site % tuple_bases];
    out = put(out, tuple.site);
    uint8_t& changed = *out++ = 0;
    for (size_t i = 0; i < tuple_fields.size(); ++i) {
      const auto difference = static_cast<uint64_t>(tuple.*tuple_fields[i]) - base.*tuple_fields[i];
      if (difference == 0) continue;
      changed |= 1 << i;
      out = put(out, zigzag(static_cast<int64_t>(difference)));
    }
    base = slots_[next_] = tuple;
    next_ = (next_ + 1) % tuple_slots;
    return out;
  }

  std::array<Bucket, size_t{1} << bucket_bits> buckets_{};
  std::array<Tuple, tuple_slots> slots_;
  std::array<Tuple, tuple_bases> bases_;
  uint32_t next_ = 0;
};

/// Reads a tuple that is written in full. The caller keeps the slots.
class TupleReader {
 public:
  Tuple literal(ByteReader& in) {
    const uint64_t site = in.number();
    Tuple& tuple = bases_[site % tuple_bases];
    tuple.site = static_cast<int64_t>(site);
    const uint64_t changed = in.number();
    for (size_t i = 0; i < tuple_fields.size(); ++i)
      if ((changed >> i & 1) != 0)
        tuple.*tuple_fields[i] = static_cast<int64_t>(static_cast<uint64_t>(in.signed_number()) +
                                                      static_cast<uint64_t>(tuple.*tuple_fields[i]));
    return tuple;
  }

 private:
  std::array<Tuple, tuple_bases> bases_;
};

/// Writes `count` consecutive requests, as seen from a stream that has posted `posted` of its own.
inline uint8_t* put_requests(uint8_t* out, RequestName first, uint64_t count, RequestName posted) {
  if (first.stream == posted.stream) return put(put(out, posted.number - first.number), count);
  return put(put(put(put(out, 0), first.stream), first.number), count);
}

}  // namespace rankscope::format
