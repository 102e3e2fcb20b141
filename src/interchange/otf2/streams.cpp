#include "interchange/otf2/streams.hpp"

#include "base/error.hpp"

namespace rankscope::otf2 {
namespace {

using EventCallbacks = OTF2_EvtReaderCallbacks;

struct Listener {
  RankReader& reader;
  uint64_t events = 0;  ///< that were taken
  std::string problem;
};

/// Registers a lambda that captures nothing, and takes the reader and then the record's fields.
template <class Take, class... Fields>
void on(EventCallbacks* callbacks,
        OTF2_ErrorCode (*set)(EventCallbacks*,
                              OTF2_CallbackCode (*)(OTF2_LocationRef, OTF2_TimeStamp, uint64_t, void*,
                                                    OTF2_AttributeList*, Fields...)),
        Take /*take*/) {
  set(callbacks, [](OTF2_LocationRef, OTF2_TimeStamp time, uint64_t, void* data,
                    OTF2_AttributeList* attributes, Fields... fields) {
    Listener& listener = *static_cast<Listener*>(data);
    try {
      listener.reader.advance(time, attributes);
      Take()(listener.reader, fields...);
      ++listener.events;
      return OTF2_CALLBACK_SUCCESS;
    } catch (const std::exception& problem) {  // none may pass through the library
      listener.problem = problem.what();
      return OTF2_CALLBACK_INTERRUPT;
    }
  });
}

#define ON(kind, ...) on(callbacks, OTF2_EvtReaderCallbacks_Set##kind##Callback, __VA_ARGS__)
#define USE(kind, method) ON(kind, [](RankReader& reader, auto... fields) { reader.method(fields...); })
#define COUNT(kind) ON(kind, [](RankReader& reader, auto...) { ++reader.outcome().unused[#kind]; })
// Windows also stand for a GPU's memory, and for that of other libraries.
#define USE_IN_MPI(kind, method)                                     \
  ON(kind, [](RankReader& reader, auto... fields) {                  \
    if (!reader.method(fields...)) ++reader.outcome().unused[#kind]; \
  })

void use_records(EventCallbacks* callbacks) {
  USE(Enter, enter);
  USE(Leave, leave);
  USE(CallingContextEnter, enter_context);
  USE(CallingContextLeave, leave_context);
  USE(Metric, metric);
  USE(MeasurementOnOff, measurement);
  USE(ProgramBegin, program_begin);
  USE(ProgramEnd, program_end);
  USE(ThreadBegin, thread_begin);
  USE(ThreadEnd, thread_end);
  USE(ThreadCreate, ignore);
  USE(ThreadWait, await_thread);
  USE(ThreadFork, fork);
  USE(ThreadJoin, ignore);
  USE(ThreadTeamBegin, begin_team);
  USE(ThreadTeamEnd, end_team);
  USE(ThreadAcquireLock, acquire);
  USE(ThreadReleaseLock, release);
  USE(MpiSend, send);
  USE(MpiRecv, receive);
  USE(MpiIsend, begin_send);
  USE(MpiIsendComplete, end_send);
  USE(MpiIrecvRequest, begin_receive);
  USE(MpiIrecv, end_receive);
  USE(MpiRequestCancelled, cancel);
  USE(MpiCollectiveBegin, enter_collective);
  USE(MpiCollectiveEnd, collective);
  USE(NonBlockingCollectiveRequest, begin_collective);
  USE(NonBlockingCollectiveComplete, end_collective);
  USE(CommCreate, create_communicator);
  USE_IN_MPI(RmaWinCreate, pass_over);
  USE_IN_MPI(RmaWinDestroy, pass_over);
  USE_IN_MPI(RmaCollectiveBegin, pass_over);
  USE_IN_MPI(RmaPut, put);
  USE_IN_MPI(RmaGet, get);
  USE_IN_MPI(RmaAtomic, atomic);
  USE_IN_MPI(RmaOpCompleteBlocking, end_transfer);
  USE_IN_MPI(RmaOpCompleteNonBlocking, end_transfer);
  USE_IN_MPI(RmaOpCompleteRemote, end_transfer);
  USE_IN_MPI(RmaGroupSync, sync_with_group);
  USE_IN_MPI(RmaRequestLock, lock);
  USE_IN_MPI(RmaAcquireLock, lock);
  USE_IN_MPI(RmaReleaseLock, unlock);
  USE_IN_MPI(RmaSync, sync_with_target);
  USE_IN_MPI(RmaCollectiveEnd, window_collective);
  USE(IoOperationBegin, begin_io);
  USE(IoOperationComplete, end_io);
  USE(IoOperationCancelled, cancel_io);
  USE(IoDuplicateHandle, duplicate_handle);
  USE(ParameterUnsignedInt, parameter);
}

void count_other_records(EventCallbacks* callbacks) {
  // clang-format off
  COUNT(Unknown); COUNT(BufferFlush); COUNT(MpiRequestTest); COUNT(OmpFork); COUNT(OmpJoin);
  COUNT(OmpAcquireLock); COUNT(OmpReleaseLock); COUNT(OmpTaskCreate); COUNT(OmpTaskSwitch);
  COUNT(OmpTaskComplete); COUNT(ParameterString); COUNT(ParameterInt); COUNT(RmaTryLock);
  COUNT(RmaWaitChange); COUNT(RmaOpTest); COUNT(ThreadTaskCreate); COUNT(ThreadTaskSwitch);
  COUNT(ThreadTaskComplete);
  COUNT(CallingContextSample); COUNT(IoCreateHandle); COUNT(IoDestroyHandle); COUNT(IoSeek);
  COUNT(IoChangeStatusFlags); COUNT(IoDeleteFile); COUNT(IoOperationTest); COUNT(IoOperationIssued);
  COUNT(IoAcquireLock); COUNT(IoReleaseLock); COUNT(IoTryLock); COUNT(CommDestroy);
  // clang-format on
}

#undef USE_IN_MPI
#undef COUNT
#undef USE
#undef ON

/// They hold the location's clock offsets and its own ids, which the library then applies to its events.
void read_local_definitions(const Archive& archive, OTF2_LocationRef location, Outcome& outcome) {
  const Path file = archive.file_of(location, ".def");
  if (!exists(file)) {
    ++outcome.without_definitions;
    return;
  }
  archive.check_definitions(file);
  OTF2_DefReader* reader = checked(OTF2_Reader_GetDefReader(archive.reader(), location), file, "read");
  uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalDefinitions(archive.reader(), reader, &count);
  check(code, file, fmt::format("read definition {}", count + 1));
  OTF2_Reader_CloseDefReader(archive.reader(), reader);
}

/// Gives the reason why it stopped after `listener.events`, or nothing if it read them all.
std::string read_events(const Archive& archive, OTF2_LocationRef location, Listener& listener) {
  const Path file = archive.file_of(location, ".evt");
  const auto whole_events = archive.events_before_cut(file);
  const uint64_t size = file_size(file);
  std::string cut = fmt::format("the file ends at byte {} without its end mark", size);
  if (whole_events == 0) return cut;
  OTF2_EvtReader* events = OTF2_Reader_GetEvtReader(archive.reader(), location);
  if (events == nullptr) return last_problem();
  const Owned<EventCallbacks, OTF2_EvtReaderCallbacks_Delete> callbacks(OTF2_EvtReaderCallbacks_New());
  use_records(callbacks.get());
  count_other_records(callbacks.get());
  check(OTF2_EvtReader_SetCallbacks(events, callbacks.get(), &listener), file, "read");
  uint64_t count = 0;
  const OTF2_ErrorCode code =
      OTF2_EvtReader_ReadEvents(events, std::min(whole_events.value_or(size), size), &count);
  OTF2_Reader_CloseEvtReader(archive.reader(), events);
  if (code != OTF2_SUCCESS) return listener.problem.empty() ? last_problem() : listener.problem;
  return whole_events ? cut : "";
}

}  // namespace

void read_streams(const Path& anchor, const Definitions& definitions, const Process& process,
                  RankReader& reader, Progress& progress) {
  const Archive archive(anchor);
  for (const OTF2_LocationRef location : process.streams)
    check(OTF2_Reader_SelectLocation(archive.reader(), location), anchor, "select a location");
  check(OTF2_Reader_OpenDefFiles(archive.reader()), anchor, "open its definitions");
  check(OTF2_Reader_OpenEvtFiles(archive.reader()), anchor, "open its events");
  std::vector<std::string>& damage = reader.outcome().damage;
  for (const OTF2_LocationRef location : process.streams) {
    const Path file = archive.file_of(location, ".evt");
    if (exists(file)) {
      read_local_definitions(archive, location, reader.outcome());
      Listener listener{reader};
      reader.begin_stream(location);
      if (const std::string problem = read_events(archive, location, listener); !problem.empty())
        damage.push_back(fmt::format("{}: event {}: {}", file.string(), listener.events + 1, problem));
      reader.end_stream();
    } else if (definitions.streams.at(location).events > 0) {
      damage.push_back(file.string() + ": the file is missing");
    }
    progress.advance(1);
  }
}

}  // namespace rankscope::otf2
