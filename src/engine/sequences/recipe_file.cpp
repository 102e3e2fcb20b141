// The text of a recipe: lines, words and quotes.
#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time_units.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

constexpr int recipe_version = 1;

class RecipeLine {
 public:
  RecipeLine(std::string_view text, std::string_view place) : rest_(text), place_(place) {}

  bool at_end() {
    skip_blanks();
    return rest_.empty() || rest_.front() == '#';
  }

  bool take(char sign) {
    skip_blanks();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word() {
    const bool follows_blank = skip_blanks();
    if (take('"')) return rest_of_quoted();
    size_t size = 0;
    while (size < rest_.size() && blank_at(size) == 0 && rest_[size] != ',' && rest_[size] != '=') ++size;
    if (rest_.empty() || (follows_blank && rest_.front() == '#'))
      throw Error("{}: a name or value is missing at the end of the line", place_);
    if (size == 0)
      throw Error("{}: unexpected '{}'; put double quotes around a name that holds spaces, commas or '='",
                  place_, rest_.front());
    std::string word(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return word;
  }

  std::vector<std::string> list() {
    std::vector<std::string> words = {word()};
    while (take(',')) words.push_back(word());
    return words;
  }

 private:
  /// The bytes of the blank at that position. Text pasted from a page has no-break spaces.
  size_t blank_at(size_t position) const {
    const std::string_view text = rest_.substr(position);
    if (text.starts_with(' ') || text.starts_with('\t')) return 1;
    return text.starts_with("\u00a0") ? 2 : 0;
  }

  bool skip_blanks() {
    const size_t before = rest_.size();
    while (const size_t size = blank_at(0)) rest_.remove_prefix(size);
    return rest_.size() < before;
  }

  std::string rest_of_quoted() {
    std::string word;
    for (size_t i = 0; i < rest_.size(); ++i) {
      char letter = rest_[i];
      if (letter == '"') {
        rest_.remove_prefix(i + 1);
        return word;
      }
      if (letter == '\\' && i + 1 < rest_.size()) {
        letter = rest_[++i];
        if (const size_t k = std::string_view("nrt").find(letter); k != std::string_view::npos)
          letter = "\n\r\t"[k];
      }
      word += letter;
    }
    throw Error("{}: a double quote is not closed", place_);
  }

  std::string_view rest_;
  std::string_view place_;
};

std::string list_text(std::vector<std::string> names) {
  for (std::string& name : names) name = recipe_word(name);
  return fmt::format("{}", fmt::join(names, ","));
}

/// As in `brief=1 ms`.
bool is_detached_unit(const Transform& transform, const std::string& word) {
  return (transform.verb == "clip" || transform.verb == "filter") && !transform.arguments.empty() &&
         std::isdigit(static_cast<unsigned char>(transform.arguments.back().second.back())) != 0 &&
         (word == "%" || nanoseconds_in(word));
}

Transform read_transform(RecipeLine& line, const std::string& place) {
  Transform transform{.verb = lower_case(line.word()), .place = place};
  while (!line.at_end()) {
    const std::string word = line.word();
    if (line.take('=')) {
      if (word.empty()) throw Error("{}: the name before '=' is empty", place);
      transform.arguments.emplace_back(word, list_text(line.list()));
    } else if (is_detached_unit(transform, word)) {
      transform.arguments.back().second += word;
    } else {
      transform.arguments.emplace_back("", recipe_word(word));
    }
  }
  return transform;
}

void check_recipe_version(const Transform& line, bool is_first) {
  if (!is_first || line.arguments.size() != 1 || !line.arguments[0].first.empty())
    throw Error("{}: the version goes before all transforms, as 'recipe {}'", line.place, recipe_version);
  const int64_t version = parse_integer(line.arguments[0].second, line.place, 1, INT32_MAX);
  if (version > recipe_version)
    throw Error("{}: this recipe has version {}, and this rankscope reads up to {}; use a newer rankscope",
                line.place, version, recipe_version);
}

}  // namespace

std::string recipe_word(std::string_view name) {
  if (!name.empty() && name.find_first_of(" \t\r\n,=\"#") == name.npos && name.find("\u00a0") == name.npos)
    return std::string(name);
  std::string word = "\"";
  for (const char letter : name) {
    const size_t k = std::string_view("\n\r\t\"\\").find(letter);
    if (k != std::string_view::npos) word += '\\';
    word += k != std::string_view::npos ? "nrt\"\\"[k] : letter;
  }
  return word + '"';
}

std::vector<std::string> listed_names(const Transform& transform, std::string_view value) {
  return RecipeLine(value, transform.place).list();
}

Recipe parse_recipe(const std::string& file, std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw Error("{}: this is UTF-16 text; save it as UTF-8", file);
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  Recipe recipe;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string place = fmt::format("{}:{}", file, number);
    const size_t size = std::min(text.find_first_of("\r\n"), text.size());
    RecipeLine line(text.substr(0, size), place);
    text.remove_prefix(std::min(text.size(), size + (text.substr(size).starts_with("\r\n") ? 2 : 1)));
    if (line.at_end()) continue;
    Transform transform = read_transform(line, place);
    if (transform.verb == "recipe") {
      check_recipe_version(transform, recipe.empty());
    } else {
      check_transform(transform);
      recipe.push_back(std::move(transform));
    }
  }
  return recipe;
}

std::string recipe_text(const Recipe& recipe) {
  std::string text = fmt::format("recipe {}\n", recipe_version);
  for (const Transform& transform : recipe) {
    text += transform.verb;
    for (const auto& [name, value] : transform.arguments)
      text += name.empty() ? fmt::format(" {}", value) : fmt::format(" {}={}", recipe_word(name), value);
    text += '\n';
  }
  return text;
}

}  // namespace rankscope::sequences
