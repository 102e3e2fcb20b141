#include "interchange/paraver/header.hpp"

#include "base/error.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::paraver {
namespace {

class Scanner {
 public:
  Scanner(std::string_view line, std::string_view place) : line_(line), place_(place) {}

  bool take(std::string_view word) {
    if (!line_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) fail(fmt::format("'{}'", word));
  }

  void skip_past(char end) {
    at_ = std::min(line_.find(end, at_), line_.size());
    expect({&end, 1});
  }

  int64_t number(std::string_view what, int64_t highest) {
    const size_t end = std::min(line_.find_first_not_of("0123456789", at_), line_.size());
    const auto value = number_in<int64_t>(line_.substr(at_, end - at_));
    if (!value || *value > highest) fail(fmt::format("{}, up to {}", what, highest));
    at_ = end;
    return *value;
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw Error("{}:{}: in the Paraver header, expected {}", place_, at_ + 1, expected);
  }

  std::string_view line_, place_;
  size_t at_ = 0;
};

void read_application(Scanner& scanner, Header& header) {
  const auto room = static_cast<int64_t>(Draft::most_ranks - header.tasks.size());
  const int64_t count = scanner.number("the number of tasks", room);
  scanner.expect("(");
  for (int64_t index = 0; index < count; ++index) {
    if (index > 0) scanner.expect(",");
    Task task{.application = header.application_count()};
    task.threads = scanner.number("a number of threads", INT32_MAX);
    scanner.expect(":");
    task.node = std::max<int64_t>(1, scanner.number("a node", INT32_MAX)) - 1;
    if (!header.tasks.empty())
      task.threads_before = header.tasks.back().threads_before + header.tasks.back().threads;
    header.tasks.push_back(task);
  }
  scanner.expect(")");
  header.first_tasks.push_back(header.tasks.size());
}

}  // namespace

Header parse_header(std::string_view line, std::string_view place) {
  Scanner scanner(line, place);
  Header header{.first_tasks = {0}};
  scanner.expect("#Paraver");
  scanner.skip_past(')');
  scanner.expect(":");
  const int64_t length = scanner.number("the trace's length", INT64_MAX);
  if (scanner.take("_ns"))
    header.unit = 1;
  else if (scanner.take("_ms"))
    header.unit = 1'000'000;
  else
    scanner.take("_us");
  header.duration = std::min(length, INT64_MAX / header.unit) * header.unit;
  scanner.expect(":");
  scanner.number("the number of nodes", INT32_MAX);
  if (scanner.take("(")) scanner.skip_past(')');
  scanner.expect(":");
  const int64_t applications = scanner.number("the number of applications", Draft::most_ranks);
  scanner.expect(":");
  for (int64_t index = 0; index < applications; ++index) {
    read_application(scanner, header);
    if (index + 1 == applications) break;
    // An application may end with its number of communicators, and some tools put a comma before the next.
    Scanner ahead = scanner;
    if (ahead.take(",")) {
      ahead.number("a number", INT64_MAX);
      if (!ahead.take("(")) scanner = ahead;
    }
    if (!scanner.take(",")) scanner.expect(":");
  }
  return header;
}

}  // namespace rankscope::paraver
