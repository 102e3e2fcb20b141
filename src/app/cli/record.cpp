// `rankscope record` on the command line.
#include "app/launch/record.hpp"

#include <fmt/ranges.h>

#include <set>

#include "app/cli/hang_watch.hpp"
#include "app/cli/subcommands.hpp"
#include "app/launch/process_tree.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/units.hpp"
#include "features/probes/plan/probe_file.hpp"
#include "format/event_counters.hpp"
#include "format/trace_files.hpp"
#include "trace/symbols/debug_servers.hpp"

namespace rankscope {
namespace {

std::function<bool(const Path&)> hang_watch(const Arguments& arguments) {
  if (const auto timeout = arguments.time("hang-timeout"))
    return HangWatch(std::chrono::nanoseconds(*timeout), arguments.has("kill-on-hang"));
  if (arguments.has("kill-on-hang"))
    throw Error("--kill-on-hang needs --hang-timeout, such as --hang-timeout 60s");
  return nullptr;
}

std::string groups(const std::string& typed) {
  std::vector<std::string> known;
  std::ranges::transform(function_groups, std::back_inserter(known), &FunctionGroup::name);
  known.emplace_back(format::threads_group);
  std::string chosen;
  for (const std::string_view part : split(typed, ',')) {
    const std::string name = lower_case(trimmed(part));
    if (std::ranges::find(known, name) == known.end())
      throw Error("--only: '{}' is not {}", name, show_list(known, "or"));
    chosen += (chosen.empty() ? "" : ",") + name;
  }
  return chosen;
}

std::string counters(const std::string& typed) {
  if (lower_case(trimmed(typed)) == format::no_counters) return std::string(format::no_counters);
  std::vector<std::string> known;
  known.reserve(format::known_events.size());
  for (const format::EventCounter& event : format::known_events) known.emplace_back(event.name);
  std::set<std::string_view> names;
  std::string chosen;
  for (const std::string_view part : split(typed, ',')) {
    const auto event = format::parse_event_counter(trimmed(part));
    if (!event)
      throw Error("--counters: '{}' is no event; use {}, a raw code such as r01c7, or NAME=EVENT",
                  trimmed(part), fmt::join(known, ", "));
    if (!names.insert(event->name).second) throw Error("--counters: '{}' is named twice", event->name);
    chosen += (chosen.empty() ? "" : ",") + std::string(trimmed(part));
  }
  if (names.empty() || names.size() > format::most_event_counters)
    throw Error("--counters: name 1 to {} events, or none", format::most_event_counters);
  return chosen;
}

std::map<std::string, std::string> recorder_settings(const Arguments& arguments) {
  std::map<std::string, std::string> settings;
  if (const auto folder = arguments.text("ring-dir"))
    settings[format::ring_variable] = std::filesystem::absolute(*folder);
  if (const auto clock = arguments.choice("clock", {"tsc", "monotonic"}))
    settings[format::clock_variable] = *clock;
  if (const auto rate = arguments.integer("sample-rate", 0, 250))
    settings[format::sample_rate_variable] = std::to_string(*rate);
  if (const auto sampler = arguments.choice("sampler", {"perf", "timer"}))
    settings[format::sampler_variable] = *sampler;
  if (const auto list = arguments.text("counters")) {
    settings[format::counters_variable] = counters(*list);
    if (arguments.integer("sample-rate", 0, 250) == 0 &&
        settings[format::counters_variable] != format::no_counters)
      throw Error("--counters: they are counted by samples, so --sample-rate cannot be 0");
  }
  if (const auto only = arguments.text("only")) settings[format::groups_variable] = groups(*only);
  if (const auto text = arguments.text("max-size")) {
    const int64_t size = simulation::parse_message_size(*text, "--max-size");
    if (size < format::least_size_of_a_rank)
      throw Error("--max-size: '{}' is too little; each rank needs {}", *text,
                  show_bytes(format::least_size_of_a_rank));
    settings[format::max_size_variable] = std::to_string(size);
  }
  if (arguments.has("no-io")) settings[format::no_io_variable] = "1";
  if (arguments.has("callers")) settings[format::callers_variable] = "1";
  if (arguments.has("faults")) settings[format::faults_variable] = "1";
  if (arguments.has("paused")) settings[format::paused_variable] = "1";
  return settings;
}

std::map<std::string, std::string> tags(const Arguments& arguments) {
  std::map<std::string, std::string> all;
  for (const std::string& tag : arguments.all("tag")) {
    const size_t equals = tag.find('=');
    if (equals == 0 || equals == std::string::npos) throw Error("--tag: '{}' is not KEY=VALUE", tag);
    all[tag.substr(0, equals)] = tag.substr(equals + 1);
  }
  return all;
}

int record(const std::vector<std::string>& command, const Arguments& arguments) {
  if (arguments.has("debuginfod")) allow_debug_servers();
  const auto probe_file = arguments.text("probes");
  launch::exit_like(launch::record({.command = command,
                                    .folder = arguments.text("output"),
                                    .force = arguments.has("force"),
                                    .settings = recorder_settings(arguments),
                                    .tags = tags(arguments),
                                    .note = arguments.text("note").value_or(""),
                                    .probe_file = probe_file.value_or(""),
                                    .probe_text = probe_file ? probes::read_probe_text(*probe_file) : "",
                                    .watch = hang_watch(arguments)}));
}

}  // namespace

Subcommand record_subcommand() {
  return {
      .name = "record",
      .help = "Run an MPI program and record it, around its launcher or inside it",
      .options =
          {{"output", "DIR", "The trace to write, numbered if that name is taken; rankscope.trace by default",
            'o'},
           {"force", "", "Replace a trace of that name, unless its run is still going on"},
           {"mpi", "NAME", "Has no effect, since one recorder serves every MPI"},
           {"callers", "", "Record the whole call path of each MPI call"},
           {"faults", "", "Record each page fault, with its line and the memory that it touched"},
           {"sample-rate", "HZ", "Samples a second of each thread's CPU time; 100 by default, 0 for none"},
           {"counters", "EVENTS",
            "Hardware counters to record, or none; by default cycles,instructions, where the machine "
            "has them"},
           {"only", "GROUPS",
            "Record only these of p2p, collectives, communicators, one-sided, io and threads"},
           {"no-io", "", "Leave out the reads and writes of files; calls of MPI-IO stay as MPI calls"},
           {"probes", "FILE", "Also measure the code and calls that this TOML file selects"},
           {"paused", "", "Begin paused, until MPI_Pcontrol(1) or rankscope_resume()"},
           {"max-size", "SIZE",
            "Keep the logs within this size, such as 10GB, by dropping the detail of the run's middle"},
           {"tag", "KEY=VALUE", "Keep a setting of this run with the trace", 0, true},
           {"note", "TEXT", "Keep a note with the trace"},
           {"hang-timeout", "TIME",
            "Explain where the job is, once no rank has completed a call for this long"},
           {"kill-on-hang", "", "With --hang-timeout: then end the job"},
           {"ring-dir", "DIR",
            "A folder on each node for the newest events; by default the trace, or /dev/shm if "
            "that is remote"},
           {"debuginfod", "", "Ask the servers in DEBUGINFOD_URLS for debug files that are missing"},
           {"sampler", "NAME", "perf (the default, where it is allowed) or timer (the default for Python)"},
           {"clock", "NAME", "tsc (the default, where the kernel trusts it) or monotonic"}},
      .operand_name = "COMMAND",
      .operand_help = "After --, the command to run, such as: mpirun -n 4 ./app",
      .most_operands = SIZE_MAX,
      .operands_are_a_command = true,
      .run = record};
}

}  // namespace rankscope
