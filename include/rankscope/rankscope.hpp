// The C++ face of rankscope.h.
#pragma once

#include <rankscope/rankscope.h>

#include <string>
#include <utility>

namespace rankscope {

/// A phase that lasts as long as this object.
class ScopedPhase {
 public:
  explicit ScopedPhase(std::string name) : name_(std::move(name)) { rankscope_phase_begin(name_.c_str()); }
  ScopedPhase(const ScopedPhase&) = delete;
  ScopedPhase& operator=(const ScopedPhase&) = delete;
  ~ScopedPhase() { rankscope_phase_end(name_.c_str()); }

 private:
  std::string name_;
};

/// Sets a state variable of the calling thread. An empty state ends the sequence.
inline void state(const std::string& variable, const std::string& state) {
  rankscope_state(variable.c_str(), state.c_str());
}

/// Names the calling thread.
inline void entity(const std::string& name) { rankscope_entity(name.c_str()); }

/// Sets a state variable of something that is no thread.
inline void entity_state(const std::string& entity, const std::string& variable, const std::string& state) {
  rankscope_entity_state(entity.c_str(), variable.c_str(), state.c_str());
}

}  // namespace rankscope
