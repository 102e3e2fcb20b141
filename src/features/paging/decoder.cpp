// Turns a process's streams of page faults and large blocks into a rank's rows.
#include <fmt/core.h>

#include <system_error>

#include "base/names.hpp"
#include "base/runtime_libraries.hpp"
#include "base/text.hpp"
#include "features/paging/feature.hpp"
#include "features/paging/memory_log.hpp"
#include "format/fault_records.hpp"
#include "trace/logs/addresses.hpp"
#include "trace/logs/stream_decoder.hpp"
#include "trace/model/paging.hpp"
#include "trace/symbols/demangle.hpp"

namespace rankscope {
namespace {

using paging::LoggedBlock;
using paging::LoggedFault;
using paging::LoggedMapping;

/// As the source has it. The compiler numbers the static variables of functions.
std::string variable_name(const std::string& symbol) {
  return printable(demangled(symbol.substr(0, symbol.find_first_of(".@", 1))));
}

/// Names memory as it was at each fault, in order of time. Its numbers are the process's own.
class RegionNamer {
 public:
  /// `block_names` has one for each block of the log, or "".
  RegionNamer(const logs::Definitions& process, const paging::MemoryLog& log,
              std::vector<std::string> block_names)
      : process_(process), log_(log), block_names_(std::move(block_names)), to_come_(log.mappings) {}

  uint32_t region_of(const LoggedFault& fault) {
    // A fault that makes the stack grow begins before its mapping.
    for (; !to_come_.empty() && to_come_.front().time <= fault.interval.end; to_come_ = to_come_.subspan(1))
      place(to_come_.front());
    if (const auto named = fault.module != 0 ? variable_at(fault.address) : block_at(fault)) return *named;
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

  std::optional<uint32_t> variable_at(uint64_t address) {
    const auto after = log_.variables.upper_bound(address);
    if (after == log_.variables.begin()) return {};
    const LoggedMapping& variable = std::prev(after)->second;
    if (address - variable.address >= variable.size) return {};
    const auto [entry, is_new] = variables_.try_emplace(variable.address);
    if (is_new) entry->second = number_of(variable_name(variable.name) + " (static)");
    return entry->second;
  }

  std::optional<uint32_t> block_at(const LoggedFault& fault) {
    for (; next_block_ < log_.blocks.size() && log_.blocks[next_block_].allocated <= fault.interval.end;
         ++next_block_) {
      const LoggedBlock& block = log_.blocks[next_block_];
      if (block.address + block.size > block.address)
        blocks_.erase(blocks_.lower_bound(block.address), blocks_.lower_bound(block.address + block.size));
      if (!block_names_[next_block_].empty())
        blocks_[block.address] = {&block, number_of(block_names_[next_block_])};
    }
    const auto after = blocks_.upper_bound(fault.address);
    if (after == blocks_.begin()) return {};
    const auto& [block, region] = std::prev(after)->second;
    const bool holds = fault.address - block->address < block->size &&
                       fault.interval.begin < block->freed.value_or(INT64_MAX);
    return holds ? std::optional(region) : std::nullopt;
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
  const paging::MemoryLog& log_;
  std::vector<std::string> block_names_;
  std::span<const LoggedMapping> to_come_;
  size_t next_block_ = 0;
  std::map<uint64_t, std::pair<const LoggedBlock*, uint32_t>> blocks_;  ///< by address, each with its region
  std::map<uint64_t, uint32_t> variables_;
  std::vector<std::string> names_{"unknown mapping"};
  std::map<std::string, uint32_t> numbers_;
  std::map<std::pair<uint64_t, bool>, uint32_t> modules_;
  std::map<uint64_t, uint32_t> starts_{{0, 0}};  ///< each region lasts until the next begins
};

/// The innermost frame that is in neither a runtime library nor a system header; none if the stack has none.
FrameId users_frame_in(const Trace& trace, const logs::Definitions& process, const CodeNames& code,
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
    if (!is_runtime_library(location.module)) return id;
  }
  return code.frames[frame];
}

LocationId line_of_frame(const Trace& trace, FrameId frame) {
  return frame.exists() ? trace.frames[frame].location : LocationId();
}

/// Its line may be that of a routine which allocates for many, so the name has the pointer or the caller too.
std::string block_name(const Trace& trace, const paging::HeapBlock& row, const LoggedBlock& block) {
  const auto place = [&](LocationId line) { return short_site(trace.locations[line].site().value_or("")); };
  if (place(row.line).empty()) return "";
  if (!block.pointer.empty())
    return fmt::format("{}, allocated at {}", variable_name(block.pointer), place(row.line));
  const bool has_caller = !trace.locations[row.called_from].file.empty();
  return fmt::format("allocated at {}{}", place(row.line),
                     has_caller ? ", called from " + place(row.called_from) : "");
}

/// Gives their names.
std::vector<std::string> add_heap_blocks(Decoding& decoding, const paging::MemoryLog& log) {
  const Trace& trace = decoding.trace;
  const CodeNames& code = decoding.names.code;
  const Time end = last_seen(decoding.process, decoding.names.scale) + 1;
  std::vector<std::string> names;
  for (const LoggedBlock& block : log.blocks) {
    const FrameId frame = users_frame_in(trace, decoding.process.definitions, code,
                                         block.frame < code.frames.size() ? block.frame : 0);
    const FrameId caller = frame.exists() ? trace.frames[frame].parent : FrameId();
    constexpr uint64_t largest = uint64_t{1} << 48;
    const paging::HeapBlock row{std::min(block.size, largest),
                                frame.exists() ? line_of_frame(trace, frame) : LocationId(0),
                                caller.exists() ? line_of_frame(trace, caller) : LocationId(0)};
    resources::add_timed_row(decoding.rank, row,
                             {block.allocated, block.freed.value_or(std::max(end, block.allocated))});
    names.push_back(log.faults.empty() ? "" : block_name(trace, row, block));
  }
  return names;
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

RankFaults decode_faults(Decoding& decoding) {
  const Trace& trace = decoding.trace;
  const logs::Process& process = decoding.process;
  const ProcessNames& names = decoding.names;
  const paging::MemoryLog log = paging::read_memory_log(process, names.scale);
  const Rank& rank = trace.ranks[names.rank];
  RankFaults result{.refusal = log.refusal, .unknown_records = log.unknown_records};
  RegionNamer regions(process.definitions, log, add_heap_blocks(decoding, log));
  std::map<uint64_t, uint32_t> threads = thread_numbers(process);
  std::map<uint64_t, LocationId> lines;
  result.rows.reserve(log.faults.size());
  for (const LoggedFault& fault : log.faults) {
    const uint64_t frame = fault.frame < names.code.frames.size() ? fault.frame : 0;
    const auto [known, is_new] = lines.try_emplace(frame);
    if (is_new)
      known->second = line_of_frame(trace, users_frame_in(trace, process.definitions, names.code, frame));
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
  const RankFaults faults = decode_faults(decoding);
  for (auto [row, interval] : faults.rows) {
    row.region = decoding.own.file(faults.regions[row.region]);
    resources::add_timed_row(decoding.rank, row, interval);
  }
  if (faults.refusal) decoding.shared_warnings.push_back(refusal_warning(*faults.refusal));
  decoding.unknown_records += faults.unknown_records;
}

}  // namespace rankscope
