// Builds a trace from a few lines of test, and links it as any reader would.
//
//   auto trace = TraceBuilder(2);
//   trace.rank(0).at("halo.c:88").recv(0ms, 31ms, {.from = 1});
//   trace.rank(1).enter(0ms, "solve").leave(30ms).send(30ms, {.to = 0});
//
// Give each thread's calls in order of time. Linking moves the earliest call to time zero.
#pragma once

#include <chrono>
#include <deque>

#include "trace/model/catalogue.hpp"
#include "trace/model/rank_builder.hpp"

namespace rankscope::test {

using namespace std::chrono_literals;
using Moment = std::chrono::nanoseconds;

/// As the end of a call: it is still open when the rank is last seen.
constexpr Moment never = Moment::max();

/// An operation's arguments. Ranks are world ranks. For a receive they describe the message that came; a
/// wildcard that got none has `.from = format::any_source` or `.tag = format::any_tag`.
struct Message {
  int to = format::no_peer;
  int from = format::no_peer;
  int root = format::no_peer;
  int tag = 0;
  int64_t bytes = 8;
  int64_t received = 0;
  CommId on{0};
  uint16_t flags = 0;  ///< of `Envelope`, such as `posted_any_source`
};

/// A rank's non-blocking operations are numbered from 0 as they are posted.
using Requests = std::vector<size_t>;

struct FailedPolls {
  uint64_t count = 1;
  Moment busy{};
};

class RankScript {
 public:
  RankScript(Trace& trace, Catalogue& catalogue, int rank);

  /// The source line, as FILE:LINE, of the calls that follow.
  RankScript& at(const std::string& site, const std::string& caller = "");
  /// The calls that follow are those of a new thread.
  RankScript& thread(const std::string& name = "");
  RankScript& clock(uint32_t number);
  RankScript& neighbours(CommId communicator, std::vector<int> sources);
  /// Without this, a rank with an open call is `killed` at the trace's last event.
  RankScript& ends(Ending ending, Moment last_seen);

  RankScript& enter(Moment time, const std::string& region);
  RankScript& leave(Moment time);
  RankScript& call(Moment enter, Moment leave, const std::string& function);
  RankScript& init(Moment leave = 0ms) { return call(0ms, leave, "MPI_Init"); }
  RankScript& finalize(Moment time) { return call(time, time, "MPI_Finalize"); }

  /// Any call with one operation.
  RankScript& operation(Moment enter, Moment leave, const std::string& function, OpKind kind,
                        Message message);
  /// Any non-blocking call; it takes no time.
  RankScript& start(Moment time, const std::string& function, OpKind kind, Message message = {});

  RankScript& send(Moment time, Message message) { return send(time, time, message); }
  RankScript& send(Moment enter, Moment leave, Message message);
  RankScript& ssend(Moment enter, Moment leave, Message message);
  RankScript& recv(Moment enter, Moment leave, Message message);
  RankScript& probe(Moment enter, Moment leave, Message message);
  RankScript& sendrecv(Moment enter, Moment leave, Message out, Message in);
  RankScript& isend(Moment time, Message message) { return start(time, "MPI_Isend", OpKind::send, message); }
  RankScript& irecv(Moment time, Message message) {
    return start(time, "MPI_Irecv", OpKind::receive, message);
  }

  RankScript& barrier(Moment enter, Moment leave, Message message = {});
  RankScript& allreduce(Moment enter, Moment leave, Message message = {});
  RankScript& bcast(Moment enter, Moment leave, Message message);
  RankScript& reduce(Moment enter, Moment leave, Message message);
  RankScript& scan(Moment enter, Moment leave, Message message = {});

  /// Completes those requests, or awaits them if it never returns.
  RankScript& complete(Moment enter, Moment leave, const std::string& function, const Requests& requests);
  RankScript& wait(Moment enter, Moment leave, size_t request);
  /// On all pending requests.
  RankScript& waitall(Moment enter, Moment leave);
  /// Completes `request`. If it never returns, it awaits all pending requests.
  RankScript& waitany(Moment enter, Moment leave, size_t request = 0);
  /// Adds a flag of `Envelope` to a request: `no_effect` if it is cancelled, `released` if it is freed.
  RankScript& flag(size_t request, uint16_t flag);

  /// A folded run of MPI_Test on the pending requests.
  RankScript& polls(Moment begin, Moment end, FailedPolls polls);
  /// A folded run of MPI_Iprobe.
  RankScript& probe_polls(Moment begin, Moment end, FailedPolls polls, Message message);

 private:
  friend class TraceBuilder;

  SiteId site(const std::string& function);
  OpId post(CallId call, OpKind kind, const Message& message);
  CallId fold(Moment begin, Moment end, const std::string& function, FailedPolls polls);
  Requests pending();
  void end_thread();
  void finish(Time last_event);

  Catalogue& catalogue_;
  RankBuilder builder_;
  LocationId location_{0};
  std::vector<OpId> requests_;
  std::optional<Moment> last_seen_;
};

class TraceBuilder {
 public:
  explicit TraceBuilder(int ranks);
  TraceBuilder(const TraceBuilder&) = delete;
  TraceBuilder& operator=(const TraceBuilder&) = delete;

  RankScript& rank(int number) { return ranks_.at(number); }
  CommId communicator(const std::vector<int>& members);
  CommId intercommunicator(const std::vector<int>& one, const std::vector<int>& other);

  /// May be called once.
  Trace build();

 private:
  Trace trace_{.format = "rankscope"};
  Catalogue catalogue_;
  std::deque<RankScript> ranks_;
};

}  // namespace rankscope::test
