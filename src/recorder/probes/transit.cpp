#include "recorder/probes/transit.hpp"

namespace rankscope::recorder::probes {
namespace {

[[gnu::noinline]] void first_stop() { asm volatile("nop" ::: "memory"); }
[[gnu::noinline]] void second_stop() { asm volatile("nop; nop" ::: "memory"); }

/// Calls through these come to the very addresses that are watched.
std::array<void (*volatile)(), 2> stops = {first_stop, second_stop};

}  // namespace

bool Transits::is_due() {
  constexpr uint64_t traps_between = 64;
  return traps_++ % traps_between == 0;
}

void Transits::measure(DebugRegister& borrowed) {
  borrowed_ = &borrowed;
  for (size_t left = rounds_ == 0 ? kept : 1; left > 0; --left) {
    stage_ = 0;
    borrowed.set(DebugRegister::On::execution, reinterpret_cast<uintptr_t>(stops[0]));
    stops[0]();
    stops[1]();
    borrowed.set(DebugRegister::On::nothing, 0);
    if (stage_ == 3) ++rounds_;
  }
  borrowed_ = nullptr;
  if (rounds_ > 0) settle();
}

/// The traps come at the first stop, at the second, and at its return.
void Transits::on_trap(uintptr_t stack) {
  const Stamp came = Stamp::on_entering();
  const int stage = stage_;
  stage_ = stage + 1;
  if (stage == 0) borrowed_->set(DebugRegister::On::execution, reinterpret_cast<uintptr_t>(stops[1]));
  if (stage == 1) borrowed_->set(DebugRegister::On::access, stack);
  if (stage == 2) borrowed_->set(DebugRegister::On::nothing, 0);
  if (stage == 1 || stage == 2) latest_[stage - 1][rounds_ % kept] = came - left_;
  left_ = Stamp::on_leaving();
}

void Transits::settle() {
  const size_t count = std::min(rounds_, kept);
  for (size_t kind = 0; kind < usual_.size(); ++kind) {
    std::array<Stamp, kept> copy = latest_[kind];
    const std::span sorted = std::span(copy).first(count);
    Transit& usual = usual_[kind];
    std::ranges::sort(sorted, {}, &Stamp::cpu);
    usual.time.cpu = sorted[count / 2].cpu;
    std::ranges::sort(sorted, {}, &Stamp::ticks);
    usual.time.ticks = sorted[count / 2].ticks;
    // The program's traps meet colder caches than these.
    usual.doubt = std::max(usual.time.ticks / 10, sorted[count * 3 / 4].ticks - sorted[count / 4].ticks);
  }
}

}  // namespace rankscope::recorder::probes
