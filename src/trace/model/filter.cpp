#include "trace/model/filter.hpp"

#include "base/names.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {

bool Filter::accepts(const Envelope& envelope) const {
  const int64_t bytes = std::max(envelope.bytes, envelope.received);
  const bool has_tag = envelope.kind >= OpKind::send && envelope.kind <= OpKind::probe;
  return (!communicator || envelope.communicator == *communicator) &&
         (!tag || (has_tag && envelope.tag == *tag)) && bytes >= min_bytes.value_or(0) &&
         bytes <= max_bytes.value_or(INT64_MAX);
}

std::vector<bool> sites_of_function(const Trace& trace, const std::string& name) {
  const auto is_named = [&](const std::string& function) {
    return !function.empty() && (function == name || short_function(function) == name);
  };
  std::vector<bool> sites;
  sites.reserve(trace.sites.size());
  for (const Site& site : trace.sites)
    sites.push_back(is_named(trace.functions[site.function].name) ||
                    is_named(trace.locations[site.location].caller) ||
                    is_named(entry_of(trace, SiteId(sites.size()))) ||
                    (site.through.exists() && is_named(innermost_place(trace, site).caller)));
  return sites;
}

std::vector<bool> sites_at(const Trace& trace, const std::string& place) {
  const auto is_named = [&](const std::string& path) {
    return path == place || ("/" + path).ends_with("/" + place);
  };
  std::vector<bool> sites;
  sites.reserve(trace.sites.size());
  const auto is_at = [&](const Location& location) {
    return !location.file.empty() && (is_named(location.file) || is_named(location.site().value_or("")));
  };
  for (const Site& site : trace.sites)
    sites.push_back(is_at(trace.locations[site.location]) || is_at(innermost_place(trace, site)));
  return sites;
}

CallFilter::CallFilter(const Filter& filter, const Rank& rank) : filter_(filter) {
  if (!filter.asks_about_operations()) return;
  has_operation_.resize(rank.calls.size());
  for (const Op& op : rank.ops) {
    if (!filter.accepts(rank.envelope(op))) continue;
    has_operation_[op.post] = true;
    if (op.done.exists()) has_operation_[op.done] = true;
  }
}

}  // namespace rankscope
