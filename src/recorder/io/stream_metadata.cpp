// Wrappers of the stdio calls that open, close, flush and seek.
#include "recorder/io/streams.hpp"

namespace rankscope::recorder::io {
namespace {

template <class Real>
FILE* open_stream(const Caller& caller, const char* path, const Real& real) {
  FILE* stream = nullptr;
  opening(caller, IoLayer::stdio, AT_FDCWD, path, [&] { return descriptor_of(stream = real()); });
  return stream;
}

/// After any of these the stream may stand elsewhere: a flush of an appending one moves it to the end.
template <class Real>
int on_stream(const Caller& caller, IoAction action, FILE* stream, const Real& real) {
  const int result = on_descriptor(caller, IoLayer::stdio, action, descriptor_of(stream), real);
  forget_position(stream);
  return result;
}

}  // namespace

#define OPEN_STREAM(name, shown, path, arguments, ...)                                 \
  RANKSCOPE_WRAP(FILE*, name, __VA_ARGS__) {                                           \
    return open_stream(RANKSCOPE_CALLER(shown), path, [&] { return next arguments; }); \
  }
OPEN_STREAM(fopen, "fopen", path, (path, how), const char* path, const char* how)
OPEN_STREAM(fopen64, "fopen", path, (path, how), const char* path, const char* how)
OPEN_STREAM(tmpfile, "tmpfile", nullptr, (), void)
OPEN_STREAM(tmpfile64, "tmpfile", nullptr, (), void)

RANKSCOPE_WRAP(FILE*, fdopen, int fd, const char* how) {
  FILE* stream = nullptr;
  on_descriptor(RANKSCOPE_CALLER("fdopen"), IoLayer::stdio, IoAction::other, fd,
                [&] { return descriptor_of(stream = next(fd, how)); });
  forget_position(stream);
  if (stream != nullptr && *how == 'a') forget_who_appends();
  return stream;
}

#define REOPEN(name)                                                                                \
  RANKSCOPE_WRAP(FILE*, name, const char* path, const char* how, FILE* stream) {                    \
    forget_descriptor(descriptor_of(stream));                                                       \
    return open_stream(RANKSCOPE_CALLER("freopen"), path, [&] { return next(path, how, stream); }); \
  }
REOPEN(freopen)
REOPEN(freopen64)

RANKSCOPE_WRAP(int, fclose, FILE* stream) {
  return closing(RANKSCOPE_CALLER("fclose"), IoLayer::stdio, descriptor_of(stream),
                 [&] { return next(stream); });
}

RANKSCOPE_WRAP(int, pclose, FILE* stream) {
  forget_descriptor(descriptor_of(stream));
  return next(stream);
}

#define ON_STREAM(name, shown, action, arguments, ...)                                                   \
  RANKSCOPE_WRAP(int, name, __VA_ARGS__) {                                                               \
    return on_stream(RANKSCOPE_CALLER(shown), IoAction::action, stream, [&] { return next arguments; }); \
  }
ON_STREAM(fflush, "fflush", sync, (stream), FILE* stream)
ON_STREAM(fflush_unlocked, "fflush", sync, (stream), FILE* stream)
ON_STREAM(fseek, "fseek", seek, (stream, offset, whence), FILE* stream, long offset, int whence)
ON_STREAM(fseeko, "fseek", seek, (stream, offset, whence), FILE* stream, off_t offset, int whence)
ON_STREAM(fseeko64, "fseek", seek, (stream, offset, whence), FILE* stream, off_t offset, int whence)
ON_STREAM(fsetpos, "fsetpos", seek, (stream, place), FILE* stream, const void* place)
ON_STREAM(fsetpos64, "fsetpos", seek, (stream, place), FILE* stream, const void* place)

RANKSCOPE_WRAP(void, rewind, FILE* stream) {
  on_stream(RANKSCOPE_CALLER("rewind"), IoAction::seek, stream, [&] {
    next(stream);
    return 0;
  });
}

RANKSCOPE_WRAP(int, ungetc, int letter, FILE* stream) {
  forget_position(stream);
  return next(letter, stream);
}

}  // namespace rankscope::recorder::io
