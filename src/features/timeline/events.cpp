// Answers that list single events.
#include <set>
#include <utility>

#include "base/parallel.hpp"
#include "engine/by_rank.hpp"
#include "features/common/describe.hpp"
#include "features/common/route.hpp"
#include "features/timeline/feature.hpp"
#include "trace/model/dependencies.hpp"

namespace rankscope::server {
namespace {

constexpr size_t most_calls = 20'000;

using CallRef = std::pair<int, uint32_t>;  // rank and call

/// The calls of a window that pass the filter, by rank, thread and time; nothing if there are too many.
std::optional<std::vector<CallRef>> find_calls(const Scene& scene, const std::vector<int>& ranks,
                                               Interval window, const Filter& filter) {
  std::vector<CallRef> found;
  for (const int number : ranks) {
    const Rank& rank = scene.trace.ranks[number];
    const CallFilter chosen(filter, rank);
    const auto passes = [&](const Call& call) {
      return chosen(call) && scene.trace.construct_of(call) != Construct::idle;
    };
    for (int thread = 0; thread < std::ssize(rank.threads); ++thread) {
      const Scene::Window calls = scene.calls_in({number, thread}, window);
      for (const CallId id : calls.enclosing)
        if (passes(rank.calls[id])) found.emplace_back(number, id);
      for (const Call& call : calls.entered) {
        if (passes(call)) found.emplace_back(number, call.id);
        if (found.size() > most_calls) return std::nullopt;
      }
    }
  }
  return found;
}

/// For each rank and block of its operations: the last call that completes one of them.
struct LastCompletions {
  static constexpr size_t ops_per_block = 256;
  std::vector<std::vector<uint32_t>> by_rank;

  explicit LastCompletions(const Engine& engine) {
    const Trace& trace = engine.trace;
    by_rank = map_in_parallel(trace.ranks.size(), [&](size_t number) {
      const Ops& ops = trace.ranks[number].ops;
      std::vector<uint32_t> last((ops.size() + ops_per_block - 1) / ops_per_block);
      for (size_t id = 0; id < ops.size(); ++id)
        if (ops[id].done.exists())
          last[id / ops_per_block] = std::max<uint32_t>(last[id / ops_per_block], ops[id].done);
      return last;
    });
  }
};

class Detail {
 public:
  Detail(const OpenTrace& open, std::vector<CallRef> calls, const Filter& filter)
      : open_(open),
        trace_(open.trace),
        filter_(filter),
        shown_(std::move(calls)),
        events_{.calls = shown_.size()} {}

  void add_to(Object& answer) {
    for (auto first = shown_.begin(); first != shown_.end();) {
      const Rank& rank = trace_.ranks[first->first];
      const CallRef thread_end(first->first, rank.threads[rank.thread_of(CallId(first->second))].end_call);
      const auto end = std::lower_bound(first, shown_.end(), thread_end);
      add_thread({std::exchange(first, end), end});
    }
    answer.add_object("calls", calls_.object())
        .add_object("waits", waits_.object())
        .add_object("messages", messages_.object());
    answer.add_object("collectives", collectives_.object()).add_object("flows", flows_.object());
  }

  const ShownEvents& events() const { return events_; }

 private:
  int64_t index_of(int rank, CallId call) const {
    const auto found = std::ranges::lower_bound(shown_, CallRef(rank, call));
    return found != shown_.end() && *found == CallRef(rank, call) ? found - shown_.begin() : -1;
  }

  void add_thread(std::span<const CallRef> calls) {
    const int number = calls.front().first;
    const Rank& rank = trace_.ranks[number];
    for (const CallRef& call : calls) add_call(number, rank, CallId(call.second));
    // Operations that were posted elsewhere, but that one of these calls completes.
    const std::vector<uint32_t>& completions = completions_.by_rank[number];
    const auto first = std::ranges::find_if(
        calls, [&](const CallRef& call) { return trace_.is_mpi_call(rank.calls[call.second]); });
    const size_t end = rank.threads.size() > 1
                           ? rank.ops.size()
                           : std::ranges::upper_bound(rank.ops, calls.back().second, std::less(), &Op::post) -
                                 rank.ops.begin();
    for (size_t block = 0; first != calls.end() && block * LastCompletions::ops_per_block < end; ++block) {
      if (completions[block] < first->second) continue;
      for (size_t id = block * LastCompletions::ops_per_block;
           id < std::min(end, (block + 1) * LastCompletions::ops_per_block); ++id)
        if (const Op& op = rank.ops[id]; op.done >= calls.front().second && op.done <= calls.back().second &&
                                         index_of(number, op.done) >= 0 && index_of(number, op.post) < 0)
          add_operation(number, rank, op);
    }
    for (const Flow& flow : rank.flows)
      if (flow.from >= calls.front().second && flow.from <= calls.back().second &&
          index_of(number, flow.from) >= 0 && index_of(flow.to_rank, flow.to) >= 0)
        flows_.add({index_of(number, flow.from), index_of(flow.to_rank, flow.to)});
  }

  void add_call(int number, const Rank& rank, CallId id) {
    const Call& call = rank.calls[id];
    const auto ops = call.is(Call::folded) ? OpSpan() : rank.ops_posted_by(id);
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
    if (!received.done.exists() || !sent_.emplace(send.rank, send.op).second) return;
    events_.messages.push_back(send);
    messages_.add({send.rank, receive.rank, index_of(send.rank, trace_.op(send).post),
                   index_of(receive.rank, received.done), seconds(trace_.posting_call(send).enter),
                   seconds(trace_.ranks[receive.rank].calls[received.done].leave), envelope.tag,
                   uint32_t{envelope.communicator}, trace_.ranks[send.rank].envelope(trace_.op(send)).bytes});
  }

  const OpenTrace& open_;
  const Trace& trace_;
  const LastCompletions& completions_ = open_.engine.get<LastCompletions>();
  const Filter& filter_;
  std::vector<CallRef> shown_;
  ShownEvents events_;
  std::set<CallRef> sent_;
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
  auto calls = find_calls(open.scene, selection.ranks(), window, filter);
  if (!calls && query.arguments.text("fit") == "1") {
    // Halve the doubt until the window is within a few per cent of the longest that fits.
    for (Time fits = window.begin, too_long = window.end; too_long - fits > 1 + (fits - window.begin) / 16;) {
      const Time middle = fits + (too_long - fits) / 2;
      auto fewer = find_calls(open.scene, selection.ranks(), {window.begin, middle}, filter);
      (fewer ? fits : too_long) = middle;
      if (!fewer) continue;
      calls = std::move(fewer);
      window.end = middle;
    }
  }
  Object answer;
  answer.add("too_many", !calls);
  if (!calls) return answer.text();
  Detail detail(open, std::move(*calls), filter);
  detail.add_to(answer.add("from_s", seconds(window.begin)).add("to_s", seconds(window.end)));
  for (const DetailLayer& layer : of_all_features(&Feature::detail_layers))
    if (query.arguments.text(layer.name) == "1")
      answer.add_object(layer.name, layer.describe(query, detail.events()));
  return answer.text();
}

std::string answer_search(const Query& query) {
  using Match = std::tuple<Time, int, uint32_t>;  // entry, rank and call
  struct Matches {
    uint64_t total = 0;
    std::vector<Match> earliest;
  };
  const Trace& trace = query.trace();
  const Selection selection = query.selection();
  const Filter filter = query.filter();
  const size_t limit = query.count("limit", 200, 5000);
  const auto trim = [&](std::vector<Match>& matches) {
    std::ranges::sort(matches);
    if (matches.size() > limit) matches.resize(limit);
  };
  Matches all;
  for (const Matches& part : map_ranks(trace, selection, [&](int number, const Rank& rank) {
         Matches found;
         const CallFilter passes(filter, rank);
         for (const Thread& thread : rank.threads) {
           size_t in_thread = 0;
           for (const Call& call : rank.calls_of(thread))
             if (passes(call) && selection.touches(number, call) && ++in_thread <= limit)
               found.earliest.emplace_back(call.enter, number, call.id);
           found.total += in_thread;
         }
         return found;
       })) {
    all.total += part.total;
    all.earliest.insert(all.earliest.end(), part.earliest.begin(), part.earliest.end());
    if (all.earliest.size() > 2 * limit) trim(all.earliest);
  }
  trim(all.earliest);
  Columns calls({"rank", "thread", "site", "start_s", "end_s"});
  for (const auto& [enter, number, id] : all.earliest) {
    const Rank& rank = trace.ranks[number];
    calls.add({number, rank.thread_of(CallId(id)), uint32_t{rank.calls[id].site}, seconds(enter),
               seconds(rank.calls[id].leave)});
  }
  return Object().add("total", all.total).add_object("calls", calls.object()).text();
}

}  // namespace rankscope::server
