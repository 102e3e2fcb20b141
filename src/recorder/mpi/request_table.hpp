// Requests by handle. All of it needs `request_mutex` if MPI is threaded.
#pragma once

#include <utility>

#include "recorder/core/word_map.hpp"
#include "recorder/mpi/requests.hpp"

namespace rankscope::recorder {

inline Mutex request_mutex;
inline Request* spare_requests = nullptr;

inline void recycle(Request* request) { request->newer = std::exchange(spare_requests, request); }

class RequestTable {
 public:
  /// False when memory is short.
  bool link(Request* request, bool as_oldest) {
    Request** oldest = oldest_by_handle_.find(request->key);
    if (oldest != nullptr && *oldest != nullptr && (*oldest)->may_be_freed) [[unlikely]]
      recycle(std::exchange(*oldest, nullptr));
    if (oldest == nullptr || *oldest == nullptr) {
      request->older = request->newer = request;
      if (oldest == nullptr) return oldest_by_handle_.set(request->key, request);
      *oldest = request;
      return true;
    }
    request->newer = *oldest;
    request->older = (*oldest)->older;
    request->older->newer = request->newer->older = request;
    if (as_oldest) *oldest = request;
    return true;
  }

  void link_or_drop(Request* request, bool as_oldest) {
    if (!link(request, as_oldest)) recycle(request);
  }

  /// Of the handle in `variable`; null if there is none.
  Request* find(Handle handle, const void* variable) const {
    Request* const* oldest = oldest_by_handle_.find(handle);
    return oldest != nullptr && *oldest != nullptr ? choose(*oldest, variable) : nullptr;
  }

  Request* take(Handle handle, const void* variable) {
    Request** oldest = oldest_by_handle_.find(handle);
    if (oldest == nullptr || *oldest == nullptr) return nullptr;
    if ((*oldest)->newer == *oldest) return std::exchange(*oldest, nullptr);
    Request* request = choose(*oldest, variable);
    unlink(*oldest, request);
    return request;
  }

  void unlink(Request* request) { unlink(*oldest_by_handle_.find(request->key), request); }

 private:
  /// Equal handles are all complete, so which one a call gets matters little, and the search is short.
  static Request* choose(Request* oldest, const void* variable) {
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

  static void unlink(Request*& oldest, Request* request) {
    request->older->newer = request->newer;
    request->newer->older = request->older;
    if (request == oldest) oldest = request->newer != request ? request->newer : nullptr;
  }

  // Each heads a circular list of the requests with that handle. MPI reuses its handles, so an entry stays
  // when its list is empty.
  WordMap<Request*> oldest_by_handle_;
};

/// Those that no call and no pool has.
inline RequestTable loose_requests;

}  // namespace rankscope::recorder
