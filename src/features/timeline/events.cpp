// Answers that list single events.
#include <atomic>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/gallop.hpp"
#include "features/timeline/completions.hpp"
#include "features/timeline/feature.hpp"
#include "features/timeline/partners.hpp"
#include "trace/model/dependencies.hpp"

namespace rankscope::server {
namespace {

constexpr size_t most_calls = 20'000;
constexpr size_t most_messages = 10'000;

void add_calls_of_rank(const Scene& scene, int number, Interval window, const ChosenCalls& chosen,
                       std::vector<CallRef>& found) {
  const Rank& rank = scene.trace.ranks[number];
  const auto add = [&](const Call& call) {
    if (scene.trace.construct_of(call) != Construct::idle) found.emplace_back(number, call.id);
    return found.size() <= most_calls;
  };
  for (int thread = 0; thread < std::ssize(rank.threads); ++thread) {
    if (chosen.count(number, thread) == 0) continue;
    const Scene::Window calls = scene.calls_in({number, thread}, window);
    for (const CallId id : calls.enclosing)
      if (chosen.has(number, id)) add(rank.calls[id]);
    chosen.for_each(number, calls.entered, add);
  }
}

/// The chosen calls of a window, by rank, thread and time; nothing if there are too many.
std::optional<std::vector<CallRef>> find_calls(const Scene& scene, const std::vector<int>& ranks,
                                               Interval window, const ChosenCalls& chosen) {
  constexpr size_t batch = 256;
  std::atomic<size_t> total = 0;
  const auto batches = map_in_parallel((ranks.size() + batch - 1) / batch, [&](size_t index) {
    std::vector<CallRef> found;
    for (size_t at = index * batch; at < std::min(ranks.size(), (index + 1) * batch); ++at)
      if (total + found.size() <= most_calls) add_calls_of_rank(scene, ranks[at], window, chosen, found);
    total += found.size();
    return found;
  });
  if (total > most_calls) return std::nullopt;
  std::vector<CallRef> all;
  for (const std::vector<CallRef>& found : batches) all.insert(all.end(), found.begin(), found.end());
  return all;
}

/// Those that last `width` or more. Each covers a multiple of it, so only those moments are looked at.
std::optional<std::vector<CallRef>> find_wide_calls(const Scene& scene, const std::vector<int>& ranks,
                                                    Interval window, Time width, const ChosenCalls& chosen) {
  std::set<CallRef> found;
  for (const int number : ranks) {
    const Rank& rank = scene.trace.ranks[number];
    for (int thread = 0; thread < std::ssize(rank.threads); ++thread) {
      size_t hint = SIZE_MAX;
      for (Time time = window.begin; time < window.end + width; time += width)
        for (CallId id = scene.spot_at({number, thread}, std::min(time, window.end - 1), hint).call;
             id.exists(); id = scene.parent_of(number, id))
          if (const Call& call = rank.calls[id]; call.leave - call.enter >= width && chosen.has(number, id) &&
                                                 scene.trace.construct_of(call) != Construct::idle &&
                                                 !found.emplace(number, id).second)
            break;
    }
    if (found.size() > most_calls) return std::nullopt;
  }
  return std::vector(found.begin(), found.end());
}

class Detail {
 public:
  Detail(const OpenTrace& open, std::vector<CallRef> calls, const Filter& filter)
      : open_(open),
        trace_(open.trace),
        filter_(filter),
        shown_(std::move(calls)),
        events_{.calls = shown_.size()} {}

  /// False, and adds nothing, if there are more messages than `most`.
  bool add_to(Object& answer, size_t most = SIZE_MAX) {
    for (auto first = shown_.begin(); first != shown_.end();) {
      const Rank& rank = trace_.ranks[first->first];
      const CallRef thread_end(first->first, rank.threads[rank.thread_of(CallId(first->second))].end_call);
      const auto end = std::lower_bound(first, shown_.end(), thread_end);
      add_thread({std::exchange(first, end), end}, most);
      if (messages_.size() > most) return false;
    }
    answer.add_object("calls", calls_.object())
        .add_object("waits", waits_.object())
        .add_object("messages", messages_.object());
    answer.add_object("collectives", collectives_.object()).add_object("flows", flows_.object());
    return true;
  }

  const ShownEvents& events() const { return events_; }

 private:
  int64_t index_of(int rank, CallId call) const {
    const auto found = std::ranges::lower_bound(shown_, CallRef(rank, call));
    return found != shown_.end() && *found == CallRef(rank, call) ? found - shown_.begin() : -1;
  }

  void add_thread(std::span<const CallRef> calls, size_t most) {
    const int number = calls.front().first;
    const Rank& rank = trace_.ranks[number];
    next_op_ = static_cast<size_t>(uint64_t{calls.front().second} * rank.ops.size() / rank.calls.size());
    for (const CallRef& call : calls)
      if (messages_.size() <= most) add_call(number, rank, CallId(call.second));
    for (const Flow& flow : rank.flows)
      if (flow.from >= calls.front().second && flow.from <= calls.back().second &&
          index_of(number, flow.from) >= 0 && index_of(flow.to_rank, flow.to) >= 0)
        flows_.add({index_of(number, flow.from), index_of(flow.to_rank, flow.to)});
  }

  /// `ops_posted_by`, searching from where the last call's ended.
  OpSpan posted_by(const Rank& rank, CallId id) {
    const Ops& ops = rank.ops;
    const size_t first = gallop(ops.size(), next_op_, [&](size_t op) { return ops[op].post >= id; });
    next_op_ = gallop(ops.size(), first, [&](size_t op) { return ops[op].post > id; });
    return ops.span(first, next_op_);
  }

  void add_call(int number, const Rank& rank, CallId id) {
    const Call& call = rank.calls[id];
    const bool has_operations = !rank.ops.empty() && trace_.construct_of(call) == Construct::none;
    const OpSpan posted = has_operations ? posted_by(rank, id) : OpSpan();
    const auto ops = call.is(Call::folded) ? OpSpan() : posted;
    const Envelope first = ops.empty() ? Envelope() : rank.envelope(ops.front());
    const bool has_tag = first.kind >= OpKind::send && first.kind <= OpKind::probe;
    const size_t index = calls_.size();
    calls_.add({number, rank.thread_of(id), call.depth, uint32_t{call.site}, seconds(call.enter),
                seconds(call.leave), rank.count_of(call), call.is(Call::open) ? 1 : 0,
                std::max(first.peer, -1), has_tag ? first.tag : -1,
                static_cast<int32_t>(uint32_t{first.communicator}),
                first.kind != OpKind::none ? std::max(first.bytes, first.received) : -1});
    for (const Wait& wait : open_.scene.waits_from(number, id)) {
      if (wait.call != id) break;
      waits_.add({index, static_cast<int>(wait.kind), seconds(wait.interval.begin),
                  seconds(wait.interval.end), wait.cause.rank, index_of(wait.cause.rank, wait.cause.call)});
    }
    if (call.is(Call::open) && trace_.is_mpi_call(call)) add_unanswered(index, number, rank, call);
    for (const Op& op : ops) add_operation(number, rank, op);
    if (has_operations)
      completions_.for_each(number, id, posted, [&](const Op& op) {
        if (index_of(number, op.post) < 0) add_operation(number, rank, op);
      });
  }

  /// A call that never returned waits to its end, as the tiles show it, if it has a peer or a collective.
  void add_unanswered(size_t index, int number, const Rank& rank, const Call& call) {
    const CallId id = call.id;
    const auto waits = open_.scene.waits_from(number, id);
    if (!waits.empty() && waits.front().call == id) return;
    const auto posted = rank.ops_posted_by(id);
    const auto awaited = rank.awaited_by(id);
    if (posted.empty() && awaited.empty()) return;
    const Envelope& envelope = rank.envelope(posted.empty() ? rank.ops[awaited.front()] : posted.back());
    if (const auto kind = kind_of_wait(envelope.kind))
      waits_.add({index, static_cast<int>(*kind), seconds(call.enter), seconds(call.leave),
                  std::max(envelope.peer, -1), -1});
  }

  /// Called once for each operation that a shown call posts or completes.
  void add_operation(int number, const Rank& rank, const Op& op) {
    const Envelope& envelope = rank.envelope(op);
    const OpRef own{number, op.id};
    if (is_collective(envelope.kind) || (envelope.is_message() && envelope.peer >= 0))
      events_.operations.push_back({own, index_of(number, op.post), index_of(number, op.done)});
    if (!op.link.exists() || !filter_.accepts(envelope)) return;
    if (is_collective(envelope.kind)) {
      events_.collectives.push_back(own);
      return collectives_.add({index_of(number, op.done), index_of(number, op.post),
                               uint32_t{envelope.communicator}, rank.collectives[op.link].instance,
                               static_cast<int>(envelope.kind), std::max(envelope.peer, -1)});
    }
    if (!envelope.is_message()) return;
    const OpRef send = envelope.kind == OpKind::send ? own : Trace::partner(rank, op);
    const OpRef receive = envelope.kind == OpKind::send ? Trace::partner(rank, op) : own;
    const Op& received = trace_.op(receive);
    const Op& sent = trace_.op(send);
    const int64_t sending_call = index_of(send.rank, sent.post);
    const bool comes_with_send =
        envelope.kind != OpKind::send && (sending_call >= 0 || index_of(send.rank, sent.done) >= 0);
    if (!received.done.exists() || comes_with_send) return;
    events_.messages.push_back(send);
    messages_.add({send.rank, receive.rank, sending_call, index_of(receive.rank, received.done),
                   seconds(trace_.posting_call(send).enter),
                   seconds(trace_.ranks[receive.rank].calls[received.done].leave), envelope.tag,
                   uint32_t{envelope.communicator}, trace_.ranks[send.rank].envelope(trace_.op(send)).bytes});
  }

  const OpenTrace& open_;
  const Trace& trace_;
  const Completions& completions_ = open_.engine.get<Completions>();
  const Filter& filter_;
  std::vector<CallRef> shown_;
  ShownEvents events_;
  size_t next_op_ = 0;
  Columns calls_{{"rank", "thread", "depth", "site", "start_s", "end_s", "count", "open", "peer", "tag",
                  "communicator", "bytes"}};
  Columns waits_{{"call", "kind", "start_s", "end_s", "cause", "release"}};
  Columns messages_{
      {"source", "destination", "send", "receive", "start_s", "end_s", "tag", "communicator", "bytes"}};
  Columns collectives_{{"call", "post", "communicator", "instance", "kind", "root"}};
  Columns flows_{{"from", "to"}};
};

}  // namespace

std::string answer_detail(const Query& query) {
  const OpenTrace& open = query.open();
  const Selection selection = query.selection();
  const Filter filter = query.filter();
  Interval window = query.window(selection);
  const auto chosen = open.scene.chosen(filter);
  const auto bins = query.arguments.integer("bins", 1, 2048);
  auto calls =
      bins ? find_wide_calls(open.scene, selection.ranks(), window, window.length() / *bins + 1, *chosen)
           : find_calls(open.scene, selection.ranks(), window, *chosen);
  const bool fits_window = query.arguments.text("fit") == "1";
  if (!calls && fits_window) {
    // Halve the doubt until the window is within a few per cent of the longest that fits.
    for (Time fits = window.begin, too_long = window.end; too_long - fits > 1 + (fits - window.begin) / 16;) {
      const Time middle = fits + (too_long - fits) / 2;
      auto fewer = find_calls(open.scene, selection.ranks(), {window.begin, middle}, *chosen);
      (fewer ? fits : too_long) = middle;
      if (!fewer) continue;
      calls = std::move(fewer);
      window.end = middle;
    }
  }
  std::string refusal = Object().add("too_many", true).text();
  if (!calls) return refusal;
  Object answer;
  answer.add("too_many", false).add("from_s", seconds(window.begin)).add("to_s", seconds(window.end));
  Detail detail(open, std::move(*calls), filter);
  if (!detail.add_to(answer, fits_window || bins ? SIZE_MAX : most_messages)) return refusal;
  for (const DetailLayer& layer : of_all_features(&Feature::detail_layers))
    if (query.arguments.text(layer.name) == "1")
      answer.add_object(layer.name, layer.describe(query, detail.events()));
  return answer.text();
}

std::string answer_call(const Query& query) {
  const OpenTrace& open = query.open();
  const auto number = query.arguments.integer("rank", 0, std::ssize(open.trace.ranks) - 1);
  const auto thread = query.arguments.integer("thread", 0, INT32_MAX).value_or(0);
  const auto site = query.arguments.integer("site", 0, INT32_MAX);
  const auto start = query.arguments.time("start");
  if (!number || !site || !start) throw Error("a call is named by 'rank', 'thread', 'site' and 'start'");
  const ThreadRef ref{static_cast<int>(*number), static_cast<int>(thread)};
  std::vector<CallRef> calls;
  if (thread < std::ssize(open.trace.ranks[ref.rank].threads))
    for (const Call& call : open.scene.calls_in(ref, {*start, *start + 1}).entered)
      if (calls.empty() && call.site == *site) {
        calls = partners_of(open, ref.rank, call.id);
        calls.resize(std::min(calls.size(), most_calls));
        calls.emplace_back(ref.rank, call.id);
      }
  std::ranges::sort(calls);
  calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
  Object answer;
  Detail(open, std::move(calls), Filter())
      .add_to(answer.add("from_s", 0).add("to_s", seconds(open.trace.duration)));
  return answer.text();
}

}  // namespace rankscope::server
