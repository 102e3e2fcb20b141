#include "format/collectives.hpp"

#include <unordered_map>

#include "format/function_class.hpp"

namespace rankscope {

OpKind NamedCollective::kind() const {
  using enum CollectiveOperation;
  switch (operation()) {
    case barrier:
      return OpKind::barrier;
    case broadcast:
    case scatter:
      return OpKind::one_to_all;
    case reduce:
    case gather:
      return OpKind::all_to_one;
    case allreduce:
    case allgather:
    case alltoall:
    case reduce_scatter:
      return OpKind::all_to_all;
    case scan:
      return OpKind::scan;
    case neighbourhood:
      return OpKind::neighbourhood;
    case local:
      break;
  }
  return OpKind::other_collective;
}

const NamedCollective* collective_named(std::string_view function) {
  static const std::unordered_map<std::string_view, NamedCollective> collectives = {
#include "collectives.inc"
  };
  const auto found = collectives.find(name_in_table(function));
  return found == collectives.end() ? nullptr : &found->second;
}

}  // namespace rankscope
