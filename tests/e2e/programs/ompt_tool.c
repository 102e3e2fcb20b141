// Another tool, which counts the shares of regions by what it has stored with each region.
#include <omp-tools.h>
#include <stdio.h>

static _Atomic int shares, threads;

static void on_parallel(ompt_data_t* task, const ompt_frame_t* frame, ompt_data_t* parallel, unsigned count,
                        int flags, const void* address) {
  parallel->value = 42;
}

static void on_share(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* task, unsigned count,
                     unsigned index, int flags) {
  if (endpoint == ompt_scope_begin && parallel->value == 42) shares++;
}

static void on_thread(ompt_thread_t kind, ompt_data_t* thread) { threads++; }

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t* data) {
  const ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel);
  set(ompt_callback_implicit_task, (ompt_callback_t)on_share);
  set(ompt_callback_thread_begin, (ompt_callback_t)on_thread);
  return 1;
}

static void finalize(ompt_data_t* data) { printf("%d shares on %d threads\n", shares, threads); }

ompt_start_tool_result_t* ompt_start_tool(unsigned version, const char* runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize};
  return &tool;
}
