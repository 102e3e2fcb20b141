#include "features/mesh/balance/setups.hpp"

#include <fmt/ranges.h>

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace rankscope::balance {
namespace {

constexpr int most_parts = 1 << 20;
constexpr size_t most_trials = 1000;

/// The items of an option's lists, each once.
std::vector<std::string> items_of(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> items;
  for (const std::string& list : arguments.all(option))
    for (const std::string_view item : split(list, ',')) {
      if (trimmed(item).empty()) throw Error("--{}: '{}' has an empty item", option, list);
      if (std::ranges::count(items, trimmed(item)) == 0) items.emplace_back(trimmed(item));
    }
  return items;
}

std::vector<double> speeds_of(const Arguments& arguments) {
  std::vector<double> speeds;
  const std::string list = arguments.text("speeds").value_or("1");
  for (const std::string_view item : split(list, ',')) {
    const std::string_view digits = trimmed(item);
    double& speed = speeds.emplace_back();
    const bool is_read = std::from_chars(digits.data(), digits.data() + digits.size(), speed).ptr ==
                         digits.data() + digits.size();
    const bool fits = is_read && speed >= 1e-6 && speed <= 1e6;
    if (!fits) throw Error("--speeds: '{}' is no speed; write a list such as 1,1,2.5", item);
  }
  return speeds;
}

bool is_plugin(std::string_view method) {
  return method.find('/') != std::string_view::npos || method.find(".so") != std::string_view::npos;
}

std::vector<std::string> methods_for(const Arguments& arguments, const mesh::Graph& graph,
                                     std::vector<std::string>& warnings) {
  const std::vector<std::string> libraries = balancers::balancer_names();
  const std::vector<std::string> known = built_in_methods();
  std::vector<std::string> methods = arguments.has("method") ? items_of(arguments, "method") : known;

  for (std::string& method : methods) {
    if (is_plugin(method)) continue;
    method = lower_case(method);
    if (std::ranges::count(known, method) == 0)
      throw Error("--method: '{}' is not {}, or a plug-in's path{}", method, fmt::join(known, ", "),
                  suggestion(method, known));
    const std::string reason =
        std::ranges::count(libraries, method) > 0 ? balancers::obstacle(method, graph) : "";
    if (reason.empty()) continue;
    if (methods.size() == 1) throw Error("--method: {}", reason);
    warnings.push_back(fmt::format("{} is left out: {}", std::exchange(method, ""), reason));
  }
  std::erase(methods, "");
  return methods;
}

std::vector<Policy> policies_for(const Arguments& arguments, int64_t steps) {
  std::vector<std::string> names = items_of(arguments, "policy");
  if (names.empty() && steps == 1) names = {"never"};
  if (names.empty()) names = {"never", "every:1", "adaptive"};
  if (!arguments.has("policy") && steps >= 20) names.insert(names.begin() + 2, "every:10");
  std::vector<Policy> policies;
  policies.reserve(names.size());
  for (const std::string& name : names) policies.push_back(parse_policy(name));
  return policies;
}

}  // namespace

std::vector<Option> setup_options() {
  return {
      {.name = "parts",
       .value_name = "LIST",
       .help = "How many ranks, such as 8,16; as recorded by default",
       .repeats = true},
      {.name = "method",
       .value_name = "LIST",
       .help = "recorded, static, blocks, greedy, diffusion, rcb, rib, hsfc, hypergraph, metis, scotch, or a "
               "plug-in's path; all by default",
       .repeats = true},
      {.name = "policy",
       .value_name = "LIST",
       .help = "never, every:K, imbalance:X or adaptive; a few of these by default",
       .repeats = true},
      {"foresight", "", "Give balancers each step's true costs, which no real one has"},
      {"inherit", "HOW", "A refined element's children each expect its cost (copy), or share it (split)"},
      {"speeds", "LIST", "The speeds of unequal processors, part by part, such as 1,1,2; the list repeats"},
      {"cost-unit", "TIME", "What a cost of 1 takes; by default elements take their recorded time"},
      {"exchanges", "N",
       "How often halos are exchanged in a step; found from the recorded messages by default"},
      {"partition-time", "TIME",
       "What one partitioning takes in your program, in place of the estimate; or 'measured'"}};
}

std::vector<Setup> setups_for(const Request& request, const mesh::Graph& graph, int64_t steps,
                              std::vector<std::string>& warnings) {
  const Arguments& arguments = request.arguments;
  const Trace& trace = request.run().trace;
  Setup base{.foresight = arguments.has("foresight"),
             .splits_costs = arguments.choice("inherit", {"copy", "split"}) == "split",
             .recorded_ranks = static_cast<int>(trace.ranks.size()),
             .speeds = speeds_of(arguments)};
  if (const auto unit = arguments.time("cost-unit")) base.cost_unit = seconds(*unit);
  base.measures_partitioner = arguments.text("partition-time") == "measured";
  if (const auto time = base.measures_partitioner ? std::nullopt : arguments.time("partition-time"))
    base.partition_time = seconds(*time);
  std::vector<std::string> counts = items_of(arguments, "parts");
  if (counts.empty()) counts = {std::to_string(base.recorded_ranks)};
  const std::vector<std::string> methods = methods_for(arguments, graph, warnings);
  const std::vector<Policy> policies = policies_for(arguments, steps);
  if (counts.size() * methods.size() * policies.size() > most_trials)
    throw Error("these methods, policies and parts make over {} trials, which is the limit", most_trials);

  std::vector<Setup> setups;
  for (const std::string& count : counts) {
    base.parts = static_cast<int>(parse_integer(count, "--parts", 1, most_parts));
    base.hosts.clear();
    if (base.parts == base.recorded_ranks)
      for (const Rank& rank : trace.ranks) base.hosts.push_back(rank.host);
    for (const std::string& method : methods) {
      if (method == "recorded" && base.parts != base.recorded_ranks) {
        if (arguments.has("method"))
          warnings.push_back(fmt::format("recorded is left out for {} parts: the recording has {}",
                                         base.parts, base.recorded_ranks));
        continue;
      }
      base.method = method;
      for (const Policy& policy :
           method == "recorded" || method == "static" ? std::vector{Policy()} : policies) {
        base.policy = policy;
        setups.push_back(base);
      }
    }
  }
  if (setups.empty()) throw Error("no method can be tried: {}", show_list(warnings));
  return setups;
}

std::vector<std::string> built_in_methods() {
  std::vector<std::string> names = balancers::balancer_names();
  names.insert(names.begin(), {"recorded", "static", "blocks"});
  return names;
}

bool may_load_plugin(const Arguments& arguments) {
  if (std::ranges::any_of(arguments.all("method"), is_plugin)) return true;
  const std::vector<std::string> known = built_in_methods();
  for (const std::string& list : arguments.all("method"))
    for (size_t begin = 0; begin <= list.size();) {
      const std::string method = list.substr(begin, list.find(',', begin) - begin);
      if (std::ranges::find(known, method) == known.end())
        throw Error("the viewer runs only built-in methods, and '{}' is none; use 'rankscope balance'",
                    method);
      begin += method.size() + 1;
    }
  return false;
}

}  // namespace rankscope::balance
