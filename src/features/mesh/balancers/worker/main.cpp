// balancer-worker SOCKET FILE: runs plug-ins for the rankscope that started it, one request at a time.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <rankscope/balancer.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "features/mesh/balancers/protocol.hpp"

namespace rankscope::balancers {
namespace {

/// PR_SET_PDEATHSIG would not do: it fires when the thread that started us ends.
void exit_with_parent(int socket) {
  std::thread([socket] {
    pollfd hang_up{.fd = socket, .events = POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&hang_up, 1, -1));
    _exit(0);
  }).detach();
}

const rankscope_balancer_interface& load_plugin(const char* path) {
  static std::map<std::string, const rankscope_balancer_interface*> loaded;
  const rankscope_balancer_interface*& plugin = loaded[path];
  if (plugin != nullptr) return *plugin;
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto entry = reinterpret_cast<decltype(&rankscope_balancer)>(dlsym(library, "rankscope_balancer"));
  if (entry == nullptr) throw std::runtime_error("the library does not export rankscope_balancer");
  const rankscope_balancer_interface* found = entry();
  if (found != nullptr && found->version != RANKSCOPE_BALANCER_VERSION)
    throw std::runtime_error("it was built for version " + std::to_string(found->version) +
                             " of rankscope/balancer.h, not " + std::to_string(RANKSCOPE_BALANCER_VERSION));
  if (found == nullptr || found->partition == nullptr)
    throw std::runtime_error("rankscope_balancer gave no partition function");
  plugin = found;
  return *plugin;
}

rankscope_problem problem_at(const char* base, const WorkerRequest& request) {
  rankscope_problem problem{sizeof problem, request.method.data(), request.elements, request.parts,
                            request.dimensions};
  const auto point = [&]<class Value>(const Value*& array, int64_t position) {
    array = position < 0 ? nullptr : reinterpret_cast<const Value*>(base + position);
  };
  point(problem.shares, request.shares);
  point(problem.costs, request.costs);
  point(problem.centres, request.centres);
  point(problem.first_edge, request.first_edge);
  point(problem.neighbours, request.neighbours);
  point(problem.edge_bytes, request.edge_bytes);
  point(problem.migration_bytes, request.migration_bytes);
  point(problem.current, request.current);
  point(problem.is_pinned, request.is_pinned);
  point(problem.ids, request.ids);
  point(problem.exact_centres, request.exact_centres);
  problem.step = request.step;
  return problem;
}

/// Returns the CPU time of the plug-in. After an exception the worker is ended, so nothing is cleaned up.
double serve_request(const WorkerRequest& request, int file) {
  const rankscope_balancer_interface& plugin = load_plugin(request.library.data());
  void* base = mmap(nullptr, request.answer, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  if (base == MAP_FAILED) throw std::runtime_error(std::string("cannot map the problem: ") + strerror(errno));
  const rankscope_problem problem = problem_at(static_cast<const char*>(base), request);
  std::vector<int32_t> parts(request.elements, -1);

  const double start = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
  const char* failure = plugin.partition(&problem, parts.data());
  const double seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - start;

  if (failure != nullptr)
    throw std::runtime_error(*failure != '\0' ? failure : "it failed and gave no reason");
  munmap(base, request.answer);
  const auto size = static_cast<ssize_t>(parts.size() * sizeof(int32_t));
  if (pwrite(file, parts.data(), size, request.answer) != size)
    throw std::runtime_error(std::string("cannot pass the answer back: ") + strerror(errno));
  return seconds;
}

void serve_requests(int socket, int file) {
  for (const int descriptor : {socket, file}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  setvbuf(stdout, nullptr, _IONBF, 0);  // what a plug-in prints just before it crashes matters most
  exit_with_parent(socket);
  WorkerRequest request{};
  while (TEMP_FAILURE_RETRY(recv(socket, &request, sizeof request, 0)) == sizeof request) {
    WorkerReply reply{};
    try {
      reply.seconds = serve_request(request, file);
    } catch (const std::exception& error) {
      snprintf(reply.failure.data(), reply.failure.size(), "%s", error.what());
    }
    TEMP_FAILURE_RETRY(send(socket, &reply, sizeof reply, MSG_NOSIGNAL));
  }
}

}  // namespace
}  // namespace rankscope::balancers

int main(int count, char** words) {
  if (count != 3) {
    fputs("error: this program is started by 'rankscope balance'\n", stderr);
    return 2;
  }
  rankscope::balancers::serve_requests(std::stoi(words[1]), std::stoi(words[2]));
}
