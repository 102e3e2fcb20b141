/* Marks for rankscope in your own program. Link with -lrankscope. When the program is not being recorded,
 * each call returns at once and does nothing. */
#ifndef RANKSCOPE_RANKSCOPE_H
#define RANKSCOPE_RANKSCOPE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A named part of the run, on the calling thread. Phases nest, and may be visited many times. */
void rankscope_phase_begin(const char* name);
void rankscope_phase_end(const char* name);

/* From now on, `variable` of the calling thread is in `state`. A null or empty state ends the sequence until
 * the next one is set, and so does the end of the thread. A null or empty variable is called "state". All
 * names are copied. */
void rankscope_state(const char* variable, const char* state);

/* Names the calling thread, such as "philosopher 3", for the states that it sets from now on. */
void rankscope_entity(const char* name);

/* The same as rankscope_state for something that is no thread, such as a queue. Any thread may set it. */
void rankscope_entity_state(const char* entity, const char* variable, const char* state);

/* Stop and restart the recording of this process, like MPI_Pcontrol(0) and MPI_Pcontrol(1). */
void rankscope_pause(void);
void rankscope_resume(void);

/* NOLINTBEGIN(readability-identifier-naming): these are C's names */

/* One of the program's values in a probe's record. */
enum { RANKSCOPE_INTEGER = 1, RANKSCOPE_REAL = 2, RANKSCOPE_TEXT = 3 };
typedef struct rankscope_value {
  const char* name;
  int type;
  int64_t integer;
  double real;
  const char* text;
} rankscope_value;

rankscope_value rankscope_integer(const char* name, int64_t value);
rankscope_value rankscope_real(const char* name, double value);
rankscope_value rankscope_text(const char* name, const char* value);

/* A probe at one point, or from a beginning to an end on the same thread. Names and texts are copied. */
void rankscope_probe(const char* name, int count, const rankscope_value* values);
void rankscope_probe_begin(const char* name, int count, const rankscope_value* values);
void rankscope_probe_end(const char* name, int count, const rankscope_value* values);

#ifdef __cplusplus
}
#endif

/* RANKSCOPE_PROBE("solve", RANKSCOPE_VALUE("step", step), RANKSCOPE_VALUE("residual", r)), with any number of
 * values, whose types are those of the expressions. Needs C11 or C++11. */
#define RANKSCOPE_PROBE(...) RANKSCOPE_CALL_(rankscope_probe, __VA_ARGS__, rankscope_integer("", 0))
#define RANKSCOPE_PROBE_BEGIN(...) \
  RANKSCOPE_CALL_(rankscope_probe_begin, __VA_ARGS__, rankscope_integer("", 0))
#define RANKSCOPE_PROBE_END(...) RANKSCOPE_CALL_(rankscope_probe_end, __VA_ARGS__, rankscope_integer("", 0))

/* The last value is only there so that the list is never empty. */
#define RANKSCOPE_CALL_(function, name, ...)                                                          \
  do {                                                                                                \
    const rankscope_value rankscope_values_[] = {__VA_ARGS__};                                        \
    function(name, (int)(sizeof rankscope_values_ / sizeof(rankscope_value)) - 1, rankscope_values_); \
  } while (0)

/* An unsigned value that does not fit in an int64_t is kept as a real. */
#ifdef __cplusplus
extern "C++" {
inline rankscope_value rankscope_value_(const char* name, unsigned long long value) {
  return value >> 63 ? rankscope_real(name, static_cast<double>(value))
                     : rankscope_integer(name, static_cast<int64_t>(value));
}
inline rankscope_value rankscope_value_(const char* name, unsigned long value) {
  return rankscope_value_(name, static_cast<unsigned long long>(value));
}
template <class Integer>
auto rankscope_value_(const char* name, Integer value) -> decltype(value % 2, rankscope_value()) {
  return rankscope_integer(name, static_cast<int64_t>(value));
}
template <class String>
auto rankscope_value_(const char* name, const String& value) -> decltype(value.c_str(), rankscope_value()) {
  return rankscope_text(name, value.c_str());
}
template <class String>
auto rankscope_value_(const char* name, const String&& value)
    -> decltype(value.c_str(),
                rankscope_value()) = delete; /* a temporary would be gone before the probe reads it */
inline rankscope_value rankscope_value_(const char* name, double value) {
  return rankscope_real(name, value);
}
inline rankscope_value rankscope_value_(const char* name, const char* value) {
  return rankscope_text(name, value);
}
}
#define RANKSCOPE_VALUE(name, value) rankscope_value_(name, value)
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L
static inline rankscope_value rankscope_unsigned_(const char* name, uint64_t value) {
  return value >> 63 ? rankscope_real(name, (double)value) : rankscope_integer(name, (int64_t)value);
}
#define RANKSCOPE_VALUE(name, value)           \
  _Generic((value),                            \
      float: rankscope_real,                   \
      double: rankscope_real,                  \
      long double: rankscope_real,             \
      unsigned long: rankscope_unsigned_,      \
      unsigned long long: rankscope_unsigned_, \
      char*: rankscope_text,                   \
      const char*: rankscope_text,             \
      default: rankscope_integer)(name, value)
#endif
/* NOLINTEND(readability-identifier-naming) */

#endif
