// State variables, as the program sets them through rankscope.h. Each thread has a stream of its own.
#pragma once

namespace rankscope::recorder {

void drain_states();

}  // namespace rankscope::recorder
