// The calls that start, complete, cancel and free requests.
#include <utility>

#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"
#include "recorder/mpi/partitions.hpp"
#include "recorder/mpi/pool.hpp"
#include "recorder/mpi/requests.hpp"

namespace rankscope::recorder {
namespace {

bool is_active(const Request* request) { return request != nullptr && request->active; }
bool is_in_log(const Request* request) {
  return is_active(request) && request->name.stream != CallLog::no_stream;
}

/// A call's requests, taken out of the table until it ends, with room for their statuses.
class Batch {
 public:
  /// With `may_return_early`, the call need not complete them all, and so may come again.
  explicit Batch(Call& call, bool may_return_early = false) {
    const Invocation& arguments = call.arguments;
    if (arguments.has(Role::request_value)) by_value_ = handle_of(arguments, Role::request_value);
    handles_ = arguments.has(Role::request) ? arguments.get<const void*>(Role::request) : &by_value_;
    const int64_t count = arguments.has(Role::count) ? arguments.integer(Role::count) : 1;
    call.thread.sealed = true;
    if (count <= 0 || handles_ == nullptr) return;
    uint8_t* room = call.thread.scratch.reserve(count * (sizeof(Request*) + sizeof(Status)));
    if (room == nullptr) return;
    requests = {reinterpret_cast<Request**>(room), static_cast<size_t>(count)};
    spare_statuses = reinterpret_cast<Status*>(requests.data() + count);
    if (may_return_early) pool = Pool::open(call.thread, handles_, requests.size());
    if (pool != nullptr)
      requests = pool->requests();
    else
      take_requests(handles_, requests);
    // A request that is in the log is followed to its end, even in a pause.
    if (call.log().mode != CallLog::Mode::writing && std::ranges::any_of(requests, is_in_log))
      call.log().mode = CallLog::Mode::writing;
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() {
    if (pool != nullptr && completed) {
      pool->keep(handles_, *completed);
    } else {
      if (pool != nullptr) pool->dissolve();
      return_requests(handles_, requests);
    }
  }

  bool was_freed(size_t index) const { return handle_at(handles_, index) == mpi.null_request; }

  bool are_all_null() const {
    if (pool != nullptr && pool->active() > 0) return false;
    for (size_t index = 0; index < requests.size(); ++index)
      if (!was_freed(index)) return false;
    return !requests.empty();
  }

  std::span<Request*> requests;
  Status* spare_statuses = nullptr;
  Pool* pool = nullptr;
  std::optional<std::span<const int>> completed;  ///< their places, if MPI has told

 private:
  Handle by_value_ = 0;
  const void* handles_;
};

/// Writes requests that were posted one after another as one record.
class RequestList {
 public:
  RequestList(CallLog& log, Record record) : log_(log), record_(record) {}

  void add(const Request& request) {
    if (!is_in_log(&request)) return;
    if (request.name.stream != first_.stream || request.name.number != first_.number + count_) finish();
    if (count_ == 0) first_ = request.name;
    count_ += request.operation_count;
  }

  void finish() {
    if (count_ > 0) log_.add(record_, first_, count_);
    count_ = 0;
  }

 private:
  CallLog& log_;
  Record record_;
  format::RequestName first_;
  uint64_t count_ = 0;
};

/// Publishes, provisionally, what a call is waiting for.
void publish_awaited(CallLog& log, const Batch& batch) {
  RequestList awaited(log, Record::await);
  if (const auto ranges = batch.pool != nullptr ? batch.pool->ranges() : std::nullopt)
    for (const RequestRange& range : *ranges) log.add(Record::await, range.first, range.count);
  else
    for (const Request* request : batch.requests)
      if (request != nullptr) awaited.add(*request);
  awaited.finish();
  log.stream().publish();
}

/// Likewise for a run of polls. One that goes on with the last run's requests names only the new ones.
void publish_polled(Thread& thread, const Batch& batch, uint64_t run) {
  if (run == 0) return;
  auto known = batch.pool != nullptr ? batch.pool->polled_in(thread.poll_chain) : std::nullopt;
  if (run != thread.poll_run) {
    const auto was_polled = [&](const Request* request) {
      return is_active(request) && request->poll_chain == thread.poll_chain;
    };
    if (thread.still_polled > 1 && thread.poll_run == thread.log.previous_run() &&
        std::cmp_equal(known ? known->named : std::ranges::count_if(batch.requests, was_polled),
                       thread.still_polled)) {
      thread.log.await_again();
    } else {
      thread.poll_chain = run;
      thread.still_polled = 0;
      known.reset();
    }
    thread.poll_run = run;
  }
  RequestList awaited(thread.log, Record::await);
  const auto name = [&](Request* request) {
    if (!is_active(request) || request->poll_chain == thread.poll_chain) return;
    request->poll_chain = thread.poll_chain;
    awaited.add(*request);
    ++thread.still_polled;
  };
  if (known) {
    for (const uint32_t place : known->others)
      if (place < batch.requests.size()) name(batch.requests[place]);
  } else {
    std::ranges::for_each(batch.requests, name);
  }
  if (batch.pool != nullptr) batch.pool->note_all_polled(thread.poll_chain);
  awaited.finish();
  thread.log.stream().publish();
}

/// Any receive may be cancelled by another thread while this one waits for it.
bool needs_status(const Request* request) {
  return is_active(request) && (request->cancel_asked || request->operation.kind() == OpKind::receive ||
                                request->file_read.bytes > 0);
}

/// An operation is counted when it is posted in a pause, unless only its end tells what it took.
void settle_skipped(CallLog& log, const Request& request, const Status& status) {
  const Tuple& posted = request.operation;
  if (was_cancelled(status))
    log.count_skipped_at(request.name.number, posted, -1);
  else if (is_wildcard(posted))
    log.count_skipped_at(request.name.number, as_received(posted, status), 1);
}

void add_completed(const Call& call, RequestList& completed, Request* request, const Status* status) {
  if (!is_active(request)) return;
  completed.add(*request);
  if (status != nullptr && request->file_read.bytes > 0) settle_read(request->file_read, *status);
  // MPI_Isendrecv's status is left empty by some MPIs, and so is that of a receive from MPI_PROC_NULL.
  if (status != nullptr && needs_status(request) && request->operation_count == 1 &&
      request->operation.peer != format::null_process) {
    if (!is_in_log(request)) {
      settle_skipped(call.log(), *request, *status);
    } else if (was_cancelled(*status)) {
      completed.finish();
      call.log().cancelled();
      call.log().recount(request->operation, -1, &request->name);
    } else if (request->operation.kind() == OpKind::receive) {
      if (differs(request->operation, *status)) completed.finish();
      call.add_status(request->operation, *status, &request->name);
    }
  }
  request->active = false;
  if (request->poll_chain == call.thread.poll_chain && call.thread.still_polled > 0)
    --call.thread.still_polled;
}

/// Writes which requests a Wait or Test call completed.
void add_all_completed(const Call& call, const Batch& batch, const Status* statuses, int code) {
  const Invocation& arguments = call.arguments;
  const bool in_status = statuses != nullptr && has_error_class(code, mpi.error_in_status);
  const bool answered = in_status || took_effect(code);
  RequestList completed(call.log(), Record::complete);
  const auto add = [&](size_t request, size_t status) {
    if (request >= batch.requests.size()) return;  // MPI_UNDEFINED
    if (in_status && error_of(status_at(statuses, status)) == mpi.error_pending) return;
    add_completed(call, completed, batch.requests[request],
                  statuses != nullptr ? &status_at(statuses, status) : nullptr);
  };
  if (answered && arguments.has(Role::index)) {
    add(*arguments.get<int*>(Role::index), 0);
  } else if (answered && arguments.has(Role::indices)) {
    for (int i = 0; i < *arguments.get<int*>(Role::done_count); ++i)
      add(arguments.element(Role::indices, i), i);
  } else if (answered) {
    for (size_t i = 0; i < batch.requests.size(); ++i) add(i, i);
  }
  for (size_t i = 0; code != mpi_success && i < batch.requests.size(); ++i)
    if (batch.was_freed(i)) add_completed(call, completed, batch.requests[i], nullptr);
  completed.finish();
}

/// Null if no request needs one.
const Status* ensure_statuses(Invocation& arguments, const Batch& batch) {
  if (arguments.get<Word>(Role::status) != mpi.ignored_status)
    return arguments.get<const Status*>(Role::status);
  if (batch.pool == nullptr && std::ranges::none_of(batch.requests, needs_status)) return nullptr;
  arguments.set(Role::status, batch.spare_statuses);
  return batch.spare_statuses;
}

/// Nothing if the call has completed all.
std::optional<std::span<const int>> completed_places(const Invocation& arguments) {
  if (arguments.has(Role::index)) return std::span(arguments.get<const int*>(Role::index), 1);
  if (!arguments.has(Role::indices)) return std::nullopt;
  return std::span(arguments.get<const int*>(Role::indices),
                   std::max(0, *arguments.get<int*>(Role::done_count)));
}

bool completed_nothing(const Call& call, int code) {
  if (call.arguments.has(Role::flag)) return call.found_nothing(code);
  return code == mpi_success && *call.arguments.get<int*>(Role::done_count) == 0;
}

/// MPI frees the request that failed before it runs the error handler. Of several, nothing says which that
/// was, so all count as over until the program waits for one again.
void end_held_requests(Thread& thread) {
  std::span held(reinterpret_cast<Request**>(thread.scratch.data()), thread.held);
  if (thread.held_pool != nullptr) {
    held = thread.held_pool->requests();
    thread.held_pool->dissolve();
  }
  CallLog& log = thread.log;
  if (std::exchange(thread.polling, false))
    log.enter({.site = thread.held_site}, thread.held_since);
  else
    log.stream().drop_unsettled();
  RequestList completed(log, Record::complete);
  for (const Request* request : held)
    if (request != nullptr) completed.add(*request);
  completed.finish();
  log.failed(mpi.error_unknown);
  return_in_doubt(held);
}

}  // namespace

[[gnu::flatten]] int complete(Call& call) {
  CallLog& log = call.log();
  const Invocation& arguments = call.arguments;
  const bool is_poll = (arguments.function.traits & polls) != 0;
  Batch batch(call, is_poll || arguments.has(Role::index) || arguments.has(Role::indices));
  const Status* statuses = ensure_statuses(call.arguments, batch);
  Thread& thread = call.thread;
  thread.abandon = end_held_requests;
  thread.held = batch.requests.size();
  thread.held_pool = batch.pool;
  int code = mpi_success;
  if (is_poll) {
    thread.held_site = call.site;
    thread.held_since = call.entered;
    // A loop may go on testing a request that is over while it polls for another, and MPI then says "done".
    const bool is_idle_turn = thread.still_polled > 0 && batch.are_all_null();
    code = call.forward_poll();
    thread.abandon = nullptr;
    if (completed_nothing(call, code) || (is_idle_turn && code == mpi_success)) {
      publish_polled(thread, batch, log.fold_poll(call.site, call.entered, ticks()));
      batch.completed.emplace();
      return code;
    }
    log.enter({.site = call.site}, call.entered);
  } else {
    log.enter({.site = call.site}, call.entered);
    log.stream().settle();
    publish_awaited(log, batch);
    code = call.arguments.forward();
    thread.abandon = nullptr;
    log.stream().drop_unsettled();
  }
  add_all_completed(call, batch, statuses, code);
  if (batch.pool != nullptr && code == mpi_success) batch.completed = completed_places(arguments);
  log.leave(ticks());
  return code;
}

int start(Call& call) {
  CallLog& log = call.log();
  const Batch batch(call);
  log.enter({.site = call.site}, call.entered);
  for (Request* request : batch.requests) {
    if (request == nullptr || !request->is_persistent) continue;
    request->active = true;
    request->cancel_asked = false;
    request->poll_chain = 0;
    request->name = log.next_request();
    log.add(Record::operation, request->operation);
    if ((request->operation.operation & format::partitioned) != 0)
      note_partitioned_start(request->key, request->name);
  }
  log.stream().settle();
  const int code = call.arguments.forward();
  if (code != mpi_success) log.failed(code);
  log.leave(ticks());
  return code;
}

int release(Call& call) {
  const Batch batch(call);
  call.enter();
  const int code = call.arguments.forward();
  if (code == mpi_success && !batch.requests.empty() && is_in_log(batch.requests[0])) {
    const Request& request = *batch.requests[0];
    call.log().add(Record::release, request.name, request.operation_count);
    // Nobody will learn whether the cancel worked. For a receive it almost always does.
    if (request.cancel_asked && request.operation.kind() == OpKind::receive) {
      call.log().cancelled();
      call.log().recount(request.operation, -1, &request.name);
    }
  }
  call.log().leave(ticks());
  return code;
}

int cancel(Call& call) {
  // The request is put back before MPI acts, since another thread may be about to complete it.
  if (const Batch batch(call); !batch.requests.empty() && batch.requests[0] != nullptr)
    batch.requests[0]->cancel_asked = true;
  call.enter();
  const int code = call.arguments.forward();
  call.log().leave(ticks());
  return code;
}

}  // namespace rankscope::recorder
