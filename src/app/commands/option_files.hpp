// The text files that options such as --file name. The name of a machine preset is no file.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// Throws unless the file is UTF-8 text of a modest size.
std::string read_text_file(const std::string& path);

/// Each value is the path of such a file.
std::vector<TextFile> read_option_files(const Command& command, const Arguments& arguments);

/// Each value is the text itself, so that a request over HTTP can read no file.
std::vector<TextFile> inline_option_files(const Command& command, const Arguments& arguments);

}  // namespace rankscope
