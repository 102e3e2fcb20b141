#include "interchange/chrome/parser.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/chrome/scanner.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::chrome {
namespace {

class Parser {
 public:
  Parser(const Path& path, const std::function<void(const Event&)>& visit, Tally& skipped, Tally& mended)
      : path_(path), input_(path), visit_(visit), skipped_(skipped), mended_(mended) {}

  FileFacts parse() {
    if (next() == '[') {
      ++at_;
      is_array_form_ = true;
      read_events();
    } else {
      at_ += next() == '{' ? 1 : 0;
      read_members();
    }
    if (!input_.damage().empty()) stop(input_.damage());
    if (facts_.events == 0 && facts_.problem.empty()) facts_.problem = first_damage_;
    return std::move(facts_);
  }

 private:
  /// Drops what has been read, and gets at least as much again as is left. False at the end of the file.
  bool read_more() {
    if (size_ - at_ > TextInput::longest_line)
      throw Error("{}: a JSON value is longer than {} MiB, which is the limit", place(),
                  TextInput::longest_line >> 20);
    if (facts_.events == 0) std::tie(line_, column_) = line_and_column(at_);
    text_.resize(size_);
    text_.erase(0, at_);
    before_ += std::exchange(at_, 0);
    const size_t left = text_.size();
    for (std::string_view block; text_.size() <= 2 * left && !(block = input_.next_block()).empty();)
      text_ += block;
    size_ = text_.size();
    text_.append(Scanner::padding, '\0');
    return size_ > left;
  }

  /// The next character that is no space; nothing at the end.
  std::optional<char> next() {
    do
      for (; at_ < size_; ++at_)
        if (static_cast<unsigned char>(text_[at_]) > ' ') return text_[at_];
    while (read_more());
    return std::nullopt;
  }

  /// Runs `read` on the text from here, again with more of it if need be, and moves on if it succeeds.
  template <class Read>
  bool attempt(const Read& read) {
    for (bool has_more = true;; has_more = read_more()) {
      scanner_.start(&text_[at_], &text_[size_]);
      const bool is_read = read();
      if (scanner_.is_too_deep)
        throw Error("{}: the JSON nests more than {} deep, which is the limit", place(), deepest_json);
      if (scanner_.at >= scanner_.end && has_more) continue;
      is_cut_ = !is_read && scanner_.at >= scanner_.end;
      if (is_read) at_ = scanner_.at - text_.data();
      return is_read;
    }
  }

  std::string place() const { return fmt::format("{}: byte {}", path_.string(), before_ + at_); }
  void stop(std::string_view cause) {
    at_ = size_;
    facts_.problem = fmt::format("{}: {}", place(), cause);
  }
  void stop_at_end() { stop("the file ends within the JSON"); }

  /// Right only until the first event has been read.
  std::pair<size_t, size_t> line_and_column(size_t at) const {
    const std::string_view passed(text_.data(), at);
    const size_t lines = std::ranges::count(passed, '\n');
    return {line_ + lines, lines > 0 ? at - passed.rfind('\n') : column_ + at};
  }

  void note_damage(size_t at) {
    if (facts_.events > 0 || !first_damage_.empty()) return;
    const auto [line, column] = line_and_column(at);
    first_damage_ = fmt::format("{}: line {}, column {}: this is not JSON", path_.string(), line, column);
  }

  bool is_at_name(std::initializer_list<std::string_view> names) {
    constexpr size_t enough = 256;
    if (size_ - at_ < enough) read_more();
    std::string_view rest = std::string_view(text_).substr(at_, std::min(enough, size_ - at_));
    rest = trimmed(rest.substr(rest.starts_with('{') ? 1 : 0));
    const size_t close = rest.find('"', 1);
    return rest.starts_with('"') && close != std::string_view::npos &&
           std::ranges::count(names, rest.substr(1, close - 1)) > 0 &&
           trimmed(rest.substr(close + 1)).starts_with(':');
  }

  enum class Resumed : uint8_t { event, member, nowhere };

  /// After damage: goes to what looks like the next event, or the next member that matters.
  Resumed resume(bool takes_events) {
    char last = 0;
    for (at_ = std::min(at_ + 1, size_); next(); ++at_) {
      last = text_[at_];
      if (last == '{' && takes_events && is_at_name({"ph", "name", "cat", "pid", "tid", "ts", "args"}))
        return Resumed::event;
      if (last == '"' && !is_array_form_ &&
          is_at_name({"traceEvents", "distributedInfo", "baseTimeNanoseconds", "host_name"}))
        return Resumed::member;
    }
    is_closed_ = last == (is_array_form_ ? ']' : '}');
    return Resumed::nowhere;
  }

  void read_members() {
    while (const auto first = next()) {
      if (first == '}') return;
      if (first == ',') {
        ++at_;
        continue;
      }
      std::string_view text;
      const bool has_name = attempt([&] { return scanner_.string(text) && scanner_.take(':'); });
      const std::string name(text);
      if (has_name && name == "traceEvents" && next() == '[') {
        ++at_;
        if (!read_events()) return;
      } else if (!has_name || !read_member(name)) {
        if (is_cut_) break;
        note_damage(at_);
        skipped_.add("parts beside the events that are no valid JSON");
        if (resume(false) == Resumed::nowhere && is_closed_) return;
      }
    }
    stop_at_end();
  }

  bool read_member(const std::string& name) {
    facts_.is_pytorch |= name == "distributedInfo" || name == "deviceProperties" || name == "schemaVersion";
    std::string_view text;
    bool has_content = false;
    const auto read_value = [&] { return attempt([&] { return scanner_.value(text, 1); }); };
    if ((next() == '[' || next() == '{') && name != "distributedInfo") {
      // It may be as large as the events, so it is passed piece by piece.
      for (++at_; next() != ']' && next() != '}'; has_content = true)
        if (next() == ',' || next() == ':')
          ++at_;
        else if (!read_value() || !next() ||
                 std::string_view(",:]}").find(text_[at_]) == std::string_view::npos)
          return false;
      ++at_;
    } else if (read_value()) {
      has_content = !text.empty();
      if (name == "distributedInfo") facts_.distributed_info = text;
      if (name == "baseTimeNanoseconds") facts_.base_time = text;
      if (name == "host_name") facts_.host = text;
    } else {
      return false;
    }
    if ((name == "samples" || name == "systemTraceEvents") && has_content) facts_.unread.push_back(name);
    return true;
  }

  /// False if the file has ended. The array form may lack its closing bracket, or have a comma before it, so
  /// that a writer can just stop.
  bool read_events() {
    bool is_lost = false;  // then an object may be a part of the damaged event
    while (const auto first = next()) {
      if (first == ']' || first == ',') {
        ++at_;
        if (first == ']') return true;
        continue;
      }
      const size_t from = before_ + at_;
      const bool is_whole = attempt([&] { return read_event(); });
      if (is_whole && (!is_lost || !event_.phase.empty())) {
        is_lost = false;
        visit(scanner_.was_mended ? "events with text or numbers that JSON does not allow" : nullptr);
        continue;
      }
      const bool is_cut = is_cut_;
      if (!is_whole && !is_cut && (!is_lost || !event_.phase.empty())) take_damaged();
      at_ = from - before_;
      is_lost = true;
      const Resumed found = resume(true);
      if (found == Resumed::member) return true;
      if (found == Resumed::event) continue;
      if (is_cut || !is_closed_) stop_at_end();
      return false;
    }
    if (!is_array_form_) stop_at_end();
    return false;
  }

  void take_damaged() {
    const bool is_usable = is_in_arguments_ && !event_.time.empty() && !event_.pid.empty() &&
                           !event_.tid.empty() && !event_.name.empty() &&
                           (event_.phase != "X" || !event_.duration.empty());
    if (is_usable) return visit("events with arguments that are no valid JSON");
    note_damage(scanner_.at - text_.data());
    skipped_.add("events that are no valid JSON", "event", ++number_);
  }

  void visit(const char* mending) {
    event_.number = ++number_;
    event_.arguments = arguments_;
    event_.is_mended = mending != nullptr;
    ++facts_.events;
    if (mending != nullptr) mended_.add(mending, "event", number_);
    visit_(event_);
  }

  std::string_view* field_named(std::string_view name) {
    if (name.size() == 2)
      return name == "ph"   ? &event_.phase
             : name == "ts" ? &event_.time
             : name == "id" ? &event_.id
             : name == "bp" ? &event_.binding_point
                            : nullptr;
    if (name.size() == 3)
      return name == "pid"   ? &event_.pid
             : name == "tid" ? &event_.tid
             : name == "cat" ? &event_.category
             : name == "dur" ? &event_.duration
                             : nullptr;
    return name == "name"       ? &event_.name
           : name == "bind_id"  ? &event_.bind_id
           : name == "flow_in"  ? &event_.flow_in
           : name == "flow_out" ? &event_.flow_out
                                : nullptr;
  }

  bool read_event() {
    constexpr size_t depth = 3, most_arguments = 1024;
    event_ = {};
    arguments_.clear();
    is_in_arguments_ = false;
    std::string_view text;
    if (scanner_.peek() != '{') return scanner_.value(text, depth) && !scanner_.was_mended;
    const auto read_argument = [&](std::string_view name) {
      const bool is_nested = scanner_.peek() == '[' || scanner_.peek() == '{';
      if (!scanner_.value(text, depth) || (scanner_.peek() != ',' && scanner_.peek() != '}')) return false;
      if (arguments_.size() < most_arguments) arguments_.push_back({name, text, is_nested});
      return true;
    };
    return scanner_.object([&](std::string_view name) {
      if (std::string_view* field = field_named(name)) return scanner_.value(*field, depth);
      if (scanner_.peek() != '{' || (name != "args" && name != "id2")) return scanner_.value(text, depth);
      is_in_arguments_ |= name == "args";
      if (name == "args") return scanner_.object(read_argument);
      return scanner_.object([&](std::string_view scope) {
        event_.id_is_local = scope == "local";
        return scanner_.value(event_.id, depth);
      });
    });
  }

  const Path& path_;
  TextInput input_;
  const std::function<void(const Event&)>& visit_;
  Tally &skipped_, &mended_;
  std::string text_ = std::string(Scanner::padding, '\0');
  size_t at_ = 0, size_ = 0;                   ///< in `text_`, without its padding
  size_t before_ = 0, line_ = 1, column_ = 1;  ///< where that begins in the file
  Scanner scanner_;
  bool is_array_form_ = false, is_closed_ = false, is_in_arguments_ = false;
  bool is_cut_ = false;  ///< the last attempt failed at the end of the file
  Event event_;
  std::vector<Argument> arguments_;
  uint64_t number_ = 0;
  std::string first_damage_;
  FileFacts facts_;
};

}  // namespace

FileFacts parse_events(const Path& path, const std::function<void(const Event&)>& visit, Tally& skipped,
                       Tally& mended) {
  return Parser(path, visit, skipped, mended).parse();
}

std::optional<Time> microseconds_in(std::string_view text) {
  // Nearly all have at most three decimals, and need no rounding.
  constexpr Time largest = 3'000'000'000'000'000 / 10;
  Time whole = 0;
  size_t at = 0;
  const auto has_digit = [&] { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
  for (; has_digit() && whole < largest; ++at) whole = 10 * whole + (text[at] - '0');
  if (at > 0 && at == text.size()) return whole * 1000;
  if (at > 0 && (text[at] == '.' || text[at] == ',')) {
    ++at;
    for (int place = 0; place < 3; ++place) whole = 10 * whole + (has_digit() ? text[at++] - '0' : 0);
    if (at == text.size()) return whole;
  }
  std::string plain(text);
  std::ranges::replace(plain, ',', '.');
  return time_in(plain, 1000);
}

}  // namespace rankscope::chrome
