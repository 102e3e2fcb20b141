#include "features/mesh/balance/balance.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "engine/replay/machine_file.hpp"
#include "features/common/machine_option.hpp"
#include "features/mesh/balance/check.hpp"
#include "features/mesh/balance/setups.hpp"
#include "features/mesh/loads/loads.hpp"
#include "features/mesh/step_choice.hpp"

namespace rankscope {
namespace {

using balance::Trial;

bool has_calls(const Trace& trace) {
  return std::ranges::any_of(trace.ranks, [](const Rank& rank) { return !rank.calls.empty(); });
}

/// Where the times come from.
struct Basis {
  size_t metric = 0;
  bool takes_recorded_times = false;
  bool has_times = false;  ///< those, or costs with a unit
  std::optional<balance::Check> check;
  bool is_fitted = false;
  simulation::Machine machine;
  std::string machine_words =
      "an ideal network, where halos and migration are free; --machine gives them a cost";

  Basis(const Request& request, const mesh::History& history)
      : metric(history.find_metric(request.arguments.text("metric"))),
        takes_recorded_times((metric == 0 || history.has_times()) && !request.arguments.has("cost-unit")),
        has_times(takes_recorded_times || request.arguments.has("cost-unit")) {
    const auto given = machine_given_by(request, "machine");
    const Run& run = request.run();
    for (const auto& [name, value] : run.trace.properties)
      if (name == assumed_unit_property && given)
        throw Error(
            "{}: the costs have no unit, so they cannot be weighed against a machine's; give --unit s, ms, "
            "us or ns",
            run.name);
    if (!has_times) return;
    if (has_calls(run.trace)) check.emplace(run);
    if (given) {
      machine = *given;
      machine_words =
          fmt::format("the machine '{}'{}", machine.name, machine.is_illustrative ? " (illustrative)" : "");
    } else if (check && run.trace.ranks.size() > 1) {
      is_fitted = true;
      machine = check->machine();
      machine_words = "a machine fitted from the trace";
    }
  }
};

/// The trials of this process: under rankscope-mpi, every so many, since like ones stand together and cost
/// alike.
class OwnTrials {
 public:
  OwnTrials(std::vector<balance::Setup> setups, const Basis& basis, bool keeps_partitions)
      : count_(setups.size()), keeps_partitions_(keeps_partitions) {
    for (balance::Setup& setup : setups) {
      setup.takes_recorded_times = basis.takes_recorded_times;
      if (!basis.has_times) setup.partition_time = 0;
    }
    spmd::together([&, member = spmd::member(), members = spmd::size()] {
      for (size_t index = member; index < setups.size(); index += members)
        trials_.emplace_back(std::move(setups[index]), basis.machine, basis.metric);
    });
    results_.resize(trials_.size());
  }

  /// A balancer that fails takes only its own trial with it. False if none is left.
  bool advance(const mesh::Step& step, const balance::Surroundings& around, bool is_chosen) {
    for_each_in_parallel(trials_.size(), [&](size_t index) {
      balance::TrialResult& result = results_[index];
      if (!result.failure.empty()) return;
      try {
        trials_[index].advance(step, around);
        if (is_chosen) result.rows.push_back(trials_[index].rows().back());
        if (is_chosen && keeps_partitions_) result.partitions.push_back(trials_[index].parts());
      } catch (const Error& problem) {
        result.failure = fmt::format("step {}: {}", step.number, problem.what());
      }
    });
    return std::ranges::count(results_, "", &balance::TrialResult::failure) > 0;
  }

  /// Of all processes, in the order of the setups.
  std::vector<balance::TrialResult> results() && {
    for (size_t index = 0; index < trials_.size(); ++index) {
      results_[index].setup = trials_[index].setup();
      results_[index].partitioner_seconds = trials_[index].partitioner_seconds();
    }
    auto by_member = from_each(std::move(results_));
    std::vector<balance::TrialResult> all;
    all.reserve(count_);
    for (size_t index = 0; index < count_; ++index)
      all.push_back(std::move(by_member[index % by_member.size()][index / by_member.size()]));
    return all;
  }

 private:
  size_t count_;
  bool keeps_partitions_;
  std::vector<Trial> trials_;
  std::vector<balance::TrialResult> results_;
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

/// Of the chosen steps.
struct StepsSeen {
  int64_t count = 0;
  size_t most_elements = 0;
  double outside = 0;
  int64_t fewest_exchanges = INT64_MAX, most_exchanges = 0;
  balance::StepIds ids;

  void add(const mesh::Step& step, const balance::Surroundings& around, bool keeps_ids) {
    ++count;
    most_elements = std::max(most_elements, step.graph->size());
    outside += around.outside;
    fewest_exchanges = std::min(fewest_exchanges, around.exchanges);
    most_exchanges = std::max(most_exchanges, around.exchanges);
    if (!keeps_ids) return;
    const bool is_same = !ids.empty() && *ids.back() == step.graph->ids;
    ids.push_back(is_same ? ids.back() : std::make_shared<const std::vector<uint64_t>>(step.graph->ids));
  }
};

std::vector<std::string> introduction(const Arguments& arguments, const Basis& basis,
                                      const std::string& metric, const StepsSeen& seen) {
  std::vector<std::string> sentences{
      fmt::format("{} of up to {}, by {}{}.", show_count(seen.count, "step"),
                  show_count(static_cast<int64_t>(seen.most_elements), "element"), metric,
                  basis.has_times ? ", on " + basis.machine_words : "")};
  if (!basis.has_times)
    sentences.push_back(fmt::format(
        "No time is predicted, since '{}' is none; --cost-unit says what a cost of 1 takes.", metric));
  else if (basis.metric != 0 && basis.takes_recorded_times)
    sentences.push_back(fmt::format("Balancers saw '{}', and each element takes its recorded time.", metric));
  if (arguments.has("foresight"))
    sentences.emplace_back("With foresight: balancers saw each step's true costs, which no real one can.");
  else if (seen.count == 1)
    sentences.emplace_back(
        "There is no earlier step, so balancers took all costs as equal; see --foresight.");
  if (seen.outside > 0)
    sentences.push_back(
        fmt::format("Ranks also computed for {} outside any element, which is shared among the elements.",
                    show_seconds(seen.outside)));
  if (seen.most_exchanges > 1 && !arguments.has("exchanges"))
    sentences.push_back(fmt::format(
        "The recorded messages make {}{} halo exchanges a step; --exchanges sets another number.",
        seen.fewest_exchanges < seen.most_exchanges ? fmt::format("{} to ", seen.fewest_exchanges) : "",
        seen.most_exchanges));
  return sentences;
}

Report analyse_balance(const Request& request) {
  const Run& run = request.run();
  const Arguments& arguments = request.arguments;
  if (arguments.has("ranks") || arguments.has("phase"))
    throw Error(
        "balance divides the whole mesh, so --ranks and --phase do not apply; --steps, --from and --to "
        "choose "
        "steps");
  mesh::History history(run.trace, run.name);
  const mesh::StepChoice steps(arguments);
  const bool keeps_partitions = arguments.text("table") == "partition";
  const auto exchanges = arguments.integer("exchanges", 0, 1'000'000'000);
  Basis basis(request, history);
  balance::SurroundingsReader reader(run.trace, basis.check ? basis.check->replay() : nullptr, exchanges);
  Report report;
  std::optional<OwnTrials> own;
  StepsSeen seen;
  const Interval window = run.selection.window();
  while (const mesh::Step* step = history.next()) {
    auto [around, length] = reader.read(*step);
    if (!basis.has_times) around = {};
    const bool is_chosen = steps.holds(step->number);
    if (!own && (!is_chosen || (step->interval && step->interval->end < window.begin))) continue;
    if (steps.ends_before(step->number) || (step->interval && step->interval->begin >= window.end)) break;
    if (!own)
      own.emplace(balance::setups_for(request, *step->graph, history.size(), report.warnings), basis,
                  keeps_partitions);
    if (basis.check) basis.check->advance(*step, around, length, is_chosen);
    if (!basis.takes_recorded_times) around.outside = 0;
    // The leader reports on all steps, whatever became of its own trials.
    if (!own->advance(*step, around, is_chosen) && (spmd::size() == 1 || !spmd::is_leader())) break;
    if (is_chosen) seen.add(*step, around, keeps_partitions);
  }
  if (!own) throw Error("{}: no step of the mesh lies in this selection", run.name);
  std::vector<balance::TrialResult> trials = std::move(*own).results();
  drop_failed(trials, report.warnings);

  report.summary = introduction(arguments, basis, history.metrics()[basis.metric], seen);
  balance::Known known = basis.has_times ? balance::Known::all : balance::Known::loads;
  if (basis.check && basis.is_fitted) known = basis.check->judge(trials, report.warnings);
  balance::add_results(trials, known, report);
  if (basis.check && basis.takes_recorded_times) basis.check->add_error(report);
  if (keeps_partitions)
    report.tables.push_back(balance::partition_table(std::move(trials), std::move(seen.ids)));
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
  options.push_back(mesh::StepChoice::option());
  return {.name = "balance",
          .help = "Try load balancers on a recorded mesh: which, how often, on how many ranks",
          .analyse = analyse_balance,
          .options = std::move(options),
          .is_shared = true,
          .is_local = balance::may_load_plugin};
}

}  // namespace rankscope
