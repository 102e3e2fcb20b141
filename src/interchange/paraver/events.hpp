// Turns the type and value pairs of Paraver's event records into calls, counters and collectives.
#pragma once

#include "interchange/common/draft.hpp"
#include "interchange/paraver/labels.hpp"

namespace rankscope::paraver {

// Extrae's event types.
inline constexpr int64_t parallel_function = 60'000'018, task_function = 60'000'023;

struct Collective {
  Time time = 0;
  int64_t sent = 0, received = 0;
  std::optional<int64_t> communicator;
  bool is_root = false;
};

struct ThreadRecords {
  /// A stay in a construct, during which it may run a task.
  struct Pause {
    Interval interval;
    ThreadFunction function{};
    LocationId place{0};
    uint64_t object = 0;
  };

  Track* track = nullptr;
  std::vector<Collective> collectives;
  Column<Interval> running;
  std::vector<Pause> pauses;
  std::vector<Interval> regions;  ///< the outermost that it started
  uint64_t pid = 0;
  bool in_application = false;  ///< Extrae has marked its begin, and not its end

  // The last call to begin, to which later events of the same moment add a place.
  std::optional<size_t> last_begin;
  int64_t caller = 0, line = 0, line_type = 0;
  int64_t mpi_type = 0;  ///< of the MPI call under way
  std::map<int64_t, double> totals;

  int region_depth = 0;
  std::map<int64_t, std::vector<size_t>> open_pauses;  ///< by type
  std::vector<uint64_t> locks_held;
};

class Events {
 public:
  Events(Draft& draft, const Labels& labels) : draft_(draft), labels_(labels) {}

  void add(ThreadRecords& thread, Time time, int64_t type, int64_t value);
  /// Did some call end whose begin lies before the trace?
  bool starts_late() const { return starts_late_; }

 private:
  void add_mpi(ThreadRecords& thread, Time time, int64_t type, int64_t value);
  void add_region(ThreadRecords& thread, Time time, int64_t type, int64_t value);
  void begin(ThreadRecords& thread, Time time, int64_t type, int64_t value);
  void add_place(ThreadRecords& thread, Time time, int64_t type, int64_t value);
  void add_reading(ThreadRecords& thread, Time time, int64_t type, int64_t value);

  Draft& draft_;
  const Labels& labels_;
  bool starts_late_ = false;
  std::map<std::pair<int64_t, int64_t>, SiteId> functions_;
  std::map<std::tuple<uint32_t, int64_t, int64_t, int64_t>, SiteId> sites_;
  std::map<int64_t, MetricId> metrics_;
};

}  // namespace rankscope::paraver
