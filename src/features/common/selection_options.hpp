// The options that narrow a trace, for commands and routes alike.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// The options that every command takes.
const std::vector<Option>& selection_options();

/// Throws if an option is malformed or does not fit the trace.
Selection select(const Engine& engine, const Arguments& arguments);

/// With the options that filter calls too, if they mean something for the command.
Selection select(const Engine& engine, const Command& command, const Arguments& arguments);

/// A size such as 4096 or 64KiB. Throws if it is malformed.
std::optional<int64_t> size_option(const Arguments& arguments, const std::string& name);

inline constexpr std::array call_filter_names = {"function", "site", "tag", "min-bytes", "max-bytes"};

}  // namespace rankscope
