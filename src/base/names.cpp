#include "base/names.hpp"

#include <cctype>
#include <optional>

namespace rankscope {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The length of "operator<<" or the like, if one begins at `at`. Its brackets need not pair.
size_t operator_length(std::string_view name, size_t at) {
  constexpr std::string_view word = "operator";
  if (!name.substr(at).starts_with(word) || (at > 0 && is_word_letter(name[at - 1]))) return 0;
  const std::string_view rest = name.substr(at + word.size());
  if (rest.empty() || is_word_letter(rest.front())) return 0;
  if (rest.starts_with("()") || rest.starts_with("[]")) return word.size() + 2;
  const size_t end =
      rest.front() == ' ' ? rest.find_first_of("(<") : rest.find_first_not_of("<>=!+-*/%^&|~,");
  const size_t length = std::min(end, rest.size());
  // In "operator+<int>" the last sign opens the arguments.
  const bool opens = length > 1 && rest[length - 1] == '<' && length < rest.size() && rest[length] != '(' &&
                     rest[length] != ' ';
  return word.size() + length - (opens ? 1 : 0);
}

/// The place after the bracket that closes the one at `at`. Within round ones, < and > may be comparisons.
std::optional<size_t> after_brackets(std::string_view name, size_t at) {
  int round = 0;
  int other = 0;
  for (; at < name.size(); ++at) {
    if (const size_t length = operator_length(name, at); length > 0) {
      at += length - 1;
      continue;
    }
    const char letter = name[at];
    round += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (round == 0) other += letter == '<' || letter == '[' ? 1 : letter == '>' || letter == ']' ? -1 : 0;
    if (round == 0 && other == 0) return at + 1;
  }
  return std::nullopt;
}

size_t after_qualifiers(std::string_view name, size_t at) {
  for (const std::string_view word : {" const", " volatile", " &&", " &"})
    if (name.substr(at).starts_with(word)) at += word.size();
  return name.substr(at).starts_with(" [clone ") ? name.size() : at;
}

/// Nothing unless it reads as C++.
std::optional<std::string> without_arguments(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string plain;
  bool has_result = false;
  bool has_parameters = false;
  for (size_t at = 0; at < name.size();) {
    const char letter = name[at];
    if (const size_t length = operator_length(name, at); length > 0) {
      plain += name.substr(at, length);
      at += length + (name.substr(at + length).starts_with(" <") ? 1 : 0);
    } else if (name.substr(at).starts_with(anonymous)) {
      at += anonymous.size();
    } else if (letter == '<' || letter == '(' || name.substr(at).starts_with("[abi:")) {
      const auto end = after_brackets(name, at);
      const bool is_type = name.substr(0, at).ends_with("decltype ");
      if (!end || (plain.empty() && !is_type)) return std::nullopt;
      has_parameters = has_parameters || (letter == '(' && !is_type);
      at = letter == '(' && !is_type ? after_qualifiers(name, *end) : *end;
    } else if (letter == ' ') {
      if (has_parameters) return std::nullopt;
      has_result = true;
      plain.clear();
      ++at;
    } else {
      plain += name[at++];
    }
  }
  return plain.empty() || (has_result && !has_parameters) ? std::nullopt : std::optional(plain);
}

}  // namespace

std::string short_site(std::string_view site) { return std::string(site.substr(site.rfind('/') + 1)); }

std::string short_function(std::string_view name) {
  const bool may_be_cpp = !name.starts_with("!$") && name.find_first_of("(<") != std::string_view::npos &&
                          (name.ends_with(')') || name.find("::") != std::string_view::npos ||
                           name.ends_with('>') || name.ends_with(']'));
  std::string plain = may_be_cpp ? without_arguments(name).value_or(std::string(name)) : std::string(name);
  constexpr size_t longest = 200;
  if (plain.size() <= longest) return plain;
  const auto start_of_letter = [&](size_t at) {
    while (at > 0 && (plain[at] & 0xc0) == 0x80) --at;
    return at;
  };
  return plain.substr(0, start_of_letter(longest / 4)) + "..." +
         plain.substr(start_of_letter(plain.size() - longest / 4));
}

}  // namespace rankscope
