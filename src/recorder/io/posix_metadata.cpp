// Wrappers of the POSIX calls that open, close, examine and change files.
#include <sys/stat.h>

#include <cstdarg>

#include "recorder/io/wrapper.hpp"

namespace rankscope::recorder::io {
namespace {

constexpr bool takes_mode(int flags) { return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; }

/// `about` is where the call describes the file, if it does.
template <class Real>
int on_path(const Caller& caller, int folder, const char* path, const struct stat* about, const Real& real) {
  uint32_t file = no_file;
  if (const Party party = party_if_watching(caller); party != Party::recorder) {
    const Busy busy;
    file = file_at(folder, path, party);
  }
  if (file == no_file) return real();
  Watch watch(caller, IoLayer::posix, IoAction::other, file);
  const int result = real();
  watch.stop();
  if (result == 0 && about != nullptr && !S_ISREG(about->st_mode)) watch.call.file = no_file;
  watch.write(result < 0);
  return result;
}

}  // namespace

#define OPENING(shown, folder, path, arguments) \
  opening(RANKSCOPE_CALLER(shown), IoLayer::posix, folder, path, [&] { return next arguments; })

#define OPEN(name, shown, folder, arguments, ...)                       \
  RANKSCOPE_WRAP(int, name, __VA_ARGS__, int flags, ...) {              \
    va_list more;                                                       \
    va_start(more, flags);                                              \
    const mode_t rights = takes_mode(flags) ? va_arg(more, mode_t) : 0; \
    va_end(more);                                                       \
    return OPENING(shown, folder, path, arguments);                     \
  }
OPEN(open, "open", AT_FDCWD, (path, flags, rights), const char* path)
OPEN(open64, "open", AT_FDCWD, (path, flags, rights), const char* path)
OPEN(openat, "openat", folder, (folder, path, flags, rights), int folder, const char* path)
OPEN(openat64, "openat", folder, (folder, path, flags, rights), int folder, const char* path)

#define PLAIN_OPEN(name, shown, folder, path, arguments, ...) \
  RANKSCOPE_WRAP(int, name, __VA_ARGS__) { return OPENING(shown, folder, path, arguments); }
PLAIN_OPEN(__open_2, "open", AT_FDCWD, path, (path, flags), const char* path, int flags)
PLAIN_OPEN(__open64_2, "open", AT_FDCWD, path, (path, flags), const char* path, int flags)
PLAIN_OPEN(__openat_2, "openat", folder, path, (folder, path, flags), int folder, const char* path, int flags)
PLAIN_OPEN(__openat64_2, "openat", folder, path, (folder, path, flags), int folder, const char* path,
           int flags)
PLAIN_OPEN(creat, "creat", AT_FDCWD, path, (path, rights), const char* path, mode_t rights)
PLAIN_OPEN(creat64, "creat", AT_FDCWD, path, (path, rights), const char* path, mode_t rights)

#define TEMPORARY(name, arguments, ...)                              \
  PLAIN_OPEN(name, #name, AT_FDCWD, nullptr, arguments, __VA_ARGS__) \
  PLAIN_OPEN(name##64, #name, AT_FDCWD, nullptr, arguments, __VA_ARGS__)
TEMPORARY(mkstemp, (pattern), char* pattern)
TEMPORARY(mkostemp, (pattern, flags), char* pattern, int flags)
TEMPORARY(mkstemps, (pattern, suffix), char* pattern, int suffix)
TEMPORARY(mkostemps, (pattern, suffix, flags), char* pattern, int suffix, int flags)

RANKSCOPE_WRAP(int, close, int fd) {
  return closing(RANKSCOPE_CALLER("close"), IoLayer::posix, fd, [&] { return next(fd); });
}

// Its third argument, if it has one, fits a word.
#define CONTROL(name)                                                           \
  RANKSCOPE_WRAP(int, name, int fd, int command, uintptr_t argument) {          \
    const int result = next(fd, command, argument);                             \
    if (command == F_SETFL && (argument & O_APPEND) != 0) forget_who_appends(); \
    return result;                                                              \
  }
CONTROL(fcntl)
CONTROL(fcntl64)

// `dup` needs no wrapper: it gives a free number, which is looked up at its first use.
RANKSCOPE_WRAP(int, dup2, int from, int to) {
  const int result = next(from, to);
  forget_descriptor(to);
  return result;
}

RANKSCOPE_WRAP(int, dup3, int from, int to, int flags) {
  const int result = next(from, to, flags);
  forget_descriptor(to);
  return result;
}

#if __GLIBC_PREREQ(2, 34)
RANKSCOPE_WRAP(int, close_range, unsigned first, unsigned last, int flags) {
  forget_descriptors(first, last);
  return next(first, last, flags);
}

RANKSCOPE_WRAP(void, closefrom, int first) {
  forget_descriptors(std::max(first, 0), UINT32_MAX);
  next(first);
}
#endif

#define ON_DESCRIPTOR(name, shown, action, arguments, ...)                              \
  RANKSCOPE_WRAP(int, name, __VA_ARGS__) {                                              \
    return on_descriptor(RANKSCOPE_CALLER(shown), IoLayer::posix, IoAction::action, fd, \
                         [&] { return next arguments; });                               \
  }
ON_DESCRIPTOR(fsync, "fsync", sync, (fd), int fd)
ON_DESCRIPTOR(fdatasync, "fdatasync", sync, (fd), int fd)
ON_DESCRIPTOR(ftruncate, "ftruncate", other, (fd, size), int fd, off_t size)
ON_DESCRIPTOR(ftruncate64, "ftruncate", other, (fd, size), int fd, off_t size)

#define ON_PATH(name, shown, folder, about, arguments, ...)                                       \
  RANKSCOPE_WRAP(int, name, __VA_ARGS__) {                                                        \
    return on_path(RANKSCOPE_CALLER(shown), folder, path, about, [&] { return next arguments; }); \
  }
ON_PATH(unlink, "unlink", AT_FDCWD, nullptr, (path), const char* path)
ON_PATH(remove, "remove", AT_FDCWD, nullptr, (path), const char* path)
ON_PATH(unlinkat, "unlinkat", folder, nullptr, (folder, path, flags), int folder, const char* path, int flags)
ON_PATH(rename, "rename", AT_FDCWD, nullptr, (path, to), const char* path, const char* to)
ON_PATH(renameat, "renameat", folder, nullptr, (folder, path, to_folder, to), int folder, const char* path,
        int to_folder, const char* to)
ON_PATH(truncate, "truncate", AT_FDCWD, nullptr, (path, size), const char* path, off_t size)
ON_PATH(truncate64, "truncate", AT_FDCWD, nullptr, (path, size), const char* path, off_t size)

#if __GLIBC_PREREQ(2, 33)
#define STAT(name, shown) \
  ON_PATH(name, shown, AT_FDCWD, about, (path, about), const char* path, struct stat* about)
STAT(stat, "stat")
STAT(stat64, "stat")
STAT(lstat, "lstat")
STAT(lstat64, "lstat")
#else
#define STAT(name, shown)                                                                    \
  ON_PATH(name, shown, AT_FDCWD, about, (layout, path, about), int layout, const char* path, \
          struct stat* about)
STAT(__xstat, "stat")
STAT(__xstat64, "stat")
STAT(__lxstat, "lstat")
STAT(__lxstat64, "lstat")
#endif

}  // namespace rankscope::recorder::io
