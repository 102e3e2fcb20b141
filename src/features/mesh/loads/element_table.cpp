// A CSV table with a row for each element in each step. docs/mesh.md lists the columns.
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/mesh/loads/element_header.hpp"
#include "features/mesh/loads/loads.hpp"
#include "features/mesh/loads/mesh_draft.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/table.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::loads {
namespace {

/// Title rows may come first. Nothing for a table of events, whatever else it has columns for.
std::optional<ElementHeader> find_element_header(TextInput& input) {
  constexpr uint64_t most_title_rows = 100;
  std::optional<ElementHeader> partial;
  while (input.line_number() <= most_title_rows) {
    const auto line = input.next_line();
    if (!line) break;
    if (const auto events = csv::header_in(*line); events && events->is_whole()) return std::nullopt;
    auto header = element_header_in(*line);
    if (header && header->is_whole()) return header;
    if (!partial) partial = std::move(header);
  }
  return partial;
}

class ElementTable {
 public:
  explicit ElementTable(const Path& path)
      : path_(path), input_(path), header_(find_element_header(input_).value_or(ElementHeader())) {
    if (!header_.is_whole())
      throw Error("{}: a table of elements needs the columns id and cost, and this lacks {}", path.string(),
                  header_.id ? "cost" : "id");
    if (header_.repeated)
      throw Error("{}: the column '{}' repeats an earlier one", input_.place(), title(*header_.repeated));
    const auto unit = csv::unit_named(header_.unit.empty() ? "s" : header_.unit);
    if (!unit)
      throw Error("{}: unknown unit of cost '{}'; use s, ms, us or ns", input_.place(),
                  excerpt(header_.unit));
    unit_ = seconds(*unit);
    marks_.assign(header_.titles.size(), csv::DecimalMarks(header_.separator));
  }

  Trace read() {
    while (next_row())
      if (is_data()) add_row();
    if (steps_.empty()) throw Error("{}: holds no elements", path_.string());
    const int highest = *ranks_.rbegin();
    if (!Draft::can_keep_ranks(highest, ranks_.size()))
      throw Error("{}: rank {} is too high, for only {} own elements; number them from 0", path_.string(),
                  highest, show_count(std::ssize(ranks_), "rank"));
    std::vector<std::string> metrics;
    metrics.reserve(header_.others.size());
    for (const size_t column : header_.others) metrics.push_back(valid_utf8(header_.titles[column]));
    MeshDraft draft(highest + 1, header_.dimensions(), metrics);
    for (auto& [number, rows] : steps_) {
      check_ids(rows);
      draft.add(std::exchange(rows, {}).snapshot);
    }
    Trace trace = draft.finish("element csv");
    ignored_.warn("columns were ignored", trace.warnings);
    return trace;
  }

 private:
  using Place = ElementHeader::Place;
  struct Rows {
    Snapshot snapshot;
    std::vector<std::pair<uint64_t, uint64_t>> ids_and_lines;
  };

  bool next_row() {
    const auto line = input_.next_line();
    if ((!line || !input_.line_ended()) && !input_.damage().empty())
      throw Error("{}: {}", input_.place(), input_.damage());
    if (!line || csv::split_row(*line, header_.separator, cells_)) return line.has_value();
    const std::string start = input_.place();
    if (csv::continue_row(input_, *line, header_.separator, cells_)) return true;
    throw Error("{}: a quoted cell does not end", start);
  }

  bool is_data() const {
    return !std::ranges::all_of(cells_, &std::string::empty) && !cells_[0].starts_with('#') &&
           cells_ != header_.titles;
  }

  std::string title(size_t column) const { return excerpt(header_.titles[column]); }
  bool has(Place column) const { return column && !cells_[*column].empty(); }

  [[noreturn]] void refuse(size_t column, std::string_view wanted) const {
    throw Error("{}: {} is {}, but must be {}", input_.place(), title(column),
                cells_[column].empty() ? "empty" : "'" + excerpt(cells_[column]) + "'", wanted);
  }

  /// A spreadsheet may write 3 as 3.0; but 3.000 may be three thousand.
  static std::optional<uint64_t> whole_in(std::string_view text) {
    for (const std::string_view zeros : {".0", ",0", ".00", ",00"})
      if (text.ends_with(zeros)) return number_in<uint64_t>(text.substr(0, text.size() - zeros.size()));
    return number_in<uint64_t>(text);
  }

  uint64_t whole(size_t column, uint64_t most = UINT64_MAX) const {
    const auto number = whole_in(cells_[column]);
    if (!number || *number > most) refuse(column, fmt::format("plain digits, for a number up to {}", most));
    return *number;
  }

  double real(size_t column, double least = 0) {
    const auto text = marks_[column].plain(cells_[column]);
    if (!text) refuse(column, "written with a decimal point and no grouping, for it can be read in two ways");
    const auto number = number_in<double>(*text);
    if (!number || !(*number >= least && *number <= largest_amount))
      refuse(column, fmt::format("a number from {:g} to {:g}", least, largest_amount));
    return *number;
  }

  bool truth(size_t column) const {
    const std::string word = lower_case(cells_[column]);
    if (word == "true" || word == "yes" || whole_in(word) == 1U) return true;
    if (word != "false" && word != "no" && whole_in(word) != 0U)
      refuse(column, "1, 0, true, false, yes or no");
    return false;
  }

  std::vector<Link> links(size_t column) const {
    std::string list = cells_[column];
    std::ranges::replace_if(list, [](char c) { return c == ';' || c == '|' || c == '\n'; }, ' ');
    std::vector<Link> links;
    for (const std::string_view word : split(list, ' ')) {
      if (word.empty()) continue;
      const size_t colon = word.find(':');
      const auto id = whole_in(word.substr(0, colon));
      const auto bytes = colon == std::string::npos ? 0 : whole_in(word.substr(colon + 1));
      if (!id || !bytes || !is_amount(static_cast<double>(*bytes)))
        refuse(column, "ids with spaces between, each with any bytes sent to it, as in '7 8:512'");
      links.push_back({*id, *bytes});
    }
    return links;
  }

  void place(Item& item) {
    const std::array centre = {header_.x, header_.y, header_.z};
    const std::array extent = {header_.size_x, header_.size_y, header_.size_z};
    for (int axis = 0; axis < header_.dimensions(); ++axis) {
      if (const Place column = centre[axis])
        item.centre[axis] = static_cast<float>(real(*column, -largest_amount));
      const Place size = has(extent[axis]) ? extent[axis] : header_.size;
      if (size && has(size)) item.extent[axis] = static_cast<float>(real(*size));
    }
  }

  Item item() {
    const ElementHeader& h = header_;
    Item item{whole(h.id.value_or(0))};
    if (h.rank) item.rank = static_cast<int>(whole(*h.rank, Draft::most_ranks - 1));
    if (h.pinned && has(h.pinned)) item.is_pinned = truth(*h.pinned);
    if (h.bytes && has(h.bytes)) item.bytes = std::llround(real(*h.bytes));
    if (h.parent && has(h.parent) && cells_[*h.parent] != "-1") item.parent = whole(*h.parent);
    if (h.neighbours) item.links = links(*h.neighbours);
    place(item);
    return item;
  }

  /// The first row decides, for every later one must have the same metrics.
  void choose_metrics() {
    std::set<std::string> names = {"time"};
    std::erase_if(header_.others, [&](size_t column) {
      const auto text = csv::DecimalMarks(header_.separator).plain(cells_[column]);
      const bool is_amounts = !has(column) || !text || is_amount(number_in<double>(*text).value_or(-1));
      if (is_amounts && names.insert(header_.titles[column]).second) return false;
      ignored_.add(fmt::format("'{}', {}", title(column),
                               is_amounts ? "a name that is taken" : "which holds no costs"),
                   "line", input_.line_number());
      return true;
    });
  }

  void add_row() {
    const size_t width = header_.titles.size();
    while (cells_.size() > width && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > width)
      throw Error("{}: {} cells, but the header has {}", input_.place(), cells_.size(), width);
    cells_.resize(width);
    if (steps_.empty()) choose_metrics();
    const auto number = static_cast<int64_t>(header_.step ? whole(*header_.step, INT64_MAX) : 0);
    auto& [snapshot, ids_and_lines] = steps_[number];
    snapshot.number = number;
    const Item& added = snapshot.items.emplace_back(item());
    snapshot.costs.push_back(static_cast<float>(real(header_.cost.value_or(0)) * unit_));
    for (const size_t column : header_.others)
      snapshot.costs.push_back(has(column) ? static_cast<float>(real(column)) : 0);
    ids_and_lines.emplace_back(added.id, input_.line_number());
    ranks_.insert(added.rank);
  }

  void check_ids(Rows& rows) const {
    auto& seen = rows.ids_and_lines;
    std::ranges::sort(seen);
    const auto twice = std::ranges::adjacent_find(seen, {}, [](const auto& entry) { return entry.first; });
    if (twice != seen.end())
      throw Error("{}:{}: element {} is in step {} already, on line {}", path_.string(), twice[1].second,
                  twice->first, rows.snapshot.number, twice->second);
  }

  Path path_;
  TextInput input_;
  ElementHeader header_;
  double unit_ = 1;
  std::vector<csv::DecimalMarks> marks_;  ///< by column
  std::vector<std::string> cells_;
  std::map<int64_t, Rows> steps_;
  std::set<int> ranks_;
  Tally ignored_;
};

std::vector<Path> recognise_elements(const Path& path) {
  // Without a line end it is some other file, whose first line may be too long to read.
  if (head_of(path).find_first_of("\r\n") == std::string::npos) return {};
  TextInput input(path);
  return find_element_header(input) ? std::vector{path} : std::vector<Path>();
}

}  // namespace
}  // namespace rankscope::loads

namespace rankscope {

InputFormat element_table_input() {
  return {"CSV of elements", loads::recognise_elements,
          [](const Path& path) { return loads::ElementTable(path).read(); }};
}

}  // namespace rankscope
