#include "recorder/core/support.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>

namespace rankscope::recorder {

void warn_once(const char* format, ...) {
  static std::atomic<bool> warned;
  if (warned.exchange(true)) return;
  const KeepErrno keep;
  std::array<char, 1024> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  dprintf(STDERR_FILENO, "rankscope: warning: %s\n", text.data());
}

}  // namespace rankscope::recorder
