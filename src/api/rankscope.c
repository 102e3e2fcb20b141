// The library that annotated programs link. It passes each call to the recorder, if one is preloaded.
#define _GNU_SOURCE
#include <rankscope/rankscope.h>

#include "hook.h"

static void call(_Atomic(Hook)* known, const char* symbol, const char* name) {
  Hook hook = find_hook(known, symbol);
  if (hook) ((void (*)(const char*))hook)(name);
}

void rankscope_phase_begin(const char* name) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_phase_begin", name);
}

void rankscope_phase_end(const char* name) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_phase_end", name);
}

void rankscope_state(const char* variable, const char* state) {
  static _Atomic(Hook) known;
  Hook hook = find_hook(&known, "rankscope_record_state");
  if (hook) ((__typeof__(&rankscope_state))hook)(variable, state);
}

void rankscope_entity(const char* name) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_entity", name);
}

void rankscope_entity_state(const char* entity, const char* variable, const char* state) {
  static _Atomic(Hook) known;
  Hook hook = find_hook(&known, "rankscope_record_entity_state");
  if (hook) ((__typeof__(&rankscope_entity_state))hook)(entity, variable, state);
}

void rankscope_pause(void) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_pause", NULL);
}

void rankscope_resume(void) {
  static _Atomic(Hook) hook;
  call(&hook, "rankscope_record_resume", NULL);
}
