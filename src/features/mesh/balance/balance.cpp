#include "features/mesh/balance/balance.hpp"

#include <numeric>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "engine/replay/fit.hpp"
#include "engine/replay/machine_file.hpp"
#include "features/common/machine_option.hpp"
#include "features/mesh/balance/results.hpp"
#include "features/mesh/balance/setups.hpp"
#include "features/mesh/loads/loads.hpp"

namespace rankscope {
namespace {

using balance::Trial;

bool has_calls(const Trace& trace) {
  return std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.calls.empty(); });
}

/// The recorded computation that no element was charged with, step by step.
class Overhead {
 public:
  explicit Overhead(const Trace& trace) : trace_(trace), next_calls_(trace.ranks.size()) {}

  /// Steps come in order. Ranks do not end them together, so a shortfall is carried on to the next.
  double of(const mesh::Step& step) {
    if (!step.interval || step.costs.empty()) return 0;
    const Interval window{end_ < 0 ? step.interval->begin : end_, step.interval->end};
    end_ = std::max(window.begin, window.end);
    for (size_t number = 0; number < trace_.ranks.size(); ++number)
      carried_ += seconds(computed(number, window));
    carried_ -= std::accumulate(step.costs.front().begin(), step.costs.front().end(), 0.0);
    return carried_ > 0 ? std::exchange(carried_, 0) : 0;
  }

 private:
  Time computed(size_t number, Interval window) {
    const Rank& rank = trace_.ranks[number];
    if (rank.threads.empty()) return 0;
    window.end = std::min(window.end, rank.last_seen);
    Time time = window.length();
    const CallSpan calls = rank.calls_of(rank.threads.front());
    size_t& next = next_calls_[number];
    const auto counts = [&](const Call& call) {
      return trace_.is_mpi_call(call) && !call.is(Call::within_mpi);
    };
    while (next < calls.size() && (calls[next].leave <= window.begin || !counts(calls[next]))) ++next;
    for (size_t index = next; index < calls.size() && calls[index].enter < window.end; ++index)
      if (const Call& call = calls[index]; counts(call))
        time -= rank.busy_part(call, window.within({call.enter, call.leave}).length());
    return time;
  }

  const Trace& trace_;
  std::vector<size_t> next_calls_;
  Time end_ = -1;
  double carried_ = 0;
};

/// With the words that say which it is.
std::pair<simulation::Machine, std::string> machine_to_balance_on(const Request& request) {
  for (const auto& [name, value] : request.run().trace.properties)
    if (name == assumed_unit_property && request.arguments.has("machine"))
      throw Error(
          "{}: the costs have no unit, so they cannot be weighed against a machine's; give --unit s, ms, us "
          "or ns",
          request.run().name);
  if (auto machine = machine_given_by(request, "machine"))
    return {*machine, fmt::format("the machine '{}'{}", machine->name,
                                  machine->is_illustrative ? " (illustrative)" : "")};
  const Trace& trace = request.run().trace;
  if (trace.ranks.size() > 1 && has_calls(trace))
    return {simulation::fit_machine(trace), "a machine fitted from the trace"};
  return {{}, "an ideal network, where halos and migration are free; --machine gives them a cost"};
}

/// The trials of this process: under rankscope-mpi, every so many, since like ones stand together and cost
/// alike.
class OwnTrials {
 public:
  OwnTrials(std::vector<balance::Setup> setups, const simulation::Machine& machine, size_t metric)
      : count_(setups.size()) {
    spmd::together([&, member = spmd::member(), members = spmd::size()] {
      for (size_t index = member; index < setups.size(); index += members)
        trials_.emplace_back(std::move(setups[index]), machine, metric);
    });
    failures_.resize(trials_.size());
  }

  /// A balancer that fails takes only its own trial with it. False if none is left.
  bool advance(const mesh::Step& step, double outside) {
    for_each_in_parallel(trials_.size(), [&](size_t index) {
      try {
        if (failures_[index].empty()) trials_[index].advance(step, outside);
      } catch (const Error& problem) {
        failures_[index] = fmt::format("step {}: {}", step.number, problem.what());
      }
    });
    return std::ranges::count(failures_, "") > 0;
  }

  /// Of all processes, in the order of the setups.
  std::vector<balance::TrialResult> results() const {
    std::vector<balance::TrialResult> own;
    own.reserve(trials_.size());
    for (size_t index = 0; index < trials_.size(); ++index)
      own.push_back({trials_[index].setup(), trials_[index].rows(), trials_[index].partitioner_seconds(),
                     failures_[index]});
    auto by_member = from_each(std::move(own));
    std::vector<balance::TrialResult> all;
    all.reserve(count_);
    for (size_t index = 0; index < count_; ++index)
      all.push_back(std::move(by_member[index % by_member.size()][index / by_member.size()]));
    return all;
  }

 private:
  size_t count_;
  std::vector<Trial> trials_;
  std::vector<std::string> failures_;
};

/// Failures become warnings, unless all failed.
void drop_failed(std::vector<balance::TrialResult>& trials, std::vector<std::string>& warnings) {
  const std::string first = trials.front().failure;
  for (const balance::TrialResult& trial : trials)
    if (!trial.failure.empty() && std::ranges::count(warnings, trial.failure) == 0)
      warnings.push_back(trial.failure);
  std::erase_if(trials, [](const balance::TrialResult& trial) { return !trial.failure.empty(); });
  if (trials.empty()) throw Error("{}", first);
}

Report analyse_balance(const Request& request) {
  const Run& run = request.run();
  if (request.arguments.has("ranks") || request.arguments.has("phase"))
    throw Error(
        "balance divides the whole mesh, so --ranks and --phase do not apply; --from and --to choose steps");
  mesh::History history(run.trace, run.name);
  const size_t metric = history.find_metric(request.arguments.text("metric"));
  const auto [machine, machine_words] = machine_to_balance_on(request);
  const bool is_timed = metric == 0 && !request.arguments.has("cost-unit") && has_calls(run.trace);
  Overhead overhead(run.trace);
  Report report;
  std::optional<OwnTrials> own;
  size_t most_elements = 0;
  double all_outside = 0;
  const Interval window = run.selection.window();
  while (const mesh::Step* step = history.next()) {
    const double outside = is_timed ? overhead.of(*step) : 0;
    if (step->interval && step->interval->end < window.begin && !own) continue;
    if (step->interval && step->interval->begin >= window.end) break;
    if (!own)
      own.emplace(balance::setups_for(request, *step->graph, history.size(), report.warnings), machine,
                  metric);
    // The leader reports on all steps, whatever became of its own trials.
    if (!own->advance(*step, outside) && (spmd::size() == 1 || !spmd::is_leader())) break;
    all_outside += outside;
    most_elements = std::max(most_elements, step->graph->size());
  }
  if (!own) throw Error("{}: no step of the mesh lies in this selection", run.name);
  std::vector<balance::TrialResult> trials = own->results();
  drop_failed(trials, report.warnings);

  const int64_t steps = std::ssize(trials.front().rows);
  report.summary.push_back(fmt::format("{} of up to {}, by {}, on {}.", show_count(steps, "step"),
                                       show_count(static_cast<int64_t>(most_elements), "element"),
                                       history.metrics()[metric], machine_words));
  if (request.arguments.has("foresight"))
    report.summary.emplace_back(
        "With foresight: balancers saw each step's true costs, which no real one can.");
  else if (steps == 1)
    report.summary.emplace_back(
        "There is no earlier step, so balancers took all costs as equal; see --foresight.");
  if (all_outside > 0)
    report.summary.push_back(
        fmt::format("Ranks also computed for {} outside any element, which is shared among the elements.",
                    show_seconds(all_outside)));
  if (metric != 0 && !request.arguments.has("cost-unit"))
    report.warnings.push_back(
        fmt::format("a cost of 1 in '{}' counts as a second; --cost-unit says what it really takes",
                    history.metrics()[metric]));
  balance::add_results(trials, report);
  std::ranges::move(history.warnings(), std::back_inserter(report.warnings));
  return report;
}

}  // namespace

Command balance_command() {
  std::vector<Option> options = balance::setup_options();
  options.push_back({.name = "machine",
                     .value_name = "FILE|PRESET",
                     .help = "The machine to predict for: a file, " +
                             show_list(simulation::preset_names(), "or") +
                             "; fitted from the trace by default",
                     .reads_file = true});
  options.push_back({"metric", "NAME", "The cost to balance"});
  return {.name = "balance",
          .help = "Try load balancers on a recorded mesh: which, how often, on how many ranks",
          .analyse = analyse_balance,
          .options = std::move(options),
          .is_shared = true,
          .is_local = balance::may_load_plugin};
}

}  // namespace rankscope
