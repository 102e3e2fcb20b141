// Small helpers over libdw, for this folder's readers.
#pragma once

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <memory>

#include "trace/symbols/symbol.hpp"

namespace rankscope::dwarf {

inline std::string text(const char* value) { return value != nullptr ? value : ""; }

template <class Visit>
void for_each_child(Dwarf_Die& parent, const Visit& visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) visit(child);
}

std::string string_attribute(Dwarf_Die& die, unsigned name);
Dwarf_Word number_attribute(Dwarf_Die& die, unsigned name);
std::string function_name(Dwarf_Die& die);
bool is_system_header(const std::string& file);

/// The unit that holds the functions: with split DWARF that of the .dwo file, if it is found, and else
/// `unit`.
Dwarf_Die entries_of(Dwarf_Die& unit);
/// Is it split, and its other part not found?
bool lacks_entries(Dwarf_Die& unit);
std::string split_file_of(Dwarf_Die& unit);

/// A binary with its separate debug file, if it has one.
struct OpenBinary {
  /// Throws if there is no such file.
  explicit OpenBinary(const std::string& path);

  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{nullptr, dwfl_end};
  Dwfl_Module* module = nullptr;  ///< null unless the file is ELF
  Binary identity;

  /// Throws unless this is the file that ran.
  void expect(const Binary& ran) const;
};

/// Where libdw looks for a binary's debug information, the binary itself included.
std::vector<std::string> places_of_debug_file(const OpenBinary& binary);

}  // namespace rankscope::dwarf
