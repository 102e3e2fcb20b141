#include "recorder/probes/probed_thread.hpp"

#include <unistd.h>

#include <csignal>

namespace rankscope::recorder::probes {
namespace {

ProbedThread* with_id(int id) {
  ProbedThread* thread = newest_probed;
  while (thread != nullptr && thread->id != id) thread = thread->next;
  return thread;
}

}  // namespace

ProbedThread* find_this_thread() {
  if (this_probed == nullptr) this_probed = with_id(gettid());
  return this_probed;
}

ProbedThread* probed_thread(int id) {
  if (ProbedThread* known = with_id(id)) return known;
  release_ended_threads();
  ProbedThread* thread = with_id(0);
  if (thread == nullptr) {
    thread = allocate<ProbedThread>();
    if (thread == nullptr) return nullptr;
    thread->next = newest_probed;
    newest_probed = thread;
  }
  thread->meter.thread = id;
  thread->id = id;
  return thread;
}

void release_ended_threads() {
  for (ProbedThread* thread = newest_probed; thread != nullptr; thread = thread->next) {
    if (thread->id == 0 || tgkill(getpid(), thread->id, 0) == 0 || errno != ESRCH) continue;
    for (Watch& watch : thread->watches) {
      watch.count_unseen();
      watch.close();
      watch = {};
    }
    thread->meter.close();
    thread->meter = {};
    thread->transits = {};
    thread->is_watched = false;
    thread->open_count = thread->counted_probes = 0;
    thread->id = 0;
  }
}

}  // namespace rankscope::recorder::probes
