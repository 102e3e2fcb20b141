// Starts workers, hands them problems, and says what became of those that give no answer.
#include "features/mesh/balancers/workers.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/loading.hpp"
#include "base/text.hpp"
#include "features/mesh/balancers/methods.hpp"
#include "features/mesh/balancers/protocol.hpp"

namespace rankscope::balancers {
namespace {

template <class Result>
Result worker_call(Result result, const char* action) {
  if (result < 0) throw Error("cannot {}: {}", action, std::strerror(errno));
  return result;
}

struct WorkerDescriptor {
  int number = -1;

  WorkerDescriptor() = default;
  WorkerDescriptor(const WorkerDescriptor&) = delete;
  WorkerDescriptor& operator=(const WorkerDescriptor&) = delete;
  ~WorkerDescriptor() {
    if (number >= 0) close(number);
  }
};

double answer_limit_seconds(size_t elements) {
  const char* text = std::getenv("RANKSCOPE_BALANCER_TIMEOUT");
  if (text == nullptr) return 120 + 1e-3 * static_cast<double>(elements);
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end == '\0' && seconds > 0) return seconds;
  throw Error("RANKSCOPE_BALANCER_TIMEOUT is '{}', not a positive number of seconds", printable(text));
}

class WorkerProcess {
 public:
  WorkerProcess() {
    file_.number = worker_call(memfd_create("rankscope-problem", MFD_CLOEXEC), "make a file in memory");
    std::array<int, 2> ends{};
    worker_call(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "reach a worker");
    WorkerDescriptor far_end;
    socket_.number = ends[0];
    far_end.number = ends[1];
    spawn(far_end.number);
  }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() {
    if (process_ > 0) stop();
  }

  Answer partition(const Path& library, const std::string& method, const Problem& problem) {
    const double limit = answer_limit_seconds(problem.costs.size());
    WorkerRequest request = write_problem(problem);
    library.native().copy(request.library.data(), request.library.size() - 1);
    if (method.size() >= request.method.size()) throw Error("the name after the colon is too long");
    method.copy(request.method.data(), method.size());
    if (TEMP_FAILURE_RETRY(send(socket_.number, &request, sizeof request, MSG_NOSIGNAL)) < 0) report_death();

    const WorkerReply reply = await_reply(limit);
    if (reply.failure[0] != '\0') throw Error("{}", printable(reply.failure.data()));
    Answer answer{std::vector<int32_t>(problem.costs.size()), reply.seconds};
    const auto size = static_cast<ssize_t>(answer.parts.size() * sizeof(int32_t));
    if (pread(file_.number, answer.parts.data(), size, request.answer) != size)
      throw Error("its answer is incomplete");
    return answer;
  }

 private:
  void spawn(int far_end) {
    std::string program = parts_folder() / "balancer-worker";
    std::string socket = std::to_string(far_end);
    std::string file = std::to_string(file_.number);
    const std::array<char*, 4> words{program.data(), socket.data(), file.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    // Duplicating a descriptor onto itself keeps it open in this child alone.
    for (const int kept : {far_end, file_.number}) posix_spawn_file_actions_adddup2(&actions, kept, kept);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int failure = posix_spawn(&process_, program.c_str(), &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) throw Error("cannot start {}: {}", program, std::strerror(failure));
  }

  WorkerRequest write_problem(const Problem& problem) const {
    int64_t end = 0;
    const auto put = [&](const auto& values) -> int64_t {
      const int64_t start = end;
      for (auto rest = std::as_bytes(std::span(values)); !rest.empty();) {
        const ssize_t written =
            worker_call(pwrite(file_.number, rest.data(), rest.size(), end), "pass the problem to a worker");
        rest = rest.subspan(written);
        end += written;
      }
      end = (end + 63) / 64 * 64;
      return start;
    };
    const auto put_or = [&](const std::vector<float>& values, size_t size, float otherwise) {
      return values.size() == size ? put(values) : put(std::vector<float>(size, otherwise));
    };
    const mesh::Graph& graph = problem.graph;
    std::vector<float> centres;
    centres.reserve(3 * graph.centres.size());
    for (const mesh::Point& centre : graph.centres)
      for (const double coordinate : centre) centres.push_back(static_cast<float>(coordinate));
    return {.elements = static_cast<int32_t>(graph.size()),
            .parts = static_cast<int32_t>(problem.shares.size()),
            .dimensions = graph.dimensions,
            .step = problem.step,
            .shares = put(problem.shares),
            .costs = put(problem.costs),
            .centres = centres.empty() ? -1 : put(centres),
            .first_edge = put(graph.first_edge),
            .neighbours = put(graph.neighbours),
            .edge_bytes = put_or(graph.edge_bytes, graph.neighbours.size(), 1),
            .migration_bytes = put_or(graph.migration_bytes, graph.size(), 0),
            .current = problem.current.empty() ? -1 : put(problem.current),
            .is_pinned = has_pins(problem) ? put(graph.is_pinned) : -1,
            .ids = put(graph.ids),
            .exact_centres = centres.empty() ? -1 : put(graph.centres),
            .answer = end};
  }

  WorkerReply await_reply(double limit) {
    pollfd wanted{.fd = socket_.number, .events = POLLIN};
    const int milliseconds = static_cast<int>(std::min<double>(1e3 * limit, INT_MAX));
    if (worker_call(TEMP_FAILURE_RETRY(poll(&wanted, 1, milliseconds)), "wait for a worker") == 0)
      throw Error("it gave no answer in {}; set RANKSCOPE_BALANCER_TIMEOUT to more seconds if it needs them",
                  show_seconds(limit));
    WorkerReply reply{};
    if (recv(socket_.number, &reply, sizeof reply, 0) != sizeof reply) report_death();
    reply.failure.back() = '\0';
    return reply;
  }

  [[noreturn]] void report_death() {
    const int status = stop();
    if (WIFSIGNALED(status))
      throw Error("it crashed with signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    throw Error("it exited with status {} instead of answering", WEXITSTATUS(status));
  }

  /// A process that is already ending keeps its own status.
  int stop() {
    const pid_t process = std::exchange(process_, 0);
    int status = 0;
    kill(process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
    return status;
  }

  WorkerDescriptor file_, socket_;
  pid_t process_ = 0;
};

class WorkerPool {
 public:
  Answer partition(const Path& library, const std::string& method, const Problem& problem) {
    std::unique_ptr<WorkerProcess> worker = take();
    try {
      if (!worker) worker = std::make_unique<WorkerProcess>();
      Answer answer = worker->partition(library, method, problem);
      put_back(std::move(worker));
      return answer;
    } catch (...) {
      worker.reset();  // its state is in doubt
      put_back(nullptr);
      throw;
    }
  }

 private:
  std::unique_ptr<WorkerProcess> take() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return !idle_.empty(); });
    std::unique_ptr<WorkerProcess> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }

  void put_back(std::unique_ptr<WorkerProcess> worker) {
    const std::scoped_lock lock(mutex_);
    const auto place = worker ? idle_.end() : idle_.begin();
    idle_.insert(place, std::move(worker));
    returned_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable returned_;
  /// Null for a worker that is yet to be started. Those come first, and are taken last.
  std::vector<std::unique_ptr<WorkerProcess>> idle_{std::max(1U, std::thread::hardware_concurrency())};
};

}  // namespace

Answer partition_in_worker(const Path& library, const std::string& method, const Problem& problem) {
  static WorkerPool pool;
  return pool.partition(library, method, problem);
}

}  // namespace rankscope::balancers
