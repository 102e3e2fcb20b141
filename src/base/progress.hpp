// A line of progress on standard error, shown only on a terminal and only once work has taken a while.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace rankscope {

class Progress {
 public:
  Progress(std::string label, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Any thread may call this. It costs a clock read, so call it for blocks of work.
  void advance(uint64_t amount);

 private:
  std::string label_;
  uint64_t total_;
  std::atomic<uint64_t> done_ = 0;
  std::atomic<int> shown_percent_ = -1;
};

}  // namespace rankscope
