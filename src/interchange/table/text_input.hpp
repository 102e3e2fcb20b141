// A text file, plain or gzipped, in UTF-8 or (after a byte order mark) UTF-16, read piece by piece as UTF-8.
#pragma once

#include <iconv.h>
#include <zlib.h>

#include <memory>
#include <optional>

#include "base/files.hpp"
#include "base/progress.hpp"

namespace rankscope {

class TextInput {
 public:
  static constexpr size_t longest_line = 16 << 20;

  explicit TextInput(const Path& path);

  /// Empty at the end. Valid until the next call, as is a line.
  std::string_view next_block();
  /// Without its LF, CRLF or CR. Throws past `longest_line` bytes.
  std::optional<std::string_view> next_line();

  uint64_t line_number() const { return line_number_; }
  /// Did the last line have its line end?
  bool line_ended() const { return line_ended_; }
  /// FILE:LINE
  std::string place() const;
  /// Why the text stopped before the end of the file; empty if it did not.
  const std::string& damage() const { return damage_; }

 private:
  void read_bytes();
  std::string_view from_utf16();

  Path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::unique_ptr<void, int (*)(iconv_t)> utf16_{nullptr, iconv_close};
  Progress progress_;
  int64_t offset_ = 0;
  std::string bytes_, decoded_, line_, damage_;
  size_t used_ = 0;  ///< of `bytes_`
  std::string_view rest_;
  uint64_t line_number_ = 0;
  bool line_ended_ = true;
  bool after_cr_ = false;
};

/// The first block of a file's text, by which to recognise it. Empty for anything but a readable file.
std::string head_of(const Path& path);

}  // namespace rankscope
