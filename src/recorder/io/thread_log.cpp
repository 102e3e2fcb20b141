#include "recorder/io/thread_log.hpp"

#include <unistd.h>

#include <tuple>

#include "recorder/core/process.hpp"
#include "recorder/core/thread.hpp"
#include "recorder/io/mode.hpp"

namespace rankscope::recorder::io {
namespace {

using format::IoRecord;
using format::put;

constexpr size_t max_io_record_size = 2 + 3 + 9 * format::max_varint_size;
static_assert(max_io_record_size < 128, "a length is one byte");
/// So that a window of time sees about the calls that were made in it.
constexpr uint64_t gaps_in_longest_run = 100;
/// What is not settled is copied to the log again at every flush.
constexpr size_t most_unsettled_records = 256;

/// Changes with each MPI call and each phase, which no run may span.
uint64_t mpi_progress() {
  return this_thread != nullptr ? this_thread->log.stream().size() + this_thread->log.completed() : 0;
}

int64_t end_of(const FileCall& call) {
  return moves_data(call) && call.offset >= 0 ? call.offset + call.bytes : -1;
}

}  // namespace

bool ThreadLog::open() {
  unfinished_ = nullptr;
  outer_.reset();
  server_.reset();
  if (totals_ == nullptr) totals_ = SiteTotals::make();
  paths.clear();
  last_begin_ = last_end_ = run_count_ = 0;
  longest_gap_ = ticks_in(longest_fold_gap_ns);
  if (!stream_.open(process_id(), format::Content::io)) return false;
  stream_.allow_restarts();
  set_thread(gettid());
  return true;
}

void ThreadLog::close() {
  const NoCancel no_cancel;
  drop_unfinished();
  run_count_ = 0;
  stream_.settle();
  stream_.drain();
}

uint8_t* ThreadLog::room(size_t size) {
  if (stream_.has_room(size)) [[likely]]
    return stream_.reserve(size);
  const NoCancel no_cancel;
  run_count_ = 0;
  return stream_.reserve(size);
}

uint8_t* ThreadLog::put_head(uint8_t* out, IoRecord type, const FileCall& call) const {
  out[0] = static_cast<uint8_t>(type);
  out[2] = call.flags;
  out[3] = static_cast<uint8_t>(call.layer);
  out[4] = static_cast<uint8_t>(call.action);
  out = put(put(put(out + 5, call.site), call.file), std::max<int64_t>(call.offset, -1) + uint64_t{1});
  return put(out, format::zigzag(static_cast<int64_t>(call.begin - last_begin_)));
}

uint8_t* ThreadLog::put_call(uint8_t* out, const FileCall& call) const {
  return put(put(put_head(out, IoRecord::call, call), std::max<int64_t>(call.bytes, 0)),
             std::max(call.end, call.begin) - call.begin);
}

void ThreadLog::finish_record(uint8_t* record, uint8_t* end) {
  record[1] = static_cast<uint8_t>(end - record - 2);
  stream_.advance(end);
}

void ThreadLog::write_numbers(IoRecord type, std::initializer_list<uint64_t> numbers) {
  drop_unfinished();
  uint8_t* out = room(max_io_record_size);
  out[0] = static_cast<uint8_t>(type);
  uint8_t* end = out + 2;
  for (const uint64_t number : numbers) end = put(end, number);
  finish_record(out, end);
  publish();
}

void ThreadLog::define_file(uint32_t number, std::string_view path) {
  drop_unfinished();
  std::array<uint8_t, 2 * format::max_varint_size> head{};
  uint8_t* head_end = put(put(head.data(), number), path.size());
  uint8_t* out = put(room(max_io_record_size + path.size()), static_cast<uint64_t>(IoRecord::file));
  out = std::copy(head.data(), head_end, put(out, head_end - head.data() + path.size()));
  stream_.advance(std::ranges::copy(path, out).out);
  run_count_ = 0;
  publish();
}

void ThreadLog::put_unfinished(const FileCall& call) {
  if (unfinished_ == nullptr) unfinished_ = room(2 * max_io_record_size);
  uint8_t* out = stream_.reserve(0);
  finish_record(out, put_call(out, call));
  out[2] |= format::io_flag::unfinished;
}

void ThreadLog::drop_unfinished() {
  if (unfinished_ == nullptr) return;
  stream_.advance(unfinished_);
  stream_.publish();
  std::atomic_thread_fence(std::memory_order_release);
  unfinished_ = nullptr;
}

void ThreadLog::publish() {
  if (run_count_ == 0) stream_.settle();
  if (outer_) put_unfinished(*outer_);
  stream_.publish();
}

void ThreadLog::restart() {
  const NoCancel no_cancel;
  run_count_ = 0;
  if (!stream_.restart()) return;
  write_numbers(IoRecord::thread, {static_cast<uint64_t>(gettid()), last_begin_});
  drop_unfinished();
}

void ThreadLog::write_server_apart() {
  const Server server = *server_;
  server_.reset();
  FileCall call = *outer_;
  call.layer = IoLayer::posix;
  call.flags = format::io_flag::in_mpi;
  std::tie(call.site, call.begin, call.end) = std::tuple(server.site, server.begin, server.end);
  write(call);
}

void ThreadLog::write_served(const FileCall& call) {
  run_count_ = 0;
  uint8_t* out = room(max_io_record_size);
  uint8_t* end =
      put(put(put_call(out, call), server_->site), server_->begin - std::min(server_->begin, call.begin));
  out[0] = static_cast<uint8_t>(IoRecord::served);
  finish_record(out, put(end, server_->end - server_->begin));
  server_.reset();
  last_begin_ = call.begin;
  stream_.settle();
}

/// The count and time of MPI-IO are those of its MPI calls, which hold all that MPI does for them.
void ThreadLog::add_to_totals(const FileCall& call, uint64_t count, uint64_t busy) {
  if (totals_ == nullptr) [[likely]]
    return;
  if (call.layer == IoLayer::mpiio)
    totals_->add(call.site, format::SitePart::whole, {0, 0, call.bytes});
  else if ((call.flags & format::io_flag::in_mpi) == 0)
    totals_->add(call.site, format::SitePart::whole,
                 {static_cast<int64_t>(count), static_cast<int64_t>(busy), call.bytes});
}

void ThreadLog::begin(const FileCall& call) {
  if (server_) [[unlikely]]
    write_server_apart();
  drop_unfinished();
  if (call.layer == IoLayer::mpiio) outer_ = call;
  if (outer_) put_unfinished(*outer_);
  if (call.layer != IoLayer::mpiio) put_unfinished(call);
  stream_.publish();
}

void ThreadLog::abandon(IoLayer layer) {
  if (server_) write_server_apart();
  if (layer == IoLayer::mpiio) outer_.reset();
  drop_unfinished();
  publish();
}

void ThreadLog::end_stale_runs(const FileCall& call) {
  const uint64_t progress = mpi_progress();
  if (run_count_ == 0 || progress != mpi_progress_ || call.begin - last_end_ > longest_gap_ ||
      call.end - runs_begin_ > gaps_in_longest_run * longest_gap_ ||
      records_since_settled_ > most_unsettled_records) {
    run_count_ = records_since_settled_ = 0;
    runs_begin_ = call.begin;
    stream_.settle();
  }
  mpi_progress_ = progress;
  last_end_ = call.end;
}

/// Ends the runs on the call's file that it does not follow, and finds its own.
ThreadLog::Run* ThreadLog::follow_runs(const FileCall& call) {
  Run* own = nullptr;
  for (size_t index = 0; index < run_count_;) {
    Run& run = runs_[index];
    if (run.file == call.file && moves_data(call) && run.file_end >= 0) {
      if (run.file_end != call.offset) {
        run = runs_[--run_count_];
        continue;
      }
      run.file_end = end_of(call);
    }
    if (run.file == call.file && run.site == call.site) own = &run;
    ++index;
  }
  return own;
}

void ThreadLog::begin_run(const FileCall& call) {
  uint8_t* out = room(max_io_record_size);
  uint8_t* totals = put_head(out, IoRecord::run, call);
  finish_record(out, totals + sizeof(format::IoTotals));
  Run& run = runs_[run_count_++];
  run = {call.site, call.file, call.offset, end_of(call), call.begin, {}, out + 2, totals};
  extend(run, call);
}

void ThreadLog::extend(Run& run, const FileCall& call) {
  if (moves_data(call) && run.own_end != call.offset) *run.flags |= format::io_flag::interleaved;
  run.own_end = end_of(call);
  run.totals = {run.totals.count + 1, run.totals.bytes + static_cast<uint32_t>(call.bytes),
                static_cast<uint32_t>(call.end - run.begin),
                run.totals.busy + static_cast<uint32_t>(call.end - call.begin)};
  std::memcpy(run.place, &run.totals, sizeof run.totals);
}

void ThreadLog::write(const FileCall& call) {
  if (server_ && (call.layer != IoLayer::mpiio || call.bytes != outer_->bytes)) [[unlikely]]
    write_server_apart();
  add_to_totals(call, 1, call.end - std::min(call.end, call.begin));
  drop_unfinished();
  if (call.layer == IoLayer::mpiio) outer_.reset();
  if (stream_.is_restart_due()) [[unlikely]]
    restart();
  if (server_) return write_served(call);
  end_stale_runs(call);
  Run* run = follow_runs(call);
  const bool folds = is_foldable(call) && call.end - runs_begin_ <= UINT32_MAX;
  if (folds && run != nullptr) {
    extend(*run, call);
  } else {
    if (run_count_ == runs_.size()) run_count_ = 0;
    if (folds) {
      begin_run(call);
    } else {
      uint8_t* out = room(max_io_record_size);
      finish_record(out, put_call(out, call));
    }
    last_begin_ = call.begin;
    ++records_since_settled_;
  }
  publish();
}

void ThreadLog::write_folded(const FileCall& call, uint64_t count, uint64_t busy) {
  add_to_totals(call, count, busy);
  drop_unfinished();
  uint8_t* out = room(max_io_record_size);
  finish_record(out, put(put(put_call(out, call), count), busy));
  last_begin_ = call.begin;
  publish();
}

}  // namespace rankscope::recorder::io
