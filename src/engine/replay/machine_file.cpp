#include "engine/replay/machine_file.hpp"

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "engine/replay/machine_keys.hpp"
#include "engine/replay/units.hpp"

namespace rankscope::simulation {
namespace {

constexpr int machine_format = 1;

struct TomlEntry : KeyValue {
  const toml::node* node = nullptr;
};

/// A value in the form that `set_key` takes. What no key takes becomes text that none parses.
std::string toml_value_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (!node.is_array()) return node.is_table() ? "a table" : "a date";
  std::string items;
  for (const toml::node& item : *node.as_array()) items += (items.empty() ? "" : ",") + toml_value_text(item);
  return items;
}

std::string place_in_toml(const toml::source_region& region) {
  return fmt::format("{}:{}", region.path ? *region.path : "", region.begin.line);
}

/// In the order of the file, so that the first mistake is the one that is told.
std::vector<TomlEntry> entries_in(const toml::table& table) {
  std::vector<TomlEntry> entries;
  for (const auto& [key, node] : table)
    entries.push_back({{lower_case(key.str()), toml_value_text(node), place_in_toml(node.source())}, &node});
  std::ranges::stable_sort(entries, {},
                           [](const TomlEntry& entry) { return entry.node->source().begin.line; });
  std::set<std::string> seen;
  for (const TomlEntry& entry : entries)
    if (!seen.insert(entry.key).second) throw Error("{}: '{}' is given twice", entry.place, entry.key);
  return entries;
}

bool is_among(const std::vector<std::string>& names, const std::string& key) {
  return std::ranges::find(names, key) != names.end();
}

/// TOML puts every key after a header into that table, which is easy to overlook.
[[noreturn]] void refuse_network_key(const TomlEntry& entry, const std::vector<std::string>& known) {
  if (is_among(machine_key_names({"format"}), entry.key))
    throw Error("{}: '{}' belongs at the top, before the first [table]", entry.place, entry.key);
  if (entry.key == "eager_limit")
    throw Error("{}: 'eager_limit' belongs to the network, before its first [[sizes]]", entry.place);
  refuse_key(entry, known);
}

Costs read_piece(const toml::table& table, Costs costs) {
  for (const TomlEntry& entry : entries_in(table)) {
    if (entry.key == "from")
      costs.from_bytes = parse_message_size(entry.value, entry.place + ": from");
    else if (!set_cost_key(costs, entry))
      refuse_network_key(entry, cost_key_names({"from"}));
  }
  return costs;
}

std::vector<Costs> read_pieces(const TomlEntry& sizes, const std::string& network, const Costs& shared) {
  if (!sizes.node->is_array_of_tables())
    throw Error("{}: each range of sizes needs the header [[{}.sizes]]", sizes.place, network);
  std::vector<Costs> pieces;
  for (const toml::node& node : *sizes.node->as_array()) {
    const Costs piece = read_piece(*node.as_table(), shared);
    if (pieces.empty() && piece.from_bytes != 0)
      throw Error("{}: the first range of sizes must be from 0", place_in_toml(node.source()));
    if (!pieces.empty() && piece.from_bytes <= pieces.back().from_bytes)
      throw Error("{}: this range of sizes needs a 'from' above the previous one's {}",
                  place_in_toml(node.source()), message_size_text(pieces.back().from_bytes));
    pieces.push_back(piece);
  }
  return pieces;
}

Network read_network(const TomlEntry& table) {
  if (!table.node->is_table()) throw Error("{0}: '{1}' is a table; write [{1}]", table.place, table.key);
  Network network;
  std::optional<TomlEntry> sizes;
  for (const TomlEntry& entry : entries_in(*table.node->as_table())) {
    if (entry.key == "sizes")
      sizes = entry;
    else if (!set_network_key(network, entry))
      refuse_network_key(entry, network_key_names({"sizes"}));
  }
  if (sizes) network.pieces = read_pieces(*sizes, table.key, network.pieces.front());
  return network;
}

/// Comes before all else, since a newer file may have keys that are unknown here.
void check_machine_format(const std::vector<TomlEntry>& entries) {
  for (const TomlEntry& entry : entries) {
    if (entry.key != "format") continue;
    const int64_t format = parse_integer(entry.value, entry.place + ": format", 1, INT32_MAX);
    if (format > machine_format)
      throw Error(
          "{}: this machine file has format {}, and this rankscope reads up to {}; use a newer rankscope",
          entry.place, format, machine_format);
  }
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

template <class Number>
std::string toml_list(const std::vector<Number>& numbers) {
  std::string items;
  for (const Number number : numbers) items += fmt::format("{}{}", items.empty() ? "" : ", ", number);
  return "[" + items + "]";
}

std::string toml_line(std::string_view key, std::string_view value) {
  return fmt::format("{} = {}\n", key, toml_string(value));
}

std::string network_text(std::string_view name, const Network& network) {
  std::string text =
      fmt::format("\n[{}]\n", name) + toml_line("eager_limit", message_size_text(network.eager_limit));
  for (const Costs& piece : network.pieces) {
    if (network.pieces.size() > 1)
      text += fmt::format("\n[[{}.sizes]]\n", name) + toml_line("from", message_size_text(piece.from_bytes));
    for (const CostKey& key : cost_keys)
      text += toml_line(key.name, (key.is_rate ? bandwidth_text : cost_text)(piece.*key.member));
  }
  return text;
}

}  // namespace

Machine parse_machine(const std::string& file, std::string_view text) {
  const toml::table root = parse_toml(file, text);
  const std::vector<TomlEntry> entries = entries_in(root);
  if (entries.empty())
    throw Error("{}:1: this machine file is empty; 'rankscope calibrate' writes one", file);
  check_machine_format(entries);

  Machine machine;
  machine.name = Path(file).stem();
  std::optional<Network> within, between;
  for (const TomlEntry& entry : entries) {
    if (entry.key == "within_node")
      within = read_network(entry);
    else if (entry.key == "between_nodes")
      between = read_network(entry);
    else if (is_among(network_key_names(), entry.key))
      throw Error("{}: '{}' belongs under [within_node] or [between_nodes]", entry.place, entry.key);
    else if (entry.key != "format" && !set_machine_key(machine, entry))
      refuse_key(entry, machine_key_names({"format", "within_node", "between_nodes"}));
  }
  machine.within_node = within.value_or(between.value_or(Network()));
  machine.between_nodes = between.value_or(machine.within_node);
  return machine;
}

std::string machine_text(const Machine& machine) {
  std::string text = fmt::format("format = {}\n", machine_format) + toml_line("name", machine.name);
  if (machine.is_illustrative) text += "illustrative = true\n";
  if (machine.nodes > 0) text += fmt::format("nodes = {}\n", machine.nodes);
  if (machine.cores > 0) text += fmt::format("cores = {}\n", machine.cores);
  text += machine.speeds.size() == 1 ? fmt::format("speed = {}\n", machine.speeds.front())
                                     : fmt::format("speed = {}\n", toml_list(machine.speeds));
  text += machine.placement == Placement::listed
              ? fmt::format("placement = {}\n", toml_list(machine.listed_nodes))
              : toml_line("placement", placement_names[static_cast<size_t>(machine.placement)]);
  text += toml_line("call_overhead", cost_text(machine.call_overhead));
  text += toml_line("reduction_bandwidth", bandwidth_text(machine.reduction_per_byte));
  return text + network_text("within_node", machine.within_node) +
         network_text("between_nodes", machine.between_nodes);
}

}  // namespace rankscope::simulation
