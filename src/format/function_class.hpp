// What kind of work a function does, by its name.
#pragma once

#include <array>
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

/// The classes that a recording can be limited to.
struct FunctionGroup {
  const char* name;
  FunctionClass kind;
};
constexpr std::array<FunctionGroup, 5> function_groups = {{{"p2p", FunctionClass::point_to_point},
                                                           {"collectives", FunctionClass::collective},
                                                           {"communicators", FunctionClass::management},
                                                           {"one-sided", FunctionClass::one_sided},
                                                           {"io", FunctionClass::io}}};

/// As mpi_functions.txt writes it: "Send" for MPI_Send_c. Empty if the function is not MPI's.
std::string_view name_in_table(std::string_view function);

FunctionClass classify_function(std::string_view name);

constexpr bool is_mpi(FunctionClass kind) { return kind != FunctionClass::user; }

}  // namespace rankscope
