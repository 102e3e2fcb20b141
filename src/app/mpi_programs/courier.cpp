// Makes the MPI calls for one process of rankscope-mpi. It is a program apart, because an MPI may need other
// versions of libraries that rankscope has loaded, such as OpenSSL.
//
//     courier LIBRARY
#include "app/mpi_programs/courier.hpp"

#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <numeric>
#include <thread>
#include <vector>

#include "app/mpi_programs/loaded_mpi.hpp"

namespace rankscope::courier {
namespace {

/// It sleeps while it waits, since a slower member may need the core.
void wait_gently(const LoadedMpi& mpi, format::Handle request) {
  using namespace std::chrono_literals;
  auto nap = 0us;
  for (int done = 0; mpi.test(&request, &done, mpi.ignored_status) == format::mpi_success && done == 0;) {
    std::this_thread::sleep_for(nap);
    nap = std::min(nap + 1us, 1000us);
  }
}

bool gather(const LoadedMpi& mpi, const Place& place) {
  std::vector<int> counts(place.size);
  if (!receive_all(STDIN_FILENO, counts.data(), counts.size() * sizeof(int))) return false;
  std::vector<int> offsets(place.size);
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  std::string own(counts[place.member], '\0');
  if (!receive_all(STDIN_FILENO, own.data(), own.size())) return false;
  std::string all(static_cast<size_t>(offsets.back()) + counts.back(), '\0');
  format::Handle request = 0;
  mpi.iallgatherv(own.data(), counts[place.member], mpi.byte_type, all.data(), counts.data(), offsets.data(),
                  mpi.byte_type, mpi.world, &request);
  wait_gently(mpi, request);
  return send_all(STDIN_FILENO, all.data(), all.size());
}

bool finish(const LoadedMpi& mpi) {
  // MPICH 4.0 over TCP hangs if one member begins to finalise while another is still within its last call.
  if (mpi.kind != format::AbiKind::openmpi) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  return mpi.finalize() == format::mpi_success;
}

bool serve(const LoadedMpi& mpi) {
  int provided = 0;
  Place place;
  mpi.init_thread(nullptr, nullptr, mpi.thread_funneled, &provided);
  mpi.comm_rank(mpi.world, &place.member);
  mpi.comm_size(mpi.world, &place.size);
  if (!send_all(STDIN_FILENO, &place, sizeof place)) return false;
  for (int request = 0; receive_all(STDIN_FILENO, &request, sizeof request);) {
    if (request == 0) return finish(mpi);
    if (!gather(mpi, place)) break;
  }
  return false;
}

}  // namespace
}  // namespace rankscope::courier

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("this is a part of rankscope-mpi");
  // Within MPI it would not notice that its process is gone. If that has happened already, the socket tells.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char byte = 0; recv(STDIN_FILENO, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0) return 2;
  return rankscope::courier::serve(rankscope::LoadedMpi(argv[1])) ? 0 : 2;
} catch (const std::runtime_error& problem) {
  std::fprintf(stderr, "error: %s\n", problem.what());
  return 2;
}
