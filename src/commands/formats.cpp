#include "commands/formats.hpp"

#include "interchange/chrome/chrome.hpp"
#include "interchange/csv/csv.hpp"
#include "interchange/otf2/otf2.hpp"
#include "interchange/paraver/paraver.hpp"
#include "interchange/saved/saved.hpp"
#include "interchange/simgrid/simgrid.hpp"

namespace rankscope {

const std::vector<InputFormat>& input_formats() {
  static const std::vector<InputFormat> formats = {
      // Those with a sure signature come first.
      saved_input(),  //
      otf2_input(),  paraver_input(), chrome_input(), csv_input(),
  };
  return formats;
}

const std::vector<OutputFormat>& output_formats() {
  static const std::vector<OutputFormat> formats = {
      // By name.
      chrome_output(),
      otf2_output(),
      simgrid_output(),
  };
  return formats;
}

}  // namespace rankscope
