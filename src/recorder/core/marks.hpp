// Phases and pauses, as the program asks for them through rankscope.h or MPI_Pcontrol.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rankscope::recorder {

constexpr size_t longest_name = 255;

void set_paused(bool paused);
bool is_paused();
/// Counts the pauses, from 1.
uint64_t pause_number();

/// Starts the recording without waiting for MPI_Init. False if there is none.
bool start_for_marks();

/// Marks wait for MPI_Init, unless nothing suggests that it will come.
void start_if_without_mpi();

/// Starts the probes, and writes the phases and the pause that began before the recording did. Only the first
/// call does so.
void write_early_marks();

}  // namespace rankscope::recorder
