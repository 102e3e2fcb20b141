#include "trace/model/trace.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/gallop.hpp"

namespace rankscope {

std::optional<std::string> Location::site() const {
  if (!file.empty()) return fmt::format("{}:{}", file, line);
  if (!module.empty()) return fmt::format("{}+{:#x}", module, offset);
  return std::nullopt;
}

int Rank::thread_of(CallId call) const {
  return static_cast<int>(std::ranges::upper_bound(threads, call, std::less(), &Thread::end_call) -
                          threads.begin());
}

const Fold& Rank::fold_at(CallId call) const {
  return *std::ranges::lower_bound(folds, call, std::less(), &Fold::call);
}

uint64_t Rank::repeats_of(CallId call) const {
  const Repeat* found = std::ranges::lower_bound(repeats, call, std::less(), &Repeat::call);
  return found != repeats.end() && found->call == call ? found->count : 1;
}

uint32_t Rank::seats() const {
  uint32_t last = 0;
  for (const Thread& thread : threads) last = std::max(last, thread.seat);
  return last + 1;
}

Time Rank::folded_part(CallId call, Time time) const {
  const Time span = calls[call].leave - calls[call].enter;
  const Time busy = std::min(fold_at(call).busy, span);
  if (time >= span) return busy;
  return std::llround(static_cast<double>(busy) * static_cast<double>(time) / static_cast<double>(span));
}

[[gnu::flatten]] OpSpan Rank::ops_posted_by(CallId call) const {
  // Most programs post at an even pace.
  const size_t guess = uint64_t{call} * ops.size() / std::max<size_t>(calls.size(), 1);
  const size_t first = gallop(ops.size(), guess, [&](size_t row) { return ops[row].post >= call; });
  return ops.span(first, gallop(ops.size(), first, [&](size_t row) { return ops[row].post > call; }));
}

std::span<const Await> Rank::awaits_of(CallId call) const {
  const auto found = std::ranges::equal_range(awaits, call, std::less(), &Await::call);
  return {found.begin(), found.end()};
}

std::vector<OpId> Rank::awaited_by(CallId call) const {
  std::vector<OpId> awaited;
  for (const Await* row = awaits.begin(); row != awaits.end() && row->call <= call; ++row)
    if (row->call == call || (row->until.exists() && call <= row->until && calls[call].is(Call::folded)))
      for_each_op(*row, [&](OpId op) {
        if (!is_complete_before(op, call)) awaited.push_back(op);
      });
  return awaited;
}

bool Rank::is_complete_before(OpId op, CallId call) const {
  const CallId done = ops[op].done;
  if (!done.exists()) return false;
  return threads.size() == 1 || thread_of(done) == thread_of(call) ? done < call
                                                                   : calls[done].leave < calls[call].enter;
}

std::span<const Fold> Rank::rows_of_run(CallId run) const {
  const Fold* first = &fold_at(run);
  return {first, std::find_if(first, folds.end(), [&](const Fold& row) { return row.run != run; })};
}

std::span<const int> Rank::sources_on(CommId communicator) const {
  const auto found = std::ranges::find(neighbourhoods, communicator, &Neighbourhood::communicator);
  return found != neighbourhoods.end() ? std::span(found->sources) : std::span<const int>();
}

bool Trace::has_constructs() const {
  return std::ranges::any_of(functions, [](const Function& function) {
    return function.construct != Construct::none && function.role == DeviceRole::none;
  });
}

bool Trace::has_streams() const {
  return std::ranges::count(functions, DeviceRole::idle, &Function::role) > 0;
}

bool Trace::has_device_roles() const {
  return std::ranges::any_of(functions,
                             [](const Function& function) { return function.role != DeviceRole::none; });
}

bool Trace::is_running() const {
  return std::ranges::any_of(ranks, [](const Rank& rank) { return rank.ending == Ending::running; });
}

std::optional<Call> find_lifetime_call(const Trace& trace, const Rank& rank, FunctionClass kind) {
  const CallSpan calls = rank.main_calls();
  for (size_t step = 0; step < calls.size(); ++step) {
    // A trace without MPI would else be searched whole.
    if (step == 256 && std::ranges::count(trace.functions, kind, &Function::kind) == 0) break;
    const Call& call = calls[kind == FunctionClass::init ? step : calls.size() - 1 - step];
    const FunctionClass found = trace.function_of(call.site).kind;
    if (found == kind) return call;
    // No other MPI call can lie before the one or after the other.
    if (is_mpi(found) && found != FunctionClass::local && !call.is(Call::within_mpi)) break;
  }
  return std::nullopt;
}

}  // namespace rankscope
