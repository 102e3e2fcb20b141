#include "trace/logs/call_decoder.hpp"

#include "format/tuple_coding.hpp"
#include "trace/logs/process_state.hpp"
#include "trace/model/core_losses.hpp"
#include "trace/model/dropped_calls.hpp"

namespace rankscope {
namespace {

using format::ByteReader;
using format::Record;
using format::Tuple;
using logs::PostedRequests;
using logs::ProcessState;
using logs::RequestEvent;

constexpr int64_t most_skipped = int64_t{1} << 40;

class CallStreamDecoder {
 public:
  CallStreamDecoder(ProcessState& process, uint32_t stream)
      : process_(process), builder_(process.builder), stream_(stream), posted_(process.requests[stream]) {}

  /// False at the first record that makes no sense.
  [[gnu::flatten]] bool decode(std::span<const uint8_t> bytes) {
    ByteReader in(bytes);
    while (!in.at_end()) read_record(in);
    return !in.failed();
  }

  bool is_in_call() const { return depth_ > 0; }

  void finish() {
    end_records();
    end_standing_awaits();
  }

 private:
  /// A tuple in the trace's terms.
  struct Slot {
    SiteId site;
    EnvelopeId envelope;  ///< none for a call without an operation
    uint32_t path = 0;    ///< as in `Decoded::paths`
  };

  struct PollRun {
    uint64_t start = 0;
    std::vector<RankBuilder::Polls> polls;
    std::vector<EnvelopeId> probes;
    std::vector<RequestEvent> awaited;
    bool awaits_again = false;
    double lost_between_ns = 0;
  };

  /// Ends those that further records could have added to.
  void end_records() {
    end_request_event();
    end_poll_run();
  }

  Time now() const { return process_.names.scale.time(ticks_); }
  Rank& rank() { return builder_.rank(); }

  /// At each entry and exit, and each end of a run of polls. `busy` of the stretch cannot hold the loss.
  void end_stretch(double lost_ns, Time busy = 0) {
    const uint64_t begin = std::exchange(stretch_began_, ticks_);
    if (lost_ns <= 0 || begin == 0) return;
    const Interval stretch{process_.names.scale.time(begin), now()};
    if (stretch.length() <= busy) return;
    const double share = std::min(1.0, lost_ns / static_cast<double>(stretch.length() - busy));
    resources::add_timed_row(
        rank(),
        resources::CoreLoss{static_cast<float>(share), static_cast<uint32_t>(rank().threads.size() - 1)},
        stretch);
  }

  SiteId site_of(uint64_t number, ByteReader& in) const {
    if (number < process_.names.code.sites.size()) return process_.names.code.sites[number];
    in.fail();
    return {};
  }

  Slot literal(ByteReader& in) {
    const Tuple tuple = tuples_.literal(in);
    Slot slot{site_of(tuple.site, in)};
    if (in.failed()) return {};
    if (process_.names.wants_paths && rank().threads.size() == 1) slot.path = tuple.site + 1;
    if (tuple.operation != 0) slot.envelope = builder_.intern(process_.envelope_of(tuple));
    if (slots_.size() < format::tuple_slots) slots_.emplace_back();
    slots_[next_slot_] = slot;
    next_slot_ = (next_slot_ + 1) % format::tuple_slots;
    return slot;
  }

  Slot cached(uint64_t index, ByteReader& in) const {
    if (index < slots_.size()) return slots_[index];
    in.fail();
    return {};
  }

  Slot reference(ByteReader& in) {
    const uint64_t code = in.number();
    return code == 0 ? literal(in) : cached(code - 1, in);
  }

  void post(EnvelopeId envelope) {
    if (!envelope.exists()) return;
    // A call's operations come before any call within it.
    if (builder_.current() + 1 != rank().calls.size()) return;
    const OpId op = builder_.post(builder_.current(), envelope);
    if (rank().envelopes[envelope].is(Envelope::nonblocking)) posted_.ops.push_back(op);
  }

  void enter(Slot slot, ByteReader& in) {
    const uint64_t elapsed = in.number();
    constexpr size_t deepest = 64;
    if (in.failed() || depth_ == deepest) return in.fail();
    end_records();
    ticks_ += elapsed;
    end_stretch(std::exchange(lost_ns_, 0));
    const Time time = now();
    if (depth_++ == 0) process_.constructs.add_until(builder_, time);
    const CallId call = builder_.enter(time, slot.site);
    if (Column<uint32_t>& paths = process_.result.paths; slot.path != 0 && depth_ == 1) {
      while (paths.size() < call) paths.push_back(0);
      paths.push_back(slot.path);
    }
    ++process_.result.calls;
    post(slot.envelope);
  }

  void leave(ByteReader& in) {
    const uint64_t elapsed = in.number();
    if (in.failed() || depth_ == 0) return in.fail();
    end_records();
    ticks_ += elapsed;
    end_stretch(std::exchange(lost_ns_, 0));
    --depth_;
    builder_.leave(now());
  }

  void operation(ByteReader& in) {
    const Slot slot = reference(in);
    if (in.failed() || !slot.envelope.exists() || (!run_ && depth_ == 0)) return in.fail();
    if (run_)
      run_->probes.push_back(slot.envelope);
    else
      post(slot.envelope);
  }

  void status(ByteReader& in) {
    const Slot slot = reference(in);
    if (in.failed() || !slot.envelope.exists() || depth_ == 0) return in.fail();
    const Envelope real = rank().envelopes[slot.envelope];
    if (event_)
      event_->status = real;
    else if (!rank().ops.empty() && rank().ops.back().post == builder_.current())
      process_.resolve(rank().ops.back().id, real);
  }

  void requests(Record record, ByteReader& in) {
    RequestEvent event{.record = record, .first = {stream_, posted_.size()}};
    if (const uint64_t back = in.number(); back != 0)
      event.first.number -= back;
    else
      event.first = {static_cast<uint32_t>(in.number()), in.number()};
    event.count = in.number();
    if (in.failed() || (run_ ? record != Record::await : depth_ == 0)) return in.fail();
    if (run_) return run_->awaited.push_back(event);
    end_request_event();
    event.call = builder_.current();
    event_ = event;
  }

  void submit(const RequestEvent& event) {
    if (event.first.stream == stream_)
      process_.apply(event, posted_);
    else
      process_.deferred.push_back(event);
  }

  void end_request_event() {
    if (!event_) return;
    submit(*event_);
    event_.reset();
  }

  void failed(ByteReader& in) {
    in.number();
    if (in.failed() || depth_ == 0) return in.fail();
    rank().calls.add_flags(builder_.current(), Call::failed);
    for (const Op& op : rank().ops_posted_by(builder_.current())) builder_.flag(op.id, Envelope::no_effect);
  }

  void poll_run(ByteReader& in) {
    const uint64_t elapsed = in.number();
    const uint64_t span = in.fixed();
    if (in.failed()) return;
    end_records();
    ticks_ += elapsed;
    end_stretch(std::exchange(lost_ns_, 0));
    run_ = PollRun{ticks_};
    ticks_ += span;
  }

  void poll(ByteReader& in) {
    const SiteId site = site_of(in.number(), in);
    const uint64_t count = in.fixed();
    const uint64_t busy = in.fixed();
    constexpr uint64_t most_polls = uint64_t{1} << 36;
    if (in.failed() || !run_ || count > most_polls) return in.fail();
    run_->polls.push_back({site, count, process_.names.scale.duration(static_cast<double>(busy))});
    process_.result.calls += count;
  }

  void end_poll_run() {
    if (!run_) return;
    Time busy = 0;
    for (const RankBuilder::Polls& polls : run_->polls) busy += polls.busy;
    end_stretch(run_->lost_between_ns, busy);
    if (!run_->polls.empty()) {
      if (depth_ == 0) process_.constructs.add_until(builder_, process_.names.scale.time(run_->start));
      const CallId row = builder_.add_poll_run(process_.names.scale.time(run_->start), now(), run_->polls);
      for (const EnvelopeId probe : run_->probes)
        builder_.flag(builder_.post(row, probe), Envelope::no_effect);
      if (!run_->awaits_again) end_standing_awaits();
      for (const RequestEvent& event : run_->awaited) standing_.emplace_back(event).call = row;
      last_run_ = row;
    }
    run_.reset();
  }

  void end_standing_awaits() {
    for (RequestEvent& event : standing_) {
      if (event.call != last_run_) event.until = last_run_;
      submit(event);
    }
    standing_.clear();
  }

  void mark_phase(uint64_t name, bool begins) {
    process_.result.marks.push_back({now(), name, static_cast<uint32_t>(rank().threads.size() - 1), begins});
    constexpr size_t deepest = 16;  // as the recorder has it
    if (begins && phases_.size() < deepest) phases_.push_back(name);
    if (const auto last = std::find(phases_.rbegin(), phases_.rend(), name);
        !begins && last != phases_.rend())
      phases_.erase(last.base() - 1, phases_.end());
  }

  /// As of the end of the gap.
  Skipped read_skipped(ByteReader& fields) const {
    const Tuple channel{0, fields.signed_number(), fields.signed_number(), fields.signed_number(),
                        fields.signed_number()};
    return {process_.envelope_of(channel), gap_.end,
            std::clamp(fields.signed_number(), -most_skipped, most_skipped)};
  }

  void add_dropped_calls(ByteReader& fields, ByteReader& in) {
    const SiteId site = site_of(fields.signed_number(), in);
    const uint64_t count = std::clamp<int64_t>(fields.signed_number(), 0, most_skipped << 8);
    const Time time =
        process_.names.scale.duration(static_cast<double>(std::max<int64_t>(0, fields.signed_number())));
    if (in.failed()) return;
    process_.result.calls += count;
    resources::add_timed_row(
        rank(), resources::DroppedCalls{count, time, site, static_cast<uint32_t>(rank().threads.size() - 1)},
        gap_);
  }

  /// The first that is left of a ledger tells what was dropped before it.
  void restart(ByteReader& fields, ByteReader& in) {
    makes_up_for_gap_ = process_.restarted_ledgers.insert(fields.signed_number()).second;
    const uint64_t ticks = fields.signed_number();
    const uint64_t posted = fields.signed_number();
    const int64_t overflow = fields.signed_number();
    std::vector<uint64_t> phases;
    while (!fields.at_end()) phases.push_back(fields.signed_number());
    const bool is_first = !std::exchange(has_restarted_, true);
    if (fields.failed() || depth_ > 0 || posted < posted_.size() || (!is_first && posted != posted_.size()))
      return in.fail();
    end_standing_awaits();
    tuples_ = {};
    slots_.clear();
    next_slot_ = 0;
    if (!is_first) return;
    const size_t same = std::ranges::mismatch(phases_, phases).in1 - phases_.begin();
    while (phases_.size() > same) mark_phase(phases_.back(), false);
    const Time before = ticks_ > 0 ? now() : process_.names.scale.time(ticks);
    if (std::exchange(ticks_, ticks) != ticks) stretch_began_ = 0;
    gap_ = {std::min(before, now()), now()};
    for (const uint64_t name : std::span(phases).subspan(same)) mark_phase(name, true);
    if (posted > posted_.size())
      std::tie(posted_.gap_begin, posted_.gap_end) = std::pair(posted_.size(), posted);
    if (makes_up_for_gap_ && overflow > 0) process_.messages_uncounted_until = now();
    if (makes_up_for_gap_ && overflow > 1) process_.collectives_uncounted_until = now();
  }

  void extension(ByteReader& in) {
    const auto type = static_cast<format::Extension>(in.number());
    const uint64_t elapsed = in.number();
    ByteReader fields(in.bytes(in.number()));
    if (in.failed()) return;
    if (type == format::Extension::without_core) {
      const auto lost = static_cast<double>(fields.signed_number());
      (fields.signed_number() != 0 && run_ ? run_->lost_between_ns : lost_ns_) += lost;
      return;
    }
    end_records();
    ticks_ += elapsed;
    Decoded& result = process_.result;
    if (type == format::Extension::phase_begin || type == format::Extension::phase_end) {
      mark_phase(fields.signed_number(), type == format::Extension::phase_begin);
    } else if (type == format::Extension::skipped) {
      Skipped& skipped = result.skipped.emplace_back(read_skipped(fields));
      const uint64_t ago = fields.at_end() ? 0 : fields.signed_number();
      skipped.time = process_.names.scale.time(ticks_ - std::min(ago, ticks_));
    } else if (type == format::Extension::restart) {
      restart(fields, in);
    } else if (type == format::Extension::totals_so_far) {
      if (makes_up_for_gap_) add_dropped_calls(fields, in);
    } else if (type == format::Extension::skipped_so_far) {
      if (makes_up_for_gap_) result.skipped.push_back(read_skipped(fields));
    } else if (type == format::Extension::skipped_if_gone) {
      const Skipped skipped = read_skipped(fields);
      process_.skipped_if_gone.push_back(
          {{static_cast<uint32_t>(fields.signed_number()), static_cast<uint64_t>(fields.signed_number())},
           skipped});
    } else {
      ++result.unknown_records;
    }
  }

  void read_record(ByteReader& in) {
    constexpr auto first_cached = static_cast<uint64_t>(Record::first_cached_enter);
    const uint64_t code = in.number();
    if (code >= first_cached) return enter(cached(code - first_cached, in), in);
    switch (const auto record = static_cast<Record>(code)) {
      case Record::enter:
        return enter(literal(in), in);
      case Record::leave:
        return leave(in);
      case Record::operation:
        return operation(in);
      case Record::status:
        return status(in);
      case Record::await:
      case Record::complete:
      case Record::release:
      case Record::ready:
        return requests(record, in);
      case Record::await_again:
        if (!run_) return in.fail();
        run_->awaits_again = true;
        return;
      case Record::cancelled:
        if (event_) event_->cancelled = true;
        return;
      case Record::failed:
        return failed(in);
      case Record::poll_run:
        return poll_run(in);
      case Record::poll:
        return poll(in);
      case Record::extension:
        return extension(in);
      default:
        return in.fail();
    }
  }

  ProcessState& process_;
  RankBuilder& builder_;
  uint32_t stream_;
  PostedRequests& posted_;
  uint64_t ticks_ = 0, stretch_began_ = 0;
  double lost_ns_ = 0;  ///< without a core, since then
  size_t depth_ = 0;    ///< in calls of MPI
  format::TupleReader tuples_;
  std::vector<Slot> slots_;
  uint32_t next_slot_ = 0;
  std::optional<RequestEvent> event_;
  std::optional<PollRun> run_;
  std::vector<RequestEvent> standing_;  ///< what the runs of polls have awaited since one last began afresh
  CallId last_run_;
  std::vector<uint64_t> phases_;  ///< that are open
  bool has_restarted_ = false, makes_up_for_gap_ = false;
  Interval gap_;
};

}  // namespace

Time last_seen(const logs::Process& process, const TickScale& scale) {
  const logs::Definitions& about = process.definitions;
  return scale.time(std::max({about.readings.back().ticks, about.exit_ticks.value_or(0),
                              process.log.alive_ticks, process.log.status.crash_ticks}));
}

Decoded decode_calls(Trace& trace, const logs::Process& process, const ProcessNames& names,
                     Progress& progress) {
  Rank& rank = trace.ranks[names.rank];
  const std::vector<ThreadStreams> threads = thread_streams(process);
  logs::ProcessState state{trace, names, RankBuilder(trace, rank),
                           Constructs(trace, process, names, threads, progress)};
  uint64_t expected = 0;
  for (const auto& [id, stream] : process.log.streams)
    expected += std::min(stream.calls, (stream.size - stream.gap + stream.tail.size()) / 4);
  rank.calls.reserve(expected);
  rank.ops.reserve(expected);
  if (names.wants_paths) state.result.paths.reserve(expected);

  const MappedFile file(process.log.file);
  for (const ThreadStreams& thread : threads) {
    state.builder.begin_thread("");
    state.constructs.begin_thread(state.builder);
    // Where the rest of a stream is lost, nothing says that its last call went on.
    bool to_the_end = !process.damaged;
    bool is_in_mpi = false;
    if (thread.calls) {
      const logs::Stream& stream = process.log.streams.at(*thread.calls);
      rank.threads.back().ended |= process.definitions.ended_threads.contains(*thread.calls);
      CallStreamDecoder decoder(state, *thread.calls);
      bool whole = true;
      logs::read_stream(stream, file.bytes(), [&](std::span<const uint8_t> bytes) {
        progress.advance(bytes.size());
        return whole = decoder.decode(bytes);
      });
      decoder.finish();
      state.result.malformed = state.result.malformed || !whole;
      to_the_end = to_the_end && whole && !stream.broken;
      is_in_mpi = decoder.is_in_call();
    }
    state.constructs.end_thread(state.builder, is_in_mpi);
    state.builder.end_thread(to_the_end ? last_seen(process, names.scale) : names.scale.time(0));
  }
  for (const RequestEvent& event : state.deferred) state.apply(event, state.requests[event.first.stream]);
  state.skip_what_is_gone(rank);
  state.builder.finish();
  state.constructs.link(rank);
  state.result.malformed = state.result.malformed || state.constructs.is_malformed();
  return std::move(state.result);
}

}  // namespace rankscope
