#include "recorder/threads/construct_sites.hpp"

#include "recorder/core/python_stack.hpp"
#include "recorder/core/sites.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/io/word_cache.hpp"

namespace rankscope::recorder::threads {
namespace {

struct Entry {
  std::atomic<uint64_t> key;
  std::atomic<uint32_t> value, unloads;
  CodeAddress place;
};

constexpr int entry_bits = 14;
constexpr uint64_t caller_kind = 255;
std::array<Entry, size_t{1} << entry_bits> entries;
size_t entries_used;
Mutex mutex;

Entry& entry_for(uint64_t key) {
  for (size_t at = spread(key, entry_bits);; at = (at + 1) % entries.size())
    if (const uint64_t found = entries[at].key.load(std::memory_order_acquire); found == key || found == 0)
      return entries[at];
}

/// Where the table is full, all further addresses are taken for one unknown place.
template <class Make>
[[gnu::noinline]] uint32_t fill(uint64_t kind, void* address, const Make& make) {
  const io::Busy busy;
  const io::NoCancel no_cancel;
  const uint32_t unloads = unload_count;
  const auto word = reinterpret_cast<uintptr_t>(address);
  CodeAddress place = find_in_modules(word);
  // The allocator's own calls must not come as far as a scan or a lock.
  if (place.is_allocator && kind == caller_kind) return make(address, place);
  if (word != 0 && (place.module == 0 || unloads > 0) && try_to_scan_modules()) place = find_in_modules(word);
  const Lock lock(mutex);
  uint64_t key = word << 8 ^ kind;
  if (entry_for(key).key == 0 && 4 * entries_used > 3 * entries.size()) {
    if (kind == caller_kind) return make(address, place);
    key = kind;
    address = nullptr;
    place = {};
  }
  Entry& entry = entry_for(key);
  if (entry.key == 0 || entry.place.module != place.module) entry.value = make(address, place);
  entries_used += entry.key == 0 ? 1 : 0;
  entry.place = place;
  entry.unloads = unloads;
  entry.key = key;
  return entry.value;
}

template <class Make>
uint32_t look_up(uint64_t kind, void* address, const Make& make) {
  const uint64_t key = reinterpret_cast<uintptr_t>(address) << 8 ^ kind;
  const Entry& entry = entry_for(key);
  if (entry.key.load(std::memory_order_acquire) == key &&
      entry.unloads.load(std::memory_order_acquire) == unload_count.load(std::memory_order_relaxed))
      [[likely]]
    return entry.value.load(std::memory_order_relaxed);
  return fill(kind, address, make);
}

Caller caller_in(const CodeAddress& place) {
  if (place.is_allocator || place.origin == Origin::recorder) return Caller::other;
  if (place.origin == Origin::mpi || place.origin == Origin::binding) return Caller::mpi;
  switch (place.runtime) {
    case Runtime::openmp:
      return Caller::openmp;
    case Runtime::language:
      return Caller::language;
    case Runtime::unwinder:
      return Caller::other;
    default:
      return Caller::user;
  }
}

}  // namespace

uint32_t site_of(ThreadFunction function, void* address) {
  return look_up(static_cast<uint64_t>(function) + 1, address, [&](void* at, const CodeAddress& place) {
    // A construct that ends a body is a jump, and so returns to whoever called that.
    const bool is_known =
        at != nullptr && place.origin != Origin::recorder && place.runtime != Runtime::openmp;
    return add_site_at(
        name_of(function),
        is_known ? CodeAddress{.module = place.module, .offset = place.offset - 1} : CodeAddress());
  });
}

uint32_t site_in_script(ThreadFunction function, void* address) {
  if (!reads_python_stacks() || find_in_modules(reinterpret_cast<uintptr_t>(address)).module !=
                                    find_in_modules(python_interpreter()).module)
    return site_of(function, address);
  const io::Busy busy;
  const io::NoCancel no_cancel;
  // The thread has let go of the interpreter, which may end meanwhile and free its frames; so they are
  // copied.
  PythonStack stack;
  capture_python_stack(stack);
  const uint32_t frame = frame_of_python_stack(stack);
  if (frame == 0) return site_of(function, address);
  static io::WordCache sites;  // 1 + the site
  const uint64_t hash = spread(uint64_t{frame} << 8 | static_cast<uint8_t>(function), 64);
  if (const uint32_t known = sites.find(hash)) return known - 1;
  return sites.set(hash, 1 + add_site(name_of(function), address, frame)) - 1;
}

Caller caller_at(void* return_address) {
  return static_cast<Caller>(look_up(caller_kind, return_address, [](void*, const CodeAddress& place) {
    return static_cast<uint32_t>(caller_in(place));
  }));
}

}  // namespace rankscope::recorder::threads
