// Small tools for code that lives in someone else's process: no exceptions, no C++ runtime, and no
// allocation that cannot be refused.
#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "recorder/core/old_glibc.hpp"

#define RANKSCOPE_EXPORT extern "C" [[gnu::visibility("default")]]

// ThreadSanitizer defines these, if the program was built with it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateIgnoreWritesBegin(const char* file,
                                                                                    int line);
extern "C" [[gnu::weak, gnu::visibility("default")]] void AnnotateIgnoreWritesEnd(const char* file, int line);
// NOLINTEND(readability-identifier-naming)

namespace rankscope::recorder {

/// Prints the first warning of this process on standard error, and drops the rest.
[[gnu::format(printf, 1, 2)]] void warn_once(const char* format, ...);

/// The program must find errno as its own calls left it.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// Has ThreadSanitizer pass over this thread's reads and writes. It sees those that the recorder makes
/// through the C library, but not the atomics and the loader's lock that order them, and so would report
/// races.
class Unchecked {
 public:
  explicit Unchecked(bool needed = true) : is_told_(needed && AnnotateIgnoreWritesBegin != nullptr) {
    if (is_told_) AnnotateIgnoreWritesBegin("", 0);
  }
  Unchecked(const Unchecked&) = delete;
  Unchecked& operator=(const Unchecked&) = delete;
  ~Unchecked() {
    if (is_told_) AnnotateIgnoreWritesEnd("", 0);
  }

 private:
  bool is_told_;
};

struct Mutex {
  pthread_mutex_t handle = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex, bool needed = true) : held_(needed ? &mutex : nullptr), unchecked_(needed) {
    if (held_ == nullptr) return;
    ++held_count;
    pthread_mutex_lock(&held_->handle);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (held_ == nullptr) return;
    pthread_mutex_unlock(&held_->handle);
    --held_count;
  }

  static bool held_by_this_thread() { return held_count > 0; }

 private:
  [[gnu::tls_model("initial-exec")]] static inline thread_local int held_count = 0;
  Mutex* held_;
  Unchecked unchecked_;
};

inline void free_pages(void* pages, size_t size) {
  const KeepErrno keep;
  if (pages != nullptr) munmap(pages, size);
}

/// Memory beside the program's heap, where a block that lives on would keep `free` from giving the heap's top
/// back, and so change how often the program faults. New bytes are 0. Null when memory is short.
inline void* grow_pages(void* pages, size_t size, size_t new_size) {
  const KeepErrno keep;
  void* grown = mmap(nullptr, new_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (grown == MAP_FAILED) return nullptr;
  if (pages != nullptr) std::memcpy(grown, pages, size);
  free_pages(pages, size);
  return grown;
}

/// Null when memory is short. Release with `free`.
template <class T>
T* allocate() {
  void* memory = std::malloc(sizeof(T));
  return memory != nullptr ? new (memory) T() : nullptr;
}

/// Growable room for plain values. It has no destructor, so that globals outlive the program's own
/// destructors, which may still call MPI.
template <class T>
class Room {
 public:
  /// Room for `count` values, keeping those it holds; null when memory is short.
  T* reserve(size_t count) {
    if (count <= capacity_ && items_ != nullptr) return items_;
    const size_t capacity = std::max({count, 2 * capacity_, 4096 / sizeof(T), size_t{1}});
    void* grown = grow_pages(static_cast<void*>(items_), capacity_ * sizeof(T), capacity * sizeof(T));
    if (grown == nullptr) return nullptr;
    capacity_ = capacity;
    return items_ = static_cast<T*>(grown);
  }

  T* data() const { return items_; }

  void release() {
    free_pages(static_cast<void*>(items_), capacity_ * sizeof(T));
    *this = {};
  }

 private:
  T* items_ = nullptr;
  size_t capacity_ = 0;
};

/// Spreads a word over `bits` bits.
constexpr size_t spread(uint64_t word, int bits) { return word * 0x9e3779b97f4a7c15 >> (64 - bits); }

}  // namespace rankscope::recorder
