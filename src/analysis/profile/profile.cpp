#include "analysis/profile/profile.hpp"

#include <map>

#include "analysis/common/describe.hpp"
#include "analysis/profile/site_times.hpp"

namespace rankscope {
namespace {

Table functions_table(const Trace& trace, const std::vector<SiteTime>& sites) {
  std::map<std::string, SiteTime> by_name;
  for (const SiteTime& site : sites) {
    SiteTime& sum = by_name[trace.function_of(site.site).name];
    sum = {site.site, sum.calls + site.calls, sum.total + site.total, sum.self + site.self};
  }
  std::vector<std::pair<std::string, SiteTime>> sorted(by_name.begin(), by_name.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second.total; });
  Table table{"functions",
              "Time by function, summed over ranks",
              {{"function", Unit::function},
               {"calls", Unit::count},
               {"total_s", Unit::seconds},
               {"self_s", Unit::seconds},
               {"mean_s", Unit::seconds, 1}}};
  for (const auto& [name, sum] : sorted)
    table.rows.push_back({name, sum.calls, seconds(sum.total), seconds(sum.self),
                          seconds(sum.total) / static_cast<double>(sum.calls)});
  return table;
}

Table sites_table(const Trace& trace, const std::vector<SiteTime>& sites) {
  Table table{"sites",
              "Time by call site, summed over ranks",
              {{"function", Unit::function},
               site_field,
               caller_field,
               {"calls", Unit::count},
               {"total_s", Unit::seconds},
               {"max_per_rank_s", Unit::seconds, 1}}};
  table.in_text = trace.locations.size() > 1;
  for (const SiteTime& site : sites) {
    const Location& location = trace.location_of(site.site);
    table.rows.push_back({trace.function_of(site.site).name, site_cell(location), caller_cell(location),
                          site.calls, seconds(site.total), seconds(site.longest_rank)});
  }
  return table;
}

Report analyse(const Request& request) {
  const Run& run = request.run();
  const std::vector<SiteTime> sites = time_by_site(run.trace, run.selection);
  return {.tables = {functions_table(run.trace, sites), sites_table(run.trace, sites)}};
}

}  // namespace

Command profile_command() { return {"profile", "Time by function and by call site", analyse}; }

}  // namespace rankscope
