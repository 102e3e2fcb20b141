// Call sites: an MPI function and the place in the user's code that called it.
#pragma once

#include <array>

#include "recorder/core/modules.hpp"
#include "recorder/core/paths.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

/// Defines a site anew, whether or not it is known. It needs no `malloc` unless its module is new.
uint32_t add_site(const char* function, void* return_address, uint32_t path);

/// The same for a place that is known, without `malloc`.
uint32_t add_site_at(const char* function, const CodeAddress& place);

/// One thread's quick way from a return address to a site number.
class SiteCache {
 public:
  /// Defines the site in the log on first use. `function` is a static name.
  [[gnu::always_inline]] uint32_t site(const char* function, void* return_address) {
    if (unloads_ != unload_count.load(std::memory_order_relaxed)) [[unlikely]]
      clear();
    uint64_t key = PathCache::key_of(function, return_address, __builtin_dwarf_cfa());
    const CallPath* path = paths_.find(key);
    if (path != nullptr && !path->is_under_python) [[likely]]
      return path->site;
    return find_site(function, return_address, key, path);
  }

  /// Before another thread takes it over.
  void forget_paths() { paths_.clear(); }

  /// For a call made while another is under way: is it from a callback of the user's, and not from MPI?
  bool is_from_user(void* return_address);

  Origin origin(void* address);
  void* beyond_binding(void* return_address);

 private:
  struct Entry {
    const char* function = nullptr;  ///< null if `value` is the Origin of the address
    void* address = nullptr;         ///< or a hash of it and a Python frame
    uint32_t value = 0;
  };
  static constexpr int bits = 12;

  Entry& entry_for(const char* function, void* address) {
    return entries_[spread(reinterpret_cast<uintptr_t>(address) + 31 * reinterpret_cast<uintptr_t>(function),
                           bits)];
  }
  [[gnu::noinline]] void clear();
  [[gnu::noinline]] uint32_t find_site(const char* function, void* return_address, uint64_t key,
                                       const CallPath* path);
  template <class Define>
  uint32_t remembered(const char* function, void* address, const Define& define);

  std::array<Entry, size_t{1} << bits> entries_;
  PathCache paths_;
  uint32_t unloads_ = 0;
};

}  // namespace rankscope::recorder
