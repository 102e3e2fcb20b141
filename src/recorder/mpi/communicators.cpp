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
uint64_t world_key;
std::atomic<int64_t> last_number = format::world_communicator;

void remember(uint64_t key, const Communicator& about) {
  const Lock lock(mutex, mpi.threaded);
  if (key == world_key)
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

int size_of(MPI_Group group) {
  int size = 0;
  mpi.Group_size(group, &size);
  return size;
}

/// Fills in world ranks, or -1 for processes of another job, and frees the group.
void translate(MPI_Group group, Ranks& in_world) {
  const Ranks in_group(in_world.size());
  std::iota(in_group.values().begin(), in_group.values().end(), 0);
  std::ranges::fill(in_world.values(), -1);
  if (in_group.size() > 0)
    mpi.Group_translate_ranks(group, in_group.size(), in_group.data(), mpi.world_group, in_world.data());
  std::ranges::replace(in_world.values(), MPI_UNDEFINED, -1);
  mpi.Group_free(&group);
}

void define_sources(const Communicator& about, const Ranks& sources) {
  Define(format::Definition::neighbours).number(about.number).ranks(sources.values());
}

void find_cartesian_neighbours(MPI_Comm comm, Communicator& about) {
  int dimensions = 0;
  mpi.Cartdim_get(comm, &dimensions);
  const Ranks sources(about.sources = about.destinations = 2 * dimensions);
  for (int at = 0; at < sources.size(); at += 2)
    mpi.Cart_shift(comm, at / 2, 1, sources.data() + at, sources.data() + at + 1);
  define_sources(about, sources);
}

void find_graph_neighbours(MPI_Comm comm, Communicator& about) {
  mpi.Graph_neighbors_count(comm, about.rank, &about.sources);
  const Ranks sources(about.destinations = about.sources);
  if (sources.size() > 0) mpi.Graph_neighbors(comm, about.rank, sources.size(), sources.data());
  define_sources(about, sources);
}

void find_distributed_neighbours(MPI_Comm comm, Communicator& about) {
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
  world_key = key_of(mpi.world);
}

Communicator find_communicator(uint64_t key) {
  if (key == world_key) return world;
  const Lock lock(mutex, mpi.threaded);
  const Communicator* known = by_handle.find(key);
  return known != nullptr ? *known : Communicator{};
}

Communicator communicator_of(const Invocation& call) {
  if (call.has(Role::comm)) {
    const auto comm = call.get<MPI_Comm>(Role::comm);
    const Communicator known = find_communicator(key_of(comm));
    if (known.number != format::no_communicator || !is_valid_comm(comm)) return known;
    return define_communicator(comm, {});  // MPI_COMM_SELF, or the parent of a spawned job
  }
  if (call.has(Role::window)) return find_communicator(key_of(call.get<MPI_Win>(Role::window)));
  return call.has(Role::file) ? find_communicator(key_of(call.get<MPI_File>(Role::file))) : Communicator{};
}

Communicator define_communicator(MPI_Comm comm, const Birth& birth) {
  const KeepErrno keep;
  Communicator about{.number = ++last_number};
  int inter = 0;
  MPI_Group local_group{};
  MPI_Group remote_group{};
  mpi.Comm_rank(comm, &about.rank);
  mpi.Comm_test_inter(comm, &inter);
  mpi.Comm_group(comm, &local_group);
  if (inter != 0) mpi.Comm_remote_group(comm, &remote_group);
  Ranks local(about.size = size_of(local_group));
  Ranks remote(about.remote_size = inter != 0 ? size_of(remote_group) : 0);
  translate(local_group, local);
  if (inter != 0) translate(remote_group, remote);
  describe(Define(format::Definition::communicator), about.number, birth, Members::listed)
      .ranks(local.values())
      .ranks(remote.values());
  remember(key_of(comm), about);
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

Communicator with_neighbours(MPI_Comm comm, Communicator about) {
  if (about.neighbours_known || about.number == format::no_communicator) return about;
  const KeepErrno keep;
  int topology = MPI_UNDEFINED;
  mpi.Topo_test(comm, &topology);
  if (topology == MPI_CART)
    find_cartesian_neighbours(comm, about);
  else if (topology == MPI_GRAPH)
    find_graph_neighbours(comm, about);
  else if (topology == MPI_DIST_GRAPH)
    find_distributed_neighbours(comm, about);
  else
    return about;
  about.neighbours_known = true;
  remember(key_of(comm), about);
  return about;
}

}  // namespace rankscope::recorder
