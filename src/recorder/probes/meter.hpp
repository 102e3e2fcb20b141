// Reads one thread's counters around a hit, and writes the record. All of it may run in a signal handler.
#pragma once

#include <rankscope/rankscope.h>
#include <sys/types.h>

#include "recorder/probes/probe_log.hpp"

namespace rankscope::recorder::probes {

using Values = std::span<const rankscope_value>;

struct Reading {
  static constexpr int64_t unknown = INT64_MIN;

  uint64_t ticks = 0;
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

  void read(const Probe& probe, Reading& reading);
  void read_usage(Reading& reading) const;
  void read_traffic(Reading& reading);
  int64_t read_resident();
  void write(Hit& hit, Reading& last, Values values) const;

  CounterFile traffic_, memory_;
  int open_hits_ = 0;
  // What measuring itself has added to the thread's counters.
  int64_t own_bytes_read_ = 0, own_minor_faults_ = 0, own_major_faults_ = 0;
};

/// Set if any probe wants faults, before the first hit.
inline bool faults_are_wanted = false;

}  // namespace rankscope::recorder::probes
