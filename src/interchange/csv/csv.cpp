#include "interchange/csv/csv.hpp"

#include <variant>

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/csv/ties.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/reader.hpp"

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

const table::Layout& event_layout() {
  static const table::Layout layout{"events",
                                    {{"time", "timestamp|time|ts", true, true},
                                     {"type", "eventtype|event type", true},
                                     {"name", "name|function region", true},
                                     {"rank", "rank mpirank|process processid|pid"},
                                     {"thread", "thread threadid|tid"}}};
  return layout;
}

class EventTable {
 public:
  explicit EventTable(table::Reader& reader) : reader_(reader), draft_(reader.path, "csv") {
    if (rank_) return;
    const std::vector<size_t> others = reader.other_columns();
    const std::vector<table::Facts> facts = reader.survey(others);
    std::vector<size_t> candidates;
    for (size_t index = 0; index < others.size(); ++index)
      if (facts[index].varies && !facts[index].numbers_the_rows()) candidates.push_back(others[index]);
    reader.refuse_guess("rank", candidates);
  }

  Trace read() {
    while (reader_.next()) add_row();
    if (!reader_.damage().empty()) draft_.cut_off(reader_.damage());
    if (processes_.empty() && !first_bad_time_.empty()) throw Error("{}", first_bad_time_);
    build_ranks();
    draft_.trace.properties.emplace_back(table::columns_property, reader_.description());
    return draft_.finish();
  }

 private:
  /// A whole last row may lack its line end too, so only a missing cell shows a cut.
  bool is_cut_row() const {
    if (reader_.input().line_ended()) return false;
    const size_t last = std::max({time_, type_, name_, rank_.value_or(0)});
    return cells_.size() <= std::max(last, thread_.value_or(0)) ||
           (cells_.size() == last + 1 && cells_.back().empty());
  }

  void skip(const std::string& kind) { draft_.skipped.add(kind, "line", reader_.input().line_number()); }

  /// C++ names hold commas, which not every writer quotes.
  void rejoin_name(size_t column) {
    const auto unbalanced = [](const std::string& name) {
      return std::ranges::count(name, '(') + std::ranges::count(name, '<') >
             std::ranges::count(name, ')') + std::ranges::count(name, '>');
    };
    if (reader_.header.dialect.separator != ',' || cells_.size() <= width_ || !unbalanced(cells_[column]))
      return;
    const auto first = cells_.begin() + static_cast<ptrdiff_t>(column) + 1;
    const auto end = first + static_cast<ptrdiff_t>(cells_.size() - width_);
    for (auto part = first; part != end; ++part) cells_[column].append(", ").append(*part);
    cells_.erase(first, end);
  }

  std::optional<Time> time_of_row() {
    const auto time = reader_.moment(time_);
    if (!time && first_bad_time_.empty())
      first_bad_time_ = fmt::format("{}: the time '{}' is no number, clock time or date, or is too large",
                                    reader_.input().place(), excerpt(cells_[time_]));
    return time;
  }

  void add_row() {
    if (is_cut_row()) return draft_.cut_off(reader_.input().place() + ": the file ends within a row");
    rejoin_name(name_);
    if (cells_.size() > width_) return skip("rows with more cells than the header");
    cells_.resize(width_);
    const std::string& type_cell = cells_[type_];
    const std::string type = lower_case(type_cell);
    const bool enters = type == "enter" || type == "entry" || type == "begin";
    const bool leaves = type == "leave" || type == "exit" || type == "end";
    if (!enters && !leaves && type != "instant")
      return skip(fmt::format("rows of the event type '{}'", excerpt(type_cell)));
    const auto time = time_of_row();
    if (!time) return skip("rows whose time is no number, or too large");
    if (cells_[name_].empty()) return skip("rows without a name");
    if (rank_ && cells_[*rank_].empty()) return skip("rows without a process");

    Track*& track = processes_[label_in(cells_, rank_)][label_in(cells_, thread_)];
    if (track == nullptr) track = &draft_.add_track();
    const SiteId site = draft_.site(cells_[name_]);
    if (!leaves) track->marks.push_back({*time, site, site});
    if (!enters) track->marks.push_back({*time, SiteId(), site});
  }

  /// Numbers that do not start at 0 are more likely process ids than ranks.
  bool labels_are_ranks() const {
    if (processes_.empty()) return true;
    const bool names_ranks =
        rank_ && table::letters_of(reader_.header.titles[*rank_].label).ends_with("rank");
    const auto* highest = std::get_if<int64_t>(&processes_.rbegin()->first);
    return highest != nullptr && Draft::can_keep_ranks(*highest, processes_.size()) &&
           (names_ranks || processes_.begin()->first == Label(0));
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

  table::Reader& reader_;
  Draft draft_;
  table::Cells& cells_ = reader_.cells();
  size_t width_ = reader_.header.titles.size();
  size_t time_ = reader_.header.all("time")[0];
  size_t type_ = reader_.header.all("type")[0];
  size_t name_ = reader_.header.all("name")[0];
  std::optional<size_t> rank_ = reader_.column("rank"), thread_ = reader_.column("thread");
  std::string first_bad_time_;  ///< the error to give if no row can be read
  std::map<Label, std::map<Label, Track*>> processes_;
};

}  // namespace
}  // namespace rankscope::csv

namespace rankscope {

InputFormat csv_input() {
  return {.name = "CSV of events", .layout = &csv::event_layout(), .read_table = [](table::Reader& reader) {
            return csv::EventTable(reader).read();
          }};
}

}  // namespace rankscope
