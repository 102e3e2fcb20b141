// The limits that a job and its analysis would inherit from this shell.
#include <fmt/core.h>
#include <sys/resource.h>

#include "app/doctor/checks.hpp"
#include "base/text.hpp"
#include "recorder/core/files.hpp"

namespace rankscope::doctor {
namespace {

Check at_least(const char* name, int64_t limit, int64_t usual, const char* way_out) {
  if (limit >= usual) return {name, Status::ok, show_count(limit)};
  return {name, Status::limited, fmt::format("{}, which may be too few for a large run", show_count(limit)),
          fmt::format("raise it to {}, with {}", usual, way_out)};
}

Check check_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return at_least("open files", static_cast<int64_t>(limit.rlim_cur), 1024, "ulimit -n");
}

Check check_mappings() {
  const auto limit = recorder::read_line("/proc/sys/vm/max_map_count");
  if (limit[0] == '\0') return {"mappings", Status::ok, "no limit is shown"};
  return at_least("mappings", std::strtol(limit.data(), nullptr, 10), 65530, "sysctl vm.max_map_count");
}

Check check_file_size() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return {"file size", Status::ok, "unlimited"};
  return {"file size", limit.rlim_cur == 0 ? Status::failed : Status::limited,
          show_bytes(static_cast<double>(limit.rlim_cur)) + ", past which a rank's calls are lost",
          "lift it with ulimit -f unlimited"};
}

}  // namespace

Checks check_limits() { return {check_open_files(), check_mappings(), check_file_size()}; }

}  // namespace rankscope::doctor
