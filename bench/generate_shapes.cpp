#include "generate_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "base/error.hpp"
#include "base/text.hpp"
#include "generate_logs.hpp"

namespace rankscope::generate {
namespace {

using format::Tuple;

constexpr Time overhead = 100;  // the least that a call takes
constexpr Time latency = 1000;
constexpr int64_t bytes_per_nanosecond = 10;
constexpr int most_directions = 6;

enum Site : int64_t {
  init_site,
  finalize_site,
  deadlock_site,
  send_site,
  receive_site,
  wildcard_site,
  shift_site,
  broadcast_site,
  reduce_site,
  allreduce_site,
  barrier_site,
  waitall_site,
  first_halo_site,  // a receive and a send for each direction
};

std::vector<SourceSite> source_sites() {
  std::vector<SourceSite> sites = {
      {"MPI_Init", "main", 10},       {"MPI_Finalize", "main", 19}, {"MPI_Recv", "main", 18},
      {"MPI_Send", "give", 30},       {"MPI_Recv", "take", 40},     {"MPI_Recv", "collect", 50},
      {"MPI_Sendrecv", "shift", 60},  {"MPI_Bcast", "agree", 70},   {"MPI_Reduce", "agree", 71},
      {"MPI_Allreduce", "agree", 72}, {"MPI_Barrier", "agree", 73}, {"MPI_Waitall", "exchange", 100}};
  for (uint32_t direction = 0; direction < most_directions; ++direction) {
    sites.push_back({"MPI_Irecv", "exchange", 80 + direction});
    sites.push_back({"MPI_Isend", "exchange", 90 + direction});
  }
  return sites;
}

/// Extents whose product is `ranks`, as near to each other as its factors allow.
std::vector<int> grid_of(int ranks, int dimensions) {
  std::vector<int> extents;
  for (int left = dimensions; left > 0; --left) {
    auto extent = static_cast<int>(std::lround(std::pow(ranks, 1.0 / left)));
    while (ranks % extent != 0) --extent;
    extents.push_back(extent);
    ranks /= extent;
  }
  return extents;
}

class Job {
 public:
  Job(const Path& folder, const Parameters& parameters)
      : parameters_(parameters),
        size_(parameters.ranks),
        transfer_(latency + parameters.bytes / bytes_per_nanosecond),
        logs_(begin_trace(folder, size_, parameters.ranks_per_file, source_sites())),
        ready_(size_),
        sent_(size_),
        random_(parameters.seed) {
    for (int rank = 0; rank < size_; ++rank) call(rank, {init_site});
  }

  void ping_pong() {
    for (int rank = 0; rank < size_; rank += 2) {
      work(rank);
      receive(rank + 1, rank, send(rank, rank + 1));
      work(rank + 1);
      receive(rank, rank + 1, send(rank + 1, rank));
    }
  }

  void ring() {
    all_work();
    sent_ = ready_;
    for (int rank = 0; rank < size_; ++rank) {
      const int previous = (rank + size_ - 1) % size_;
      enter(rank, operation(shift_site, OpKind::send, (rank + 1) % size_));
      logs_[rank].add(format::Record::operation, operation(shift_site, OpKind::receive, previous));
      leave(rank, sent_[previous] + transfer_);
    }
  }

  void communicators() {
    for (RankLog& log : logs_) communicator_ = log.copy_world();
    ring();
    all_call(collective(barrier_site, OpKind::barrier, format::no_peer, 0, 0), latency);
  }

  void halo(int dimensions) {
    if (extents_.empty()) extents_ = grid_of(size_, dimensions);
    const int directions = 2 * dimensions;
    all_work();
    for (int rank = 0; rank < size_; ++rank) {
      for (int way = 0; way < directions; ++way)
        post(rank, first_halo_site + 2 * way, OpKind::receive, neighbour(rank, way ^ 1), way);
      for (int way = 0; way < directions; ++way)
        post(rank, first_halo_site + 2 * way + 1, OpKind::send, neighbour(rank, way), way);
    }
    sent_ = ready_;
    for (int rank = 0; rank < size_; ++rank) {
      Time last_sent = 0;
      for (int way = 0; way < directions; ++way) last_sent = std::max(last_sent, sent_[neighbour(rank, way)]);
      enter(rank, {waitall_site});
      logs_[rank].complete_last(2 * directions);
      leave(rank, last_sent + transfer_);
    }
  }

  void collectives() {
    all_work();
    const int64_t bytes = parameters_.bytes;
    const Time root_came = ready_[0];
    call(0, collective(broadcast_site, OpKind::one_to_all, 0, bytes, 0));
    for (int rank = 1; rank < size_; ++rank)
      call(rank, collective(broadcast_site, OpKind::one_to_all, 0, 0, bytes), root_came + transfer_);
    call(0, collective(reduce_site, OpKind::all_to_one, 0, bytes, bytes), last_ready() + transfer_);
    for (int rank = 1; rank < size_; ++rank)
      call(rank, collective(reduce_site, OpKind::all_to_one, 0, bytes, 0));
    all_call(collective(allreduce_site, OpKind::all_to_all, format::no_peer, bytes, bytes), transfer_);
    all_call(collective(barrier_site, OpKind::barrier, format::no_peer, 0, 0), latency);
  }

  void master_worker() {
    std::vector<std::pair<Time, int>> results;
    for (int worker = 1; worker < size_; ++worker) {
      receive(worker, 0, send(0, worker));
      work(worker);
      results.emplace_back(send(worker, 0), worker);
    }
    std::ranges::sort(results);
    for (const auto& [arrival, worker] : results) {
      enter(0, operation(wildcard_site, OpKind::receive, format::any_source));
      logs_[0].add(format::Record::status, operation(wildcard_site, OpKind::receive, worker));
      leave(0, arrival);
    }
  }

  uint64_t finish() {
    constexpr Time time_to_be_killed = 60'000'000'000;
    constexpr int unsent_tag = 99;
    if (parameters_.deadlock)
      for (int rank = 0; rank < size_; ++rank)
        enter(rank, operation(deadlock_site, OpKind::receive, (rank + 1) % size_, unsent_tag));
    else
      all_call({finalize_site}, latency);
    const Time end = last_ready() + (parameters_.deadlock ? time_to_be_killed : 0);
    uint64_t calls = 0;
    for (RankLog& log : logs_) {
      log.finish(end, !parameters_.deadlock);
      calls += log.calls();
    }
    return calls;
  }

 private:
  Tuple operation(int64_t site, OpKind kind, int64_t peer, int tag = 0) const {
    return {site, static_cast<int64_t>(kind), communicator_, peer, tag, parameters_.bytes};
  }

  Tuple collective(int64_t site, OpKind kind, int64_t root, int64_t sent, int64_t received) const {
    return {site, static_cast<int64_t>(kind), communicator_, root, 0, sent, received};
  }

  int neighbour(int rank, int direction) const {
    int stride = 1;
    for (int axis = 0; axis < direction / 2; ++axis) stride *= extents_[axis];
    const int extent = extents_[direction / 2];
    const int place = rank / stride % extent;
    return rank + ((place + (direction % 2 == 0 ? 1 : extent - 1)) % extent - place) * stride;
  }

  Time last_ready() const { return std::ranges::max(ready_); }

  void work(int rank) {
    const double chance = static_cast<double>(random_() >> 11) * 0x1p-53;  // the same with every library
    const double share =
        (rank == size_ - 1 ? 1 + parameters_.imbalance : 1) * (1 + parameters_.noise * chance);
    ready_[rank] += std::llround(static_cast<double>(parameters_.work) * share);
  }

  void all_work() {
    for (int rank = 0; rank < size_; ++rank) work(rank);
  }

  void enter(int rank, const Tuple& tuple) { logs_[rank].enter(ready_[rank], tuple); }
  void leave(int rank, Time earliest) {
    logs_[rank].leave(ready_[rank] = std::max(ready_[rank] + overhead, earliest));
  }

  void call(int rank, const Tuple& tuple, Time earliest_end = 0) {
    enter(rank, tuple);
    leave(rank, earliest_end);
  }

  void all_call(const Tuple& tuple, Time after_the_last) {
    const Time end = last_ready() + after_the_last;
    for (int rank = 0; rank < size_; ++rank) call(rank, tuple, end);
  }

  /// Gives the time of arrival.
  Time send(int rank, int destination) {
    const Time arrival = ready_[rank] + transfer_;
    call(rank, operation(send_site, OpKind::send, destination));
    return arrival;
  }

  void receive(int rank, int source, Time arrival) {
    call(rank, operation(receive_site, OpKind::receive, source), arrival);
  }

  void post(int rank, int64_t site, OpKind kind, int peer, int tag) {
    Tuple tuple = operation(site, kind, peer, tag);
    tuple.operation |= format::nonblocking;
    call(rank, tuple);
  }

  Parameters parameters_;
  int size_;
  Time transfer_;
  int64_t communicator_ = format::world_communicator;
  std::vector<RankLog> logs_;
  std::vector<Time> ready_;  ///< when each rank can make its next call
  std::vector<Time> sent_;
  std::vector<int> extents_;
  std::mt19937_64 random_;
};

const std::map<std::string, std::function<void(Job&)>>& shapes() {
  static const std::map<std::string, std::function<void(Job&)>> all = {
      {"ping-pong", &Job::ping_pong},
      {"ring", &Job::ring},
      {"halo1d", [](Job& job) { job.halo(1); }},
      {"halo2d", [](Job& job) { job.halo(2); }},
      {"halo3d", [](Job& job) { job.halo(3); }},
      {"collectives", &Job::collectives},
      {"communicators", &Job::communicators},
      {"master-worker", &Job::master_worker}};
  return all;
}

}  // namespace

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  for (const auto& [name, iterate] : shapes()) names.push_back(name);
  return names;
}

uint64_t write_trace(const Path& folder, const Parameters& parameters) {
  const auto shape = shapes().find(parameters.shape);
  if (shape == shapes().end())
    throw Error("there is no shape '{}'; choose {}", parameters.shape, show_list(shape_names(), "or"));
  if (parameters.shape == "ping-pong" && parameters.ranks % 2 != 0)
    throw Error("ping-pong needs an even number of ranks, not {}", parameters.ranks);
  Job job(folder, parameters);
  for (int64_t iteration = 0; iteration < parameters.iterations; ++iteration) shape->second(job);
  return job.finish();
}

}  // namespace rankscope::generate
