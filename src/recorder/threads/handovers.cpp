#include "recorder/threads/handovers.hpp"

namespace rankscope::recorder::threads {

void note_release(const void* object, ThreadFunction function, void* address) {
  if (!is_watching() || member() == nullptr) return;
  const Writing writing;
  this_member->log.follow_mpi();
  handover_of(object).note(object, function, address, ticks());
}

bool begin_wait(ThreadFunction function, void* address, uint64_t object) {
  if (!is_watching() || member() == nullptr) return false;
  const Writing writing;
  const uint32_t site = site_of(function, address);
  this_member->log.begin_wait({function, site, object}, ticks());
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
}

}  // namespace rankscope::recorder::threads
