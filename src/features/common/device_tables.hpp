// What the GPUs did, as tables and sentences.
#pragma once

#include "engine/time/device_use.hpp"
#include "features/common/command.hpp"

namespace rankscope {

/// `devices` and `device_idle`.
std::vector<Table> device_tables(const Run& run);

/// Those with which the report of a run with GPUs opens.
std::vector<std::string> describe_devices(const Run& run);

}  // namespace rankscope
