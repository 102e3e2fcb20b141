#include "base/secrets.hpp"

#include <algorithm>
#include <functional>

#include "base/text.hpp"

namespace rankscope {
namespace {

constexpr const char* hidden_value = "...";
constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view shell_operators = ";&|()\n";
constexpr size_t none = std::string_view::npos;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

bool is_letter_or_digit(unsigned char letter) { return std::isalnum(letter) != 0; }

bool names_secret(std::string_view name) {
  std::string parts = lower_case(name);
  std::ranges::replace_if(parts, std::not_fn(is_letter_or_digit), ' ');
  return std::ranges::any_of(split(parts, ' '), [](std::string_view part) {
    const auto has = [&](const char* text) { return part.find(text) != none; };
    return has("passw") || has("passphrase") || has("secret") || has("credential") ||
           part.ends_with("token") || part.ends_with("key") ||
           is_one_of(part, {"pass", "pw", "pwd", "auth", "authorization", "bearer", "cookie"});
  });
}

/// Variables are in capitals by custom. Shorter names, as in N=100, are rather a program's parameters.
bool names_variable(std::string_view name) {
  return name.size() > 2 && name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == none;
}

bool is_assignment(std::string_view word) {
  const size_t equals = word.find('=');
  return equals != none && equals > 0 && std::all_of(word.begin(), word.begin() + equals, [](char letter) {
           return is_letter_or_digit(letter) || letter == '_';
         });
}

/// Those of launchers, batch systems and containers whose value is NAME=VALUE, or a list of such.
bool sets_environment(std::string_view option) {
  return is_one_of(option, {"-x", "--x", "-e", "-E", "-v", "--export", "--setenv", "--set-env"}) ||
         (option.starts_with('-') && (option.ends_with("-env") || option.ends_with("-genv"))) ||
         option.ends_with("env_list");
}

/// A value may hold the list's separator, so nothing after the first name is kept.
std::string without_value(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  return equals == none ? std::string(assignment)
                        : std::string(assignment.substr(0, equals + 1)) + hidden_value;
}

std::string without_url_password(std::string word) {
  const size_t scheme = word.find("://");
  const size_t at = word.rfind('@');
  return scheme == none || at == none || at < scheme
             ? word
             : word.replace(scheme + 3, at - scheme - 3, hidden_value);
}

/// For what can be told without looking at other words.
std::string without_own_secrets(std::string_view word) {
  for (size_t equals = word.find('='); equals != none; equals = word.find('=', equals + 1)) {
    const size_t start = word.substr(0, equals).find_last_of("=,;&?/ \t\n") + 1;
    const std::string_view name = word.substr(start, equals - start);
    const std::string kept = without_url_password(std::string(word.substr(0, equals + 1)));
    if (names_secret(name) || names_variable(name) ||
        (name.starts_with("-x") && names_variable(name.substr(2))))
      return kept + hidden_value;
    if (sets_environment(name)) return kept + without_value(word.substr(equals + 1));
  }
  return without_url_password(std::string(word));
}

struct ShellWord {
  size_t begin = 0, end = 0;  ///< in the line
  std::string text;           ///< without its quotes
};

std::vector<ShellWord> shell_words(std::string_view line) {
  std::vector<ShellWord> words;
  const auto is_operator = [&](size_t at) { return shell_operators.find(line[at]) != none; };
  const auto ends_word = [&](size_t at) { return is_operator(at) || blanks.find(line[at]) != none; };
  for (size_t at = 0; at < line.size();) {
    if (ends_word(at)) {
      if (is_operator(at)) words.push_back({at, at + 1, ";"});
      ++at;
      continue;
    }
    ShellWord& word = words.emplace_back(ShellWord{at});
    for (char quote = 0; at < line.size() && (quote != 0 || !ends_word(at)); ++at) {
      if (line[at] == quote)
        quote = 0;
      else if (quote == 0 && (line[at] == '\'' || line[at] == '"'))
        quote = line[at];
      else
        word.text += line[at] == '\\' && quote != '\'' && at + 1 < line.size() ? line[++at] : line[at];
    }
    word.end = at;
  }
  return words;
}

std::string hide_in_line(std::string_view line, int depth);

std::vector<std::string> hide_in_words(const std::vector<std::string>& words, int depth) {
  constexpr int deepest_shell = 8;
  std::vector<std::string> shown;
  bool may_assign = true;  // as at the start of a command, and after env
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string_view last = at > 0 ? words[at - 1] : std::string_view();
    const std::string_view before_last = at > 1 ? words[at - 2] : std::string_view();
    const bool follows_name =
        last.find('=') == none && (last.starts_with('-') || before_last.ends_with("mca"));
    const bool is_hydra_value = is_one_of(before_last, {"-env", "-genv", "--genv"}) && last.find('=') == none;
    const bool is_script = last.starts_with('-') && last.ends_with('c') && word.find_first_of(blanks) != none;
    if (is_hydra_value || (follows_name && names_secret(last) && !word.starts_with("--") && word != ";"))
      shown.emplace_back(hidden_value);
    else if (!is_script && (sets_environment(last) || (may_assign && is_assignment(word))))
      shown.push_back(without_value(word));
    else if (word.find_first_of(blanks) == none ||
             (!is_script &&
              without_own_secrets(word.substr(0, word.find_first_of(blanks))).ends_with(hidden_value)))
      shown.push_back(without_own_secrets(word));
    else
      shown.push_back(depth < deepest_shell ? hide_in_line(word, depth + 1) : hidden_value);
    may_assign = is_one_of(word, {";", "env", "export"}) || word.ends_with("/env") ||
                 (may_assign && (is_assignment(word) || word.starts_with('-') || last == "-u"));
  }
  return shown;
}

std::string hide_in_line(std::string_view line, int depth) {
  const std::vector<ShellWord> words = shell_words(line);
  std::vector<std::string> texts;
  std::ranges::transform(words, std::back_inserter(texts), &ShellWord::text);
  texts = hide_in_words(texts, depth);
  std::string shown;
  size_t copied = 0;
  for (size_t at = 0; at < words.size(); ++at) {
    if (texts[at] == words[at].text) continue;
    shown.append(line.substr(copied, words[at].begin - copied)).append(shell_word(texts[at]));
    copied = words[at].end;
  }
  return shown.append(line.substr(copied));
}

}  // namespace

std::vector<std::string> without_secrets(const std::vector<std::string>& command) {
  return hide_in_words(command, 0);
}

std::string line_without_secrets(std::string_view line) { return hide_in_line(line, 0); }

}  // namespace rankscope
