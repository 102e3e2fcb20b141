// Turns the event records of one rank's locations into its columns. Ranks are read in parallel.
#pragma once

#include <set>

#include "interchange/otf2/layout.hpp"
#include "trace/link/threads.hpp"
#include "trace/model/rank_builder.hpp"

namespace rankscope::otf2 {

/// An undefined size is all ones. The limit keeps sums of damaged sizes from overflowing at once.
inline int64_t size_of(uint64_t bytes) { return bytes < uint64_t{1} << 50 ? static_cast<int64_t>(bytes) : 0; }

/// What reading a rank gives beside its columns.
struct Outcome {
  /// What the `site` of the rank's calls stands for, until the trace's own sites are made.
  std::vector<std::pair<OTF2_RegionRef, LocationId>> sites;
  std::vector<std::pair<CommId, OTF2_RegionRef>> creations;
  std::map<std::string_view, uint64_t> unused;  ///< records, by kind
  std::vector<std::string> damage;              ///< each with its file and position
  std::string command;
  ThreadLinks links;
  std::vector<bool> works;  ///< by thread
  uint64_t misnested = 0;
  uint64_t dangling = 0;  ///< records that name a communicator, rank or request that does not exist
  uint64_t unfinished_receives = 0;
  int64_t unfinished_collectives = 0;
  uint64_t without_definitions = 0;  ///< locations
  bool was_paused = false, ends_paused = false;
};

class RankReader {
 public:
  RankReader(const Definitions& definitions, const Layout& layout, Trace& trace, int number);

  void begin_stream(OTF2_LocationRef location);
  void end_stream();
  Outcome finish();
  Outcome& outcome() { return outcome_; }

  /// Comes before each record. Throws if its time is impossible.
  void advance(OTF2_TimeStamp ticks, const OTF2_AttributeList* attributes) {
    const double elapsed = static_cast<double>(static_cast<int64_t>(ticks - first_tick_)) * ns_per_tick_;
    if (ticks < last_tick_ || !(std::abs(elapsed) < longest_ns)) [[unlikely]]
      refuse_time();
    last_tick_ = ticks;
    now_ = static_cast<Time>(elapsed + 0.5);  // NOLINT(bugprone-incorrect-roundings): llround is a call
    attributes_ = attributes;
  }

  // One for each kind of record, with its fields.
  void enter(OTF2_RegionRef region);
  void leave(OTF2_RegionRef region);
  void enter_context(OTF2_CallingContextRef context, uint32_t distance);
  void leave_context(OTF2_CallingContextRef context);
  void metric(OTF2_MetricRef id, uint8_t count, const OTF2_Type* types, const OTF2_MetricValue* values);
  void measurement(OTF2_MeasurementMode mode);
  void program_begin(OTF2_StringRef name, uint32_t count, const OTF2_StringRef* arguments);
  void program_end(int64_t /*status*/) {}

  void thread_begin(OTF2_CommRef contingent, uint64_t number);
  void thread_end(OTF2_CommRef contingent, uint64_t number);
  void await_thread(OTF2_CommRef contingent, uint64_t number);
  void fork(OTF2_Paradigm model, uint32_t threads);
  void begin_team(OTF2_CommRef team);
  void end_team(OTF2_CommRef team);
  void acquire(OTF2_Paradigm model, uint32_t lock, uint32_t order);
  void release(OTF2_Paradigm model, uint32_t lock, uint32_t order);
  void ignore(auto... /*fields*/) const {}

  void send(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes);
  void receive(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes);
  void begin_send(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes, uint64_t request);
  void end_send(uint64_t request);
  void begin_receive(uint64_t request);
  void end_receive(uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes, uint64_t request);
  void cancel(uint64_t request);
  void enter_collective() { ++outcome_.unfinished_collectives; }
  void collective(OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root, uint64_t sent, uint64_t received);
  void begin_collective(uint64_t request);
  void end_collective(OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root, uint64_t sent,
                      uint64_t received, uint64_t request);
  void create_communicator(OTF2_CommRef comm);
  void begin_io(OTF2_IoHandleRef handle, OTF2_IoOperationMode mode, OTF2_IoOperationFlag flags,
                uint64_t bytes, uint64_t id);
  void end_io(OTF2_IoHandleRef handle, uint64_t bytes, uint64_t id);
  void cancel_io(OTF2_IoHandleRef handle, uint64_t id) { end_io(handle, 0, id); }
  void duplicate_handle(OTF2_IoHandleRef old_handle, OTF2_IoHandleRef new_handle, OTF2_IoStatusFlag flags);
  void parameter(OTF2_ParameterRef id, uint64_t value);

  // These give false for a window that is not MPI's.
  bool put(OTF2_RmaWinRef window, uint32_t target, uint64_t bytes, uint64_t id);
  bool get(OTF2_RmaWinRef window, uint32_t target, uint64_t bytes, uint64_t id);
  bool atomic(OTF2_RmaWinRef window, uint32_t target, OTF2_RmaAtomicType type, uint64_t sent,
              uint64_t received, uint64_t id);
  bool end_transfer(OTF2_RmaWinRef window, uint64_t id);
  bool sync_with_group(OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, OTF2_GroupRef group);
  bool lock(OTF2_RmaWinRef window, uint32_t target, uint64_t id, OTF2_LockType type);
  bool unlock(OTF2_RmaWinRef window, uint32_t target, uint64_t id);
  bool sync_with_target(OTF2_RmaWinRef window, uint32_t target, OTF2_RmaSyncType type);
  bool window_collective(OTF2_CollectiveOp op, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window, uint32_t root,
                         uint64_t sent, uint64_t received);
  bool pass_over(auto... /*fields*/) const { return is_in("MPI_") || is_on_stream(); }

 private:
  static constexpr double longest_ns = 2e18;

  struct Entered {
    OTF2_RegionRef region;
    const Layout::Region* about;
    uint64_t team = 0;
    bool is_stored = true;
  };
  struct KnownSite {
    SiteId site;
    const Layout::Region* about;
  };
  struct Attributes {
    std::array<int64_t, extra_names.size()> extras{};
    LocationId place;
    std::optional<uint64_t> team;

    int64_t operator[](Extra extra) const { return extras[static_cast<size_t>(extra)]; }
  };
  struct Peers {
    CommId id;
    const std::vector<int>* ranks = nullptr;  ///< null if events give world ranks
  };
  struct Completion {
    uint64_t request;
    CallId call;
    std::optional<Envelope> envelope;  ///< if only the completion tells it
    uint16_t flags = 0;
  };

  /// A call awaits a request or marks it ready. A later thread may post it.
  struct Noted {
    Note note;
    CallId call;
    uint64_t request;
    OpId op;
    int64_t further_runs;
  };

  [[noreturn]] void refuse_time() const;
  Attributes attributes() const;
  void enter_at(OTF2_RegionRef region, const Attributes& given);
  KnownSite site_for(OTF2_RegionRef region, LocationId place, LocationId caller);
  void fold(CallId call, const Attributes& given);
  void begin_thread();
  CallId current_call();

  bool is_on_stream() const { return in_thread_ && rank_.threads.back().is_device; }
  bool is_after_idle() const;
  bool begin_copy(OTF2_RegionRef region);

  uint32_t thread_number() const { return rank_.threads.size() - 1; }
  CallId enter_runtime(ThreadFunction function, Time time);
  void mark(ThreadFunction function);
  void begin_wait(bool resumes);
  void end_wait();
  void begin_share();
  void end_life();
  void settle_threads();

  const Peers& peers_of(OTF2_CommRef comm);
  int32_t world_rank(const Peers& peers, uint32_t rank);
  uint16_t extra_flags() const;
  Envelope message(OpKind kind, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes);
  Envelope collective_envelope(OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root, uint64_t sent,
                               uint64_t received);
  Envelope noted_envelope() const;
  std::optional<Envelope> on_window(OpKind kind, OTF2_RmaWinRef window, uint32_t target);
  bool transfer(OTF2_RmaWinRef window, uint32_t target, uint64_t sent, uint64_t received, uint64_t id);
  bool is_in(std::string_view prefix) const {
    return !stack_.empty() && stack_.back().about->name.starts_with(prefix);
  }
  void post_once(const Envelope& envelope);
  void settle_notes();
  int32_t file_tag(OTF2_IoHandleRef handle) const;
  OpId post(const Envelope& envelope) { return builder_.post(current_call(), builder_.intern(envelope)); }
  void post_request(uint64_t request, Envelope envelope);
  bool try_to_complete(const Completion& completion);
  void complete(const Completion& completion);
  void settle_requests();

  const Definitions& definitions_;
  const Layout& layout_;
  const Trace& trace_;
  int number_;
  Rank& rank_;
  Trace own_sites_;  ///< lets the builder tell MPI calls from others
  RankBuilder builder_;
  Outcome outcome_;

  uint64_t first_tick_;
  double ns_per_tick_;
  OTF2_TimeStamp last_tick_ = 0;
  Time now_ = 0;
  Time paused_at_ = 0;
  const OTF2_AttributeList* attributes_ = nullptr;
  OTF2_LocationRef stream_ = 0;
  bool in_thread_ = false;
  std::vector<Entered> stack_;

  bool is_copying_ = false;
  bool is_waiting_ = false;  ///< a call of the runtime is open within the innermost region
  CallId last_wait_;
  Time idle_since_ = 0;
  std::optional<Time> forked_at_;
  std::vector<uint64_t> teams_;
  std::set<uint32_t> workers_;
  std::map<std::pair<uint64_t, Time>, uint32_t> forks_;  ///< the master, by team and time
  std::vector<std::pair<uint64_t, CallId>> wakings_;     ///< a team, and a member's idleness before it
  /// A lock and how often it had been taken, or a thread that is joined.
  using LockTurn = std::tuple<OTF2_Paradigm, uint32_t, uint64_t>;
  std::vector<std::pair<LockTurn, CallId>> acquisitions_;  ///< each with the release that it follows
  std::map<LockTurn, ThreadLinks::Handover> releases_;

  std::unordered_map<uint64_t, KnownSite> sites_;
  std::unordered_map<OTF2_CommRef, Peers> peers_;
  std::unordered_map<uint64_t, OpId> requests_;  ///< that are under way
  std::vector<Completion> early_completions_;    ///< of requests that a later thread may post
  std::vector<Noted> noted_;
  std::map<std::pair<OTF2_RmaWinRef, uint64_t>, OpId> transfers_by_id_;  ///< one-sided ones
  std::map<std::pair<OTF2_IoHandleRef, uint64_t>, std::pair<OpId, OTF2_IoOperationMode>> transfers_;
  std::unordered_map<OTF2_IoHandleRef, int32_t> duplicates_;
};

}  // namespace rankscope::otf2
