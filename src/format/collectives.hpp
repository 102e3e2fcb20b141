// What the name of one of MPI's collectives means, as mpi_functions.txt has it.
#pragma once

#include <string_view>

#include "format/operation.hpp"

namespace rankscope {

enum class CollectiveOperation : uint8_t {
  local,  ///< needs no message, as MPI_Comm_free
  barrier,
  broadcast,
  reduce,
  allreduce,
  gather,
  scatter,
  allgather,
  alltoall,
  scan,
  reduce_scatter,
  neighbourhood,  ///< any exchange with the neighbours in a topology
};

struct NamedCollective {
  std::string_view blocking_form;  ///< "MPI_Gatherv" for MPI_Igatherv_c
  CollectiveOperation exchange;    ///< what the partners do, whether they are all members or only neighbours
  bool among_neighbours;
  bool counts_per_peer;  ///< so some pairs may exchange nothing
  bool nonblocking;

  CollectiveOperation operation() const {
    return among_neighbours ? CollectiveOperation::neighbourhood : exchange;
  }
  OpKind kind() const;
};

/// Null unless the function is of `FunctionClass::collective`.
const NamedCollective* collective_named(std::string_view function);

}  // namespace rankscope
