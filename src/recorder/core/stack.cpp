#include "recorder/core/stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <unwind.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "recorder/core/loader.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

using Backtrace = int (*)(void**, int);

/// libunwind is some 40 times faster than the C library. RTLD_LOCAL keeps it from taking over the
/// program's C++ exceptions.
Backtrace best_backtrace() {
  // It tests an address by writing from it to a pipe, which valgrind would report as the program's error.
  if (const char* preloads = std::getenv("LD_PRELOAD");
      preloads != nullptr && std::strstr(preloads, "/vgpreload_") != nullptr)
    return backtrace;
  void* library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
  void* found = library != nullptr ? system_dlsym(library, "unw_backtrace") : nullptr;
  dlerror();
  return found != nullptr ? reinterpret_cast<Backtrace>(found) : backtrace;
}

/// Unlike libunwind's quick way, the compiler's unwinder tells where each frame lies.
struct {
  decltype(&_Unwind_Backtrace) walk;
  decltype(&_Unwind_GetIP) return_address;
  decltype(&_Unwind_GetCFA) stack_pointer;
} unwinder;

struct Walk {
  void* first;
  std::span<ReturnSlot> slots;
  size_t count = 0;
  void* const* callee = nullptr;  ///< where the last frame begins
};

/// x86 pushes the address on entry to a frame, and other processors store it near the frame's other end.
void* const* find_slot(void* value, void* const* callee, void* const* caller) {
  if (caller[-1] == value) return caller - 1;
  constexpr ptrdiff_t near = 64;
  if (callee == nullptr || callee >= caller) return nullptr;
  void* const* end = callee + std::min(near, caller - callee);
  void* const* found = std::find(callee, end, value);
  return found != end ? found : nullptr;
}

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  void* const value = reinterpret_cast<void*>(unwinder.return_address(frame));
  const auto* caller = reinterpret_cast<void* const*>(unwinder.stack_pointer(frame));
  if (value == nullptr) return _URC_END_OF_STACK;
  if (walk.count > 0 || value == walk.first) {
    void* const* place = find_slot(value, walk.callee, caller);
    if (place == nullptr && walk.count > 0) return _URC_END_OF_STACK;
    walk.slots[walk.count++] = {place, value};
  }
  walk.callee = caller;
  return walk.count < walk.slots.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

void prepare_return_slots() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    const KeepErrno keep;
    void* library = dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_LOCAL);
    const auto find = [&]<class Function>(Function& function, const char* name) {
      return (function = reinterpret_cast<Function>(system_dlsym(library, name))) != nullptr;
    };
    if (library == nullptr || !find(unwinder.return_address, "_Unwind_GetIP") ||
        !find(unwinder.stack_pointer, "_Unwind_GetCFA") || !find(unwinder.walk, "_Unwind_Backtrace"))
      dlerror();
  });
}

size_t find_return_slots(void* first, std::span<ReturnSlot> slots) {
  Walk walk{first, slots};
  if (unwinder.walk != nullptr) unwinder.walk(visit_frame, &walk);
  return walk.count;
}

std::span<void*> unwind(std::span<void*> frames) {
  static std::atomic<Backtrace> chosen;
  const KeepErrno keep;
  if (chosen == nullptr) chosen = best_backtrace();
  return frames.first(std::max(0, chosen.load()(frames.data(), static_cast<int>(frames.size()))));
}

}  // namespace rankscope::recorder
