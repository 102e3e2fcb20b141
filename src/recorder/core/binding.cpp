#include "recorder/core/binding.hpp"

#include <sched.h>

#include <array>

#include "recorder/core/definitions.hpp"

namespace rankscope::recorder {

void define_binding() {
  static Mutex mutex;
  static cpu_set_t known;
  static std::array<int, CPU_SETSIZE> cpus;  // not on the stack, which may be small
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  const Lock lock(mutex);
  CPU_OR(&allowed, &allowed, &known);
  if (CPU_EQUAL(&allowed, &known)) return;
  known = allowed;
  size_t count = 0;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu, &allowed)) cpus[count++] = cpu;
  Define(format::Definition::binding).ranks(std::span(cpus).first(count));
}

}  // namespace rankscope::recorder
