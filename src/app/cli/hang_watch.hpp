// `record --hang-timeout`: watches a running job, and explains it when it stands still.
#pragma once

#include <chrono>
#include <optional>

#include "base/files.hpp"
#include "trace/logs/recording.hpp"

namespace rankscope {

class HangWatch {
 public:
  HangWatch(std::chrono::nanoseconds timeout, bool ends_job) : timeout_(timeout), ends_job_(ends_job) {}

  /// Prints the diagnosis once for each standstill. True if the job is to be ended.
  bool operator()(const Path& trace);

 private:
  using Clock = std::chrono::steady_clock;

  bool explain(const Path& folder) const;

  std::chrono::nanoseconds timeout_;
  bool ends_job_;
  logs::ProgressWatch progress_;
  Clock::time_point last_look_, last_progress_;
  bool explained_ = false;
};

}  // namespace rankscope
