#include "features/report/ranking.hpp"

#include <algorithm>
#include <array>

namespace rankscope {
namespace {

/// Some wait, or have no work, because others are busy.
bool is_delay(const Finding& finding) {
  return finding.kind == "cause" || finding.kind == "thread_imbalance" || finding.kind == "serial_code" ||
         finding.kind == "lock_contention";
}

bool is_lesser(const Finding& finding) { return finding.seconds && !is_delay(finding); }

bool is_of_requests(const Finding& finding) {
  return finding.kind == "could_be_collective" || finding.kind == "small_requests";
}

/// Is the cost of `part` that of `whole`, which says more about it?
bool holds(const Finding& whole, const Finding& part) {
  if (whole.part_of) return false;
  if (whole.title == "Delay by paging" && part.kind == "kernel" && whole.ranks == part.ranks) return true;
  if (!whole.site || whole.site != part.site) return false;
  if (is_of_requests(whole)) return is_of_requests(part) || part.kind == "mpi_time";
  constexpr std::array own_costs = {"io", "one_rank_io", "io_straggler", "asleep", "kernel"};
  return whole.kind == "cause" && whole.ranks == part.ranks && std::ranges::count(own_costs, part.kind) > 0;
}

}  // namespace

void insert_finding(size_t place, Finding finding, std::vector<Finding>& findings) {
  for (Finding& other : findings)
    if (other.part_of >= place) ++*other.part_of;
  findings.insert(findings.begin() + static_cast<ptrdiff_t>(place), std::move(finding));
}

void add_fault(Finding fault, std::vector<Finding>& findings) {
  const auto same = std::ranges::find_if(findings, [&](const Finding& other) { return holds(other, fault); });
  if (same != findings.end()) {
    if (fault.kind == "one_rank_io" || fault.kind == "io_straggler") same->message += " " + fault.message;
    fault.part_of = same - findings.begin();
    findings.push_back(std::move(fault));
    return;
  }
  double delays = 0;
  for (const Finding& finding : findings) delays += is_delay(finding) ? finding.seconds.value_or(0) : 0;
  // A crowded machine makes delays of its own, and an uneven load is the sum of many. Any other cost passes
  // them only if it far outweighs them, since ending a delay saves the late one's time as well as the
  // waiting.
  const bool passes_delays = fault.kind == "descheduled" || fault.kind == "shared_core" ||
                             fault.kind == "load_imbalance" || fault.seconds > 3 * delays;
  const auto cheaper = std::ranges::find_if(findings, [&](const Finding& other) {
    return (is_lesser(other) || passes_delays) && other.seconds < fault.seconds;
  });
  const size_t place = cheaper - findings.begin();
  insert_finding(place, std::move(fault), findings);
  for (Finding& other : findings)
    if (other.kind == "mpi_time" && holds(findings[place], other)) other.part_of = place;
}

void add_decline(Finding decline, std::vector<Finding>& findings) {
  // One that compares the parts of a long run needs no iterations, which are not counted in its middle.
  if (std::ranges::count(findings, decline.kind, &Finding::kind) > 0) return;
  const auto memory = std::ranges::find(findings, "memory", &Finding::kind);
  if (memory == findings.end()) return add_after_delays(std::move(decline), findings);
  memory->message += " " + decline.message;
  decline.part_of = memory - findings.begin();
  findings.push_back(std::move(decline));
}

void add_after_delays(Finding finding, std::vector<Finding>& findings) {
  insert_finding(std::ranges::find_if(findings, is_lesser) - findings.begin(), std::move(finding), findings);
}

}  // namespace rankscope
