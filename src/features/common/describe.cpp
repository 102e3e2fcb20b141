#include "features/common/describe.hpp"

#include <fmt/core.h>

#include "base/names.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {

std::string describe_location(const Location& location) {
  const auto site = location.site();
  if (location.caller.empty()) return site ? short_site(*site) : "";
  // An offset says nothing to a reader who has the function.
  if (location.file.empty()) return short_function(location.caller);
  return fmt::format("{} ({})", short_function(location.caller), short_site(site.value_or("")));
}

std::string describe_call(const Trace& trace, SiteId site) {
  const std::string entry = entry_of(trace, site);
  return short_function(trace.function_of(site).name) + (entry.empty() ? "" : " in " + short_function(entry));
}

std::string describe_site(const Trace& trace, SiteId site) {
  const std::string place = describe_location(trace.location_of(site));
  const FrameId callers = trace.sites[site].callers;
  const std::string caller =
      callers.exists() ? describe_location(trace.locations[trace.frames[callers].location]) : "";
  return describe_call(trace, site) + (place.empty() ? "" : " from " + place) +
         (caller.empty() ? "" : " from " + caller);
}

Cell called_from_cell(const Trace& trace, SiteId site) {
  const FrameId callers = trace.sites[site].callers;
  return callers.exists() ? site_cell(trace.locations[trace.frames[callers].location]) : Cell();
}

Cell through_cell(const Trace& trace, SiteId site) { return text_or_null(entry_of(trace, site)); }

void set_place(Finding& finding, const Location& location) {
  finding.site = location.site();
  finding.caller = location.caller;
}

Table unseen_table(const Trace& trace) {
  Table table{"unseen", "Not seen", {{"kind"}, {"ranks"}, {"detail"}}};
  table.when_empty = "";
  for (const Unseen& unseen : trace.unseen) table.rows.push_back({unseen.kind, unseen.ranks, unseen.detail});
  return table;
}

}  // namespace rankscope
