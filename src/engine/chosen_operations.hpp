// Which operations a filter of calls keeps.
#pragma once

#include "trace/model/selection.hpp"

namespace rankscope {

/// One passes if it fits the filter itself, and so does a call that posts or completes it or its receive.
inline bool passes_filter(const Trace& trace, const Selection& selection, const Rank& rank, const Op& op) {
  const Filter* filter = selection.filter();
  if (filter == nullptr) return true;
  const auto fits = [&](const Call& call) {
    const Time duration = call.leave - call.enter;
    return filter->has_site(call.site) && duration >= filter->min_duration.value_or(0) &&
           duration <= filter->max_duration.value_or(INT64_MAX);
  };
  const auto is_wanted = [&](const Rank& own, const Op& end) {
    return fits(own.calls[end.post]) || (end.done.exists() && fits(own.calls[end.done]));
  };
  const OpRef receive = rank.envelope(op).kind == OpKind::send ? Trace::partner(rank, op) : OpRef();
  return filter->accepts(rank.envelope(op)) &&
         (is_wanted(rank, op) ||
          (receive.exists() && is_wanted(trace.ranks[receive.rank], trace.op(receive))));
}

}  // namespace rankscope
