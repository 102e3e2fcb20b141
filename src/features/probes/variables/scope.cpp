#include "features/probes/variables/scope.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::probes {
namespace {

bool is_function(Dwarf_Die entry) {
  return tag_of(entry) == DW_TAG_subprogram || tag_of(entry) == DW_TAG_inlined_subroutine;
}

bool holds_instruction(Dwarf_Die entry, uint64_t address) {
  Dwarf_Addr first = 0;
  return dwarf_haspc(&entry, address) == 1 || (dwarf_entrypc(&entry, &first) == 0 && first == address);
}

/// The entries around an instruction, outermost first.
bool find_blocks(Dwarf_Die parent, uint64_t address, std::vector<Dwarf_Die>& blocks) {
  for (const Dwarf_Die entry : children_of(parent)) {
    const int tag = tag_of(entry);
    if ((is_function(entry) || tag == DW_TAG_lexical_block) && holds_instruction(entry, address)) {
      blocks.push_back(entry);
      find_blocks(entry, address, blocks);
      return true;
    }
    // Functions also lie within namespaces, classes and other functions.
    if (blocks.empty() && tag != DW_TAG_inlined_subroutine && find_blocks(entry, address, blocks))
      return true;
  }
  return false;
}

int64_t line_of_entry(Dwarf_Die entry) { return constant_attribute(entry, DW_AT_decl_line).value_or(0); }

std::string file_of_entry(Dwarf_Die entry) { return dwarf::text(dwarf_decl_file(&entry)); }

/// An instruction of a statement may lie in a function that was inlined into it. This gives the statement's
/// own.
size_t function_of_source(const std::vector<Dwarf_Die>& blocks, const Spot& spot) {
  size_t best = 0;
  int64_t best_line = -1;
  for (size_t index = 0; index < blocks.size(); ++index)
    if (const int64_t line = line_of_entry(blocks[index]);
        is_function(blocks[index]) && line >= best_line && line <= spot.line &&
        std::filesystem::path(file_of_entry(blocks[index])).filename() ==
            std::filesystem::path(spot.file).filename())
      std::tie(best, best_line) = std::pair(index, line);
  return best;
}

Dwarf_Die origin_of(Dwarf_Die entry) { return linked_entry(entry, DW_AT_abstract_origin).value_or(entry); }

}  // namespace

Scope::Scope(const ProgramInfo& program, const Spot& spot) : program_(program), spot_(spot) {
  std::vector<Dwarf_Die> blocks;
  const auto unit = std::ranges::find_if(program.units(), [&](Dwarf_Die one) {
    const bool says_where = has_attribute(one, DW_AT_ranges) || has_attribute(one, DW_AT_high_pc);
    return (!says_where || dwarf_haspc(&one, spot.address) != 0) && find_blocks(one, spot.address, blocks);
  });
  if (unit == program.units().end()) return;
  function_ = blocks.front();
  const auto own = blocks.begin() + static_cast<ptrdiff_t>(function_of_source(blocks, spot));
  is_fortran_ = is_in_fortran(*own);
  for (auto block = std::find_if(own + 1, blocks.end(), is_function); block != own;)
    add_block(*--block, false);
  if (const auto self = std::ranges::find(variables_, "this", &NamedVariable::name);
      self != variables_.end() && !is_fortran_)
    if (const auto pointer = program.plain_type(linked_entry(self->entry, DW_AT_type)))
      add_members(self->entry, linked_entry(*pointer, DW_AT_type), 0);
  if (const auto host = program.host_of(*own)) {
    const auto around = std::find_if(
        blocks.begin(), own, [&](Dwarf_Die block) { return origin_of(block).addr == origin_of(*host).addr; });
    add_block(around != own ? *around : *host, around == own);
  }
  open_scope(program.scope_of(*own));
  add_globals(*unit);
}

void Scope::add(NamedVariable variable) {
  if (is_fortran_) variable.name = lower_case(variable.name);
  if (!variable.name.empty() && names_.insert(variable.name).second)
    variables_.push_back(std::move(variable));
}

/// What a copy of the block lacks has been optimised away, and must still hide a global of its name.
void Scope::add_block(Dwarf_Die block, bool is_of_host) {
  for (const Dwarf_Die entry : children_of(block)) add_entry(entry, is_of_host);
  if (const auto origin = linked_entry(block, DW_AT_abstract_origin))
    for (const Dwarf_Die entry : children_of(*origin)) add_entry(entry, is_of_host);
}

void Scope::add_entry(Dwarf_Die entry, bool is_of_host) {
  using Kind = NamedVariable::Kind;
  const int tag = tag_of(entry);
  const std::string name = name_of_entry(entry);
  const auto imported = linked_entry(entry, DW_AT_import);
  if (tag == DW_TAG_common_block)
    for (const Dwarf_Die member : children_of(entry)) add({name_of_entry(member), Kind::global, member});
  if (tag == DW_TAG_imported_module && imported) {
    open_scope(program_.scope_of(*imported) + name_of_entry(*imported) + "::");
    add_block(entry, false);
  }
  if (tag == DW_TAG_imported_declaration && imported && tag_of(*imported) == DW_TAG_variable)
    add({name.empty() ? name_of_entry(*imported) : name, Kind::global, definition_of(*imported)});
  if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter && tag != DW_TAG_constant) return;
  // Clang calls the shared variables of a parallel region artificial.
  if (name.find('.') != std::string::npos ||
      (has_attribute(entry, DW_AT_artificial) && name.starts_with('_')))
    return;
  if (dwarf_hasattr(&entry, DW_AT_declaration) != 0)
    add({name, Kind::global, definition_of(entry)});
  else if (tag == DW_TAG_formal_parameter)
    add({name, Kind::argument, entry, is_of_host});
  else if (is_fortran_ || spot_.sees_whole_function || line_of_entry(entry) <= spot_.line)
    add({name, Kind::local, entry, is_of_host});
}

void Scope::add_members(Dwarf_Die self, std::optional<Dwarf_Die> type, int depth) {
  type = program_.plain_type(type);
  if (!type || depth > 16) return;
  for (const Dwarf_Die member : children_of(*type))
    if (tag_of(member) == DW_TAG_member && !has_attribute(member, DW_AT_artificial) &&
        !has_attribute(member, DW_AT_external))
      add({name_of_entry(member), NamedVariable::Kind::member, self, false,
           linked_entry(member, DW_AT_type)});
  for (const Dwarf_Die base : children_of(*type))
    if (tag_of(base) == DW_TAG_inheritance) add_members(self, linked_entry(base, DW_AT_type), depth + 1);
}

void Scope::open_scope(std::string scope) {
  while (!scope.empty()) {
    open_scopes_.push_back(scope);
    const size_t outer = scope.rfind("::", scope.size() - 3);
    scope.resize(outer == std::string::npos ? 0 : outer + 2);
  }
}

void Scope::add_globals(Dwarf_Die unit) {
  for (const Dwarf_Die entry : children_of(unit)) {
    if (tag_of(entry) == DW_TAG_imported_module) add_entry(entry, false);
    if (tag_of(entry) != DW_TAG_module || std::ranges::count(open_scopes_, name_of_entry(entry) + "::") == 0)
      continue;
    for (const Dwarf_Die used : children_of(entry))
      if (has_attribute(used, DW_AT_import)) add_entry(used, false);
  }
  open_scopes_.emplace_back();
  for (const std::string& scope : open_scopes_)
    for (const bool is_own : {true, false})
      for (const GlobalVariable& global : program_.globals())
        if (global.scope == scope && (is_own ? global.unit == unit.addr : is_fortran_ && !scope.empty()) &&
            !global.name.starts_with("__") && !dwarf::is_system_header(file_of_entry(global.entry)))
          add({global.name, NamedVariable::Kind::global, global.entry});
  for (Dwarf_Die entry : children_of(unit))
    if (tag_of(entry) == DW_TAG_variable && dwarf_hasattr(&entry, DW_AT_declaration) != 0 &&
        !dwarf::is_system_header(file_of_entry(entry)))
      add_entry(entry, false);
}

Dwarf_Die Scope::definition_of(Dwarf_Die declared) const {
  const std::string scope = program_.scope_of(declared), name = name_of_entry(declared);
  for (const GlobalVariable& global : program_.globals())
    if (global.name == name && global.scope == scope && has_attribute(global.entry, DW_AT_external) &&
        has_attribute(global.entry, DW_AT_location))
      return global.entry;
  return declared;
}

NamedVariable Scope::find(const std::string& typed) const {
  if (!function_) throw Error("that code has no debug information on variables; build it with -g");
  const std::string name = is_fortran_ ? lower_case(typed) : typed;
  if (const auto near = std::ranges::find(variables_, name, &NamedVariable::name); near != variables_.end())
    return *near;
  std::map<std::string, Dwarf_Die> found;
  for (const GlobalVariable& global : program_.globals()) {
    const std::string whole = global.scope + global.name;
    if (whole != name && !whole.ends_with("::" + name)) continue;
    const auto [known, is_new] =
        found.try_emplace(global.scope.empty() && !has_attribute(global.entry, DW_AT_external)
                              ? whole + " in " + file_of_entry(global.entry)
                              : whole,
                          global.entry);
    if (!has_attribute(known->second, DW_AT_location)) known->second = global.entry;
  }
  for (const std::string& scope : open_scopes_)
    if (found.contains(scope + name)) return {name, NamedVariable::Kind::global, found.at(scope + name)};
  if (found.size() == 1) return {name, NamedVariable::Kind::global, found.begin()->second};
  if (found.size() > 1)
    throw Error("'{}' may be {} or {}", typed, found.begin()->first, std::next(found.begin())->first);
  const std::string near = suggestion(name, {names_.begin(), names_.end()});
  throw Error("there is no variable '{}' there{}", typed,
              near.empty() ? "; 'rankscope probes --list BINARY --at TARGET' shows what is in scope" : near);
}

}  // namespace rankscope::probes
