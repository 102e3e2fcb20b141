#include "recorder/core/states.hpp"

#include <unistd.h>

#include "format/state_records.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/marks.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/stream.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

using format::StateRecord;

class StateLog {
 public:
  bool in_use = false;
  StateLog* next = nullptr;
  Stream stream;

  bool open() {
    names_.clear();
    last_ = name_count_ = own_name_ = held_pause_ = 0;
    return stream.open(process_id(), format::Content::states);
  }

  void set(const char* entity, const char* variable, const char* state) {
    const uint32_t who = number_of(entity);
    const uint32_t what = number_of(is_blank(variable) ? format::usual_variable.data() : variable);
    const uint32_t value = number_of(state);
    if (is_paused()) [[unlikely]]
      return hold(who, what, value);
    write(format::put_state_record(room(), StateRecord::set, {elapsed(), who, what, value}));
  }

  void rename(const char* name) {
    if (const uint32_t number = number_of(name); number != own_name_) end_sequences(number);
  }

  void end_sequences(uint32_t next_name) {
    own_name_ = next_name;
    write(format::put_state_record(room(), StateRecord::entity, {elapsed(), next_name}));
  }

  static bool is_blank(const char* name) { return name == nullptr || *name == '\0'; }

 private:
  uint8_t* room() { return stream.reserve(format::max_state_record_size); }

  void write(uint8_t* end) {
    stream.advance(end);
    stream.settle();
    held_pause_ = 0;
  }

  uint64_t elapsed() {
    const uint64_t before = last_;
    last_ = std::max(last_, ticks());
    return last_ - before;
  }

  uint32_t number_of(const char* name) {
    if (is_blank(name)) return 0;
    const std::string_view text(name, strnlen(name, longest_name));
    const uint64_t key = XXH3_64bits(text.data(), text.size()) | 1;
    if (const uint32_t* known = names_.find(key)) [[likely]]
      return *known;
    // This bounds the memory. The log then gets some names a second time.
    constexpr uint32_t most_remembered = 60'000;
    if (++name_count_ % most_remembered == 0) names_.clear();
    names_.set(key, name_count_);
    stream.advance(format::put_state_name(stream.reserve(text.size() + format::max_state_record_size), text));
    return name_count_;
  }

  /// A pause must not fill the log, yet the state at its end must be known. So each variable gets one
  /// provisional record, which is changed in place.
  [[gnu::noinline]] void hold(uint32_t entity, uint32_t variable, uint32_t state) {
    uint8_t* out = room();
    const uint64_t pause = pause_number();
    if (held_pause_ != pause || held_generation_ != stream.generation()) held_.clear();
    held_pause_ = pause;
    held_generation_ = stream.generation();
    const uint64_t key = uint64_t{entity} << 32 | variable;
    uint8_t* const* known = held_.find(key);
    uint8_t* fields = known != nullptr ? *known : out + 2;
    uint8_t* end = format::put_fixed(format::put_fixed(fields, ticks()), state);
    if (known == nullptr) {
      end = format::put(format::put(end, entity), variable);
      out[0] = static_cast<uint8_t>(StateRecord::held);
      out[1] = static_cast<uint8_t>(end - fields);
      stream.advance(end);
      held_.set(key, fields);
    }
    stream.publish();
  }

  WordMap<uint32_t> names_;
  uint32_t name_count_ = 0;
  uint32_t own_name_ = 0;
  uint64_t last_ = 0;
  WordMap<uint8_t*> held_;
  uint64_t held_pause_ = 0;  ///< 0 once the held records are settled
  uint64_t held_generation_ = 0;
};

Mutex state_logs_mutex;
std::atomic<StateLog*> newest_state_log;  // the list only grows
pthread_key_t state_log_key;
[[gnu::tls_model("initial-exec")]] thread_local StateLog* own_state_log = nullptr;

void detach_state_log(void* value) {
  if (!is_recording()) return;
  const KeepErrno keep;
  auto& log = *static_cast<StateLog*>(value);
  log.end_sequences(0);
  log.stream.drain();
  Define(format::Definition::thread_exit).number(log.stream.id());
  own_state_log = nullptr;
  const Lock lock(state_logs_mutex);
  log.in_use = false;
}

/// An ended thread's memory serves the next one.
StateLog* take_state_log() {
  const Lock lock(state_logs_mutex);
  StateLog* log = newest_state_log;
  while (log != nullptr && log->in_use) log = log->next;
  if (log == nullptr) {
    log = allocate<StateLog>();
    if (log == nullptr) return nullptr;
    log->next = newest_state_log;
    if (log->next == nullptr) pthread_key_create(&state_log_key, detach_state_log);
    newest_state_log = log;
  }
  log->in_use = log->open();
  return log->in_use ? log : nullptr;
}

[[gnu::noinline]] StateLog* attach_state_log() {
  if (!start_for_marks()) return nullptr;
  const KeepErrno keep;
  StateLog* log = take_state_log();
  if (log == nullptr) {
    warn_once("out of memory; the job goes on, and a thread's states are left out");
    return nullptr;
  }
  pthread_setspecific(state_log_key, log);
  Define(format::Definition::thread).number(log->stream.id()).number(gettid());
  return own_state_log = log;
}

template <class Write>
void with_state_log(const Write& write) {
  StateLog* log = own_state_log != nullptr ? own_state_log : attach_state_log();
  if (log == nullptr || !is_recording()) return;  // a forked child shares the ring, and must keep out of it
  write(*log);
  if (stage.load(std::memory_order_relaxed) == Stage::exiting) [[unlikely]]
    flush();
}

}  // namespace

void drain_states() {
  for (StateLog* log = newest_state_log; log != nullptr; log = log->next) log->stream.drain();
}

// What librankscope.a calls. Programs keep their copy of it, so these names and their meaning are fixed.
RANKSCOPE_EXPORT void rankscope_record_state(const char* variable, const char* state) {
  with_state_log([&](StateLog& log) { log.set(nullptr, variable, state); });
}
RANKSCOPE_EXPORT void rankscope_record_entity(const char* name) {
  with_state_log([&](StateLog& log) { log.rename(name); });
}
RANKSCOPE_EXPORT void rankscope_record_entity_state(const char* entity, const char* variable,
                                                    const char* state) {
  with_state_log([&](StateLog& log) { log.set(entity, variable, state); });
}

}  // namespace rankscope::recorder
