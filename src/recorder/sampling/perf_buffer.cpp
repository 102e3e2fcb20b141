#include "recorder/sampling/perf_buffer.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>

#ifdef __x86_64__
#include <asm/perf_regs.h>
#endif

namespace rankscope::recorder {
namespace {

size_t control_page_size() { return getpagesize(); }

}  // namespace

perf_event_attr software_event(uint64_t config, uint64_t period) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = config;
  attr.sample_period = period;
  attr.sample_type = PERF_SAMPLE_TIME;
  attr.exclude_kernel = attr.exclude_hv = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  return attr;
}

void ask_for_stack([[maybe_unused]] perf_event_attr& attr, [[maybe_unused]] uint32_t bytes) {
#ifdef __x86_64__
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP;
  attr.sample_stack_user = bytes;
#endif
}

void read_stack(format::ByteReader& sample, Snapshot& snapshot) {
  if (sample.fixed() != PERF_SAMPLE_REGS_ABI_64) return;
  snapshot.frame_pointer = sample.fixed();
  snapshot.stack_pointer = sample.fixed();
  const auto room = sample.bytes(sample.fixed());
  snapshot.stack = room.first(std::min<size_t>(sample.fixed(), room.size()));
}

int open_perf_event(perf_event_attr attr, int thread) {
  return static_cast<int>(syscall(SYS_perf_event_open, &attr, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

bool PerfBuffer::map(int event, size_t size) {
  void* mapping = mmap(nullptr, control_page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  if (mapping == MAP_FAILED) return false;
  control_ = static_cast<perf_event_mmap_page*>(mapping);
  size_ = size;
  return true;
}

void PerfBuffer::unmap() {
  if (is_mapped()) munmap(control_, control_page_size() + size_);
  *this = {};
}

uint64_t PerfBuffer::head() const {
  return std::atomic_ref(control_->data_head).load(std::memory_order_acquire);
}

const uint8_t* PerfBuffer::data() const { return reinterpret_cast<uint8_t*>(control_) + control_page_size(); }

perf_event_header PerfBuffer::oldest_header() const {
  auto header = *reinterpret_cast<const perf_event_header*>(data() + control_->data_tail % size_);
  header.size = std::max<uint16_t>(header.size, sizeof header);
  return header;
}

std::optional<PerfBuffer::Record> PerfBuffer::oldest(std::span<uint8_t> room) const {
  const perf_event_header header = oldest_header();
  const size_t at = control_->data_tail % size_;
  std::span record(data() + at, header.size);
  if (const size_t before_end = size_ - at; before_end < header.size) {
    if (room.size() < header.size) return std::nullopt;
    std::copy_n(data(), header.size - before_end, std::copy_n(data() + at, before_end, room.begin()));
    record = room.first(header.size);
  }
  return Record{header.type, record.subspan(sizeof header)};
}

void PerfBuffer::release_oldest() {
  std::atomic_ref(control_->data_tail)
      .store(control_->data_tail + oldest_header().size, std::memory_order_release);
}

}  // namespace rankscope::recorder
