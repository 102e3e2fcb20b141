#include "commands/formats.hpp"

namespace rankscope {

const std::vector<InputFormat>& input_formats() {
  static const std::vector<InputFormat> formats = {
      // Those with a sure signature come first.
  };
  return formats;
}

const std::vector<OutputFormat>& output_formats() {
  static const std::vector<OutputFormat> formats = {
      // By name.
  };
  return formats;
}

}  // namespace rankscope
