#include "interchange/nsight/database.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace rankscope::nsight {

std::optional<int64_t> Record::number(int column) const {
  if (sqlite3_column_type(statement_, column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_int64(statement_, column);
}

std::string_view Record::text(int column) const {
  const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return letters != nullptr ? letters : "";
}

Database::Database(const Path& path) : path_(path) {
  std::string uri = "file:";
  for (const unsigned char letter : absolute(path).string())
    uri += letter == '/' ? "/" : fmt::format("%{:02x}", letter);
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2((uri + "?immutable=1").c_str(), &opened,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK) throw Error("{}: {}", path.string(), sqlite3_errstr(status));
}

void Database::query(const std::string& sql, const std::function<void(const Record&)>& use) const {
  sqlite3_stmt* prepared = nullptr;
  int status = sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  if (status == SQLITE_OK)
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) use(Record(prepared));
  if (status != SQLITE_DONE)
    throw Error("{}: {}; export it again with 'nsys export --type sqlite'", path_.string(),
                sqlite3_errmsg(handle_.get()));
}

std::vector<std::string> Database::columns_of(const std::string& table) const {
  std::vector<std::string> names;
  // A view could compute for ever.
  query(fmt::format("SELECT c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' "
                    "AND t.name = '{}'",
                    table),
        [&](const Record& row) { names.emplace_back(row.text(0)); });
  return names;
}

void Database::for_each(const std::string& table, std::initializer_list<std::string_view> columns,
                        const std::function<void(const Record&)>& use, std::string_view condition) const {
  const std::vector<std::string> present = columns_of(table);
  if (present.empty()) return;
  std::string list;
  for (const std::string_view column : columns)
    list += fmt::format(R"({}{})", list.empty() ? "" : ", ",
                        std::ranges::count(present, column) > 0 ? fmt::format(R"("{}")", column) : "NULL");
  query(fmt::format("SELECT {} FROM {} WHERE {}", list, table, condition), use);
}

}  // namespace rankscope::nsight
