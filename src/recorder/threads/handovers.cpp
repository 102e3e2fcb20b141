#include "recorder/threads/handovers.hpp"

#include <utility>

#include "recorder/core/stack.hpp"

namespace rankscope::recorder::threads {

void* users_call(void* return_address) {
  if (!is_watching()) return nullptr;
  const Caller caller = caller_at(return_address);
  if (caller != Caller::language) return caller == Caller::user ? return_address : nullptr;
  const io::Busy busy;
  const io::NoCancel no_cancel;  // the unwinder reads and writes a pipe
  std::array<void*, 12> frames{};
  const std::span stack = unwind(frames);
  const auto found = std::find_if(std::ranges::find(stack, return_address), stack.end(),
                                  [](void* frame) { return caller_at(frame) != Caller::language; });
  return found != stack.end() && caller_at(*found) == Caller::user ? *found : return_address;
}

void note_release(const void* object, ThreadFunction function, void* address) {
  if (!is_watching() || member() == nullptr) return;
  const Writing writing;
  this_member->log.follow_mpi();
  handover_of(object).note(object, function, address, ticks());
}

void note_users_release(const void* object, ThreadFunction function, void* return_address) {
  if (is_watching() && caller_at(return_address) <= Caller::language)
    note_release(object, function, return_address);
}

bool begin_wait(ThreadFunction function, void* address, uint64_t object) {
  if (!is_watching() || member() == nullptr) return false;
  const Writing writing;
  // Reading Python's frames is slow, and a part of the wait.
  const uint64_t before_python = function == ThreadFunction::sem_wait ? ticks() : 0;
  const uint32_t site = before_python != 0 ? site_in_script(function, address) : site_of(function, address);
  const bool is_lock = thread_functions[static_cast<size_t>(function)].construct == Construct::lock;
  constexpr uint64_t most_owed = 50'000;  // ticks; any more, and the thread had lost its core
  const uint64_t owed = is_lock ? std::min(std::exchange(LockCost::owed, 0), most_owed) : 0;
  this_member->log.begin_wait({function, site, object}, before_python != 0 ? before_python : ticks() - owed);
  return true;
}

void end_wait(const void* released) {
  Member* own = this_member;
  if (own == nullptr || own->log.wait() == nullptr) return;
  const Writing writing;
  own->wanted_lock.store(nullptr, std::memory_order_relaxed);
  own->holder.store(0, std::memory_order_relaxed);
  const uint64_t now = ticks();
  own->log.end_wait(
      now, released != nullptr ? handover_of(released).releaser(released, own->log, now) : Releaser());
  if (released != nullptr) LockCost::owed = ticks() - now;
}

}  // namespace rankscope::recorder::threads
