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

}  // namespace rankscope
