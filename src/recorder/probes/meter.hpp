// Reads one thread's counters around a hit, and writes the record. All of it may run in a signal handler.
#pragma once

#include <sys/types.h>

#include "recorder/probes/variables.hpp"

namespace rankscope::recorder::probes {

/// A moment, or a time, by the wall clock and by the thread's own.
struct Stamp {
  int64_t ticks = 0;
  int64_t cpu = 0;  ///< in nanoseconds; read only if `cpu_time_is_wanted`

  static Stamp on_entering();
  static Stamp on_leaving();

  Stamp operator+(const Stamp& other) const { return {ticks + other.ticks, cpu + other.cpu}; }
  Stamp operator-(const Stamp& other) const { return {ticks - other.ticks, cpu - other.cpu}; }
};

/// The way from the program to the probes' code and back.
struct Transit {
  Stamp time;
  int64_t doubt = 0;  ///< ticks by which that may be wrong
};

struct Reading {
  static constexpr int64_t unknown = INT64_MIN;

  uint64_t ticks = 0;
  int64_t own_ticks = 0, doubt = 0;  ///< of the thread's probes so far
  std::array<int64_t, format::probe_field_names.size()> counters{};

  int64_t& operator[](format::ProbeField field) { return counters[static_cast<size_t>(field)]; }
};

struct Hit {
  Probe* probe = nullptr;
  uint64_t number = 0;
  bool is_kept = false;
  Reading first;
};

/// A file in /proc that is opened on first use.
class CounterFile {
 public:
  /// Gives the size that was read, and ends the text with a null.
  size_t read(const char* path, std::span<char> text);
  void close();

 private:
  int descriptor_ = -1;
  ino_t inode_ = 0;
};

class Meter {
 public:
  int thread = 0;  ///< the kernel's id

  /// All else comes between these two, and that time is the probes' own. Hits begin and end at `came`.
  void enter(Stamp came, const Transit& transit = {});
  void leave();

  /// Around what the recorder does for a call of MPI or on a file, which the open hits leave out too.
  void begin_recording(uint64_t since);
  void end_recording();

  /// Counts the hit, and reads the counters as its last act.
  void begin(Hit& hit, Probe& probe, uint64_t number, Values values = {});
  /// Reads the counters as its first act.
  void end(Hit& hit, Values values = {});
  /// A hit with no length.
  void point(Probe& probe, uint64_t number, Values values);
  void abandon(const Hit& hit) { open_hits_ -= hit.is_kept ? 1 : 0; }
  void close();

 private:
  class OwnFaults;

  int64_t cpu_at(int64_t ticks);
  void leave_out_recording(Stamp until);
  void read(const Probe& probe, Reading& reading);
  void read_usage(Reading& reading) const;
  void read_traffic(Reading& reading);
  int64_t read_resident();
  void write(Hit& hit, Reading& last, Values values) const;

  CounterFile traffic_, memory_;
  int open_hits_ = 0;
  Stamp came_, own_;
  bool is_recording_ = false;
  Stamp recording_since_;
  Stamp last_asked_;  ///< when the kernel last told the CPU time
  int64_t doubt_ = 0;
  int64_t own_ticks_in_log_ = 0;
  // What measuring itself has added to the thread's counters.
  int64_t own_bytes_read_ = 0, own_minor_faults_ = 0, own_major_faults_ = 0;
};

/// Set if any probe wants those, before the first hit.
inline bool faults_are_wanted = false;
inline bool cpu_time_is_wanted = false;

/// Will the thread's hit with that number get a record?
bool is_kept(const Probe& probe, uint64_t number);

}  // namespace rankscope::recorder::probes
