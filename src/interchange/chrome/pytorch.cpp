// Profile: gathers the records, and ties them to calls once those exist.
#include "interchange/chrome/pytorch.hpp"

#include <numeric>
#include <set>

#include "base/text.hpp"
#include "interchange/table/numbers.hpp"
#include "trace/model/devices.hpp"

namespace rankscope::chrome {
namespace {

/// Finds the group of each operation of one file.
class GroupFinder {
 public:
  GroupFinder(const Trace& trace, int rank, const Job& job, bool as_stated, ProcessGroups& groups)
      : trace_(trace), rank_(rank), job_(job), as_stated_(as_stated), groups_(groups) {}

  /// `name` is that of the kernel or of gloo's slice.
  void add(LibraryOp op, const Exchange& exchange, const std::string& library, std::string_view name) {
    const auto [entry, is_new] = known_.try_emplace({library, exchange.group});
    if (is_new) entry->second = find(library, exchange);
    const auto& [members, ops] = entry->second;
    op.envelope.bytes = exchange.bytes;
    op.envelope.received = exchange.received;
    if (exchange.action == "send" || exchange.action.starts_with("recv")) {
      op.envelope = {.bytes = std::max(exchange.bytes, exchange.received),
                     .kind = exchange.action == "send" ? OpKind::send : OpKind::receive};
      if (exchange.peer >= 0 && exchange.peer < std::ssize(members))
        op.envelope.peer = members[exchange.peer.value_or(0)];
      else if (members.size() == 2)
        op.envelope.peer = members[members[0] == rank_ ? 1 : 0];
    } else {
      op.operation = library_operation(exchange.action);
      if (!op.operation) op.operation = library_operation(name);
      if (op.operation == CollectiveOperation::allreduce) op.envelope.received = exchange.bytes;
    }
    if (ops != nullptr)
      ops->push_back(op);
    else
      groups_.add_stray(op);
  }

 private:
  struct Found {
    std::vector<int> members;
    std::vector<LibraryOp>* ops = nullptr;
  };

  std::vector<int> all_ranks() const {
    std::vector<int> all(job_.size.value_or(0));
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  /// Empty if they are not known.
  std::vector<int> members_of(const std::string& library, const Exchange& exchange) const {
    if (const auto named = job_.groups.find(exchange.group); named != job_.groups.end())
      return named->second.ranks;
    if (exchange.group_size && exchange.group_size == job_.size) return all_ranks();
    std::vector<int> listed;  // a long list is cut short with dots
    if (exchange.members.size() > 2)
      for (const std::string_view word :
           split(std::string_view(exchange.members).substr(1, exchange.members.size() - 2), ','))
        listed.push_back(number_in<int>(trimmed(word)).value_or(-1));
    if (!listed.empty() || !exchange.group.empty() || exchange.group_size) return listed;
    std::set<std::vector<int>> candidates;
    for (const auto& [name, group] : job_.groups)
      if (group.backends.find(library) != std::string::npos) candidates.insert(group.ranks);
    return candidates.empty() ? all_ranks() : candidates.size() == 1 ? *candidates.begin() : listed;
  }

  Found find(const std::string& library, const Exchange& exchange) {
    std::vector<int> members = members_of(library, exchange);
    if (std::ranges::count(members, job_.rank) != 1 || std::ranges::min(members) < 0 ||
        std::set(members.begin(), members.end()).size() < members.size())
      return {};
    for (int& member : members)
      member = member == job_.rank                               ? rank_
               : as_stated_ && member < std::ssize(trace_.ranks) ? member
                                                                 : outside_job;
    const bool is_assumed = exchange.group.empty() && job_.groups.size() != 1;
    return {members, &groups_.ops_of({library, exchange.group, members, is_assumed})};
  }

  const Trace& trace_;
  int rank_;
  const Job& job_;
  bool as_stated_;
  ProcessGroups& groups_;
  std::map<std::pair<std::string, std::string>, Found> known_;
};

void note_hidden_gloo_waits(Trace& trace, int rank) {
  constexpr const char* kind = "gloo_launches";
  if (!trace.lacks(kind))
    trace.unseen.push_back(
        {kind,
         {},
         "the calls that start gloo's operations, so the program's waits for those are not found",
         true,
         true});
  std::vector<int>& ranks = std::ranges::find(trace.unseen, kind, &Unseen::kind)->ranks;
  if (const auto place = std::ranges::lower_bound(ranks, rank); place == ranks.end() || *place != rank)
    ranks.insert(place, rank);
}

int64_t correlation_of(const Event& event, std::string_view name = "correlation") {
  return number_in<int64_t>(event.argument(name)).value_or(-1);
}

}  // namespace

void Profile::add_slice(const Event& event, Sort sort, Draft& draft, Track& track, Call slice) {
  if (sort == Sort::backward && std::ranges::count(backward_, &track) == 0) backward_.push_back(&track);
  if (sort == Sort::plain || sort == Sort::backward) return track.slices.push_back(slice);
  const uint32_t mark = draft.add_marked(track, slice);
  const auto exchange = [&] {
    Exchange one(event);
    one.mark = mark;
    return one;
  };
  switch (sort) {
    case Sort::step:
      stepping_ = &track;
      steps_.emplace_back(mark, number_in<int64_t>(event.name.substr(event.name.find('#') + 1)).value_or(0));
      return;
    case Sort::runtime_call:
      return calls_.push_back({correlation_of(event), mark});
    case Sort::nccl_kernel:
      nccl_kernels_.emplace_back(exchange(), correlation_of(event));
      [[fallthrough]];
    case Sort::stream_work:
      return work_.push_back({correlation_of(event), mark});
    case Sort::nccl_note:
      if (event.name.starts_with("nccl:")) nccl_times_.push_back(slice.enter);
      return nccl_notes_.push_back(exchange());
    case Sort::gloo_launch:
      gloo_launches_.push_back({exchange(), &track, {slice.enter, slice.leave}});
      gloo_launches_.back().exchange.action = event.name;
      return;
    default:
      return gloo_work_.push_back({exchange(), &track, {slice.enter, slice.leave}});
  }
}

void Profile::add_synchronisation(const Event& event, const Track* stream, const Track* awaited) {
  const int64_t call = correlation_of(event),
                recorded = correlation_of(event, "wait_on_cuda_event_record_corr_id");
  if (event.name == "Stream Sync") synchronisations_.push_back({call, -1, nullptr, stream});
  if (event.name == "Event Sync") synchronisations_.push_back({call, recorded, nullptr, awaited});
  if (event.name == "Stream Wait Event") synchronisations_.push_back({call, recorded, stream, awaited});
}

CallId Profile::call_with(const Draft& draft, int64_t correlation) const {
  const auto found = std::ranges::lower_bound(calls_, correlation, {}, &Correlated::correlation);
  return correlation >= 0 && found != calls_.end() && found->correlation == correlation
             ? draft.placed(found->mark)
             : CallId();
}

void Profile::tie_streams(Draft& draft, int rank) {
  if (!std::ranges::is_sorted(calls_, {}, &Correlated::correlation))
    std::ranges::stable_sort(calls_, {}, &Correlated::correlation);
  for (const auto& [correlation, mark] : work_)
    if (const Flow flow{call_with(draft, correlation), rank, draft.placed(mark)};
        flow.from.exists() && flow.to.exists())
      draft.trace.ranks[rank].flows.push_back(flow);
  const auto has_thread = [](const Track* track) {
    return track != nullptr && track->first_thread < track->end_thread;
  };
  for (const auto& [call, recorded, waiter, awaited] : synchronisations_) {
    if (!has_thread(awaited) || (waiter != nullptr && !has_thread(waiter))) continue;
    DeviceWait wait{call_with(draft, call), static_cast<uint32_t>(awaited->first_thread),
                    call_with(draft, recorded)};
    if (waiter != nullptr) wait.stream = waiter->first_thread;
    if (wait.call.exists()) draft.device_waits[rank].push_back(wait);
  }
}

void Profile::tie(Draft& draft, int rank, const Job& job, bool as_stated, ProcessGroups& groups) {
  tie_streams(draft, rank);
  Rank& own = draft.trace.ranks[rank];
  std::map<Time, int64_t> steps;
  for (const auto& [mark, number] : steps_)
    if (const CallId call = draft.placed(mark); call.exists()) steps[own.calls[call].enter] = number;
  const auto step_of = [&](CallId call) {
    const auto next = steps.upper_bound(own.calls[call].enter);
    return next == steps.begin() ? -1 : std::prev(next)->second;
  };
  GroupFinder finder(draft.trace, rank, job, as_stated, groups);

  const auto call_of = [&](const Exchange& note) -> uint32_t { return draft.placed(note.mark); };
  std::ranges::sort(nccl_notes_, {}, call_of);
  for (auto& [exchange, correlation] : nccl_kernels_) {
    const CallId kernel = draft.placed(exchange.mark), launch = call_with(draft, correlation);
    if (!kernel.exists()) continue;
    auto note = std::ranges::upper_bound(nccl_notes_, uint32_t{launch}, {}, call_of);
    for (int left = 3; left > 0 && launch.exists() && note != nccl_notes_.begin(); --left)
      if (const Call around = own.calls[call_of(*--note)];
          around.enter <= own.calls[launch].enter && around.leave >= own.calls[launch].leave)
        exchange.complete_from(*note);
    finder.add({rank, kernel, kernel, kernel, step_of(launch.exists() ? launch : kernel)}, exchange, "nccl",
               draft.function_of(rank, kernel).name);
  }

  if (!gloo_ops_.empty() && gloo_launches_.empty()) note_hidden_gloo_waits(draft.trace, rank);
  for (const auto& [exchange, launch, wait] : gloo_ops_) {
    const CallId work = draft.placed(exchange.mark), post = launch ? draft.placed(*launch) : work;
    if (!work.exists() || !post.exists()) continue;
    if (launch) own.flows.push_back({post, rank, work});
    finder.add({rank, post,
                wait     ? draft.placed(*wait)
                : launch ? CallId()
                         : work,
                work, step_of(post)},
               exchange, "gloo", "");
  }
}

}  // namespace rankscope::chrome
