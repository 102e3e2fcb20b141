// `report --html`: the report as one page with pictures, which needs no other file and runs no script.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// `report`, with the option added.
Command report_with_html_command();

}  // namespace rankscope
