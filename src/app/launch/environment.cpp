#include "app/launch/environment.hpp"

#include "base/error.hpp"
#include "base/loading.hpp"
#include "format/launcher_environment.hpp"
#include "format/log.hpp"
#include "format/trace_files.hpp"

namespace rankscope::launch {
namespace {

std::string joined(const std::string& first, char separator, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + separator + second;
}

std::string variable(const char* name) { return format::first_variable({name}); }

/// The loader's lists of paths have no way to quote.
bool loader_splits(const Path& path) { return path.string().find_first_of(":;") != std::string::npos; }

/// Another name for `folder`, where all hosts are likely to see it.
Path link_in_cache(const Path& folder) {
  const Path cache = cache_folder();
  if (cache.empty() || loader_splits(cache))
    throw Error(
        "{}: nothing can be preloaded from a path with ':' or ';'; move rankscope, or set XDG_CACHE_HOME to "
        "a folder without them",
        folder.string());
  const Path link =
      absolute(cache) / fmt::format("{:016x}.parts", XXH3_64bits(folder.c_str(), folder.string().size()));
  std::error_code problem;
  create_directories(cache, problem);
  create_directory_symlink(folder, link, problem);
  if (problem && problem != std::errc::file_exists)
    throw Error("{}: cannot write: {}", link.string(), problem.message());
  return link;
}

}  // namespace

Path recorder_path() { return parts_folder() / "librankscope-recorder.so"; }

Variables preloading() {
  const Path recorder = recorder_path();
  if (!exists(recorder)) throw Error("{} is missing; install rankscope again", recorder.string());
  // The loader ends a program whose preloaded library is cut short, or needs a later C library.
  if (const std::string failure = load_failure(recorder); !failure.empty())
    throw Error("{} does not load: {}", recorder.string(), failure);
  Variables variables;
  Path library =
      loader_splits(recorder) ? link_in_cache(recorder.parent_path()) / recorder.filename() : recorder;
  if (library.string().find(' ') != std::string::npos) {  // this ends a path in LD_PRELOAD alone
    variables["LD_LIBRARY_PATH"] = joined(variable("LD_LIBRARY_PATH"), ':', library.parent_path());
    library = recorder.filename();
  }
  // The user's own libraries stay first: an allocator or a sanitizer may need that.
  variables["LD_PRELOAD"] = joined(variable("LD_PRELOAD"), ':', library);
  variables["ASAN_OPTIONS"] = joined(variable("ASAN_OPTIONS"), ':', "verify_asan_link_order=0");
  return variables;
}

void pass_on(Variables variables, std::vector<std::string>& command) {
  std::string& names = variables[format::forwarded_variable];
  for (const auto& [name, value] : variables) names = joined(names, ',', name);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);

  // Open MPI 5 passes on the variables that match these patterns, whatever else it is told.
  constexpr const char* patterns = "PMIX_MCA_pmdl_ompi_include_envars";
  setenv(patterns,
         joined(format::is_set(patterns) ? variable(patterns) : "OMPI_*,OPAL_*", ',', names).c_str(), 1);

  const std::string& libraries = variables.at("LD_PRELOAD");
  const std::string recorder = libraries.substr(libraries.rfind(':') + 1);
  for (size_t i = 1; i < command.size(); ++i) {
    const bool is_assignment =
        command[i].starts_with("LD_PRELOAD=") && command[i].find(' ') == std::string::npos;
    const bool is_hydra_value = i > 2 && command[i - 1] == "LD_PRELOAD" && command[i - 2].ends_with("env");
    if (is_assignment || is_hydra_value) command[i] += ":" + recorder;
  }
}

}  // namespace rankscope::launch
