#include "features/states/model/findings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rankscope::model {
namespace {

struct CheckAdvice {
  std::string_view check;
  const char *kind, *title, *advice;
};

constexpr std::array<CheckAdvice, 4> check_advice = {{
    {"stationarity", "not_stationary", "The run changes as it goes",
     "The model is an average over them. Clip the warm-up, or model each part with --from and --to."},
    {"memory", "higher_order", "The next state depends on more than the present one",
     "The table 'contexts' holds the higher-order model, which --generate uses. The shares hold all the "
     "same."},
    {"pooling", "runs_differ", "The runs are too unlike to pool",
     "Model each alone, or use 'rankscope scaling' if a setting differs."},
    {"held_back", "poor_prediction", "The model mispredicts the part that was held back",
     "Do not rely on its shares for a longer run."},
}};

std::string some_names(const Chain& chain, std::span<const uint32_t> nodes) {
  constexpr size_t most = 4;
  std::vector<std::string> names(std::min(nodes.size(), most));
  for (size_t at = 0; at < names.size(); ++at)
    names[at] = fmt::format("'{}'", chain.nodes[nodes[at]].state.name);
  if (nodes.size() > most) names.push_back(fmt::format("{} more", nodes.size() - most));
  return show_list(names);
}

void add_dead_ends(const Chain& chain, const sequences::Classes& classes, std::vector<Finding>& findings) {
  std::vector<uint32_t> absorbing;
  for (const auto& closed : classes.closed)
    if (closed.nodes.size() == 1 && chain.nodes[closed.nodes[0]].edges.empty())
      absorbing.push_back(closed.nodes[0]);
  if (!absorbing.empty())
    findings.push_back(
        {"absorbing", "The chain is absorbed",
         fmt::format("Nothing ever follows {}, so the long run is spent there. The column observed_share "
                     "describes the run as it was; to check the time before, cut the end off with --to.",
                     some_names(chain, absorbing))});
  else if (!classes.endings.empty())
    findings.push_back({"absorbing", "The run ends in states that it never comes back from",
                        fmt::format("There is no way back from {}. {}", some_names(chain, classes.endings),
                                    classes.closed.empty()
                                        ? "No state recurs, so the shares are those seen."
                                        : "The long-run shares are those of a run that goes on instead.")});
}

void add_classes(const Chain& chain, const sequences::Classes& classes, std::vector<Finding>& findings) {
  const auto& closed = classes.closed;
  if (closed.size() > 1)
    findings.push_back(
        {"disconnected", "The chain falls into parts",
         fmt::format("{} sets of states never reach each other: one has {}, another {}. Each is weighted "
                     "by the time seen in it.",
                     closed.size(), some_names(chain, closed[0].nodes), some_names(chain, closed[1].nodes))});
  const auto periodic = std::ranges::find_if(closed, [](const auto& one) { return one.period > 1; });
  if (periodic != closed.end())
    findings.push_back(
        {"periodic", "The chain is periodic",
         fmt::format("{} recur only after a multiple of {} steps. The shares are averages over time.",
                     some_names(chain, periodic->nodes), periodic->period)});
}

}  // namespace

std::vector<Finding> model_findings(const Model& model, const sequences::Classes& classes,
                                    const Request& request) {
  std::vector<Finding> findings;
  for (const Check& check : model.checks) {
    const auto* advice = std::ranges::find(check_advice, check.name, &CheckAdvice::check);
    if (check.passed != false || advice == check_advice.end()) continue;
    findings.push_back(
        {advice->kind, advice->title, fmt::format("{}. {}", capitalised(check.verdict), advice->advice)});
    if (check.name == "stationarity" && !request.runs.empty())
      findings.back().next = request.run().command_line("states");
  }
  add_dead_ends(model.chain, classes, findings);
  add_classes(model.chain, classes, findings);
  return findings;
}

}  // namespace rankscope::model
