// Finds the code of a probe's function or lines in one binary.
#pragma once

#include "features/probes/plan/probe_file.hpp"
#include "format/probe_plan.hpp"
#include "trace/symbols/code_map.hpp"

namespace rankscope::probes {

/// The copies of the functions that `name` may mean: with or without its scope, parameters and template
/// arguments, or as the linker knows it.
std::vector<const CodeFunction*> functions_named(const CodeMap& code, const std::string& name);

/// "ns::solve" for "void ns::solve<int>(int) const".
std::string bare_function_name(std::string_view name);

/// The files with code whose paths end in `name`, as indexes of `code.files`.
std::vector<uint32_t> files_named(const CodeMap& code, const std::string& name);

/// The code whose loops lie within one hit. `ranges` may hold more: what an optimiser mixed in.
using OwnCode = std::vector<format::CodeRange>;

/// Sets `entries` and `ranges`. Throws, with the nearest line that has code, if these have none.
OwnCode place_lines(const CodeMap& code, uint32_t file, const Definition& probe, format::ProbeSpec& spec);

/// Sets `entries`. A function that was inlined somewhere has no return to wait for, so it becomes a
/// statement, with `ranges`.
OwnCode place_function(const CodeMap& code, std::vector<const CodeFunction*> copies, format::ProbeSpec& spec);

}  // namespace rankscope::probes
