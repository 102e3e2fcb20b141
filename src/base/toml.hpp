// The one way into a TOML file.
#pragma once

#include <toml++/toml.h>

#include <string>
#include <string_view>

namespace rankscope {

/// An Error names the line and the cause, and says where quotes are missing.
toml::table parse_toml(const std::string& file, std::string_view text);

}  // namespace rankscope
