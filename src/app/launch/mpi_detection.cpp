#include "app/launch/mpi_detection.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "app/launch/mpi_library.hpp"
#include "base/text.hpp"
#include "format/launcher_environment.hpp"
#include "trace/symbols/linkage.hpp"

namespace rankscope::launch {
namespace {

std::optional<Path> find_program(const std::string& word) {
  std::error_code ignored;
  const char* folders = std::getenv("PATH");
  if (word.find('/') == std::string::npos && folders != nullptr)
    for (const std::string_view folder : split(folders, ':'))
      if (const Path path = Path(folder) / word;
          is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0)
        return canonical(path, ignored);
  return std::filesystem::is_regular_file(word, ignored)
             ? std::optional(std::filesystem::canonical(word, ignored))
             : std::nullopt;
}

using format::launcher_names;

bool is_launcher(const std::string& name) {
  return std::ranges::any_of(launcher_names,
                             [&](const char* launcher) { return name.starts_with(launcher); });
}

bool is_submitter(const std::string& name) { return name == "sbatch" || name == "qsub" || name == "bsub"; }

/// After these, a launcher reads the programs from a file.
bool names_list_of_programs(const std::string& word) {
  return word == "--multi-prog" || word == "--app" || word == "-app" || word == "-configfile";
}

std::vector<std::string> words_of(std::string_view script) {
  constexpr std::string_view separators = " \t\r\n\"'`;&|()<>=";
  std::vector<std::string> words;
  for (size_t at = 0; (at = script.find_first_not_of(separators, at)) != std::string::npos;) {
    const size_t end = script.find_first_of(script[at] == '#' ? "\n" : separators, at);
    if (script[at] != '#') words.emplace_back(script.substr(at, end - at));
    at = end;
  }
  return words;
}

class Search {
 public:
  /// What follows an MPI program is its arguments, up to the colon before a launcher's next program.
  void examine_command(const std::vector<std::string>& command) {
    bool is_argument = false;
    for (const std::string& word : command) {
      if (word == ":") is_argument = false;
      if (is_argument) continue;
      examine({word}, 0);
      const auto program = find_program(word);
      is_argument = program && std::ranges::count(found_.programs, *program) > 0;
    }
  }

  void examine(const std::vector<std::string>& words, int depth) {
    for (const std::string& word : words) {
      found_.submits |= last_word_ == "flux" && (word == "batch" || word == "submit");
      if (last_word_ == "flux" && word == "run" && found_.launcher.empty()) found_.launcher = last_word_;
      last_word_ = word;
      reads_lists_ |= names_list_of_programs(word);
      if (!seen_.insert(word).second) continue;
      if (const auto program = find_program(word))
        examine_file(word, *program, depth);
      else if (word.find(' ') != std::string::npos)
        examine(words_of(word), depth);  // as in sh -c '...'
    }
  }

  Detection result() {
    found_.links_mpi = !found_.programs.empty();
    if (found_.programs.empty()) found_.programs = other_programs_;
    return found_;
  }

 private:
  void examine_file(const std::string& word, const Path& program, int depth) {
    const bool launches = is_launcher(Path(word).filename()) || is_launcher(program.filename());
    if (launches && found_.launcher.empty()) found_.launcher = program;
    found_.submits |= is_submitter(Path(word).filename());
    if (const auto linkage = read_linkage(program, {"PMPI_Init"})) {
      if (access(program.c_str(), X_OK) != 0) return;  // it is some program's input
      if (!linkage->defined.empty()) found_.static_program = program;
      if (launches) return;
      std::vector<Path>& programs = loads_mpi(program, *linkage) ? found_.programs : other_programs_;
      if (std::ranges::count(programs, program) == 0) programs.push_back(program);
      return;
    }
    constexpr uintmax_t largest_script = uintmax_t{64} * 1024;
    constexpr int deepest_script = 2;
    std::error_code ignored;
    if (depth == deepest_script || file_size(program, ignored) > largest_script) return;
    const std::string text = read_if_possible(program);
    if (text.starts_with("#!") || program.extension() == ".sh" || reads_lists_ || found_.submits)
      examine(words_of(text), depth + 1);
  }

  Detection found_;
  std::vector<Path> other_programs_;
  std::set<std::string> seen_;
  std::string last_word_;
  bool reads_lists_ = false;
};

}  // namespace

Detection detect_mpi(const std::vector<std::string>& command) {
  Search search;
  search.examine_command(command);
  return search.result();
}

std::vector<Launcher> launchers_on_path() {
  std::vector<Launcher> launchers;
  std::set<Path> seen;
  for (const std::string stem : launcher_names)
    for (const char* suffix : {"", ".openmpi", ".mpich"})
      if (const auto program = find_program(stem + suffix); program && seen.insert(*program).second)
        launchers.push_back({stem + suffix, *program});
  return launchers;
}

}  // namespace rankscope::launch
