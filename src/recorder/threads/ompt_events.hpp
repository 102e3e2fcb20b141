// What the recorder does at each event of OMPT. The types and numbers are those of OpenMP 5.0.
#pragma once

#include <cstdint>

namespace rankscope::recorder::threads::ompt {

/// A word that the runtime keeps for the tool, with each region and task.
struct Data {
  void* pointer = nullptr;
};

/// Those words are then another tool's.
inline bool shares_runtime = false;

void on_parallel_begin(Data* task, const void* frame, Data* parallel, unsigned threads, int flags,
                       void* address);
void on_parallel_end(Data* parallel, Data* task, int flags, void* address);
void on_implicit_task(int endpoint, Data* parallel, Data* task, unsigned threads, unsigned index, int flags);
void on_sync_wait(int kind, int endpoint, Data* parallel, Data* task, void* address);
void on_task_create(Data* parent, const void* frame, Data* task, int flags, int has_dependences,
                    void* address);
void on_task_schedule(Data* prior, int status, Data* next);
void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t id, void* address);
void on_mutex_acquired(int kind, uint64_t id, void* address);
void on_mutex_released(int kind, uint64_t id, void* address);

}  // namespace rankscope::recorder::threads::ompt
