// Answers about patterns: where their instances and breaks lie, and their text.

#include <deque>
#include <map>
#include <mutex>
#include <numeric>

#include "features/common/route.hpp"
#include "features/patterns/costs.hpp"
#include "features/patterns/feature.hpp"

namespace rankscope::server {

using namespace patterns;

struct FoundPatterns {
  std::string text;
  std::shared_ptr<const EventGraph> graph;
  Library library;
  Matches matches;
  Costs costs;
  std::vector<uint32_t> order;  ///< of the instances, by variant and then by start

  ItemId item_of(OpRef op) const { return graph->item_of_op[op.rank][op.op]; }
  InstanceId owner_of(OpRef op) const {
    return item_of(op).exists() ? matches.owners[item_of(op)] : InstanceId();
  }
};

namespace {

constexpr size_t searches_kept = 2;
constexpr size_t most_blocks = 4000;
constexpr size_t most_breaks = 1000;
constexpr size_t most_listed_ranks = 200'000;
constexpr const char* editor_file = "editor";

/// Numbers the variants that an answer mentions.
class Variants {
 public:
  explicit Variants(const FoundPatterns& found) : found_(found) {}

  size_t number(uint32_t placed) {
    const auto [entry, is_new] = numbers_.try_emplace(placed, rows_.size());
    if (!is_new) return entry->second;
    const Placed& variant = found_.matches.placed[placed];
    listed_ranks_ += variant.ranks.size();
    rows_.emplace_back()
        .add("pattern", variant.pattern->name)
        .add("title", variant.pattern->title)
        .add("parameters", show_parameters(variant.parameters))
        .add("ranks", variant.ranks);
    return entry->second;
  }
  bool is_full() const { return listed_ranks_ > most_listed_ranks; }
  const std::vector<Object>& rows() const { return rows_; }

 private:
  const FoundPatterns& found_;
  std::map<uint32_t, size_t> numbers_;
  std::vector<Object> rows_;
  size_t listed_ranks_ = 0;
};

struct Joined {
  uint32_t placed = 0;
  Interval span;
  int64_t count = 1;
  bool broken = false;
};

bool meet(Interval a, Interval b) { return a.begin < b.end && b.begin <= a.end; }

/// Joins whole instances of a variant that lie within `near` of each other, unless one is far longer.
std::vector<Joined> join_runs(const FoundPatterns& found, const std::vector<uint32_t>& instances, Time near) {
  constexpr Time legible = 8;
  std::vector<Joined> runs;
  for (const uint32_t id : instances) {
    const Instance& instance = found.matches.instances[id];
    const Interval span = found.costs.instances[id].span;
    if (runs.empty() || runs.back().placed != instance.placed || runs.back().broken != instance.broken ||
        span.begin - runs.back().span.end > near || span.length() / legible > near) {
      runs.push_back({instance.placed, span, 1, instance.broken});
      continue;
    }
    runs.back().span.end = std::max(runs.back().span.end, span.end);
    ++runs.back().count;
  }
  return runs;
}

std::vector<uint32_t> instances_in(const FoundPatterns& found, const Selection& selection, Interval window) {
  std::vector<bool> wanted;
  wanted.reserve(found.matches.placed.size());
  for (const Placed& placed : found.matches.placed)
    wanted.push_back(std::ranges::any_of(placed.ranks, [&](int rank) { return selection.has_rank(rank); }));
  std::vector<uint32_t> instances;
  std::ranges::copy_if(found.order, std::back_inserter(instances), [&](uint32_t id) {
    return wanted[found.matches.instances[id].placed] && meet(found.costs.instances[id].span, window);
  });
  return instances;
}

/// The send of a message that should not be there; else the whole of the instance that lacks one.
Interval span_of(const FoundPatterns& found, const Break& fault) {
  if (fault.kind == Break::Kind::missing || !fault.item.exists())
    return found.costs.instances[fault.instance].span;
  const Time sent = found.graph->time_of(found.graph->channel_of(fault.item), found.graph->items[fault.item]);
  return {sent, sent};
}

Cell kind_of(const Break& fault) {
  constexpr std::array names{"missing", "extra", "misdirected"};
  return names.at(static_cast<size_t>(fault.kind));
}

/// A call belongs to an instance only if all that it starts and completes does. A broken one comes first.
std::vector<InstanceId> owners_of_calls(const FoundPatterns& found, const ShownEvents& shown) {
  std::vector<InstanceId> owners(shown.calls);
  std::vector<bool> unexplained(shown.calls);
  for (const auto& [op, post, done] : shown.operations)
    for (const int64_t call : {post, done}) {
      if (call < 0) continue;
      const InstanceId owner = found.owner_of(op);
      if (!owner.exists()) unexplained[call] = true;
      if (unexplained[call] || !owners[call].exists() || found.matches.instances[owner].broken)
        owners[call] = unexplained[call] ? InstanceId() : owner;
    }
  return owners;
}

/// The latest searches, kept so that moving through a trace does not search again.
class PatternCache {
 public:
  explicit PatternCache(const Engine& engine) : engine_(engine) {}

  /// The library's instances and those of the patterns in `text`. Throws if the text is faulty.
  std::shared_ptr<const FoundPatterns> find(std::string_view text) const {
    const std::lock_guard lock(mutex_);
    for (const auto& found : latest_)
      if (found->text == text) return found;
    const auto found = std::make_shared<FoundPatterns>();
    found->text = text;
    if (!text.empty()) found->library.add(editor_file, text);
    if (!graph_) graph_ = std::make_shared<EventGraph>(engine_.trace);
    found->graph = graph_;
    found->matches = search(*graph_, whole_library(found->library));
    found->costs = measure_costs(engine_, *graph_, found->matches, Selection(engine_.trace));
    found->order.resize(found->matches.instances.size());
    std::iota(found->order.begin(), found->order.end(), 0);
    std::ranges::sort(found->order, {}, [&](uint32_t id) {
      return std::tuple(found->matches.instances[id].placed, found->costs.instances[id].span.begin, id);
    });
    if (latest_.size() == searches_kept) latest_.pop_front();
    return latest_.emplace_back(found);
  }

 private:
  const Engine& engine_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const EventGraph> graph_;
  mutable std::deque<std::shared_ptr<const FoundPatterns>> latest_;
};

}  // namespace

Object describe_owners(const Query& query, const ShownEvents& shown) {
  const auto found = query.open().engine.get<PatternCache>().find(query.body);
  Variants variants(*found);
  Columns instances({"variant", "broken"});
  std::map<uint32_t, int64_t> rows;
  const auto row_of = [&](InstanceId id) -> int64_t {
    if (!id.exists()) return -1;
    const auto [entry, is_new] = rows.try_emplace(id, instances.size());
    const Instance& instance = found->matches.instances[id];
    if (is_new) instances.add({variants.number(instance.placed), instance.broken ? 1 : 0});
    return entry->second;
  };
  std::vector<int64_t> calls;
  std::vector<int64_t> messages;
  std::vector<int64_t> collectives;
  std::map<uint32_t, int64_t> message_of_item;
  std::ranges::transform(owners_of_calls(*found, shown), std::back_inserter(calls), row_of);
  for (const OpRef send : shown.messages) {
    message_of_item.emplace(found->item_of(send), messages.size());
    messages.emplace_back(row_of(found->owner_of(send)));
  }
  std::ranges::transform(shown.collectives, std::back_inserter(collectives),
                         [&](OpRef op) { return row_of(found->owner_of(op)); });
  Columns breaks({"kind", "instance", "source", "destination", "intended", "message"});
  for (const Break& fault : found->matches.breaks) {
    const bool missing = fault.kind == Break::Kind::missing;
    const auto message = missing ? message_of_item.end() : message_of_item.find(fault.item);
    const bool has_message = message != message_of_item.end();
    if (missing ? rows.contains(fault.instance) : has_message)
      breaks.add({kind_of(fault), row_of(fault.instance), fault.source, fault.destination, fault.intended,
                  has_message ? message->second : -1});
  }
  Object answer;
  answer.add_objects("variants", variants.rows()).add_object("instances", instances.object());
  answer.add_list("calls", cells_of(calls))
      .add_list("messages", cells_of(messages))
      .add_list("collectives", cells_of(collectives));
  return answer.add_object("breaks", breaks.object());
}

std::string answer_instances(const Query& query) {
  const Selection selection = query.selection();
  const Interval window = query.window(selection);
  Time near = 1 + window.length() / static_cast<Time>(query.count("bins", 512, 2048));
  const auto found = query.open().engine.get<PatternCache>().find(query.body);
  const std::vector<uint32_t> instances = instances_in(*found, selection, window);
  std::vector<Joined> runs = join_runs(*found, instances, near);
  while (runs.size() > most_blocks && near < query.trace().duration)
    runs = join_runs(*found, instances, near *= 4);
  Variants variants(*found);
  Columns blocks({"variant", "start_s", "end_s", "count", "broken"});
  for (const Joined& run : runs)
    if (blocks.size() < most_blocks && !variants.is_full())
      blocks.add({variants.number(run.placed), seconds(run.span.begin), seconds(run.span.end), run.count,
                  run.broken ? 1 : 0});
  Columns breaks({"kind", "source", "destination", "intended", "start_s", "end_s"});
  size_t all_breaks = 0;
  for (const Break& fault : found->matches.breaks) {
    const Interval span = span_of(*found, fault);
    const bool selected =
        fault.source < 0 || selection.has_rank(fault.source) || selection.has_rank(fault.destination);
    if (selected && meet(span, window) && ++all_breaks <= most_breaks)
      breaks.add({kind_of(fault), fault.source, fault.destination, fault.intended, seconds(span.begin),
                  seconds(span.end)});
  }
  return Object()
      .add_objects("variants", variants.rows())
      .add_object("blocks", blocks.object())
      .add_object("breaks", breaks.object())
      .add("complete", blocks.size() == runs.size() && breaks.size() == all_breaks)
      .text();
}

std::string answer_library(const Query& query) {
  Library library;
  if (!query.body.empty()) library.add(editor_file, query.body);
  if (const auto shown = query.arguments.text("show")) {
    const Built built = build_example(parse_wanted(library, *shown, "show"));
    return Object()
        .add("size", built.reference.places.size())
        .add("parameters", show_parameters(built.variant.parameters))
        .add("drawing", draw(built.reference))
        .text();
  }
  std::vector<Object> rows;
  for (const Pattern& pattern : library.patterns())
    rows.emplace_back()
        .add("name", pattern.name)
        .add("title", pattern.title)
        .add("source", pattern.source)
        .add("builtin", pattern.is_builtin)
        .add("part", pattern.is_part);
  return Object().add_objects("patterns", rows).text();
}

}  // namespace rankscope::server
