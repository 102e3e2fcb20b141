#include "trace/link/unseen.hpp"

#include <fmt/core.h>

#include "base/sharing.hpp"
#include "trace/model/window_polls.hpp"

namespace rankscope {
namespace {

/// A rank has it if it calls some of `functions`, and never with a sign of what they do.
struct Lack {
  const char* kind;
  std::vector<std::string_view> functions;
  bool (*is_sign)(const Rank& rank, const Call& call);
  const char* detail;
};

bool begins_epoch(const Rank& rank, const Call& call) {
  const OpSpan ops = rank.ops_posted_by(call.id);
  return !ops.empty() && rank.envelope(ops.front()).kind == OpKind::epoch_begin;
}
bool has_readiness(const Rank& rank, const Call& /*call*/) { return !rank.readiness.empty(); }
bool has_operation(const Rank& rank, const Call& call) { return !rank.ops_posted_by(call.id).empty(); }

const std::array<Lack, 4> lacks = {{
    {"epochs",
     {"MPI_Win_start", "MPI_Win_post", "MPI_Win_lock", "MPI_Win_lock_all"},
     begins_epoch,
     "the groups and locks of one-sided epochs"},
    {"partitions",
     {"MPI_Pready", "MPI_Pready_list", "MPI_Pready_range"},
     has_readiness,
     "when partitioned sends were ready"},
    {"constructors",
     {"MPI_Comm_create_group", "MPI_Comm_create_from_group"},
     has_operation,
     "who took part in making communicators from groups"},
    {"persistent_requests", {"MPI_Start"}, has_operation, "what persistent requests do"},
}};

bool has_lack(const Rank& rank, const std::vector<bool>& sites, const Lack& lack) {
  bool is_called = false;
  for (const Call& call : rank.calls) {
    if (!sites[call.site] || call.is(Call::open | Call::failed)) continue;
    if (lack.is_sign(rank, call)) return false;
    is_called = true;
  }
  return is_called;
}

/// Adds a row, unless there is one of that kind or `applies` to no rank.
template <class Applies>
void note(Trace& trace, Unseen unseen, std::string_view advice, const Applies& applies) {
  if (std::ranges::count(trace.unseen, unseen.kind, &Unseen::kind) > 0) return;
  const auto by_rank = share_out(trace.ranks.size(),
                                 [&](size_t rank) -> uint8_t { return applies(trace.ranks[rank]) ? 1 : 0; });
  for (int rank = 0; rank < std::ssize(by_rank); ++rank)
    if (by_rank[rank] != 0) unseen.ranks.push_back(rank);
  if (unseen.ranks.empty()) return;
  trace.warnings.push_back(fmt::format("{}{}", unseen.detail, advice));
  trace.unseen.push_back(std::move(unseen));
}

bool polls_windows(const Trace& trace, const Rank& rank) {
  Time time = 0;
  for (const Thread& thread : rank.threads)
    for (const WindowPolls& loop : find_window_polls(trace, rank, thread)) time += loop.interval.length();
  return time > 0 && time >= trace.duration / 20;
}

bool calls(const Trace& trace, std::string_view prefix) {
  return std::ranges::any_of(trace.functions,
                             [&](const Function& function) { return function.name.starts_with(prefix); });
}

/// The recorder takes no status from MPI_Isendrecv, since MPICH leaves it empty.
bool exchanges_with_wildcard(const Trace& trace, const Rank& rank) {
  return std::ranges::any_of(rank.ops, [&](const Op& op) {
    const Envelope& envelope = rank.envelope(op);
    return envelope.kind == OpKind::receive && op.done.exists() &&
           (envelope.peer == format::any_source || (envelope.peer >= 0 && envelope.tag == format::any_tag)) &&
           trace.function_of(rank.calls[op.post].site).name.starts_with("MPI_Isendrecv");
  });
}

bool polls_partitions(const Trace& trace, const Rank& rank) {
  Time time = 0;
  for (const Fold& polls : rank.folds)
    if (trace.function_of(rank.calls[polls.call].site).name == "MPI_Parrived") time += polls.busy;
  return time > 0 && time >= trace.duration / 100;
}

void note_rare_calls(Trace& trace) {
  if (calls(trace, "MPI_Parrived"))
    note(trace,
         {"arrivals",
          {},
          "the trace does not say which partition came when, so polls of MPI_Parrived are not counted as "
          "waiting",
          true},
         "", [&](const Rank& rank) { return polls_partitions(trace, rank); });
  if (!calls(trace, "MPI_Isendrecv")) return;
  note(trace,
       {"wildcards",
        {},
        "the trace does not say what a wildcard in MPI_Isendrecv took, so those messages are not matched",
        true},
       "", [&](const Rank& rank) { return exchanges_with_wildcard(trace, rank); });
  trace.has_gaps = trace.has_gaps || std::ranges::count(trace.unseen, "wildcards", &Unseen::kind) > 0;
}

}  // namespace

void note_unseen_waits(Trace& trace) {
  note_rare_calls(trace);
  note(trace,
       {window_polling,
        {},
        "a rank that reads a window in a loop may be waiting for another, which no call shows",
        true,
        true},
       "", [&](const Rank& rank) { return polls_windows(trace, rank); });
  for (const Lack& lack : lacks) {
    std::vector<bool> sites;
    sites.reserve(trace.sites.size());
    for (const Site& site : trace.sites)
      sites.push_back(std::ranges::count(lack.functions, trace.functions[site.function].name) > 0);
    if (std::ranges::count(sites, true) == 0) continue;
    note(trace,
         {lack.kind,
          {},
          fmt::format("the trace does not hold {}, so waits there are not found", lack.detail),
          true},
         "; a new recording with rankscope has them",
         [&](const Rank& rank) { return has_lack(rank, sites, lack); });
  }
}

}  // namespace rankscope
