// What a binary's DWARF and ELF tables say of its variables, whatever the place in its code.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "trace/symbols/dwarf_entries.hpp"

namespace rankscope::probes {

/// The entry that an attribute refers to, be it on the entry itself or on what that is a copy of.
std::optional<Dwarf_Die> linked_entry(Dwarf_Die entry, unsigned attribute);
std::optional<int64_t> constant_attribute(Dwarf_Die entry, unsigned attribute);
bool has_attribute(Dwarf_Die entry, unsigned attribute);
std::string name_of_entry(Dwarf_Die entry);
int tag_of(Dwarf_Die entry);
std::vector<Dwarf_Die> children_of(Dwarf_Die entry);
bool is_in_fortran(Dwarf_Die entry);
/// As its language writes it, roughly.
std::string type_in_words(std::optional<Dwarf_Die> type);

struct GlobalVariable {
  std::string scope;  ///< its namespaces, class or module, each followed by "::"
  std::string name;
  Dwarf_Die entry;
  void* unit = nullptr;
};

/// Reading it costs time in proportion to the binary's debug information.
class ProgramInfo {
 public:
  explicit ProgramInfo(const std::string& binary);

  /// Each with the entries that hold its code.
  const std::vector<Dwarf_Die>& units() const { return units_; }
  /// Their definitions.
  const std::vector<GlobalVariable>& globals() const { return globals_; }
  /// Of a function, or a declared variable: its namespaces, class or module.
  std::string scope_of(Dwarf_Die entry) const;
  /// The function within which a Fortran procedure is written.
  std::optional<Dwarf_Die> host_of(Dwarf_Die function) const;
  /// The type without typedefs and qualifiers, and its definition if it is only declared.
  std::optional<Dwarf_Die> plain_type(std::optional<Dwarf_Die> type) const;

  /// How to find the frame's canonical address at that instruction; empty if that is unknown.
  std::vector<Dwarf_Op> frame_rule(uint64_t address) const;

  /// A library's exported variable may have been moved into the program. Its code finds it through a slot.
  struct Symbol {
    uint64_t address = 0, size = 0;  ///< 0 if another module defines it
    uint64_t slot = 0;               ///< 0 if there is none
  };
  const Symbol* symbol_named(const std::string& name) const;
  const Symbol* slot_for(uint64_t address) const;
  /// From the thread pointer to the thread's variables, which is fixed only in a program.
  std::optional<int64_t> thread_offset() const { return thread_offset_; }

 private:
  void read_scope(Dwarf_Die parent, const std::string& scope, void* unit);
  void read_elf();
  void read_relocations(Elf* elf, Elf_Scn* section, const GElf_Shdr& header);

  dwarf::OpenBinary file_;
  std::vector<Dwarf_Die> units_;
  std::vector<GlobalVariable> globals_;
  std::map<void*, std::string> scopes_;
  std::map<void*, Dwarf_Die> hosts_;
  std::map<std::string, Dwarf_Die> structures_;  ///< by their whole names
  std::map<std::string, Symbol> symbols_;
  std::optional<int64_t> thread_offset_;
};

}  // namespace rankscope::probes
