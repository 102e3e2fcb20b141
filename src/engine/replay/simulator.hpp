// The state of one replay. Each thread, and each part in a collective, is an actor with its own clock. It
// runs until it lacks a partner, or needs a shared link that an earlier actor may still want.
#pragma once

#include <array>
#include <bit>
#include <deque>
#include <map>

#include "engine/replay/links.hpp"
#include "engine/replay/op_states.hpp"
#include "engine/replay/replay.hpp"
#include "engine/replay/script.hpp"

namespace rankscope::simulation {

class Simulator {
 public:
  Simulator(const Trace& trace, const Script& script, const Machine& machine, const Changes& changes);

  Outcome run();

  // For a stretch of the run, on the ideal network; see stretches.cpp.

  /// All that decides what is still to happen.
  struct State {
    Time earliest = 0;  ///< of the clocks that still run
    uint64_t hash = 0;  ///< of where each actor is, and of all times, counted from `earliest`
  };
  struct Progress {
    State state;
    Time start = 0;                ///< as in `Outcome`
    std::optional<Time> last_end;  ///< of the ranks that ended meanwhile
    bool is_stuck = false;
  };
  /// Takes all calls that were entered before that recorded time for done long ago.
  void begin_at(Time time);
  /// Goes as far as it can without the calls that were entered from that recorded time on.
  Progress run_until(Time limit);

 private:
  static constexpr double unknown = OpState::unknown;
  static constexpr double awaited = -2;

  /// What each step needs comes first, and much of it is a copy, since few of a rank's columns stay in the
  /// cache between its turns.
  struct Walker {
    enum class Stage : uint8_t { computing, posting, completing, ended };

    const Rank* rank = nullptr;
    int number = 0;
    bool is_main = false;
    bool is_probed = false;  ///< the states of its sends are then needed after they complete
    Stage stage = Stage::computing;
    uint32_t call = 0, after_call = 0, end_call = 0;  ///< `after_call` is past those within it
    uint32_t op = 0, end_op = 0;
    uint32_t completion = 0;
    CallId next_post, next_done;  ///< the calls that post `op` and that complete `completion`
    uint32_t pending = 0;
    uint32_t release = 0, end_release = 0;  ///< those of its own that are still to come
    size_t first_state = 0;                 ///< that of its rank's first operation
    const Completions* completions = nullptr;
    Call current;
    Time recorded = 0;  ///< up to which its computation is accounted for
    double clock = 0, entered = 0;
    double slowness = 1;
    std::span<const Scaling> scalings;
    const Hold *hold = nullptr, *end_hold = nullptr;
    const Hold* dropped = nullptr;

    void look_at_next_post() { next_post = op < end_op ? rank->ops[op].post : CallId(); }
    void look_at_next_done() {
      next_done = completion < completions->size() ? rank->ops[(*completions)[completion]].done : CallId();
    }
  };

  struct Member {
    OpRef op;
    const Collectives* collectives = nullptr;
    CommId communicator;
    uint32_t instance = 0;
    int member = 0, round = 0;
    bool has_sent = false;
    double clock = 0;
  };

  /// A collective's message, by communicator, instance, receiver and round.
  using MailKey = std::array<uint32_t, 4>;
  struct MailHash {
    size_t operator()(const MailKey& key) const;
  };
  struct Mail {
    double ready = unknown, receive_time = 0, bytes = 0;
    uint32_t waiter = 0;
  };

  // simulator.cpp
  void add_walker(int number, const Thread& thread, Time start);
  void prefetch_turn(uint32_t actor) const;
  uint32_t next_actor();
  void walk(uint32_t actor);
  void run_actors();
  bool find_next_call(Walker& walker) const;
  void enter_call(Walker& walker);
  bool post_ops(uint32_t actor);
  bool complete_ops(Walker& walker);
  void leave_call(Walker& walker);
  void end(Walker& walker);
  double computation(const Walker& walker, Interval interval) const;
  double scaled_computation(const Walker& walker, Interval interval) const;
  /// False if it has to wait for earlier actors, and will be run again.
  bool is_next(uint32_t actor, double time);

  // messages.cpp
  void post(Walker& walker, const Op& op, const Envelope& envelope);
  void post_send(Walker& walker, const Op& op, const Envelope& sent);
  void post_receive(Walker& walker, const Op& op, const Envelope& envelope);
  /// Those that matched probes found, and that this call takes. False as for `is_next`.
  bool post_taken(uint32_t actor);
  CallId taking_call_of(OpRef op) const;
  void post_probe(const Walker& walker, OpId id);
  void transfer(int source, const Op& op, const Envelope& sent, double time, bool is_at_once);
  double probe_time(OpRef send);
  bool needs_receiver(int source, const Envelope& sent) const;
  void set_ready(OpRef op, double time);
  OpState& state(OpRef op) { return states_[script_.first_ops[op.rank] + op.op]; }

  // holds.cpp
  /// Of the walker's releases up to `recorded`, those in computation come when it has got that far.
  void give_releases(Walker& walker, Time recorded, double latest);
  void give_release(uint32_t release, double time);
  void await_releases(Walker& walker);
  bool drop_chance_hold();
  void leave_unmodelled(Walker& walker, const Call& call);
  void leave_library(Walker& walker, const Call& call);
  double library_cost(const Walker& walker, const Op& op, const Links& links) const;
  struct CallCost {
    double own = 0;        ///< of its messages
    double in_rounds = 0;  ///< roughly what the rounds of its collective take
  };
  CallCost cost_of(const Walker& walker, std::span<const Hold> holds, const Links& links) const;

  // stretches.cpp
  /// A thread's operations before the stretch, by their places among all.
  struct Skipped {
    size_t first, end;
    int rank;
  };
  bool is_skipped(OpRef op) const;
  void fill_skipped(size_t first, std::span<OpState> states) const;
  State current_state() const;

  // rounds.cpp
  void post_collective(Walker& walker, OpId id);
  void take_part(uint32_t actor);
  bool exchange(uint32_t actor, const Round& round, uint32_t send_key, uint32_t receive_key);

  const Trace& trace_;
  const Script& script_;
  const Machine& machine_;
  const Changes& changes_;
  Links links_;
  std::optional<Links> recorded_links_;
  Outcome outcome_;
  std::vector<Time> stream_ends_;  ///< by rank

  OpStates states_;
  std::vector<Walker> walkers_;
  std::vector<uint32_t> first_walkers_;  ///< by rank; and their number
  std::deque<Member> members_;           ///< their actor numbers follow the walkers'
  std::vector<uint32_t> idle_members_;
  std::unordered_map<MailKey, Mail, MailHash> mail_;
  std::unordered_multimap<const OpState*, OpRef> probes_;  ///< by the send that they wait for

  std::vector<uint32_t> arriving_;  ///< by barrier: how many are still to come
  std::vector<double> latest_arrivals_;
  std::vector<double> released_;            ///< by release
  std::multimap<uint32_t, uint32_t> held_;  ///< walkers, by the release that they wait for

  Time begin_ = 0, limit_ = INT64_MAX;
  std::vector<uint32_t> at_limit_;  ///< walkers
  std::vector<Skipped> skipped_;    ///< sorted

  std::deque<uint32_t> runnable_;
  /// A time and an actor, as one number that is ordered as they are. Comparing it takes no branch.
  __extension__ using Due = unsigned __int128;
  static Due due(double time, uint32_t actor) { return Due{std::bit_cast<uint64_t>(time)} << 64 | actor; }
  std::vector<Due> agenda_;  ///< a heap, with the earliest first
  std::vector<std::pair<double, double>> arrivals_;
};

}  // namespace rankscope::simulation
