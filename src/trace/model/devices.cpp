#include "trace/model/devices.hpp"

#include <charconv>

#include "base/text.hpp"

namespace rankscope {
namespace {

using Words = std::initializer_list<std::string_view>;

bool opens_with(std::string_view text, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.starts_with(word); });
}

bool mentions(std::string_view text, Words words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

/// "StreamSynchronize" of "cudaStreamSynchronize". Empty for a program's own "cudaSolve" or "clamp".
std::string_view within_runtime(std::string_view name) {
  if (mentions(name, {"(", " ", ":"})) return {};
  for (const std::string_view prefix : {"cuda", "cu", "hip", "__hip", "cl"})
    if (name.starts_with(prefix) &&
        opens_with(
            name.substr(prefix.size()),
            {"Build",     "Configure", "Create",  "Ctx",     "Device",       "Driver",   "Enqueue", "Event",
             "Ext",       "Finish",    "Flush",   "Free",    "Func",         "Get",      "Graph",   "Host",
             "Init",      "Ipc",       "Kernel",  "Launch",  "Library",      "Malloc",   "Mem",     "Module",
             "Occupancy", "Peek",      "Pointer", "PopCall", "Profiler",     "PushCall", "Release", "Retain",
             "Runtime",   "Set",       "Stream",  "Thread",  "WaitForEvents"}))
      return name.substr(prefix.size());
  return {};
}

}  // namespace

DeviceRole role_on_stream(std::string_view name) {
  if (name == idle_stream_name) return DeviceRole::idle;
  if (name.starts_with("void ")) name.remove_prefix(5);
  if (opens_with(name, {"nccl", "rccl", "mscclKernel"})) return DeviceRole::communication;
  const bool copies = opens_with(name, {"Memcpy", "Memset", "CopyHostTo", "CopyDeviceTo", "FillBuffer",
                                        "async-copy", "__amd_rocclr_copy", "__amd_rocclr_fill"});
  return copies ? DeviceRole::copy : DeviceRole::kernel;
}

DeviceRole role_on_host(std::string_view name) {
  using enum DeviceRole;
  if (name.starts_with("gloo:") || name == gloo_wait_name) return communication;
  if (opens_with(name, {"acc_wait@", "hsa_signal_wait"})) return synchronise;
  if (name.starts_with("acc_launch_kernel")) return launch;
  if (opens_with(name, {"acc_upload", "acc_download"})) return launch_copy;
  if (name.starts_with("hsa_")) return mentions(name, {"copy"}) ? launch_copy : runtime;
  const std::string_view call = within_runtime(name);
  if (call.empty()) return none;
  if (opens_with(call, {"DeviceSynchronize", "CtxSynchronize", "ThreadSynchronize"}) ||
      (opens_with(call, {"Free", "MemFree"}) && !mentions(call, {"Async"})))
    return synchronise_all;
  if (mentions(call, {"Synchronize"}) || opens_with(call, {"Finish", "WaitForEvents"})) return synchronise;
  if (opens_with(call, {"Memcpy", "Memset", "EnqueueRead", "EnqueueWrite", "EnqueueCopy", "EnqueueFill"}))
    return launch_copy;
  const bool launches = mentions(call, {"LaunchKernel", "LaunchCooperative", "GraphLaunch"}) ||
                        opens_with(call, {"EnqueueNDRange", "EnqueueTask"}) || call == "Launch";
  return launches ? launch : runtime;
}

std::optional<CollectiveOperation> library_operation(std::string_view name) {
  using enum CollectiveOperation;
  std::string plain = lower_case(name.substr(0, name.find('(')));
  std::erase(plain, '_');
  // Longer names come before those that they contain.
  constexpr auto known = std::to_array<std::pair<std::string_view, CollectiveOperation>>({
      {"allreduce", allreduce},
      {"reducescatter", reduce_scatter},
      {"allgather", allgather},
      {"alltoall", alltoall},
      {"barrier", barrier},
      {"broadcast", broadcast},
      {"reduce", reduce},
      {"gather", gather},
      {"scatter", scatter},
  });
  for (const auto& [word, operation] : known)
    if (mentions(plain, {word})) return operation;
  return std::nullopt;
}

uint32_t device_of(const Thread& stream) {
  const std::string& name = stream.name;
  const size_t at = name.starts_with("GPU") ? name.find_first_not_of(' ', 3) : name.find('[') + 1;
  uint32_t number = 0;
  if (at > 0 && at < name.size()) std::from_chars(name.data() + at, name.data() + name.size(), number);
  return number;
}

Time last_exit(const Rank& rank, size_t thread) {
  const CallSpan calls = rank.calls_of(rank.threads[thread]);
  const auto last = std::ranges::find(calls.rbegin(), calls.rend(), 0, &Call::depth);
  return last != calls.rend() ? last->leave : INT64_MIN;
}

size_t last_to_end(const Rank& rank) {
  size_t last = 0;
  for (size_t thread = 1; thread < rank.threads.size(); ++thread)
    if (rank.threads[thread].is_device && last_exit(rank, thread) > last_exit(rank, last)) last = thread;
  return last;
}

}  // namespace rankscope
