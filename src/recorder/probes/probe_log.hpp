// The probes of this process, and the one stream that all of their records go to.
#pragma once

#include <atomic>

#include "format/probe_records.hpp"
#include "recorder/core/support.hpp"
#include "recorder/io/mode.hpp"

namespace rankscope::recorder::probes {

struct Probe {
  format::ProbeView plan;
  uint32_t number = 0;
  bool is_on = true;  ///< on this rank
  std::atomic<bool> awaits_module = false;
  bool has_had_module = false;
  std::atomic<uintptr_t> bias = 0;  ///< of its module
  uint32_t counters = 0;            ///< a bit for each field that it wants
  std::atomic<uint64_t> seen = 0, skipped = 0;
  std::atomic<bool> has_problem = false;
  uint64_t seen_in_log = 0, skipped_in_log = 0;
  Probe* next = nullptr;
  Probe* namesake = nullptr;  ///< the next one for the same macro

  bool wants(format::ProbeField field) const { return (counters >> static_cast<int>(field) & 1) != 0; }
};

/// Those of the plan, which never change once it is read.
std::span<Probe> planned_probes();
void read_plan(int rank);

/// The first probe for a macro; one with the usual fields is made if the plan has none. Null if memory is
/// short.
Probe* probe_for_macro(const char* name);

/// Only a probe's first problem is kept.
void note_problem(Probe& probe, const char* problem, const char* detail = "");

/// The thread spent `length` ticks up to `end` in the probes.
void write_own_time(int thread, uint64_t end, uint64_t length);

void drain_probe_log();

/// Gathers one record, and publishes it when it goes out of scope. Holds a lock meanwhile.
class Record {
 public:
  Record(format::ProbeRecordType type, const Probe& probe);
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;
  ~Record();

  Record& number(uint64_t value);
  Record& fixed(uint64_t value);
  Record& text(std::string_view value);

 private:
  io::NoCancel no_cancel_;
  Lock lock_;
  format::ProbeRecordType type_;
  uint8_t* end_;
};

}  // namespace rankscope::recorder::probes
