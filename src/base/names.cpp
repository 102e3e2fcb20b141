#include "base/names.hpp"

namespace rankscope {

std::string short_site(std::string_view site) { return std::string(site.substr(site.rfind('/') + 1)); }

std::string short_function(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  const bool is_signature = name.ends_with(')') || name.ends_with(") const");
  if (!is_signature || name.starts_with("!$") || name.ends_with(" ()") ||
      name.find("operator") != std::string::npos)
    return std::string(name);
  std::string plain;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at).starts_with(anonymous))
      at += anonymous.size() - 1;
    else if (name[at] == '<')
      ++depth;
    else if (name[at] == '>')
      --depth;
    else if (depth != 0)
      continue;
    else if (name[at] == '(')
      return at > 0 && name[at - 1] != ' ' && !plain.empty() ? plain : std::string(name);
    else if (name[at] == ' ')
      plain.clear();  // that was the return type
    else
      plain += name[at];
  }
  return std::string(name);
}

}  // namespace rankscope
