// The list of transforms, the arguments that each takes, and applying them in turn.
#include <charconv>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/sequences/transforms.hpp"

namespace rankscope::sequences {
namespace {

struct RecipeVerb {
  std::string name;
  void (*run)(const Transform&, Sequences&, Notes&);
  std::vector<std::string> words;  ///< that stand alone
  std::vector<std::string> keys;   ///< none if the user names new states instead
  std::string usage;
};

const RecipeVerb& verb_of(const Transform& transform) {
  static const std::vector<RecipeVerb> verbs = {
      {"clip",
       clip_sequences,
       {},
       {"from", "to", "events"},
       "'clip from=1.5s to=3s' or 'clip events=100-500'"},
      {"keep", keep_named, {}, {"entities", "states"}, "'keep entities=A,B' or 'keep states=A,B'"},
      {"merge", merge_states, {}, {}, "'merge NEW=A,B'"},
      {"combine",
       combine_entities,
       {"whole", "counts"},
       {"entities", "as"},
       "'combine whole' or 'combine counts'"},
      {"aggregate", aggregate_runs, {"auto"}, {}, "'aggregate NAME=A,B,C' or 'aggregate auto'"},
      {"filter",
       filter_visits,
       {},
       {"brief", "rare", "visits", "states"},
       "'filter brief=1ms' or 'filter rare=1%'"}};
  std::vector<std::string> names;
  names.reserve(verbs.size());
  for (const RecipeVerb& verb : verbs) {
    if (verb.name == transform.verb) return verb;
    names.push_back(verb.name);
  }
  const std::string near = suggestion(transform.verb, names);
  throw Error("{}: unknown transform '{}'{}", transform.place, printable(transform.verb),
              near.empty() ? "; there are " + show_list(names) : near);
}

void check_fixed_word(const Transform& transform, std::string& word,
                      const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, lower_case(word)) == choices.end()) {
    const std::string near = suggestion(word, choices);
    throw Error("{}: {} does not take '{}'{}", transform.place, transform.verb, printable(word),
                near.empty() ? "; write it like " + verb_of(transform).usage : near);
  }
  word = lower_case(word);
}

void check_clip_end(const std::string& place, const std::string& key, std::string& value) {
  if (key == "from" && std::isalpha(static_cast<unsigned char>(value.front())) != 0) {
    const std::string word = lower_case(value);
    if (word == "warmup" || word == "warm-up") {
      value = "warmup";
      return;
    }
    if (const std::string near = suggestion(value, {"warmup"}); !near.empty())
      throw Error("{}: '{}' is not a time{}", place, printable(value), near);
  }
  if (value.ends_with('%'))
    parse_percentage(value, place);
  else
    parse_time(value, place);
}

void check_argument_value(const Transform& transform, const std::string& key, std::string& value) {
  const std::string& place = transform.place;
  const size_t names = listed_names(transform, value).size();
  if (transform.verb == "aggregate" && names < 2)
    throw Error("{}: a run needs at least two states, as in 'aggregate NAME=A,B'", place);
  if (verb_of(transform).keys.empty()) return;
  if (key == "from" || key == "to") check_clip_end(place, key, value);
  if (key == "events") parse_event_range(value, place);
  if (key == "brief") parse_time(value, place);
  if (key == "rare") parse_percentage(value, place);
  if (key == "visits") parse_integer(value, place, 1, INT64_MAX);
  if (key == "as" && names > 1) throw Error("{}: 'as' takes one name; put double quotes around it", place);
}

}  // namespace

void check_transform(Transform& transform) {
  const RecipeVerb& verb = verb_of(transform);
  std::set<std::string> seen;
  for (auto& [key, value] : transform.arguments) {
    if (key.empty()) {
      check_fixed_word(transform, value, verb.words);
    } else {
      if (!verb.keys.empty()) check_fixed_word(transform, key, verb.keys);
      check_argument_value(transform, key, value);
    }
    if (seen.insert(key).second) continue;
    if (key.empty())
      throw Error("{}: '{}' is one word too many; write it like {}", transform.place, value, verb.usage);
    throw Error("{}: '{}' is given twice", transform.place, printable(key));
  }
  if (seen.empty() || (verb.name == "combine" && !seen.contains("")))
    throw Error("{}: {} needs more; write it like {}", transform.place, verb.name, verb.usage);
  if (verb.name == "clip" && seen.contains("events") && seen.size() > 1)
    throw Error("{}: clip takes events or times; use a line for each", transform.place);
}

std::optional<std::string> argument_of(const Transform& transform, std::string_view name) {
  for (const auto& [key, value] : transform.arguments)
    if (key == name) return value;
  return std::nullopt;
}

double parse_percentage(std::string_view text, std::string_view place) {
  double value = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  if (text.substr(end - text.data()) != "%" || !(value >= 0 && value <= 100))
    throw Error("{}: '{}' is not a share from 0% to 100%; write it like 2.5%", place, printable(text));
  return value / 100;
}

std::pair<size_t, size_t> parse_event_range(std::string_view text, std::string_view place) {
  const std::vector<std::string_view> ends = split(text, '-');
  if (ends.size() != 2 || text == "-")
    throw Error("{}: '{}' is not a range of events; write it like 100-500", place, printable(text));
  const int64_t first = ends[0].empty() ? 1 : parse_integer(ends[0], place, 1, INT64_MAX);
  const int64_t last = ends[1].empty() ? INT64_MAX : parse_integer(ends[1], place, 1, INT64_MAX);
  if (last < first) throw Error("{}: the events {} end before they begin", place, text);
  return {first, last};
}

Sequences apply(const Recipe& recipe, Sequences sequences, std::vector<std::string>& notes) {
  if (!recipe.empty()) drop_unvisited_states(sequences);
  for (Transform transform : recipe) {
    check_transform(transform);
    verb_of(transform).run(transform, sequences, notes);
    drop_unvisited_states(sequences);
  }
  return sequences;
}

}  // namespace rankscope::sequences
