// What kind of work a function does, by its name.
#pragma once

#include <cstdint>
#include <string_view>

namespace rankscope {

enum class FunctionClass : uint8_t {
  user,  ///< not an MPI function
  init,
  finalize,
  point_to_point,
  completion,
  collective,
  management,
  one_sided,
  io,
  local,  ///< an MPI function that the recorder leaves out; other tools' traces have them
};

FunctionClass classify_function(std::string_view name);

constexpr bool is_mpi(FunctionClass kind) { return kind != FunctionClass::user; }

}  // namespace rankscope
