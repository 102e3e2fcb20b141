#include "recorder/sampling/usage.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "recorder/core/files.hpp"

namespace rankscope::recorder {

void UsageCounters::open() {
  memory_file_ = out_of_the_way(::open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
}

/// The second number in statm; 0 if it cannot be read.
uint64_t UsageCounters::resident_bytes() const {
  Line line{};
  if (pread(memory_file_, line.data(), line.size() - 1, 0) <= 0) return 0;
  const char* second = std::strchr(line.data(), ' ');
  return second != nullptr ? std::strtoull(second, nullptr, 10) * getpagesize() : 0;
}

void UsageCounters::read(uint64_t ticks, const UnseenFaults& unseen, Sink sink) {
  using enum format::Counter;
  rusage used{};
  if (getrusage(RUSAGE_SELF, &used) != 0) return;
  const auto note = [&](format::Counter counter, uint64_t value) {
    Last& last = last_[static_cast<size_t>(counter)];
    const bool is_needed = read_at_ == 0 && counter < system_minor_faults;
    if (value == last.value && !is_needed) return;
    if (last.written_at != read_at_) sink(counter, read_at_, last.value);
    sink(counter, ticks, value);
    last = {value, ticks};
  };
  const auto microseconds = [](timeval time) { return time.tv_sec * 1'000'000 + time.tv_usec; };
  constexpr long block_size = 512;
  note(minor_faults, used.ru_minflt);
  note(major_faults, used.ru_majflt);
  if (const uint64_t bytes = resident_bytes(); bytes > 0) note(resident, bytes);
  note(storage_read, used.ru_inblock * block_size);
  note(storage_written, used.ru_oublock * block_size);
  note(voluntary_switches, used.ru_nvcsw);
  note(involuntary_switches, used.ru_nivcsw);
  note(user_us, microseconds(used.ru_utime));
  note(system_us, microseconds(used.ru_stime));
  note(system_minor_faults, unseen.in_system_calls[0]);
  note(system_major_faults, unseen.in_system_calls[1]);
  note(lost_minor_faults, unseen.lost[0]);
  note(lost_major_faults, unseen.lost[1]);
  read_at_ = ticks;
}

}  // namespace rankscope::recorder
