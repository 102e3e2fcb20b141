// Finds the recorder's side of a call, once.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

typedef void (*Hook)(void);

static void no_recorder(void) {}

__attribute__((noinline)) static Hook look_up(const char* symbol) {
  int saved = errno;
  Hook found;
  *(void**)&found = dlsym(RTLD_DEFAULT, symbol);
  if (!found) dlerror();
  errno = saved;
  return found ? found : no_recorder;
}

/// Null if no recorder is preloaded, or it is too old to have the symbol.
static inline Hook find_hook(_Atomic(Hook)* known, const char* symbol) {
  Hook found = atomic_load_explicit(known, memory_order_relaxed);
  if (!found) atomic_store_explicit(known, found = look_up(symbol), memory_order_relaxed);
  return found == no_recorder ? NULL : found;
}
