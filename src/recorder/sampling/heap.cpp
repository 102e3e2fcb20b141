#include "recorder/sampling/heap.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <ranges>

#include "recorder/core/clock.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/stack.hpp"
#include "recorder/core/word_map.hpp"
#include "recorder/io/callers.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/sampling/fault_stream.hpp"
#include "recorder/sampling/static_variables.hpp"

namespace rankscope::recorder {
namespace {

using format::FaultRecord;

constexpr size_t least_bytes_without_faults = size_t{128} << 10;

struct Block {
  uintptr_t address;
  uint64_t size, ticks;
  size_t depth;
  std::array<uintptr_t, 12> stack;
};

/// A block for which a static pointer is still to be looked for.
struct Unnamed {
  uintptr_t address;
  uintptr_t code;  ///< the user's, which allocated it
  uint64_t ticks;
  bool is_retried;
};

struct {
  Mutex mutex;
  Stream stream;
  bool has_stream = false;
  uint64_t last_ticks = 0;
  uint64_t total = 0, peak = 0;
  WordMap<uint64_t> logged;  ///< their sizes
  size_t waiting_count = 0, unnamed_count = 0;
} heap;
std::array<Block, 512> waiting;  // not yet in the log
std::array<Unnamed, 256> unnamed;
std::atomic<bool> is_forked_child;

[[gnu::constructor]] void leave_children_alone() {
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
}

bool is_users_code(uintptr_t address) {
  const CodeAddress place = find_in_modules(address);
  return place.module != 0 && place.origin == Origin::user && place.runtime == Runtime::none;
}

void log_waiting() {
  if (heap.waiting_count == 0 || !is_recording()) return;
  heap.has_stream = heap.has_stream || heap.stream.open(process_id(), format::Content::faults);
  if (!heap.has_stream) return;
  for (const Block& block : std::span(waiting).first(std::exchange(heap.waiting_count, 0))) {
    const auto stack = std::span(block.stack).first(block.depth);
    heap.logged.set(block.address, block.size);
    write_fault_record(
        heap.stream, FaultRecord::allocated,
        {step_to(block.ticks, heap.last_ticks), block.address, block.size, frame_of_stack(stack)});
    if (const auto code = std::ranges::find_if(stack, is_users_code);
        settings.faults && code != stack.end() && heap.unnamed_count < unnamed.size())
      unnamed[heap.unnamed_count++] = {block.address, *code, block.ticks, false};
  }
  heap.peak = std::max(heap.peak, heap.total);
}

void remove_block(uintptr_t address) {
  const auto newest_first = std::span(waiting).first(heap.waiting_count) | std::views::reverse;
  if (const auto block = std::ranges::find(newest_first, address, &Block::address);
      block != newest_first.end()) {
    heap.total -= block->size;
    *block = waiting[--heap.waiting_count];
  } else if (const uint64_t* size = heap.logged.find(address)) {
    heap.total -= *size;
    heap.logged.erase(address);
    if (stage == Stage::recording)
      write_fault_record(heap.stream, FaultRecord::freed, {step_to(ticks(), heap.last_ticks), address});
  } else {
    return;
  }
  --followed_like(reinterpret_cast<void*>(address));
}

/// A Fortran array's descriptor begins with its address, like a pointer.
std::string_view pointer_to(const Unnamed& block, std::span<const StaticVariable> variables,
                            std::span<const uintptr_t> words) {
  const auto word = std::ranges::find(words, block.address);
  return word != words.end() ? variables[word - words.begin()].name : std::string_view();
}

/// The kernel reads them, since their library may be gone by now.
void read_first_words(std::span<const StaticVariable> variables, uintptr_t* words) {
  constexpr uint64_t largest_descriptor = 512;
  for (const StaticVariable& variable : variables) {
    const iovec local{words, sizeof *words}, remote{reinterpret_cast<void*>(variable.address), sizeof *words};
    *words++ = 0;
    if (variable.size >= sizeof *words && variable.size <= largest_descriptor)
      process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  }
}

/// One that has no pointer yet gets a second look, since the program may not have stored it.
void name_blocks(std::span<Unnamed> blocks) {
  Room<uintptr_t> words;
  std::span<const StaticVariable> variables;
  for (Unnamed& block : blocks) {
    if (const auto own = static_variables_around(block.code); own.data() != variables.data()) {
      if (words.reserve(own.size()) == nullptr) break;
      read_first_words(variables = own, words.data());
    }
    const std::string_view name = pointer_to(block, variables, {words.data(), variables.size()});
    const Lock lock(heap.mutex);
    if (!name.empty())
      write_fault_record(heap.stream, FaultRecord::pointer,
                         {step_to(block.ticks, heap.last_ticks), block.address, name.size()}, name);
    else if (!std::exchange(block.is_retried, true) && heap.unnamed_count < unnamed.size())
      unnamed[heap.unnamed_count++] = block;
  }
  words.release();
}

}  // namespace

void* follow_block(void* block, size_t size, void* return_address) {
  const bool is_watched = stage == Stage::recording || io::mode == io::Mode::early;
  if (block == nullptr || !is_watched || (size < least_bytes_without_faults && !settings.faults) ||
      is_forked_child || io::is_busy || Lock::held_by_this_thread())
    return block;
  const io::Busy busy;
  const io::NoCancel no_cancel;
  // The C library and the unwinder may hold locks that unwinding needs.
  const Runtime runtime = find_in_modules(reinterpret_cast<uintptr_t>(return_address)).runtime;
  if (runtime == Runtime::c || runtime == Runtime::unwinder ||
      io::party_of({"malloc", return_address}) != io::Party::user)
    return block;
  Block added{reinterpret_cast<uintptr_t>(block), size, ticks(), 0, {}};
  std::array<void*, 16> frames;
  const std::span stack = unwind(frames);
  for (auto frame = std::ranges::find(stack, return_address);
       frame != stack.end() && added.depth < added.stack.size(); ++frame)
    added.stack[added.depth++] = reinterpret_cast<uintptr_t>(*frame) - 1;
  if (is_recording()) try_to_scan_modules();

  const Lock lock(heap.mutex);
  if (followed_like(block) != 0) remove_block(added.address);  // it was freed behind the wrappers' back
  if (heap.waiting_count == waiting.size()) return block;
  waiting[heap.waiting_count++] = added;
  ++followed_like(block);
  heap.total += size;
  if (settings.faults || heap.total > heap.peak || heap.waiting_count == waiting.size()) log_waiting();
  return block;
}

void forget_block(const void* block) {
  if (is_forked_child || Lock::held_by_this_thread()) return;
  const io::Busy busy;
  const io::NoCancel no_cancel;
  const Lock lock(heap.mutex);
  remove_block(reinterpret_cast<uintptr_t>(block));
}

void update_heap(bool to_log) {
  static std::array<Unnamed, unnamed.size()> taken;  // beats do not overlap
  size_t count = 0;
  scan_modules();
  {
    const Lock lock(heap.mutex);
    log_waiting();
    for (const Unnamed& block : std::span(unnamed).first(std::exchange(heap.unnamed_count, 0)))
      if (heap.logged.find(block.address) != nullptr) taken[count++] = block;
  }
  name_blocks(std::span(taken).first(count));
  const Lock lock(heap.mutex);
  if (to_log && heap.has_stream) heap.stream.drain();
}

}  // namespace rankscope::recorder
