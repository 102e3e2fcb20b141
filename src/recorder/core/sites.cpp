#include "recorder/core/sites.hpp"

#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/python.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/stack.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

Mutex mutex;
WordMap<uint32_t> site_numbers;
uint32_t site_count;

CodeAddress locate(void* address) {
  scan_modules();
  return find_in_modules(reinterpret_cast<uintptr_t>(address));
}

/// One byte before a return address lies within the call instruction, and so on the right line.
void* call_before(void* return_address) { return static_cast<char*>(return_address) - 1; }

/// The caller locks.
uint32_t write_site(const char* function, const CodeAddress& place, uint32_t path) {
  Define(format::Definition::site)
      .number(site_count)
      .text(function)
      .number(place.module)
      .number(place.offset)
      .number(path);
  return site_count++;
}

/// `path` is the frame of the call itself, if its callers or its interpreted source are known.
uint32_t define_site(const char* function, void* return_address, uint32_t path) {
  const CodeAddress place = locate(call_before(return_address));
  const std::array<uint64_t, 4> fields = {reinterpret_cast<uintptr_t>(function), place.module, place.offset,
                                          path};
  const uint64_t key = XXH3_64bits(fields.data(), sizeof fields) | 1;
  const Lock lock(mutex);
  if (const uint32_t* known = site_numbers.find(key)) return *known;
  site_numbers.set(key, site_count);
  return write_site(function, place, path);
}

/// No return address has the top bit set.
void* as_address(uint64_t hash) { return reinterpret_cast<void*>(hash | uint64_t{1} << 63); }

}  // namespace

uint32_t add_site(const char* function, void* return_address, uint32_t path) {
  CodeAddress place = find_in_modules(reinterpret_cast<uintptr_t>(call_before(return_address)));
  if (place.module == 0 || unload_count > 0) place = locate(call_before(return_address));
  const Lock lock(mutex);
  return write_site(function, place, path);
}

uint32_t add_site_at(const char* function, const CodeAddress& place) {
  const Lock lock(mutex);
  return write_site(function, place, 0);
}

void SiteCache::clear() {
  unloads_ = unload_count;
  entries_.fill({});
}

Origin SiteCache::origin(void* address) {
  Entry& entry = entry_for(nullptr, address);
  if (entry.address != address || entry.function != nullptr)
    entry = {nullptr, address, static_cast<uint32_t>(locate(address).origin)};
  return static_cast<Origin>(entry.value);
}

/// Fortran and C++ bindings call the C functions, so the user's frame lies a little further up.
void* SiteCache::beyond_binding(void* return_address) {
  if (origin(return_address) != Origin::binding) return return_address;
  std::array<void*, 24> frames;
  for (const size_t depth : {size_t{8}, frames.size()}) {
    const std::span stack = unwind(std::span(frames).first(depth));
    const auto found = std::find_if(std::ranges::find(stack, return_address), stack.end(),
                                    [&](void* frame) { return origin(frame) != Origin::binding; });
    if (found != stack.end()) return *found;
  }
  return return_address;
}

uint32_t SiteCache::python_site(const char* function, void* return_address) {
  const uint32_t frame = python_frame(settings.callers);
  Entry& entry = entry_for(function, as_address(frame));
  if (entry.address != as_address(frame) || entry.function != function)
    entry = {function, as_address(frame), define_site(function, return_address, frame)};
  return entry.value;
}

uint32_t SiteCache::site_with_callers(const char* function, void* return_address) {
  std::array<void*, 64> frames;
  std::span stack = unwind(frames);
  stack = {std::find_if(std::ranges::find(stack, return_address), stack.end(),
                        [&](void* frame) { return origin(frame) != Origin::binding; }),
           stack.end()};
  if (stack.empty()) stack = {&return_address, 1};
  void* key = as_address(XXH3_64bits(stack.data(), stack.size_bytes()));
  Entry& entry = entry_for(function, key);
  if (entry.address == key && entry.function == function) return entry.value;
  uint32_t path = 0;
  for (size_t depth = stack.size(); depth-- > 0;)
    if (const CodeAddress place = locate(call_before(stack[depth])); place.origin != Origin::recorder)
      path = native_frame(path, place);
  entry = {function, key, define_site(function, stack.front(), path)};
  return entry.value;
}

uint32_t SiteCache::find_site(const char* function, void* return_address) {
  if (origin(return_address) == Origin::mpi4py) return python_site(function, return_address);
  if (settings.callers) return site_with_callers(function, return_address);
  void* address = beyond_binding(return_address);
  Entry& entry = entry_for(function, address);
  if (entry.address != address || entry.function != function)
    entry = {function, address, define_site(function, address, 0)};
  return entry.value;
}

bool SiteCache::is_from_user(void* return_address) {
  const Origin caller = origin(beyond_binding(return_address));
  return caller == Origin::user || caller == Origin::mpi4py;
}

}  // namespace rankscope::recorder
