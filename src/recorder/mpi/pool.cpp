#include "recorder/mpi/pool.hpp"

#include <cstring>

#include "recorder/core/thread.hpp"
#include "recorder/mpi/request_table.hpp"

namespace rankscope::recorder {
namespace {

constexpr size_t smallest_pool = 32;

RequestTable pooled_requests;
uint64_t calls_of_pools;

const void* variable_at(const void* handles, size_t place) {
  return static_cast<const char*>(handles) + place * mpi.handle_size;
}

}  // namespace

Pool* Pool::open(Thread& thread, const void* handles, size_t count) {
  if (count < smallest_pool) return nullptr;
  if (thread.pools == nullptr) {
    const KeepErrno keep;
    thread.pools = allocate<Pools>();
    if (thread.pools == nullptr) return nullptr;
  }
  auto& all = thread.pools->all;
  Pool* pool = std::ranges::find(all, handles, &Pool::address_);
  if (pool == all.end()) pool = std::ranges::min_element(all, {}, &Pool::last_call_);
  pool->address_ = handles;
  if (pool->calls_to_skip_ > 0) {
    --pool->calls_to_skip_;
    return nullptr;
  }
  const Lock lock(request_mutex, mpi.threaded);
  return pool->follow(handles, count) ? pool : nullptr;
}

Request* Pool::give_up(Handle handle, const void* variable) {
  Request* request = pooled_requests.find(handle, variable);
  if (request == nullptr || request->pool->is_in_call_) return nullptr;
  if (request->joined_active) request->pool->has_ranges_ = false;
  return request->pool->vacate(request->place);
}

bool Pool::resize(size_t count) {
  if (count <= count_) return true;
  if (members_.reserve(count) == nullptr || seen_.reserve(count * mpi.handle_size) == nullptr ||
      changed_.reserve(count) == nullptr || unnamed_.reserve(count) == nullptr)
    return false;
  std::fill(members_.data() + count_, members_.data() + count, nullptr);
  std::memset(seen_.data() + count_ * mpi.handle_size, 0, (count - count_) * mpi.handle_size);
  count_ = count;
  return true;
}

size_t Pool::find_changes(const void* handles, size_t count) {
  size_t found = 0;
  const auto differs = [&](size_t first, size_t end) {
    return std::memcmp(variable_at(handles, first), variable_at(seen_.data(), first),
                       (end - first) * mpi.handle_size) != 0;
  };
  constexpr size_t block = 1024, piece = 32;
  for (size_t first = 0; first < count; first += block) {
    const size_t end = std::min(first + block, count);
    if (!differs(first, end)) continue;
    for (size_t begin = first; begin < end; begin += piece) {
      const size_t last = std::min(begin + piece, end);
      for (size_t place = differs(begin, last) ? begin : last; place < last; ++place)
        if (handle_at(handles, place) != handle_at(seen_.data(), place)) changed_.data()[found++] = place;
    }
  }
  return found;
}

bool Pool::follow(const void* handles, size_t count) {
  if (!resize(count)) return false;
  const uint64_t call = last_call_ = ++calls_of_pools;
  is_in_call_ = true;
  const std::span changed(changed_.data(), find_changes(handles, count));
  // All go first, since a request may only have moved to another place.
  displaced_ = 0;
  const auto displace = [&](size_t place) {
    Request* request = vacate(place);
    if (request == nullptr) return;
    displaced_ += request->joined_active ? 1 : 0;
    request->displaced_in = call;
    loose_requests.link_or_drop(request, true);
  };
  for (; count_ > count; --count_) displace(count_ - 1);
  std::for_each(changed.rbegin(), changed.rend(), displace);
  // A program that shifts its array along is served better without a pool.
  if (displaced_ > count / 4) calls_to_skip_ = 64;
  for (const uint32_t place : changed) adopt(place, variable_at(handles, place), call);
  has_ranges_ = has_ranges_ && displaced_ == 0;
  return true;
}

void Pool::adopt(size_t place, const void* variable, uint64_t call) {
  Request* request = take_request(variable);
  if (request == nullptr && handle_at(variable) != mpi.null_request) return;
  if (request != nullptr) {
    request->may_be_freed = false;
    if (!pooled_requests.link(request, false)) return recycle(request);
  }
  std::memcpy(seen_.data() + place * mpi.handle_size, variable, mpi.handle_size);
  if (request == nullptr) return;
  members_.data()[place] = request;
  request->pool = this;
  request->place = place;
  request->joined_active = request->active;
  if (!request->active) return;
  ++active_;
  if (request->displaced_in == call)
    --displaced_;
  else if (has_ranges_)
    add_to_ranges(*request);
  if (request->poll_chain == chain_)
    ++named_;
  else if (unnamed_count_ < count_)
    unnamed_.data()[unnamed_count_++] = place;
  else
    chain_ = 0;
}

Request* Pool::vacate(size_t place) {
  std::memset(seen_.data() + place * mpi.handle_size, 0, mpi.handle_size);
  Request* request = std::exchange(members_.data()[place], nullptr);
  if (request == nullptr) return nullptr;
  pooled_requests.unlink(request);
  if (!request->joined_active) return request;
  --active_;
  if (request->poll_chain == chain_) --named_;
  return request;
}

void Pool::add_to_ranges(const Request& request) {
  if (request.name.stream == CallLog::no_stream) return;
  RequestRange* last = range_count_ > 0 ? &ranges_.data()[range_count_ - 1] : nullptr;
  if (last != nullptr && last->first.stream == request.name.stream &&
      last->first.number + last->count == request.name.number)
    last->count += request.operation_count;
  else if (range_count_ < count_ + count_ / 4 && ranges_.reserve(range_count_ + 1) != nullptr)
    ranges_.data()[range_count_++] = {request.name, request.operation_count};
  else
    has_ranges_ = false;
}

std::optional<std::span<const RequestRange>> Pool::ranges() {
  if (!std::exchange(has_ranges_, true)) {
    range_count_ = 0;
    for (const Request* request : requests())
      if (request != nullptr && request->active) add_to_ranges(*request);
  }
  if (!has_ranges_) return std::nullopt;
  return std::span(ranges_.data(), range_count_);
}

std::optional<Pool::Polled> Pool::polled_in(uint64_t chain) const {
  if (chain == 0 || chain != chain_) return std::nullopt;
  return Polled{named_, {unnamed_.data(), unnamed_count_}};
}

void Pool::note_all_polled(uint64_t chain) {
  chain_ = chain;
  named_ = active_;
  unnamed_count_ = 0;
}

void Pool::keep(const void* handles, std::span<const int> completed) {
  const Lock lock(request_mutex, mpi.threaded);
  for (const size_t place : completed) {
    Request* request = place < count_ ? vacate(place) : nullptr;  // or it is MPI_UNDEFINED
    if (request == nullptr) continue;
    if (handle_at(handles, place) == mpi.null_request)
      recycle(request);
    else
      loose_requests.link_or_drop(request, true);
  }
  is_in_call_ = false;
}

void Pool::dissolve() {
  const Lock lock(request_mutex, mpi.threaded);
  for (Request* request : requests())
    if (request != nullptr) pooled_requests.unlink(request);
  count_ = active_ = chain_ = 0;
  is_in_call_ = has_ranges_ = false;
}

}  // namespace rankscope::recorder
