// Answers about patterns: where their instances and breaks lie, and their text.

#include <mutex>

#include "features/common/route.hpp"
#include "features/patterns/feature.hpp"
#include "features/patterns/found.hpp"

namespace rankscope::server {

using namespace patterns;

namespace {

constexpr size_t searches_kept = 2;
constexpr size_t most_blocks = 4000;
constexpr size_t most_breaks = 1000;
constexpr size_t most_listed_ranks = 200'000;

/// Numbers the variants that an answer mentions.
struct Variants {
  const Found& found;
  std::map<uint32_t, size_t> numbers{};
  std::vector<Object> rows{};
  size_t listed_ranks = 0;

  size_t number(uint32_t placed) {
    const auto [entry, is_new] = numbers.try_emplace(placed, rows.size());
    if (!is_new) return entry->second;
    const Placed& variant = found.matches.placed[placed];
    listed_ranks += variant.ranks.size();
    rows.emplace_back()
        .add("pattern", variant.pattern->name)
        .add("title", variant.pattern->title)
        .add("parameters", show_parameters(variant.parameters))
        .add("ranks", variant.ranks);
    return entry->second;
  }
};

struct Joined {
  uint32_t placed = 0;
  Interval span;
  int64_t count = 1;
  bool broken = false;
};

bool meet(Interval a, Interval b) { return a.begin < b.end && b.begin <= a.end; }

/// Joins whole instances of a variant that lie within `near` of each other, unless one is far longer.
std::vector<Joined> join_runs(const Found& found, const Selection& selection, Interval window, Time near) {
  constexpr Time legible = 8;
  std::vector<Joined> runs;
  for (uint32_t placed = 0; placed < found.series.size(); ++placed) {
    if (std::ranges::none_of(found.matches.placed[placed].ranks,
                             [&](int rank) { return selection.has_rank(rank); }))
      continue;
    for (const InstanceId id : found.series[placed]) {
      const bool broken = found.matches.instances[id].broken;
      const Interval span = found.cost_of(id).span;
      if (!meet(span, window)) continue;
      if (runs.empty() || runs.back().placed != placed || runs.back().broken != broken ||
          span.begin - runs.back().span.end > near || span.length() / legible > near)
        runs.push_back({placed, span, 0, broken});
      runs.back().span.end = std::max(runs.back().span.end, span.end);
      ++runs.back().count;
    }
  }
  return runs;
}

/// The send of a message that should not be there; else the whole of the instance that lacks one.
Interval span_of(const Found& found, const Break& fault) {
  if (fault.kind == Break::Kind::missing || !fault.item.exists()) return found.cost_of(fault.instance).span;
  return {found.graph.sent_at(fault.item), found.graph.sent_at(fault.item)};
}

/// A call belongs to an instance only if all that it starts and completes does. A broken one comes first.
std::vector<InstanceId> owners_of_calls(const Found& found, const ShownEvents& shown) {
  std::vector<InstanceId> owners(shown.calls);
  std::vector<bool> unexplained(shown.calls);
  for (const auto& [op, post, done] : shown.operations)
    for (const int64_t call : {post, done}) {
      if (call < 0) continue;
      const InstanceId owner = found.owner_of(op.rank, op.op);
      if (!owner.exists()) unexplained[call] = true;
      if (unexplained[call] || !owners[call].exists() || found.matches.instances[owner].broken)
        owners[call] = unexplained[call] ? InstanceId() : owner;
    }
  return owners;
}

Request request_of(const Query& query) {
  if (query.body.empty()) return {};
  return {.files = {{"file", "editor", std::string(query.body)}}};
}

/// The latest searches, kept so that moving through a trace does not search again.
class PatternCache {
 public:
  explicit PatternCache(const Engine& engine) : run_{"", engine, Selection(engine.trace)} {}

  /// The library's instances and those of the patterns in the query's body. Throws if that is faulty.
  std::shared_ptr<const Found> find(const Query& query) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [text, found] : latest_)
      if (text == query.body) return found;
    latest_.emplace_back(query.body, std::make_shared<Found>(run_, request_of(query), true));
    if (latest_.size() > searches_kept) latest_.pop_front();
    return latest_.back().second;
  }

 private:
  const Run run_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<std::string, std::shared_ptr<const Found>>> latest_;
};

}  // namespace

Object describe_owners(const Query& query, const ShownEvents& shown) {
  const auto found = query.open().engine.get<PatternCache>().find(query);
  Variants variants{*found};
  Columns instances({"variant", "broken"});
  std::map<uint32_t, int64_t> rows;
  const auto row_of = [&](InstanceId id) -> int64_t {
    if (!id.exists()) return -1;
    const auto [entry, is_new] = rows.try_emplace(id, instances.size());
    const Instance& instance = found->matches.instances[id];
    if (is_new) instances.add({variants.number(instance.placed), instance.broken ? 1 : 0});
    return entry->second;
  };
  std::vector<int64_t> calls, messages, collectives;
  std::map<uint32_t, int64_t> message_of_item;
  std::ranges::transform(owners_of_calls(*found, shown), std::back_inserter(calls), row_of);
  for (const OpRef send : shown.messages) {
    message_of_item.emplace(found->graph.item_of(send.rank, send.op), messages.size());
    messages.emplace_back(row_of(found->owner_of(send.rank, send.op)));
  }
  std::ranges::transform(shown.collectives, std::back_inserter(collectives),
                         [&](OpRef op) { return row_of(found->owner_of(op.rank, op.op)); });
  Columns breaks({"kind", "instance", "source", "destination", "intended", "message"});
  for (const Break& fault : found->matches.breaks) {
    const bool missing = fault.kind == Break::Kind::missing;
    const auto message = missing ? message_of_item.end() : message_of_item.find(fault.item);
    const bool has_message = message != message_of_item.end();
    if (missing ? rows.contains(fault.instance) : has_message)
      breaks.add({fault.name(), row_of(fault.instance), fault.source, fault.destination, fault.intended,
                  has_message ? message->second : -1});
  }
  Object answer;
  answer.add_objects("variants", variants.rows).add_object("instances", instances.object());
  answer.add_list("calls", cells_of(calls))
      .add_list("messages", cells_of(messages))
      .add_list("collectives", cells_of(collectives));
  return answer.add_object("breaks", breaks.object());
}

std::string answer_instances(const Query& query) {
  const Selection selection = query.selection();
  const Interval window = query.window(selection);
  Time near = 1 + window.length() / static_cast<Time>(query.count("bins", 512, 2048));
  const auto found = query.open().engine.get<PatternCache>().find(query);
  std::vector<Joined> runs = join_runs(*found, selection, window, near);
  while (runs.size() > most_blocks && near < query.trace().duration)
    runs = join_runs(*found, selection, window, near *= 4);
  Variants variants{*found};
  Columns blocks({"variant", "start_s", "end_s", "count", "broken"});
  for (const Joined& run : runs)
    if (blocks.size() < most_blocks && variants.listed_ranks <= most_listed_ranks)
      blocks.add({variants.number(run.placed), seconds(run.span.begin), seconds(run.span.end), run.count,
                  run.broken ? 1 : 0});
  Columns breaks({"kind", "source", "destination", "intended", "start_s", "end_s"});
  size_t all_breaks = 0;
  for (const Break& fault : found->matches.breaks) {
    const Interval span = span_of(*found, fault);
    const bool selected =
        fault.source < 0 || selection.has_rank(fault.source) || selection.has_rank(fault.destination);
    if (selected && meet(span, window) && ++all_breaks <= most_breaks)
      breaks.add({fault.name(), fault.source, fault.destination, fault.intended, seconds(span.begin),
                  seconds(span.end)});
  }
  return Object()
      .add_objects("variants", variants.rows)
      .add_object("blocks", blocks.object())
      .add_object("breaks", breaks.object())
      .add("complete", blocks.size() == runs.size() && breaks.size() == all_breaks)
      .text();
}

std::string answer_library(const Query& query) {
  const Library library = Plan(request_of(query)).library;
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
