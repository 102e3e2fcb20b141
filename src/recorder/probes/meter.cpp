#include "recorder/probes/meter.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>

#include "recorder/core/clock.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/log_file.hpp"
#include "recorder/core/marks.hpp"

namespace rankscope::recorder::probes {
namespace {

using format::ProbeField;
using format::ProbeValueType;

rusage thread_usage() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

ino_t inode_of(int descriptor) {
  struct stat about{};
  return fstat(descriptor, &about) == 0 ? about.st_ino : 0;
}

int64_t number_after(const char* text, const char* label) {
  const char* at = std::strstr(text, label);
  if (at == nullptr) return Reading::unknown;
  int64_t number = 0;
  for (at += std::strlen(label); *at >= '0' && *at <= '9'; ++at) number = 10 * number + (*at - '0');
  return number;
}

std::string_view bounded(const char* text) {
  return text != nullptr ? std::string_view(text, strnlen(text, format::longest_probe_text)) : "";
}

void add_values(Record& record, Values values) {
  for (const rankscope_value& value : values.first(std::min(values.size(), format::most_probe_values))) {
    const auto type = static_cast<ProbeValueType>(value.type);
    if (type < ProbeValueType::integer || type > ProbeValueType::unknown) continue;
    record.number(value.type).text(bounded(value.name));
    if (type == ProbeValueType::integer || type == ProbeValueType::unknown)
      record.number(format::zigzag(value.integer));
    if (type == ProbeValueType::real) record.fixed(std::bit_cast<uint64_t>(value.real));
    if (type == ProbeValueType::text) record.text(bounded(value.text));
  }
}

bool count_hit(Hit& hit, Probe& probe, uint64_t number) {
  hit.probe = &probe;
  hit.number = number;
  hit.is_kept = is_kept(probe, number);
  ++probe.seen;
  if (!hit.is_kept) ++probe.skipped;
  return hit.is_kept;
}

int64_t cpu_now() {
  return cpu_time_is_wanted ? static_cast<int64_t>(nanoseconds(CLOCK_THREAD_CPUTIME_ID)) : 0;
}

int64_t in_nanoseconds(int64_t ticks) {
  constexpr int64_t unit = 1'000'000;
  return static_cast<int64_t>(static_cast<double>(ticks) * unit / static_cast<double>(ticks_in(unit)));
}

}  // namespace

bool is_kept(const Probe& probe, uint64_t number) {
  return (number - 1) % probe.plan.every == 0 && !is_paused();
}

Stamp Stamp::on_entering() { return {static_cast<int64_t>(recorder::ticks()), cpu_now()}; }

Stamp Stamp::on_leaving() {
  const int64_t cpu = cpu_now();
  return {static_cast<int64_t>(recorder::ticks()), cpu};
}

size_t CounterFile::read(const char* path, std::span<char> text) {
  if (descriptor_ < 0) {
    descriptor_ = out_of_the_way(static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)));
    inode_ = inode_of(descriptor_);
  }
  const size_t size = std::max(0L, syscall(SYS_pread64, descriptor_, text.data(), text.size() - 1, 0));
  text[size] = '\0';
  return size;
}

void CounterFile::close() {
  if (descriptor_ >= 0 && inode_of(descriptor_) == inode_) syscall(SYS_close, descriptor_);
  descriptor_ = -1;
}

/// Keeps the faults of writing a record out of the hits that are open around it.
class Meter::OwnFaults {
 public:
  explicit OwnFaults(Meter& meter) : meter_(meter), matters_(faults_are_wanted && meter.open_hits_ > 0) {
    add(-1);
  }
  OwnFaults(const OwnFaults&) = delete;
  OwnFaults& operator=(const OwnFaults&) = delete;
  ~OwnFaults() { add(1); }

 private:
  void add(int sign) {
    if (!matters_) return;
    const rusage usage = thread_usage();
    meter_.own_minor_faults_ += sign * usage.ru_minflt;
    meter_.own_major_faults_ += sign * usage.ru_majflt;
  }

  Meter& meter_;
  bool matters_;
};

void Meter::read_usage(Reading& reading) const {
  const rusage usage = thread_usage();
  reading[ProbeField::minor_faults] = usage.ru_minflt - own_minor_faults_;
  reading[ProbeField::major_faults] = usage.ru_majflt - own_major_faults_;
  reading[ProbeField::context_switches] = usage.ru_nvcsw + usage.ru_nivcsw;
}

void Meter::read_traffic(Reading& reading) {
  Line text;
  const size_t size = traffic_.read("/proc/thread-self/io", text);
  const auto less = [](int64_t count, int64_t own) {
    return count == Reading::unknown ? count : count - own;
  };
  reading[ProbeField::bytes_read] = less(number_after(text.data(), "rchar: "), own_bytes_read_);
  reading[ProbeField::bytes_written] =
      less(number_after(text.data(), "wchar: "), log_file::written_by_this_thread);
  own_bytes_read_ += static_cast<int64_t>(size);
}

int64_t Meter::read_resident() {
  Line text;
  own_bytes_read_ += static_cast<int64_t>(memory_.read("/proc/self/statm", text));
  const int64_t pages = number_after(text.data(), " ");
  return pages == Reading::unknown ? pages : pages * getpagesize();
}

/// Faults come last, so that those of a first reading fall before the hit.
void Meter::read(const Probe& probe, Reading& reading) {
  if (probe.wants(ProbeField::resident)) reading[ProbeField::resident] = read_resident();
  if (probe.wants(ProbeField::bytes_read) || probe.wants(ProbeField::bytes_written)) read_traffic(reading);
  if (probe.wants(ProbeField::cpu)) reading[ProbeField::cpu] = sched_getcpu();
  reading[ProbeField::cpu_time] = came_.cpu - own_.cpu;
  reading.ticks = came_.ticks;
  reading.own_ticks = own_.ticks;
  reading.doubt = doubt_;
  if (probe.wants(ProbeField::minor_faults) || probe.wants(ProbeField::major_faults) ||
      probe.wants(ProbeField::context_switches))
    read_usage(reading);
}

void Meter::write(Hit& hit, Reading& last, Values values) const {
  Record record(format::ProbeRecordType::measured_hit, *hit.probe);
  record.number(thread).number(hit.number).number(hit.first.ticks);
  const uint64_t taken = last.ticks - std::min(last.ticks, hit.first.ticks);
  record.number(taken).number(
      std::clamp<int64_t>(last.own_ticks - hit.first.own_ticks, 0, static_cast<int64_t>(taken)));
  record.number(in_nanoseconds(last.doubt - hit.first.doubt));
  for (format::ByteReader in(hit.probe->plan.fields); !in.at_end();) {
    const uint64_t index = in.number();
    const bool is_change = in.number() == static_cast<uint64_t>(format::ProbeMode::change);
    if (!format::is_counter(static_cast<ProbeField>(index))) continue;
    const int64_t now = index < last.counters.size() ? last.counters[index] : Reading::unknown;
    const int64_t before = now != Reading::unknown && is_change ? hit.first.counters[index] : 0;
    record.number(now == Reading::unknown || before == Reading::unknown ? 0
                                                                        : 1 + format::zigzag(now - before));
  }
  if (hit.probe->wants(ProbeField::values)) add_values(record, values);
}

void Meter::enter(Stamp came, const Transit& transit) {
  leave_out_recording(came);
  came_ = came;
  own_ = own_ + transit.time;
  doubt_ += transit.doubt;
}

void Meter::leave() {
  constexpr uint64_t worth_a_record_ns = 5'000;
  const auto now = static_cast<int64_t>(ticks());
  if (const int64_t untold = own_.ticks + (now - came_.ticks) - own_ticks_in_log_;
      untold >= static_cast<int64_t>(ticks_in(worth_a_record_ns))) {
    const OwnFaults own(*this);
    write_own_time(thread, now, untold);
    own_ticks_in_log_ += untold;
  }
  last_asked_ = recording_since_ = Stamp::on_leaving();
  own_ = own_ + (last_asked_ - came_);
}

/// Spares the system call where too little time has passed for the thread to have been away.
int64_t Meter::cpu_at(int64_t ticks) {
  constexpr int64_t longest_guess_ns = 10'000;
  if (!cpu_time_is_wanted) return 0;
  if (in_nanoseconds(ticks - last_asked_.ticks) > longest_guess_ns) last_asked_ = Stamp::on_leaving();
  return last_asked_.cpu + in_nanoseconds(ticks - last_asked_.ticks);
}

void Meter::leave_out_recording(Stamp until) {
  if (!is_recording_ || open_hits_ == 0) return;
  own_ = own_ + (until - recording_since_);
  own_ticks_in_log_ += until.ticks - recording_since_.ticks;  // other analyses see it as part of the call
}

void Meter::begin_recording(uint64_t since) {
  is_recording_ = true;
  if (open_hits_ > 0) recording_since_ = {static_cast<int64_t>(since), cpu_at(static_cast<int64_t>(since))};
}

void Meter::end_recording() {
  if (open_hits_ > 0) {
    cpu_at(static_cast<int64_t>(ticks()));  // if that asks the kernel, the asking is left out too
    const auto now = static_cast<int64_t>(ticks());
    leave_out_recording({now, cpu_at(now)});
  }
  is_recording_ = false;
}

void Meter::begin(Hit& hit, Probe& probe, uint64_t number, Values values) {
  if (!count_hit(hit, probe, number)) return;
  if (!values.empty() && probe.wants(ProbeField::values)) {
    const OwnFaults own(*this);
    Record record(format::ProbeRecordType::first_values, probe);
    add_values(record.number(thread).number(number), values);
  }
  ++open_hits_;
  read(probe, hit.first);
}

void Meter::end(Hit& hit, Values values) {
  if (!hit.is_kept) return;
  Reading last;
  read(*hit.probe, last);
  --open_hits_;
  const OwnFaults own(*this);
  write(hit, last, values);
}

void Meter::point(Probe& probe, uint64_t number, Values values) {
  Hit hit;
  if (!count_hit(hit, probe, number)) return;
  read(probe, hit.first);
  const OwnFaults own(*this);
  write(hit, hit.first, values);
}

void Meter::close() {
  traffic_.close();
  memory_.close();
}

}  // namespace rankscope::recorder::probes
