#include "recorder/core/python_stack.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <string_view>

#include "format/log.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/python_lines.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/support.hpp"
#include "recorder/io/word_cache.hpp"
#include "recorder/sampling/snapshot.hpp"

namespace rankscope::recorder {
namespace {

/// Offsets in the structs of a 64-bit CPython, which do not change within a minor version.
struct Layout {
  int minor;
  int thread_frame, c_frame;          ///< the second is -1 if the first points at the frame itself
  int previous, code, instruction;    ///< in a frame
  int file, name, first_line, lines;  ///< in a code object
  int bytecode;                       ///< likewise; 0 if the instruction is a number and no pointer
  int ascii_letters, other_letters;   ///< in a string
};

constexpr auto layouts = std::to_array<Layout>({
    {9, 24, -1, 24, 32, 104, 104, 112, 40, 120, 0, 48, 72},
    {10, 24, -1, 24, 32, 96, 104, 112, 40, 120, 0, 48, 72},
    {11, 56, 8, 48, 32, 56, 112, 120, 72, 136, 184, 48, 72},
    {12, 56, 0, 8, 0, 56, 112, 120, 68, 136, 192, 40, 56},
    {13, 72, -1, 8, 0, 56, 112, 120, 68, 136, 200, 40, 56},
    {14, 72, -1, 8, 0, 56, 112, 120, 68, 136, 208, 40, 56},
});
constexpr int type_at = 8, length_at = 16, string_state_at = 32, bytes_at = 32;

struct {
  int (*is_started)();
  uintptr_t code_type, string_type;
  void* (*thread_state)();
} python;
std::atomic<const Layout*> layout;

void find_interpreter() {
  const KeepErrno keep;
  const auto find = [](const char* name) { return system_dlsym(RTLD_DEFAULT, name); };
  const auto is_started = reinterpret_cast<int (*)()>(find("Py_IsInitialized"));
  if (is_started == nullptr) {
    dlerror();
    return;
  }
  const auto version_of = reinterpret_cast<const char* (*)()>(find("Py_GetVersion"));
  python = {is_started, reinterpret_cast<uintptr_t>(find("PyCode_Type")),
            reinterpret_cast<uintptr_t>(find("PyUnicode_Type")),
            reinterpret_cast<void* (*)()>(find("PyGILState_GetThisThreadState"))};
  const char* version = version_of != nullptr ? version_of() : "";
  if (python.thread_state != nullptr && std::string_view(version).starts_with("3.") &&
      std::strstr(version, "free-threading") == nullptr)
    for (const Layout& known : layouts)
      if (known.minor == std::strtol(version + 2, nullptr, 10)) layout = &known;
}

/// The first bytes of an object that may be half made or freed; zeros where they cannot be read.
class Copy {
 public:
  explicit Copy(uintptr_t address) { read_memory(address, bytes_); }

  template <class T = uintptr_t>
  T at(int offset) const {
    T value;
    std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

 private:
  std::array<uint8_t, 144> bytes_{};
};

/// An object that is known to be whole.
struct InPlace {
  uintptr_t address;
  explicit InPlace(uintptr_t at) : address(at) {}

  template <class T = uintptr_t>
  T at(int offset) const {
    return *reinterpret_cast<const T*>(address + offset);
  }
};

template <class Object>
void capture(const Layout& is, PythonStack& stack) {
  stack.depth = 0;
  const auto thread = reinterpret_cast<uintptr_t>(python.thread_state());
  uintptr_t frame = thread != 0 ? Object(thread).at(is.thread_frame) : 0;
  if (frame != 0 && is.c_frame >= 0) frame = Object(frame).at(is.c_frame);
  while (frame != 0 && stack.depth < stack.frames.size()) {
    const Object fields(frame);
    constexpr uintptr_t tag_bits = 3;
    stack.frames[stack.depth++] = {
        fields.at(is.code) & ~tag_bits,
        is.bytecode != 0 ? fields.at(is.instruction) : fields.template at<int32_t>(is.instruction)};
    frame = fields.at(is.previous);
  }
}

/// 0 unless it is a code object. Another may take its address later, but hardly with all these fields.
template <class Object>
uint64_t identity_of(const Layout& is, const Object& code, PythonStack::Frame frame, uint64_t seed) {
  if (code.at(type_at) != python.code_type) return 0;
  const std::array<uint64_t, 6> words = {frame.code,        frame.instruction,
                                         code.at(is.file),  code.at(is.name),
                                         code.at(is.lines), code.template at<uint32_t>(is.first_line)};
  return XXH3_64bits_withSeed(words.data(), sizeof words, seed) | 1;
}

/// Reads a long object in pieces.
class ByteSource {
 public:
  ByteSource(uintptr_t address, size_t size) : address_(address), left_(size) {}

  /// -1 at the end.
  int operator()() {
    if (next_ == filled_) {
      filled_ = read_memory(address_, std::span(piece_).first(std::min(left_, piece_.size())));
      address_ += filled_;
      left_ -= filled_;
      next_ = 0;
    }
    return next_ < filled_ ? piece_[next_++] : -1;
  }

 private:
  uintptr_t address_;
  size_t left_, next_ = 0, filled_ = 0;
  std::array<uint8_t, 512> piece_;
};

using Text = std::array<char, 1024>;

/// As UTF-8, with the bytes of a file's name that were none as they were.
Text text_of(const Layout& is, uintptr_t address) {
  Text text{};
  const Copy string(address);
  const auto state = string.at<uint8_t>(string_state_at);
  const size_t width = state >> 2 & 7;
  constexpr uint8_t compact = 0x20, ascii = 0x40;
  if (string.at(type_at) != python.string_type || (state & compact) == 0 || width == 0 || width > 4)
    return text;
  const size_t length = std::min<size_t>(string.at(length_at), text.size());
  ByteSource next(address + ((state & ascii) != 0 ? is.ascii_letters : is.other_letters), length * width);
  for (size_t done = 0, size = 0; done < length && size + 4 < text.size(); ++done) {
    uint32_t letter = 0;
    for (size_t byte = 0; byte < width; ++byte) letter |= static_cast<uint32_t>(next() & 0xff) << 8 * byte;
    const bool is_raw = letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff);
    const int more = is_raw ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    text[size++] = static_cast<char>(is_raw ? letter : 0xff80U >> more | letter >> 6 * more);
    for (int part = more; part-- > 0;) text[size++] = static_cast<char>(0x80 | (letter >> 6 * part & 0x3f));
  }
  return text;
}

int line_of(const Layout& is, const Copy& code, PythonStack::Frame frame) {
  constexpr size_t longest = size_t{1} << 22;
  const uintptr_t table = code.at(is.lines);
  ByteSource next(table + bytes_at, std::min<size_t>(Copy(table).at(length_at), longest));
  const int first = code.at<int32_t>(is.first_line);
  if (is.bytecode != 0)
    return line_from_locations(next, first,
                               static_cast<int64_t>(frame.instruction - frame.code - is.bytecode));
  const int64_t instruction = static_cast<int32_t>(frame.instruction);
  return line_from_pairs(next, first, is.minor == 9 ? instruction : 2 * instruction, is.minor != 9);
}

io::WordCache known_frames;  // 1 + the frame
io::WordCache known_stacks;  // likewise

/// `parent` itself for a frame that says nothing to the user.
[[gnu::noinline]] uint32_t frame_below(const Layout& is, uint32_t parent, PythonStack::Frame frame) {
  const Copy code(frame.code);
  const uint64_t identity = identity_of(is, code, frame, parent);
  if (identity == 0) return parent;
  if (const uint32_t known = known_frames.find(identity)) return known - 1;
  const Text file = text_of(is, code.at(is.file));
  const Text name = text_of(is, code.at(is.name));
  const std::string_view path = file.data();
  const bool is_hidden = path.empty() || path == "<shim>" || path == "__init__" || is_python_plumbing(path);
  const uint32_t number =
      is_hidden ? parent : source_frame(parent, file.data(), name.data(), line_of(is, code, frame));
  return number < io::WordCache::largest ? known_frames.set(identity, number + 1) - 1 : number;
}

/// Recursion could make a new path of every call. Hidden frames repeat without it, as in an import.
void end_at_recursion(const Layout& is, PythonStack& stack) {
  for (size_t depth = 1; depth < stack.depth; ++depth) {
    const PythonStack::Frame frame = stack.frames[depth];
    const auto is_same = [&](PythonStack::Frame inner) {
      return inner.code == frame.code && inner.instruction == frame.instruction;
    };
    if (std::ranges::any_of(std::span(stack.frames).first(depth), is_same) && frame_below(is, 0, frame) != 0)
      stack.depth = depth;
  }
}

}  // namespace

void look_for_python() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_interpreter);
}

uintptr_t python_interpreter() { return reinterpret_cast<uintptr_t>(python.is_started); }

bool runs_python() { return python.is_started != nullptr && python.is_started() != 0; }

bool reads_python_stacks() { return layout != nullptr; }

bool is_python_plumbing(std::string_view path) {
  // A folder of the user's may have mpi4py's name too, and its benchmarks are a program.
  return path.starts_with("<frozen ") ||
         (path.find("-packages/mpi4py/") != std::string_view::npos && !path.ends_with("/mpi4py/bench.py"));
}

void capture_python_stack(PythonStack& stack) {
  stack.depth = 0;
  if (const Layout* is = layout) capture<Copy>(*is, stack);
}

uint32_t frame_of_python_stack(const PythonStack& stack) {
  const KeepErrno keep;
  uint32_t innermost = 0;
  for (size_t depth = stack.depth; depth-- > 0;)
    innermost = frame_below(*layout, innermost, stack.frames[depth]);
  return innermost;
}

uint32_t current_python_frame() {
  if (!reads_python_stacks()) return 0;
  const Layout& is = *layout;
  PythonStack stack;
  capture<InPlace>(is, stack);
  uint64_t hash = 1;
  for (const PythonStack::Frame& frame : std::span(stack.frames).first(stack.depth))
    if (frame.code != 0) hash += identity_of(is, InPlace(frame.code), frame, hash);
  if (const uint32_t known = known_stacks.find(hash)) [[likely]]
    return known - 1;
  if (!settings.callers) end_at_recursion(is, stack);
  const uint32_t number = frame_of_python_stack(stack);
  return number < io::WordCache::largest ? known_stacks.set(hash, number + 1) - 1 : number;
}

}  // namespace rankscope::recorder
