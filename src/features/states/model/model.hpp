// `model`: a semi-Markov chain over a run's states, and whether it deserves trust.
#pragma once

#include "features/common/command.hpp"
#include "features/states/model/fitted.hpp"

namespace rankscope {

struct Modelled {
  std::shared_ptr<const model::Model> model;
  Report report;
};

/// Fits the request's runs, or reads its --load.
Modelled make_model(const Request& request);

Command model_command();

}  // namespace rankscope
