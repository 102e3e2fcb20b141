// Wrappers of the POSIX calls that read, write, copy and seek. Offsets are asked of the kernel, so they hold
// for appending and for descriptors that share a position, even with another process.
#include <sys/syscall.h>
#include <sys/uio.h>

#include "recorder/io/thread_log.hpp"
#include "recorder/io/wrapper.hpp"

namespace rankscope::recorder::io {

namespace {

constexpr off_t at_position = -1;

void find_offset(FileCall& call, int descriptor) {
  const Busy busy;
  off_t end = call.offset + call.bytes;
  if (call.offset == at_position)
    end = syscall(SYS_lseek, descriptor, off_t{0}, SEEK_CUR);
  else if (call.action == IoAction::write)
    end = end_if_appending(descriptor).value_or(end);  // Linux appends even where `pwrite` names an offset
  call.offset = end >= call.bytes ? end - call.bytes : -1;
}

/// Is the call likely to do all of an independent read or write of MPI-IO, which the log shows as under way?
bool may_serve_mpi(IoAction action, int descriptor, uint32_t file, off_t offset) {
  return own_log != nullptr && own_log->call_to_serve(action, file, offset) != nullptr && is_in_mpi_call() &&
         !probes::are_in_use.load(std::memory_order_relaxed) &&
         (action == IoAction::read || descriptors[descriptor].never_appends.load(std::memory_order_relaxed));
}

/// Such calls come by the million, so one that does just what MPI was asked for gets no record of its own.
template <class Real>
ssize_t serve_mpi(const Caller& caller, IoAction action, uint32_t file, off_t offset, const Real& real) {
  const uint32_t site = [&] {
    const Busy busy;
    return site_of(caller, false);
  }();
  const uint64_t begin = ticks();
  const ssize_t result = real();
  const uint64_t end = std::max(ticks(), begin);
  if (const Busy busy; const FileCall* outer = own_log->call_to_serve(action, file, offset)) {
    if (outer->bytes == result) return own_log->note_server(site, begin, end), result;
  }
  const auto flags =
      static_cast<uint8_t>(format::io_flag::in_mpi | (result < 0 ? format::io_flag::failed : 0));
  write_call({IoLayer::posix, action, flags, site, file, offset, std::max<ssize_t>(result, 0), begin, end});
  return result;
}

template <class Real>
ssize_t transfer(const Caller& caller, IoAction action, int descriptor, off_t offset, const Real& real) {
  const uint32_t file = file_to_transfer(descriptor, caller);
  if (file == no_file) return real();
  if (may_serve_mpi(action, descriptor, file, offset)) return serve_mpi(caller, action, file, offset, real);
  Watch watch(caller, IoLayer::posix, action, file, offset, may_ask_python(descriptor));
  const ssize_t result = real();
  watch.stop();
  if (result >= 0) {
    watch.call.bytes = result;
    find_offset(watch.call, descriptor);
  }
  watch.write(result < 0);
  return result;
}

/// One end of a copy within the kernel.
struct CopyEnd {
  int descriptor;
  const off_t* offset;  ///< null for the descriptor's position
};

/// A read and a write. Between two files, each has half of the time.
template <class Real>
ssize_t copy(const Caller& caller, CopyEnd from, CopyEnd to, const Real& real) {
  const uint32_t source = file_to_transfer(from.descriptor, caller);
  const uint32_t target = file_to_transfer(to.descriptor, caller);
  if (source == no_file && target == no_file) return real();
  Watch watch(caller, IoLayer::posix, source != no_file ? IoAction::read : IoAction::write,
              source != no_file ? source : target, at_position, may_ask_python(to.descriptor));
  const ssize_t result = real();
  watch.stop();
  const FileCall whole = watch.call;
  const uint64_t middle = source == no_file   ? whole.begin
                          : target == no_file ? whole.end
                                              : whole.begin + (whole.end - whole.begin) / 2;
  const auto write = [&](CopyEnd end, uint32_t file, IoAction action) {
    if (file == no_file) return;
    FileCall& call = watch.call = whole;
    call.file = file;
    call.action = action;
    (action == IoAction::read ? call.end : call.begin) = middle;
    call.bytes = std::max<ssize_t>(result, 0);
    // The kernel has read the offset and moved it on, unless the call failed.
    if (result >= 0 && end.offset != nullptr) call.offset = *end.offset - result;
    if (result >= 0 && end.offset == nullptr) find_offset(call, end.descriptor);
    watch.write(result < 0);
  };
  write(from, source, IoAction::read);
  write(to, target, IoAction::write);
  return result;
}

template <class Real>
off_t seek_descriptor(const Caller& caller, int descriptor, const Real& real) {
  const uint32_t file = file_of(descriptor, caller);
  if (file == no_file) return real();
  Watch watch(caller, IoLayer::posix, IoAction::seek, file, -1, may_ask_python(descriptor));
  const off_t result = watch.call.offset = real();
  watch.stop();
  watch.write(result < 0);
  return result;
}

}  // namespace

#define TRANSFER(name, shown, action, offset, arguments, ...)                                               \
  RANKSCOPE_WRAP(ssize_t, name, int fd, __VA_ARGS__) {                                                      \
    return transfer(RANKSCOPE_CALLER(shown), IoAction::action, fd, offset, [&] { return next arguments; }); \
  }

TRANSFER(read, "read", read, at_position, (fd, data, size), void* data, size_t size)
TRANSFER(__read_chk, "read", read, at_position, (fd, data, size, room), void* data, size_t size, size_t room)
TRANSFER(write, "write", write, at_position, (fd, data, size), const void* data, size_t size)
TRANSFER(readv, "readv", read, at_position, (fd, parts, count), const iovec* parts, int count)
TRANSFER(writev, "writev", write, at_position, (fd, parts, count), const iovec* parts, int count)

#define POSITIONED(name, shown, action) \
  TRANSFER(name, shown, action, at, (fd, data, size, at), void* data, size_t size, off_t at)
POSITIONED(pread, "pread", read)
POSITIONED(pread64, "pread", read)
POSITIONED(pwrite, "pwrite", write)
POSITIONED(pwrite64, "pwrite", write)

#define CHECKED(name)                                                                              \
  TRANSFER(name, "pread", read, at, (fd, data, size, at, room), void* data, size_t size, off_t at, \
           size_t room)
CHECKED(__pread_chk)
CHECKED(__pread64_chk)

#define GATHERED(name, shown, action) \
  TRANSFER(name, shown, action, at, (fd, parts, count, at), const iovec* parts, int count, off_t at)
GATHERED(preadv, "preadv", read)
GATHERED(preadv64, "preadv", read)
GATHERED(pwritev, "pwritev", write)
GATHERED(pwritev64, "pwritev", write)

#define FLAGGED(name, shown, action)                                                                      \
  TRANSFER(name, shown, action, at, (fd, parts, count, at, how), const iovec* parts, int count, off_t at, \
           int how)
FLAGGED(preadv2, "preadv2", read)
FLAGGED(preadv64v2, "preadv2", read)
FLAGGED(pwritev2, "pwritev2", write)
FLAGGED(pwritev64v2, "pwritev2", write)

#define SEND_FILE(name)                                                     \
  RANKSCOPE_WRAP(ssize_t, name, int to, int from, off_t* at, size_t size) { \
    return copy(RANKSCOPE_CALLER("sendfile"), {from, at}, {to, nullptr},    \
                [&] { return next(to, from, at, size); });                  \
  }
SEND_FILE(sendfile)
SEND_FILE(sendfile64)

#define COPY_RANGE(name)                                                                                     \
  RANKSCOPE_WRAP(ssize_t, name, int from, off_t* from_at, int to, off_t* to_at, size_t size, unsigned how) { \
    return copy(RANKSCOPE_CALLER(#name), {from, from_at}, {to, to_at},                                       \
                [&] { return next(from, from_at, to, to_at, size, how); });                                  \
  }
COPY_RANGE(copy_file_range)
COPY_RANGE(splice)

RANKSCOPE_WRAP(off_t, lseek, int fd, off_t offset, int whence) {
  return seek_descriptor(RANKSCOPE_CALLER("lseek"), fd, [&] { return next(fd, offset, whence); });
}

RANKSCOPE_WRAP(off_t, lseek64, int fd, off_t offset, int whence) {
  return seek_descriptor(RANKSCOPE_CALLER("lseek"), fd, [&] { return next(fd, offset, whence); });
}

}  // namespace rankscope::recorder::io
