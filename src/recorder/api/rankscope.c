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

rankscope_value rankscope_integer(const char* name, int64_t value) {
  return (rankscope_value){.name = name, .type = RANKSCOPE_INTEGER, .integer = value};
}

rankscope_value rankscope_real(const char* name, double value) {
  return (rankscope_value){.name = name, .type = RANKSCOPE_REAL, .real = value};
}

rankscope_value rankscope_text(const char* name, const char* value) {
  return (rankscope_value){.name = name, .type = RANKSCOPE_TEXT, .text = value};
}

void rankscope_probe(const char* name, int count, const rankscope_value* values) {
  static _Atomic(Hook) known;
  Hook hook = find_hook(&known, "rankscope_record_probe");
  if (hook) ((__typeof__(&rankscope_probe))hook)(name, count, values);
}

void rankscope_probe_begin(const char* name, int count, const rankscope_value* values) {
  static _Atomic(Hook) known;
  Hook hook = find_hook(&known, "rankscope_record_probe_begin");
  if (hook) ((__typeof__(&rankscope_probe))hook)(name, count, values);
}

void rankscope_probe_end(const char* name, int count, const rankscope_value* values) {
  static _Atomic(Hook) known;
  Hook hook = find_hook(&known, "rankscope_record_probe_end");
  if (hook) ((__typeof__(&rankscope_probe))hook)(name, count, values);
}
