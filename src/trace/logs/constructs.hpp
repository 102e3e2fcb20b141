// What the threads of one process did in OpenMP and pthreads, made whole from all their streams.
#pragma once

#include "trace/link/threads.hpp"
#include "trace/logs/construct_stream.hpp"
#include "trace/logs/thread_streams.hpp"
#include "trace/model/rank_builder.hpp"

namespace rankscope {

class Constructs {
 public:
  Constructs(const Trace& trace, const logs::Process& process, const ProcessNames& names,
             std::span<const ThreadStreams> threads, Progress& progress);

  bool is_malformed() const { return std::ranges::any_of(streams_, &logs::ConstructStream::malformed); }

  /// Each thread in turn: `add_until` before each outermost call of MPI, and `end_thread` after the last.
  void add_until(RankBuilder& builder, Time time) {
    if (time >= due_) add_due(builder, time);
  }
  void begin_thread(RankBuilder& builder);
  void end_thread(RankBuilder& builder, bool is_in_mpi);

  /// After the last thread.
  void link(Rank& rank);

 private:
  using Span = logs::Span;
  using Stream = logs::ConstructStream;

  const Stream* stream_named(uint32_t id) const;
  void join_teams(Stream& member) const;
  void add_idleness(Stream& stream, bool is_main) const;
  void find_joined_threads();
  void add_releases();
  [[gnu::noinline]] void add_due(RankBuilder& builder, Time time);
  void add_span(RankBuilder& builder, const Span& span, Time until);
  std::vector<bool> find_working() const;
  void add_needs(Rank& rank) const;

  const Trace& trace_;
  const logs::Process& process_;
  const ProcessNames& names_;
  std::span<const ThreadStreams> threads_;
  std::vector<Stream> streams_;           ///< by thread; `id` is 0 for one that has none
  std::map<uint32_t, uint32_t> numbers_;  ///< of threads, by stream
  Time last_seen_;

  // Of the thread that is being built.
  std::span<const Span> left_;
  std::vector<Time> region_ends_;
  Time due_ = INT64_MAX;
  ThreadLinks links_;
};

}  // namespace rankscope
