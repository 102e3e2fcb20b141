#include "features/probes/plan/plan.hpp"

#include "base/error.hpp"
#include "base/fortran_statements.hpp"
#include "base/text.hpp"
#include "features/probes/plan/binaries.hpp"
#include "features/probes/plan/locate.hpp"
#include "format/function_class.hpp"
#include "trace/symbols/statement_flow.hpp"

namespace rankscope::probes {
namespace {

using format::ProbeKind;
using format::ProbeSpec;

[[noreturn]] void refuse_missing_target(const Definition& probe, Binaries& binaries) {
  const bool is_function = probe.kind == TargetKind::function;
  const std::vector<const CodeMap*> maps = binaries.searched(probe);
  const std::string& binary = maps.front()->binary.path;
  std::set<std::string> names;
  for (const CodeMap* code : maps) {
    const auto lines = code->statement_lines();
    for (size_t file = 0; !is_function && file < lines.size(); ++file)
      if (!lines[file].empty()) names.insert(Path(code->files[file]).filename());
    for (size_t i = 0; is_function && i < code->functions.size(); ++i) {
      const std::string name = bare_function_name(code->functions[i].name);
      names.insert({name, name.substr(name.rfind(':') + 1)});
    }
  }
  const std::string typed =
      is_function ? bare_function_name(probe.target) : Path(probe.file).filename().string();
  std::string advice = suggestion(typed, {names.begin(), names.end()});
  if (advice.empty())
    advice = maps.front()->lines.empty()
                 ? "; it has no debug information, so build it with -g"
                 : fmt::format("; 'rankscope probes --list {}' shows what there is", shell_word(binary));
  throw Error("{}: there is no {} '{}' in {}{}{}", probe.place, is_function ? "function" : "source file",
              is_function ? probe.target : probe.file, binary, maps.size() > 1 ? " or its libraries" : "",
              advice);
}

const CodeMap& binary_with_target(const Definition& probe, Binaries& binaries) {
  const auto found = binaries.search(probe, [&](const CodeMap& code) {
    return probe.kind == TargetKind::function ? !functions_named(code, probe.target).empty()
                                              : !files_named(code, probe.file).empty();
  });
  if (found.empty()) refuse_missing_target(probe, binaries);
  if (found.size() > 1)
    throw Error(R"({}: '{}' is in both {} and {}; choose with binary = "PATH")", probe.place, probe.target,
                found[0]->binary.path, found[1]->binary.path);
  return *found.front();
}

/// It widens the probe's lines to whole statements.
void place_in_code(Definition& probe, const CodeMap& code, ProbeSpec& spec) {
  spec.module_path = code.binary.path;
  for (size_t at = 0; at < code.binary.build_id.size(); at += 2)
    spec.build_id += static_cast<char>(std::stoi(code.binary.build_id.substr(at, 2), nullptr, 16));
  OwnCode own;
  if (probe.kind == TargetKind::function) {
    const auto copies = functions_named(code, probe.target);
    const std::string first = bare_function_name(copies.front()->name);
    for (const CodeFunction* copy : copies)
      if (const std::string other = bare_function_name(copy->name); other != first)
        throw Error("{}: '{}' may be '{}' or '{}'; write one of them", probe.place, probe.target, first,
                    other);
    own = place_function(code, copies, spec);
  } else {
    const std::vector<uint32_t> files = files_named(code, probe.file);
    if (files.size() > 1)
      throw Error("{}: '{}' may be {} or {}; write more of its path", probe.place, probe.file,
                  code.files[files[0]], code.files[files[1]]);
    const Path source = code.files[files.front()];
    const LineRange lines = whole_statements(continued_statements(source, read_if_possible(source)),
                                             {probe.first_line, probe.last_line});
    std::tie(probe.first_line, probe.last_line) = std::pair(lines.first, lines.last);
    own = place_lines(code, files.front(), probe, spec);
  }
  try {
    if (spec.kind == ProbeKind::statement) symbols::follow_statement(spec, own);
  } catch (const Error& problem) {
    throw Error("{}: {}", probe.place, problem.what());
  }
}

/// Fortran programmers write it in any case.
std::string recorded_mpi_name(const Definition& probe) {
  static const std::vector<std::pair<std::string_view, FunctionClass>> recorded = {
#include "function_classes.inc"
  };
  std::vector<std::string> names;
  for (const auto& [name, kind] : recorded) {
    names.push_back(fmt::format("MPI_{}", name));
    for (const std::string& form : {names.back(), names.back() + "_c"})
      if (lower_case(form) == lower_case(probe.call)) return form;
  }
  throw Error("{}: '{}' is not an MPI function that is recorded{}", probe.place, probe.call,
              suggestion(probe.call, names));
}

ProbeSpec spec_without_code(const Definition& probe) {
  constexpr std::array kinds = {ProbeKind::statement, ProbeKind::function, ProbeKind::mpi_calls,
                                ProbeKind::phase, ProbeKind::macro};
  ProbeSpec spec{.name = probe.name,
                 .kind = kinds[static_cast<size_t>(probe.kind)],
                 .target = probe.target,
                 .ranks = probe.ranks,
                 .every = probe.every};
  if (probe.kind == TargetKind::phase || probe.kind == TargetKind::macro) spec.match = probe.target;
  if (lower_case(probe.call).starts_with("mpi")) {
    spec.match = recorded_mpi_name(probe);
  } else if (!probe.call.empty()) {
    spec.kind = ProbeKind::io_calls;
    spec.match = probe.call;
  }
  for (const ChosenField& field : probe.fields)
    if (std::ranges::count(spec.fields, field.recorded) == 0) spec.fields.push_back(field.recorded);
  if (std::max(spec.name.size(), spec.match.size()) > format::longest_probe_text)
    throw Error("{}: a name may have at most {} bytes", probe.place, format::longest_probe_text);
  return spec;
}

/// Throws if the last probe of `plan` is one too many on some rank.
void check_breakpoints(const Definition& last, const std::vector<ProbeSpec>& plan) {
  if (breakpoints_needed(plan.back()) == 0) return;
  std::set<int> ranks = {0};
  for (const ProbeSpec& spec : plan) ranks.insert(spec.ranks.begin(), spec.ranks.end());
  for (const int rank : ranks) {
    size_t total = 0;
    std::vector<std::string> uses;
    for (const ProbeSpec& spec : plan) {
      const size_t needed = breakpoints_needed(spec);
      if (needed == 0 || !(spec.ranks.empty() || std::ranges::binary_search(spec.ranks, rank))) continue;
      total += needed;
      uses.push_back(fmt::format("{} for '{}'", needed, spec.name));
    }
    if (total > format::most_breakpoints)
      throw Error("{}: rank {} would need {} hardware breakpoints ({}), and the processor has {}; {}",
                  last.place, rank, total, show_list(uses), format::most_breakpoints,
                  uses.size() > 1
                      ? "give the probes different ranks, or use a phase or a macro"
                      : "this code has many copies or ways out, so probe the function or a range of "
                        "lines around it, or use a macro");
  }
}

}  // namespace

std::vector<ProbeSpec> plan_probes(const std::vector<Definition>& probes, const std::vector<Path>& programs,
                                   std::vector<std::string>& warnings) {
  Binaries binaries(programs);
  std::vector<ProbeSpec> plan;
  for (Definition probe : probes) {
    ProbeSpec spec = spec_without_code(probe);
    if (probe.kind != TargetKind::phase && probe.kind != TargetKind::macro) {
      const CodeMap& code = binary_with_target(probe, binaries);
      place_in_code(probe, code, spec);
      plan_variables(probe, code, spec, warnings);
    }
    if (encode(spec).size() > format::most_probe_bytes)
      throw Error("{}: this probe has too many ranks, variables or pieces of code; choose fewer",
                  probe.place);
    plan.push_back(spec);
    check_breakpoints(probe, plan);
    if (probe.takes_all_calls()) {
      spec.name = probe.io_name();
      spec.kind = ProbeKind::io_calls;
      plan.push_back(spec);
    }
    if (plan.size() > format::most_planned_probes)
      throw Error("{}: a run can have at most {} probes", probe.place, format::most_planned_probes);
  }
  return plan;
}

std::vector<OfferedVariable> offer_variables(const Definition& probe, const Path& binary) {
  Binaries binaries({binary});
  Definition placed = probe;
  ProbeSpec spec = spec_without_code(probe);
  const CodeMap& code = binary_with_target(probe, binaries);
  place_in_code(placed, code, spec);
  return variables_in_scope(placed, code, spec);
}

}  // namespace rankscope::probes
