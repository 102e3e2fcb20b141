// A matched probe posts its receive, but a large message moves only once the receiver has named a buffer.
#pragma once

#include "trace/model/dependencies.hpp"

namespace rankscope {

inline bool takes_matched(const Function& function) {
  return function.name.starts_with("MPI_Mrecv") || function.name.starts_with("MPI_Imrecv");
}

/// The MPI_Mrecv or MPI_Imrecv that takes the operation, if it is a receive that a matched probe has posted.
inline CallId taking_call(const Trace& trace, const Rank& rank, const Op& op) {
  if (op.post == op.done || rank.envelope(op).kind != OpKind::receive) return {};
  const CallId ready = ready_call(rank, op.id);
  const CallId call = ready != op.post ? ready : op.done;
  return call.exists() && takes_matched(trace.function_of(rank.calls[call].site)) ? call : CallId();
}

}  // namespace rankscope
