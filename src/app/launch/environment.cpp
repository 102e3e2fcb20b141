#include "app/launch/environment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"

namespace rankscope::launch {
namespace {

std::string joined(const std::string& first, char separator, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + separator + second;
}

std::string variable(const char* name) { return format::first_variable({name}); }

}  // namespace

void preload(const Path& recorder, Variables& variables, std::vector<std::string>& command) {
  std::string library = recorder;
  if (library.find(' ') != std::string::npos) {  // LD_PRELOAD has no way to quote
    library = recorder.filename();
    variables["LD_LIBRARY_PATH"] = joined(variable("LD_LIBRARY_PATH"), ':', recorder.parent_path());
  }
  // The user's own libraries stay first: an allocator or a sanitizer may need that.
  variables["LD_PRELOAD"] = joined(variable("LD_PRELOAD"), ':', library);
  variables["ASAN_OPTIONS"] = joined(variable("ASAN_OPTIONS"), ':', "verify_asan_link_order=0");
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);

  for (size_t i = 1; i < command.size(); ++i) {
    const bool is_assignment =
        command[i].starts_with("LD_PRELOAD=") && command[i].find(' ') == std::string::npos;
    const bool is_hydra_value = i > 2 && command[i - 1] == "LD_PRELOAD" && command[i - 2].ends_with("env");
    if (is_assignment || is_hydra_value) command[i] += ":" + library;
  }
}

void forward_to_other_hosts(const Variables& variables, const Path& trace_folder,
                            const std::vector<std::string>& command) {
  // Open MPI refuses a mix of -x and mca_base_env_list. A tuning file goes with the former.
  constexpr const char* list_variable = "OMPI_MCA_mca_base_env_list";
  constexpr const char* file_variable = "OMPI_MCA_mca_base_envar_file_prefix";
  std::string list;
  std::string flags;
  for (const auto& [name, value] : variables) {
    list = joined(list, ';', name);
    const bool set_by_user =
        std::ranges::any_of(command, [&](const std::string& word) { return word.starts_with(name + "="); });
    if (!set_by_user) flags += fmt::format("-x {}\n", name);
  }
  if (!variable(list_variable).empty()) {
    setenv(list_variable, joined(variable(list_variable), ';', list).c_str(), 1);
    return;
  }
  const Path file = trace_folder / format::forwarding_name;
  write_file(file, flags);
  setenv(file_variable, joined(variable(file_variable), ',', file).c_str(), 1);
}

}  // namespace rankscope::launch
