#include "interchange/chrome/links.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::chrome {
namespace {

int64_t bytes_in(std::string_view text) {
  return std::clamp<int64_t>(number_in<int64_t>(text).value_or(0), 0, int64_t{1} << 48);
}

}  // namespace

uint32_t Links::flow_number(std::string key) {
  const auto [entry, is_new] = flows_.try_emplace(std::move(key), flow_count_);
  flow_count_ += is_new ? 1 : 0;
  return entry->second;
}

CommId Links::communicator(std::string_view name) {
  if (name.empty()) return CommId(0);
  const auto [entry, is_new] = communicators_.try_emplace(std::string(name));
  if (is_new) entry->second = draft_.catalogue.add_communicator({});
  return entry->second;
}

void Links::add_flow(const Event& event, const Track& track, Time time) {
  const std::string key =
      fmt::format("{}\n{}\n{}", event.category, event.id, event.id_is_local ? event.pid : "");
  Point point{&track, time, flow_number(key), event.phase[0],
              event.phase == "f" && event.binding_point != "e"};
  if (event.category == message_category) {
    point.message = messages_.size();
    messages_.push_back({{.bytes = bytes_in(event.argument("bytes")),
                          .communicator = communicator(event.argument("communicator")),
                          .tag = std::max(0, number_in<int32_t>(event.argument("tag")).value_or(0))},
                         time_in(event.argument("call"), 1000),
                         time_in(event.argument(event.phase == "s" ? "completed_by" : "posted_by"), 1000),
                         !event.argument("never_completed").empty()});
  }
  const auto began = event.category == wait_category ? time_in(event.argument("call"), 1000) : std::nullopt;
  for (size_t kind = 0; began && kind < wait_kind_count; ++kind)
    if (event.argument("kind") == name_of(static_cast<WaitKind>(kind)))
      point.wait = {*began, static_cast<WaitKind>(kind)};
  points_.push_back(point);
}

void Links::add_slice(const Event& event, const Track& track, Time time) {
  if (!event.bind_id.empty() && !(event.flow_in.empty() && event.flow_out.empty())) {
    const char phase = event.flow_in.empty() ? 's' : event.flow_out.empty() ? 'f' : 't';
    points_.push_back({&track, time, flow_number(std::string(event.bind_id)), phase});
  }
  if (event.argument("operation") != "collective") return;
  collectives_.push_back({&track,
                          time,
                          {.bytes = bytes_in(event.argument("bytes")),
                           .received = bytes_in(event.argument("received")),
                           .communicator = communicator(event.argument("communicator")),
                           .peer = number_in<int32_t>(event.argument("root")).value_or(format::no_peer)}});
}

void Links::add_communicator(const Event& event) {
  if (const CommId id = communicator(event.argument("id")); id != 0) members_[id] = event.argument("ranks");
}

void Links::end_file(Time shift) {
  for (Point& point : std::span(points_).subspan(file_start_)) point.time += shift;
  file_start_ = points_.size();
  flows_.clear();
}

void Links::define_communicators() {
  Trace& trace = draft_.trace;
  for (const auto& [name, id] : communicators_) {
    if (id == 0) continue;
    std::vector<int> members;
    std::set<int> seen;
    for (const std::string_view word : split(members_[id], ','))
      if (const int rank = number_in<int>(word).value_or(-1); rank >= 0 && seen.insert(rank).second)
        members.push_back(rank < std::ssize(trace.ranks) ? rank : outside_job);
    trace.communicators[id].group = trace.communicators[id].other_group =
        members.empty() ? trace.communicators[0].group : draft_.catalogue.group(members);
  }
}

CallId Links::call_of(const Point& point) const {
  if (!point.binds_to_next) return draft_.call_at(*point.track, point.time, CallEnd::enter);
  const Rank& rank = draft_.trace.ranks[point.track->rank];
  const auto calls = rank.calls_of(rank.threads[point.track->first_thread]);
  const auto next = std::ranges::lower_bound(calls, point.time, {}, &Call::enter);
  return next == calls.end() ? CallId() : next->id;
}

bool Links::tie_message(const Point& from, const Point& to) {
  const auto mpi_call = [&](const Point& point, Time time) {
    return draft_.call_at(*point.track, time, CallEnd::enter, is_mpi);
  };
  const Message& start = messages_[from.message];
  const Message& end = messages_[to.message];
  MessageEnd send{from.track->rank, mpi_call(from, start.call.value_or(from.time))};
  MessageEnd receive{.rank = to.track->rank, .done = mpi_call(to, end.call.value_or(to.time))};
  if (!send.post.exists() || !receive.done.exists()) return false;
  if (!start.never_completed) send.done = start.other_call ? mpi_call(from, *start.other_call) : send.post;
  if (send.done < send.post) send.done = {};
  if (end.other_call) receive.post = mpi_call(to, *end.other_call);
  if (receive.post > receive.done) receive.post = receive.done;
  draft_.add_message(send, receive, start.envelope);
  return true;
}

bool Links::tie_wait(const Point& from, const Point& to) {
  Rank& rank = draft_.trace.ranks[to.track->rank];
  // A release takes no time, and so may begin together with a wait.
  const auto call_from = [&](const Point& point, Time time, bool waits) {
    for (const Call& call : std::ranges::equal_range(rank.calls_of(rank.threads[point.track->first_thread]),
                                                     time, {}, &Call::enter))
      if (const Construct construct = draft_.trace.construct_of(call);
          is_runtime(construct) && (!waits || construct != Construct::release))
        return call.id;
    return CallId();
  };
  if (!to.wait || from.track->rank != to.track->rank || from.track == to.track) return false;
  const Dependency wait{call_from(to, to.wait->first, true),
                        to.wait->second,
                        {to.track->rank, call_from(from, from.time, false)}};
  if (!wait.call.exists() || !wait.release.call.exists()) return false;
  rank.dependencies.push_back(wait);
  return true;
}

void Links::tie(const Point& from, const Point& to) {
  if (tie_wait(from, to)) return;
  if (from.message != UINT32_MAX && to.message != UINT32_MAX && tie_message(from, to)) return;
  const Flow flow{call_of(from), to.track->rank, call_of(to)};
  if (flow.from.exists() && flow.to.exists())
    draft_.trace.ranks[from.track->rank].flows.push_back(flow);
  else
    draft_.skipped.add("flows that touch no slice");
}

void Links::tie_to_calls() {
  define_communicators();
  // An id may be used again once its flow has ended. Of two points at one time, the start comes first.
  std::ranges::stable_sort(points_, {}, [](const Point& point) {
    return std::tuple(point.flow, point.time, point.phase != 's', point.phase == 'f');
  });
  const auto continues = [&](size_t at) {
    return at > 0 && at < points_.size() && points_[at].flow == points_[at - 1].flow &&
           points_[at].phase != 's' && points_[at - 1].phase != 'f';
  };
  for (size_t at = 0; at < points_.size(); ++at) {
    if (continues(at))
      tie(points_[at - 1], points_[at]);
    else if (!continues(at + 1))
      draft_.skipped.add("flows with only one end");
  }
  for (Rank& rank : draft_.trace.ranks)
    std::ranges::stable_sort(rank.dependencies, std::less(), &Dependency::call);
  for (Collective& collective : collectives_) {
    const CallId call = draft_.call_at(*collective.track, collective.time, CallEnd::enter,
                                       collective.track->is_device ? Draft::Filter() : is_mpi);
    int32_t& root = collective.envelope.peer;
    if (root < 0 || root >= std::ssize(draft_.trace.ranks)) root = format::no_peer;
    if (call.exists()) draft_.add_collective(collective.track->rank, call, collective.envelope);
  }
}

}  // namespace rankscope::chrome
