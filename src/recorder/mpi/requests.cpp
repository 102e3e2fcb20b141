#include "recorder/mpi/requests.hpp"

#include <utility>

#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

Mutex mutex;
// Each heads a circular list of the requests with that handle. MPI reuses its handles, so an entry stays
// when its list is empty.
WordMap<Request*> oldest_by_handle;
Request* spare;

void recycle(Request* request) {
  request->newer = spare;
  spare = request;
}

void link(Request* request, bool as_oldest) {
  Request** oldest = oldest_by_handle.find(request->key);
  if (oldest != nullptr && *oldest != nullptr && (*oldest)->may_be_freed) [[unlikely]]
    recycle(std::exchange(*oldest, nullptr));
  if (oldest == nullptr || *oldest == nullptr) {
    request->older = request->newer = request;
    if (oldest != nullptr)
      *oldest = request;
    else if (!oldest_by_handle.set(request->key, request))
      recycle(request);
    return;
  }
  request->newer = *oldest;
  request->older = (*oldest)->older;
  request->older->newer = request->newer->older = request;
  if (as_oldest) *oldest = request;
}

/// Equal handles are all complete, so which one a call gets matters little, and the search is short.
Request* choose(Request* oldest, const void* variable) {
  constexpr int reach = 16;
  Request* forward = oldest;
  Request* backward = oldest->older;
  for (int step = 0; step < reach; ++step, forward = forward->newer, backward = backward->older) {
    if (forward->variable == variable) return forward;
    if (backward->variable == variable) return backward;
    if (forward == backward) break;
  }
  return oldest;
}

Request* take(const void* variable) {
  const Handle handle = handle_at(variable);
  Request** oldest = handle != mpi.null_request ? oldest_by_handle.find(handle) : nullptr;
  if (oldest == nullptr || *oldest == nullptr) return nullptr;
  if ((*oldest)->newer == *oldest) return std::exchange(*oldest, nullptr);
  Request* request = choose(*oldest, variable);
  request->older->newer = request->newer;
  request->newer->older = request->older;
  if (request == *oldest) *oldest = request->newer;
  return request;
}

}  // namespace

void keep_request(const Invocation& arguments, std::span<const format::Tuple> operations,
                  const format::RequestName* name) {
  const void* variable = arguments.get<const void*>(Role::request);
  const Handle handle = handle_at(variable);
  if (handle == mpi.null_request) return;
  const Lock lock(mutex, mpi.threaded);
  Request* request = spare;
  if (request != nullptr) {
    spare = request->newer;
  } else {
    const KeepErrno keep;
    request = allocate<Request>();
    if (request == nullptr) return;
  }
  request->key = handle;
  request->variable = variable;
  request->operation = operations.front();
  request->operation_count = operations.size();
  request->poll_run = 0;
  request->file_read.bytes = 0;
  request->cancel_asked = request->may_be_freed = false;
  request->active = name != nullptr;
  request->is_persistent = name == nullptr;
  if (name != nullptr) request->name = {name->stream, name->number};
  link(request, false);
}

void take_requests(const void* handles, std::span<Request*> taken) {
  const Lock lock(mutex, mpi.threaded);
  for (size_t i = 0; i < taken.size(); ++i)
    taken[i] = take(static_cast<const char*>(handles) + i * mpi.handle_size);
}

void return_requests(const void* handles, std::span<Request* const> taken) {
  const Lock lock(mutex, mpi.threaded);
  for (size_t i = taken.size(); i-- > 0;) {
    if (taken[i] == nullptr) continue;
    if (handle_at(handles, i) == mpi.null_request)
      recycle(taken[i]);
    else
      link(taken[i], true);
  }
}

void return_in_doubt(std::span<Request* const> taken) {
  const Lock lock(mutex, mpi.threaded);
  for (Request* request : taken) {
    if (request == nullptr) continue;
    request->may_be_freed = true;
    if (Request* const* other = oldest_by_handle.find(request->key); other != nullptr && *other != nullptr)
      recycle(request);
    else
      link(request, true);
  }
}

}  // namespace rankscope::recorder
