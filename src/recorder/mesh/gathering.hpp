// Timers and costs. Each thread notes them in a short list of its own, with no lock and no look-up, and
// hands that to the elements when it is full or a step ends.
#pragma once

#include "recorder/mesh/elements.hpp"

namespace rankscope::recorder::mesh {

inline Mutex mesh_mutex;
inline Elements elements;  ///< under `mesh_mutex`

/// Whether `record` runs this process. The first call sets up, and begins the first step.
bool is_listening();

/// With `mesh_mutex` held: hands every thread's costs to the elements.
void collect_costs();
/// With `mesh_mutex` held.
void end_step();

}  // namespace rankscope::recorder::mesh
