#include "trace/model/window_polls.hpp"

#include "format/window_tries.hpp"

namespace rankscope {
namespace {

bool is_try(const Function& function) {
  return function.name == "MPI_Win_sync" || function.name == "MPI_Compare_and_swap";
}

}  // namespace

std::vector<WindowPolls> find_window_polls(const Trace& trace, const Rank& rank, const Thread& thread) {
  std::vector<WindowPolls> found;
  if (std::ranges::none_of(trace.functions, is_try)) return found;
  WindowPolls loop;
  int32_t target = format::no_peer;
  const auto end_loop = [&] {
    if (loop.tries >= format::fewest_window_tries) found.push_back(loop);
    loop = {};
  };
  for (const Call& call : rank.calls_of(thread)) {
    const Function& function = trace.function_of(call.site);
    if (!trace.is_mpi_call(call) || function.kind == FunctionClass::local || call.is(Call::within_mpi))
      continue;
    const OpSpan ops = function.kind == FunctionClass::one_sided ? rank.ops_posted_by(call.id) : OpSpan();
    const Envelope first = ops.empty() ? Envelope() : rank.envelope(ops.front());
    if (is_try(function)) {
      if (call.site != loop.site || first.peer != target) end_loop();
      if (loop.tries++ == 0) loop = {call.site, call.id, call.id, {call.enter, call.leave}, 1};
      target = first.peer;
    } else if (first.kind < OpKind::epoch_begin || first.tag == static_cast<int32_t>(EpochKind::access) ||
               first.tag == static_cast<int32_t>(EpochKind::exposure)) {
      end_loop();
    }
    loop.last = call.id;
    loop.interval.end = call.leave;
  }
  end_loop();
  return found;
}

}  // namespace rankscope
