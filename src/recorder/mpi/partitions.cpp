#include "recorder/mpi/partitions.hpp"

#include "recorder/core/word_map.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/call.hpp"

namespace rankscope::recorder {
namespace {

Mutex mutex;
WordMap<int64_t> last_by_envelope;
WordMap<format::RequestName> started;

/// Of the call's request. Its stream is `no_stream` unless its start is in the log.
format::RequestName started_name(const Call& call) {
  const Lock lock(mutex, mpi.threaded);
  const format::RequestName* name = started.find(handle_of(call.arguments, Role::request_value));
  return name != nullptr ? *name : format::RequestName{CallLog::no_stream};
}

}  // namespace

int64_t next_partitioned(const Tuple& operation) {
  constexpr int64_t step = format::partitioned & -format::partitioned;
  const std::array envelope{operation.operation, operation.communicator, operation.peer, operation.tag};
  const uint64_t key = XXH3_64bits(envelope.data(), sizeof envelope) | 1;
  const Lock lock(mutex, mpi.threaded);
  const int64_t* last = last_by_envelope.find(key);
  const int64_t bits = (last != nullptr ? *last % format::partitioned : 0) + step;
  last_by_envelope.set(key, bits);
  return bits;
}

void note_partitioned_start(uint64_t key, format::RequestName name) {
  const Lock lock(mutex, mpi.threaded);
  started.set(key, name);
}

int mark_ready(Call& call) {
  const format::RequestName name = started_name(call);
  const bool is_in_log = name.stream != CallLog::no_stream;
  if (is_in_log) call.log().mode = CallLog::Mode::writing;
  call.enter();
  const int code = call.arguments.forward();
  if (is_in_log && code == mpi_success) call.log().add(Record::ready, name, 1);
  call.log().leave(ticks());
  return code;
}

/// The trace does not say which partition came when, so these polls await nothing.
int poll_partition(Call& call) { return call.poll_for({.site = call.site}); }

}  // namespace rankscope::recorder
