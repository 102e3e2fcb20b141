#include "trace/link/unseen.hpp"

#include <fmt/core.h>

#include "base/sharing.hpp"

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

}  // namespace

void note_unseen_waits(Trace& trace) {
  for (const Lack& lack : lacks) {
    std::vector<bool> sites;
    sites.reserve(trace.sites.size());
    for (const Site& site : trace.sites)
      sites.push_back(std::ranges::count(lack.functions, trace.functions[site.function].name) > 0);
    if (std::ranges::count(sites, true) == 0 ||
        std::ranges::count(trace.unseen, lack.kind, &Unseen::kind) > 0)
      continue;
    const auto lacking = share_out(trace.ranks.size(), [&](size_t rank) -> uint8_t {
      return has_lack(trace.ranks[rank], sites, lack) ? 1 : 0;
    });
    Unseen unseen{lack.kind,
                  {},
                  fmt::format("the trace does not hold {}, so waits there are not found", lack.detail),
                  true};
    for (int rank = 0; rank < std::ssize(lacking); ++rank)
      if (lacking[rank] != 0) unseen.ranks.push_back(rank);
    if (unseen.ranks.empty()) continue;
    trace.warnings.push_back(unseen.detail + "; a new recording with rankscope has them");
    trace.unseen.push_back(std::move(unseen));
  }
}

}  // namespace rankscope
