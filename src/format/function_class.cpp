#include "format/function_class.hpp"

#include <unordered_map>

namespace rankscope {

FunctionClass classify_function(std::string_view name) {
  static const std::unordered_map<std::string_view, FunctionClass> classes = {
#include "function_classes.inc"
  };
  if (!name.starts_with("MPI_") && !name.starts_with("MPIX_")) return FunctionClass::user;
  name.remove_prefix(name.find('_') + 1);
  if (name.ends_with("_c")) name.remove_suffix(2);
  const auto found = classes.find(name);
  return found == classes.end() ? FunctionClass::local : found->second;
}

}  // namespace rankscope
