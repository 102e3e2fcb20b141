#include "recorder/mpi/own_cost.hpp"

#include <utility>

#include "recorder/mpi/intercept.hpp"

namespace rankscope::recorder {
namespace {

uint64_t last_left;
uint64_t between_calls;

/// Writes nothing, and so leaves out the few stores that end a real call.
int time_the_gap(Call& call) {
  between_calls += call.entered - last_left;
  last_left = ticks();
  return mpi_success;
}

}  // namespace

uint64_t measure_own_cost(const Call& call) {
  constexpr int batches = 8;
  constexpr uint64_t calls = 32;
  // With the name and the return address of `call`, these calls define no new site.
  const Invocation& outer = call.arguments;
  NextDefinitions next{};
  const Function empty(next, outer.function.pmpi_name, outer.function.kind, time_the_gap, 0, {});
  empty.next_for(outer.entry) = outer.real();
  const auto frames = call.thread.frames;
  const size_t depth = std::exchange(call.thread.depth, 0);
  uint64_t least = UINT64_MAX;  // the batch that was not interrupted
  for (int batch = 0; batch < batches; ++batch) {
    between_calls = 0;
    last_left = ticks();
    for (uint64_t made = 0; made < calls; ++made) {
      Invocation invocation{empty, outer.entry, outer.return_address, outer.stack, outer.words};
      intercept(invocation);
    }
    least = std::min(least, between_calls);
  }
  call.thread.frames = frames;
  call.thread.depth = depth;
  constexpr uint64_t millisecond = 1'000'000;
  return least * millisecond / (calls * ticks_in(millisecond));
}

}  // namespace rankscope::recorder
