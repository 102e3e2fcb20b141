// What is fitted: the times and efficiencies of runs, or the columns of files of measurements.
#pragma once

#include "features/scaling/study.hpp"

namespace rankscope::scaling {

struct Survey {
  Study study;
  std::vector<Quantity> quantities;
  std::vector<std::string> sentences;  ///< on how the files were read
};

Survey survey_runs(const Request& request, std::vector<std::string>& warnings);
/// Nothing if the operands are runs. Throws if only some are.
std::optional<Survey> survey_files(const Request& request, std::vector<std::string>& warnings);

}  // namespace rankscope::scaling
