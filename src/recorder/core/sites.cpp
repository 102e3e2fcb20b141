#include "recorder/core/sites.hpp"

#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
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

uint32_t define_site(const char* function, void* return_address) {
  const CodeAddress place = locate(return_address);
  const std::array<uint64_t, 3> fields = {reinterpret_cast<uintptr_t>(function), place.module, place.offset};
  const uint64_t key = XXH3_64bits(fields.data(), sizeof fields) | 1;
  const Lock lock(mutex);
  if (const uint32_t* known = site_numbers.find(key)) return *known;
  site_numbers.set(key, site_count);
  // One byte before the return address lies within the call instruction, and so on the right line.
  Define(format::Definition::site)
      .number(site_count)
      .text(function)
      .number(place.module)
      .number(place.offset - 1);
  return site_count++;
}

}  // namespace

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

uint32_t SiteCache::site_beyond_binding(const char* function, void* return_address) {
  void* address = beyond_binding(return_address);
  Entry& entry = entry_for(function, address);
  if (entry.address == address && entry.function == function) return entry.value;
  entry = {function, address, define_site(function, address)};
  return entry.value;
}

bool SiteCache::is_from_user(void* return_address) {
  return origin(beyond_binding(return_address)) == Origin::user;
}

}  // namespace rankscope::recorder
