// A reference trace as text: a row for each message, and then the order on each place.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "features/patterns/language/language.hpp"

namespace rankscope::patterns {
namespace {

constexpr int most_columns = 16;
constexpr size_t most_rows = 80;
constexpr size_t longest_order = 600;
constexpr int column_width = 4;
constexpr int64_t stuck = INT64_MAX;

std::string_view name_of(Collective collective) {
  return std::ranges::find(collective_keywords, collective, &CollectiveKeyword::collective)->name;
}

std::string show_range(std::string_view name, Range range) {
  if (range == Range{}) return "";
  if (range.low == range.high) return fmt::format(" {} {}", name, range.low);
  if (range.low == INT64_MIN) return fmt::format(" {} <= {}", name, range.high);
  if (range.high == INT64_MAX) return fmt::format(" {} >= {}", name, range.low);
  return fmt::format(" {} {}..{}", name, range.low, range.high);
}

std::string show_forms(std::string_view end, uint8_t forms) {
  std::string text;
  for (size_t bit = 0; bit < form::words.size(); ++bit)
    if ((forms >> bit & 1) != 0) text += fmt::format(" as {}", form::words.at(bit));
  return text.empty() ? text : fmt::format(", {}{}", end, text);
}

std::string show_repetitions(const Block& block) {
  if (block.most == 1) return "optional";
  return block.most >= INT32_MAX ? "any number" : fmt::format("up to {}", block.most);
}

/// For each slot, how many others come before it in a chain; `stuck` if it can never start.
std::vector<int64_t> depths_of(const Reference& reference) {
  // The first vertices are the slots, and the nodes of all places follow.
  std::vector<std::vector<size_t>> successors(reference.slots.size());
  std::vector<size_t> awaited(successors.size()), ready;
  const auto order = [&](size_t earlier, size_t later) {
    ++awaited[successors[earlier].emplace_back(later)];
  };
  for (const std::vector<Node>& nodes : reference.places) {
    const size_t base = successors.size();
    successors.resize(base + nodes.size());
    awaited.resize(successors.size());
    for (size_t index = 0; index < nodes.size(); ++index) {
      const Node& node = nodes[index];
      const bool starts_slot = node.kind == Node::Kind::send || node.kind == Node::Kind::collective;
      if (node.kind != Node::Kind::join) order(node.slot, base + index);
      for (const int32_t before : {node.after, node.also})
        if (before != nothing) order(base + before, starts_slot ? node.slot : base + index);
    }
  }
  std::vector<int64_t> reached(successors.size()), depths(reference.slots.size(), stuck);
  for (size_t slot = 0; slot < depths.size(); ++slot)
    if (awaited[slot] == 0) ready.push_back(slot);
  for (size_t done = 0; done < ready.size(); ++done) {
    const size_t vertex = ready[done];
    if (vertex < depths.size()) depths[vertex] = reached[vertex]++;
    for (const size_t next : successors[vertex]) {
      reached[next] = std::max(reached[next], reached[vertex]);
      if (--awaited[next] == 0) ready.push_back(next);
    }
  }
  return depths;
}

/// The last of the columns stands for all places from there on.
std::string arrow_of(const Slot& slot, int columns) {
  const bool is_collective = slot.source == nothing;
  const int tail = is_collective ? 0 : std::min(slot.source, columns - 1) * column_width;
  const int head = (is_collective ? columns - 1 : std::min(slot.destination, columns - 1)) * column_width;
  const auto symbol_at = [&](int x) {
    const bool on_column = x % column_width == 0;
    if (is_collective) return on_column ? "╪" : "═";
    if (x == tail) return x == head ? "↺" : "●";
    if (x == head) return tail < head ? "▶" : "◀";
    if (std::min(tail, head) < x && x < std::max(tail, head)) return slot.block == nothing ? "─" : "╌";
    return on_column ? "│" : " ";
  };
  std::string text;
  for (int x = 0; x <= (columns - 1) * column_width; ++x) text += symbol_at(x);
  return text;
}

std::string draw_rows(const Reference& reference, int shown) {
  const bool is_cut = std::cmp_less(shown, reference.places.size());
  std::string text;
  for (int place = 0; place < shown; ++place) text += fmt::format("{:<{}}", place, column_width);
  text = std::string(trimmed(is_cut ? text + "…" : text)) + "\n";

  const std::vector<int64_t> depths = depths_of(reference);
  std::vector<size_t> rows(depths.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::erase_if(rows, [&](size_t row) {
    return std::min(reference.slots[row].source, reference.slots[row].destination) >= shown;
  });
  std::ranges::stable_sort(rows, {}, [&](size_t row) { return depths[row]; });
  rows.resize(std::min(rows.size(), most_rows));
  for (const size_t row : rows) {
    const Slot& slot = reference.slots[row];
    text += fmt::format("{}   {}{}\n", arrow_of(slot, shown + (is_cut ? 1 : 0)), label_of(reference, slot),
                        depths[row] == stuck ? "  [deadlock]" : "");
  }
  if (rows.size() < depths.size()) text += fmt::format("… and {} more\n", depths.size() - rows.size());
  return text;
}

std::string show_event(const Slot& slot, Node::Kind kind) {
  if (kind == Node::Kind::collective) return std::string(name_of(slot.condition.collective));
  if (kind == Node::Kind::receive) return fmt::format("recv {}", slot.source);
  const uint8_t forms = slot.condition.send_forms;
  return fmt::format("{} {}",
                     forms == form::put   ? "put"
                     : forms == form::get ? "get"
                                          : "send",
                     slot.destination);
}

/// The order of a place's events. Each join closes the strands that lead to it since they parted.
std::string show_order(const Reference& reference, const std::vector<Node>& nodes) {
  struct Stage {
    int32_t before = nothing, block = nothing;
    std::string text;  ///< an event, or strands with commas between them
    bool has_strands = false;
  };
  std::vector<Stage> stages;
  const auto cut_short = [](const std::string& text) {
    return text.size() <= longest_order ? text : text.substr(0, text.rfind(' ', longest_order - 4)) + " …";
  };
  // The stages after `start` and up to `last`. Those of any block but `inside` are in brackets.
  const auto show = [&](int32_t start, int32_t last, int32_t inside) {
    std::vector<const Stage*> path;
    for (; last != start; last = stages[last].before) path.push_back(&stages[last]);
    std::string text;
    for (size_t at = path.size(); at-- > 0 && text.size() <= longest_order;) {
      const Stage& stage = *path[at];
      const auto is_edge = [&](size_t beside) {
        return stage.block != inside && (beside >= path.size() || path[beside]->block != stage.block);
      };
      text += text.empty() ? "" : "; ";
      if (is_edge(at + 1)) text += fmt::format("[{}: ", show_repetitions(reference.blocks[stage.block]));
      text += (stage.has_strands ? "{" + stage.text + "}" : stage.text) + (is_edge(at - 1) ? "]" : "");
    }
    return text;
  };
  for (const Node& node : nodes) {
    if (node.kind != Node::Kind::join) {
      stages.push_back(
          {node.after, reference.slots[node.slot].block, show_event(reference.slots[node.slot], node.kind)});
      continue;
    }
    Stage both{.before = node.after, .block = stages[node.after].block, .has_strands = true};
    for (int32_t other = node.also; other != both.before;) {
      int32_t& later = other > both.before ? other : both.before;
      if (stages[later].block != both.block) both.block = nothing;
      later = stages[later].before;
    }
    const auto strand = [&](int32_t last) {
      if (stages[last].before != both.before) return "(" + show(both.before, last, both.block) + ")";
      return stages[last].has_strands && stages[last].block == both.block
                 ? std::move(stages[last].text)
                 : show(both.before, last, both.block);
    };
    both.text = cut_short(strand(node.after) + ", " + strand(node.also));
    stages.push_back(std::move(both));
  }
  return nodes.empty() ? "nothing"
                       : cut_short(show(nothing, static_cast<int32_t>(nodes.size()) - 1, nothing));
}

}  // namespace

std::string label_of(const Reference& reference, const Slot& slot) {
  const Condition& condition = slot.condition;
  std::string text = slot.source == nothing ? std::string(name_of(condition.collective))
                                            : fmt::format("{} → {}", slot.source, slot.destination);
  if (condition.is_one_sided()) text += condition.send_forms == form::put ? " put" : " get";
  if (!condition.origin.empty()) text += fmt::format(" at \"{}\"", printable(condition.origin));
  if (condition.root >= 0) text += fmt::format(" root {}", condition.root);
  text += show_range("tag", condition.tag) + show_range("bytes", condition.bytes);
  text += show_forms("send", condition.send_forms) + show_forms("recv", condition.receive_forms);
  if (slot.block != nothing)
    text += fmt::format("  [block {}: {}]", slot.block + 1, show_repetitions(reference.blocks[slot.block]));
  return text;
}

std::string draw(const Reference& reference) {
  const int size = static_cast<int>(reference.places.size());
  const int shown = std::min(size, most_columns);
  std::string text = draw_rows(reference, shown) + "\nOn each place (\";\" is then, {…} is any order):\n";
  for (int place = 0; place < shown; ++place)
    text += fmt::format("{}: {}\n", place, show_order(reference, reference.places[place]));
  if (shown < size) text += fmt::format("… and {}\n", show_count(size - shown, "more place"));
  return text;
}

}  // namespace rankscope::patterns
