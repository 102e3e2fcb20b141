#include "engine/tiles/filter.hpp"

namespace rankscope {

bool Filter::accepts(const Envelope& envelope) const {
  const int64_t bytes = std::max(envelope.bytes, envelope.received);
  const bool has_tag = envelope.kind >= OpKind::send && envelope.kind <= OpKind::probe;
  return (!communicator || envelope.communicator == *communicator) &&
         (!tag || (has_tag && envelope.tag == *tag)) && bytes >= min_bytes.value_or(0) &&
         bytes <= max_bytes.value_or(INT64_MAX);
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
