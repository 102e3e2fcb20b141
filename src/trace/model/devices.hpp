// What the names in a GPU's traces mean, whichever tool wrote them.
#pragma once

#include "format/collectives.hpp"
#include "trace/model/trace.hpp"

namespace rankscope {

// Functions that readers add or rename.
inline constexpr const char* idle_stream_name = "(idle stream)";
inline constexpr const char* gloo_wait_name = "(wait for gloo)";
inline constexpr const char* step_name = "ProfilerStep";

/// Of a function that runs on a stream.
DeviceRole role_on_stream(std::string_view name);
/// Of one that the host calls: in CUDA, HIP, HSA, OpenCL, OpenACC or gloo.
DeviceRole role_on_host(std::string_view name);

/// What NCCL, gloo or PyTorch mean by "ncclDevKernel_AllReduce_Sum" or "_reduce_scatter_base". Nothing for
/// sends and receives, and for a name that does not say.
std::optional<CollectiveOperation> library_operation(std::string_view name);

/// The number of a stream's GPU, from a name like "GPU 1 stream 7" or "CUDA[1:7]"; else 0.
uint32_t device_of(const Thread& stream);

/// When the thread left its last call; the earliest time there is if it made none.
Time last_exit(const Rank& rank, size_t thread);
/// The main thread, or a stream that outlasts it.
size_t last_to_end(const Rank& rank);

/// Is it a host's wait for its GPU, or a stream's for its work? Those only lead to where the time went.
inline bool is_within_rank(WaitKind kind, const Thread& waiter) {
  return kind == WaitKind::wait_for_device || (kind == WaitKind::wait_for_work && waiter.is_device);
}

}  // namespace rankscope
