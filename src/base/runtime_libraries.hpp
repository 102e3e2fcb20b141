// Tells the user's code from the libraries that every program runs on.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace rankscope {

inline bool is_runtime_library(std::string_view path) {
  constexpr std::array prefixes = {
      "libc.so",    "libc-",     "libm.so",    "libm-",       "libmvec", "libpthread",   "ld-linux",
      "linux-vdso", "libstdc++", "libgcc_s",   "libgfortran", "libgomp", "libomp",       "libmpi.so",
      "libmpi_",    "libmpich",  "libmpifort", "libopen-pal", "mca_",    "librankscope", "libiomp5"};
  path.remove_prefix(path.rfind('/') + 1);
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return path.starts_with(prefix); });
}

}  // namespace rankscope
