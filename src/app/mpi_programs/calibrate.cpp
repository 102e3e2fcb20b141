// The benchmark that `rankscope calibrate` runs. It times one pair of ranks within a node and one between
// nodes, and prints the lines that engine/replay/calibration.hpp reads. Times are in nanoseconds.
//
//     calibrate LIBRARY [--version]
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <map>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include "app/mpi_programs/loaded_mpi.hpp"

namespace {

using rankscope::LoadedMpi;
using rankscope::format::Handle;

constexpr int smallest_message = 8;
constexpr int largest_message = 4 << 20;
constexpr double time_for_a_pair = 3e9;
constexpr double time_for_a_batch = 3e5;  // short, so that most escape being interrupted
constexpr int fewest_passes = 3;
constexpr int data_tag = 0;
constexpr int signal_tag = 1;

using Samples = std::vector<double>;

double now() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

double median(Samples samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// The median time of `work`, which runs several times for each reading of the clock.
template <class Work>
double time_of(const Work& work) {
  constexpr int repeats = 16;
  Samples samples(31);
  for (double& sample : samples) {
    const double start = now();
    for (int repeat = 0; repeat < repeats; ++repeat) work();
    sample = (now() - start) / repeats;
  }
  return median(samples);
}

double processor_time() { return 1e9 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

struct SizeSamples {
  int steps = 1;  ///< of a batch
  Samples one_way, send, exchange;
};

/// Both ranks call each function together. Results hold on the first.
class RankPair {
 public:
  RankPair(const LoadedMpi& mpi, Handle comm) : mpi_(mpi), comm_(comm) { mpi_.comm_rank(comm, &rank_); }

  void measure_and_print(const char* network) {
    const int limit = eager_limit();
    std::map<int, SizeSamples> sizes{{smallest_message, {}}};
    for (int bytes = 64; bytes <= largest_message; bytes *= 4) sizes[bytes] = {};
    if (limit > smallest_message && limit < largest_message) {
      // Noise would swamp the slope between sizes that are close.
      std::erase_if(sizes,
                    [&](const auto& size) { return size.first > limit / 2 && size.first < 2 * limit; });
      sizes[limit] = sizes[limit + 1] = {};
    }
    // Each pass visits every size, so that a disturbance costs each of them a few samples at most.
    Samples further;
    const double start = now();
    const double used = processor_time();
    for (int pass = 0; as_first(pass < fewest_passes || now() - start < time_for_a_pair ? 1 : 0) != 0;
         ++pass) {
      for (auto& [bytes, samples] : sizes) sample(bytes, samples);
      further.push_back(further_message(sizes.begin()->second.steps));
    }
    const double disturbed = sum_of_both(1 - (processor_time() - used) / (now() - start)) / 2;
    const double post = post_receive();
    if (rank_ != 0) return;
    std::printf("calibration pair %s %d %.1f %.1f %.5f\n", network, limit < largest_message ? limit : -1,
                median(further), post, reduction_per_byte());
    for (const auto& [bytes, samples] : sizes)
      std::printf("calibration size %s %d %.1f %.1f %.1f\n", network, bytes, median(samples.one_way),
                  median(samples.send), median(samples.exchange));
    std::printf("calibration disturbed %.3f\n", disturbed);
    std::fflush(stdout);
  }

 private:
  int peer() const { return 1 - rank_; }
  void send(int bytes, int tag = data_tag) {
    mpi_.send(out_.data(), bytes, mpi_.byte_type, peer(), tag, comm_);
  }
  void receive(int bytes, int tag = data_tag) {
    mpi_.recv(in_.data(), bytes, mpi_.byte_type, peer(), tag, comm_, mpi_.ignored_status);
  }

  /// MPI's requests lie closer together if they are ints.
  void* request_at(std::vector<Handle>& room, size_t index) const {
    return reinterpret_cast<char*>(room.data()) + index * mpi_.handle_size;
  }

  int as_first(int value) const {
    mpi_.bcast(&value, 1, mpi_.int_type, 0, comm_);
    return value;
  }

  double sum_of_both(double value) const {
    mpi_.allreduce(mpi_.in_place, &value, 1, mpi_.double_type, mpi_.sum, comm_);
    return value;
  }

  /// Reads what came and writes what goes next, as a program would: data that never changes would stay in
  /// both ranks' caches. Gives the time that this took.
  double compute(int bytes) {
    const double start = now();
    std::transform(in_.begin(), in_.begin() + bytes / smallest_message, out_.begin(),
                   [](double value) { return value + 1; });
    return now() - start + clock_cost_;
  }

  void sample(int bytes, SizeSamples& samples) {
    ping_pong(bytes, 1);  // fills the caches
    samples.one_way.push_back(ping_pong(bytes, samples.steps));
    samples.exchange.push_back(exchange(bytes, samples.steps));
    samples.send.push_back(send_time(bytes));
    const double steps = time_for_a_batch / 2 / std::max(std::ranges::min(samples.one_way), 1.0);
    samples.steps = as_first(static_cast<int>(std::clamp(steps, 2.0, 1000.0)));
  }

  double ping_pong(int bytes, int steps) {
    mpi_.barrier(comm_);
    double computing = 0;
    const double start = now();
    for (int step = 0; step < steps; ++step) {
      if (rank_ == 1) receive(bytes);
      computing += compute(bytes);
      send(bytes);
      if (rank_ == 0) receive(bytes);
    }
    const double elapsed = now() - start;
    return std::max(0.0, elapsed - sum_of_both(computing)) / (2 * steps);
  }

  double exchange(int bytes, int steps, int messages = 1) {
    std::vector<Handle> requests(messages);
    mpi_.barrier(comm_);
    double computing = 0;
    const double start = now();
    for (int step = 0; step < steps; ++step) {
      computing += compute(bytes);
      for (int message = 0; message < messages; ++message)
        mpi_.irecv(&in_[message], bytes, mpi_.byte_type, peer(), data_tag, comm_,
                   request_at(requests, message));
      for (int message = 0; message < messages; ++message) send(bytes);
      mpi_.waitall(messages, requests.data(), mpi_.ignored_status);
    }
    return std::max(0.0, sum_of_both(now() - start - computing)) / (2 * steps);
  }

  /// What one more small message each way adds to an exchange: the processors' work, and no latency.
  double further_message(int steps) {
    constexpr int few = 2;
    constexpr int many = 6;
    steps = std::max(2, steps / few);
    const double shorter = exchange(smallest_message, steps, few);
    return std::max(0.0, exchange(smallest_message, steps, many) - shorter) / (many - few);
  }

  double send_time(int bytes) {
    if (rank_ == 1) receive(bytes);
    compute(bytes);
    const double start = now();
    send(bytes);
    const double elapsed = now() - start - clock_cost_;
    if (rank_ == 0) receive(bytes);
    return std::max(0.0, elapsed);
  }

  double post_receive() {
    std::vector<Handle> requests(16);
    Samples samples(15);
    for (double& sample : samples) {
      const double start = now();
      for (size_t posted = 0; posted < requests.size(); ++posted)
        mpi_.irecv(in_.data(), 0, mpi_.byte_type, peer(), data_tag, comm_, request_at(requests, posted));
      sample = std::max(0.0, now() - start - clock_cost_) / static_cast<double>(requests.size());
      mpi_.barrier(comm_);
      for (size_t sent = 0; sent < requests.size(); ++sent) send(0);
      mpi_.waitall(static_cast<int>(requests.size()), requests.data(), mpi_.ignored_status);
    }
    return median(samples);
  }

  double reduction_per_byte() {
    constexpr int count = 8192;
    return time_of([&] { mpi_.reduce_local(in_.data(), out_.data(), count, mpi_.double_type, mpi_.sum); }) /
           (count * sizeof(double));
  }

  /// Does a send complete before its receive is posted? Round trips behind it give it every chance, with no
  /// time limit for a busy machine to upset.
  bool is_eager(int bytes) {
    Handle request = mpi_.null_request;
    int done = 0;
    if (rank_ == 0) mpi_.isend(out_.data(), bytes, mpi_.byte_type, peer(), data_tag, comm_, &request);
    for (int trip = 0; trip < 4; ++trip) {
      if (rank_ == 1) receive(0, signal_tag);
      send(0, signal_tag);
      if (rank_ == 0) receive(0, signal_tag);
      mpi_.test(&request, &done, mpi_.ignored_status);
    }
    done = as_first(done);
    if (rank_ == 1) receive(bytes);
    mpi_.wait(&request, mpi_.ignored_status);
    return done != 0;
  }

  int eager_limit() {
    int eager = 0;
    for (int too_large = largest_message + 1; too_large - eager > 1;) {
      const int middle = std::min(2 * eager + 1, std::midpoint(eager, too_large));
      (is_eager(middle) ? eager : too_large) = middle;
    }
    return eager;
  }

  const LoadedMpi& mpi_;
  Handle comm_;
  int rank_ = 0;
  std::vector<double> in_ = std::vector<double>(largest_message / sizeof(double));
  std::vector<double> out_ = in_;
  double clock_cost_ = time_of(now);
};

using HostName = std::array<char, 256>;  // the longest in any ABI

std::optional<std::pair<int, int>> find_pair(const std::vector<HostName>& hosts, bool on_one_host) {
  for (int second = 1; second < std::ssize(hosts); ++second)
    for (int first = 0; first < second; ++first)
      if ((hosts[first] == hosts[second]) == on_one_host) return std::pair(first, second);
  return std::nullopt;
}

/// Idle ranks that spun would take processors from the pair.
void sleep_until_all_are_here(const LoadedMpi& mpi) {
  Handle request = mpi.null_request;
  mpi.ibarrier(mpi.world, &request);
  for (int done = 0; done == 0; mpi.test(&request, &done, mpi.ignored_status))
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void run_benchmark(const LoadedMpi& mpi) {
  constexpr int thread_single = 0;
  int provided = 0;
  mpi.init_thread(nullptr, nullptr, thread_single, &provided);
  int rank = 0;
  int ranks = 0;
  mpi.comm_rank(mpi.world, &rank);
  mpi.comm_size(mpi.world, &ranks);
  if (rank == 0) std::printf("calibration ranks %d\ncalibration library %s\n", ranks, mpi.version().c_str());
  std::fflush(stdout);

  HostName host{};
  int length = 0;
  mpi.get_processor_name(host.data(), &length);
  std::vector<HostName> hosts(ranks);
  constexpr int bytes = sizeof host;
  mpi.allgather(host.data(), bytes, mpi.byte_type, hosts.data(), bytes, mpi.byte_type, mpi.world);

  for (const bool on_one_host : {true, false}) {
    const auto pair = find_pair(hosts, on_one_host);
    if (!pair) continue;
    const bool takes_part = rank == pair->first || rank == pair->second;
    Handle comm = mpi.null_comm;
    mpi.comm_split(mpi.world, takes_part ? 0 : rankscope::format::mpi_undefined, rank, &comm);
    if (takes_part) {
      RankPair(mpi, comm).measure_and_print(on_one_host ? "within_node" : "between_nodes");
      mpi.comm_free(&comm);
    }
    sleep_until_all_are_here(mpi);
  }
  mpi.finalize();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("this is a part of 'rankscope calibrate'");
  const LoadedMpi mpi(argv[1]);
  if (argc > 2)
    std::puts(mpi.version().c_str());
  else
    run_benchmark(mpi);
  return 0;
} catch (const std::runtime_error& problem) {
  std::fprintf(stderr, "error: %s\n", problem.what());
  return 2;
}
