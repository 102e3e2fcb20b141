// The option --steps.
#pragma once

#include "report/options.hpp"

namespace rankscope::mesh {

class StepChoice {
 public:
  static Option option() { return {"steps", "LIST", "Only these steps, such as 10-20,30"}; }

  /// Without the option, all steps.
  explicit StepChoice(const Arguments& arguments);

  /// These take a step's number as the source counts.
  bool holds(int64_t number) const;
  bool ends_before(int64_t number) const;

 private:
  std::vector<std::pair<int64_t, int64_t>> ranges_;  ///< first and last
};

}  // namespace rankscope::mesh
