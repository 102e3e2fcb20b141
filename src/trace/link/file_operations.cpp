#include "trace/link/file_operations.hpp"

#include "base/parallel.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope {
namespace {

using resources::IoAction;
using resources::IoCall;
using resources::IoLayer;

IoLayer layer_of_function(const Function& function) {
  constexpr std::array<std::string_view, 7> of_streams = {"fread",  "fwrite", "fflush", "get",
                                                          "printf", "put",    "scanf"};
  if (is_mpi(function.kind)) return IoLayer::mpiio;
  const auto is_in_name = [&](std::string_view part) {
    return function.name.find(part) != std::string::npos;
  };
  return std::ranges::any_of(of_streams, is_in_name) ? IoLayer::stdio : IoLayer::posix;
}

IoCall row_of_operation(const Trace& trace, const Rank& rank, const Op& op, CallId mpi_call) {
  const Envelope& envelope = rank.envelope(op);
  const Call& call = rank.calls[op.post];
  const Function& function = trace.function_of(call.site);
  IoCall row{.bytes = std::max(envelope.bytes, envelope.received),
             .busy = call.leave - call.enter,
             .site = call.site,
             .file = static_cast<uint32_t>(envelope.tag - 1),
             .mpi_call = mpi_call,
             .thread = static_cast<uint32_t>(rank.thread_of(op.post)),
             .layer = layer_of_function(function)};
  if (row.bytes > 0) row.action = envelope.received > 0 ? IoAction::read : IoAction::write;
  if (call.is(Call::open)) row.flags |= IoCall::unfinished;
  const auto has = [&](std::string_view part) { return function.name.find(part) != std::string::npos; };
  if (row.layer == IoLayer::mpiio && (has("_all") || has("_ordered"))) row.flags |= IoCall::collective;
  return row;
}

void add_rows_of_rank(const Trace& trace, Rank& rank) {
  CallId mpi_call;  // the outermost one around the present call
  for (const Call& call : rank.calls) {
    if (mpi_call.exists() && call.depth <= rank.calls[mpi_call].depth) mpi_call = {};
    if (!mpi_call.exists() && trace.is_mpi_call(call)) mpi_call = call.id;
    for (const Op& op : rank.ops_posted_by(call.id))
      if (rank.envelope(op).kind == OpKind::file_access && rank.envelope(op).tag > 0)
        resources::add_timed_row(rank, row_of_operation(trace, rank, op, mpi_call), {call.enter, call.leave});
  }
}

}  // namespace

void add_file_operation_rows(Trace& trace) {
  if (trace.files.empty()) return;
  for_each_in_parallel(trace.ranks.size(), [&](size_t rank) { add_rows_of_rank(trace, trace.ranks[rank]); });
}

}  // namespace rankscope
