// Which calls the user wants to see.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

struct Filter {
  std::vector<bool> sites;  ///< empty for all
  std::optional<uint32_t> communicator;
  std::optional<int32_t> tag;
  std::optional<int64_t> min_bytes, max_bytes;
  std::optional<Time> min_duration, max_duration;

  bool is_set() const { return !sites.empty() || min_duration || max_duration || asks_about_operations(); }
  bool asks_about_operations() const { return communicator || tag || min_bytes || max_bytes; }
  bool has_site(SiteId site) const { return sites.empty() || sites[site]; }
  bool accepts(const Envelope& envelope) const;
};

/// By site: is it a call of the function with this name, or made in it?
std::vector<bool> sites_of_function(const Trace& trace, const std::string& name);
/// By site: is it in that FILE, or at that FILE:LINE? The file may be named by any end of its path.
std::vector<bool> sites_at(const Trace& trace, const std::string& place);

/// A filter, applied to one rank. A call meets the conditions on operations if one that it posted or
/// completed does; those take a pass over the rank's operations to set up.
class CallFilter {
 public:
  CallFilter(const Filter& filter, const Rank& rank);

  bool operator()(const Call& call) const {
    const Time duration = call.leave - call.enter;
    return filter_.has_site(call.site) && duration >= filter_.min_duration.value_or(0) &&
           duration <= filter_.max_duration.value_or(INT64_MAX) &&
           (has_operation_.empty() || has_operation_[call.id]);
  }

 private:
  const Filter& filter_;
  std::vector<bool> has_operation_;
};

/// A filter, applied to every rank.
struct TraceFilter {
  TraceFilter(Filter wanted, const Trace& trace) : filter(std::move(wanted)) {
    for (const Rank& rank : trace.ranks) ranks.emplace_back(filter, rank);
  }
  TraceFilter(const TraceFilter&) = delete;
  TraceFilter& operator=(const TraceFilter&) = delete;

  const Filter filter;
  std::vector<CallFilter> ranks;
};

}  // namespace rankscope
