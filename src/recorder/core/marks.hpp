// Phases and pauses, as the program asks for them through rankscope.h or MPI_Pcontrol.
#pragma once

namespace rankscope::recorder {

void set_paused(bool paused);
bool is_paused();

/// Writes the phases and the pause that began before the recording did. Call within MPI_Init's wrapper.
void write_early_marks();

}  // namespace rankscope::recorder
