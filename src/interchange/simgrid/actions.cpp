#include "interchange/simgrid/actions.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "engine/replay/collectives.hpp"

namespace rankscope::simgrid {
namespace {

using simulation::Operation;

/// One end of a message. Its tag is the number of the sender's operation, which keeps the recorded matching
/// whatever the communicators and wildcards were.
struct Transfer {
  bool sends = false;
  int peer = 0;
  uint32_t tag = 0;
  int64_t bytes = 0;
};

/// SimGrid counts in an int, and takes a receive of no bytes for a blocking probe.
int64_t replayable_size(int64_t bytes) { return std::clamp<int64_t>(bytes, 1, INT32_MAX); }

/// SimGrid's own action for a collective of all ranks, or "" if it has none.
std::string own_action(Operation operation, const Collective& collective, int root, int64_t ranks) {
  const int64_t sent = replayable_size(collective.sent);
  switch (operation) {
    case Operation::barrier:
      return "barrier";
    case Operation::broadcast:
      return fmt::format("bcast {} {}", sent, root);
    case Operation::reduce:
      return fmt::format("reduce {} 0 {}", sent, root);
    case Operation::allreduce:
      return fmt::format("allreduce {} 0", sent);
    case Operation::gather:
      return fmt::format("gather {0} {0} {1}", sent, root);
    case Operation::scatter:
      return fmt::format("scatter {0} {0} {1}", replayable_size(collective.received), root);
    case Operation::allgather:
      return fmt::format("allgather {0} {0}", sent);
    case Operation::alltoall:
      return fmt::format("alltoall {0} {0}", replayable_size(collective.sent / ranks));
    default:
      return "";
  }
}

class ActionWriter {
 public:
  ActionWriter(const Part& part, int rank, Losses& losses)
      : part_(part), trace_(part.trace), number_(rank), rank_(trace_.ranks[rank]), losses_(losses) {}

  std::string write() {
    line("init");
    if (!rank_.threads.empty()) write_calls();
    if (!pending_.empty()) line("waitall");
    line("finalize");
    return std::move(text_);
  }

 private:
  void line(std::string_view action) {
    if (computed_ > 0) text_ += fmt::format("{} compute {}\n", self(), std::exchange(computed_, 0));
    text_ += fmt::format("{} {}\n", self(), action);
  }

  int self() const { return part_.number_of(number_); }
  Time selected(Interval interval) const { return part_.selection.overlap(number_, interval); }

  void write_calls() {
    const Thread& main = rank_.threads.front();
    if (main.end_op < rank_.ops.size())
      losses_.left_out.add("ranks' operations on threads other than the main one");
    const auto init = find_lifetime_call(trace_, rank_, FunctionClass::init);
    const auto finalize = find_lifetime_call(trace_, rank_, FunctionClass::finalize);
    Time now = init ? init->leave : 0;
    // SimGrid starts all ranks at once.
    if (init) computed_ += selected({part_.start, now});
    for (const Call& call : rank_.calls_of(main)) {
      if (finalize && call.id == finalize->id) break;
      if (trace_.is_mpi_call(call) && !call.is(Call::within_mpi) && call.enter >= now) {
        computed_ += selected({now, call.enter});
        account_for(call);
        now = call.leave;
      }
      const auto ops = rank_.ops_posted_by(call.id);
      // The two messages of one call go at once, and its collectives in turn.
      for (const Op& op : ops)
        post(op, op.done == op.post && (ops.size() == 1 || is_collective(rank_.envelope(op).kind)));
      complete(call.id);
    }
    computed_ += selected({now, finalize ? finalize->enter : rank_.last_seen});
  }

  /// The time within an MPI call that is no communication.
  void account_for(const Call& call) {
    const Time time = selected({call.enter, call.leave});
    const FunctionClass kind = trace_.function_of(call.site).kind;
    computed_ += kind == FunctionClass::local ? time : time - rank_.busy_part(call, time);
    if (kind == FunctionClass::io && time > 0) line(fmt::format("sleep {:.9f}", seconds(time)));
  }

  void post(const Op& op, bool blocks) {
    const OpRef own{number_, op.id};
    const Envelope& envelope = rank_.envelope(op);
    if (!part_.has(own) || envelope.is(Envelope::no_effect)) return;
    if (envelope.is_message())
      post_message(own, blocks);
    else if (is_collective(envelope.kind))
      post_collective(op, blocks);
    else if (envelope.kind == OpKind::remote_access)
      losses_.left_out.add("one-sided accesses");
  }

  void post_message(OpRef own, bool blocks) {
    const Op& op = trace_.op(own);
    const Envelope& envelope = rank_.envelope(op);
    const OpRef partner = Trace::partner(rank_, op);
    if (!part_.has(partner)) return losses_.left_out.add("sends and receives whose partner is not written");
    const bool sends = envelope.kind == OpKind::send;
    if (partner.rank == number_) return losses_.left_out.add("sends and receives of a rank to itself");
    const OpRef send = sends ? own : partner;
    const Transfer transfer{sends, partner.rank, send.op,
                            trace_.ranks[send.rank].envelope(trace_.op(send)).bytes};
    if (envelope.is(Envelope::synchronous)) losses_.changed.add("synchronous sends, as standard ones");
    if (transfer.bytes > INT32_MAX) losses_.changed.add("sends and receives of over 2 GiB, as 2 GiB");
    if (envelope.is(Envelope::buffered))
      start(transfer, CallId());
    else if (blocks)
      line(action(transfer));
    else
      start(transfer, op.done);
  }

  void post_collective(const Op& op, bool blocks) {
    const Envelope& envelope = rank_.envelope(op);
    const std::string& function = trace_.function_of(rank_.calls[op.post].site).name;
    const Operation operation = simulation::operation_of(function);
    if (operation == Operation::local && envelope.kind != OpKind::other_collective)
      return losses_.left_out.add("persistent or unknown collectives");
    if (operation == Operation::local || !op.link.exists()) return;
    if (operation == Operation::neighbourhood) return losses_.left_out.add("neighbourhood collectives");
    const CollectiveSequence& sequence = part_.sequences[envelope.communicator];
    const size_t instance = rank_.collectives[op.link].instance;
    const auto& instances = part_.collectives[envelope.communicator];
    if (instance >= instances.size() || !instances[instance].is_kept)
      return losses_.left_out.add("collectives of which a member is not written");
    const Collective& collective = instances[instance];
    if (const NamedCollective* named = collective_named(function); named != nullptr && named->counts_per_peer)
      losses_.changed.add("collectives with a count for each rank, with equal counts");
    const auto ranks = std::ssize(part_.selection.ranks());
    if (blocks && std::ssize(sequence.members) == ranks) {
      const int root = part_.number_of(sequence.members[collective.root].rank);
      if (const auto own = own_action(operation, collective, root, ranks); !own.empty()) return line(own);
    }
    losses_.changed.add(blocks ? "collectives that SimGrid has no action for, as point-to-point messages"
                               : "non-blocking collectives, as messages that all start at once");
    post_rounds(op, sequence, instance,
                {operation, static_cast<int>(sequence.members.size()), collective.root, collective.sent,
                 collective.received});
  }

  void post_rounds(const Op& op, const CollectiveSequence& sequence, size_t instance,
                   const simulation::Schedule& schedule) {
    const auto& members = sequence.members;
    const auto own = static_cast<int>(std::ranges::find(members, number_, &CollectiveSequence::Member::rank) -
                                      members.begin());
    if (own == std::ssize(members)) return;
    for (int index = 0; index < schedule.rounds(); ++index) {
      const auto transfer = [&](int sender, int peer) {
        const simulation::Round sent = schedule.round(sender, index);
        return Transfer{sender == own, members[peer].rank, sequence.at(sender, instance).op,
                        std::llround(sent.bytes * sent.messages)};
      };
      const simulation::Round round = schedule.round(own, index);
      if (round.from >= 0) start(transfer(round.from, round.from), op.done);
      if (round.to >= 0) start(transfer(own, round.to), op.done);
      if (op.done == op.post) complete(op.done);
    }
  }

  std::string action(const Transfer& transfer) const {
    return fmt::format("{} {} {} {}", transfer.sends ? "send" : "recv", part_.number_of(transfer.peer),
                       transfer.tag & INT32_MAX, replayable_size(transfer.bytes));
  }

  void start(const Transfer& transfer, CallId done) {
    line("i" + action(transfer));
    pending_.emplace(done, transfer);
  }

  void complete(CallId call) {
    const auto [first, last] = pending_.equal_range(call);
    if (first == last) return;
    if (first == pending_.begin() && last == pending_.end()) {
      line("waitall");
    } else {
      for (const auto& [done, transfer] : std::ranges::subrange(first, last)) {
        const int peer = part_.number_of(transfer.peer);
        line(fmt::format("wait {} {} {}", transfer.sends ? self() : peer, transfer.sends ? peer : self(),
                         transfer.tag & INT32_MAX));
      }
    }
    pending_.erase(first, last);
  }

  const Part& part_;
  const Trace& trace_;
  int number_;
  const Rank& rank_;
  Losses& losses_;
  std::string text_;
  Time computed_ = 0;                          ///< since the last line
  std::multimap<uint32_t, Transfer> pending_;  ///< by the call that completes them
};

}  // namespace

Part::Part(const Trace& whole, const Selection& chosen)
    : trace(whole),
      selection(chosen),
      sequences(collective_sequences(whole)),
      numbers_(whole.ranks.size(), -1) {
  int next = 0;
  for (const int rank : selection.ranks()) numbers_[rank] = next++;
  for (const int rank : selection.ranks())
    if (const auto init = find_lifetime_call(trace, trace.ranks[rank], FunctionClass::init))
      start = std::min(start, init->leave);
  for (const CollectiveSequence& sequence : sequences) {
    auto& instances = collectives.emplace_back();
    for (size_t instance = 0; instance < sequence.length; ++instance)
      instances.push_back(agree(sequence, instance));
  }
}

bool Part::has(OpRef op) const {
  return op.exists() && numbers_[op.rank] >= 0 && op.op < trace.ranks[op.rank].threads.front().end_op &&
         selection.contains(op.rank, trace.posting_call(op).enter);
}

Collective Part::agree(const CollectiveSequence& sequence, size_t instance) const {
  const auto function_of = [&](OpRef op) { return trace.sites[trace.posting_call(op).site].function; };
  Collective collective;
  for (size_t member = 0; member < sequence.members.size(); ++member) {
    const OpRef op = sequence.at(member, instance);
    if (!has(op) || function_of(op) != function_of(sequence.at(0, instance))) return {.is_kept = false};
    const Envelope& envelope = trace.ranks[op.rank].envelope(trace.op(op));
    if (envelope.is(Envelope::no_effect)) return {.is_kept = false};
    if (envelope.peer == op.rank) collective.root = static_cast<int>(member);
    collective.sent = std::max(collective.sent, envelope.bytes);
    collective.received = std::max(collective.received, envelope.received);
  }
  return collective;
}

std::string actions_of(const Part& part, int rank, Losses& losses) {
  return ActionWriter(part, rank, losses).write();
}

}  // namespace rankscope::simgrid
