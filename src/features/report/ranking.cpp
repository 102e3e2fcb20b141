#include "features/report/ranking.hpp"

#include <algorithm>

namespace rankscope {
namespace {

/// Some wait, or have no work, because others are busy.
bool is_delay(const Finding& finding) {
  return finding.kind == "cause" || finding.kind == "thread_imbalance" || finding.kind == "serial_code" ||
         finding.kind == "lock_contention";
}

bool is_lesser(const Finding& finding) { return finding.seconds && !is_delay(finding); }

}  // namespace

void insert_finding(size_t place, Finding finding, std::vector<Finding>& findings) {
  for (Finding& other : findings)
    if (other.part_of >= place) ++*other.part_of;
  findings.insert(findings.begin() + static_cast<ptrdiff_t>(place), std::move(finding));
}

void add_fault(Finding fault, std::vector<Finding>& findings) {
  const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.kind == "cause" && other.site && other.site == fault.site && other.ranks == fault.ranks;
  });
  const bool is_plain_cost = fault.kind == "io" || fault.kind == "asleep" || fault.kind == "kernel";
  if (is_plain_cost && same != findings.end()) {
    fault.part_of = same - findings.begin();
    findings.push_back(std::move(fault));
    return;
  }
  double delays = 0;
  for (const Finding& finding : findings) delays += is_delay(finding) ? finding.seconds.value_or(0) : 0;
  // A crowded machine makes delays of its own. Any other cost passes them only if it far outweighs them,
  // since ending a delay saves the late one's time as well as the waiting.
  const bool passes_delays =
      fault.kind == "descheduled" || fault.kind == "shared_core" || fault.seconds > 3 * delays;
  const auto cheaper = std::ranges::find_if(findings, [&](const Finding& other) {
    return (is_lesser(other) || passes_delays) && other.seconds < fault.seconds;
  });
  insert_finding(cheaper - findings.begin(), std::move(fault), findings);
}

void add_decline(Finding decline, std::vector<Finding>& findings) {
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
