// The laws of the runs' state chain, and the shares, throughputs and efficiency that follow from them.
#pragma once

#include "features/scaling/outlook.hpp"

namespace rankscope::scaling {

/// Those of `sequence_options`, and --useful.
std::vector<Option> chain_options();

/// Did the user's program or options choose the states? They are then what the user came for.
bool has_chosen_states(const Request& request);

/// None for files of measurements, and, with a warning, for runs that have too many states. Adds any
/// resource to the report.
std::vector<Fitted> fit_chain_quantities(const Request& request, const Study& study, Report& report);

}  // namespace rankscope::scaling
