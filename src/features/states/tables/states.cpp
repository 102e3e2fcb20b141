#include "features/states/tables/states.hpp"

#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/states/tables/dates.hpp"
#include "features/states/tables/state_header.hpp"
#include "format/log.hpp"
#include "format/state_records.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/tally.hpp"
#include "trace/link/link.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope::state_table {
namespace {

/// The usual time, of a few digits on each side of the point, needs no long double, which is slow to read.
std::optional<Time> quick_time_in(std::string_view text, Time unit) {
  const size_t point = text.find('.');
  if (unit > 1'000'000'000 || point > 9 || text.size() - point > 10) return time_in(text, unit);
  const auto whole = number_in<uint32_t>(text.substr(0, point));
  const auto fraction = number_in<uint32_t>(text.substr(point + 1));
  if (!whole || !fraction) return time_in(text, unit);
  Time scale = 1;
  for (size_t digit = point + 1; digit < text.size(); ++digit) scale *= 10;
  return *whole * unit + (*fraction * unit + scale / 2) / scale;
}

std::string with_plain_spaces(std::string text) {
  for (size_t at = 0; (at = text.find("\u00a0", at)) != std::string::npos;) text.replace(at, 2, " ");
  return text;
}

class StateTable {
 public:
  StateTable(const Path& path, StateHeader header)
      : path_(path), input_(path), header_(std::move(header)), marks_(header_.separator) {
    while (input_.line_number() < header_.line && input_.next_line()) {
    }
    const auto unit = state_unit_named(header_.unit.empty() ? "s" : header_.unit);
    if (!unit)
      throw Error("{}: unknown unit of time '{}'; use s, ms, us, ns, min, h or days", input_.place(),
                  excerpt(header_.unit));
    unit_ = *unit;
    end_unit_ = state_unit_named(header_.end_unit).value_or(unit_);
    used_ = header_.entity;
    used_.insert(used_.end(), {header_.time, header_.state, header_.variable.value_or(header_.state)});
    least_width_ = std::ranges::max(used_) + 1;
    if (header_.end) used_.push_back(*header_.end);
  }

  Trace read() {
    while (next_row()) add_row();
    if (!input_.damage().empty()) cut_off(input_.place() + ": " + input_.damage());
    end_spans();
    skipped_.warn("rows were left out", trace_.warnings);
    if (raw_stream_.times.empty())
      throw Error("{}: holds no states{}", path_.string(),
                  trace_.warnings.empty() ? "" : "; " + trace_.warnings[0]);
    warn_of_columns();
    const auto [first, last] = std::ranges::minmax(raw_stream_.times);
    constexpr Time longest = Time{10} * 366 * 24 * 3600 * 1'000'000'000;
    if (last > first + longest)
      throw Error(
          "{}: its times span more than ten years, which is the limit; name their unit as in 'time (ns)'",
          path_.string());
    const Catalogue catalogue(trace_, 1);
    Rank& rank = trace_.ranks[0];
    rank.threads.emplace_back();
    rank.last_seen = last;
    rank.ending = trace_.complete ? Ending::finished : Ending::cut_off;
    rank.raw_streams.push_back(std::move(raw_stream_));
    link_ranks(trace_);
    return std::move(trace_);
  }

 private:
  /// A row of a table that has ends or durations.
  struct Span {
    std::pair<uint64_t, uint64_t> track;  ///< its entity and variable
    Time begin = 0;
    std::optional<Time> end;

    auto operator<=>(const Span&) const = default;
  };

  void cut_off(const std::string& place_and_cause) {
    trace_.complete = false;
    trace_.warnings.push_back(place_and_cause + "; the rest is lost");
  }

  void warn_of_columns() {
    std::vector<std::string> ignored;
    constexpr size_t most_named = 10;
    for (size_t column = 0; column < header_.titles.size() && ignored.size() < most_named; ++column)
      if (!header_.titles[column].empty() && std::ranges::count(used_, column) == 0)
        ignored.push_back("'" + excerpt(header_.titles[column]) + "'");
    if (ignored.empty()) return;
    trace_.warnings.push_back(
        fmt::format("{}:{}: ignored {}{}", path_.string(), header_.line, show_list(ignored),
                    header_.entity.empty() ? "; no column is called 'entity', so all rows are of one" : ""));
  }

  bool next_row() {
    const auto line = input_.next_line();
    if (!line || (!input_.line_ended() && !input_.damage().empty())) return false;
    if (csv::split_row(*line, header_.separator, cells_)) return true;
    const std::string start = input_.place();
    if (csv::continue_row(input_, *line, header_.separator, cells_)) return true;
    cut_off(start + ": a quoted cell does not end");
    return false;
  }

  void skip(const std::string& kind) { skipped_.add(kind, "line", input_.line_number()); }

  template <class Put>
  void append(size_t room, const Put& put) {
    Column<uint8_t>& bytes = raw_stream_.bytes;
    const size_t size = bytes.size();
    if (size + room > capacity_) bytes.reserve(capacity_ = 2 * (size + room));
    bytes.resize(size + room);
    bytes.resize(put(bytes.begin() + size) - bytes.begin());
  }

  uint64_t number_of(const std::string& name) {
    if (name.empty()) return 0;
    // Spreadsheets leave no-break spaces, which look the same.
    if (name.find("\u00a0") != std::string::npos) return number_of(with_plain_spaces(name));
    const auto [entry, is_new] = names_.try_emplace(name, names_.size() + 1);
    if (is_new)
      append(name.size() + format::max_state_record_size,
             [&](uint8_t* out) { return format::put_state_name(out, name); });
    return entry->second;
  }

  uint64_t entity_of_row() {
    if (header_.entity.size() == 1) return number_of(cells_[header_.entity[0]]);
    std::string name;
    for (const size_t column : header_.entity)
      if (!cells_[column].empty())
        name += fmt::format("{}{} {}", name.empty() ? "" : " ", lower_case(header_.titles[column]),
                            cells_[column]);
    return number_of(name);
  }

  std::optional<Time> time_of_cell(const std::string& cell, Time unit) {
    if (const auto date = time_of_date(cell)) return date;
    const auto number = marks_.plain(cell);
    if (!number)
      throw Error(
          "{}: the time '{}' can be read in two ways; write times with a decimal point and no grouping",
          input_.place(), excerpt(cell));
    return quick_time_in(*number, unit);
  }

  /// A time that is too large is most often one since 1970, in a smaller unit.
  std::string fault_of_time(const std::string& cell) const {
    if (header_.unit.empty())
      for (const char* unit : {"ms", "us", "ns"})
        if (time_in(cell, state_unit_named(unit).value_or(1)))
          return fmt::format("rows whose time is too large for seconds (name its unit, as in 'time ({})')",
                             unit);
    return "rows whose time is no plain number, or too large";
  }

  void add_row() {
    if (std::ranges::all_of(cells_, &std::string::empty) || cells_[0].starts_with('#')) return;
    if (cells_.size() < least_width_)
      return input_.line_ended() ? skip("rows with too few cells")
                                 : cut_off(input_.place() + ": the file ends within a row");
    while (cells_.size() > header_.titles.size() && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > header_.titles.size()) return skip("rows with more cells than the header");
    const auto time = time_of_cell(cells_[header_.time], unit_);
    if (!time) return skip(fault_of_time(cells_[header_.time]));
    std::optional<Time> end;
    if (header_.end && *header_.end < cells_.size() && !cells_[*header_.end].empty()) {
      end = time_of_cell(cells_[*header_.end], end_unit_);
      if (end && header_.end_is_duration) *end += *time;
      if (!end || *end < *time) return skip("rows whose end is no time, or before their start");
    }
    const uint64_t entity = entity_of_row();
    if (entity == 0 && !header_.entity.empty()) return skip("rows without an entity");
    const bool has_variable = header_.variable && !cells_[*header_.variable].empty();
    const uint64_t variable = has_variable ? number_of(cells_[*header_.variable]) : usual_variable_;
    set_state(*time, entity, variable, number_of(cells_[header_.state]));
    if (header_.end) spans_.push_back({{entity, variable}, *time, end});
  }

  /// A gap follows each span that its track's next one does not touch.
  void end_spans() {
    std::ranges::sort(spans_);
    int64_t overlaps = 0;
    for (size_t at = 0; at < spans_.size(); ++at) {
      const auto& [track, begin, end] = spans_[at];
      if (!end) continue;
      const bool is_last = at + 1 == spans_.size() || spans_[at + 1].track != track;
      // A start and a duration that were rounded apart miss the next start by a little.
      const Time slack = header_.end_is_duration ? (*end - begin) / 1000 : 0;
      if (is_last || *end + slack < spans_[at + 1].begin)
        set_state(*end, track.first, track.second, 0);
      else if (*end - slack > spans_[at + 1].begin)
        ++overlaps;
    }
    if (overlaps > 0)
      trace_.warnings.push_back(fmt::format("{}: cut {} short, where the entity's next begins",
                                            path_.string(), show_count(overlaps, "overlapping interval")));
  }

  void set_state(Time time, uint64_t entity, uint64_t variable, uint64_t state) {
    append(format::max_state_record_size, [&](uint8_t* out) {
      return format::put_state_record(out, format::StateRecord::set, {0, entity, variable, state});
    });
    raw_stream_.times.push_back(time);
  }

  Path path_;
  TextInput input_;
  StateHeader header_;
  csv::DecimalMarks marks_;
  Time unit_ = 1, end_unit_ = 1;
  std::vector<Span> spans_;
  std::vector<size_t> used_;  ///< columns
  size_t least_width_ = 0;
  std::vector<std::string> cells_;
  Tally skipped_;
  Trace trace_{.format = "states"};
  RawStream raw_stream_{.content = static_cast<uint16_t>(format::Content::states)};
  size_t capacity_ = 0;  ///< of the raw stream's bytes
  std::unordered_map<std::string, uint64_t> names_;
  uint64_t usual_variable_ = number_of(std::string(format::usual_variable));
};

std::vector<Path> recognise_states(const Path& path) {
  return find_state_header(path) ? std::vector{path} : std::vector<Path>();
}

Trace read_states(const Path& path) {
  auto header = find_state_header(path);
  if (!header) throw Error("{}: a table of states needs the columns time, entity and state", path.string());
  return StateTable(path, std::move(*header)).read();
}

}  // namespace
}  // namespace rankscope::state_table

namespace rankscope {

InputFormat state_table_input() {
  return {"CSV of states", state_table::recognise_states, state_table::read_states};
}

}  // namespace rankscope
