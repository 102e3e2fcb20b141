#include "base/files.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "base/error.hpp"

namespace rankscope {
namespace {

Error failure(const Path& path, std::string_view action, int code = errno) {
  return Error("{}: cannot {}: {}", path.string(), action, std::strerror(code));
}

}  // namespace

MappedFile::MappedFile(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw failure(path, "read");
  struct stat about{};
  const bool regular = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
  void* memory = regular && about.st_size > 0
                     ? mmap(nullptr, about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                     : nullptr;
  const int code = errno;
  close(descriptor);
  if (!regular) throw Error("{}: cannot read: not a regular file", path.string());
  if (memory == MAP_FAILED) throw failure(path, "read", code);
  bytes_ = {static_cast<const uint8_t*>(memory), static_cast<size_t>(about.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

WritableFile::WritableFile(Path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw failure(path_, "write");
}

WritableFile::~WritableFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

// Network file systems write back when any descriptor of the file is closed.
void WritableFile::flush() const {
  if (close(dup(descriptor_)) != 0) throw failure(path_, "write");
}

NewFile::NewFile(Path path, bool is_shared)
    : WritableFile(std::move(path), -1),
      temporary_(fmt::format("{}.{:08x}.part", path_.string(), std::random_device()())) {
  // A file without a name vanishes with its process. Not every file system can make one.
  const Path folder = path_.has_parent_path() ? path_.parent_path() : ".";
  if (!is_shared && access("/proc/self/fd", F_OK) == 0)
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) return;
  descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw failure(path_, "write");
  named_ = true;
}

NewFile::~NewFile() {
  if (named_) unlink(temporary_.c_str());
}

void WritableFile::write_at(uint64_t position, const void* bytes, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t written = pwrite(descriptor_, static_cast<const char*>(bytes) + done, size - done,
                                   static_cast<off_t>(position + done));
    if (written < 0 && errno != EINTR) throw failure(path_, "write");
    done += std::max<ssize_t>(written, 0);
  }
}

void NewFile::append(std::string_view text) {
  write_at(appended_, text.data(), text.size());
  appended_ += text.size();
}

void NewFile::commit() {
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  if (!named_ && linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    throw failure(path_, "write");
  named_ = true;
  if (rename(temporary_.c_str(), path_.c_str()) != 0) throw failure(path_, "write");
  named_ = false;
}

void write_file(const Path& path, std::string_view text) {
  NewFile file(path);
  file.append(text);
  file.commit();
}

std::string read_if_possible(const Path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// macOS keeps a file's attributes in `._NAME` beside it, on other systems' disks and in archives.
std::vector<Path> files_in(const Path& folder, std::string_view extension) {
  std::vector<Path> files;
  std::error_code problem;
  for (const auto& entry : std::filesystem::directory_iterator(folder, problem))
    if (entry.path().native().ends_with(extension) && !entry.path().filename().native().starts_with("._"))
      files.push_back(entry.path());
  if (problem) throw failure(folder, "list", problem.value());
  std::ranges::sort(files);
  return files;
}

std::string program_stamp() {
  // Its notes hold the build id.
  const auto add_notes = [](dl_phdr_info* program, size_t /*size*/, void* out) {
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum))
      if (segment.p_type == PT_NOTE)
        static_cast<std::string*>(out)->append(
            reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr), segment.p_memsz);
    return 1;
  };
  std::string notes;
  dl_iterate_phdr(add_notes, &notes);
  return notes;
}

std::string file_stamp(const Path& path) {
  struct stat about{};
  if (stat(path.c_str(), &about) != 0) return "";
  return fmt::format("{} {} {}.{};", about.st_ino, about.st_size, about.st_mtim.tv_sec,
                     about.st_mtim.tv_nsec);
}

}  // namespace rankscope
