#include "recorder/core/paths.hpp"

#include <sys/mman.h>

#include "recorder/core/clock.hpp"
#include "recorder/core/modules.hpp"
#include "recorder/core/python_stack.hpp"
#include "recorder/core/settings.hpp"

namespace rankscope::recorder {
namespace {

constexpr size_t deepest_path = 64;

/// Of the call instruction, which lies before its return address.
CodeAddress place_of_call(void* return_address) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(return_address) - 1;
  if (const CodeAddress place = find_in_modules(address); place.module != 0) return place;
  scan_modules();
  return find_in_modules(address);
}

bool is_shown(const CodeAddress& place) {
  return place.origin != Origin::recorder && place.origin != Origin::binding;
}

/// Ends the path at the C library, which starts programs and threads, and at Python's interpreter. Unless all
/// callers are wanted, it also ends where the program recurses, which could make a new path of every call.
void trim(CallPath& path) {
  const uint32_t interpreter = find_in_modules(python_interpreter()).module;
  const std::span slots = path.slots();
  for (size_t depth = 1; depth < slots.size(); ++depth) {
    const CodeAddress place = place_of_call(slots[depth].value);
    path.is_under_python = interpreter != 0 && place.module == interpreter;
    const bool recurses = !settings.callers && place.is_program &&
                          std::ranges::count(slots.first(depth), slots[depth].value, &ReturnSlot::value) > 0;
    if (!path.is_under_python && !recurses && place.runtime != Runtime::c) continue;
    path.depth = depth;
    return;
  }
}

}  // namespace

bool PathCache::may_unwind() {
  // Each takes some 10 microseconds.
  constexpr uint64_t at_first = 50'000;
  constexpr uint64_t interval_ns = 5'000'000;
  const uint64_t now = nanoseconds(CLOCK_MONOTONIC);
  if (began_ns_ == 0) began_ns_ = now;
  if (!settings.callers && unwound_ >= at_first + (now - began_ns_) / interval_ns) return false;
  ++unwound_;
  return true;
}

CallPath* PathCache::add(uint64_t key, void* return_address) {
  const KeepErrno keep;
  if (!may_unwind()) return nullptr;
  if (memory_ == nullptr) {
    void* mapping = mmap(nullptr, sizeof(Memory), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    madvise(mapping, sizeof(Memory), MADV_NOHUGEPAGE);
    memory_ = static_cast<Memory*>(mapping);
  }
  const auto words_for = [](size_t depth) {
    return (sizeof(CallPath) + depth * sizeof(ReturnSlot)) / sizeof(uint64_t);
  };
  if (2 * size_t{count_} >= memory_->table.size() ||
      used_words_ + words_for(deepest_path) > memory_->words.size())
    clear();
  if (unload_count > 0) scan_modules();
  auto* path = new (&memory_->words[used_words_]) CallPath{key};
  path->depth = find_return_slots(return_address, {reinterpret_cast<ReturnSlot*>(path + 1), deepest_path});
  if (path->depth == 0) return nullptr;
  trim(*path);
  memory_->table[place_of(key)] = used_words_;
  used_words_ += words_for(path->depth);
  ++count_;
  return path;
}

void PathCache::clear() {
  if (count_ > 0) memory_->table.fill(0);
  count_ = 0;
  used_words_ = 1;
}

uint32_t frame_of_path(const CallPath& path, uint32_t parent, uint32_t (*define)(uint32_t, CodeAddress)) {
  for (size_t depth = path.depth; depth-- > 0;)
    if (const CodeAddress place = place_of_call(path.slots()[depth].value); is_shown(place))
      parent = define(parent, place);
  return parent;
}

void* address_of_path(const CallPath& path) {
  for (const ReturnSlot& slot : path.slots())
    if (is_shown(place_of_call(slot.value))) return slot.value;
  return path.slots().front().value;
}

}  // namespace rankscope::recorder
