#include "features/states/tables/states.hpp"

#include <unordered_map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/log.hpp"
#include "format/state_records.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/reader.hpp"
#include "interchange/table/tally.hpp"
#include "trace/link/link.hpp"
#include "trace/model/catalogue.hpp"

namespace rankscope::state_table {
namespace {

/// Every row must be a number, anything but an event's type, and a word.
table::Cells implied_state_titles(std::span<const table::Cells> rows) {
  size_t states = 0;
  for (const table::Cells& cells : rows) {
    if (cells.size() != 3 || !table::numeral_in(cells[0]) || table::numeral_in(cells[2]) ||
        table::is_among(cells[1], "enter leave entry exit begin end instant"))
      return {};
    states += cells[2].empty() ? 0 : 1;
  }
  return states >= 2 ? table::Cells{"time", "entity", "state"} : table::Cells();
}

/// A column called `value` holds states only beside one of variables.
bool names_its_states(const table::Header& header, const table::Cells& /*row*/) {
  return !header.all("variable").empty() ||
         !table::is_among(header.titles[header.all("state")[0]].text, "value");
}

const table::Layout& state_layout() {
  static const table::Layout layout{
      "states",
      {{"time", "timestamp|time|ts|starttime|start|begin|datetime|t|*|date", true, true},
       {"end", "endtime|end|stoptime|stop|finishtime|finish", false, true},
       {"duration", "duration|dur", false, true},
       {.name = "entity",
        .titles = "entity|entityid|entityname|rank process pid thread tid worker task actor agent component "
                  "object resource node name id",
        .takes_several = true},
       {"variable", "variable|var|statevariable"},
       {"state", "state|newstate|statename|status|activity|value", true}},
      names_its_states,
      implied_state_titles};
  return layout;
}

/// A column such as `id` may only number the rows. With no title that names entities, the only other column
/// that groups the rows does.
void settle_entity_columns(table::Reader& reader) {
  std::vector<size_t>& entity = reader.header.columns["entity"];
  const auto is_titled = [&](std::string_view words) {
    return
        [&reader, words](size_t column) { return table::is_among(reader.header.titles[column].text, words); };
  };
  if (reader.is_chosen("entity")) return;
  if (const auto id = std::ranges::find_if(entity, is_titled("id")); id != entity.end()) {
    // With ends, each row may well be an entity of its own.
    const bool may_be_alone = entity.size() == 1 && (reader.column("end") || reader.column("duration"));
    if (!may_be_alone && reader.survey({id, 1})[0].numbers_the_rows()) entity.erase(id);
  }
  if (!entity.empty()) return;
  std::vector<size_t> others = reader.other_columns();
  std::erase_if(others,
                is_titled("id index row event value note notes comment comments remark remarks message "
                          "description reason"));
  const std::vector<table::Facts> facts = reader.survey(others);
  std::vector<size_t> candidates;
  for (size_t index = 0; index < others.size(); ++index)
    if (!facts[index].numbers_the_rows() && (facts[index].varies || others.size() == 1) &&
        facts[index].rows > 0)
      candidates.push_back(others[index]);
  if (candidates.size() > 1) reader.refuse_guess("entity", candidates);
  entity = candidates;
}

class StateTable {
 public:
  explicit StateTable(table::Reader& reader) : path_(reader.path), reader_(reader) {
    if (reader.column("end")) reader.header.columns["duration"].clear();
    settle_entity_columns(reader);
    reader.default_to_seconds(time_);
    if (end_) {
      reader.share_unit(*end_, time_);
      reader.default_to_seconds(*end_);
    }
    least_width_ = std::max({time_, state_, variable_.value_or(0)}) + 1;
    for (const size_t column : entity_) least_width_ = std::max(least_width_, column + 1);
  }

  Trace read() {
    while (reader_.next()) add_row();
    if (!reader_.damage().empty()) cut_off(reader_.damage());
    end_spans();
    skipped_.warn("rows were left out", trace_.warnings);
    if (raw_stream_.times.empty())
      throw Error("{}: holds no states{}", path_.string(),
                  trace_.warnings.empty() ? "" : "; " + trace_.warnings[0]);
    trace_.properties.emplace_back(table::columns_property, reader_.description());
    const auto [first, last] = std::ranges::minmax(raw_stream_.times);
    // A spreadsheet counts a date's days from 1900; these are the years 2010 to 2039.
    if (reader_.has_assumed_seconds() && seconds(first) >= 40179 && seconds(last) < 51136)
      throw Error("{}: its times may be seconds or a spreadsheet's dates; give --unit s or --unit days",
                  path_.string());
    constexpr Time longest = Time{10} * 366 * 24 * 3600 * 1'000'000'000;
    if (last > first + longest)
      throw Error(
          "{}: its times span more than ten years, which is the limit; give their unit, as with --unit ns",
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

  void skip(const std::string& kind) { skipped_.add(kind, "line", reader_.input().line_number()); }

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
    const auto [entry, is_new] = names_.try_emplace(name, names_.size() + 1);
    if (is_new)
      append(name.size() + format::max_state_record_size,
             [&](uint8_t* out) { return format::put_state_name(out, name); });
    return entry->second;
  }

  uint64_t entity_of_row() {
    if (entity_.size() == 1) return number_of(cells_[entity_[0]]);
    std::string name;
    for (const size_t column : entity_)
      if (!cells_[column].empty())
        name += fmt::format("{}{} {}", name.empty() ? "" : " ",
                            lower_case(reader_.header.titles[column].text), cells_[column]);
    return number_of(name);
  }

  /// A time that is too large is most often one since 1970, in a smaller unit.
  std::string fault_of_time() const {
    if (!reader_.has_unit(time_, true))
      for (const auto& [unit, worth] : {std::pair("ms", 1'000'000), {"us", 1000}, {"ns", 1}})
        if (time_in(cells_[time_], worth))
          return fmt::format("rows whose time is too large for seconds (give its unit, as with --unit {})",
                             unit);
    return "rows whose time is no number, clock time or date, or is too large";
  }

  void add_row() {
    if (cells_.size() < least_width_)
      return reader_.input().line_ended() ? skip("rows with too few cells")
                                          : cut_off(reader_.input().place() + ": the file ends within a row");
    if (cells_.size() > reader_.header.titles.size()) return skip("rows with more cells than the header");
    const auto time = reader_.moment(time_);
    if (!time) return skip(fault_of_time());
    std::optional<Time> end;
    if (end_ && *end_ < cells_.size() && !cells_[*end_].empty()) {
      end = end_is_duration_ ? reader_.duration(*end_) : reader_.moment(*end_);
      if (end && end_is_duration_) *end += *time;
      if (!end || *end < *time) return skip("rows whose end is no time, or before their start");
    }
    const uint64_t entity = entity_of_row();
    if (entity == 0 && !entity_.empty()) return skip("rows without an entity");
    const bool has_variable = variable_ && !cells_[*variable_].empty();
    const uint64_t variable = has_variable ? number_of(cells_[*variable_]) : usual_variable_;
    set_state(*time, entity, variable, number_of(cells_[state_]));
    if (end_) spans_.push_back({{entity, variable}, *time, end});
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
      const Time slack = end_is_duration_ ? (*end - begin) / 1000 : 0;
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
  table::Reader& reader_;
  const table::Cells& cells_ = reader_.cells();
  size_t time_ = reader_.header.all("time")[0], state_ = reader_.header.all("state")[0];
  bool end_is_duration_ = !reader_.column("end");
  std::optional<size_t> end_ = reader_.column(end_is_duration_ ? "duration" : "end");
  std::optional<size_t> variable_ = reader_.column("variable");
  const std::vector<size_t>& entity_ = reader_.header.columns["entity"];
  std::vector<Span> spans_;
  size_t least_width_ = 0;
  Tally skipped_;
  Trace trace_{.format = "states"};
  RawStream raw_stream_{.content = static_cast<uint16_t>(format::Content::states)};
  size_t capacity_ = 0;  ///< of the raw stream's bytes
  std::unordered_map<std::string, uint64_t> names_;
  uint64_t usual_variable_ = number_of(std::string(format::usual_variable));
};

}  // namespace
}  // namespace rankscope::state_table

namespace rankscope {

InputFormat state_table_input() {
  return {.name = "CSV of states",
          .layout = &state_table::state_layout(),
          .read_table = [](table::Reader& reader) { return state_table::StateTable(reader).read(); }};
}

}  // namespace rankscope
