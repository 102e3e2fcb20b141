// Reading and writing whole files. Every failure is an Error that names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

using Path = std::filesystem::path;

/// A regular file, mapped for reading.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const uint8_t> bytes() const { return bytes_; }
  std::string_view text() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }

 private:
  std::span<const uint8_t> bytes_;
};

class WritableFile {
 public:
  /// It must exist.
  explicit WritableFile(Path path);
  WritableFile(const WritableFile&) = delete;
  WritableFile& operator=(const WritableFile&) = delete;
  ~WritableFile();

  /// Several threads may write at once.
  void write_at(uint64_t position, const void* bytes, size_t size) const;
  /// Lets other hosts see what was written.
  void flush() const;

 protected:
  WritableFile(Path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  Path path_;
  int descriptor_;
};

/// A file that appears under its name whole or not at all, whatever happens to the process.
class NewFile : public WritableFile {
 public:
  /// If `is_shared`, other processes can write to it under the name `temporary()`.
  explicit NewFile(Path path, bool is_shared = false);
  ~NewFile();

  /// Empty if it has no name yet.
  Path temporary() const { return named_ ? temporary_ : Path(); }
  void append(std::string_view text);

  /// Replaces any file of that name.
  void commit();

 private:
  Path temporary_;
  bool named_ = false;
  uint64_t appended_ = 0;
};

void write_file(const Path& path, std::string_view text);

/// For files under /proc, which cannot be mapped. Empty if it cannot be read.
std::string read_if_possible(const Path& path);

/// The files in `folder` with that extension, sorted by name.
std::vector<Path> files_in(const Path& folder, std::string_view extension);

/// Tells this build of the program from others, wherever it is installed.
std::string program_stamp();

/// Changes whenever the file does.
std::string file_stamp(const Path& path);

}  // namespace rankscope
