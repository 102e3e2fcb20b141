// How the recorder finds one of the program's variables: a few steps on a stack of 64-bit words, which
// `record` compiles from DWARF. Each step is its `VariableStep` and a number.
#pragma once

#include <array>
#include <cstdint>

namespace rankscope::format {

enum class VariableStep : uint8_t {
  constant,
  in_module,      ///< an address, as in the ELF file
  in_thread,      ///< an address, from the thread pointer
  from_register,  ///< by DWARF's number
  load,           ///< that many bytes, from the address on top
  sign_extend,    ///< from that many bits
  keep,           ///< pops into that slot
  fetch,          ///< from that slot
  pick,           ///< copies the word that far below the top
  drop,
  swap,
  rotate,
  jump,     ///< to the step with that number
  jump_if,  ///< the popped word is not 0
  require,  ///< gives up, with that `UnknownValue`, if the popped word is 0
  pause,    ///< a `held` reading goes on from here when the hit ends
  plus,     ///< this and the rest make one word of two
  minus,
  times,
  divide,
  modulo,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  shift_signed,
  equal,
  less,
};

/// What the steps leave on the stack: the bits of a number, or a text's address and its greatest length.
enum class VariableType : uint8_t { signed_integer, unsigned_integer, float_32, float_64, text, padded_text };

enum class VariableMoment : uint8_t {
  begin,
  end,
  held,  ///< its address is found at the beginning, and read at the end
};

/// Why a record has no value for a variable.
enum class UnknownValue : uint8_t { optimised_away, unreadable, out_of_bounds, not_allocated };
inline constexpr std::array unknown_value_words = {"it is optimised away there",
                                                   "a pointer on the way to it was null or invalid",
                                                   "an index was out of bounds", "it was not allocated"};

constexpr size_t variable_slots = 32;
constexpr size_t most_variable_steps = 2000;

}  // namespace rankscope::format
