// Extra-P's text format: PARAMETER and POINTS lines, then for each METRIC and REGION a DATA line for each
// point, which holds its repeats.
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope {
namespace {

std::vector<std::string> blank_separated(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

class ExtrapText {
 public:
  explicit ExtrapText(const Path& path) : input_(path) {}

  scaling::Measurements read() {
    while (const auto line = input_.next_line()) add_line(trimmed(*line));
    if (!input_.damage().empty()) throw Error("{}: {}", input_.place(), input_.damage());
    end_block();
    if (table_.entries.empty()) throw Error("{}: the file has no DATA line", input_.place());
    for (auto& entry : table_.entries) entry.holds_others = holds_others_[entry.label];
    table_.finish();
    return std::move(table_);
  }

 private:
  void add_line(std::string_view line) {
    if (line.empty() || line.starts_with('#')) return;
    const std::string word(line.substr(0, line.find_first_of(" \t(")));
    const std::string keyword = lower_case(word);
    const std::string_view rest = line.substr(word.size());
    if (keyword == "data") return add_data(rest);
    end_block();
    if (keyword == "parameter") return add_parameters(rest);
    if (keyword == "points") return add_points(rest);
    if (keyword == "region") return set_region(rest);
    if (keyword != "metric")
      throw Error("{}: '{:.40}' is none of PARAMETER, POINTS, METRIC, REGION and DATA", input_.place(), word);
    metric_ = valid_utf8(trimmed(rest));
  }

  void add_parameters(std::string_view text) {
    if (!points_.empty()) throw Error("{}: PARAMETER must come before POINTS", input_.place());
    for (const std::string& name : blank_separated(text)) table_.headings.push_back({valid_utf8(name), true});
    parameters_ = table_.headings.size();
    if (parameters_ > 4) throw Error("{}: the format allows at most 4 parameters", input_.place());
  }

  void add_points(std::string_view text) {
    if (parameters_ == 0) throw Error("{}: POINTS must come after PARAMETER", input_.place());
    for (const std::string_view group : split(text, ')')) {
      std::string plain(group);
      std::ranges::replace(plain, '(', ' ');
      const std::vector<double> numbers = numbers_in(plain);
      if (parameters_ > 1 && !numbers.empty() && numbers.size() != parameters_)
        throw Error("{}: a point has {}, but there are {} parameters; put each point in parentheses",
                    input_.place(), show_count(std::ssize(numbers), "number"), parameters_);
      for (size_t first = 0; first < numbers.size(); first += parameters_)
        points_.emplace_back(&numbers[first], &numbers[first] + parameters_);
    }
  }

  /// Nesting may be written by indenting.
  void set_region(std::string_view text) {
    const size_t indent = text.find_first_not_of(" \t");
    if (indent > indent_) holds_others_[region_] = true;
    indent_ = indent;
    region_ = valid_utf8(trimmed(text));
  }

  void add_data(std::string_view text) {
    if (next_point_ == points_.size())
      throw Error("{}: more DATA lines than the {}", input_.place(),
                  show_count(std::ssize(points_), "point"));
    for (const double value : numbers_in(text))
      table_.add(input_.place(), region_, metric_, points_[next_point_], value);
    ++next_point_;
  }

  void end_block() {
    if (next_point_ != 0 && next_point_ != points_.size())
      throw Error("{}: region '{:.80}' ends after {}, but there are {} points", input_.place(), region_,
                  show_count(static_cast<int64_t>(next_point_), "DATA line"), points_.size());
    next_point_ = 0;
  }

  std::vector<double> numbers_in(std::string_view text) const {
    std::vector<double> numbers;
    for (const std::string& word : blank_separated(text)) {
      const double number = number_in<double>(word.substr(word.starts_with('+') ? 1 : 0)).value_or(NAN);
      if (!std::isfinite(number))
        throw Error("{}: '{:.40}' is not a number such as 1.5; blanks separate them", input_.place(), word);
      numbers.push_back(number);
    }
    return numbers;
  }

  TextInput input_;
  scaling::Measurements table_;
  std::vector<std::vector<double>> points_;
  std::map<std::string, bool> holds_others_;
  std::string metric_ = "value", region_;
  size_t parameters_ = 0, next_point_ = 0, indent_ = SIZE_MAX;
};

std::vector<Path> recognise_extrap(const Path& path) {
  std::string head = lower_case(head_of(path));
  std::ranges::replace(head, '\r', '\n');
  bool has_parameter = false;
  for (const std::string_view raw : split(head, '\n')) {
    const std::string_view line = trimmed(raw);
    has_parameter |= line.starts_with("parameter ") || line.starts_with("parameter\t");
    if (has_parameter && line.starts_with("points")) return {path};
  }
  return {};
}

}  // namespace

scaling::Measurements scaling::read_extrap(const Path& path) { return ExtrapText(path).read(); }

InputFormat extrap_input() { return {"Extra-P text", recognise_extrap, scaling::refuse_as_run}; }

}  // namespace rankscope
