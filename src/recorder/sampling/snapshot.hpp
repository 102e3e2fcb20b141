// A thread's registers and the top of its stack at one moment, to be unwound later by the helper thread.
// Unwinding there, and not in a signal handler, means that it can never deadlock the program.
#pragma once

#include <cstdint>
#include <span>

namespace rankscope::recorder {

/// Frames that lie further up than this are cut off.
constexpr size_t snapshot_stack_size = size_t{32} * 1024;

struct PythonStack;

struct Snapshot {
  uint64_t monotonic = 0;
  uint64_t instruction = 0;
  uint64_t stack_pointer = 0;
  uint64_t frame_pointer = 0;
  std::span<const uint8_t> stack;
  const PythonStack* python = nullptr;
};

/// Takes each snapshot, with the id of its thread.
using SnapshotSink = void (*)(int thread, const Snapshot& snapshot);

/// Reads this process's memory with no risk of a fault; gives the bytes read. Safe in a signal handler.
size_t read_memory(uintptr_t address, std::span<uint8_t> into);

}  // namespace rankscope::recorder
