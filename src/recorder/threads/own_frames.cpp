#include "recorder/threads/own_frames.hpp"

#include "recorder/threads/members.hpp"

// The linker's names for the ends of the section.
extern "C" [[gnu::visibility("hidden")]] const char bodies_begin __asm__("__start_rankscope_bodies");
extern "C" [[gnu::visibility("hidden")]] const char bodies_end __asm__("__stop_rankscope_bodies");

namespace rankscope::recorder::threads {

[[gnu::noinline, gnu::noipa, gnu::section("rankscope_bodies")]] void call_body(void (*body)(void*),
                                                                               void* data) {
  body(data);
  __asm__ volatile("");  // no tail call
}

std::span<uintptr_t> own_frames(std::span<uintptr_t> stack, bool with_runtime) {
  bool is_in_body = false;
  size_t kept = 0;
  bool has_user = false;
  bool is_in_runtime = false;
  for (const uintptr_t address : stack) {
    const CodeAddress place = find_in_modules(address);
    is_in_body = is_in_body || (address >= reinterpret_cast<uintptr_t>(&bodies_begin) &&
                                address < reinterpret_cast<uintptr_t>(&bodies_end));
    if (place.origin == Origin::recorder) {
      if (!is_in_body || (is_in_runtime && !has_user)) return {};
      continue;
    }
    is_in_runtime = is_in_runtime || (place.runtime == Runtime::openmp && !has_user && is_on);
    has_user = has_user || (place.runtime != Runtime::c && place.runtime != Runtime::openmp);
    stack[kept++] = address;
  }
  return is_in_runtime && !(with_runtime && has_user) ? std::span<uintptr_t>() : stack.first(kept);
}

}  // namespace rankscope::recorder::threads
