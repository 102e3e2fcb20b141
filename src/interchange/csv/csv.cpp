#include "interchange/csv/csv.hpp"

#include <variant>

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/csv/ties.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/table.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::csv {
namespace {

/// A process or a thread. Numbers come first, by value.
using Label = std::variant<int64_t, std::string>;

Label label_in(const std::vector<std::string>& cells, std::optional<size_t> column) {
  if (!column) return 0;
  std::string_view text = cells[*column];
  // A spreadsheet may write 3 as 3.0.
  if (const size_t mark = text.find_first_of(".,");
      mark != std::string::npos && text.find_first_not_of('0', mark + 1) == std::string::npos)
    text = text.substr(0, mark);
  const auto number = number_in<int64_t>(text);
  return number && *number >= 0 ? Label(*number) : Label(valid_utf8(cells[*column]));
}

std::string text_of(const Label& label) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, label);
}

/// Title rows may come first.
std::optional<Header> find_header(TextInput& input) {
  constexpr uint64_t most_title_rows = 100;
  std::optional<Header> partial;
  while (input.line_number() <= most_title_rows) {
    const auto line = input.next_line();
    if (!line) break;
    auto header = header_in(*line);
    if (header && header->is_whole()) return header;
    if (!partial) partial = std::move(header);
  }
  return partial;
}

std::string show_columns(const std::vector<std::string>& titles) {
  constexpr size_t most_named = 10;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(most_named, titles.size()); ++i)
    names.push_back("'" + excerpt(titles[i]) + "'");
  if (titles.size() > most_named) names.push_back(fmt::format("{} more", titles.size() - most_named));
  return (titles.size() == 1 ? "the column " : "the columns ") + show_list(names);
}

class Reader {
 public:
  explicit Reader(const Path& path) : input_(path), draft_(path, "csv") {
    header_ = find_header(input_).value_or(Header());
    if (!header_.is_whole())
      throw Error("{}: a table of events needs the columns Timestamp, Event Type and Name, and this lacks {}",
                  path.string(), show_list(header_.missing()));
    header_place_ = input_.place();
    const auto unit = unit_named(header_.unit.empty() ? "s" : header_.unit);
    if (!unit)
      throw Error("{}: unknown unit of time '{}'; use s, ms, us or ns", input_.place(),
                  excerpt(header_.unit));
    unit_ = *unit;
    marks_ = DecimalMarks(header_.separator);
  }

  Trace read() {
    while (next_row()) add_row();
    if (!input_.damage().empty()) draft_.cut_off(input_.place() + ": " + input_.damage());
    if (processes_.empty() && !first_bad_time_.empty()) throw Error("{}", first_bad_time_);
    build_ranks();
    warn_of_header();
    return draft_.finish();
  }

 private:
  void warn_of_header() {
    std::vector<std::string>& warnings = draft_.trace.warnings;
    if (header_.unit.empty())
      warnings.push_back(header_place_ +
                         ": times are taken as seconds; name another unit as in 'Timestamp (ns)'");
    if (header_.ignored.empty()) return;
    warnings.push_back(fmt::format(
        "{}: ignored {}{}", header_place_, show_columns(header_.ignored),
        header_.process ? ""
                        : "; no rank column was found, so all rows are rank 0; call it Process or Rank"));
  }

  /// A whole last row may lack its line end too, so only a missing cell shows a cut.
  bool is_cut_row() const {
    if (input_.line_ended()) return false;
    const size_t last = std::max({header_.time, header_.type, header_.name, header_.process}).value_or(0);
    return cells_.size() <= std::max(last, header_.thread.value_or(0)) ||
           (cells_.size() == last + 1 && cells_.back().empty());
  }

  bool next_row() {
    const auto line = input_.next_line();
    if (!line || (!input_.line_ended() && !input_.damage().empty())) return false;
    if (split_row(*line, header_.separator, cells_)) return true;
    const std::string start = input_.place();
    if (continue_row(input_, *line, header_.separator, cells_)) return true;
    draft_.cut_off(start + ": a quoted cell does not end");
    return false;
  }

  void skip(const std::string& kind) { draft_.skipped.add(kind, "line", input_.line_number()); }

  /// C++ names hold commas, which not every writer quotes.
  void rejoin_name(size_t column) {
    const auto unbalanced = [](const std::string& name) {
      return std::ranges::count(name, '(') + std::ranges::count(name, '<') >
             std::ranges::count(name, ')') + std::ranges::count(name, '>');
    };
    if (header_.separator != ',' || cells_.size() <= header_.width || !unbalanced(cells_[column])) return;
    const auto first = cells_.begin() + static_cast<ptrdiff_t>(column) + 1;
    const auto end = first + static_cast<ptrdiff_t>(cells_.size() - header_.width);
    for (auto part = first; part != end; ++part) cells_[column].append(", ").append(*part);
    cells_.erase(first, end);
  }

  std::optional<Time> time_of(const std::string& cell) {
    const auto number = marks_.plain(cell);
    if (!number)
      throw Error(
          "{}: the time '{}' can be read in two ways; write times with a decimal point and no grouping",
          input_.place(), excerpt(cell));
    const auto time = time_in(*number, unit_);
    if (!time && first_bad_time_.empty())
      first_bad_time_ = fmt::format(
          "{}: the time '{}' is no number, or too large; write times as plain numbers, such as the seconds "
          "since the start",
          input_.place(), excerpt(cell));
    return time;
  }

  void add_row() {
    if (std::ranges::all_of(cells_, &std::string::empty) || cells_[0].starts_with('#')) return;
    if (is_cut_row()) return draft_.cut_off(input_.place() + ": the file ends within a row");
    const size_t name_column = header_.name.value_or(0);
    rejoin_name(name_column);
    while (cells_.size() > header_.width && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > header_.width) return skip("rows with more cells than the header");
    cells_.resize(header_.width);
    const std::string& type_cell = cells_[header_.type.value_or(0)];
    const std::string type = lower_case(type_cell);
    const bool enters = type == "enter" || type == "entry" || type == "begin";
    const bool leaves = type == "leave" || type == "exit" || type == "end";
    if (!enters && !leaves && type != "instant")
      return skip(fmt::format("rows of the event type '{}'", excerpt(type_cell)));
    const auto time = time_of(cells_[header_.time.value_or(0)]);
    if (!time) return skip("rows whose time is no number, or too large");
    if (cells_[name_column].empty()) return skip("rows without a name");
    if (header_.process && cells_[*header_.process].empty()) return skip("rows without a process");

    Track*& track = processes_[label_in(cells_, header_.process)][label_in(cells_, header_.thread)];
    if (track == nullptr) track = &draft_.add_track();
    const SiteId site = draft_.site(cells_[name_column]);
    if (!leaves) track->marks.push_back({*time, site, site});
    if (!enters) track->marks.push_back({*time, SiteId(), site});
  }

  /// Numbers that do not start at 0 are more likely process ids than ranks.
  bool labels_are_ranks() const {
    if (processes_.empty()) return true;
    const auto* highest = std::get_if<int64_t>(&processes_.rbegin()->first);
    return highest != nullptr && Draft::can_keep_ranks(*highest, processes_.size()) &&
           (header_.names_ranks || processes_.begin()->first == Label(0));
  }

  void build_ranks() {
    const bool keep = labels_are_ranks();
    std::vector<Track*> tracks;
    int rank = -1;
    for (const auto& [process, threads] : processes_) {
      rank = keep ? static_cast<int>(std::get<int64_t>(process)) : rank + 1;
      for (const auto& [thread, track] : threads) {
        track->rank = rank;
        track->name = "thread " + text_of(thread);
        order_marks({track->marks.begin(), track->marks.end()});
        tracks.push_back(track);
      }
    }
    draft_.build_calls(tracks, rank + 1);
    if (keep) return;
    for (size_t number = 0; const auto& [process, threads] : processes_) {
      if (const auto* pid = std::get_if<int64_t>(&process)) draft_.trace.ranks[number].pid = *pid;
      ++number;
    }
    draft_.trace.warnings.push_back(fmt::format("processes are numbered in order, so rank 0 is process '{}'",
                                                excerpt(text_of(processes_.begin()->first))));
  }

  TextInput input_;
  Draft draft_;
  Header header_;
  std::string header_place_;
  std::string first_bad_time_;  ///< the error to give if no row can be read
  Time unit_ = 1;
  DecimalMarks marks_{','};
  std::vector<std::string> cells_;
  std::map<Label, std::map<Label, Track*>> processes_;
};

std::vector<Path> recognise(const Path& path) {
  std::string head = head_of(path);
  std::ranges::replace(head, '\r', '\n');
  const auto lines = split(head, '\n');
  const bool has_header = std::ranges::any_of(lines, [](auto line) { return header_in(line).has_value(); });
  return has_header ? std::vector{path} : std::vector<Path>();
}

}  // namespace
}  // namespace rankscope::csv

namespace rankscope {

InputFormat csv_input() {
  return {"CSV", csv::recognise, [](const Path& path) { return csv::Reader(path).read(); }};
}

}  // namespace rankscope
