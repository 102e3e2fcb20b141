// Writes what one thread does in OpenMP and pthreads. Everything is first written in full, so that a kill
// shows where the thread was. What then turns out to be short is taken back, and added to a run of totals.
#pragma once

#include <array>

#include "format/thread_records.hpp"
#include "recorder/core/site_totals.hpp"
#include "recorder/core/stream.hpp"

namespace rankscope::recorder::threads {

/// What the thread that starts a region tells its team.
struct Region {
  uint32_t master = 0;  ///< 0 if the region is not recorded
  uint32_t site = 0;
  uint64_t number = 0;  ///< among those of its master, from 1
  uint64_t forked = 0;
  uint32_t folded_before = 0;           ///< how many of the regions just before it are in one run
  std::atomic<bool> must_stay = false;  ///< a member has done what totals cannot show

  /// Under a limit on the trace's size: how many threads have arrived, and their ticks since the fork.
  std::atomic<uint64_t> arrivals = 0, until_arrivals = 0;
};

/// Who ended a wait.
struct Releaser {
  uint32_t thread = 0;  ///< 0 if unknown
  uint32_t site = 0;
  uint64_t time = 0;
};

struct Wait {
  ThreadFunction function{};
  uint32_t site = 0;
  uint64_t object = 0;  ///< the barrier that it is in, or the thread that it joins
};

class ConstructLog {
 public:
  bool open(uint64_t process);
  Stream& stream() { return stream_; }
  uint32_t id() const { return id_; }
  /// Regions, and waits that another thread has ended. Any thread may ask.
  uint64_t events() const { return events_.load(std::memory_order_relaxed); }

  void start(uint64_t now, const Releaser& creator, uint64_t handle, uint64_t routine);
  void end(uint64_t now, uint64_t cpu_time);

  /// False if regions nest too deeply. Else `begin_share`, `arrive` and `join` follow.
  bool fork(Region& region, uint32_t site, uint64_t now);
  void begin_share(Region& region, uint64_t now);
  void arrive(uint64_t now);
  void join(uint64_t now);

  /// Of the innermost share, or null. Once the thread has arrived, only its address may be used.
  Region* region() const { return depth_ > 0 ? shares_[depth_ - 1].region : nullptr; }
  bool has_arrived() const { return depth_ > 0 && shares_[depth_ - 1].has_arrived; }

  /// A wait that `may_fail` is forgotten if anything but its end follows.
  void begin_wait(const Wait& wait, uint64_t now, bool may_fail = false);
  void end_wait(uint64_t now, const Releaser& releaser = {}, bool for_task = false);
  /// The one that is under way, or null.
  const Wait* wait() const { return is_waiting_ ? &wait_ : nullptr; }
  uint64_t waiting_since() const { return wait_began_; }

  /// Short tasks are left out.
  void task(uint32_t site, uint64_t began, uint64_t now);

  /// Ends the thread's run of polls, which may not span what a thread does with others.
  void follow_mpi();

 private:
  using Record = format::ThreadRecord;

  /// A place to which the stream can be taken back.
  struct Mark {
    uint64_t size = 0, time = 0;
  };

  struct Share {
    Region* region = nullptr;
    uint32_t master = 0, site = 0;
    uint64_t number = 0, forked = 0, began = 0, arrived = 0, inner_waits = 0;
    Mark mark;
    uint64_t size_on_arrival = 0;
    bool has_arrived = false;
  };

  /// Totals by site, at the provisional end of the stream.
  struct Run {
    uint64_t begin = 0, end = UINT64_MAX;  ///< in the stream
    uint64_t started = 0;
    uint64_t name = 0;
    uint8_t* span = nullptr;
    size_t count = 0, recent = 0;
    std::array<uint32_t, 96> keys;
    std::array<uint8_t*, 96> totals;
  };

  Mark mark() const { return {stream_.size(), last_}; }
  bool take_back(const Mark& mark);
  void make_room(size_t size);
  uint8_t* begin(Record record, uint64_t now);
  void publish(uint8_t* end);
  void prepare();
  [[gnu::noinline]] void restart();
  void settle_unless_young(uint64_t now);

  void add_total(uint32_t site, format::SitePart part, int64_t calls, int64_t ticks);
  void add_share_to_totals(const Share& share);

  bool continues(const Run& run, uint64_t now) const;
  void begin_run(Run& run, uint64_t now);
  template <class Total, class Add>
  void add_to(Run& run, Record record, uint32_t key, const Add& add);
  void fold_wait(uint64_t now, const Releaser& releaser);
  void fold_region(const Share& share, uint64_t now);
  void fold_share(const Share& share, uint64_t first);

  Stream stream_;
  SiteTotals* totals_ = nullptr;
  uint32_t id_ = 0;
  std::atomic<uint64_t> events_ = 0;
  uint64_t last_ = 0;        ///< the time from which the next is counted
  uint64_t last_event_ = 0;  ///< the same, but it is never taken back
  uint64_t mpi_size_ = 0;
  uint64_t short_ = 0, spin_gap_ = 0, longest_run_ = 0;

  Wait wait_;
  Mark wait_mark_;
  uint64_t wait_began_ = 0, before_wait_ = 0;
  uint64_t left_barrier_ = 0;  ///< the one that ends its share, for a task; or 0
  bool is_waiting_ = false, may_fail_ = false;
  uint32_t short_waits_ = 0;

  std::array<Share, 8> shares_;
  size_t depth_ = 0;
  uint64_t forks_ = 0, last_join_ = 0;
  uint32_t short_regions_ = 0, folded_regions_ = 0;

  Run waits_, regions_;
};

}  // namespace rankscope::recorder::threads
