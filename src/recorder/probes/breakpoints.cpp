#include "recorder/probes/breakpoints.hpp"

#include <dlfcn.h>
#include <link.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>

#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/signals.hpp"
#include "recorder/probes/probed_thread.hpp"
#include "recorder/probes/probes.hpp"
#include "recorder/sampling/thread_finder.hpp"

namespace rankscope::recorder::probes {
namespace {

std::array<Target, format::most_breakpoints> target_room;
std::span<Target> targets;
int trap_signal;
std::atomic<bool> is_armed;

void note_for_all(const char* problem, const char* detail = "") {
  for (const Target& target : targets) note_problem(*target.probe, problem, detail);
}

#ifdef __x86_64__
constexpr bool has_debug_registers = true;

void follow(ProbedThread& thread, const Trap& trap, Stamp came, greg_t& flags) {
  auto* const cause = std::ranges::find_if(thread.watches, [&](Watch& watch) { return watch.caused(trap); });
  const bool has_cause = cause != thread.watches.end();
  thread.meter.enter(came, thread.transits.of(has_cause && cause->awaits_return()));
  if (trap.instruction == loader_breakpoint) {
    follow_modules();
    return thread.meter.leave();
  }
  for (Watch& watch : thread.watches) watch.end_if_left(trap, thread.meter);
  constexpr greg_t resume_flag = 1 << 16;  // the instruction then runs without trapping again
  for (Watch& watch : thread.watches)
    if (watch.prepare(trap)) flags |= resume_flag;
  if (has_cause && !cause->target()->probe->awaits_module && thread.transits.is_due())
    cause->lend_register([&](DebugRegister& lent) { thread.transits.measure(lent); });
  for (Watch& watch : thread.watches) watch.begin_if_entered(trap, thread.meter);
  thread.meter.leave();
}

void on_trap(const siginfo_t& info, void* context) {
  ProbedThread* thread = is_armed && is_recording() ? find_this_thread() : nullptr;
  if (thread == nullptr) return;
  const KeepErrno keep;
  auto& registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (thread->transits.takes(info.si_fd)) return thread->transits.on_trap(registers[REG_RSP]);
  if (!AtWork::is_possible()) return;
  const AtWork at_work;
  const Stamp came = Stamp::on_entering();
  follow(*thread,
         {static_cast<uintptr_t>(registers[REG_RIP]), static_cast<uintptr_t>(registers[REG_RSP]), info.si_fd,
          static_cast<uintptr_t>(registers[REG_RBP]), static_cast<ucontext_t*>(context)},
         came, registers[REG_EFL]);
}
#else
constexpr bool has_debug_registers = false;

void on_trap(const siginfo_t& /*info*/, void* /*context*/) {}
#endif

/// False if it needs more registers than there are.
bool read_target(Target& target, Probe& probe) {
  target = {.probe = &probe,
            .registers = target.registers,
            .has_awaited_module = target.has_awaited_module || probe.awaits_module};
  format::ByteReader entries(probe.plan.entries);
  while (!entries.at_end() && target.entry_count < target.entries.size())
    target.entries[target.entry_count++] = probe.bias + entries.number();
  format::ByteReader exits(probe.plan.exits);
  while (!exits.at_end() && target.exit_count < target.exits.size())
    target.exits[target.exit_count++] = {probe.bias + exits.number(), exits.number(), exits.number() != 0};
  target.registers = std::max({target.registers, target.entry_count, target.exit_count});
  return entries.at_end() && exits.at_end() && target.entry_count > 0;
}

void choose_targets() {
  size_t left = format::most_breakpoints;
  for (Probe& probe : planned_probes()) {
    const auto kind = probe.plan.kind;
    if (!probe.is_on || (kind != format::ProbeKind::function && kind != format::ProbeKind::statement))
      continue;
    Target target;
    if (!read_target(target, probe) || target.registers > left) {
      note_problem(probe, "the processor has too few debug registers");
      continue;
    }
    left -= target.registers;
    targets = std::span(target_room).first(targets.size() + 1);
    targets.back() = target;
  }
  for (Target& target : targets) {
    const size_t spare = target.exit_count > 0 ? std::min({left, target.entry_count, target.exit_count}) : 0;
    target.registers += spare;
    left -= spare;
  }
}

void on_missed_trap(const siginfo_t& info) {
  if (!is_armed || !is_recording() || !AtWork::is_possible()) return;
  const AtWork at_work;
  const KeepErrno keep;
  if (ProbedThread* thread = find_this_thread())
    for (Watch& watch : thread->watches) watch.note_missed(info.si_fd);
}

/// The handler may run into a probe itself. That signal must come at once, to be dropped, and not afterwards.
constexpr SignalUser trap_user{.is_own = [](const siginfo_t& info) { return info.si_code == POLL_IN; },
                               .handle = on_trap,
                               .missed = on_missed_trap,
                               .is_reentrant = true};

int take_signal() {
  // With timers, SIGURG is the sampler's.
  if (!settings.prefer_timers && borrow_signal(SIGURG, trap_user)) return SIGURG;
  return borrow_signal(SIGWINCH, trap_user) ? SIGWINCH : 0;
}

void watch_thread(int id) {
  const Lock lock(probed_mutex);
  ProbedThread* thread = is_armed ? probed_thread(id) : nullptr;
  if (thread == nullptr || thread->is_watched) return;
  thread->is_watched = true;
  for (size_t index = 0; index < targets.size(); ++index)
    if (!thread->watches[index].open(targets[index], id, trap_signal) && errno != ESRCH)
      note_problem(*targets[index].probe, "a thread got no hardware breakpoint: ", std::strerror(errno));
  for (Watch& watch : thread->watches) watch.arm();
}

}  // namespace

void arm_breakpoints() {
  choose_targets();
  if (targets.empty()) return;
  if (!has_debug_registers) return note_for_all("function and statement probes need an x86-64 processor");
  DebugRegister trial;
  if (!trial.open(gettid(), SIGURG))
    return note_for_all(
        "perf_event_open gives no hardware breakpoints here (see kernel.perf_event_paranoid): ",
        std::strerror(errno));
  trial.close();
  trap_signal = take_signal();
  if (trap_signal == 0) return note_for_all("the program uses both SIGURG and SIGWINCH");
  if (const auto* loader = static_cast<const r_debug*>(system_dlsym(RTLD_DEFAULT, "_r_debug")))
    loader_breakpoint = loader->r_brk;
  is_armed = true;
  watch_thread(gettid());
  ThreadFinder().look(watch_thread);
}

void move_breakpoints(const Probe& probe) {
  const auto target = std::ranges::find(targets, &probe, &Target::probe);
  if (target == targets.end() || !is_armed) return;
  read_target(*target, *target->probe);
  for (ProbedThread* thread = newest_probed; thread != nullptr; thread = thread->next)
    for (Watch& watch : thread->watches)
      if (watch.target() == &*target) watch.arm();
}

void check_breakpoint_signal() {
  if (!is_armed || holds_signal(trap_signal)) return;
  const Lock lock(probed_mutex);
  is_armed = false;
  for (const ProbedThread* thread = newest_probed; thread != nullptr; thread = thread->next)
    for (const Watch& watch : thread->watches) watch.disable();
  note_for_all("it was stopped when the program took over ", borrowed_signal_name(trap_signal));
}

void watch_new_thread() {
  const KeepErrno keep;
  if (is_armed && is_recording()) watch_thread(gettid());
}

}  // namespace rankscope::recorder::probes
