#include "app/commands/formats.hpp"

#include "features/mesh/loads/loads.hpp"
#include "features/mesh/vtk.hpp"
#include "features/scaling/measurements/measurements.hpp"
#include "features/states/tables/states.hpp"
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
      otf2_input(),          paraver_input(),     vt_input(),     chrome_input(),
      element_table_input(), state_table_input(), extrap_input(), measurement_table_input(),
      csv_input(),           metis_input(),
  };
  return formats;
}

const std::vector<OutputFormat>& output_formats() {
  static const std::vector<OutputFormat> formats = {
      // By name.
      chrome_output(),
      otf2_output(),
      simgrid_output(),
      vtk_output(),
  };
  return formats;
}

}  // namespace rankscope
