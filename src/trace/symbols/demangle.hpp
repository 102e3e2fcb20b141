// From the linker's names to people's.
#pragma once

#include <string>

namespace rankscope {

/// A C++ or Fortran name as people write it; any other name as it is. One of over a thousand letters loses
/// its arguments.
std::string demangled(const std::string& name);

/// Other tools leave some of C++'s names mangled. The rest stay as those tools give them.
inline std::string imported_name(const std::string& name) {
  return name.starts_with("_Z") ? demangled(name) : name;
}

}  // namespace rankscope
