// Which OpenMP runtime a call of GCC's interface was meant for. Python packages bundle one each, so a process
// may hold several, and a call that went to the wrong one would change what the program computes.
#pragma once

#include <array>
#include <atomic>

#include "recorder/threads/imports.hpp"

// clang-format off
#define RANKSCOPE_GOMP_ENTRIES(X) \
  X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections) X(GOMP_parallel_loop_static) \
  X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) X(GOMP_parallel_loop_runtime) \
  X(GOMP_parallel_loop_nonmonotonic_dynamic) X(GOMP_parallel_loop_nonmonotonic_guided) \
  X(GOMP_parallel_loop_nonmonotonic_runtime) X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
  X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel) X(GOMP_sections_end) \
  X(GOMP_sections_end_cancel) X(GOMP_single_copy_start) X(GOMP_single_copy_end) \
  X(GOMP_critical_start) X(GOMP_critical_end) X(GOMP_critical_name_start) X(GOMP_critical_name_end) \
  X(GOMP_atomic_start) X(GOMP_atomic_end) X(GOMP_ordered_start) X(GOMP_ordered_end) \
  X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull) X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_end) \
  X(omp_set_lock) X(omp_test_lock) X(omp_unset_lock) X(omp_set_lock_) X(omp_test_lock_) X(omp_unset_lock_) \
  X(omp_set_nest_lock) X(omp_test_nest_lock) X(omp_unset_nest_lock) \
  X(omp_set_nest_lock_) X(omp_test_nest_lock_) X(omp_unset_nest_lock_)
// clang-format on

namespace rankscope::recorder::threads {

#define RANKSCOPE_ENUMERATE(name) name,
// NOLINTNEXTLINE(readability-identifier-naming): they are libgomp's names
enum class Gomp : uint8_t { RANKSCOPE_GOMP_ENTRIES(RANKSCOPE_ENUMERATE) count };
#undef RANKSCOPE_ENUMERATE

struct GompRuntime {
  std::array<void*, static_cast<size_t>(Gomp::count)> entries{};  ///< null where it has none
  /// Else it is LLVM's or Intel's, which report through OMPT, or a library of stubs.
  bool is_libgomp = false;
  LoadedModule module;

  template <class Function>
  Function* entry(Gomp which) const {
    return reinterpret_cast<Function*>(entries[static_cast<size_t>(which)]);
  }
};

/// The one that the program was linked with. It comes before any other for every caller.
inline std::atomic<const GompRuntime*> linked_runtime = nullptr;

/// Of the region or the critical section that the thread is in.
[[gnu::tls_model("initial-exec")]] inline thread_local const GompRuntime* current_runtime = nullptr;

[[gnu::noinline]] const GompRuntime& find_runtime(const void* code);

/// `code` lies in the module that makes the call.
inline const GompRuntime& runtime_for(const void* code) {
  const GompRuntime* linked = linked_runtime.load(std::memory_order_acquire);
  return linked != nullptr ? *linked : find_runtime(code);
}

}  // namespace rankscope::recorder::threads
