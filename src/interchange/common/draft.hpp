// A trace under construction from a file whose records come in any order. A reader fills tracks, calls
// `build_calls`, ties operations to the calls that it finds by time, and calls `finish`.
#pragma once

#include <deque>

#include "base/files.hpp"
#include "interchange/common/track.hpp"
#include "trace/link/devices.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope {

struct DraftOp {
  CallId post, done;
  Envelope envelope;
};

/// Which call to prefer at a moment when one ends and the next begins.
enum class CallEnd : uint8_t { enter, leave };

/// One side of a message.
struct MessageEnd {
  int rank = 0;
  CallId post, done;
};

class Draft {
 public:
  static constexpr size_t most_ranks = 1 << 20;
  /// Whether ranks up to `highest` can be kept as numbered when only `present` of them have records.
  static bool can_keep_ranks(int64_t highest, size_t present);

  Draft(Path path, std::string format);

  Track& add_track() { return tracks_.emplace_back(); }
  SiteId site(std::string_view function);
  /// Adds a slice whose call `placed` will give.
  uint32_t add_marked(Track& track, Call slice);
  /// After `build_calls`. None if the slice was left out.
  CallId placed(uint32_t mark) const { return placed_[mark]; }
  /// Moves the content of `from` to `into`, whose threads both then stand for.
  void merge(Track& into, Track& from);
  /// Warns that the rest of the file is lost.
  void cut_off(std::string_view place_and_cause);

  /// Each rank gets its threads in the order of `tracks`. The trace lasts until `end` at least.
  void build_calls(std::span<Track* const> tracks, size_t rank_count, std::optional<Time> end = {});

  using Filter = bool (*)(FunctionClass);
  /// The innermost call that is under way at `time`, and that passes the filter if there is one.
  CallId call_at(const Track& track, Time time, CallEnd edge, Filter filter = nullptr) const;
  const Function& function_of(int rank, CallId call) const;

  void add_op(int rank, const DraftOp& op) { ops_[rank].push_back(op); }
  void add_message(MessageEnd send, MessageEnd receive, Envelope envelope);
  /// Takes the kind from the function's name. Those that do not block are never seen to complete.
  void add_collective(int rank, CallId call, Envelope envelope);

  /// `starts_late`: the file begins in the middle of a run, so some members may lack the first collectives.
  Trace finish(bool starts_late = false);

  Trace trace;
  Catalogue catalogue{trace, 0};
  Tally skipped, mended;
  bool links_devices = false;                         ///< set it before `build_calls`
  std::vector<std::vector<DeviceWait>> device_waits;  ///< by rank

 private:
  CallId call_on(int rank, const Thread& thread, Time time, CallEnd edge, Filter filter) const;
  Interval extent() const;

  Path path_;
  std::deque<Track> tracks_;
  std::vector<std::pair<const Track*, Track*>> merged_;  ///< into and from
  std::vector<CallId> placed_;
  std::vector<std::vector<CallId>> parents_;  ///< by rank and call
  std::vector<std::vector<DraftOp>> ops_;     ///< by rank
};

}  // namespace rankscope
