// The process's mesh stream, which takes whole steps.
#pragma once

#include <cstdint>
#include <span>

namespace rankscope::recorder::mesh {

/// A step of any size. One that ends before MPI_Init waits in memory until there is a log.
void write_step(std::span<const uint8_t> records);

void drain_steps();

}  // namespace rankscope::recorder::mesh
