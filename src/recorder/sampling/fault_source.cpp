#include "recorder/sampling/fault_source.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "recorder/core/files.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/support.hpp"
#include "recorder/sampling/unwinder.hpp"

namespace rankscope::recorder {
namespace {

constexpr size_t smallest_fault_buffer = size_t{32} * 1024;

/// A loop faults at one place over and over, and unwinding would take longer than the fault did.
struct KnownStack {
  uint64_t stack_pointer = 0;
  uint32_t unloads = 0;
  uint32_t frame = 0;
  size_t depth = 0;
  std::array<uintptr_t, 8> addresses{};

  /// Whether it is at the same place, with the same return addresses above it.
  bool matches(const Snapshot& snapshot) const {
    if (addresses[0] != snapshot.instruction || stack_pointer != snapshot.stack_pointer ||
        unloads != unload_count)
      return false;
    size_t found = 1;
    for (format::ByteReader words(snapshot.stack); found < depth && !words.at_end();)
      found += words.fixed() == addresses[found] + 1 ? 1 : 0;
    return found == depth;
  }
};

uint32_t frame_of_fault(const Snapshot& snapshot) {
  static std::array<KnownStack, 256> stacks;
  KnownStack& known = stacks[spread(snapshot.instruction ^ snapshot.stack_pointer, 8)];
  if (known.matches(snapshot)) return known.frame;
  known = {.stack_pointer = snapshot.stack_pointer, .unloads = unload_count};
  known.depth = unwind_snapshot(snapshot, known.addresses).size();
  known.frame = frame_of_stack(std::span(known.addresses).first(known.depth));
  return known.frame;
}

SampledMapping parse_mapping(format::ByteReader in) {
  SampledMapping mapping{};
  in.fixed();  // process and thread
  mapping.address = in.fixed();
  mapping.size = in.fixed();
  in.fixed();  // the offset in the file
  const auto padded = in.bytes(in.remaining() - sizeof mapping.monotonic);
  mapping.name = {reinterpret_cast<const char*>(padded.data()),
                  static_cast<size_t>(std::ranges::find(padded, 0) - padded.begin())};
  if (mapping.name == "//anon") mapping.name = {};
  mapping.monotonic = in.fixed();
  return mapping;
}

/// Those in system calls too. Zeros once the thread has ended.
FaultCounts faults_of_thread(int thread) {
  Line path{};
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/stat", thread);
  Line line = read_line(path.data());
  char* field = std::strrchr(line.data(), ')');
  constexpr int fields_before_minor = 7;
  for (int i = 0; i <= fields_before_minor && field != nullptr; ++i) field = std::strchr(field + 1, ' ');
  if (field == nullptr) return {};
  std::array<uint64_t, 3> numbers{};  // minor, its children's, major
  for (uint64_t& number : numbers) number = std::strtoull(field, &field, 10);
  return {numbers[0], numbers[2]};
}

/// Raises `known` to `all - explained`, and `total` by as much.
void raise_to_rest(uint64_t all, uint64_t explained, uint64_t& known, uint64_t& total) {
  if (all <= explained + known) return;
  total += all - explained - known;
  known = all - explained;
}

}  // namespace

bool OwnEvent::open(const perf_event_attr& attr, int thread) {
  const int event = open_perf_event(attr, thread);
  if (event < 0) return false;
  descriptor_ = out_of_the_way(event);
  return ioctl(descriptor_, PERF_EVENT_IOC_ID, &id_) == 0;
}

int OwnEvent::descriptor() const {
  uint64_t id = 0;
  return descriptor_ >= 0 && ioctl(descriptor_, PERF_EVENT_IOC_ID, &id) == 0 && id == id_ ? descriptor_ : -1;
}

uint64_t OwnEvent::count() const {
  uint64_t count = 0;
  const int event = descriptor();
  return event >= 0 && read(event, &count, sizeof count) == sizeof count ? count : 0;
}

void OwnEvent::close() {
  if (const int event = descriptor(); event >= 0) ::close(event);
  *this = {};
}

/// The three events share a buffer, and their samples are told apart by size.
bool FaultSource::open_events(size_t size) {
  perf_event_attr begun = software_event(PERF_COUNT_SW_PAGE_FAULTS, 1);
  begun.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
  // Enough to climb out of memset and its like, and out of malloc where there is room.
  ask_for_stack(begun, size >= size_t{1024} * 1024 ? 256 : 64);
  begun.mmap = begun.mmap_data = begun.sample_id_all = begun.watermark = 1;
  begun.wakeup_watermark = size / 16;
  if (!begun_.open(begun, thread_) || !buffer_.map(begun_.descriptor(), size)) return false;
  perf_event_attr minor = software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1);
  perf_event_attr major = software_event(PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1);
  major.sample_type |= PERF_SAMPLE_ADDR;
  minor.disabled = major.disabled = 1;
  const auto join = [&](OwnEvent& event, const perf_event_attr& attr) {
    return event.open(attr, thread_) &&
           ioctl(event.descriptor(), PERF_EVENT_IOC_SET_OUTPUT, begun_.descriptor()) == 0 &&
           ioctl(event.descriptor(), PERF_EVENT_IOC_ENABLE, 0) == 0;
  };
  return join(done_[0], minor) && join(done_[1], major);
}

bool FaultSource::start(int thread, size_t size) {
  for (size = std::max(size, smallest_fault_buffer); size >= smallest_fault_buffer; size /= 2) {
    thread_ = thread;
    if (open_events(size)) {
      const FaultCounts sampled = {done_[0].count(), done_[1].count()};
      const FaultCounts all = faults_of_thread(thread);
      for (size_t kind = 0; kind < all.size(); ++kind)
        before_start_[kind] = all[kind] - std::min(all[kind], sampled[kind]);
      return true;
    }
    const KeepErrno keep;
    const bool lacks_memory = begun_.descriptor() >= 0 && !buffer_.is_mapped();
    stop();
    if (!lacks_memory) break;
  }
  return false;
}

void FaultSource::stop() {
  for (OwnEvent& event : done_) event.close();
  begun_.close();
  buffer_.unmap();
  *this = {};
}

void FaultSource::take_sample(std::span<const uint8_t> fields, Sinks sinks) {
  format::ByteReader in(fields);
  if (fields.size() > 2 * sizeof(uint64_t)) {
    Snapshot snapshot;
    snapshot.instruction = in.fixed();
    snapshot.monotonic = in.fixed();
    const uint64_t address = in.fixed();
    read_stack(in, snapshot);
    constexpr uint64_t longest_instruction = 16;
    under_way_ = {.begin = snapshot.monotonic,
                  .address = address,
                  .frame = frame_of_fault(snapshot),
                  .is_on_code = address - snapshot.instruction < longest_instruction};
  } else if (auto fault = std::exchange(under_way_, std::nullopt)) {
    fault->end = in.fixed();
    fault->is_major = !in.at_end();
    ++seen_[fault->is_major ? 1 : 0];
    sinks.fault(thread_, *fault);
  }
}

void FaultSource::drain(Sinks sinks) {
  static std::array<uint8_t, 2 * sizeof(Path)> room;
  buffer_.drain(room, [&](const PerfBuffer::Record& record) {
    if (record.type == PERF_RECORD_SAMPLE) take_sample(record.fields, sinks);
    if (record.type == PERF_RECORD_MMAP) sinks.mapping(parse_mapping(format::ByteReader(record.fields)));
    if (record.type == PERF_RECORD_LOST) under_way_.reset();
  });
}

void FaultSource::tally(Sinks sinks, UnseenFaults& unseen) {
  if (!buffer_.is_mapped()) return;
  // Each count is taken before the one that is subtracted from it, so that no difference is too large.
  const FaultCounts all = faults_of_thread(thread_);
  const FaultCounts in_user_code = {done_[0].count(), done_[1].count()};
  drain(sinks);
  for (size_t kind = 0; kind < all.size(); ++kind) {
    raise_to_rest(all[kind], before_start_[kind] + std::max(in_user_code[kind], seen_[kind]),
                  unseen_.in_system_calls[kind], unseen.in_system_calls[kind]);
    raise_to_rest(in_user_code[kind], seen_[kind], unseen_.lost[kind], unseen.lost[kind]);
  }
}

}  // namespace rankscope::recorder
