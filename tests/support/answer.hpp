// Runs a command on a trace, and gives its cells by table and column name.
//
//   const Answer waits(trace.build(), "waits", {{"ranks", "0-3"}});
//   EXPECT_DOUBLE_EQ(waits.number("waits", "seconds", {{"kind", "late_sender"}, {"rank", 0}}), 0.04);
#pragma once

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "features/common/command.hpp"

namespace rankscope::test {

using Options = std::vector<std::pair<std::string, std::string>>;
/// Picks the rows that have these values in these columns.
using Where = std::vector<std::pair<std::string, Cell>>;

/// Every accessor throws if its table, column or finding is missing. The trace need not outlive it.
class Answer {
 public:
  Answer(const Trace& trace, const std::string& command, const Options& options = {})
      : Answer(std::vector{&trace}, command, options) {}
  Answer(const std::vector<const Trace*>& traces, const std::string& command, const Options& options = {});

  const Report& report() const { return report_; }
  size_t count(const std::string& table, const Where& where = {}) const { return rows(table, where).size(); }
  std::vector<Cell> column(const std::string& table, const std::string& name, const Where& where = {}) const;
  double sum(const std::string& table, const std::string& name, const Where& where = {}) const;

  // These want exactly one row.
  Cell cell(const std::string& table, const std::string& name, const Where& where = {}) const;
  double number(const std::string& table, const std::string& name, const Where& where = {}) const;
  std::string text(const std::string& table, const std::string& name, const Where& where = {}) const;
  std::vector<int> ranks(const std::string& table, const std::string& name, const Where& where = {}) const;

  bool has_finding(const std::string& kind) const;
  /// The first of that kind.
  const Finding& finding(const std::string& kind) const;

  /// As a terminal would show it.
  std::string rendered() const;

 private:
  std::vector<const Row*> rows(const std::string& table, const Where& where) const;

  Report report_;
};

/// The text of the Error that `action` throws; "" if it throws none.
std::string error_of(const std::function<void()>& action);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

}  // namespace rankscope::test
