// Adds the recorder's variables to those that a launcher passes on, if it passes only some. This happens
// within the launcher, which has the recorder preloaded too: only there is it known what scripts and
// configuration files have asked for, and a setting that is at odds with those would end the job.
#include <getopt.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/wrap.hpp"

namespace rankscope::recorder {
namespace {

const char* forwarded_names() { return format::first_variable({format::forwarded_variable}); }

/// A new string, or null when memory is short.
[[gnu::format(printf, 1, 2)]] char* printed(const char* format, ...) {
  char* text = nullptr;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return length >= 0 ? text : nullptr;
}

// Open MPI 4 passes on what -x names, or else what mca_base_env_list does, and refuses a mix of the two.

/// Puts NAME=VALUE at the end of a list that ends with null, so that it wins over an earlier setting.
void add_setting(char**& settings, const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return;
  const size_t length = std::strlen(name);
  const char* users = nullptr;
  size_t count = 0;
  for (; settings != nullptr && settings[count] != nullptr; ++count)
    if (std::strncmp(settings[count], name, length) == 0 && settings[count][length] == '=')
      users = settings[count] + length + 1;
  if (users != nullptr && std::strcmp(users, value) == 0) return;
  // The user can only have set the lists of libraries, folders and options, in all of which colons part
  // items.
  char* setting = users != nullptr ? printed("%s=%s:%s", name, users, value) : printed("%s=%s", name, value);
  void* grown =
      setting != nullptr ? std::realloc(static_cast<void*>(settings), (count + 2) * sizeof(char*)) : nullptr;
  if (grown == nullptr) return std::free(setting);
  settings = static_cast<char**>(grown);
  settings[count] = setting;
  settings[count + 1] = nullptr;
}

void add_settings(char**& settings) {
  char* names = strdup(forwarded_names());
  for (char* rest = names; rest != nullptr;) add_setting(settings, strsep(&rest, ","));
  std::free(names);
}

// Slurm passes on everything, unless --export or a variable says NONE or gives a list without ALL.

bool is_slurm_command() {
  const std::string_view name = program_invocation_short_name;
  return (name == "srun" || name == "sbatch") && *forwarded_names() != '\0';
}

const char* with_exports(const char* exports) {
  if (strcasecmp(exports, "ALL") == 0) return exports;
  if (strcasecmp(exports, "NONE") == 0) return forwarded_names();
  if (strcasecmp(exports, "NIL") == 0) return exports;  // it cannot be part of a list
  const char* longer = printed("%s,%s", exports, forwarded_names());
  return longer != nullptr ? longer : exports;
}

// Hydra passes on everything, unless an option says none or gives a list.

void amend_hydra_options(int count, char** words) {
  for (int at = 1; at < count; ++at) {
    const std::string_view word = words[at];
    char* amended = nullptr;
    if (word == "-genvnone" || word == "-envnone")
      amended = printed("%.*slist=%s", static_cast<int>(word.size() - std::strlen("none")), words[at],
                        forwarded_names());
    else if ((word == "-genvlist" || word == "-envlist") && ++at < count)
      amended = printed("%s,%s", words[at], forwarded_names());
    if (amended != nullptr) words[at] = amended;
  }
}

void amend_launcher_settings(int count, char** words) {
  if (*forwarded_names() == '\0') return;
  const KeepErrno keep;
  const std::string_view name = program_invocation_short_name;
  if (name.starts_with("mpirun") || name.starts_with("mpiexec")) amend_hydra_options(count, words);
  if (!is_slurm_command()) return;
  for (const char* variable : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV", "SBATCH_EXPORT"})
    if (const char* exports = std::getenv(variable)) setenv(variable, with_exports(exports), 1);
}

/// The C library calls this with the arguments that `main` will get. A constructor would lose them, since
/// link-time optimisation joins those in one function that takes none.
[[gnu::used, gnu::section(".init_array")]] void (*at_start)(int, char**) = amend_launcher_settings;

}  // namespace

RANKSCOPE_WRAP(int, mca_base_var_process_env_list, char* list, char*** settings) {
  if (next.function == nullptr)
    next.function = reinterpret_cast<int (*)(char*, char***)>(find_hidden_symbol(next.name));
  const int code = next(list, settings);
  if (code == 0 && settings != nullptr) add_settings(*settings);
  return code;
}

RANKSCOPE_WRAP(int, mca_base_var_process_env_list_from_file, char*** settings) {
  if (next.function == nullptr)
    next.function = reinterpret_cast<int (*)(char***)>(find_hidden_symbol(next.name));
  const int code = next(settings);
  if (code == 0 && !format::is_set("OMPI_MCA_mca_base_env_list")) add_settings(*settings);
  return code;
}

/// Only this tells Slurm's own --export from an argument of the user's program.
RANKSCOPE_WRAP(int, getopt_long, int count, char* const* words, const char* letters, const option* options,
               int* index) {
  const int found = next(count, words, letters, options, index);
  if (!is_slurm_command()) return found;
  for (const option* known = options; known != nullptr && known->name != nullptr; ++known)
    if (known->val == found && std::strcmp(known->name, "export") == 0 && optarg != nullptr)
      optarg = const_cast<char*>(with_exports(optarg));
  return found;
}

}  // namespace rankscope::recorder
