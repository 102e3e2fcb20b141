#include "recorder/sampling/children.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "recorder/core/definitions.hpp"

namespace rankscope::recorder {
namespace {

bool is_noted;
bool mpi_has_child;
long faults_at_first;

/// Running, or ended and not yet reaped.
bool has_child() {
  siginfo_t ignored{};
  return syscall(SYS_waitid, P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT, nullptr) == 0;
}

/// Of those that were reaped. Every process has some.
long faults_of_children() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return used.ru_minflt;
}

void note() {
  if (!std::exchange(is_noted, true)) const Define record(format::Definition::child_processes);
}

}  // namespace

void note_children_before_mpi() {
  if (has_child()) note();
}

void begin_watching_children() {
  mpi_has_child = has_child();
  faults_at_first = faults_of_children();
}

void watch_children() {
  if (!is_noted && ((!mpi_has_child && has_child()) || faults_of_children() > faults_at_first)) note();
}

}  // namespace rankscope::recorder
