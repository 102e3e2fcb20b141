#include "support/answer.hpp"

#include <deque>

#include "app/commands/commands.hpp"
#include "app/commands/option_files.hpp"
#include "report/render.hpp"

namespace rankscope::test {
namespace {

size_t position_of(const Table& table, const std::string& column) {
  const auto field = std::ranges::find(table.fields, column, &Field::name);
  if (field == table.fields.end()) throw Error("table '{}' has no column '{}'", table.name, column);
  return field - table.fields.begin();
}

double number_in(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell.value)) return static_cast<double>(*integer);
  if (const auto* flag = std::get_if<bool>(&cell.value)) return *flag ? 1 : 0;
  return std::get<double>(cell.value);
}

/// A streamed table refers to the trace.
void hold_rows(Table& table) {
  if (!table.stream) return;
  table.stream([&](const Row& row) {
    table.rows.push_back(row);
    return true;
  });
  table.stream = nullptr;
}

}  // namespace

Answer::Answer(const std::vector<const Trace*>& traces, const std::string& command, const Options& options) {
  const auto found = std::ranges::find(all_commands(), command, &Command::name);
  if (found == all_commands().end()) throw Error("there is no command '{}'", command);
  std::deque<Engine> engines;
  Request request;
  for (const auto& [name, value] : options) request.arguments.add(name, value);
  request.files = read_option_files(*found, request.arguments);
  for (const Trace* trace : traces) {
    const std::string name = request.runs.empty() ? "run" : fmt::format("run{}", request.runs.size() + 1);
    const Engine& engine = engines.emplace_back(*trace, request.arguments.text("iteration").value_or(""));
    request.runs.push_back({name + ".trace", engine, select(engine, *found, request.arguments)});
  }
  report_ = run_command(*found, request);
  for (Table& table : report_.tables) hold_rows(table);
}

std::vector<const Row*> Answer::rows(const std::string& table, const Where& where) const {
  const Table& source = report_.table(table);
  std::vector<const Row*> kept;
  kept.reserve(source.rows.size());
  for (const Row& row : source.rows) kept.push_back(&row);
  for (const auto& condition : where) {
    const size_t position = position_of(source, condition.first);
    std::erase_if(kept, [&](const Row* row) { return (*row)[position].value != condition.second.value; });
  }
  return kept;
}

std::vector<Cell> Answer::column(const std::string& table, const std::string& name,
                                 const Where& where) const {
  const size_t position = position_of(report_.table(table), name);
  std::vector<Cell> cells;
  for (const Row* row : rows(table, where)) cells.push_back((*row)[position]);
  return cells;
}

double Answer::sum(const std::string& table, const std::string& name, const Where& where) const {
  double total = 0;
  for (const Cell& cell : column(table, name, where)) total += number_in(cell);
  return total;
}

Cell Answer::cell(const std::string& table, const std::string& name, const Where& where) const {
  const auto cells = column(table, name, where);
  if (cells.size() != 1) throw Error("{} rows of '{}' match, not one:\n{}", cells.size(), table, rendered());
  return cells.front();
}

double Answer::number(const std::string& table, const std::string& name, const Where& where) const {
  return number_in(cell(table, name, where));
}

std::string Answer::text(const std::string& table, const std::string& name, const Where& where) const {
  return std::get<std::string>(cell(table, name, where).value);
}

std::vector<int> Answer::ranks(const std::string& table, const std::string& name, const Where& where) const {
  return std::get<std::vector<int>>(cell(table, name, where).value);
}

bool Answer::has_finding(const std::string& kind) const {
  return std::ranges::count(report_.findings, kind, &Finding::kind) > 0;
}

const Finding& Answer::finding(const std::string& kind) const {
  if (!has_finding(kind)) throw Error("there is no finding of kind '{}':\n{}", kind, rendered());
  return *std::ranges::find(report_.findings, kind, &Finding::kind);
}

std::string Answer::rendered() const {
  std::string text;
  render_text(report_, {}, [&](std::string_view piece) { text += piece; });
  return text;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace rankscope::test
