// A run, whatever format it came from: ranks with their calls and operations, matched and on one clock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/column.hpp"
#include "format/function_class.hpp"
#include "format/thread_records.hpp"
#include "trace/model/packed.hpp"

namespace rankscope {

/// Whose function it is: the program's own, or that of a runtime which it calls.
enum class Paradigm : uint8_t { user, mpi, threads, io, device };
inline constexpr std::array paradigm_names = {"user", "mpi", "threads", "io", "device"};

/// What a function does in a run that hands work to GPUs, or to NCCL or gloo. Saved traces hold these
/// numbers.
enum class DeviceRole : uint8_t {
  none,
  kernel,
  copy,
  communication,  ///< NCCL's or gloo's, on a stream or on the host
  idle,           ///< comes before each piece of work on a stream, and depends on what that needs
  // The rest are the host's calls of the GPU's runtime.
  runtime,
  launch,
  launch_copy,
  synchronise,      ///< with one stream or event
  synchronise_all,  ///< with the whole device
};
constexpr bool is_device_runtime(DeviceRole role) { return role >= DeviceRole::runtime; }

struct Function {
  std::string name;
  FunctionClass kind = FunctionClass::user;  ///< `user` for all but MPI's, NCCL's and gloo's
  Paradigm paradigm = Paradigm::user;
  Construct construct = Construct::none;
  DeviceRole role = DeviceRole::none;
};

/// A place in the code. Unknown parts are empty.
struct Location {
  std::string file;
  uint32_t line = 0;
  std::string caller;  ///< the function around it
  std::string module;  ///< with `offset`, given only when there is no line
  uint64_t offset = 0;
  std::string directory;  ///< that a relative `file` lies in

  auto operator<=>(const Location&) const = default;

  /// FILE:LINE, else MODULE+0xOFFSET, else nothing.
  std::optional<std::string> site() const;
};

/// A function and where it was called.
struct Site {
  FunctionId function;
  LocationId location;
  FrameId callers;  ///< the frame that called the function around `location`, or a wrapper around that
  /// If a library made the call for `location`: the place in it. Its root is the function that the user
  /// called.
  FrameId through;
  /// If `callers` is only the stage that called a routine such as a halo exchange: the site for all stages.
  SiteId of_all_stages;
};

/// A node of the tree of all call stacks. A parent comes before its children.
struct Frame {
  FrameId parent;
  LocationId location;
};

struct Metric {
  std::string name;
  std::string unit;
  bool accumulates = false;  ///< a running total, such as cycles, and not a level
  bool is_sampled = false;   ///< read whenever it had grown by a step; see `Reading::frame`
};

struct Phase {
  std::string name;
  PhaseId parent;
};

struct Communicator {
  /// Indexes of `Trace::groups`. An intercommunicator has two different ones.
  uint32_t group = 0;
  uint32_t other_group = 0;
  std::string created_by;
  std::string name;          ///< that the program gave it
  bool outside_mpi = false;  ///< a process group of NCCL or gloo

  bool is_inter() const { return group != other_group; }
};

/// The world ranks from which a rank receives in neighbourhood collectives.
struct Neighbourhood {
  CommId communicator;
  std::vector<int> sources;
};

/// Anything that runs in sequence: a rank's main thread, a worker, a GPU stream.
struct Thread {
  std::string name;
  CallId first_call{0}, end_call{0};
  OpId first_op{0}, end_op{0};
  bool ended = false;      ///< before its process did
  bool is_device = false;  ///< a GPU stream
  /// From 1 if it does a share of the work beside the main thread. Threads with one seat follow each other,
  /// and count as one.
  uint32_t seat = 0;
  double descheduled =
      0;  ///< the share of the time in which it could run that it had no core, if that is known
  std::vector<uint32_t> needs;  ///< the threads without which the call that it never left cannot end
};

/// How a rank's record ends.
enum class Ending : uint8_t {
  finished,
  exited,   ///< without MPI_Finalize
  crashed,  ///< see `Rank::signal`
  killed,
  running,
  cut_off,  ///< the rank went on, but the rest of its record is lost
  missing,
};

/// A stream of the logs that only its own analyses decode, such as a mesh. Its records are kept as they were
/// written. Their moments stand apart, in the order of the records, so that clocks can be corrected.
struct RawStream {
  uint16_t content = 0;  ///< a `format::Content`
  uint32_t thread = 0;
  Column<uint8_t> bytes;
  Column<Time> times;
};

/// How the main thread's calls lie in the loops of the program's machine code. Only one rank has it.
struct Nest {
  /// Does each trip of the loop around this one show, by a call outside this one?
  enum class Fence : uint8_t {
    none,
    likely,  ///< there is such a call, in a loop that is taken to run
    sure,
  };
  /// A loop by one path of calls. The first is the whole program, and a parent comes before its children.
  struct Loop {
    uint32_t parent = 0;
    std::string function;
    Fence fence = Fence::none;
    bool is_copied =
        false;  ///< the compiler wrote its calls out several times, so its trips are not the source's
  };
  /// How control got to a call from the one before.
  struct Passage {
    uint32_t loop = 0;     ///< the innermost around the call
    uint32_t kept = 0;     ///< the innermost that it need not have left
    bool repeats = false;  ///< it began another trip of that one
  };

  std::vector<Loop> loops;
  std::vector<Passage> passages;  ///< the first stands for a call whose path is not known
  Column<uint32_t> by_call;       ///< indexes of `passages`; it may end early
};

struct Rank {
  std::string host;
  uint64_t pid = 0;
  std::vector<int> cpus;  ///< on which it was allowed to run
  uint32_t clock = 0;     ///< ranks with the same number read the same clock
  Ending ending = Ending::finished;
  Time last_seen = 0;
  int signal = 0;
  LocationId crash_location;
  bool stack_overflowed = false;
  bool has_abort_code = false;
  int abort_code = 0;
  uint64_t lost_calls = 0;

  std::vector<Thread> threads;  ///< the one that initialised MPI first
  std::vector<Neighbourhood> neighbourhoods;
  std::vector<RawStream> raw_streams;
  Calls calls;
  Column<Fold> folds;      ///< by call
  Column<Repeat> repeats;  ///< by call
  Ops ops;
  Column<Envelope> envelopes;
  Column<Await> awaits;             ///< by call
  Column<Readiness> readiness;      ///< by op
  Participations collectives;       ///< by communicator, then instance
  Column<Dependency> dependencies;  ///< by call: those that its operations do not imply; see dependencies.hpp
  Column<Reading> readings;         ///< those of one thread and metric are in order of time
  Column<Flow> flows;
  Column<Sample> samples;     ///< by thread, then time
  Column<PhaseVisit> phases;  ///< by the time they begin
  Column<Interval> pauses;    ///< of the recording
  Column<Interval> running;   ///< when the main thread computed, if `Trace::has_states`
  Nest nest;

  const Envelope& envelope(const Op& op) const { return envelopes[op.envelope]; }
  CallSpan calls_of(const Thread& thread) const { return calls.span(thread.first_call, thread.end_call); }
  /// Those of the thread that initialised MPI.
  CallSpan main_calls() const { return threads.empty() ? CallSpan() : calls_of(threads.front()); }
  [[gnu::always_inline]] bool is_complete(const Op& op) const {
    return op.done.exists() && !calls[op.done].is(Call::open);
  }
  int thread_of(CallId call) const;
  bool is_working(size_t thread) const { return thread == 0 || threads[thread].seat > 0; }
  /// Does it run the program's own code, on the host or on a GPU?
  bool computes_on(size_t thread) const { return is_working(thread) || threads[thread].is_device; }
  /// How many threads work side by side.
  uint32_t seats() const;

  const Fold& fold_of(const Call& call) const { return fold_at(call.id); }
  /// How many calls the row stands for.
  uint64_t count_of(const Call& call) const {
    return call.is(Call::folded) ? fold_of(call).count : call.is(Call::summed) ? repeats_of(call.id) : 1;
  }
  /// How much of `time`, a part of the row's span, was spent in the function.
  Time busy_part(const Call& call, Time time) const {
    return call.is(Call::folded) ? folded_part(call.id, time) : time;
  }

  OpSpan ops_posted_by(CallId call) const;
  /// Those that begin at this call.
  std::span<const Await> awaits_of(CallId call) const;
  /// All that an open call or a run of polls was waiting for. It looks at every earlier row of `awaits`.
  std::vector<OpId> awaited_by(CallId call) const;
  /// Had the operation been completed when that call began?
  bool is_complete_before(OpId op, CallId call) const;
  template <class Use>
  void for_each_op(const Await& await, const Use& use) const {
    for (OpId op = await.op; op < await.op + await.count; ++op)
      if (op == await.op || envelope(ops[op]).is(Envelope::nonblocking)) use(op);
  }
  /// The rows of the run of polls that begins with this one.
  std::span<const Fold> rows_of_run(CallId run) const;
  std::span<const int> sources_on(CommId communicator) const;

  /// Applies a rising function to every time.
  template <class Map>
  void map_times(const Map& map) {
    calls.map_times(map);
    map_times_beside_calls(map);
  }

  template <class Map>
  void map_times_beside_calls(const Map& map) {
    for (Reading& reading : readings) reading.time = map(reading.time);
    for (Sample& sample : samples) sample.time = map(sample.time);
    const auto map_both = [&](Interval& interval) { interval = {map(interval.begin), map(interval.end)}; };
    for (PhaseVisit& visit : phases) map_both(visit.interval);
    std::ranges::for_each(pauses, map_both);
    std::ranges::for_each(running, map_both);
    for (RawStream& raw_stream : raw_streams)
      for (Time& time : raw_stream.times) time = map(time);
    last_seen = map(last_seen);
  }

 private:
  const Fold& fold_at(CallId call) const;
  uint64_t repeats_of(CallId call) const;
  Time folded_part(CallId call, Time time) const;
};

/// Something that happened in the run, and that the trace does not show.
struct Unseen {
  std::string kind;
  std::vector<int> ranks;
  std::string detail;
  bool hides_waits = false;  ///< then no figure may take the waits that are known for all
  bool hides_time = false;   ///< nor the time outside recorded calls for computation
};

/// The kind of a trace that says when threads ran, and not what they waited for.
inline constexpr const char* unseen_thread_waits = "thread_waits";

// More kinds of `Unseen`.
inline constexpr const char* unseen_io = "io";
inline constexpr const char* unseen_device = "device";
inline constexpr const char* unseen_ranks = "ranks";
inline constexpr const char* unseen_partners = "partners";
inline constexpr const char* unseen_children = "child_processes";
inline constexpr const char* unseen_counters = "counters";
inline constexpr const char* unseen_mappings = "mapped_files";

struct Clocks {
  uint32_t count = 1;
  Time error = 0;           ///< the most by which two ranks' times may still disagree
  bool bounded = true;      ///< false if some clock had too few messages to check it
  Time largest_offset = 0;  ///< that was corrected
  double largest_drift = 0;
  uint64_t repaired = 0;  ///< calls that were lengthened so that no message arrives before it was sent
};

struct Trace {
  std::string format;
  std::vector<std::pair<std::string, std::string>> properties;  ///< such as the command, in order
  std::vector<std::string> warnings;
  std::vector<Unseen> unseen;
  /// Files that could name more of the code if they came or changed, each with its `file_stamp`.
  std::vector<std::pair<std::string, std::string>> debug_files;
  bool complete = true;
  bool has_gaps = false;    ///< some operations were left out, so a missing partner proves nothing
  bool has_states = false;  ///< the source says itself when each rank computed; see `Rank::running`
  bool is_excerpt = false;  ///< each rank was running before its first call, and went on after its last
  Time sample_period = 0;
  Time duration = 0;  ///< the first event is at 0
  Clocks clocks;

  std::vector<Function> functions;
  std::vector<Location> locations;  ///< the first is unknown
  std::vector<Site> sites;
  std::vector<Frame> frames;
  std::vector<Metric> metrics;
  std::vector<Phase> phases;
  std::vector<std::string> files;
  std::vector<std::vector<int>> groups;     ///< world ranks, or `outside_job`
  std::vector<Communicator> communicators;  ///< the first is MPI_COMM_WORLD
  std::vector<Rank> ranks;

  std::shared_ptr<const void> storage;  ///< what the columns point into, if they come from the index

  const Function& function_of(SiteId site) const { return functions[sites[site].function]; }
  /// The same for all stages that call the routine in which it lies.
  SiteId stageless(SiteId site) const {
    return sites[site].of_all_stages.exists() ? sites[site].of_all_stages : site;
  }
  const Location& location_of(SiteId site) const { return locations[sites[site].location]; }
  bool is_mpi_call(const Call& call) const { return is_mpi(function_of(call.site).kind); }
  Construct construct_of(const Call& call) const { return function_of(call.site).construct; }
  DeviceRole role_of(const Call& call) const { return function_of(call.site).role; }
  /// Does it know of OpenMP or pthreads?
  bool has_constructs() const;
  /// Does it know of work on a GPU?
  bool has_streams() const;
  /// Of that, or of gloo?
  bool has_device_roles() const;
  bool lacks(std::string_view kind) const { return std::ranges::count(unseen, kind, &Unseen::kind) > 0; }
  bool is_running() const;
  bool hides_waits() const { return std::ranges::any_of(unseen, &Unseen::hides_waits); }
  bool hides_time() const { return std::ranges::any_of(unseen, &Unseen::hides_time); }

  [[gnu::always_inline]] Op op(OpRef ref) const { return ranks[ref.rank].ops[ref.op]; }
  [[gnu::always_inline]] Call posting_call(OpRef ref) const { return ranks[ref.rank].calls[op(ref).post]; }
  [[gnu::always_inline]] Time time_of(const Release& release) const {
    const Call& call = ranks[release.rank].calls[release.call];
    return release.at_exit ? call.leave : call.enter;
  }

  /// The operation whose start `op` cannot complete without, if the trace has it.
  [[gnu::always_inline]] static OpRef partner(const Rank& rank, const Op& op) {
    if (!op.link.exists()) return {};
    const Envelope& envelope = rank.envelope(op);
    return is_collective(envelope.kind) ? rank.collectives[op.link].blocker : OpRef{envelope.peer, op.link};
  }
};

/// Is a wait at this site one for another thread of the same rank?
inline bool is_between_threads(const Trace& trace, SiteId site) {
  return is_runtime(trace.function_of(site).construct);
}

/// The main thread's first call of class `init`, or its last of class `finalize`, if it has one.
std::optional<Call> find_lifetime_call(const Trace& trace, const Rank& rank, FunctionClass kind);

}  // namespace rankscope
