// Turns DWARF's expressions for where a value lies into the recorder's steps.
#pragma once

#include <span>

#include "features/probes/variables/scope.hpp"
#include "format/variable_program.hpp"

namespace rankscope::probes {

/// Steps that leave one word on the stack. Jumps count from the jump itself.
struct Steps {
  using Step = format::VariableStep;

  std::vector<std::pair<Step, uint64_t>> list;
  bool needs_frame = false;  ///< they read registers

  Steps() = default;
  explicit Steps(int64_t constant) { add(Step::constant, constant); }

  Steps& add(Step step, uint64_t number = 0);
  Steps& add(const Steps& more);
  /// With a constant, or with what other steps give, as the right operand.
  Steps& apply(Step step, int64_t right) { return add(Step::constant, right).add(step); }
  Steps& apply(Step step, const Steps& right) { return add(right).add(step); }
  std::optional<int64_t> constant() const;
};

/// Thrown where a value exists in the source, but cannot be had at that instruction.
struct Unavailable {
  std::string reason = "it is optimised away there";
};

struct Place {
  enum class Kind : uint8_t {
    absent,
    memory,  ///< `steps` give its address
    word,    ///< they give the value itself
    pieces,
    points_to,  ///< a pointer that is optimised away, to the only one of `pieces`
  };

  Kind kind = Kind::absent;
  Steps steps;
  bool is_on_stack = false;  ///< within the function's own frame
  uint64_t size = 0;         ///< of a piece
  std::vector<Place> pieces;

  /// What lies that many bytes into it.
  Place at(int64_t offset) const;
  /// Its first bytes, as an unsigned word. Throws Unavailable.
  Steps read(uint64_t bytes) const;
};

class Locator {
 public:
  /// `is_entry` says that no instruction of the function has run yet.
  Locator(const ProgramInfo& program, const Scope& scope, uint64_t address, bool is_entry)
      : program_(program), scope_(scope), address_(address), is_entry_(is_entry) {}

  /// These throw Unavailable.
  Place place_of(Dwarf_Die variable, bool is_of_host = false);
  /// A property of a type, such as an array's bound, which may depend on the object or on other variables.
  /// Nothing if the type has no such attribute.
  std::optional<Steps> property(Dwarf_Die type, unsigned attribute, const Steps& object);
  Steps integer_at(const Place& place, std::optional<Dwarf_Die> type) const;

 private:
  struct Translation;

  Place translate(Dwarf_Attribute* attribute, const Steps& object);
  Place translate(std::span<const Dwarf_Op> operations, Dwarf_Attribute* attribute, const Steps& object);
  Steps frame_base();
  Steps address_in_module(uint64_t address) const;

  const ProgramInfo& program_;
  const Scope& scope_;
  uint64_t address_;
  bool is_entry_;
  bool is_in_host_ = false;
  int depth_ = 0;
};

}  // namespace rankscope::probes
