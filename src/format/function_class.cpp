#include "format/function_class.hpp"

#include <unordered_map>

namespace rankscope {

std::string_view name_in_table(std::string_view function) {
  if (!function.starts_with("MPI_") && !function.starts_with("MPIX_")) return {};
  function.remove_prefix(function.find('_') + 1);
  if (function.ends_with("_c")) function.remove_suffix(2);
  return function;
}

FunctionClass classify_function(std::string_view name) {
  static const std::unordered_map<std::string_view, FunctionClass> classes = {
#include "function_classes.inc"
  };
  name = name_in_table(name);
  if (name.empty()) return FunctionClass::user;
  const auto found = classes.find(name);
  return found == classes.end() ? FunctionClass::local : found->second;
}

}  // namespace rankscope
