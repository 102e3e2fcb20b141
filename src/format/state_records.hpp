// The records of a thread's stream of states. Each is (type, length, fields), so that readers can skip what
// they do not know, and fields may be added at the end. docs/trace-format.md has more.
#pragma once

#include <initializer_list>

#include "format/varint.hpp"

namespace rankscope::format {

/// Entities, variables and states are numbers of names. Entity 0 is the thread, and state 0 is none.
/// `elapsed` is the ticks since the stream's last such field. All but `name` have one of `RawStream::times`.
enum class StateRecord : uint8_t {
  name = 1,    ///< length and bytes; the nth of a stream is name n, from 1
  set = 2,     ///< elapsed, entity, variable, state
  held = 3,    ///< ticks and state (8 bytes each), entity, variable: the last `set` within a pause
  entity = 4,  ///< elapsed, the thread's new name or 0; it ends the thread's sequences
};

constexpr std::string_view usual_variable = "state";
constexpr size_t max_state_record_size = 2 + 4 * max_varint_size;

/// A record of up to four numbers.
inline uint8_t* put_state_record(uint8_t* out, StateRecord type, std::initializer_list<uint64_t> fields) {
  uint8_t* end = out + 2;
  for (const uint64_t field : fields) end = put(end, field);
  out[0] = static_cast<uint8_t>(type);
  out[1] = static_cast<uint8_t>(end - out - 2);
  return end;
}

/// Needs room for the name and `max_state_record_size` more.
inline uint8_t* put_state_name(uint8_t* out, std::string_view name) {
  const size_t length_size = put(out, name.size()) - out;
  out = put(put(put(out, static_cast<uint64_t>(StateRecord::name)), length_size + name.size()), name.size());
  std::memcpy(out, name.data(), name.size());
  return out + name.size();
}

/// Takes the next record off `in`, and gives its type; 0 for one that no byte could hold.
inline StateRecord next_state_record(ByteReader& in, ByteReader& fields) {
  const uint64_t type = in.number();
  fields = ByteReader(in.bytes(in.number()));
  return static_cast<StateRecord>(type < 256 ? type : 0);
}

constexpr bool has_time(StateRecord type) { return type >= StateRecord::set && type <= StateRecord::entity; }

}  // namespace rankscope::format
