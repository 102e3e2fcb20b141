#include "recorder/core/log_file.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <tuple>

#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/helpers.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/size_limit.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::log_file {
namespace {

Mutex mutex;
OwnFile file(SIGXFSZ);
OwnFile shared_end(SIGVTALRM);  // the same file, for appending
bool is_shared;
uint64_t process_id;
// A program without MPI begins its log before this file's initialisers would run.
constinit uint64_t status_position = sizeof(format::FileHeader);
constinit uint64_t end_position =
    sizeof(format::FileHeader) + sizeof(format::ChunkHeader) + sizeof(format::Status);
format::Status status;
Bell has_news;

bool write_at(OwnFile& target, uint64_t position, std::array<iovec, 2> parts) {
  size_t left = parts[0].iov_len + parts[1].iov_len;
  const int descriptor = target.descriptor_for(position + left);
  while (descriptor >= 0 && left > 0) {
    const ssize_t written = pwritev(descriptor, parts.data(), parts.size(), static_cast<off_t>(position));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) break;
    written_by_this_thread += written;
    position += written;
    left -= written;
    size_t skip = written;
    for (iovec& part : parts) {
      const size_t taken = std::min(skip, part.iov_len);
      part = {static_cast<char*>(part.iov_base) + taken, part.iov_len - taken};
      skip -= taken;
    }
  }
  return left == 0;
}

bool write_chunk(OwnFile& target, uint64_t position, format::ChunkHeader header, const void* payload) {
  header.process = process_id;
  header = format::sealed(header, payload);
  return write_at(target, position, {{{&header, sizeof header}, {const_cast<void*>(payload), header.size}}});
}

/// The kernel keeps one write together, but not two, so no signal may cut it short. Gives the descriptor,
/// whose position is then the chunk's end, or -1.
int append_shared(format::ChunkHeader header, const void* payload) {
  // Others move the end, so no limit on its size can be kept.
  const int descriptor = shared_end.descriptor_for(RLIM_INFINITY);
  if (descriptor < 0) return -1;
  header.process = process_id;
  header = format::sealed(header, payload);
  const std::array<iovec, 2> parts{{{&header, sizeof header}, {const_cast<void*>(payload), header.size}}};
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const long written = syscall(SYS_writev, descriptor, parts.data(), parts.size());
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (written < 0) return -1;
  written_by_this_thread += written;
  if (static_cast<size_t>(written) == sizeof header + header.size) return descriptor;
  if (static_cast<size_t>(written) >= sizeof header) {
    // Its header would claim calls that are counted as lost too.
    write_chunk(file, lseek(descriptor, 0, SEEK_CUR) - written,
                {.size = static_cast<uint32_t>(written - sizeof header), .kind = format::ChunkKind::unused},
                payload);
  }
  errno = ENOSPC;
  return -1;
}

bool append_own(OwnFile& target, uint64_t& end, const format::ChunkHeader& header, const void* payload) {
  if (write_chunk(target, end, header, payload)) {
    end += sizeof header + header.size;
    return true;
  }
  // A header without its payload would claim calls that are counted as lost too.
  const KeepErrno keep;
  std::ignore = ftruncate(target.descriptor_for(0), static_cast<off_t>(end));
  return false;
}

/// Appends are in order only where one kernel makes them, through one mount. Hosts may share a name.
Line name_of_node(const char* folder, const char* host) {
  struct stat about{};
  stat(folder, &about);
  const Line boot = read_line("/proc/sys/kernel/random/boot_id");
  const uint64_t node =
      XXH3_64bits_withSeed(boot.data(), boot.size(), about.st_dev ^ uint64_t{geteuid()} << 32);
  Line name{};
  std::snprintf(name.data(), name.size(), "%s%s%016" PRIx64, host, format::node_log_infix, node);
  std::ranges::replace(name, '/', '_');
  return name;
}

bool join_node(const char* folder, const char* host) {
  const Line name = name_of_node(folder, host);
  format::FileHeader header;  // all write it, so that it is there before anyone appends
  if (!file.create(folder, name.data(), format::log_extension, 0666, O_CREAT) ||
      !write_at(file, 0, {{{&header, sizeof header}, {}}}) ||
      !shared_end.create(folder, name.data(), format::log_extension, 0666, O_APPEND))
    return false;
  const int descriptor = append_shared({.size = sizeof status, .kind = format::ChunkKind::status}, &status);
  if (descriptor < 0) return false;
  status_position = lseek(descriptor, 0, SEEK_CUR) - sizeof(format::ChunkHeader) - sizeof status;
  return true;
}

/// Its place is taken at the start, so this works on a full disk too.
bool write_status() {
  // A handler can take no lock, so whoever may have written over a newer status writes again.
  for (;;) {
    const format::Status copy = status;
    if (!write_chunk(file, status_position, {.size = sizeof copy, .kind = format::ChunkKind::status}, &copy))
      return false;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (std::memcmp(&copy, &status, sizeof copy) == 0) return true;
  }
}

/// Holding the lock. Gives false.
bool stop_writing(int code) {
  status.write_error = code != 0 ? code : EIO;
  write_status();
  warn_once("cannot write %s: %s; the job goes on, and its further calls are only counted", file.path(),
            std::strerror(static_cast<int>(status.write_error)));
  return false;
}

int current_descriptor() {
  const Lock lock(mutex);
  return file.descriptor_for(0);
}

/// A thread of its own, since a busy server may take seconds, and samples must be collected meanwhile.
void sync_news() {
  constexpr long longest_wait_ns = 1'000'000'000;
  for (uint32_t synced = 0; stage == Stage::recording; has_news.wait(synced, longest_wait_ns)) {
    if (has_news.rings() == synced) continue;
    synced = has_news.rings();
    fdatasync(current_descriptor());
    if (size_limit::start_is_over) fdatasync(size_limit::recent_descriptor());
  }
}

}  // namespace

bool create(const char* folder, const char* host, const char* name, uint64_t process) {
  process_id = process;
  rlimit limit{};
  is_shared = !size_limit::is_on && on_network_file_system(folder) && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
              limit.rlim_cur == RLIM_INFINITY;
  if (is_shared) return join_node(folder, host);
  format::FileHeader header;
  if (!file.create(folder, name, format::log_extension, 0666)) return false;
  if (write_at(file, 0, {{{&header, sizeof header}, {}}}) && write_status()) return true;
  const KeepErrno keep;
  file.remove();
  return false;
}

const char* path() { return file.path(); }

bool append(format::ChunkHeader header, const uint8_t* payload) {
  const Lock lock(mutex);
  if (status.write_error != 0) return false;
  return (is_shared ? append_shared(header, payload) >= 0
                    : append_own(file, end_position, header, payload)) ||
         stop_writing(errno);
}

bool append_to(OwnFile& other, uint64_t& end, const format::ChunkHeader& header, const void* payload) {
  const Lock lock(mutex);
  return status.write_error == 0 && (append_own(other, end, header, payload) || stop_writing(errno));
}

uint64_t size() {
  const Lock lock(mutex);
  return end_position;
}

void give_up(int code) {
  const Lock lock(mutex);
  if (status.write_error == 0) stop_writing(code);
}

void count_lost(uint64_t calls) {
  if (calls == 0) return;
  const Lock lock(mutex);
  status.lost_calls += calls;
  write_status();
}

void keep_synced() {
  start_helper(sync_news);
  sync_soon();
}

void sync_soon() { has_news.ring(); }

void note(format::Status::Flag flag) {
  std::atomic_ref(status.flags) |= flag;
  write_status();
}

void note_exit() {
  if (status.write_error != 0) note(format::Status::exited);
}

void note_slots(uint32_t in_file, uint32_t in_memory) {
  status.ring_slots = std::max(status.ring_slots, in_file);
  if (in_memory > 0) std::atomic_ref(status.flags) |= format::Status::slots_in_memory;
  write_status();
}

void note_abort(int code) {
  status.abort_code = code;
  note(format::Status::aborted);
}

void note_stop(int signal) {
  status.stop_signal = signal;
  write_status();
}

void note_crash(int signal, uint64_t ticks, uint64_t module, uint64_t offset, bool stack_overflowed) {
  if (stack_overflowed) std::atomic_ref(status.flags) |= format::Status::stack_overflowed;
  status.signal = signal;
  status.crash_ticks = ticks;
  status.crash_module = module;
  status.crash_offset = offset;
  write_status();
}

}  // namespace rankscope::recorder::log_file
