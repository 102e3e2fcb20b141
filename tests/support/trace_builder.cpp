#include "support/trace_builder.hpp"

#include <limits>

#include "trace/link/link.hpp"

namespace rankscope::test {

RankScript::RankScript(Trace& trace, Catalogue& catalogue, int rank)
    : catalogue_(catalogue), builder_(trace, trace.ranks[rank]) {
  builder_.begin_thread("");
}

RankScript& RankScript::at(const std::string& site, const std::string& caller) {
  const size_t colon = site.rfind(':');
  const auto line = static_cast<uint32_t>(std::stoul(site.substr(colon + 1)));
  location_ = catalogue_.location({.file = site.substr(0, colon), .line = line, .caller = caller});
  return *this;
}

RankScript& RankScript::thread(const std::string& name) {
  end_thread();
  builder_.begin_thread(name);
  return *this;
}

RankScript& RankScript::clock(uint32_t number) {
  builder_.rank().clock = number;
  return *this;
}

RankScript& RankScript::neighbours(CommId communicator, std::vector<int> sources) {
  auto& all = builder_.rank().neighbourhoods;
  all.push_back({communicator, std::move(sources)});
  std::ranges::sort(all, std::less(), &Neighbourhood::communicator);
  return *this;
}

RankScript& RankScript::ends(Ending ending, Moment last_seen) {
  builder_.rank().ending = ending;
  last_seen_ = last_seen;
  return *this;
}

RankScript& RankScript::enter(Moment time, const std::string& region) {
  builder_.enter(time.count(), site(region));
  return *this;
}

RankScript& RankScript::leave(Moment time) {
  if (time != never) builder_.leave(time.count());
  return *this;
}

RankScript& RankScript::call(Moment enter, Moment leave, const std::string& function) {
  return this->enter(enter, function).leave(leave);
}

RankScript& RankScript::operation(Moment enter, Moment leave, const std::string& function, OpKind kind,
                                  Message message) {
  post(builder_.enter(enter.count(), site(function)), kind, message);
  return this->leave(leave);
}

RankScript& RankScript::start(Moment time, const std::string& function, OpKind kind, Message message) {
  message.flags |= Envelope::nonblocking;
  return operation(time, time, function, kind, message);
}

RankScript& RankScript::send(Moment enter, Moment leave, Message message) {
  return operation(enter, leave, "MPI_Send", OpKind::send, message);
}

RankScript& RankScript::ssend(Moment enter, Moment leave, Message message) {
  message.flags |= Envelope::synchronous;
  return operation(enter, leave, "MPI_Ssend", OpKind::send, message);
}

RankScript& RankScript::recv(Moment enter, Moment leave, Message message) {
  return operation(enter, leave, "MPI_Recv", OpKind::receive, message);
}

RankScript& RankScript::probe(Moment enter, Moment leave, Message message) {
  return operation(enter, leave, "MPI_Probe", OpKind::probe, message);
}

RankScript& RankScript::sendrecv(Moment enter, Moment leave, Message out, Message in) {
  const CallId call = builder_.enter(enter.count(), site("MPI_Sendrecv"));
  post(call, OpKind::send, out);
  post(call, OpKind::receive, in);
  return this->leave(leave);
}

RankScript& RankScript::barrier(Moment enter, Moment leave, Message message) {
  message.bytes = 0;
  return operation(enter, leave, "MPI_Barrier", OpKind::barrier, message);
}

RankScript& RankScript::allreduce(Moment enter, Moment leave, Message message) {
  message.received = message.bytes;
  return operation(enter, leave, "MPI_Allreduce", OpKind::all_to_all, message);
}

RankScript& RankScript::bcast(Moment enter, Moment leave, Message message) {
  return operation(enter, leave, "MPI_Bcast", OpKind::one_to_all, message);
}

RankScript& RankScript::reduce(Moment enter, Moment leave, Message message) {
  return operation(enter, leave, "MPI_Reduce", OpKind::all_to_one, message);
}

RankScript& RankScript::scan(Moment enter, Moment leave, Message message) {
  return operation(enter, leave, "MPI_Scan", OpKind::scan, message);
}

RankScript& RankScript::complete(Moment enter, Moment leave, const std::string& function,
                                 const Requests& requests) {
  const CallId call = builder_.enter(enter.count(), site(function));
  for (const size_t request : requests) {
    if (leave == never)
      builder_.await(call, requests_.at(request));
    else
      builder_.complete(requests_.at(request), call);
  }
  return this->leave(leave);
}

RankScript& RankScript::wait(Moment enter, Moment leave, size_t request) {
  return complete(enter, leave, "MPI_Wait", {request});
}

RankScript& RankScript::waitall(Moment enter, Moment leave) {
  return complete(enter, leave, "MPI_Waitall", pending());
}

RankScript& RankScript::waitany(Moment enter, Moment leave, size_t request) {
  return complete(enter, leave, "MPI_Waitany", leave == never ? pending() : Requests{request});
}

RankScript& RankScript::flag(size_t request, uint16_t flag) {
  builder_.flag(requests_.at(request), flag);
  return *this;
}

RankScript& RankScript::polls(Moment begin, Moment end, FailedPolls polls) {
  const CallId run = fold(begin, end, "MPI_Test", polls);
  for (const size_t request : pending()) builder_.await(run, requests_[request]);
  return *this;
}

RankScript& RankScript::probe_polls(Moment begin, Moment end, FailedPolls polls, Message message) {
  message.flags |= Envelope::no_effect;
  post(fold(begin, end, "MPI_Iprobe", polls), OpKind::probe, message);
  return *this;
}

SiteId RankScript::site(const std::string& function) {
  return catalogue_.site(catalogue_.function(function), location_);
}

OpId RankScript::post(CallId call, OpKind kind, const Message& message) {
  Envelope envelope{.bytes = message.bytes,
                    .received = message.received,
                    .communicator = message.on,
                    .tag = message.tag,
                    .kind = kind,
                    .flags = message.flags};
  for (const int peer : {message.to, message.from, message.root})
    if (peer != format::no_peer) envelope.peer = peer;
  if (envelope.peer == format::any_source) envelope.flags |= Envelope::posted_any_source;
  if (envelope.tag == format::any_tag) envelope.flags |= Envelope::posted_any_tag;
  const OpId op = builder_.post(call, builder_.intern(envelope));
  if (envelope.is(Envelope::nonblocking)) requests_.push_back(op);
  return op;
}

CallId RankScript::fold(Moment begin, Moment end, const std::string& function, FailedPolls polls) {
  const RankBuilder::Polls row{site(function), polls.count, polls.busy.count()};
  return builder_.add_poll_run(begin.count(), end.count(), {&row, 1});
}

Requests RankScript::pending() {
  Requests open;
  for (size_t request = 0; request < requests_.size(); ++request) {
    const Op& op = builder_.rank().ops[requests_[request]];
    if (!op.done.exists() && !builder_.rank().envelope(op).is(Envelope::released)) open.push_back(request);
  }
  return open;
}

// When the rank is last seen may not be known yet, so `finish` stretches the open calls.
void RankScript::end_thread() { builder_.end_thread(std::numeric_limits<Time>::min()); }

void RankScript::finish(Time last_event) {
  builder_.finish();
  Rank& rank = builder_.rank();
  if (!last_seen_ && std::ranges::any_of(rank.calls, [](const Call& call) { return call.is(Call::open); }))
    ends(Ending::killed, Moment(last_event));
  if (last_seen_) rank.last_seen = std::max(rank.last_seen, last_seen_->count());
  if (rank.calls.empty()) rank.last_seen = 0;
  for (const Call& call : rank.calls)
    if (call.is(Call::open)) rank.calls.set_leave(call.id, rank.last_seen);
  if (rank.ending == Ending::missing) rank.threads.clear();
}

TraceBuilder::TraceBuilder(int ranks) : catalogue_(trace_, ranks) {
  for (int rank = 0; rank < ranks; ++rank) ranks_.emplace_back(trace_, catalogue_, rank);
}

CommId TraceBuilder::communicator(const std::vector<int>& members) {
  return catalogue_.add_communicator(
      {catalogue_.group(members), catalogue_.group(members), "MPI_Comm_split"});
}

CommId TraceBuilder::intercommunicator(const std::vector<int>& one, const std::vector<int>& other) {
  return catalogue_.add_communicator(
      {catalogue_.group(one), catalogue_.group(other), "MPI_Intercomm_create"});
}

Trace TraceBuilder::build() {
  Time last_event = 0;
  for (RankScript& script : ranks_) {
    script.end_thread();
    last_event =
        std::max({last_event, script.builder_.rank().last_seen, script.last_seen_.value_or(0ms).count()});
  }
  for (RankScript& script : ranks_) script.finish(last_event);
  trace_.complete =
      std::ranges::all_of(trace_.ranks, [](const Rank& rank) { return rank.ending == Ending::finished; });
  link_ranks(trace_);
  return std::move(trace_);
}

}  // namespace rankscope::test
