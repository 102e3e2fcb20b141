#include "engine/replay/machine_keys.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "engine/replay/machine_file.hpp"
#include "engine/replay/units.hpp"

namespace rankscope::simulation {
namespace {

constexpr double least_multiplier = 1e-6;
constexpr int most_nodes_or_cores = 1 << 24;

std::string place_of_value(const KeyValue& entry) { return entry.place + ": " + entry.key; }

/// The 2 of "x2".
std::optional<double> multiplier_in(const KeyValue& entry, double lowest) {
  if (!entry.may_multiply || !lower_case(entry.value).starts_with('x')) return std::nullopt;
  return parse_multiplier(entry.value.substr(1), place_of_value(entry), lowest);
}

void set_time(double& time, const KeyValue& entry) {
  const auto factor = multiplier_in(entry, 0);
  time = factor ? time * *factor : parse_cost(entry.value, place_of_value(entry));
}

void set_rate(double& per_byte, const KeyValue& entry) {
  const auto factor = multiplier_in(entry, least_multiplier);
  per_byte = factor ? per_byte / *factor : parse_bandwidth(entry.value, place_of_value(entry));
}

void set_count(int& count, const KeyValue& entry) {
  const auto factor = multiplier_in(entry, least_multiplier);
  const std::string text = factor ? fmt::format("{:.0f}", std::ceil(count * *factor)) : entry.value;
  count = static_cast<int>(parse_integer(text, place_of_value(entry), 0, most_nodes_or_cores));
}

void set_speeds(std::vector<double>& speeds, const KeyValue& entry) {
  if (const auto factor = multiplier_in(entry, least_multiplier)) {
    for (double& speed : speeds) speed *= *factor;
    return;
  }
  std::vector<double> listed;
  for (const std::string_view item : split(entry.value, ','))
    listed.push_back(parse_multiplier(item, place_of_value(entry), least_multiplier));
  speeds = std::move(listed);
}

void set_placement(Machine& machine, const KeyValue& entry) {
  const std::vector<std::string> names(std::begin(placement_names), std::end(placement_names));
  machine.listed_nodes.clear();
  if (const auto named = std::ranges::find(names, lower_case(entry.value)); named != names.end()) {
    machine.placement = static_cast<Placement>(named - names.begin());
    return;
  }
  if (entry.value.find_first_of("0123456789") == std::string::npos) {
    const std::string nearest = suggestion(entry.value, names);
    throw Error("{}: unknown placement '{}'{}", entry.place, entry.value,
                nearest.empty() ? "; write recorded, block, cyclic or a list of each rank's node" : nearest);
  }
  machine.placement = Placement::listed;
  for (const std::string_view item : split(entry.value, ','))
    machine.listed_nodes.push_back(
        static_cast<int>(parse_integer(item, place_of_value(entry), 0, most_nodes_or_cores)));
}

bool parse_truth(const KeyValue& entry) {
  const std::string word = lower_case(entry.value);
  if (word != "true" && word != "false")
    throw Error("{}: '{}' is neither true nor false", place_of_value(entry), entry.value);
  return word == "true";
}

std::vector<std::string> followed_by(std::vector<std::string> names, const std::vector<std::string>& others) {
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

}  // namespace

bool set_machine_key(Machine& machine, const KeyValue& entry) {
  if (entry.key == "name")
    machine.name = entry.value;
  else if (entry.key == "illustrative")
    machine.is_illustrative = parse_truth(entry);
  else if (entry.key == "nodes")
    set_count(machine.nodes, entry);
  else if (entry.key == "cores")
    set_count(machine.cores, entry);
  else if (entry.key == "speed")
    set_speeds(machine.speeds, entry);
  else if (entry.key == "placement")
    set_placement(machine, entry);
  else if (entry.key == "call_overhead")
    set_time(machine.call_overhead, entry);
  else if (entry.key == "reduction_bandwidth")
    set_rate(machine.reduction_per_byte, entry);
  else
    return false;
  return true;
}

bool set_network_key(Network& network, const KeyValue& entry) {
  if (entry.key != "eager_limit")
    return std::ranges::all_of(network.pieces, [&](Costs& piece) { return set_cost_key(piece, entry); });
  const auto factor = multiplier_in(entry, least_multiplier);
  if (!factor)
    network.eager_limit = parse_message_size(entry.value, place_of_value(entry));
  else if (network.eager_limit != INT64_MAX)
    network.eager_limit = std::llround(std::min(static_cast<double>(network.eager_limit) * *factor, 0x1p62));
  return true;
}

bool set_cost_key(Costs& costs, const KeyValue& entry) {
  for (const CostKey& key : cost_keys) {
    if (entry.key != key.name) continue;
    (key.is_rate ? set_rate : set_time)(costs.*key.member, entry);
    return true;
  }
  return false;
}

std::vector<std::string> machine_key_names(const std::vector<std::string>& others) {
  return followed_by({"name", "illustrative", "nodes", "cores", "speed", "placement", "call_overhead",
                      "reduction_bandwidth"},
                     others);
}

std::vector<std::string> network_key_names(const std::vector<std::string>& others) {
  return cost_key_names(followed_by({"eager_limit"}, others));
}

std::vector<std::string> cost_key_names(const std::vector<std::string>& others) {
  std::vector<std::string> names;
  for (const CostKey& key : cost_keys) names.emplace_back(key.name);
  return followed_by(names, others);
}

void refuse_key(const KeyValue& entry, const std::vector<std::string>& known) {
  const std::string nearest = suggestion(entry.key, known);
  throw Error("{}: unknown key '{}'{}", entry.place, entry.key,
              nearest.empty() ? "; the keys here are " + show_list(known) : nearest);
}

void set_key(Machine& machine, std::string_view assignment, std::string_view what) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw Error("{}: '{}' is not KEY=VALUE; write it like latency=2us or bandwidth=x0.5", what, assignment);
  KeyValue entry{.key = lower_case(trimmed(assignment.substr(0, equals))),
                 .value = std::string(trimmed(assignment.substr(equals + 1))),
                 .place = std::string(what),
                 .may_multiply = true};
  std::ranges::replace(entry.key, '-', '_');
  if (entry.key == "cpu_speed") {  // asks for a change, so it keeps the differences between nodes
    if (!lower_case(entry.value).starts_with('x')) entry.value.insert(0, 1, 'x');
    return set_speeds(machine.speeds, entry);
  }

  const size_t dot = entry.key.find('.');
  if (dot == std::string::npos) {
    if (set_machine_key(machine, entry)) return;
    if (set_network_key(machine.within_node, entry) && set_network_key(machine.between_nodes, entry)) return;
    refuse_key(entry, network_key_names(machine_key_names({"cpu_speed"})));
  }
  const std::string network = entry.key.substr(0, dot);
  if (network != "within_node" && network != "between_nodes")
    throw Error("{}: unknown network '{}'; write within_node or between_nodes", what, network);
  entry.key.erase(0, dot + 1);
  if (!set_network_key(network == "within_node" ? machine.within_node : machine.between_nodes, entry))
    refuse_key(entry, network_key_names());
}

}  // namespace rankscope::simulation
