#include "trace/logs/thread_streams.hpp"

#include <algorithm>

namespace rankscope {

std::vector<ThreadStreams> thread_streams(const logs::Process& process) {
  const logs::Definitions& about = process.definitions;
  std::vector<ThreadStreams> threads;
  std::map<uint64_t, size_t> by_id;
  for (const auto& [id, stream] : process.log.streams) {
    if (stream.content != format::Content::calls && stream.content != format::Content::threads) continue;
    const auto part =
        stream.content == format::Content::calls ? &ThreadStreams::calls : &ThreadStreams::constructs;
    const auto named = about.thread_ids.find(id);
    size_t place = threads.size();
    if (named != about.thread_ids.end()) {
      // The system gives the id of a thread that has ended to another.
      size_t& known = by_id.try_emplace(named->second, place).first->second;
      if (known < threads.size() && threads[known].*part) known = place;
      place = known;
    }
    if (place == threads.size()) threads.emplace_back();
    threads[place].*part = id;
  }
  std::ranges::stable_partition(threads, [&](const ThreadStreams& thread) {
    if (about.main_stream) return thread.calls == about.main_stream;
    const auto named = about.thread_ids.find(thread.constructs.value_or(0));
    return named != about.thread_ids.end() && named->second == about.pid;
  });
  return threads;
}

}  // namespace rankscope
