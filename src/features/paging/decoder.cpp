// Turns a process's stream of page faults into a rank's `Fault` rows.
#include <fmt/core.h>

#include <system_error>

#include "base/runtime_libraries.hpp"
#include "base/text.hpp"
#include "features/paging/feature.hpp"
#include "format/fault_records.hpp"
#include "format/varint.hpp"
#include "trace/logs/addresses.hpp"
#include "trace/logs/stream_decoder.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {
namespace {

struct LoggedFault {
  Interval interval;
  uint64_t thread, address, frame, flags, module;
};

struct LoggedMapping {
  Time time;
  uint64_t address, size;
  std::string name;
};

struct FaultLog {
  std::vector<LoggedFault> faults;
  std::vector<LoggedMapping> mappings;
  std::optional<uint64_t> refusal;
  uint64_t unknown_records = 0;
};

FaultLog read_fault_log(std::span<const uint8_t> bytes, const TickScale& scale) {
  FaultLog log;
  uint64_t ticks = 0;
  uint64_t address = 0;
  for (format::ByteReader stream(bytes); !stream.at_end();) {
    const uint64_t type = stream.number();
    format::ByteReader in(stream.bytes(stream.number()));
    if (stream.failed()) break;
    if (type == static_cast<uint64_t>(format::FaultRecord::fault)) {
      const Time begin = scale.time(ticks += in.signed_number());
      const Interval interval{begin, begin + scale.duration(static_cast<double>(in.number()))};
      const LoggedFault fault{interval,    in.number(), address += in.signed_number(),
                              in.number(), in.number(), in.number()};
      if (!in.failed()) log.faults.push_back(fault);
    } else if (type == static_cast<uint64_t>(format::FaultRecord::mapping)) {
      LoggedMapping mapping{scale.time(ticks += in.signed_number()), in.number(), in.number(),
                            std::string(in.text())};
      if (!in.failed()) log.mappings.push_back(std::move(mapping));
    } else if (type == static_cast<uint64_t>(format::FaultRecord::refused)) {
      log.refusal = in.number();
    } else {
      ++log.unknown_records;
    }
  }
  std::ranges::stable_sort(log.faults, {}, [](const LoggedFault& fault) { return fault.interval.begin; });
  std::ranges::stable_sort(log.mappings, {}, &LoggedMapping::time);
  return log;
}

/// Names memory as it was at each fault, in order of time. Its numbers are the process's own.
class RegionNamer {
 public:
  RegionNamer(const logs::Definitions& process, std::span<const LoggedMapping> mappings)
      : process_(process), to_come_(mappings) {}

  uint32_t region_of(const LoggedFault& fault) {
    // A fault that makes the stack grow begins before its mapping.
    for (; !to_come_.empty() && to_come_.front().time <= fault.interval.end; to_come_ = to_come_.subspan(1))
      place(to_come_.front());
    if (fault.module != 0) return module_region(fault.module, (fault.flags & format::fault_on_code) != 0);
    return region_at(fault.address);
  }

  std::vector<std::string> take_names() { return std::move(names_); }

 private:
  uint32_t number_of(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }

  uint32_t module_region(uint64_t module, bool is_code) {
    const auto [entry, is_new] = modules_.try_emplace({module, is_code});
    if (is_new)
      entry->second = number_of(
          fmt::format("{} ({})", logs::binary_of(process_, {module, 0}).path, is_code ? "code" : "data"));
    return entry->second;
  }

  uint32_t region_at(uint64_t address) const { return std::prev(starts_.upper_bound(address))->second; }

  void place(const LoggedMapping& mapping) {
    const uint64_t end = mapping.address + mapping.size;
    if (end <= mapping.address) return;
    starts_.try_emplace(end, region_at(end));
    starts_.erase(starts_.lower_bound(mapping.address), starts_.find(end));
    starts_[mapping.address] = number_of(
        mapping.name.empty() ? "anonymous mapping of " + show_bytes(static_cast<double>(mapping.size))
                             : mapping.name);
  }

  const logs::Definitions& process_;
  std::span<const LoggedMapping> to_come_;
  std::vector<std::string> names_{"unknown mapping"};
  std::map<std::string, uint32_t> numbers_;
  std::map<std::pair<uint64_t, bool>, uint32_t> modules_;
  std::map<uint64_t, uint32_t> starts_{{0, 0}};  ///< each region lasts until the next begins
};

/// The innermost line that is in neither a runtime library nor a system header; none if the stack has none.
LocationId users_line_in(const Trace& trace, const logs::Definitions& process, const CodeNames& code,
                         uint64_t frame) {
  const auto is_library = [&](uint64_t index) {
    const std::string path = logs::binary_of(process, process.frames[index].address).path;
    return path.empty() || is_runtime_library(path);
  };
  while (frame != 0 && is_library(frame)) frame = process.frames[frame].parent;
  if (frame == 0) return {};
  for (FrameId id = code.frames[frame]; id.exists(); id = trace.frames[id].parent) {
    const Location& location = trace.locations[trace.frames[id].location];
    if (location.file.starts_with("/usr/include/") || location.file.starts_with("/usr/lib/gcc/")) continue;
    if (!is_runtime_library(location.module)) return trace.frames[id].location;
  }
  return trace.frames[code.frames[frame]].location;
}

/// The site of the MPI call that the thread was in, if any.
LocationId calling_line_at(const Trace& trace, const Rank& rank, uint32_t thread, Time time) {
  if (thread >= rank.threads.size()) return {};
  const auto calls = rank.calls_of(rank.threads[thread]);
  const auto after = std::ranges::upper_bound(calls, time, {}, &Call::enter);
  if (after == calls.begin() || std::prev(after)->leave < time) return {};
  return trace.sites[std::prev(after)->site].location;
}

struct RankFaults {
  std::vector<std::pair<resources::Fault, Interval>> rows;  ///< with regions that count in `regions`
  std::vector<std::string> regions;
  std::optional<uint64_t> refusal;
  uint64_t unknown_records = 0;
};

RankFaults decode_faults(const Trace& trace, const logs::Process& process, const ProcessNames& names) {
  const auto stream = std::ranges::find(process.log.streams, format::Content::faults,
                                        [](const auto& entry) { return entry.second.content; });
  if (stream == process.log.streams.end()) return {};
  const RawStream raw = raw_stream_of(process, stream->second);
  const FaultLog log = read_fault_log({raw.bytes.begin(), raw.bytes.size()}, names.scale);
  const Rank& rank = trace.ranks[names.rank];
  RankFaults result{.refusal = log.refusal, .unknown_records = log.unknown_records};
  RegionNamer regions(process.definitions, log.mappings);
  std::map<uint64_t, uint32_t> threads = thread_numbers(process);
  std::map<uint64_t, LocationId> lines;
  result.rows.reserve(log.faults.size());
  for (const LoggedFault& fault : log.faults) {
    const uint64_t frame = fault.frame < names.code.frames.size() ? fault.frame : 0;
    const auto [known, is_new] = lines.try_emplace(frame);
    if (is_new) known->second = users_line_in(trace, process.definitions, names.code, frame);
    resources::Fault row{
        .address = fault.address,
        .line = known->second,
        .region = regions.region_of(fault),
        .thread = threads.try_emplace(fault.thread, rank.threads.size() + threads.size()).first->second,
        .is_major = (fault.flags & format::major_fault) != 0 ? 1U : 0U};
    if (!row.line.exists()) row.line = calling_line_at(trace, rank, row.thread, fault.interval.begin);
    if (!row.line.exists())
      row.line = frame != 0 ? trace.frames[names.code.frames[frame]].location : LocationId(0);
    result.rows.emplace_back(row, fault.interval);
  }
  std::ranges::stable_sort(result.rows, {}, [](const auto& row) { return row.first.thread; });
  result.regions = regions.take_names();
  return result;
}

/// `error` is 0 if perf events were off.
std::string refusal_warning(uint64_t error) {
  const std::string cause =
      error == 0 ? "--sampler timer turned perf events off"
                 : fmt::format("perf events were refused ({}; see kernel.perf_event_paranoid and ulimit -l)",
                               std::generic_category().message(static_cast<int>(error)));
  return fmt::format("--faults: {} for some or all threads of {{}}, so their faults have counts but no lines",
                     cause);
}

}  // namespace

void add_paging_stream(Decoding& decoding) {
  const logs::Process& process = decoding.process;
  const RankFaults faults = decode_faults(decoding.trace, process, decoding.names);
  for (auto [row, interval] : faults.rows) {
    row.region = decoding.own.file(faults.regions[row.region]);
    resources::add_timed_row(decoding.rank, row, interval);
  }
  if (faults.refusal) decoding.shared_warnings.push_back(refusal_warning(*faults.refusal));
  decoding.unknown_records += faults.unknown_records;
}

}  // namespace rankscope
