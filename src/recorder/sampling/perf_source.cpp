#include "recorder/sampling/perf_source.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <ctime>

#include "format/varint.hpp"

#ifdef __x86_64__
#include <asm/perf_regs.h>
#endif

namespace rankscope::recorder {
namespace {

size_t page_size() { return sysconf(_SC_PAGESIZE); }

perf_event_attr attributes(uint64_t period_ns) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  attr.sample_period = period_ns;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME;
  attr.exclude_kernel = attr.exclude_hv = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
#ifdef __x86_64__
  attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attr.sample_regs_user = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP;
  attr.sample_stack_user = snapshot_stack_size;
#endif
  return attr;
}

Snapshot parse_sample(format::ByteReader in) {
  Snapshot snapshot;
  snapshot.instruction = in.fixed();
  snapshot.monotonic = in.fixed();
  if (in.fixed() != PERF_SAMPLE_REGS_ABI_64) return snapshot;
  snapshot.frame_pointer = in.fixed();
  snapshot.stack_pointer = in.fixed();
  const auto room = in.bytes(in.fixed());
  snapshot.stack = room.first(std::min<size_t>(in.fixed(), room.size()));
  return snapshot;
}

}  // namespace

bool PerfSource::start(int thread, uint64_t period_ns) {
  perf_event_attr attr = attributes(period_ns);
  const auto event =
      static_cast<int>(syscall(SYS_perf_event_open, &attr, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (event < 0) return false;
  // This is what every user may lock for each core.
  data_size_ = size_t{512} * 1024;
  void* mapping = mmap(nullptr, page_size() + data_size_, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  close(event);  // the mapping keeps the event alive
  mapping_ = mapping != MAP_FAILED ? mapping : nullptr;
  return is_started();
}

void PerfSource::stop() {
  if (is_started()) munmap(mapping_, page_size() + data_size_);
  mapping_ = nullptr;
}

uint64_t PerfSource::drain(int thread, SnapshotSink sink) {
  if (!is_started()) return 0;
  auto& control = *static_cast<perf_event_mmap_page*>(mapping_);
  const uint8_t* data = static_cast<uint8_t*>(mapping_) + page_size();
  static std::array<uint8_t, UINT16_MAX> joined;  // a record that wraps round; one thread drains at a time
  uint64_t lost = 0;
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  for (uint64_t tail = control.data_tail; tail < head;) {
    const size_t at = tail % data_size_;
    const auto header = *reinterpret_cast<const perf_event_header*>(data + at);
    if (header.size < sizeof header) break;
    std::span record(data + at, header.size);
    if (const size_t before_end = data_size_ - at; before_end < header.size) {
      std::copy_n(data, header.size - before_end, std::copy_n(data + at, before_end, joined.begin()));
      record = {joined.data(), header.size};
    }
    format::ByteReader fields(record.subspan(sizeof header));
    if (header.type == PERF_RECORD_SAMPLE) sink(thread, parse_sample(fields));
    if (header.type == PERF_RECORD_LOST && !fields.bytes(sizeof(uint64_t)).empty()) lost += fields.fixed();
    tail += header.size;
    std::atomic_ref(control.data_tail).store(tail, std::memory_order_release);
  }
  return lost;
}

}  // namespace rankscope::recorder
