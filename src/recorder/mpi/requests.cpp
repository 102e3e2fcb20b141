#include "recorder/mpi/requests.hpp"

#include "recorder/mpi/pool.hpp"
#include "recorder/mpi/request_table.hpp"

namespace rankscope::recorder {

Request* take_request(const void* variable) {
  const Handle handle = handle_at(variable);
  if (handle == mpi.null_request) return nullptr;
  Request* request = loose_requests.take(handle, variable);
  return request != nullptr ? request : Pool::give_up(handle, variable);
}

void keep_request(const Invocation& arguments, std::span<const format::Tuple> operations,
                  const format::RequestName* name) {
  const void* variable = arguments.get<const void*>(Role::request);
  const Handle handle = handle_at(variable);
  if (handle == mpi.null_request) return;
  const Lock lock(request_mutex, mpi.threaded);
  Request* request = spare_requests;
  if (request != nullptr) {
    spare_requests = request->newer;
  } else {
    const KeepErrno keep;
    request = allocate<Request>();
    if (request == nullptr) return;
  }
  request->key = handle;
  request->variable = variable;
  request->operation = operations.front();
  request->operation_count = operations.size();
  request->poll_chain = 0;
  request->file_read.bytes = 0;
  request->cancel_asked = request->may_be_freed = false;
  request->active = name != nullptr;
  request->is_persistent = name == nullptr;
  if (name != nullptr) request->name = {name->stream, name->number};
  loose_requests.link_or_drop(request, false);
}

void take_requests(const void* handles, std::span<Request*> taken) {
  const Lock lock(request_mutex, mpi.threaded);
  for (size_t i = 0; i < taken.size(); ++i)
    taken[i] = take_request(static_cast<const char*>(handles) + i * mpi.handle_size);
}

void return_requests(const void* handles, std::span<Request* const> taken) {
  const Lock lock(request_mutex, mpi.threaded);
  for (size_t i = taken.size(); i-- > 0;) {
    if (taken[i] == nullptr) continue;
    if (handle_at(handles, i) == mpi.null_request)
      recycle(taken[i]);
    else
      loose_requests.link_or_drop(taken[i], true);
  }
}

void return_in_doubt(std::span<Request* const> taken) {
  const Lock lock(request_mutex, mpi.threaded);
  for (Request* request : taken) {
    if (request == nullptr) continue;
    request->may_be_freed = true;
    if (loose_requests.find(request->key, nullptr) != nullptr)
      recycle(request);
    else
      loose_requests.link_or_drop(request, true);
  }
}

}  // namespace rankscope::recorder
