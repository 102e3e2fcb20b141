#include "features/replay/cases.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/replay/device_scalings.hpp"
#include "engine/replay/fit.hpp"
#include "engine/replay/machine_file.hpp"
#include "engine/replay/own_cores.hpp"
#include "engine/replay/recorded_changes.hpp"
#include "engine/replay/scalings.hpp"
#include "features/common/machine_option.hpp"
#include "features/replay/trust.hpp"

namespace rankscope {
namespace {

void change_machine(ReplayCase& asked, const Arguments& arguments, int64_t ranks) {
  const auto set = [&](const std::string& assignment, const std::string& option) {
    simulation::set_key(asked.machine, assignment, "--" + option);
    // A machine file may list more, since it serves runs of any size.
    const auto listed = std::ssize(asked.machine.listed_nodes);
    if (lower_case(trimmed(assignment)).starts_with("placement") &&
        asked.machine.placement == simulation::Placement::listed && listed > ranks)
      throw Error("--{}: this places {}, but the trace has {}; list one node for each", option,
                  show_count(listed, "rank"), show_count(ranks));
    asked.what_ifs.push_back(assignment);
    asked.rests_on_recorded_network |= !arguments.has("machine") && !is_key_of_speed(assignment);
  };
  for (const std::string& assignment : arguments.all("set")) set(assignment, "set");
  for (const std::string option : {"latency", "bandwidth", "cpu-speed", "placement"}) {
    std::string key = option;
    std::ranges::replace(key, '-', '_');
    if (const auto value = arguments.text(option)) set(key + "=" + *value, option);
  }
}

/// Errors name `option`, and not --phase.
Visits visits_for_option(const Engine& engine, const std::string& phase, std::string_view option) {
  if (phase == "all" && std::ranges::count(phase_names(engine), phase) == 0) return whole_run(engine.trace);
  try {
    return phase_intervals(engine, phase);
  } catch (const Error& error) {
    const std::string_view text = error.what();
    throw Error("{}{}", option, text.substr(text.find(':')));
  }
}

Scalings faster_part(const Engine& engine, const std::string& kind, const std::string& name, double speedup,
                     std::vector<std::string>& warnings) {
  const Trace& trace = engine.trace;
  if (kind == "function") return faster_function(trace, name, speedup, warnings);
  if (kind == "phase") return faster_in(visits_for_option(engine, name, "--faster"), speedup);
  if (kind == "rank")
    return only_on_ranks(trace, faster_in(whole_run(trace), speedup),
                         parse_ranks(name, "--faster", trace.ranks.size()));
  if (kind == "gpu") {
    if (!trace.has_streams()) throw Error("--faster: this trace has no work on a GPU");
    return faster_kernels(
        engine.get<Timelines>(),
        name == "all" ? Selection(trace).ranks() : parse_ranks(name, "--faster", trace.ranks.size()),
        speedup);
  }
  throw Error("--faster: '{}' is not function, phase, rank or gpu{}", kind,
              suggestion(kind, {"function", "phase", "rank", "gpu"}));
}

void make_faster(ReplayCase& asked, const Engine& engine, const std::string& text) {
  const size_t colon = text.find(':');
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos || colon >= equals || colon + 1 == equals)
    throw Error("--faster: cannot read '{}'; write it like function:relax=2, phase:halo=2 or rank:3=1.5",
                text);
  const std::string kind = text.substr(0, colon);
  const std::string name = text.substr(colon + 1, equals - colon - 1);
  std::string_view factor = trimmed(std::string_view(text).substr(equals + 1));
  if (factor.starts_with('x')) factor.remove_prefix(1);
  const auto speedup = number_between(factor, 1e-3, 1e9);
  if (!speedup) throw Error("--faster: '{}' is not a factor from 0.001 to 1e9; 2 is twice as fast", factor);
  asked.changes.scalings =
      compose(asked.changes.scalings, faster_part(engine, kind, name, *speedup, asked.warnings));
  asked.what_ifs.push_back(fmt::format("{} {} {:g} times as fast", kind, name, *speedup));
}

}  // namespace

std::vector<Option> replay_case_options() {
  const std::string presets = show_list(simulation::preset_names(), "or");
  return {
      {.name = "machine",
       .value_name = "FILE|PRESET",
       .help = "The machine to predict for: a file, " + presets,
       .reads_file = true},
      {.name = "recorded-on",
       .value_name = "FILE|PRESET",
       .help = "The machine of the recording: a file, " + presets + "; fitted from the trace by default",
       .reads_file = true},
      {"latency", "TIME", "What if the latency were this, such as 5us, or a multiple, such as x2"},
      {"bandwidth", "RATE", "What if the bandwidth were this, such as 10GB/s or x0.5"},
      {"cpu-speed", "FACTOR", "What if all computation were this many times as fast"},
      {"placement", "HOW", "What if the ranks were placed so: block, cyclic, or a list of nodes"},
      {.name = "set",
       .value_name = "KEY=VALUE",
       .help = "What if any key of the machine file had this value",
       .repeats = true},
      {.name = "faster",
       .value_name = "PART=FACTOR",
       .help = "What if a part were faster: function:NAME=2, phase:NAME=2, rank:3=1.5 or gpu:all=2",
       .repeats = true},
      {.name = "balance",
       .value_name = "PHASE",
       .help = "What if all ranks and threads computed equally long in each visit of a phase, or in 'all'",
       .repeats = true},
      {"threads", "N", "What if every parallel region had this many threads, each with a core"},
  };
}

std::vector<ReplayCase> replay_cases(const Request& request) {
  const Engine& engine = request.run().engine;
  const Trace& trace = engine.trace;
  auto recorded = machine_given_by(request, "recorded-on");
  if (recorded) recorded->speeds = {1};  // speeds are against the recorded machine, which this is
  const auto other = machine_given_by(request, "machine");
  if (!recorded) recorded = simulation::fit_machine(trace);
  std::vector<ReplayCase> cases{{"recorded", *recorded, recorded_changes(trace, recorded)}};
  if (other) cases.push_back({"machine", *other, recorded_changes(trace, std::nullopt)});
  for (ReplayCase& one : cases) give_own_cores(trace, one.changes);

  ReplayCase asked{"what_if", cases.back().machine, cases.back().changes};
  change_machine(asked, request.arguments, std::ssize(trace.ranks));
  for (const std::string& text : request.arguments.all("faster")) make_faster(asked, engine, text);
  for (const std::string& phase : request.arguments.all("balance")) {
    asked.changes.scalings =
        balance_visits(trace, visits_for_option(engine, phase, "--balance"), asked.changes.scalings);
    asked.what_ifs.push_back(phase == "all" ? "the whole run balanced" : phase + " balanced");
  }
  if (const auto threads = request.arguments.integer("threads", 1, 1 << 16)) {
    if (std::ranges::count(trace.functions, Construct::fork, &Function::construct) == 0)
      throw Error("--threads: this trace has no parallel regions of OpenMP");
    asked.changes.scalings = compose(asked.changes.scalings, resize_teams(trace, static_cast<int>(*threads)));
    asked.what_ifs.push_back(show_count(*threads, "thread") + " in every parallel region");
  }
  if (!asked.what_ifs.empty()) cases.push_back(std::move(asked));
  return cases;
}

}  // namespace rankscope
