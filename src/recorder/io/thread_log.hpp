// One thread's stream of I/O. Small calls that follow each other in a file fold into runs, whose totals are
// updated in place, so a kill loses none. Nothing here uses `malloc`. The caller is `Busy`.
#pragma once

#include <optional>
#include <string_view>

#include "recorder/core/paths.hpp"
#include "recorder/core/site_totals.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/io/io_log.hpp"

namespace rankscope::recorder::io {

constexpr uint64_t longest_fold_gap_ns = 1'000'000;

inline bool moves_data(const FileCall& call) { return call.action <= IoAction::write; }

inline bool is_foldable(const FileCall& call) {
  constexpr int64_t largest = 4096;
  if (call.layer == IoLayer::mpiio || (call.flags & format::io_flag::failed) != 0) return false;
  return moves_data(call) ? call.bytes <= largest
                          : call.action == IoAction::seek || call.action == IoAction::sync;
}

class ThreadLog {
 public:
  bool open();
  /// Forgets a call that the thread was cancelled in, and brings the log up to date.
  void close();
  void drain() { stream_.drain(); }

  void set_thread(uint64_t id) { write_numbers(format::IoRecord::thread, {id}); }
  /// Keeps the stream from its beginning, as far as there is room, in place of its newest part.
  void keep_from_start() { stream_.allow_restarts(false); }
  void count_lost(uint64_t calls) { write_numbers(format::IoRecord::lost, {calls}); }
  void count_interrupting(uint64_t calls) { write_numbers(format::IoRecord::lost, {0, calls}); }
  void shorten_read(uint64_t begin, uint64_t bytes) {
    write_numbers(format::IoRecord::shortened, {begin, bytes});
  }
  void define_file(uint32_t number, std::string_view path);

  /// The independent read or write of MPI-IO that is under way, if a system call like this one may do all of
  /// it.
  const FileCall* call_to_serve(IoAction action, uint32_t file, int64_t offset) const {
    const bool fits = outer_ && !server_ && outer_->file == file && outer_->action == action &&
                      outer_->offset == offset && offset >= 0 &&
                      (outer_->flags & format::io_flag::collective) == 0;
    return fits ? &*outer_ : nullptr;
  }
  /// For a system call that did. It is written with that call, in one record.
  void note_server(uint32_t site, uint64_t begin, uint64_t end) { server_ = Server{site, begin, end}; }

  void begin(const FileCall& call);
  void write(const FileCall& call);
  /// Takes back a `begin`.
  void abandon(IoLayer layer);
  /// For calls that were folded already.
  void write_folded(const FileCall& call, uint64_t count, uint64_t busy);

  PathCache paths;
  bool in_use = false;
  ThreadLog* next = nullptr;

 private:
  struct Run {
    uint32_t site;
    uint32_t file;
    int64_t own_end;   ///< the offset after its last call
    int64_t file_end;  ///< and after the last call of any site on its file; -1 if it moves no data
    uint64_t begin;
    format::IoTotals totals;
    uint8_t* flags;
    uint8_t* place;
  };

  struct Server {
    uint32_t site;
    uint64_t begin, end;
  };

  uint8_t* room(size_t size);
  uint8_t* put_head(uint8_t* out, format::IoRecord type, const FileCall& call) const;
  uint8_t* put_call(uint8_t* out, const FileCall& call) const;
  void finish_record(uint8_t* record, uint8_t* end);
  void write_numbers(format::IoRecord type, std::initializer_list<uint64_t> numbers);
  void put_unfinished(const FileCall& call);
  void drop_unfinished();
  void publish();
  [[gnu::noinline]] void restart();
  [[gnu::noinline]] void write_server_apart();
  void write_served(const FileCall& call);
  void add_to_totals(const FileCall& call, uint64_t count, uint64_t busy);
  void end_stale_runs(const FileCall& call);
  Run* follow_runs(const FileCall& call);
  void begin_run(const FileCall& call);
  void extend(Run& run, const FileCall& call);

  Stream stream_;
  uint8_t* unfinished_ = nullptr;  ///< where the records of calls under way begin; they come last
  std::optional<FileCall> outer_;  ///< an MPI-IO call under way
  std::optional<Server> server_;
  SiteTotals* totals_ = nullptr;
  uint64_t last_begin_ = 0;  ///< of the last finished record
  uint64_t last_end_ = 0;
  uint64_t longest_gap_ = 0;

  // The open runs end together.
  std::array<Run, 16> runs_;
  size_t run_count_ = 0;
  size_t records_since_settled_ = 0;
  uint64_t runs_begin_ = 0;
  uint64_t mpi_progress_ = 0;
};

void prepare_thread_logs();

[[gnu::tls_model("initial-exec")]] inline thread_local ThreadLog* own_log = nullptr;
ThreadLog* attach_thread_log();

/// The calling thread's; null when memory is short.
inline ThreadLog* thread_log() { return own_log != nullptr ? own_log : attach_thread_log(); }

void define_file(uint32_t number, std::string_view path);

void drain_thread_logs();

}  // namespace rankscope::recorder::io
