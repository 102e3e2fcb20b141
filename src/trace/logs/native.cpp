#include "trace/logs/native.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/sharing.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "format/trace_files.hpp"
#include "trace/link/link.hpp"
#include "trace/logs/addresses.hpp"
#include "trace/logs/blind_spots.hpp"
#include "trace/logs/endings.hpp"
#include "trace/logs/left_out.hpp"
#include "trace/logs/manifest.hpp"
#include "trace/logs/middle.hpp"
#include "trace/logs/nest.hpp"
#include "trace/logs/own_names.hpp"
#include "trace/logs/phase_marks.hpp"
#include "trace/logs/samples.hpp"

namespace rankscope {
namespace {

uint64_t calls_of(const logs::Job& job) {
  uint64_t calls = 0;
  for (const auto& [rank, process] : job.ranks) calls += process.calls();
  return calls;
}

const logs::Job& choose_job(const Path& folder, const logs::Recording& recording,
                            std::optional<size_t> wanted, Trace& trace) {
  const auto& jobs = recording.jobs;
  if (jobs.empty() && !recording.warnings.empty())
    throw Error("{}; nothing in {} can be read", recording.warnings.front(), folder.string());
  if (jobs.empty())
    throw Error("{}: the trace is empty; no process of the recorded command reached MPI_Init",
                folder.string());
  if (wanted > jobs.size())
    throw Error("--job {}: {} holds {}", *wanted, folder.string(), show_count(std::ssize(jobs), "job"));
  if (wanted) return jobs[*wanted - 1];
  const auto busiest = std::ranges::max_element(jobs, {}, calls_of);
  if (jobs.size() > 1)
    trace.warnings.push_back(
        fmt::format("the trace holds {} MPI jobs, and this is number {}, which made the most calls; "
                    "choose another with --job",
                    jobs.size(), busiest - jobs.begin() + 1));
  return *busiest;
}

/// One scale for all processes that read the same clock, so that their times compare exactly. The wall
/// clock gives the first guess at how different clocks relate.
class ClockScales {
 public:
  explicit ClockScales(const logs::Job& job) {
    for (const auto& [rank, process] : job.ranks) {
      const auto& readings = process.definitions.readings;
      Clock& clock =
          clocks_.try_emplace(process.definitions.clock, Clock{static_cast<uint32_t>(clocks_.size())})
              .first->second;
      if (clock.longest == nullptr || span(readings) > span(*clock.longest)) clock.longest = &readings;
    }
    epoch_ = job.ranks.begin()->second.definitions.readings.front().realtime;
  }

  uint32_t number(const logs::Process& process) const { return clocks_.at(process.definitions.clock).number; }

  TickScale scale(const logs::Process& process) const {
    const Readings& readings = *clocks_.at(process.definitions.clock).longest;
    const logs::ClockReading& first = readings.front();
    TickScale scale{first.ticks,
                    TickScale().duration(static_cast<double>(static_cast<int64_t>(first.realtime - epoch_)))};
    if (span(readings) > 0)
      scale.nanoseconds_per_tick =
          static_cast<double>(readings.back().monotonic - first.monotonic) / span(readings);
    return scale;
  }

 private:
  using Readings = std::vector<logs::ClockReading>;
  struct Clock {
    uint32_t number;
    const Readings* longest = nullptr;
  };

  static double span(const Readings& readings) {
    return static_cast<double>(readings.back().ticks - readings.front().ticks);
  }

  std::map<std::string, Clock> clocks_;
  uint64_t epoch_;
};

/// By rank, for this process's share.
std::vector<ProcessNames> name_everything(Trace& trace, Catalogue& catalogue, const logs::Job& job,
                                          const SymbolTable& symbols) {
  std::vector<LocalCommunicators> communicators = name_communicators(trace, catalogue, job);
  const ClockScales clocks(job);
  std::vector<ProcessNames> all(trace.ranks.size());
  const spmd::Share own = spmd::share_of(all.size());
  for (Rank& rank : trace.ranks) rank.ending = Ending::missing;
  Wrappers wrappers(trace);
  for (const auto& [number, process] : job.ranks) {
    const format::Status& status = process.log.status;
    CodeNames& code = all[number].code =
        name_code(trace, catalogue, symbols, process.definitions, {status.crash_module, status.crash_offset});
    for (const SiteDraft& draft : code.drafts) wrappers.add(draft);
    if (!own.has(number)) code = {.drafts = std::move(code.drafts), .crash = code.crash};
  }
  const int usual = logs::usual_process(job).first;
  for (const auto& [number, process] : job.ranks) {
    const logs::Definitions& about = process.definitions;
    Rank& rank = trace.ranks[number];
    constexpr size_t most_cpus = 8192;
    rank.host = about.host;
    rank.pid = about.pid;
    rank.cpus = logs::unpack(about.cpus, most_cpus).value_or(std::vector<int>());
    rank.clock = clocks.number(process);
    ProcessNames names{number, clocks.scale(process), std::move(all[number].code),
                       std::move(communicators[number]), number == usual};
    name_sites(catalogue, wrappers, names.code);
    if (find_stream(process, format::Content::threads) != nullptr)
      name_thread_code(trace, catalogue, about, names.code);
    rank.crash_location = names.code.crash;
    if (own.has(number)) all[number] = std::move(names);
  }
  return all;
}

/// Says how the run was sampled, and what was left out on purpose.
void describe_settings(Trace& trace, const logs::Job& job, uint64_t lost_samples) {
  const logs::Definitions& first = job.ranks.begin()->second.definitions;
  constexpr uint64_t longest_period = 1'000'000'000;
  if (first.sample_period > 0 && first.sampling.method.empty())
    trace.warnings.emplace_back(
        "there are no samples: perf events were forbidden, and this kernel's timers could disturb the "
        "program");
  if (first.sample_period > 0 && !first.sampling.method.empty()) {
    trace.sample_period = static_cast<Time>(std::min(first.sample_period, longest_period));
    trace.properties.emplace_back(
        "sampling", fmt::format("{:.0f} Hz, by {}", 1 / seconds(trace.sample_period), first.sampling.method));
  }
  uint64_t samples = 0;
  for (const Rank& rank : trace.ranks) samples += rank.samples.size();
  if (lost_samples > 10 + samples / 10)
    trace.warnings.push_back(
        fmt::format("{} found no room, against {} that were kept; a lower --sample-rate helps",
                    show_count(static_cast<int64_t>(lost_samples), "sample"), samples));
  note_what_was_left_out(trace, job);
  note_middle(trace, job);
  note_unrecorded_mpi(trace, job);
}

/// The median of the ranks' own measurements.
void add_recorder_cost(Trace& trace, const logs::Job& job) {
  std::vector<uint64_t> costs;
  for (const auto& [rank, process] : job.ranks)
    if (const uint64_t cost = process.definitions.recorder_cost_ns; cost > 0) costs.push_back(cost);
  if (costs.empty()) return;
  trace.properties.emplace_back("recorder_cost_ns", std::to_string(quantile(std::move(costs), 0.5)));
}

void add_properties(Trace& trace, const Path& folder) {
  if (!exists(folder / format::manifest_name)) return;
  const logs::Manifest manifest = logs::read_manifest(folder);
  std::string command;
  for (const std::string& word : manifest.command) command += (command.empty() ? "" : " ") + shell_word(word);
  trace.properties = {{"command", command}, {"directory", manifest.directory}, {"started", manifest.started}};
  if (!manifest.mpi.empty()) trace.properties.emplace_back("mpi", manifest.mpi);
  for (const auto& [key, value] : manifest.tags) trace.properties.emplace_back("tag." + key, value);
  if (!manifest.note.empty()) trace.properties.emplace_back("note", manifest.note);
  if (!manifest.probes.empty()) trace.properties.emplace_back("probes", manifest.probes);
}

void add_library(Trace& trace, const logs::Job& job) {
  for (const auto& [rank, process] : job.ranks) {
    const logs::Mpi& mpi = process.definitions.mpi;
    if (mpi.abi.empty()) continue;
    trace.properties.emplace_back("mpi", valid_utf8(mpi.abi));
    trace.properties.emplace_back("mpi_library", valid_utf8(mpi.version));
    trace.properties.emplace_back("mpi_path", valid_utf8(mpi.path));
    return;
  }
}

void warn_of_unknown(Trace& trace, const logs::Job& job, uint64_t records) {
  int64_t streams = 0;
  for (const auto& [rank, process] : job.ranks) {
    records += process.definitions.unknown_records;
    for (const auto& [id, stream] : process.log.streams)
      streams += stream.content > format::Content::threads ? 1 : 0;
  }
  if (records > 0 || streams > 0)
    trace.warnings.push_back(fmt::format("skipped {} and {} of kinds that a later release of rankscope wrote",
                                         show_count(static_cast<int64_t>(records), "record"),
                                         show_count(streams, "stream")));
}

/// What reading one rank tells of the whole trace.
struct RankOutcome {
  OwnNames names;
  uint64_t unknown_records = 0, lost_samples = 0;
  std::vector<std::string> warnings, shared_warnings;
  std::string phase_warning;
};

RankOutcome read_rank(Trace& trace, const logs::Process& process, const ProcessNames& names,
                      const SymbolTable& symbols, std::span<const StreamDecoder> decoders,
                      std::optional<Interval> middle, std::vector<Skipped>& skipped, Progress& progress) {
  Rank& rank = trace.ranks[names.rank];
  Decoded decoded = decode_calls(trace, process, names, progress);
  skipped = std::move(decoded.skipped);
  rank.nest = find_nest(process.definitions, symbols, names.code, std::move(decoded.paths));
  Trace tables;
  Catalogue own(tables, 0);
  Decoding decoding{trace, process, names, own};
  using enum StreamDecoder::Stage;
  const auto decode = [&](std::initializer_list<StreamDecoder::Stage> stages) {
    for (const StreamDecoder::Stage stage : stages)
      for (const StreamDecoder& decoder : decoders)
        if (decoder.stage == stage) decoder.decode(decoding);
  };

  RankOutcome outcome;
  decode({adds_threads, before_ending});
  outcome.lost_samples = decode_samples(rank, process, names);
  set_ending(trace, process, names, decoded);
  decode({after_ending, outlasts_ending});
  outcome.unknown_records = decoded.unknown_records + decoding.unknown_records;
  outcome.warnings = std::move(decoding.warnings);
  outcome.shared_warnings = std::move(decoding.shared_warnings);
  outcome.phase_warning = add_phases(own, rank, process.definitions, names, decoded.marks);
  if (middle) pause_in_middle(rank, *middle);
  if (middle) add_whole_run_calls(rank, process, names, *middle);
  if (decoded.lost_count_of_messages)
    outcome.shared_warnings.emplace_back(
        "{} used too many peers and tags to count them, so messages in the last part of the run are "
        "unmatched");
  outcome.names = {std::move(tables.files), std::move(tables.sites), std::move(tables.phases)};
  return outcome;
}

void take_in_names(Trace& trace, Catalogue& catalogue, const logs::Job& job,
                   const std::vector<RankOutcome>& outcomes) {
  name_counters(trace, catalogue, job);
  std::vector<Renumbering> numbers;
  numbers.reserve(outcomes.size());
  for (const RankOutcome& outcome : outcomes) numbers.emplace_back(catalogue, outcome.names);
  for_own_share(outcomes.size(), [&](size_t rank) { numbers[rank].apply(trace.ranks[rank]); });
}

void describe_recording(Trace& trace, const logs::Job& job, const std::vector<RankOutcome>& outcomes) {
  RankOutcome all;
  std::map<std::string, std::vector<int>> shared;
  for (int rank = 0; rank < std::ssize(outcomes); ++rank) {
    const RankOutcome& outcome = outcomes[rank];
    all.unknown_records += outcome.unknown_records;
    all.lost_samples += outcome.lost_samples;
    if (all.phase_warning.empty()) all.phase_warning = outcome.phase_warning;
    for (const std::string& warning : outcome.shared_warnings) shared[warning].push_back(rank);
    trace.warnings.insert(trace.warnings.end(), outcome.warnings.begin(), outcome.warnings.end());
  }
  for (const auto& [warning, ranks] : shared)
    trace.warnings.push_back(fmt::format(fmt::runtime(warning), show_ranks(ranks)));
  if (!all.phase_warning.empty()) trace.warnings.push_back(all.phase_warning);
  describe_settings(trace, job, all.lost_samples);
  add_library(trace, job);
  add_recorder_cost(trace, job);
  warn_of_unknown(trace, job, all.unknown_records);
}

}  // namespace

Trace read_native(const Path& folder, std::optional<size_t> wanted_job,
                  std::span<const StreamDecoder> decoders) {
  Trace trace{.format = "rankscope"};
  add_properties(trace, folder);
  const logs::Recording recording = logs::scan_recording(folder);
  trace.warnings = recording.warnings;
  const logs::Job& job = choose_job(folder, recording, wanted_job, trace);
  const SymbolTable symbols = from_leader([&] { return logs::resolve_symbols(folder, recording); });
  trace.warnings.insert(trace.warnings.end(), symbols.warnings.begin(), symbols.warnings.end());

  Catalogue catalogue(trace, job.size);
  const std::vector<ProcessNames> names = name_everything(trace, catalogue, job, symbols);
  std::vector<std::vector<Skipped>> skipped(job.size);
  const auto middle = find_middle(
      job, [clocks = ClockScales(job)](const logs::Process& process) { return clocks.scale(process); });
  const auto outcomes = [&] {
    Progress progress("Reading calls", recording.log_bytes / spmd::size());
    return share_out(job.size, [&](size_t rank) {
      const auto process = job.ranks.find(static_cast<int>(rank));
      return process != job.ranks.end() ? read_rank(trace, process->second, names[rank], symbols, decoders,
                                                    middle, skipped[rank], progress)
                                        : RankOutcome();
    });
  }();
  take_in_names(trace, catalogue, job, outcomes);
  link_ranks(trace, skipped);
  describe_recording(trace, job, outcomes);
  note_blind_spots(trace, job, symbols);
  for (const StreamDecoder& decoder : decoders)
    if (decoder.finish != nullptr) decoder.finish(trace);
  describe_endings(trace, job);
  return trace;
}

std::vector<Path> native_files(const Path& folder) {
  std::vector<Path> files = files_in(folder, format::log_extension);
  std::ranges::move(files_in(folder, format::ring_extension), std::back_inserter(files));
  std::ranges::move(files_in(folder, format::recent_extension), std::back_inserter(files));
  files.push_back(folder / format::manifest_name);
  return files;
}

}  // namespace rankscope
