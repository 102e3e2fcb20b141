#include "interchange/chrome/parser.hpp"

#include <istream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "interchange/table/tally.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::chrome {
namespace {

class Buffer : public std::streambuf {
 public:
  explicit Buffer(const Path& path) : path_(path), input_(path) {}

  void token_ended() { since_token_ = 0; }
  bool is_exhausted() const { return exhausted_; }
  const std::string& damage() const { return input_.damage(); }
  std::string place() const {
    return fmt::format("{}: byte {}", path_.string(), before_ + (gptr() - eback()));
  }

 protected:
  int_type underflow() override {
    // The parser holds a whole token, so its length needs a limit.
    if (since_token_ > TextInput::longest_line)
      throw Error("{}: a JSON value is longer than {} MiB, which is the limit", place(),
                  TextInput::longest_line >> 20);
    before_ += block_.size();
    block_ = input_.next_block();
    since_token_ += block_.size();
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    exhausted_ = block_.empty();
    return exhausted_ ? traits_type::eof() : traits_type::to_int_type(block_[0]);
  }

 private:
  Path path_;
  TextInput input_;
  std::string block_;
  size_t before_ = 0, since_token_ = 0;
  bool exhausted_ = false;
};

class Handler : public nlohmann::json::json_sax_t {
 public:
  Handler(Buffer& buffer, const std::function<void(const Event&)>& visit) : buffer_(buffer), visit_(visit) {}

  bool null() override { return scalar(""); }
  bool boolean(bool value) override { return scalar(value ? "true" : ""); }
  bool number_integer(int64_t value) override { return scalar(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return scalar(std::to_string(value)); }
  bool number_float(double /*rounded*/, const std::string& text) override {
    // Some tools write every number with a point, ids and sizes too.
    return scalar(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
  }
  bool string(std::string& text) override { return scalar(text); }
  bool binary(binary_t& /*bytes*/) override { return true; }

  bool key(std::string& name) override {
    buffer_.token_ended();
    keys_.back() = name;
    return true;
  }

  bool start_array(size_t /*size*/) override {
    const bool holds_events = keys_.empty() || (keys_.size() == 1 && keys_[0] == "traceEvents");
    open();
    if (holds_events) list_depth_ = keys_.size();
    is_array_form_ |= keys_.size() == 1;
    return true;
  }

  bool end_array() override {
    if (keys_.size() == list_depth_) list_depth_ = 0;
    keys_.pop_back();
    return true;
  }

  bool start_object(size_t /*size*/) override {
    open();
    if (event_depth() == 1) event_ = {.number = facts.events + 1};
    return true;
  }

  bool end_object() override {
    if (event_depth() == 1) {
      ++facts.events;
      visit_(event_);
    }
    keys_.pop_back();
    return true;
  }

  bool parse_error(size_t /*byte*/, const std::string& token,
                   const nlohmann::json::exception& error) override {
    // The array form may lack its closing bracket, or have a comma before it, so that a writer can just stop.
    if (is_array_form_ && keys_.size() == 1 && (buffer_.is_exhausted() || token.ends_with(']'))) return false;
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    cause.remove_prefix(cause.find(' ') + 1);
    facts.problem = buffer_.is_exhausted() ? "the file ends within the JSON" : excerpt(cause, 160);
    return false;
  }

  FileFacts facts;

 private:
  /// 1 within an event's own braces; 0 outside events.
  size_t event_depth() const { return list_depth_ == 0 ? 0 : keys_.size() - list_depth_; }

  void open() {
    buffer_.token_ended();
    if (keys_.size() == deepest_json)
      throw Error("{}: the JSON nests more than {} deep, which is the limit", buffer_.place(), deepest_json);
    keys_.emplace_back();
  }

  bool scalar(const std::string& value) {
    constexpr size_t most_arguments = 1024;
    buffer_.token_ended();
    if (keys_.empty()) return true;
    if (list_depth_ == 0) {
      add_fact(value);
    } else if (event_depth() == 0) {
      visit_({.number = ++facts.events});
    } else if (event_depth() == 1) {
      set_field(value);
    } else if (event_depth() == 2 && keys_[list_depth_] == "args") {
      if (event_.arguments.size() < most_arguments) event_.arguments.push_back({keys_.back(), value});
    } else if (event_depth() == 2 && keys_[list_depth_] == "id2") {
      event_.id = value;
      event_.id_is_local = keys_.back() == "local";
    }
    return true;
  }

  void set_field(const std::string& value) {
    static constexpr std::array<std::pair<std::string_view, std::string Event::*>, 12> fields = {
        {{"ph", &Event::phase},
         {"name", &Event::name},
         {"cat", &Event::category},
         {"pid", &Event::pid},
         {"tid", &Event::tid},
         {"ts", &Event::time},
         {"dur", &Event::duration},
         {"id", &Event::id},
         {"bp", &Event::binding_point},
         {"bind_id", &Event::bind_id},
         {"flow_in", &Event::flow_in},
         {"flow_out", &Event::flow_out}}};
    for (const auto& [name, field] : fields)
      if (name == keys_.back()) event_.*field = value;
  }

  void add_fact(const std::string& value) {
    const std::string& member = keys_[0];
    facts.is_pytorch |=
        member == "distributedInfo" || member == "deviceProperties" || member == "schemaVersion";
    if (member == "baseTimeNanoseconds") facts.base_time = value;
    if (member == "host_name") facts.host = value;
    if (member == "distributedInfo" && keys_.size() == 2 && keys_[1] == "rank") facts.rank = value;
    if (member == "distributedInfo" && keys_.size() == 2 && keys_[1] == "world_size")
      facts.world_size = value;
    if ((member == "samples" || member == "systemTraceEvents") && !value.empty() &&
        std::ranges::count(facts.unread, member) == 0)
      facts.unread.push_back(member);
  }

  Buffer& buffer_;
  const std::function<void(const Event&)>& visit_;
  std::vector<std::string> keys_;  ///< the present member of each open object; empty for an array
  size_t list_depth_ = 0;          ///< of the open list of events
  bool is_array_form_ = false;
  Event event_;
};

}  // namespace

std::string_view Event::argument(std::string_view wanted) const {
  const auto found = std::ranges::find(arguments, wanted, &Argument::name);
  return found == arguments.end() ? std::string_view() : found->value;
}

FileFacts parse_events(const Path& path, const std::function<void(const Event&)>& visit) {
  Buffer buffer(path);
  std::istream stream(&buffer);
  Handler handler(buffer, visit);
  nlohmann::json::sax_parse(stream, &handler);
  FileFacts& facts = handler.facts;
  if (!buffer.damage().empty()) facts.problem = buffer.damage();
  if (!facts.problem.empty()) facts.problem = fmt::format("{}: {}", buffer.place(), facts.problem);
  return std::move(facts);
}

}  // namespace rankscope::chrome
