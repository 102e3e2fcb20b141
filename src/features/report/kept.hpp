// The latest reports on a large trace, kept beside its index. They serve only as long as that does.
#pragma once

#include "features/common/command.hpp"

namespace rankscope {

/// The report that `make` gave for the same selection and options, or else gives now. All members call it.
Report kept_report(const Request& request, Report (*make)(const Request&));

}  // namespace rankscope
