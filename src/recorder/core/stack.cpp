#include "recorder/core/stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <atomic>

#include "recorder/core/loader.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

using Backtrace = int (*)(void**, int);

/// libunwind is some 40 times faster than the C library. RTLD_LOCAL keeps it from taking over the
/// program's C++ exceptions.
Backtrace best_backtrace() {
  void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  void* found = library != nullptr ? system_dlsym(library, "unw_backtrace") : nullptr;
  dlerror();
  return found != nullptr ? reinterpret_cast<Backtrace>(found) : backtrace;
}

}  // namespace

std::span<void*> unwind(std::span<void*> frames) {
  static std::atomic<Backtrace> chosen;
  const KeepErrno keep;
  if (chosen == nullptr) chosen = best_backtrace();
  return frames.first(std::max(0, chosen.load()(frames.data(), static_cast<int>(frames.size()))));
}

}  // namespace rankscope::recorder
