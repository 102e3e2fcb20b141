// The calls that begin, end and flush the epochs of one-sided communication.
#include <utility>

#include "format/window_tries.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {
namespace {

/// With the call's target, if it names one.
Tuple on_window(const Call& call, OpKind kind, EpochKind epoch = {}) {
  Tuple tuple = call.tuple(kind, communicator_of(call.arguments));
  tuple.tag = static_cast<int64_t>(epoch);
  if (call.arguments.has(Role::destination))
    tuple.peer = neutral_rank(call.arguments.get<int>(Role::destination));
  return tuple;
}

/// The members of the call's group, as ranks of its window. Empty if either handle is bad.
std::span<const int> peers_in_window(const Call& call, int64_t window) {
  const Handle group = handle_of(call.arguments, Role::group);
  if (window == format::no_communicator || !is_valid(group, mpi.null_group)) return {};
  const KeepErrno keep;
  int count = 0;
  mpi.Group_size(group, &count);
  auto* ranks = reinterpret_cast<int*>(call.thread.scratch.reserve(2 * sizeof(int) * count));
  Handle members{};
  if (count <= 0 || ranks == nullptr ||
      mpi.Win_get_group(handle_of(call.arguments, Role::window), &members) != mpi_success)
    return {};
  for (int index = 0; index < count; ++index) ranks[index] = index;
  mpi.Group_translate_ranks(group, count, ranks, members, ranks + count);
  mpi.Group_free(&members);
  return {ranks + count, static_cast<size_t>(count)};
}

int begin_with_group(Call& call, EpochKind epoch) {
  Tuple tuple = on_window(call, OpKind::epoch_begin, epoch);
  const std::span<const int> peers = peers_in_window(call, tuple.communicator);
  CallLog& log = call.log();
  tuple.peer = peers.empty() ? format::null_process : neutral_rank(peers.front());
  log.enter(tuple, call.entered);
  for (size_t index = 1; index < peers.size(); ++index) {
    tuple.peer = neutral_rank(peers[index]);
    log.add(Record::operation, tuple);
  }
  log.stream().settle();
  const int code = call.arguments.forward();
  if (code != mpi_success) log.failed(code);
  log.leave(ticks());
  return code;
}

/// Comes before a try, and before the locks and flushes between tries. Any other call ends the loop.
void follow_tries(const Call& call, bool is_try) {
  WindowTries& tries = call.thread.tries;
  const uint64_t completed = call.log().completed();
  if (std::exchange(tries.completed_then, completed + 1) != completed) tries.count = 0;
  if (is_try) {
    const int target = call.arguments.has(Role::destination) ? call.arguments.get<int>(Role::destination) : 0;
    if (tries.site != call.site || tries.target != target) tries.count = 0;
    tries.site = call.site;
    tries.target = target;
    ++tries.count;
  }
  if (tries.count >= format::fewest_window_tries) ++tries.futile;
}

}  // namespace

int begin_access(Call& call) { return begin_with_group(call, EpochKind::access); }
int begin_exposure(Call& call) { return begin_with_group(call, EpochKind::exposure); }
int end_access(Call& call) { return call.perform(on_window(call, OpKind::epoch_end, EpochKind::access)); }

int end_exposure(Call& call) {
  const Tuple end = on_window(call, OpKind::epoch_end, EpochKind::exposure);
  return call.arguments.has(Role::flag) ? call.poll_for(end) : call.perform(end);
}

int lock_window(Call& call) {
  follow_tries(call, false);
  const bool excludes =
      call.arguments.has(Role::mode) && call.arguments.get<int>(Role::mode) == mpi.lock_exclusive;
  return call.perform(
      on_window(call, OpKind::epoch_begin, excludes ? EpochKind::exclusive_lock : EpochKind::shared_lock));
}

int unlock_window(Call& call) {
  follow_tries(call, false);
  return call.perform(on_window(call, OpKind::epoch_end, EpochKind::shared_lock));
}

int flush_window(Call& call) {
  follow_tries(call, false);
  return call.perform(on_window(call, OpKind::flush));
}

int compare_and_swap(Call& call) {
  follow_tries(call, true);
  return remote_access(call);
}

int sync_window(Call& call) {
  follow_tries(call, true);
  return plain(call);
}

}  // namespace rankscope::recorder
