// One value as JSON.
#pragma once

#include "report/report.hpp"

namespace rankscope {

void append_json(std::string& out, const Cell& cell);

}  // namespace rankscope
