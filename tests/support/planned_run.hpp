// Runs a plan of what each rank sends and receives at random speeds, and notes what became of each message
// apart from the trace. For properties, since it draws with `pick`.
#pragma once

#include <map>
#include <set>

#include "features/patterns/search.hpp"
#include "support/trace_builder.hpp"

namespace rankscope::test {

enum class Form : uint8_t { blocking, nonblocking, sendrecv };

/// Sends and then receives; as MPI_Sendrecv, the nth of each go together. Peers may be `null_process`.
struct Exchange {
  std::vector<int> to, from;
  Form form = Form::blocking;
  int line = 1;
  int tag = 0;
  int64_t bytes = 64;
  CommId on{0};
  int label = -1;  ///< the test's own name for the messages sent
};

/// A step counts a rank's sends and receives.
struct Sent {
  int source = 0, destination = 0, tag = 0, line = 0, label = 0;
  OpId op;
  int send_step = 0, receive_step = 0;
};

/// Sets of indexes of `PlannedRun::sent`.
using MessageSets = std::set<std::set<size_t>>;

class PlannedRun {
 public:
  explicit PlannedRun(int ranks) : builder_(ranks), ranks_(ranks) {}

  CommId communicator(const std::vector<int>& members) { return builder_.communicator(members); }
  void add(int rank, const Exchange& exchange);
  /// May be called once. Sends never block.
  Trace run();

  /// The messages of each label but -1.
  MessageSets labelled() const;
  /// The messages of each whole instance.
  MessageSets found(const patterns::EventGraph& graph, const patterns::Matches& matches) const;

  std::vector<Sent> sent;

 private:
  struct Process {
    std::deque<Exchange> plan;
    bool has_sent = false;  ///< the messages of the plan's first exchange
    Moment now{};
    size_t ops = 0;
    int steps = 0;
  };
  using Mailbox = std::deque<std::pair<size_t, Moment>>;

  Mailbox& mailbox(int source, int destination, const Exchange& exchange);
  void send(int rank, const Exchange& exchange);
  bool receive(int rank, const Exchange& exchange);
  void record(int rank, const Exchange& exchange, Moment enter);

  TraceBuilder builder_;
  std::vector<Process> ranks_;
  std::map<std::tuple<int, int, int, uint32_t>, Mailbox> mailboxes_;
};

}  // namespace rankscope::test
