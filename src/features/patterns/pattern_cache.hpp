// The latest searches for patterns in one trace, kept so that moving through it does not search again.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "trace/model/trace.hpp"

namespace rankscope::patterns {
class EventGraph;
}

namespace rankscope::server {

struct FoundPatterns;

class PatternCache {
 public:
  /// The library's instances and those of the patterns in `text`. Throws if the text is faulty.
  std::shared_ptr<const FoundPatterns> find(const Trace& trace, std::string_view text);

 private:
  std::mutex mutex_;
  std::shared_ptr<const patterns::EventGraph> graph_;
  std::deque<std::shared_ptr<const FoundPatterns>> latest_;
};

}  // namespace rankscope::server
