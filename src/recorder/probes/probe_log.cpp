#include "recorder/probes/probe_log.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder::probes {
namespace {

using format::ProbeRecordType;

Mutex record_mutex;
Stream probe_stream;
std::atomic<bool> is_stream_open;
std::array<uint8_t, format::most_probe_bytes + 1024> record_fields;

Mutex table_mutex;
std::span<Probe> planned;
std::atomic<Probe*> newest_probe;  // the list only grows
WordMap<Probe*> macros;

uint64_t key_of(std::string_view name) { return XXH3_64bits(name.data(), name.size()) | 1; }

bool open_probe_stream() {
  if (!is_stream_open) is_stream_open = probe_stream.open(process_id(), format::Content::probes);
  return is_stream_open;
}

void enlist(Probe& probe) {
  for (format::ByteReader in(probe.plan.fields); !in.at_end(); in.number())
    if (const uint64_t field = in.number(); field < format::probe_field_names.size())
      probe.counters |= 1U << field;
  probe.next = newest_probe;
  probe.number = probe.next != nullptr ? probe.next->number + 1 : 0;
  if (probe.plan.kind == format::ProbeKind::macro) {
    if (Probe* const* namesake = macros.find(key_of(probe.plan.match))) probe.namesake = *namesake;
    macros.set(key_of(probe.plan.match), &probe);
  }
  newest_probe = &probe;
}

bool is_meant_for(const format::ProbeView& plan, int rank) {
  for (format::ByteReader in(plan.ranks); !in.at_end();)
    if (in.number() == static_cast<uint64_t>(rank)) return true;
  return plan.ranks.empty();
}

/// A copy that is never freed, since the probes point into it. Empty if there is no plan.
std::span<const uint8_t> load_plan() {
  Path path{};
  std::snprintf(path.data(), path.size(), "%s/%s", format::first_variable({format::trace_variable}),
                format::probe_plan_name);
  const auto file = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path.data(), O_RDONLY | O_CLOEXEC));
  if (file < 0) return {};
  struct stat about{};
  auto* bytes = static_cast<uint8_t*>(fstat(file, &about) == 0 ? std::malloc(about.st_size) : nullptr);
  const long size = bytes != nullptr ? syscall(SYS_read, file, bytes, about.st_size) : 0;
  syscall(SYS_close, file);
  return {bytes, static_cast<size_t>(std::max(size, 0L))};
}

std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::span<Probe> planned_probes() { return planned; }

void read_plan(int rank) {
  format::ByteReader in(load_plan());
  if (in.at_end()) return;
  const Lock lock(table_mutex);
  auto* room = allocate<std::array<Probe, format::most_planned_probes>>();
  if (as_text(in.bytes(format::probe_plan_magic.size())) != format::probe_plan_magic) in.fail();
  size_t count = 0;
  while (room != nullptr && !in.at_end() && count < room->size() && open_probe_stream()) {
    Probe& probe = (*room)[count];
    const auto bytes = in.bytes(in.number());
    if (bytes.size() > format::most_probe_bytes || !probe.plan.read(bytes)) {
      in.fail();
      break;
    }
    probe.is_on = is_meant_for(probe.plan, rank);
    enlist(probe);
    Record(ProbeRecordType::planned, probe).text(as_text(bytes));
    planned = {room->data(), ++count};
  }
  if (in.failed() || !in.at_end())
    warn_once("cannot read all of %s; probes are left out", format::probe_plan_name);
}

Probe* probe_for_macro(const char* name) {
  static constexpr auto usual_fields = std::bit_cast<std::array<uint8_t, 4>>(format::usual_macro_fields);
  const std::string_view text(name, strnlen(name, format::longest_probe_text));
  const Lock lock(table_mutex);
  if (Probe* const* known = macros.find(key_of(text))) return *known;
  auto* probe = open_probe_stream() ? allocate<Probe>() : nullptr;
  if (probe == nullptr) return nullptr;
  probe->plan.fields = usual_fields;
  probe->plan.match = text;
  enlist(*probe);
  probe->plan.match = {};  // the program's memory
  Record(ProbeRecordType::macro, *probe).text(text);
  return probe;
}

void note_problem(Probe& probe, const char* problem, const char* detail) {
  if (probe.has_problem.exchange(true)) return;
  Line text{};
  std::snprintf(text.data(), text.size(), "%s%s", problem, detail);
  Record(ProbeRecordType::problem, probe).text(text.data());
  warn_once("probe %.*s: %s; the job goes on", static_cast<int>(probe.plan.name.size()),
            probe.plan.name.data(), text.data());
}

void write_own_time(int thread, uint64_t end, uint64_t length) {
  if (const Probe* any = newest_probe)
    Record(ProbeRecordType::own_time, *any).number(thread).number(end).number(length);
}

void drain_probe_log() {
  if (!is_stream_open) return;
  const Lock lock(table_mutex);
  for (Probe* probe = newest_probe; probe != nullptr; probe = probe->next) {
    if (probe->seen == probe->seen_in_log && probe->skipped == probe->skipped_in_log) continue;
    probe->skipped_in_log = probe->skipped;
    probe->seen_in_log = probe->seen;
    Record(ProbeRecordType::tally, *probe).number(probe->seen_in_log).number(probe->skipped_in_log);
  }
  probe_stream.drain();
}

Record::Record(ProbeRecordType type, const Probe& probe)
    : lock_(record_mutex), type_(type), end_(format::put(record_fields.data(), probe.number)) {}

Record::~Record() {
  const size_t size = end_ - record_fields.data();
  uint8_t* out = probe_stream.reserve(size + 2 * format::max_varint_size);
  out = format::put(format::put(out, static_cast<uint64_t>(type_)), size);
  probe_stream.advance(std::copy_n(record_fields.data(), size, out));
  probe_stream.settle();
}

Record& Record::number(uint64_t value) {
  end_ = format::put(end_, value);
  return *this;
}

Record& Record::fixed(uint64_t value) {
  end_ = format::put_fixed(end_, value);
  return *this;
}

Record& Record::text(std::string_view value) {
  end_ = std::ranges::copy(value, format::put(end_, value.size())).out;
  return *this;
}

}  // namespace rankscope::recorder::probes
