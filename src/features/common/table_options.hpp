// The options that say how to read a table, and the line that says how it was read.
#pragma once

#include "interchange/table/header.hpp"
#include "report/options.hpp"

namespace rankscope {

const std::vector<Option>& table_options();

/// Throws if one of them is malformed.
table::Choices table_choices(const Arguments& arguments);

/// Those options as they were given, each after a space.
std::string table_words(const Arguments& arguments);

/// A sentence for each way in which tables were read, given each one's name and `Reader::description`.
std::vector<std::string> column_sentences(const std::vector<std::pair<std::string, std::string>>& tables);

}  // namespace rankscope
