#include "features/probes/plan/variables.hpp"

#include "base/error.hpp"
#include "features/probes/plan/locate.hpp"
#include "features/probes/variables/compile.hpp"

namespace rankscope::probes {
namespace {

using format::ProbeKind;
using format::VariableMoment;
using format::VariableStep;

/// Unoptimised code describes arguments by where its prologue is going to store them.
bool stores_arguments(Dwarf_Die function) {
  bool has_any = false;
  for (Dwarf_Die entry : children_of(function)) {
    if (tag_of(entry) != DW_TAG_formal_parameter) continue;
    Dwarf_Attribute location;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(&entry, DW_AT_location, &location), &operations, &count) != 0 ||
        count == 0 || (operations[0].atom != DW_OP_fbreg && operations[0].atom != DW_OP_breg6))
      return false;
    has_any = true;
  }
  return has_any;
}

/// The first instruction of the body of such a function, if its frame pointer is set up by then.
std::optional<uint64_t> after_prologue(const ProgramInfo& program, const CodeMap& code, const Scope& scope,
                                       uint64_t entry) {
  if (!scope.function() || !stores_arguments(*scope.function())) return {};
  Dwarf_Die function = *scope.function();
  std::vector<CodeLine> rows;
  for (auto row = std::ranges::lower_bound(code.lines, entry, {}, &CodeLine::address);
       row != code.lines.end() && dwarf_haspc(&function, row->address) == 1; ++row)
    if (row->is_statement) rows.push_back(*row);
  if (rows.size() < 2 || rows[0].has_exact_marks) return {};
  // Fortran works out the bounds of arrays on the lines of their declarations.
  int64_t last_declaration = rows[0].line;
  for (const Dwarf_Die child : children_of(function))
    if (tag_of(child) == DW_TAG_formal_parameter)
      last_declaration = std::max(last_declaration, constant_attribute(child, DW_AT_decl_line).value_or(0));
  const auto body = std::find_if(rows.begin() + 1, rows.end(), [&](const CodeLine& row) {
    return row.address > entry && (!scope.is_fortran() || row.line > last_declaration);
  });
  if (body == rows.end()) return {};
  const std::vector<Dwarf_Op> rule = program.frame_rule(body->address);
  constexpr uint64_t frame_pointer = 6, past_return_address = 16;
  const bool has_frame =
      rule.size() == 1 && rule[0].number == frame_pointer && rule[0].number2 == past_return_address;
  return has_frame ? std::optional(body->address) : std::nullopt;
}

/// An instruction at which a hit begins or ends.
struct Stop {
  uint64_t address;
  Scope scope;
  bool is_entry_of_function = false;
};

class VariablePlanner {
 public:
  VariablePlanner(const Definition& probe, const CodeMap& code, format::ProbeSpec& spec)
      : program_(code.binary.path), probe_(probe), spec_(spec) {
    const auto copies = probe.kind == TargetKind::function ? functions_named(code, probe.target)
                                                           : std::vector<const CodeFunction*>();
    Spot spot{0, probe.file, probe.last_line};
    const auto find_source = [&](uint64_t address) {
      for (const CodeFunction* copy : copies)
        if (copy->entry == address || spot.file.empty()) spot = {0, code.files[copy->file], copy->line};
      spot.address = address;
      spot.sees_whole_function = !copies.empty();
      return spot;
    };
    for (uint64_t& entry : spec.entries) {
      const Scope scope(program_, find_source(entry));
      const auto body =
          spec.kind == ProbeKind::function ? after_prologue(program_, code, scope, entry) : std::nullopt;
      if (body) spec.framed_entries.push_back(entry = *body);
      Dwarf_Addr first = 0;
      Dwarf_Die function = scope.function().value_or(Dwarf_Die());
      const bool is_first = scope.function() && dwarf_entrypc(&function, &first) == 0 && first == entry;
      entries_.push_back({entry, scope, !body && (is_first || spec.kind == ProbeKind::function)});
    }
    for (const format::StatementExit& exit : spec.exits)
      if (!exit.is_tail_call) exits_.push_back({exit.offset, Scope(program_, find_source(exit.offset))});
  }

  /// Gives the reason why it will be null, or "".
  std::string plan(const ChosenVariable& variable) {
    const Expression expression = parse_expression(variable.expression);
    reason_.clear();
    tried_ = failed_ = wrong_ = 0;
    if (variable.at_begin)
      for (const Stop& stop : entries_)
        add(variable, VariableMoment::begin, stop.address, attempt(stop, expression, true));
    if (variable.at_end) plan_end(variable, expression);
    if (wrong_ == tried_) throw Error("{}", reason_);
    return failed_ == 0
               ? ""
               : fmt::format("will be null{}, since {}", failed_ < tried_ ? " in some hits" : "", reason_);
  }

  std::vector<OfferedVariable> offer() {
    std::vector<OfferedVariable> offered;
    const Stop& stop = entries_.front();
    for (const NamedVariable& variable : stop.scope.variables()) {
      constexpr std::array kinds = {"argument", "local", "member", "global"};
      if (tag_of(variable.entry) == DW_TAG_constant) continue;
      OfferedVariable& one = offered.emplace_back(OfferedVariable{
          variable.name, kinds[static_cast<size_t>(variable.kind)], type_in_words(variable.type)});
      const int wrong_before = wrong_;
      // What is wrong with a whole structure or array is only that it needs a member or an index.
      if (!attempt(stop, {.name = variable.name}, true) && wrong_ == wrong_before) one.remark = reason_;
      if (wrong_ > wrong_before && is_absent(stop, variable)) one.remark = Unavailable().reason;
    }
    return offered;
  }

 private:
  Locator locator_at(const Stop& stop) const {
    return {program_, stop.scope, stop.address, stop.is_entry_of_function};
  }

  bool is_absent(const Stop& stop, const NamedVariable& variable) const {
    try {
      return locator_at(stop).place_of(variable.entry, variable.is_of_host).kind == Place::Kind::absent;
    } catch (const Unavailable&) {
      return true;
    }
  }

  std::optional<Compiled> attempt(const Stop& stop, const Expression& expression, bool is_begin) {
    ++tried_;
    try {
      const bool has_begun = probe_.kind != TargetKind::function;
      if (const NamedVariable variable = stop.scope.find(expression.name);
          is_begin && has_begun && variable.kind == NamedVariable::Kind::local && !stop.scope.is_fortran() &&
          constant_attribute(variable.entry, DW_AT_decl_line) >= probe_.first_line)
        throw Unavailable{"it has no value yet when the statement begins; add :end"};
      return compile_expression(program_, stop.scope, locator_at(stop), expression, has_begun);
    } catch (const Unavailable& problem) {
      reason_ = problem.reason;
    } catch (const Error& problem) {
      ++wrong_;
      reason_ = problem.what();
    }
    ++failed_;
    return {};
  }

  /// At a statement's exit it is looked up anew. When a function has returned, only globals can be; of
  /// anything else the address is held from the beginning.
  void plan_end(const ChosenVariable& variable, const Expression& expression) {
    if (probe_.kind != TargetKind::function && exits_.size() == spec_.exits.size()) {
      const auto counts = std::tuple(tried_, failed_, wrong_);
      std::vector<std::optional<Compiled>> at_exits;
      at_exits.reserve(exits_.size());
      for (const Stop& stop : exits_) at_exits.push_back(attempt(stop, expression, false));
      if (std::ranges::any_of(at_exits, [](const auto& one) { return one.has_value(); })) {
        for (size_t index = 0; index < exits_.size(); ++index)
          add(variable, VariableMoment::end, exits_[index].address, at_exits[index]);
        return;
      }
      std::tie(tried_, failed_, wrong_) = counts;
    }
    for (const Stop& stop : entries_) {
      std::optional<Compiled> compiled = attempt(stop, expression, false);
      if (compiled && !compiled->steps.needs_frame && compiled->outlives_frame)
        return add(variable, VariableMoment::end, 0, compiled);
      if (compiled && !compiled->outlives_frame) {
        ++failed_;
        reason_ = probe_.kind == TargetKind::function ? "it is gone when the function has returned"
                                                      : Unavailable().reason;
        compiled.reset();
      }
      add(variable, VariableMoment::held, stop.address, compiled);
    }
  }

  void add(const ChosenVariable& variable, VariableMoment moment, uint64_t address,
           const std::optional<Compiled>& compiled) {
    format::VariableReading& reading =
        spec_.variables.emplace_back(format::VariableReading{variable.written, moment, address});
    if (!compiled) return;
    reading.type = compiled->type;
    reading.steps = compiled->steps.list;
    for (size_t index = 0; index < reading.steps.size(); ++index)
      if (auto& [step, number] = reading.steps[index];
          step == VariableStep::jump || step == VariableStep::jump_if)
        number += index;
  }

  ProgramInfo program_;
  const Definition& probe_;
  format::ProbeSpec& spec_;
  std::vector<Stop> entries_, exits_;

  // Of the variable that is being planned:
  int tried_ = 0, failed_ = 0, wrong_ = 0;
  std::string reason_;
};

}  // namespace

void plan_variables(const Definition& probe, const CodeMap& code, format::ProbeSpec& spec,
                    std::vector<std::string>& warnings) {
  if (probe.variables.empty()) return;
  VariablePlanner planner(probe, code, spec);
  for (const ChosenVariable& variable : probe.variables) {
    try {
      if (const std::string remark = planner.plan(variable); !remark.empty())
        warnings.push_back(fmt::format("{}: '{}' {}", variable.place, variable.written, remark));
    } catch (const Error& problem) {
      throw Error("{}: variable '{}': {}", variable.place, variable.written, problem.what());
    }
  }
}

std::vector<OfferedVariable> variables_in_scope(const Definition& probe, const CodeMap& code,
                                                format::ProbeSpec spec) {
  return VariablePlanner(probe, code, spec).offer();
}

}  // namespace rankscope::probes
