#include "recorder/threads/other_threads.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/mpi/library.hpp"
#include "recorder/sampling/thread_finder.hpp"
#include "recorder/threads/members.hpp"

namespace rankscope::recorder::threads {
namespace {

/// A bit for each id that Linux can give: the thread is MPI's own, or calls MPI.
std::array<std::atomic<uint64_t>, (1 << 22) / 64> accounted_for;

std::atomic<uint64_t>& word_of(int tid) { return accounted_for[tid / 64 % accounted_for.size()]; }
uint64_t bit_of_thread(int tid) { return uint64_t{1} << tid % 64; }

/// Is it asleep, with no timeout, on a futex that only a thread of this process can wake?
bool sleeps_until_woken(int tid) {
  Line path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/syscall", tid);
  Line line = read_line(path.data());
  std::array<uint64_t, 5> words{};
  char* rest = line.data();
  for (uint64_t& word : words) word = std::strtoull(rest, &rest, 0);
  const auto [number, futex, command, value, timeout] = words;
  return number == SYS_futex && (command & FUTEX_PRIVATE_FLAG) != 0 && timeout == 0;
}

// Of the last search.
bool has_found;
int able_thread;

void find_any(int tid) { has_found = has_found || (word_of(tid) & bit_of_thread(tid)) == 0; }

void find_able(int tid) {
  if (able_thread == 0 && (word_of(tid) & bit_of_thread(tid)) == 0 && !needs_another_thread(tid) &&
      !sleeps_until_woken(tid))
    able_thread = tid;
}

void tell(int tid) { Define(format::Definition::holder).number(0).number(tid); }

}  // namespace

void set_other_thread(bool is_one) {
  const int tid = gettid();
  is_one ? word_of(tid) &= ~bit_of_thread(tid) : word_of(tid) |= bit_of_thread(tid);
}

void watch_other_threads(bool is_flush) {
  static ThreadFinder finder;
  static uint64_t completed_before;
  static int told;
  if (!mpi.usable) return;
  if (!has_found) {
    finder.look(find_any);
    if (has_found) tell(told);
  }
  if (!is_flush) return;
  const MpiActivity activity = mpi_activity();
  if (std::exchange(completed_before, activity.completed) != activity.completed) return;
  able_thread = 0;
  finder.forget();
  // A loop of polls can be ended without any MPI call.
  if (mpi.threaded || !activity.is_blocked) finder.look(find_able);
  if ((able_thread == 0) != (told == 0)) tell(told = able_thread);
}

}  // namespace rankscope::recorder::threads
