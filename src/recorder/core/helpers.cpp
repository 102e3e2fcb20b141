#include "recorder/core/helpers.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "recorder/core/clock.hpp"
#include "recorder/core/support.hpp"
#include "recorder/core/system_call.hpp"

namespace rankscope::recorder {
namespace {

constexpr long second_ns = 1'000'000'000;

std::array<std::atomic<pthread_t>, 4> helpers;
std::atomic<size_t> helper_count;

void* run_helper(void* work) {
  const Unchecked unchecked;
  reinterpret_cast<void (*)()>(work)();
  return nullptr;
}

}  // namespace

void start_helper(void (*work)()) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t helper{}; pthread_create(&helper, nullptr, run_helper, reinterpret_cast<void*>(work)) == 0) {
    pthread_setname_np(helper, helper_name);
    if (const size_t place = helper_count++; place < helpers.size()) helpers[place] = helper;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void join_helpers() {
  const auto end = static_cast<long>(nanoseconds(CLOCK_REALTIME)) + second_ns;
  const timespec deadline{end / second_ns, end % second_ns};
  for (std::atomic<pthread_t>& helper : helpers)
    if (const pthread_t thread = helper.exchange(0); thread != 0)
      pthread_timedjoin_np(thread, nullptr, &deadline);
}

void Bell::ring() {
  ++rings_;
  system_call(SYS_futex, &rings_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void Bell::wait(uint32_t heard, long longest_ns) {
  const timespec longest{longest_ns / second_ns, longest_ns % second_ns};
  system_call(SYS_futex, &rings_, FUTEX_WAIT_PRIVATE, heard, &longest);
}

}  // namespace rankscope::recorder
