// One search of a run: what was asked for, and all that it gave, which every table and finding draws on.
#pragma once

#include "features/common/command.hpp"
#include "features/patterns/search.hpp"

namespace rankscope::patterns {

/// --file, --only, --expect and --gap. The options, and any `Matches` found with them, point into the
/// library, so a plan stays where it is.
struct Plan {
  /// Needs no trace. Throws if a file or an option is faulty.
  explicit Plan(const Request& request);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  Library library;
  SearchOptions options;
};

/// "3-D halo exchange on a 4×4×2 grid".
std::string title_of(const Placed& placed);

/// "butterfly, halo1d".
std::string other_names(const Placed& placed);

std::vector<int> sorted_ranks(const Placed& placed);

struct Cost {
  Interval span{INT64_MAX, 0};  ///< from its first call's entry to its last call's exit, on any rank
  Time in_mpi = 0;              ///< summed over the selected ranks; a call counts for one instance
  Time waiting = 0;
  int64_t messages = 0;
  int64_t bytes = 0;
  bool selected = false;  ///< some event of it is

  void add(const Cost& more) {
    span = {std::min(span.begin, more.span.begin), std::max(span.end, more.span.end)};
    in_mpi += more.in_mpi;
    waiting += more.waiting;
    messages += more.messages;
    bytes += more.bytes;
    selected |= more.selected;
  }
};

/// A run of whole fellows, as far as they are selected.
struct InstanceRun {
  InstanceId first;
  int64_t count = 0;
  Cost cost;
};

struct Found {
  /// Searches as the request's options say, or for nothing but the expected pattern of that index. Without
  /// `each`, the cost of a whole instance may be that of its run.
  Found(const Run& searched, const Request& request, bool each = false, std::optional<size_t> alone = {});

  const Cost& cost_of(InstanceId id) const { return lots[lot_of[id]]; }
  const Placed& placed_of(InstanceId id) const { return matches.placed[matches.instances[id].placed]; }
  bool is_selected(InstanceId id) const { return cost_of(id).selected; }
  bool is_whole_and_selected(InstanceId id) const { return !matches.instances[id].broken && is_selected(id); }

  /// The whole or broken instance that an event of a rank belongs to, if any.
  InstanceId owner_of(int rank, OpId event) const {
    const ItemId item = graph.item_of(rank, event);
    return item.exists() ? matches.owners[item] : InstanceId();
  }

  /// The call that starts a send or a collective, or completes a receive.
  Call call_of(int number, OpId event) const {
    const Rank& rank = run.trace.ranks[number];
    const Op& op = rank.ops[event];
    return rank.calls[rank.envelope(op).kind == OpKind::receive && op.done.exists() ? op.done : op.post];
  }

  /// Where a message was sent; the unknown place for no item.
  const Location& location_of(ItemId item) const {
    return item.exists() ? run.trace.location_of(graph.site_of(item)) : run.trace.locations.front();
  }

  const Run run;
  const Plan plan;
  const EventGraph graph;
  Matches matches;
  std::vector<std::vector<InstanceId>> series;  ///< the instances of each `Placed`, by their start
  std::vector<InstanceRun> runs;                ///< that have a selected instance, by their start
  std::vector<Cost> lots;  ///< each of one instance or of one run, which saves most of the time and memory
  NarrowColumn lot_of;     ///< by instance
  int64_t whole = 0, broken = 0;  ///< instances that are selected
  int64_t messages = 0;           ///< that selected ranks sent within the selection
  int64_t explained = 0;          ///< of those, in whole instances
};

}  // namespace rankscope::patterns
