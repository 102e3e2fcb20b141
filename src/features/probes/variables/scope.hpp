// The names that hold at one instruction, as the source sees them.
#pragma once

#include <set>

#include "features/probes/variables/program_info.hpp"

namespace rankscope::probes {

/// A place in the source, and an instruction that stands for it.
struct Spot {
  uint64_t address = 0;
  std::string file;
  uint32_t line = 0;  ///< later declarations are not in scope
  bool sees_whole_function = false;
};

struct NamedVariable {
  enum class Kind : uint8_t { argument, local, member, global };

  std::string name;
  Kind kind = Kind::local;
  Dwarf_Die entry;          ///< of a member: `this`
  bool is_of_host = false;  ///< it lies in the frame of the Fortran procedure around this one
  std::optional<Dwarf_Die> type = linked_entry(entry, DW_AT_type);
};

class Scope {
 public:
  Scope(const ProgramInfo& program, const Spot& spot);

  /// The function whose frame it is, which is not inlined.
  const std::optional<Dwarf_Die>& function() const { return function_; }
  bool is_fortran() const { return is_fortran_; }

  /// Nearest first. Each name comes once.
  const std::vector<NamedVariable>& variables() const { return variables_; }
  /// It also finds the program's other globals. Throws if there is none of that name, or several.
  NamedVariable find(const std::string& typed) const;

 private:
  void add(NamedVariable variable);
  void add_block(Dwarf_Die block, bool is_of_host);
  void add_entry(Dwarf_Die entry, bool is_of_host);
  void add_members(Dwarf_Die self, std::optional<Dwarf_Die> type, int depth);
  void add_globals(Dwarf_Die unit);
  void open_scope(std::string scope);
  Dwarf_Die definition_of(Dwarf_Die declared) const;

  const ProgramInfo& program_;
  Spot spot_;
  std::optional<Dwarf_Die> function_;
  bool is_fortran_ = false;
  std::vector<std::string> open_scopes_;  ///< the namespaces and modules whose names need no prefix
  std::vector<NamedVariable> variables_;
  std::set<std::string> names_;
};

}  // namespace rankscope::probes
