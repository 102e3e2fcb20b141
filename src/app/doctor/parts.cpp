// What this build has of the optional dependencies.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "app/doctor/checks.hpp"
#include "base/text.hpp"
#include "features/mesh/balancers/balancer.hpp"

namespace rankscope::doctor {
namespace {

/// `name` is the one given to rankscope_optional in CMake.
Check check_built_in(const char* name, const char* purpose, const char* package) {
  if (std::ranges::count(split(RANKSCOPE_LEFT_OUT, ','), name) == 0) return {name, Status::ok, purpose};
  return {name, Status::limited, fmt::format("this build has no {}", purpose),
          fmt::format("build rankscope from source, with {} installed", package)};
}

Check check_unwinder() {
  Check check = check_built_in("libunwind", "call stacks of samples", "libunwind-dev");
  if (check.status != Status::ok || dlopen("libunwind-x86_64.so.8", RTLD_NOW | RTLD_LOCAL) != nullptr)
    return check;
  return {check.name, Status::limited, "it does not load, so samples have no call stacks",
          "install libunwind8"};
}

Check check_balancer(const char* name, const char* method) {
  const std::string obstacle = balancers::obstacle(method, {});
  if (obstacle.empty()) return {name, Status::ok, "its methods in balance"};
  return {name, Status::limited, "balance leaves its methods out", obstacle};
}

}  // namespace

Checks check_parts() {
  return {check_built_in("viewer", "page for rankscope view", "Node.js and npm"),
          check_built_in("otf2", "reader and writer of OTF2", "libopen-trace-format2-dev"),
          check_built_in("zydis", "probes on statements, loops from the code", "libzydis-dev"),
          check_built_in("brotli", "reader of compressed load files", "libbrotli-dev"),
          check_built_in("gfortran", "Fortran modules", "gfortran"),
          check_built_in("libiberty", "demangler of very long C++ names", "libiberty-dev"),
          check_unwinder(),
          check_balancer("zoltan", "rcb"),
          check_balancer("metis", "metis"),
          check_balancer("scotch", "scotch")};
}

}  // namespace rankscope::doctor
