#include "recorder/mpi/communicators.hpp"

#include <numeric>

#include "recorder/core/definitions.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

using format::Members;

Mutex mutex;
WordMap<Communicator> by_handle;
Communicator world;
std::atomic<int64_t> last_number = format::world_communicator;

void remember(uint64_t key, const Communicator& about) {
  const Lock lock(mutex, mpi.threaded);
  if (key == mpi.world)
    world = about;
  else if (key != 0)
    by_handle.set(key, about);
}

Define& describe(Define&& record, int64_t number, const Birth& birth, Members members) {
  return record.number(number)
      .number(birth.parent)
      .signed_number(birth.tag)
      .text(birth.function)
      .number(static_cast<uint64_t>(members));
}

/// A list of ranks that frees itself. It is empty when memory is short.
class Ranks {
 public:
  explicit Ranks(int count) : size_(room_.reserve(count) != nullptr ? count : 0) {}
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks() { room_.release(); }

  int* data() const { return room_.data(); }
  int size() const { return size_; }
  std::span<int> values() const { return {data(), static_cast<size_t>(size_)}; }

 private:
  Room<int> room_;
  int size_;
};

int size_of(Handle group) {
  int size = 0;
  mpi.Group_size(group, &size);
  return size;
}

/// Calls `use(member, rank)` for those of the first `count` of `group` that are also in `other`.
template <class Use>
void for_each_in_both(Handle group, int count, Handle other, const Use& use) {
  const Ranks members(count);
  const Ranks ranks(members.size());
  if (ranks.size() == 0) return;
  std::iota(members.values().begin(), members.values().end(), 0);
  std::ranges::fill(ranks.values(), format::mpi_undefined);
  mpi.Group_translate_ranks(group, ranks.size(), members.data(), other, ranks.data());
  for (int member = 0; member < ranks.size(); ++member)
    if (ranks.values()[member] >= 0) use(member, ranks.values()[member]);
}

/// Fills in world ranks, and frees the group. For other jobs' processes, see `first_inherited_member`.
void translate(Handle group, Handle source, Ranks& in_world) {
  const std::span<int> values = in_world.values();
  std::ranges::fill(values, -1);
  if (!values.empty())
    for_each_in_both(group, in_world.size(), mpi.world_group,
                     [&](int member, int rank) { values[member] = rank; });
  if (source != 0 && std::ranges::count(values, -1) > 0) {
    int inter = 0;
    mpi.Comm_test_inter(source, &inter);
    for (int side = 0, first = format::first_inherited_member; side < (inter != 0 ? 2 : 1); ++side) {
      Handle older = 0;
      (side == 0 ? mpi.Comm_group : mpi.Comm_remote_group)(source, &older);
      for_each_in_both(group, in_world.size(), older, [&](int member, int place) {
        if (values[member] < 0) values[member] = first - place;
      });
      first -= size_of(older);
      mpi.Group_free(&older);
    }
  }
  mpi.Group_free(&group);
}

void define_sources(const Communicator& about, const Ranks& sources) {
  Define(format::Definition::neighbours).number(about.number).ranks(sources.values());
}

void find_cartesian_neighbours(Handle comm, Communicator& about) {
  int dimensions = 0;
  mpi.Cartdim_get(comm, &dimensions);
  const Ranks sources(about.sources = about.destinations = 2 * dimensions);
  for (int at = 0; at < sources.size(); at += 2)
    mpi.Cart_shift(comm, at / 2, 1, sources.data() + at, sources.data() + at + 1);
  define_sources(about, sources);
}

void find_graph_neighbours(Handle comm, Communicator& about) {
  mpi.Graph_neighbors_count(comm, about.rank, &about.sources);
  const Ranks sources(about.destinations = about.sources);
  if (sources.size() > 0) mpi.Graph_neighbors(comm, about.rank, sources.size(), sources.data());
  define_sources(about, sources);
}

void find_distributed_neighbours(Handle comm, Communicator& about) {
  int weighted = 0;
  mpi.Dist_graph_neighbors_count(comm, &about.sources, &about.destinations, &weighted);
  const Ranks sources(about.sources);
  const Ranks unused(std::max(about.sources, about.destinations) + 1);
  if (sources.size() == 0 || unused.size() == 0) return;
  mpi.Dist_graph_neighbors(comm, about.sources, sources.data(), unused.data(), about.destinations,
                           unused.data(), unused.data());
  define_sources(about, sources);
}

}  // namespace

void define_world(int rank, int size) {
  world = {.number = format::world_communicator, .rank = rank, .size = size};
}

Communicator find_communicator(uint64_t key) {
  if (key == mpi.world) return world;
  const Lock lock(mutex, mpi.threaded);
  const Communicator* known = by_handle.find(key);
  return known != nullptr ? *known : Communicator{};
}

Communicator communicator_of(const Invocation& call) {
  if (call.has(Role::comm)) {
    const Handle comm = handle_of(call, Role::comm);
    const Communicator known = find_communicator(comm);
    if (known.number != format::no_communicator || !is_valid(comm, mpi.null_comm)) return known;
    return define_communicator(comm, {});  // MPI_COMM_SELF, or one that an unknown function made
  }
  if (call.has(Role::window)) return find_communicator(handle_of(call, Role::window));
  return call.has(Role::file) ? find_communicator(call.get<Handle>(Role::file)) : Communicator{};
}

Communicator define_communicator(Handle comm, const Birth& birth) {
  const KeepErrno keep;
  Communicator about{.number = ++last_number};
  int inter = 0;
  Handle local_group{};
  Handle remote_group{};
  mpi.Comm_rank(comm, &about.rank);
  mpi.Comm_test_inter(comm, &inter);
  mpi.Comm_group(comm, &local_group);
  if (inter != 0) mpi.Comm_remote_group(comm, &remote_group);
  // Not the group's size: in MPICH 5.0, the group of a grid or graph also has the ranks that it left out.
  mpi.Comm_size(comm, &about.size);
  Ranks local(about.size);
  Ranks remote(about.remote_size = inter != 0 ? size_of(remote_group) : 0);
  translate(local_group, birth.source, local);
  if (inter != 0) translate(remote_group, birth.source, remote);
  describe(Define(format::Definition::communicator), about.number, birth, Members::listed)
      .ranks(local.values())
      .ranks(remote.values());
  remember(comm, about);
  return about;
}

Communicator define_copy(uint64_t key, const Communicator& parent, const char* function) {
  if (parent.number == format::no_communicator) return parent;
  Communicator about = parent;
  about.number = ++last_number;
  describe(Define(format::Definition::communicator), about.number, {parent.number, 0, function},
           Members::as_parent);
  remember(key, about);
  return about;
}

void forget_communicator(uint64_t key, int64_t number) {
  const Lock lock(mutex, mpi.threaded);
  if (const Communicator* known = by_handle.find(key); known != nullptr && known->number == number)
    by_handle.erase(key);
}

Communicator with_neighbours(Handle comm, Communicator about) {
  if (about.neighbours_known || about.number == format::no_communicator) return about;
  const KeepErrno keep;
  int topology = format::mpi_undefined;
  mpi.Topo_test(comm, &topology);
  if (topology == mpi.cartesian)
    find_cartesian_neighbours(comm, about);
  else if (topology == mpi.graph)
    find_graph_neighbours(comm, about);
  else if (topology == mpi.distributed_graph)
    find_distributed_neighbours(comm, about);
  else
    return about;
  about.neighbours_known = true;
  remember(comm, about);
  return about;
}

}  // namespace rankscope::recorder
