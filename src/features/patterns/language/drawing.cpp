// A reference trace as text: a row for each message, and then the order on each place.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "features/patterns/language/language.hpp"

namespace rankscope::patterns {
namespace {

constexpr int most_columns = 16;
constexpr size_t most_rows = 80;
constexpr size_t most_events = 64;  // of one place; each is a bit of an `Events`
constexpr int column_width = 4;
constexpr int64_t stuck = INT64_MAX;

std::string_view name_of(Collective collective) {
  return std::ranges::find(collective_keywords, collective, &CollectiveKeyword::collective)->word;
}

std::string show_range(std::string_view name, Range range) {
  if (range == Range{}) return "";
  if (range.low == range.high) return fmt::format(" {} {}", name, range.low);
  if (range.low == INT64_MIN) return fmt::format(" {} <= {}", name, range.high);
  if (range.high == INT64_MAX) return fmt::format(" {} >= {}", name, range.low);
  return fmt::format(" {} {}..{}", name, range.low, range.high);
}

std::string show_forms(std::string_view end, uint8_t forms) {
  constexpr std::array names{"blocking", "nonblocking", "persistent", "sendrecv", "synchronous", "wildcard"};
  std::string text;
  for (size_t bit = 0; bit < names.size(); ++bit)
    if ((forms >> bit & 1) != 0) text += fmt::format(" as {}", names.at(bit));
  return text.empty() ? text : fmt::format(", {}{}", end, text);
}

std::string show_repetitions(const Block& block) {
  if (block.most == 1) return "optional";
  return block.most >= INT32_MAX ? "any number" : fmt::format("up to {}", block.most);
}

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

/// What must come before what. The first vertices are the slots, and the nodes of all places follow.
std::vector<std::vector<size_t>> successors_in(const Reference& reference) {
  std::vector<std::vector<size_t>> successors(reference.slots.size());
  for (const std::vector<Node>& nodes : reference.places) {
    const size_t base = successors.size();
    successors.resize(base + nodes.size());
    for (size_t index = 0; index < nodes.size(); ++index) {
      const Node& node = nodes[index];
      const bool starts_slot = node.kind == Node::Kind::send || node.kind == Node::Kind::collective;
      if (node.kind != Node::Kind::join) successors[node.slot].push_back(base + index);
      for (const int32_t before : {node.after, node.also})
        if (before != nothing) successors[base + before].push_back(starts_slot ? node.slot : base + index);
    }
  }
  return successors;
}

/// For each slot, how many others come before it in a chain; `stuck` if it can never start.
std::vector<int64_t> depths_of(const Reference& reference) {
  const auto successors = successors_in(reference);
  std::vector<int64_t> depths(successors.size());
  std::vector<size_t> awaited(successors.size()), ready;
  for (const auto& list : successors)
    for (const size_t next : list) ++awaited[next];
  for (size_t vertex = 0; vertex < awaited.size(); ++vertex)
    if (awaited[vertex] == 0) ready.push_back(vertex);
  while (!ready.empty()) {
    const size_t vertex = ready.back();
    ready.pop_back();
    for (const size_t next : successors[vertex]) {
      depths[next] = std::max(depths[next], depths[vertex] + (vertex < reference.slots.size() ? 1 : 0));
      if (--awaited[next] == 0) ready.push_back(next);
    }
  }
  depths.resize(reference.slots.size());
  for (size_t slot = 0; slot < depths.size(); ++slot)
    if (awaited[slot] > 0) depths[slot] = stuck;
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

/// Recovers the nesting of `any order` and `in order` from the partial order of a place's first events.
class PlaceOrder {
 public:
  PlaceOrder(const Reference& reference, const std::vector<Node>& nodes) : reference_(reference) {
    std::vector<Events> up_to;  // for each node, the events that it is or follows
    for (const Node& node : nodes) {
      Events before = 0;
      for (const int32_t other : {node.after, node.also})
        if (other != nothing) before |= up_to[other];
      if (node.kind != Node::Kind::join) {
        is_cut_ = events_.size() == most_events;
        if (is_cut_) break;
        events_.push_back({.node = node, .before = before, .block = reference.slots[node.slot].block});
        before |= only(events_.size() - 1);
      }
      up_to.push_back(before);
    }
  }

  std::string text() const {
    if (events_.empty()) return "nothing";
    return show(~Events{0} >> (most_events - events_.size()), nothing) + (is_cut_ ? " …" : "");
  }

 private:
  using Events = uint64_t;
  struct Event {
    Node node;
    Events before;
    int32_t block;
  };

  static Events only(size_t event) { return Events{1} << event; }
  const Event& first_of(Events set) const { return events_[std::countr_zero(set)]; }
  const Event& last_of(Events set) const { return events_[std::bit_width(set) - 1]; }

  /// The shortest start of `set` that all the rest follows, and that splits no block but `inside`.
  Events first_stage(Events set, int32_t inside) const {
    for (Events rest = set & (set - 1); rest != 0; rest &= rest - 1) {
      const Events stage = set & ~rest;
      const int32_t block = first_of(rest).block;
      bool follows = block == inside || block != last_of(stage).block;
      for (Events left = rest; left != 0; left &= left - 1) follows &= (stage & ~first_of(left).before) == 0;
      if (follows) return stage;
    }
    return set;
  }

  /// The events of `set` that are tied to its first by some order.
  Events first_strand(Events set) const {
    Events strand = only(std::countr_zero(set));
    for (Events known = 0; known != strand;) {
      known = strand;
      for (Events left = set; left != 0; left &= left - 1) {
        const Events chain = (first_of(left).before & set) | only(std::countr_zero(left));
        if ((chain & strand) != 0) strand |= chain;
      }
    }
    return strand;
  }

  std::string show_event(const Node& node) const {
    const Slot& slot = reference_.slots[node.slot];
    if (slot.condition.is_one_sided())
      return fmt::format("{} {}", slot.condition.send_forms == form::put ? "put" : "get", slot.destination);
    if (node.kind == Node::Kind::send) return fmt::format("send {}", slot.destination);
    if (node.kind == Node::Kind::receive) return fmt::format("recv {}", slot.source);
    return std::string(name_of(slot.condition.collective));
  }

  std::string show_strands(Events set, int32_t inside) const {
    std::string text;
    while (set != 0) {
      const Events strand = first_strand(set);
      const std::string inner = show(strand, inside);
      text += text.empty() ? "{" : ", ";
      text += first_stage(strand, inside) == strand ? inner : "(" + inner + ")";
      set &= ~strand;
    }
    return text + "}";
  }

  std::string show(Events set, int32_t inside) const {
    const int32_t block = first_of(set).block;
    if (block != inside && block != nothing && block == last_of(set).block)
      return fmt::format("[{}: {}]", show_repetitions(reference_.blocks[block]), show(set, block));
    if (std::has_single_bit(set)) return show_event(first_of(set).node);
    if (first_strand(set) != set) return show_strands(set, inside);
    Events stage = first_stage(set, inside);
    if (stage == set) stage = only(std::countr_zero(set));  // an order that no nesting gives
    return show(stage, inside) + "; " + show(set & ~stage, inside);
  }

  const Reference& reference_;
  std::vector<Event> events_;
  bool is_cut_ = false;
};

}  // namespace

std::string draw(const Reference& reference) {
  const int size = static_cast<int>(reference.places.size());
  const int shown = std::min(size, most_columns);
  std::string text = draw_rows(reference, shown) + "\nOn each place (\";\" is then, {…} is any order):\n";
  for (int place = 0; place < shown; ++place)
    text += fmt::format("{}: {}\n", place, PlaceOrder(reference, reference.places[place]).text());
  if (shown < size) text += fmt::format("… and {}\n", show_count(size - shown, "more place"));
  return text;
}

}  // namespace rankscope::patterns
