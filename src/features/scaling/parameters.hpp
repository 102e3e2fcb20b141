// Which parameters a study has, and the settings that --at and --hold-out name.
#pragma once

#include "features/scaling/study.hpp"

namespace rankscope::scaling {

/// Something that may serve as a parameter, with its value in each run or row; NaN where it has none.
struct Variable {
  std::string name;
  std::vector<double> values;
};

/// Is `typed` that name, or are both names for the rank count?
bool is_known_as(const std::string& name, const std::string& typed);

/// The names that --parameter gives.
std::vector<std::string> chosen_parameters(const Arguments& arguments);

/// What --values gives, the numeric tags, and the rank count.
std::vector<Variable> variables_of_runs(const Request& request);

/// Chooses among the variables, and reads the options. `Study::settings` has one for each of their values.
Study plan_study(std::span<const Variable> variables, const Arguments& arguments,
                 std::vector<std::string>& warnings);

}  // namespace rankscope::scaling
