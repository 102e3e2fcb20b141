#include "recorder/io/file_names.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/clock.hpp"
#include "recorder/core/files.hpp"
#include "recorder/io/early_calls.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/io/thread_log.hpp"
#include "recorder/io/word_cache.hpp"

namespace rankscope::recorder::io {
namespace {

WordCache file_by_path;
std::atomic<uint32_t> last_file_number;
Path own_folder;
[[gnu::tls_model("initial-exec")]] thread_local uint64_t plain_folder, plain_until;

bool lies_in(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.size() > folder.size() && path.starts_with(folder) &&
         path[folder.size()] == '/';
}

constexpr std::string_view shared_memory = "/dev/shm";

bool is_left_out(std::string_view path) {
  constexpr std::array folders = {"/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/lib64", "/lib"};
  constexpr std::array code = {".py", ".pyc", ".so"};
  return !path.starts_with('/') || path.starts_with("/memfd:") || lies_in(path, own_folder.data()) ||
         (std::ranges::any_of(folders, [&](const char* folder) { return lies_in(path, folder); }) &&
          !lies_in(path, shared_memory)) ||
         std::ranges::any_of(code, [&](const char* ending) { return path.ends_with(ending); });
}

uint32_t number_of_file(std::string_view path, Party party) {
  if (party == Party::recorder || is_left_out(path)) return no_file;
  const uint64_t hash = XXH3_64bits(path.data(), path.size());
  const uint32_t known = file_by_path.find(hash);
  if (known != no_file || party == Party::mpi || last_file_number >= WordCache::largest / 2) return known;
  const uint32_t number = ++last_file_number;
  if (!early::keep_file(number, path)) define_file(number, path);
  return file_by_path.set(hash, number);
}

/// Gives the length, or 0.
size_t read_descriptor_path(int descriptor, Path& path) {
  constexpr std::string_view folder = "/proc/self/fd/";
  std::array<char, 32> link{};
  std::to_chars(std::ranges::copy(folder, link.data()).out, &link.back(), descriptor);
  return std::max<ssize_t>(0, readlink(link.data(), path.data(), path.size() - 1));
}

bool make_absolute(int folder, std::string_view path, Path& whole) {
  size_t size = 0;
  if (!path.starts_with('/')) {
    while (path.starts_with("./")) path.remove_prefix(2);
    if (folder != AT_FDCWD)
      size = read_descriptor_path(folder, whole);
    else if (getcwd(whole.data(), whole.size()) != nullptr)
      size = std::strlen(whole.data());
    if (size == 0) return false;
    if (size > 1) whole[size++] = '/';
  }
  if (size + path.size() >= whole.size()) return false;
  *std::ranges::copy(path, &whole[size]).out = '\0';
  return true;
}

bool names_a_wanted_file(int folder, const char* path, Path& whole) {
  return path != nullptr && *path != '\0' && make_absolute(folder, path, whole) && !is_left_out(whole.data());
}

/// Gives the name that the kernel has for an open file, though this one need not exist.
[[gnu::noinline]] void follow_links_in_folders(Path& path) {
  char* slash = std::strrchr(path.data(), '/');
  if (slash == nullptr || slash == path.data()) return;
  Path resolved;
  *slash = '\0';
  const bool found = realpath(path.data(), resolved.data()) != nullptr;
  *slash = '/';
  if (!found || std::strlen(resolved.data()) + std::strlen(slash) >= resolved.size()) return;
  std::memcpy(resolved.data() + std::strlen(resolved.data()), slash, std::strlen(slash) + 1);
  path = resolved;
}

}  // namespace

void prepare_file_names() {
  const char* folder = format::first_variable({format::trace_variable});
  if (realpath(folder, own_folder.data()) == nullptr) own_folder[0] = '\0';
}

uint32_t file_at(int folder, const char* path, Party party) {
  Path whole;
  if (!names_a_wanted_file(folder, path, whole)) return no_file;
  if (std::strchr(path, '/') != nullptr) follow_links_in_folders(whole);
  return number_of_file(whole.data(), party);
}

GivenName name_to_open(int folder, const char* path, Party party) {
  Path whole;
  if (!names_a_wanted_file(folder, path, whole)) return {};
  const std::string_view name = whole.data();
  return {number_of_file(name, party), folder, path, XXH3_64bits(name.data(), name.rfind('/'))};
}

uint32_t file_opened_as(const GivenName& name, int descriptor, Party party) {
  // Asking for a descriptor's name takes as long as a small file's other calls together. It is the given one
  // if that is no link, and a moment ago there was none in its folder's path either.
  constexpr uint64_t moment_ns = 1'000'000;
  struct stat about{};
  if (name.file != no_file && name.folder_hash == plain_folder && ticks() < plain_until &&
      syscall(SYS_newfstatat, name.folder, name.path, &about, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISREG(about.st_mode))
    return name.file;
  const uint32_t file = file_behind(descriptor, party);
  if (file == name.file && file != no_file) {
    plain_folder = name.folder_hash;
    plain_until = ticks() + ticks_in(moment_ns);
  }
  return file;
}

uint32_t file_behind(int descriptor, Party party, Opening opening) {
  struct stat about{};
  if (fstat(descriptor, &about) != 0 || !S_ISREG(about.st_mode)) return no_file;
  Path letters;
  std::string_view path(letters.data(), read_descriptor_path(descriptor, letters));
  constexpr std::string_view deleted = " (deleted)";
  if (about.st_nlink == 0 && path.ends_with(deleted)) path.remove_suffix(deleted.size());
  // What comes from shm_open is memory that runtimes share, and no file of the program's.
  const bool is_memory = opening == Opening::unseen && party == Party::user && lies_in(path, shared_memory);
  return number_of_file(path, is_memory ? Party::mpi : party);
}

uint32_t name_file(const char* path) {
  if (!is_watching() || path == nullptr) return no_file;
  const Busy busy;
  Path resolved;
  if (realpath(path, resolved.data()) != nullptr) return number_of_file(resolved.data(), Party::user);
  return file_at(AT_FDCWD, path, Party::user);
}

}  // namespace rankscope::recorder::io
