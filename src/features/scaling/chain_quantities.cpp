#include "features/scaling/chain_quantities.hpp"

#include <fmt/ranges.h>

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/variables.hpp"
#include "features/common/sequence_options.hpp"
#include "features/scaling/chain_laws.hpp"

namespace rankscope::scaling {
namespace {

constexpr size_t most_chain_states = 40;

ChainSample sample_of(const Run& run, const Request& request, const Setting& at,
                      std::vector<std::string>& warnings) {
  try {
    const Extracted extracted = extract_sequences(run, request);
    for (const std::string& warning : extracted.warnings) warnings.push_back(run.name + ": " + warning);
    return chain_sample(at, extracted.sequences);
  } catch (const Error& error) {
    throw Error("{}: {}", run.name, error.what());
  }
}

std::vector<std::string> names_of_states(std::span<const ChainSample> samples) {
  std::set<std::string> names;
  for (const ChainSample& sample : samples)
    for (const sequences::Chain::Node& node : sample.chain.nodes) names.insert(node.state.name);
  return {names.begin(), names.end()};
}

void refuse_part_of_composite(const std::string& name, std::span<const ChainSample> samples) {
  for (const ChainSample& sample : samples)
    for (const sequences::Chain::Node& node : sample.chain.nodes)
      for (const auto& [part, mean] : node.state.cycle)
        if (part == name)
          throw Error(
              "--useful: '{}' is now part of the composite state '{}'; name that, or leave out the aggregate",
              name, node.state.name);
}

std::vector<std::string> useful_states(const Arguments& arguments, std::span<const ChainSample> samples) {
  const std::vector<std::string> known = names_of_states(samples);
  std::vector<std::string> useful = arguments.all("useful");
  if (useful.empty() && std::ranges::binary_search(known, "computing")) return {"computing"};
  for (const std::string& name : useful)
    if (std::ranges::find(known, name) == known.end()) {
      refuse_part_of_composite(name, samples);
      throw Error("--useful: no run has the state '{}'{}", name, suggestion(name, known));
    }
  return useful;
}

/// Makes the quantities of one chain.
class ChainRows {
 public:
  ChainRows(const Study& study, std::span<const ChainSample> all, ChainLaws laws)
      : study_(study), all_(all), shared_(std::make_shared<Shared>(std::move(laws))) {}

  std::vector<Fitted> make(bool has_efficiency) {
    const auto& states = shared_->laws.states();
    if (has_efficiency) derive("useful_share", Unit::share, [](const auto& all) { return all.efficiency; });
    for (size_t index = 0; index < states.size(); ++index)
      derive("share:" + states[index].name, Unit::share,
             [index](const auto& all) { return all.shares[index]; });
    for (size_t index = 0; index < states.size(); ++index)
      derive("throughput:" + states[index].name, Unit::plain,
             [index](const auto& all) { return all.throughputs[index]; });
    for (size_t index = 0; index < states.size(); ++index) {
      const ChainLaws::State& state = states[index];
      if (shared_->laws.follows_resource(index))
        add_solved({"holding:" + state.name, "chain", Unit::seconds, state.holdings},
                   [index](const auto& all) { return all.holdings[index]; });
      else
        add_law("holding:" + state.name, Unit::seconds, state.holding, state.holdings);
    }
    for (const ChainLaws::State& state : states)
      for (const ChainLaws::Transition& transition : state.transitions)
        if (state.transitions.size() > 1)
          add_law(fmt::format("probability:{}>{}", state.name, states[transition.to].name), Unit::share,
                  transition.probability, transition.probabilities);
    std::erase_if(fitted_, [&](const Fitted& one) { return !study_.wants(one.quantity.name); });
    return std::move(fitted_);
  }

 private:
  /// Many quantities ask for the same solution.
  struct Shared {
    explicit Shared(ChainLaws fitted) : laws(std::move(fitted)) {}

    const Behaviour<Estimate>& at(const Setting& setting) {
      if (!solved.contains(setting)) solved[setting] = laws.predict(setting);
      return solved[setting];
    }

    ChainLaws laws;
    std::map<Setting, Behaviour<Estimate>> solved;
  };

  template <class Part>
  void derive(std::string name, Unit unit, const Part& part) {
    Quantity quantity{.name = std::move(name), .kind = "chain", .unit = unit};
    for (const ChainSample& sample : all_)
      add_measurement(quantity.points, sample.at, part(shared_->laws.observed(sample)));
    add_solved(std::move(quantity), part);
  }

  template <class Part>
  void add_solved(Quantity quantity, const Part& part) {
    const auto estimate = [shared = shared_, part](const Setting& at) { return part(shared->at(at)); };
    const auto value = [shared = shared_, part](const Setting& at) {
      return part(shared->laws.likeliest(at));
    };
    fitted_.push_back({std::move(quantity), {"from the chain", std::nullopt, estimate, value}});
  }

  void add_law(std::string name, Unit unit, const Fit& fit, const std::vector<Point>& points) {
    Quantity quantity{.name = std::move(name), .kind = "chain_law", .unit = unit, .points = points};
    Model model = model_of(study_, fit, unit);
    fitted_.push_back({std::move(quantity), std::move(model)});
  }

  const Study& study_;
  std::span<const ChainSample> all_;
  std::shared_ptr<Shared> shared_;
  std::vector<Fitted> fitted_;
};

void warn_of_missing_states(const ChainLaws& laws, std::vector<std::string>& warnings) {
  double total = 0;
  for (const ChainLaws::State& state : laws.states()) total += state.seconds;
  std::vector<std::string> names;
  for (const ChainLaws::State& state : laws.states())
    if (!state.is_in_every_run && state.seconds > 0.05 * total) names.push_back("'" + state.name + "'");
  if (!names.empty())
    warnings.push_back(
        fmt::format("only some runs visit {}, so the chain changes its shape with the setting, "
                    "and its predictions are in doubt",
                    show_list(names)));
}

void warn_of_endings(const ChainLaws& laws, std::vector<std::string>& warnings) {
  std::vector<std::string> names = laws.endings();
  for (std::string& name : names) name = fmt::format("'{}'", name);
  if (!names.empty())
    warnings.push_back(fmt::format(
        "the chain leaves out {}, where runs end; its shares are those of a run that goes on instead",
        show_list(names)));
}

void describe_resource(const ChainLaws& laws, Report& report) {
  const std::optional<Resource>& resource = laws.resource();
  if (!resource) return;
  std::vector<std::string> names = resource->holders;
  for (std::string& name : names) name = fmt::format("'{}'", name);
  const auto limit = laws.limit();
  report.summary.push_back(
      fmt::format("At most {} at a time can be in {}, and the rest queue in '{}'.{}", resource->capacity,
                  show_list(names, "or"), resource->queue,
                  limit ? fmt::format(" That allows no more than {:.4g} turns a second.", *limit) : ""));
  std::ranges::find(report.tables, "resources", &Table::name)
      ->rows.push_back(
          {resource->queue, fmt::format("{}", fmt::join(resource->holders, ",")), resource->capacity, limit});
}

}  // namespace

std::vector<Option> chain_options() {
  std::vector<Option> options = sequence_options();
  options.push_back({.name = "useful",
                     .value_name = "STATE",
                     .help = "A state that counts towards useful_share; computing by default",
                     .repeats = true});
  return options;
}

bool has_chosen_states(const Request& request) {
  return (!request.runs.empty() && !sequences::state_variables(request.run().trace).empty()) ||
         std::ranges::any_of(chain_options(),
                             [&](const Option& one) { return request.arguments.has(one.name); });
}

std::vector<Fitted> fit_chain_quantities(const Request& request, const Study& study, Report& report) {
  std::vector<std::string>& warnings = report.warnings;
  std::vector<ChainSample> all;
  all.reserve(study.settings.size());
  for (size_t index = 0; index < study.settings.size(); ++index)
    all.push_back(sample_of(request.runs[index], request, study.settings[index], warnings));
  std::vector<ChainSample> kept = all;
  std::erase_if(kept, [&](const ChainSample& sample) { return study.is_held_out(sample.at); });
  const std::vector<std::string> names = names_of_states(kept);
  if (names.size() > most_chain_states)
    warnings.push_back(
        fmt::format("no chain is fitted, since the runs have {} states and the limit is {}; "
                    "merge or filter some with --transform",
                    names.size(), most_chain_states));
  if (names.empty() || names.size() > most_chain_states) return {};
  const std::vector<std::string> useful = useful_states(request.arguments, kept);
  ChainLaws laws(kept, useful, study.drifts);
  describe_resource(laws, report);
  if (has_chosen_states(request)) {
    warn_of_missing_states(laws, warnings);
    warn_of_endings(laws, warnings);
  }
  return ChainRows(study, all, std::move(laws)).make(!useful.empty());
}

}  // namespace rankscope::scaling
