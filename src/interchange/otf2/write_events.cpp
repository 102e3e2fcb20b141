// The events of one rank. An operation gets OTF2's own records if they can tell it, and notes otherwise.
#include <unordered_map>

#include "interchange/otf2/writer.hpp"

namespace rankscope::otf2 {
namespace {

/// By the function's name if that tells, as it does for "MPI_Igatherv_c" but not for "MPI_Start".
OTF2_CollectiveOp collective_op(const std::string& function, OpKind kind) {
  const NamedCollective* named = collective_named(function);
  const std::string_view name = named != nullptr ? named->blocking_form : function;
  for (const Collective& collective : collectives)
    if (collective.name == name && collective.kind() == kind) return collective.op;
  return std::ranges::find(collectives, kind, &Collective::kind)->op;
}

class EventWriter {
 public:
  EventWriter(Output& output, int number)
      : output_(output),
        trace_(output.trace),
        number_(number),
        rank_(trace_.ranks[number]),
        keeps_(output.excerpt.keeps[number]),
        attributes_(OTF2_AttributeList_New()) {
    for (OpId id(0); id < keeps_.size(); ++id)
      if (keeps_[id] && is_nonblocking(rank_.ops[id]) && rank_.ops[id].done.exists())
        completions_.push_back(id);
    std::ranges::stable_sort(completions_, std::less(), [&](OpId id) { return rank_.ops[id].done; });
    for (const Readiness& mark : rank_.readiness)
      if (mark.op < keeps_.size() && keeps_[mark.op]) readied_[mark.call] = mark.op;
    for (const Fold& row : rank_.folds)
      if (row.call == row.run) runs_.push_back(row.run);
    for (const Dependency& row : rank_.dependencies)
      if (row.kind == WaitKind::wait_at_thread_barrier &&
          trace_.construct_of(rank_.calls[row.release.call]) == Construct::barrier)
        barriers_[row.call] = barriers_[row.release.call] = row.release.call;
  }

  void write_stream(const Thread* thread) {
    writer_ = Output::checked(OTF2_Archive_GetEvtWriter(output_.archive, output_.streams.size()));
    if (thread != nullptr) write_thread(*thread);
    uint64_t events = 0;
    Output::check(OTF2_EvtWriter_GetNumberOfEvents(writer_, &events));
    Output::check(OTF2_Archive_CloseEvtWriter(output_.archive, writer_));
    output_.streams.push_back({number_, thread, events});
  }

 private:
  void write(auto record, auto... fields) {
    Output::check(record(writer_, attributes_.get(), now_, fields...));
  }
  void note(Note kind, OpId op) { write(OTF2_EvtWriter_ParameterUnsignedInt, static_cast<int>(kind), op); }
  void add(Extra extra, int64_t value) {
    if (value != 0)
      Output::check(OTF2_AttributeList_AddInt64(attributes_.get(), static_cast<int>(extra), value));
  }
  bool is_nonblocking(const Op& op) const { return rank_.envelope(op).is(Envelope::nonblocking); }
  bool is_selected(const Call& call) const { return output_.selection.touches(number_, call); }

  void write_thread(const Thread& thread) {
    now_ = 0;
    choose_readings(&thread - rank_.threads.data());
    if (&thread == rank_.threads.data()) choose_pauses();
    std::vector<Call> stack;
    for (const Call& call : rank_.calls_of(thread)) {
      if (!is_selected(call)) continue;
      for (; !stack.empty() && stack.back().depth >= call.depth; stack.pop_back()) leave(stack.back());
      enter(stack.emplace_back(call));
    }
    for (; !stack.empty(); stack.pop_back()) leave(stack.back());
    advance(trace_.duration);
  }

  void choose_readings(size_t thread) {
    readings_.clear();
    for (const Reading& reading : rank_.readings)
      if (reading.thread == thread && output_.selection.contains(number_, reading.time))
        readings_.push_back(reading);
    std::ranges::stable_sort(readings_, {}, &Reading::time);
    next_reading_ = 0;
  }

  /// They hold for the whole process, so only its first thread has them.
  void choose_pauses() {
    const Interval window = output_.selection.window().within({0, trace_.duration});
    for (const Interval& pause : rank_.pauses)
      if (const Interval part = pause.within(window); part.length() > 0)
        switches_.insert(switches_.end(), {part.begin, part.end});
  }

  /// Writes the pauses and readings up to that time.
  void advance(Time time) {
    const Interval window = output_.selection.window();
    time = std::clamp(time, window.begin, window.end);
    for (; next_switch_ < switches_.size() && switches_[next_switch_] <= time; ++next_switch_) {
      write_readings(switches_[next_switch_]);
      const OTF2_MeasurementMode mode = next_switch_ % 2 == 0 ? OTF2_MEASUREMENT_OFF : OTF2_MEASUREMENT_ON;
      write(OTF2_EvtWriter_MeasurementOnOff, mode);
    }
    write_readings(time);
  }

  void write_readings(Time time) {
    for (; next_reading_ < readings_.size(); ++next_reading_) {
      const Reading& reading = readings_[next_reading_];
      const Time at = std::min(reading.time, trace_.duration);  // the last is taken as the process exits
      if (at > time) break;
      now_ = std::max(now_, at);
      const OTF2_Type type = OTF2_TYPE_DOUBLE;
      const OTF2_MetricValue value{.floating_point = reading.value};
      write(OTF2_EvtWriter_Metric, reading.metric, 1, &type, &value);
    }
    now_ = std::max(now_, time);
  }

  void enter(const Call& call) {
    advance(call.enter);
    const Site& site = trace_.sites[call.site];
    if (site.location != 0)
      Output::check(OTF2_AttributeList_AddCallingContextRef(attributes_.get(), context_attribute, call.site));
    if (!trace_.locations[site.location].file.empty())
      Output::check(
          OTF2_AttributeList_AddSourceCodeLocationRef(attributes_.get(), line_attribute, site.location));
    add(Extra::call_flags, call.flags & (Call::open | Call::failed));
    if (trace_.construct_of(call) != Construct::none) describe_construct(call);
    const CallId awaiting = call.is(Call::folded) ? describe_polls(call) : call.id;
    write(OTF2_EvtWriter_Enter, site.function);
    for (const Op& op : rank_.ops_posted_by(call.id))
      if (keeps_[op.id]) post(op);
    if (const auto ready = readied_.find(call.id); ready != readied_.end())
      note(Note::readies, ready->second);
    if (!awaiting.exists()) return;
    for (const Await& await : rank_.awaits_of(awaiting))
      rank_.for_each_op(await, [&](OpId op) {
        // What failed probes waited for comes after them, and is found again by matching.
        const CallId posted = rank_.ops[op].post;
        if (!keeps_[op] || (posted > awaiting && rank_.thread_of(posted) == rank_.thread_of(awaiting)))
          return;
        if (!call.is(Call::folded) && rank_.is_complete_before(op, awaiting)) return;
        if (await.until.exists())
          add(Extra::further_runs,
              std::ranges::upper_bound(runs_, await.until) - std::ranges::upper_bound(runs_, awaiting));
        note(Note::awaits, op);
      });
  }

  void describe_construct(const Call& call) {
    if (call.is(Call::summed)) add(Extra::repeats, static_cast<int64_t>(rank_.count_of(call)));
    if (const auto barrier = barriers_.find(call.id); barrier != barriers_.end())
      return add(Extra::barrier, int64_t{barrier->second} + 1);
    const Dependency* row =
        std::ranges::lower_bound(rank_.dependencies, call.id, std::less(), &Dependency::call);
    if (row == rank_.dependencies.end() || row->call != call.id) return;
    add(Extra::releaser, rank_.thread_of(row->release.call) + 1);
    add(Extra::released_ns, trace_.time_of(row->release));
  }

  /// Gives the run's first row if this is the first of it to be written.
  CallId describe_polls(const Call& call) {
    const Fold& fold = rank_.fold_of(call);
    const bool continues = std::exchange(run_, fold.run) == fold.run;
    add(Extra::polls, static_cast<int64_t>(fold.count));
    add(Extra::busy_ns,
        rank_.busy_part(call, output_.selection.window().within({call.enter, call.leave}).length()));
    add(Extra::continues_run, continues ? 1 : 0);
    return continues ? CallId() : fold.run;
  }

  void leave(const Call& call) {
    advance(call.leave);
    const CallId id = call.id;
    for (const Op& op : rank_.ops_posted_by(id))
      if (keeps_[op.id] && !is_nonblocking(op)) complete(op);
    const auto done = [&](OpId op) { return rank_.ops[op].done; };
    for (const OpId op : std::ranges::equal_range(completions_, id, std::less(), done))
      complete(rank_.ops[op]);
    write(OTF2_EvtWriter_Leave, trace_.sites[call.site].function);
  }

  /// The peer's rank among this rank's partners on the communicator, as the definitions list them.
  std::optional<uint32_t> local_peer(const Envelope& envelope) {
    const Communicator& comm = trace_.communicators[envelope.communicator];
    if (envelope.communicator == 0 && envelope.peer >= 0) return envelope.peer;
    const auto& members = places_in(places_in(comm.group).contains(number_) ? comm.other_group : comm.group);
    const auto found = members.find(envelope.peer);
    return found != members.end() ? std::optional(found->second) : std::nullopt;
  }

  const std::unordered_map<int, uint32_t>& places_in(uint32_t group) {
    const auto [entry, is_new] = places_.try_emplace(group);
    if (is_new)
      for (const int rank : trace_.groups[group])
        if (rank >= 0) entry->second.try_emplace(rank, entry->second.size());
    return entry->second;
  }

  /// The peer or root for OTF2's own records; nothing if they cannot tell this operation.
  std::optional<uint32_t> standard_peer(const Op& op) {
    const Envelope& envelope = rank_.envelope(op);
    if (!envelope.communicator.exists() || envelope.is(Envelope::no_effect)) return std::nullopt;
    // Only a send is told by the record of its start.
    const bool ends = rank_.is_complete(op) && is_selected(rank_.calls[op.done]);
    if (!ends && envelope.kind != OpKind::send) return std::nullopt;
    if (envelope.is_message()) return local_peer(envelope);
    if (!is_collective(envelope.kind) || envelope.kind == OpKind::neighbourhood) return std::nullopt;
    if (!has_root(envelope.kind))
      return envelope.peer == format::no_peer && envelope.tag == 0
                 ? std::optional<uint32_t>(OTF2_COLLECTIVE_ROOT_NONE)
                 : std::nullopt;
    if (!trace_.communicators[envelope.communicator].is_inter()) return local_peer(envelope);
    if (envelope.peer == number_) return OTF2_COLLECTIVE_ROOT_SELF;
    return envelope.peer == format::null_process ? OTF2_COLLECTIVE_ROOT_THIS_GROUP : local_peer(envelope);
  }

  void add_flags(const Envelope& envelope) { add(Extra::flags, envelope.flags & ~Envelope::nonblocking); }

  void post_as_note(const Op& op) {
    const Envelope& envelope = rank_.envelope(op);
    add(Extra::kind, static_cast<int>(envelope.kind));
    add(Extra::communicator, static_cast<int32_t>(envelope.communicator));
    add(Extra::peer, envelope.peer);
    add(Extra::tag, envelope.tag);
    add(Extra::bytes, envelope.bytes);
    add(Extra::received, envelope.received);
    add(Extra::flags, envelope.flags);
    note(Note::posts, op.id);
  }

  void post(const Op& op) {
    const Envelope& e = rank_.envelope(op);
    const auto peer = standard_peer(op);
    if (!peer) return post_as_note(op);
    if (e.kind == OpKind::send) {
      add_flags(e);
      if (is_nonblocking(op))
        write(OTF2_EvtWriter_MpiIsend, *peer, e.communicator, e.tag, e.bytes, op.id);
      else
        write(OTF2_EvtWriter_MpiSend, *peer, e.communicator, e.tag, e.bytes);
    } else if (is_nonblocking(op)) {
      write(e.kind == OpKind::receive ? OTF2_EvtWriter_MpiIrecvRequest
                                      : OTF2_EvtWriter_NonBlockingCollectiveRequest,
            op.id);
    } else if (e.kind != OpKind::receive) {
      write(OTF2_EvtWriter_MpiCollectiveBegin);
    }
  }

  void complete(const Op& op) {
    const Envelope& e = rank_.envelope(op);
    const auto peer = standard_peer(op);
    if (!peer || e.kind == OpKind::send) {
      if (!is_nonblocking(op)) return;
      return peer ? write(OTF2_EvtWriter_MpiIsendComplete, op.id) : note(Note::completes, op.id);
    }
    add_flags(e);
    if (e.kind == OpKind::receive)
      return is_nonblocking(op) ? write(OTF2_EvtWriter_MpiIrecv, *peer, e.communicator, e.tag, e.bytes, op.id)
                                : write(OTF2_EvtWriter_MpiRecv, *peer, e.communicator, e.tag, e.bytes);
    const OTF2_CollectiveOp kind = collective_op(trace_.function_of(rank_.calls[op.post].site).name, e.kind);
    if (is_nonblocking(op))
      write(OTF2_EvtWriter_NonBlockingCollectiveComplete, kind, e.communicator, *peer, e.bytes, e.received,
            op.id);
    else
      write(OTF2_EvtWriter_MpiCollectiveEnd, kind, e.communicator, *peer, e.bytes, e.received);
  }

  Output& output_;
  const Trace& trace_;
  int number_;
  const Rank& rank_;
  const std::vector<bool>& keeps_;
  Owned<OTF2_AttributeList, OTF2_AttributeList_Delete> attributes_;  ///< each record takes and empties them
  std::vector<OpId> completions_;  ///< non-blocking operations, by the call that completed them
  std::unordered_map<uint32_t, std::unordered_map<int, uint32_t>> places_;
  std::unordered_map<uint32_t, OpId> readied_;       ///< by call
  std::unordered_map<uint32_t, uint32_t> barriers_;  ///< by call, the last to arrive
  std::vector<CallId> runs_;                         ///< of polls
  OTF2_EvtWriter* writer_ = nullptr;
  Time now_ = 0;
  CallId run_;
  std::vector<Reading> readings_;
  size_t next_reading_ = 0;
  std::vector<Time> switches_;  ///< of measurement: off and on, in turn
  size_t next_switch_ = 0;
};

}  // namespace

void write_events(Output& output, int rank) {
  EventWriter writer(output, rank);
  const std::vector<Thread>& threads = output.trace.ranks[rank].threads;
  if (threads.empty() || !output.selection.has_rank(rank)) return writer.write_stream(nullptr);
  for (const Thread& thread : threads) writer.write_stream(&thread);
}

}  // namespace rankscope::otf2
