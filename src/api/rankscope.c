// The library that annotated programs link. It passes each call to the recorder, if one is preloaded.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <rankscope/rankscope.h>
#include <stdatomic.h>
#include <stddef.h>

typedef void (*Hook)(const char*);

static void do_nothing(const char* name) { (void)name; }

static void call(_Atomic(Hook)* hook, const char* symbol, const char* name) {
  Hook found = atomic_load_explicit(hook, memory_order_relaxed);
  if (!found) {
    int saved = errno;
    *(void**)&found = dlsym(RTLD_DEFAULT, symbol);
    if (!found) {
      dlerror();
      found = do_nothing;
    }
    errno = saved;
    atomic_store_explicit(hook, found, memory_order_relaxed);
  }
  found(name);
}

void rankscope_phase_begin(const char* name) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_phase_begin", name);
}

void rankscope_phase_end(const char* name) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_phase_end", name);
}

void rankscope_pause(void) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_pause", NULL);
}

void rankscope_resume(void) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_resume", NULL);
}
