#include "base/loading.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <map>
#include <mutex>

#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace rankscope {
namespace {

/// Runs the loader as ldd does.
Output list_libraries(const Path& file) {
  Dl_info loader{};
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return {};
  return output_of({loader.dli_fname, "--list", file});
}

std::string ask_loader(const Path& library) {
  const auto [status, text] = list_libraries(library);
  const std::string own_name = library.string() + ": ";
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(own_name)) continue;
    for (const std::string& lead :
         {own_name, std::string("error while loading shared libraries: "), own_name})
      if (line.starts_with(lead)) line.remove_prefix(lead.size());
    return std::string(line);
  }
  return status == 0 ? "" : "the file is damaged";
}

}  // namespace

Path parts_folder() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / "rankscope";
}

std::string load_failure(const Path& library) {
  static std::mutex mutex;
  static std::map<Path, std::string> answers;
  const std::lock_guard lock(mutex);
  if (!answers.contains(library)) answers[library] = ask_loader(library);
  return answers[library];
}

std::vector<Path> libraries_of(const Path& program) {
  std::vector<Path> libraries;
  const std::string text = list_libraries(program).text;
  for (const std::string_view line : split(text, '\n'))  // NAME => PATH (ADDRESS)
    if (const size_t arrow = line.find(" => "), address = line.rfind(" (0x");
        arrow < address && address != std::string::npos)
      libraries.emplace_back(line.substr(arrow + 4, address - arrow - 4));
  return libraries;
}

Path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return Path(cache) / "rankscope";
  const char* home = std::getenv("HOME");
  return home != nullptr ? Path(home) / ".cache" / "rankscope" : Path();
}

}  // namespace rankscope
