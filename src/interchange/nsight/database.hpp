// An SQLite file that is only read, and beside which nothing is made.
#pragma once

#include <sqlite3.h>

#include <functional>
#include <memory>
#include <optional>

#include "base/files.hpp"

namespace rankscope::nsight {

class Record {
 public:
  explicit Record(sqlite3_stmt* statement) : statement_(statement) {}

  std::optional<int64_t> number(int column) const;
  int64_t operator[](int column) const { return number(column).value_or(0); }
  std::string_view text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

class Database {
 public:
  explicit Database(const Path& path);

  bool has(const std::string& table) const { return !columns_of(table).empty(); }

  /// Versions differ in their tables and columns, so a table that is absent has no rows, and a column is
  /// null.
  void for_each(const std::string& table, std::initializer_list<std::string_view> columns,
                const std::function<void(const Record&)>& use, std::string_view condition = "1") const;

 private:
  std::vector<std::string> columns_of(const std::string& table) const;
  void query(const std::string& sql, const std::function<void(const Record&)>& use) const;

  Path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

}  // namespace rankscope::nsight
