#include "trace/model/dependencies.hpp"

namespace rankscope {

CallId ready_call(const Rank& rank, OpId op) {
  const Readiness* mark = std::ranges::lower_bound(rank.readiness, op, std::less(), &Readiness::op);
  return mark != rank.readiness.end() && mark->op == op ? mark->call : rank.ops[op].post;
}

std::span<const Edge> OtherEdges::next_before(CallId end) {
  constexpr size_t few = 1024;
  edges_.clear();
  while (edges_.size() < few) {
    const CallId call = std::min({next_run_, await_ != rank_.awaits.end() ? await_->call : CallId(),
                                  stored_ != rank_.dependencies.end() ? stored_->call : CallId()});
    if (call >= end) break;
    add_of_call(call);
  }
  return edges_;
}

void OtherEdges::add_of_call(CallId call) {
  const bool is_run = rank_.calls[call].is(Call::folded);
  std::array<std::optional<Edge>, wait_kind_count> latest;
  const auto add = [&](const Edge& edge) {
    if (!is_run) return edges_.push_back(edge);
    std::optional<Edge>& rival = latest[static_cast<size_t>(edge.kind)];
    if (!rival || edge.is_later_than(*rival)) rival = edge;
  };
  for (; stored_ != rank_.dependencies.end() && stored_->call == call; ++stored_)
    add({*stored_, trace_.time_of(stored_->release)});
  for (; await_ != rank_.awaits.end() && await_->call == call; ++await_) {
    const bool stands = is_run && await_->until.exists();
    if (stands) last_run_ = std::max(last_run_, await_->until);
    rank_.for_each_op(*await_, [&](OpId op) {
      if (!is_run && rank_.is_complete_before(op, call)) return;
      const auto edge = edge_of(trace_, rank_, rank_.ops[op], call);
      if (edge && stands)
        standing_[static_cast<size_t>(edge->kind)].push({*edge, await_->until});
      else if (edge)
        add(*edge);
    });
  }
  if (!is_run) return;

  const std::span<const Fold> rows = rank_.rows_of_run(rank_.fold_of(rank_.calls[call]).run);
  const Fold* following = rows.data() + rows.size();
  next_run_ = following != rank_.folds.end() && following->call <= last_run_ ? following->call : CallId();
  for (std::priority_queue<Standing>& queue : standing_) {
    while (!queue.empty() &&
           (queue.top().until < call || rank_.is_complete_before(queue.top().edge.op, call)))
      queue.pop();
    if (!queue.empty()) add(queue.top().edge);
    if (!queue.empty() && !next_run_.exists()) queue = {};
  }
  for (const Fold& row : rows)
    for (const std::optional<Edge>& edge : latest)
      if (edge && row.call >= call) edges_.emplace_back(*edge).call = row.call;
}

Column<Gathering> gatherings_of(const Trace& trace, const Rank& rank, const Thread& thread) {
  Column<Gathering> all;
  const auto add = [&](const Participation& part) {
    const Envelope& envelope = rank.envelope(rank.ops[part.op]);
    const bool holds_all = envelope.kind == OpKind::barrier || envelope.kind == OpKind::all_to_all;
    if (holds_all && !envelope.is(Envelope::nonblocking) && part.blocker.exists() &&
        part.op >= thread.first_op && part.op < thread.end_op)
      all.push_back(
          {trace.posting_call(part.blocker).enter, trace.communicators[envelope.communicator].group});
  };
  // A rank may have many threads, each with few operations.
  if (thread.end_op - thread.first_op >= rank.collectives.size())
    std::ranges::for_each(rank.collectives, add);
  else
    for (const Op& op : rank.ops.span(thread.first_op, thread.end_op))
      if (is_collective(rank.envelope(op).kind) && op.link.exists()) add(rank.collectives[op.link]);
  if (!std::ranges::is_sorted(all, {}, &Gathering::time)) std::ranges::sort(all, {}, &Gathering::time);
  return all;
}

}  // namespace rankscope
