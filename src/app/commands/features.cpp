// The one list of features, in the order of the help.
#include "features/causes/feature.hpp"
#include "features/common/feature.hpp"
#include "features/counters/feature.hpp"
#include "features/diff/feature.hpp"
#include "features/efficiency/feature.hpp"
#include "features/events/feature.hpp"
#include "features/export/feature.hpp"
#include "features/hang/feature.hpp"
#include "features/info/feature.hpp"
#include "features/io/feature.hpp"
#include "features/mesh/feature.hpp"
#include "features/messages/feature.hpp"
#include "features/paging/feature.hpp"
#include "features/patterns/feature.hpp"
#include "features/probes/feature.hpp"
#include "features/profile/feature.hpp"
#include "features/replay/feature.hpp"
#include "features/report/feature.hpp"
#include "features/scaling/feature.hpp"
#include "features/source/feature.hpp"
#include "features/states/feature.hpp"
#include "features/timeline/feature.hpp"
#include "features/waits/feature.hpp"

namespace rankscope {

const std::vector<Feature>& all_features() {
  static const std::vector<Feature> features = {
      report_feature(),      //
      info_feature(),        //
      events_feature(),      //
      profile_feature(),     //
      messages_feature(),    //
      patterns_feature(),    //
      waits_feature(),       //
      causes_feature(),      //
      efficiency_feature(),  //
      diff_feature(),        //
      replay_feature(),      //
      hang_feature(),        //
      io_feature(),          //
      paging_feature(),      //
      counters_feature(),    //
      probes_feature(),      //
      mesh_feature(),        //
      states_feature(),      //
      scaling_feature(),     //
      export_feature(),      //
      timeline_feature(),    //
      source_feature(),      //
  };
  return features;
}

}  // namespace rankscope
