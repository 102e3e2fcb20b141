// The doctor's checks. Where they can, they try the real thing, with the code that `record` would use.
#pragma once

#include "base/files.hpp"

namespace rankscope::doctor {

/// `failed` means that recording cannot work.
enum class Status : uint8_t { ok, limited, failed };

struct Check {
  std::string name;
  Status status = Status::ok;
  std::string found;
  std::string advice;  ///< "" if there is nothing to do
};

using Checks = std::vector<Check>;

Checks check_mpis();
Checks check_clocks();
Checks check_perf();
/// `folder` need not exist yet. Nothing is left in it.
Checks check_storage(const Path& folder);
Checks check_limits();
Checks check_parts();

}  // namespace rankscope::doctor
