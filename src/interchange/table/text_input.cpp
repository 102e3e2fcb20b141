#include "interchange/table/text_input.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace rankscope {
namespace {

constexpr unsigned block_size = 64 << 10;

uint64_t size_of(const Path& path) {
  std::error_code problem;
  const uint64_t size = file_size(path, problem);
  return problem ? 1 : std::max<uint64_t>(1, size);
}

}  // namespace

TextInput::TextInput(const Path& path)
    : path_(path),
      file_(gzopen(path.c_str(), "rbe"), gzclose),
      progress_("Reading " + path.filename().string(), size_of(path)) {
  if (!file_) throw Error("{}: {}", path.string(), std::strerror(errno));
  read_bytes();
  if (bytes_.starts_with("\xEF\xBB\xBF")) used_ = 3;
  if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF")) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1)
      throw Error("{}: this system cannot convert UTF-16; save the file as UTF-8", path.string());
    utf16_.reset(converter);
  }
}

void TextInput::read_bytes() {
  bytes_.erase(0, std::exchange(used_, 0));
  if (!damage_.empty()) return;
  const size_t kept = bytes_.size();
  bytes_.resize(kept + block_size);
  bytes_.resize(kept + std::max(0, gzread(file_.get(), &bytes_[kept], block_size)));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw Error("{}: {}", path_.string(), std::strerror(errno));
  if (status != Z_OK)
    damage_ = status == Z_BUF_ERROR ? "the compressed data is cut short" : "the compressed data is damaged";
  const int64_t offset = std::max<int64_t>(offset_, gzoffset(file_.get()));
  progress_.advance(offset - std::exchange(offset_, offset));
}

std::string_view TextInput::from_utf16() {
  decoded_.resize(2 * bytes_.size());
  char* from = bytes_.data();
  char* to = decoded_.data();
  size_t left = bytes_.size();
  size_t room = decoded_.size();
  if (iconv(utf16_.get(), &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ) {
    damage_ = "the text is not valid UTF-16";
    left = 0;
  }
  used_ = bytes_.size() - left;
  return {decoded_.data(), to};
}

std::string_view TextInput::next_block() {
  read_bytes();
  if (utf16_) return from_utf16();
  used_ = bytes_.size();
  return bytes_;
}

std::optional<std::string_view> TextInput::next_line() {
  line_.clear();
  while (!rest_.empty() || !(rest_ = next_block()).empty()) {
    if (std::exchange(after_cr_, false) && rest_.front() == '\n') {
      rest_.remove_prefix(1);
      continue;
    }
    const size_t length =
        std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
    if (line_.size() + length > longest_line)
      throw Error("{}:{}: the line is longer than {} MiB, which is the limit", path_.string(),
                  line_number_ + 1, longest_line >> 20);
    line_.append(rest_.substr(0, length));
    rest_.remove_prefix(length);
    if (rest_.empty()) continue;
    after_cr_ = rest_.front() == '\r';
    rest_.remove_prefix(1);
    ++line_number_;
    return line_;
  }
  if (line_.empty()) return std::nullopt;
  ++line_number_;
  line_ended_ = false;
  return line_;
}

std::string TextInput::place() const { return fmt::format("{}:{}", path_.string(), line_number_); }

std::string head_of(const Path& path) {
  std::error_code problem;
  if (!is_regular_file(path, problem)) return {};
  try {
    return std::string(TextInput(path).next_block());
  } catch (const Error&) {
    return {};
  }
}

}  // namespace rankscope
