// A CSV table with a row for each element in each step. docs/file-formats.md lists the columns.
#include <array>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/mesh/loads/loads.hpp"
#include "features/mesh/loads/mesh_draft.hpp"
#include "interchange/common/draft.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/reader.hpp"

namespace rankscope::loads {
namespace {

const table::Layout& element_layout() {
  static const table::Layout layout{"elements",
                                    {{"step", "step timestep"},
                                     {"id", "id element elementid", true},
                                     {"cost", "cost", true, true},
                                     {"rank", "owner|rank|mpirank partition process proc processor part"},
                                     {"x", "x"},
                                     {"y", "y"},
                                     {"z", "z"},
                                     {"size", "size"},
                                     {"size_x", "sizex dx"},
                                     {"size_y", "sizey dy"},
                                     {"size_z", "sizez dz"},
                                     {"neighbours", "neighbours neighbors"},
                                     {"parent", "parent"},
                                     {"bytes", "bytes"},
                                     {"pinned", "pinned"},
                                     {.name = "metric", .takes_several = true}}};
  return layout;
}

/// Owners are whole numbers from 0 or 1, and no more than the elements.
void refuse_unnamed_owners(const table::Reader& reader) {
  const std::vector<size_t> others = reader.other_columns();
  const std::vector<table::Facts> facts = reader.survey(others);
  std::vector<size_t> candidates;
  for (size_t index = 0; index < others.size(); ++index)
    if (const table::Facts& fact = facts[index];
        fact.varies && fact.counts_from_start && fact.largest <= fact.rows)
      candidates.push_back(others[index]);
  reader.refuse_guess("rank", candidates);
}

class ElementTable {
 public:
  explicit ElementTable(table::Reader& reader) : path_(reader.path), reader_(reader) {
    if (!rank_) refuse_unnamed_owners(reader);
    reader.default_to_seconds(cost_);
  }

  Trace read() {
    while (reader_.next()) add_row();
    if (!reader_.damage().empty()) throw Error("{}", reader_.damage());
    if (steps_.empty()) throw Error("{}: holds no elements", path_.string());
    const int highest = *ranks_.rbegin();
    if (!Draft::can_keep_ranks(highest, ranks_.size()))
      throw Error("{}: rank {} is too high, for only {} own elements; number them from 0", path_.string(),
                  highest, show_count(std::ssize(ranks_), "rank"));
    std::vector<std::string> metrics;
    metrics.reserve(metrics_.size());
    for (const size_t column : metrics_) metrics.push_back(valid_utf8(reader_.header.titles[column].text));
    MeshDraft draft(highest + 1, dimensions(), metrics);
    for (auto& [number, rows] : steps_) {
      check_ids(rows);
      draft.add(std::exchange(rows, {}).snapshot);
    }
    Trace trace = draft.finish("element csv");
    trace.properties.emplace_back(table::columns_property, reader_.description());
    if (reader_.has_assumed_seconds()) trace.properties.emplace_back(assumed_unit_property, "s");
    return trace;
  }

 private:
  using Place = std::optional<size_t>;
  struct Rows {
    Snapshot snapshot;
    std::vector<std::pair<uint64_t, uint64_t>> ids_and_lines;
  };

  int dimensions() const { return centre_[2] ? 3 : centre_[0] || centre_[1] ? 2 : 0; }
  bool has(Place column) const { return column && !table::is_missing(cells_[*column]); }

  [[noreturn]] void refuse(size_t column, std::string_view wanted) const {
    reader_.refuse(column, fmt::format("but must be {}", wanted));
  }

  /// A spreadsheet may write 3 as 3.0; but 3.000 may be three thousand.
  static std::optional<uint64_t> whole_in(std::string_view text) {
    for (const std::string_view zeros : {".0", ",0", ".00", ",00"})
      if (text.ends_with(zeros)) return number_in<uint64_t>(text.substr(0, text.size() - zeros.size()));
    return number_in<uint64_t>(text);
  }

  uint64_t whole(size_t column, uint64_t most = UINT64_MAX) const {
    const auto number = reader_.whole(column);
    if (!number || *number > most) refuse(column, fmt::format("a whole number up to {}", most));
    return *number;
  }

  double real(size_t column, double least = 0) const {
    const auto number = column == cost_ ? reader_.seconds(column) : reader_.number(column);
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

  void place(Item& item) const {
    item.has_position = std::ranges::any_of(centre_, [&](Place column) { return has(column); });
    for (int axis = 0; item.has_position && axis < dimensions(); ++axis) {
      if (const Place column = centre_[axis]) item.centre[axis] = real(*column, -largest_amount);
      const Place size = has(extent_[axis]) ? extent_[axis] : size_;
      if (size && has(size)) item.extent[axis] = real(*size);
    }
  }

  Item item() const {
    Item item{whole(id_)};
    if (rank_) item.rank = static_cast<int>(whole(*rank_, Draft::most_ranks - 1));
    if (pinned_ && has(pinned_)) item.is_pinned = truth(*pinned_);
    if (bytes_ && has(bytes_)) item.bytes = std::llround(real(*bytes_));
    if (parent_ && has(parent_) && cells_[*parent_] != "-1") item.parent = whole(*parent_);
    if (neighbours_ && has(neighbours_)) item.links = links(*neighbours_);
    place(item);
    return item;
  }

  /// The first row decides, for every later one must have the same metrics.
  void choose_metrics() {
    std::set<std::string> names = {"time"};
    for (const size_t column : reader_.other_columns()) {
      const std::string& title = reader_.header.titles[column].text;
      const auto numeral = table::numeral_in(cells_[column]);
      const bool is_amounts = !has(column) || (numeral && !numeral->digits.starts_with('-'));
      const bool is_remark = table::is_among(title, "note notes comment comments remark remarks");
      if (is_amounts && !is_remark && names.insert(title).second) metrics_.push_back(column);
    }
  }

  void add_row() {
    reader_.fit_row();
    if (steps_.empty() && !reader_.is_chosen("metric")) choose_metrics();
    const auto number = static_cast<int64_t>(step_ ? whole(*step_, INT64_MAX) : 0);
    auto& [snapshot, ids_and_lines] = steps_[number];
    snapshot.number = number;
    const Item& added = snapshot.items.emplace_back(item());
    snapshot.costs.push_back(static_cast<float>(real(cost_)));
    for (const size_t column : metrics_)
      snapshot.costs.push_back(has(column) ? static_cast<float>(real(column)) : 0);
    ids_and_lines.emplace_back(added.id, reader_.input().line_number());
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
  table::Reader& reader_;
  const table::Cells& cells_ = reader_.cells();
  size_t id_ = reader_.header.all("id")[0], cost_ = reader_.header.all("cost")[0];
  Place step_ = reader_.column("step"), rank_ = reader_.column("rank"), size_ = reader_.column("size");
  Place neighbours_ = reader_.column("neighbours"), parent_ = reader_.column("parent");
  Place bytes_ = reader_.column("bytes"), pinned_ = reader_.column("pinned");
  std::array<Place, 3> centre_{reader_.column("x"), reader_.column("y"), reader_.column("z")};
  std::array<Place, 3> extent_{reader_.column("size_x"), reader_.column("size_y"), reader_.column("size_z")};
  std::vector<size_t>& metrics_ = reader_.header.columns["metric"];
  std::map<int64_t, Rows> steps_;
  std::set<int> ranks_;
};

}  // namespace
}  // namespace rankscope::loads

namespace rankscope {

InputFormat element_table_input() {
  return {.name = "CSV of elements",
          .layout = &loads::element_layout(),
          .read_table = [](table::Reader& reader) { return loads::ElementTable(reader).read(); }};
}

}  // namespace rankscope
