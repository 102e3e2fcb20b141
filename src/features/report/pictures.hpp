// Pictures of a run, as HTML figures with their own legends.
#pragma once

#include "engine/tiles/scene.hpp"

namespace rankscope {

std::string timeline_figure(const Scene& scene, const Selection& selection);

/// Empty if there are no messages.
std::string matrix_figure(const Scene& scene, const Selection& selection);

}  // namespace rankscope
