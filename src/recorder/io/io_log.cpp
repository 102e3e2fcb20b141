// Finds each thread its log, and sends calls there or, before there is one, to memory.
#include "recorder/io/io_log.hpp"

#include <sys/mman.h>

#include "recorder/core/marks.hpp"
#include "recorder/core/process.hpp"
#include "recorder/io/early_calls.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/io/thread_log.hpp"

namespace rankscope::recorder::io {
namespace {

Mutex io_logs_mutex;
std::atomic<ThreadLog*> newest_io_log;  // the list only grows
pthread_key_t io_log_key;
std::atomic<uint64_t> interrupting_calls;  // that are not yet in a log

void detach_thread_log(void* value) {
  if (!is_watching()) return;
  const Busy busy;
  auto& log = *static_cast<ThreadLog*>(value);
  log.close();
  own_log = nullptr;
  const Lock lock(io_logs_mutex);
  log.in_use = false;
}

/// An ended thread's memory serves the next one.
ThreadLog* take_thread_log() {
  const Lock lock(io_logs_mutex);
  ThreadLog* log = newest_io_log;
  while (log != nullptr && log->in_use) log = log->next;
  if (log == nullptr) {
    void* memory =
        mmap(nullptr, sizeof(ThreadLog), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    log = new (memory) ThreadLog();
    log->next = newest_io_log;
    newest_io_log = log;
  }
  log->in_use = log->open();
  return log->in_use ? log : nullptr;
}

FileCall as_logged(FileCall call) {
  if (call.layer == IoLayer::mpiio) call.flags |= format::io_flag::in_mpi;
  if (early::is_early_site(call.site)) call.site = early::logged_site(call.site);
  return call;
}

}  // namespace

void prepare_thread_logs() { pthread_key_create(&io_log_key, detach_thread_log); }

ThreadLog* attach_thread_log() {
  const NoCancel no_cancel;
  own_log = take_thread_log();
  if (own_log == nullptr) warn_once("out of memory; the job goes on, and a thread's I/O is left out");
  pthread_setspecific(io_log_key, own_log);
  return own_log;
}

void define_file(uint32_t number, std::string_view path) {
  if (!size_limit::is_on) {
    if (ThreadLog* log = thread_log()) log->define_file(number, path);
    return;
  }
  // A name must outlast the part of a thread's stream that first used it.
  static Mutex names_mutex;
  static ThreadLog* names;
  const NoCancel no_cancel;
  const Lock lock(names_mutex);
  if (names == nullptr && (names = take_thread_log()) != nullptr) names->keep_from_start();
  if (names != nullptr) names->define_file(number, path);
}

void count_interrupting_call() {
  if (!is_paused()) ++interrupting_calls;
}

void drain_thread_logs() {
  if (stage == Stage::exiting && interrupting_calls > 0 && is_watching()) {
    const Busy busy;
    if (ThreadLog* log = thread_log()) log->count_interrupting(interrupting_calls.exchange(0));
  }
  for (ThreadLog* log = newest_io_log; log != nullptr; log = log->next) log->drain();
}

void begin_call(const FileCall& call) {
  if (!is_watching() || mode != Mode::logging || call.file == no_file || is_paused()) return;
  const Busy busy;
  if (ThreadLog* log = thread_log()) log->begin(as_logged(call));
}

void write_call(const FileCall& call) {
  if (!is_watching()) return;
  const Busy busy;
  const bool is_wanted = call.file != no_file && !is_paused();
  if (!is_wanted && own_log != nullptr) own_log->abandon(call.layer);
  if (!is_wanted || early::keep_call(call)) return;
  ThreadLog* log = thread_log();
  if (log == nullptr) return;
  log->write(as_logged(call));
  if (interrupting_calls.load(std::memory_order_relaxed) > 0) [[unlikely]]
    log->count_interrupting(interrupting_calls.exchange(0));
  if (stage.load(std::memory_order_relaxed) == Stage::exiting) [[unlikely]] {
    log->close();
    const NoCancel no_cancel;
    size_limit::append_totals();
  }
}

void correct_bytes(uint64_t begin, int64_t bytes) {
  if (!is_watching() || mode != Mode::logging) return;
  const Busy busy;
  if (ThreadLog* log = thread_log()) log->shorten_read(begin, bytes);
}

}  // namespace rankscope::recorder::io
