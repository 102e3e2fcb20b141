// Takes the place of a function of the C library, and passes calls on to it.
#pragma once

#include <dlfcn.h>

#include <atomic>

#include "recorder/core/loader.hpp"
#include "recorder/core/support.hpp"

/// Begins the definition of the C library's `name`. Within C++ it has another name, which keeps it clear of
/// the headers' macros, redirections and inline forms. The body may use `next`.
#define RANKSCOPE_WRAP(Result, name, ...)                                           \
  namespace wrapper_of_##name {                                                     \
    RANKSCOPE_EXPORT [[gnu::noipa]] Result wrap_##name(__VA_ARGS__) __asm__(#name); \
    constinit Next<Result(__VA_ARGS__)> next{#name};                                \
    [[gnu::constructor]] static void find_next() { next.find(); }                   \
  }                                                                                 \
  Result wrapper_of_##name::wrap_##name(__VA_ARGS__)

namespace rankscope::recorder {

/// The function that the program would have called. It is found when the recorder is loaded, since `dlsym`
/// is not for signal handlers and frees the text of `dlerror`; other libraries may call it even sooner.
template <class Function>
struct Next {
  const char* name;
  std::atomic<Function*> function = nullptr;

  [[gnu::noinline]] Function* find() {
    const KeepErrno keep;
    function = reinterpret_cast<Function*>(system_dlsym(RTLD_NEXT, name));
    if (function == nullptr) dlerror();
    return function;
  }

  template <class... Arguments>
  auto operator()(Arguments... arguments) {
    Function* known = function.load(std::memory_order_relaxed);
    return (known != nullptr ? known : find())(arguments...);
  }
};

}  // namespace rankscope::recorder
