#include "features/hang/hazards.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/site_order.hpp"
#include "engine/waits/positions.hpp"
#include "features/common/describe.hpp"
#include "features/hang/buffering.hpp"
#include "features/hang/position_words.hpp"

namespace rankscope {
namespace {

struct Hazard {
  const char* kind;
  const char* title;
  const char* noun;
  const char* fate;
  const char* advice;
};

constexpr Hazard unreceived{"unreceived_message", "Messages never received", "message", "never received",
                            "A larger one would block its sender for good."};
constexpr Hazard uncompleted{"uncompleted_request", "Requests never completed", "request", "never completed",
                             "Wait for each request, or cancel and free it."};
constexpr Hazard buffered{
    "relies_on_buffering", "Sends that rely on buffering", "send", "let through only by buffering",
    "With larger messages or another MPI this deadlocks; use MPI_Sendrecv, or post the receives first."};

bool is_unreceived(const Envelope& envelope, const Op& op) {
  return envelope.kind == OpKind::send && envelope.is_message() && !op.link.exists();
}

bool is_uncompleted(const Envelope& envelope, const Op& op) {
  return !op.done.exists() && envelope.peer != format::null_process &&
         !envelope.is(Envelope::released | Envelope::no_effect);
}

struct LooseEnds {
  std::vector<OpRef> unreceived, uncompleted;
};

[[gnu::flatten]] LooseEnds loose_ends_of(const Rank& rank, int number) {
  LooseEnds found;
  for (const Op& op : rank.ops.scan()) {
    if (op.link.exists() && op.done.exists()) continue;
    if (is_unreceived(rank.envelope(op), op)) found.unreceived.push_back({number, op.id});
    if (is_uncompleted(rank.envelope(op), op)) found.uncompleted.push_back({number, op.id});
  }
  return found;
}

/// One finding for each site.
void add_findings(const Run& run, const Hazard& hazard, const std::vector<OpRef>& ops,
                  std::vector<Finding>& findings) {
  struct Group {
    OpRef first;
    int64_t count = 0;
    std::set<int> ranks;
  };
  const Trace& trace = run.trace;
  const auto before = [&](SiteId a, SiteId b) { return site_before(trace, a, b); };
  std::map<SiteId, Group, decltype(before)> groups(before);
  for (const OpRef op : ops) {
    const Call& call = trace.posting_call(op);
    if (!run.selection.has_rank(op.rank) || !run.selection.touches(op.rank, call)) continue;
    Group& group = groups.try_emplace(call.site, Group{op}).first->second;
    ++group.count;
    group.ranks.insert(op.rank);
  }
  for (const auto& [site, group] : groups) {
    const Call& call = trace.posting_call(group.first);
    Finding& finding = findings.emplace_back(Finding{.kind = hazard.kind,
                                                     .title = hazard.title,
                                                     .ranks = {group.ranks.begin(), group.ranks.end()},
                                                     .start_s = seconds(call.enter),
                                                     .end_s = seconds(call.leave)});
    const std::string arguments =
        describe_operation(trace, trace.ranks[group.first.rank].envelope(trace.op(group.first)));
    finding.message = fmt::format(
        "{} of {} on {} {} {}{}. {}", show_count(group.count, hazard.noun), describe_site(trace, site),
        show_ranks(finding.ranks), group.count == 1 ? "was" : "were", hazard.fate,
        arguments.empty() ? "" : fmt::format(" (first: rank {} {})", group.first.rank, arguments),
        hazard.advice);
    set_place(finding, trace.location_of(site));
  }
}

}  // namespace

std::vector<Finding> find_hazards(const Run& run) {
  std::vector<Finding> findings;
  if (!run.trace.complete || run.trace.has_gaps || run.trace.is_excerpt) return findings;
  add_findings(run, buffered, sends_that_need_buffering(run.trace), findings);
  LooseEnds all;
  for (const LooseEnds& own : share_ranks(run.trace, run.selection, [](int number, const Rank& rank) {
         return loose_ends_of(rank, number);
       })) {
    all.unreceived.insert(all.unreceived.end(), own.unreceived.begin(), own.unreceived.end());
    all.uncompleted.insert(all.uncompleted.end(), own.uncompleted.begin(), own.uncompleted.end());
  }
  add_findings(run, unreceived, all.unreceived, findings);
  add_findings(run, uncompleted, all.uncompleted, findings);
  return findings;
}

}  // namespace rankscope
