#include "recorder/core/sites.hpp"

#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/python.hpp"
#include "recorder/core/python_stack.hpp"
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
      .number(path)
      .number(settings.callers ? 0 : 1);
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
  paths_.clear();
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

template <class Define>
uint32_t SiteCache::remembered(const char* function, void* address, const Define& define) {
  if (const Entry& known = entry_for(function, address);
      known.address == address && known.function == function)
    return known.value;
  const uint32_t site = define();
  entry_for(function, address) = {function, address, site};
  return site;
}

uint32_t SiteCache::find_site(const char* function, void* return_address, uint64_t key,
                              const CallPath* path) {
  if (origin(return_address) == Origin::mpi4py) {
    const uint32_t frame = python_frame();
    return remembered(function, as_address(frame),
                      [&] { return define_site(function, return_address, frame); });
  }
  const auto define_below = [&](uint32_t parent) {
    return define_site(function, address_of_path(*path), frame_of_path(*path, parent, native_frame));
  };
  if (CallPath* added = path == nullptr ? paths_.add(key, return_address) : nullptr) {
    path = added;
    added->site = define_below(0);
  }
  if (path == nullptr) {
    void* address = beyond_binding(return_address);
    return remembered(function, address, [&] { return define_site(function, address, 0); });
  }
  const uint32_t script = path->is_under_python ? current_python_frame() : 0;
  if (script == 0) return path->site;
  return remembered(function, as_address((uint64_t{path->site} + 1) << 32 | script),
                    [&] { return define_below(script); });
}

bool SiteCache::is_from_user(void* return_address) {
  const Origin caller = origin(beyond_binding(return_address));
  return caller == Origin::user || caller == Origin::mpi4py;
}

}  // namespace rankscope::recorder
