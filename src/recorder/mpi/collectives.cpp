// Collectives: their root, and the bytes in the caller's send and receive buffers. Arguments that MPI
// ignores on a rank are never read, and MPI_IN_PLACE counts as if a separate buffer had been given.
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {
namespace {

struct Collective {
  Call& call;
  Communicator group = communicator_of(call.arguments);

  int root() const { return call.arguments.get<int>(Role::root); }
  bool is_root() const { return root() == (group.is_inter() ? mpi.root : group.rank); }
  /// Does this rank exchange data with the root? On an intercommunicator only the other group does.
  bool is_leaf() const { return !group.is_inter() || root() >= 0; }

  bool in_place(const Side& side) const { return call.arguments.get<Word>(side.buffer) == mpi.in_place; }

  /// The bytes to or from one peer.
  int64_t block(const Side& side, int peer) const {
    const Invocation& arguments = call.arguments;
    if (!arguments.has(side.counts)) return call.bytes(side);
    const void* types = arguments.has(side.types) ? arguments.get<void*>(side.types) : nullptr;
    if (arguments.get<void*>(side.counts) == nullptr || (types == nullptr && !arguments.has(side.type)))
      return 0;
    return bytes_of(arguments.element(side.counts, peer),
                    types != nullptr ? handle_at(types, peer) : handle_of(arguments, side.type));
  }

  int64_t blocks(const Side& side, int peers) const {
    if (!call.arguments.has(side.counts)) return call.bytes(side) * peers;
    int64_t total = 0;
    for (int peer = 0; peer < peers; ++peer) total += block(side, peer);
    return total;
  }

  /// This rank's one block on `side`, which lies within the other side's buffer if it is in place.
  int64_t own_block(const Side& side, const Side& other) const {
    return in_place(side) ? block(other, group.rank) : call.bytes(side);
  }

  int perform(OpKind kind, int64_t sent, int64_t received) const {
    // Persistent collectives may be started in any order, so each is matched apart from all others.
    const Function& function = call.arguments.function;
    Tuple tuple = call.tuple(
        kind, (function.traits & persistent) != 0 ? define_copy(0, group, function.name()) : group);
    if (call.arguments.has(Role::root)) tuple.peer = neutral_rank(root());
    tuple.bytes = sent;
    tuple.received = received;
    return call.perform(tuple);
  }
};

Collective among_neighbours(Call& call) {
  return {call, with_neighbours(handle_of(call.arguments, Role::comm), communicator_of(call.arguments))};
}

}  // namespace

int barrier(Call& call) { return Collective{call}.perform(OpKind::barrier, 0, 0); }

int broadcast(Call& call) {
  const Collective c{call};
  const int64_t bytes = c.is_root() || c.is_leaf() ? call.bytes(sending) : 0;
  return c.perform(OpKind::one_to_all, c.is_root() ? bytes : 0, c.is_root() ? 0 : bytes);
}

int scatter(Call& call) {
  const Collective c{call};
  return c.perform(OpKind::one_to_all, c.is_root() ? c.blocks(sending, c.group.peers()) : 0,
                   c.is_leaf() ? c.own_block(receiving, sending) : 0);
}

int gather(Call& call) {
  const Collective c{call};
  return c.perform(OpKind::all_to_one, c.is_leaf() ? c.own_block(sending, receiving) : 0,
                   c.is_root() ? c.blocks(receiving, c.group.peers()) : 0);
}

int reduce(Call& call) {
  const Collective c{call};
  const int64_t bytes = c.is_root() || c.is_leaf() ? call.bytes(sending) : 0;
  return c.perform(OpKind::all_to_one, c.is_leaf() ? bytes : 0, c.is_root() ? bytes : 0);
}

int allreduce(Call& call) {
  const int64_t bytes = call.bytes(sending);
  return Collective{call}.perform(OpKind::all_to_all, bytes, bytes);
}

int allgather(Call& call) {
  const Collective c{call};
  return c.perform(OpKind::all_to_all, c.own_block(sending, receiving), c.blocks(receiving, c.group.peers()));
}

int alltoall(Call& call) {
  const Collective c{call};
  const int64_t received = c.blocks(receiving, c.group.peers());
  return c.perform(OpKind::all_to_all, c.in_place(sending) ? received : c.blocks(sending, c.group.peers()),
                   received);
}

int reduce_scatter(Call& call) {
  const Collective c{call};
  return c.perform(OpKind::all_to_all, c.blocks(receiving, c.group.size), c.block(receiving, c.group.rank));
}

int scan(Call& call) {
  const int64_t bytes = call.bytes(sending);
  return Collective{call}.perform(OpKind::scan, bytes, bytes);
}

int neighbour_allgather(Call& call) {
  const Collective c = among_neighbours(call);
  return c.perform(OpKind::neighbourhood, call.bytes(sending), c.blocks(receiving, c.group.sources));
}

int neighbour_alltoall(Call& call) {
  const Collective c = among_neighbours(call);
  return c.perform(OpKind::neighbourhood, c.blocks(sending, c.group.destinations),
                   c.blocks(receiving, c.group.sources));
}

}  // namespace rankscope::recorder
