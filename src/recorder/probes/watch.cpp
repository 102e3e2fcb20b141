#include "recorder/probes/watch.hpp"

#include <csignal>

namespace rankscope::recorder::probes {
namespace {

const char* blocked_signal(int signal) {
  return signal == SIGURG ? "a thread blocked the signal of the breakpoints, SIGURG, so hits are lost"
                          : "a thread blocked the signal of the breakpoints, SIGWINCH, so hits are lost";
}

uintptr_t word_at(uintptr_t stack) { return *reinterpret_cast<const uintptr_t*>(stack); }

}  // namespace

bool Watch::open(const Target& target, int thread, int signal) {
  target_ = &target;
  signal_ = signal;
  for (DebugRegister& each : registers()) {
    if (each.open(thread, signal)) continue;
    const KeepErrno keep;
    close();
    return false;
  }
  return true;
}

bool Watch::is_entry(uintptr_t instruction) const {
  return std::ranges::count(std::span(target_->entries).first(target_->entry_count), instruction) > 0;
}

bool Watch::caused(const Trap& trap) {
  return target_ != nullptr &&
         std::ranges::count(registers(), trap.descriptor, &DebugRegister::descriptor) > 0;
}

void Watch::await_return(uintptr_t stack) {
  state_ = State::awaiting_return;
  stack_ = stack;
  return_address_ = word_at(stack);
}

bool Watch::is_following() const {
  return target_ != nullptr && !__atomic_load_n(&awaits_module_, __ATOMIC_ACQUIRE);
}

void Watch::arm() {
  if (target_ == nullptr) return;
  const bool awaits_module = target_->probe->awaits_module;
  state_ = State::outside;
  if (awaits_module) {
    __atomic_store_n(&awaits_module_, true, __ATOMIC_RELEASE);
    for (DebugRegister& each : registers()) each.set(DebugRegister::On::nothing, 0);
    if (loader_breakpoint != 0) registers_.front().set(DebugRegister::On::execution, loader_breakpoint);
  } else {
    place_registers();
    __atomic_store_n(&awaits_module_, false, __ATOMIC_RELEASE);
  }
}

bool Watch::has_frame(uintptr_t entry) const {
  for (format::ByteReader in(target_->probe->plan.framed_entries); !in.at_end();)
    if (target_->probe->bias + in.number() == entry) return true;
  return false;
}

Values Watch::read_variables(const Trap& trap, bool at_end) {
  const Probe& probe = *target_->probe;
  return !probe.plan.variables.empty() && is_kept(probe, hits_)
             ? variables_.read(probe, *trap.context, at_end)
             : Values();
}

void Watch::finish(const Trap& trap, Meter& meter, bool is_whole) {
  is_whole ? meter.end(hit_, read_variables(trap, true)) : meter.abandon(hit_);
  state_ = State::outside;
}

void Watch::leave_statement(const Trap& trap, Meter& meter) {
  const auto exits = std::span(target_->exits).first(target_->exit_count);
  const auto exit = std::ranges::find(exits, trap.instruction, &format::StatementExit::offset);
  if (exit != exits.end()) {
    if (trap.stack + exit->stack_growth < stack_) return;  // of a recursive call
    exit->is_tail_call ? await_return(trap.stack) : finish(trap, meter, true);
  } else if (is_entry(trap.instruction) ? trap.stack >= stack_ : caused(trap)) {
    finish(trap, meter, false);  // left by an exception or a longjmp, or the exit's signal came late
  }
}

/// The register watches the return address on the stack. So recursive calls cost nothing, and after an
/// exception or a longjmp the next call that reuses the place gives the jump away.
void Watch::leave_function(const Trap& trap, Meter& meter) {
  if (trap.stack > stack_)
    finish(trap, meter, trap.stack == stack_ + sizeof(uintptr_t) && trap.instruction == return_address_);
  else if (trap.stack == stack_ && caused(trap) &&
           (is_entry(trap.instruction) || word_at(stack_) != return_address_))
    finish(trap, meter, false);
}

void Watch::end_if_left(const Trap& trap, Meter& meter) {
  if (!is_following()) return;
  if (state_ == State::in_statement) {
    leave_statement(trap, meter);
  } else if (state_ == State::awaiting_return) {
    leave_function(trap, meter);
  } else if (caused(trap) && !is_entry(trap.instruction)) {
    ++hits_;
    ++target_->probe->seen;
    note_missed(trap.descriptor);
  }
}

void Watch::note_missed(int descriptor) {
  if (is_following() && caused({.descriptor = descriptor}) && !target_->probe->has_problem.exchange(true))
    Record(format::ProbeRecordType::problem, *target_->probe).text(blocked_signal(signal_));
}

bool Watch::prepare(const Trap& trap) {
  is_entering_ = false;
  if (!is_following()) return false;
  is_entering_ = state_ == State::outside && is_entry(trap.instruction);
  if (is_entering_) {
    state_ = State::in_statement;
    stack_ = trap.stack;
    if (target_->probe->plan.kind == format::ProbeKind::function)
      await_return(has_frame(trap.instruction) ? trap.frame_pointer + sizeof(uintptr_t) : trap.stack);
    for (const format::StatementExit& exit : std::span(target_->exits).first(target_->exit_count))
      if (exit.is_tail_call && exit.offset == trap.instruction) await_return(trap.stack);
  }
  place_registers();
  return is_entry(trap.instruction);
}

void Watch::begin_if_entered(const Trap& trap, Meter& meter) {
  if (!is_entering_) return;
  ++hits_;
  meter.begin(hit_, *target_->probe, hits_, read_variables(trap, false));
}

/// Registers that a statement can spare stay on its entries, to notice when it was left by a jump.
void Watch::place_registers() {
  if (target_ == nullptr) return;
  using On = DebugRegister::On;
  size_t used = 0;
  const size_t exits = state_ == State::in_statement ? target_->exit_count : 0;
  if (state_ == State::awaiting_return)
    registers_[used++].set(On::access, stack_);
  else
    for (; used < std::min(target_->entry_count, target_->registers - exits); ++used)
      registers_[used].set(On::execution, target_->entries[used]);
  for (size_t exit = 0; exit < exits; ++exit)
    registers_[used++].set(On::execution, target_->exits[exit].offset);
  for (DebugRegister& spare : registers().subspan(used)) spare.set(On::nothing, 0);
}

void Watch::disable() const {
  for (const DebugRegister& each : registers_) each.disable();
}

void Watch::count_unseen() {
  // Traps at the loader would count too.
  if (target_ == nullptr || hits_ > 0 || has_counted_unseen_ || target_->has_awaited_module) return;
  uint64_t traps = 0;
  for (const DebugRegister& each : registers()) traps += each.traps();
  if (traps == 0) return;
  has_counted_unseen_ = true;
  target_->probe->seen += traps;
  note_problem(*target_->probe, blocked_signal(signal_));
}

void Watch::close() {
  for (DebugRegister& each : registers_) each.close();
  target_ = nullptr;
}

}  // namespace rankscope::recorder::probes
