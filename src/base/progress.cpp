#include "base/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

namespace rankscope {
namespace {

const auto program_start = std::chrono::steady_clock::now();
constexpr std::chrono::milliseconds patience{300};

}  // namespace

Progress::Progress(std::string label, uint64_t total)
    : label_(std::move(label)), total_(std::max<uint64_t>(total, 1)) {
  advance(0);
}

Progress::~Progress() {
  if (shown_percent_ >= 0) std::fputs("\r\033[K", stderr);
}

void Progress::advance(uint64_t amount) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  const auto percent = static_cast<int>(100 * std::min(done_ += amount, total_) / total_);
  if (!on_terminal || std::chrono::steady_clock::now() - program_start < patience) return;
  if (shown_percent_.exchange(percent) != percent)
    std::fputs(fmt::format("\r\033[K{}: {}%", label_, percent).c_str(), stderr);
}

}  // namespace rankscope
