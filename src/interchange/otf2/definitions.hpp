// An archive's global definitions, as it gives them. Ids may be sparse, out of order, repeated or dangling.
#pragma once

#include <map>
#include <unordered_map>

#include "interchange/otf2/library.hpp"

namespace rankscope::otf2 {

/// What `map` has for `key`, or an empty value.
template <class Map>
const typename Map::mapped_type& lookup(const Map& map, const typename Map::key_type& key) {
  static const typename Map::mapped_type nothing{};
  const auto found = map.find(key);
  return found != map.end() ? found->second : nothing;
}

struct Definitions {
  static constexpr uint32_t none = OTF2_UNDEFINED_UINT32;
  using Properties = std::vector<std::pair<OTF2_StringRef, OTF2_StringRef>>;

  struct Node {
    OTF2_StringRef name = none, kind = none;
    OTF2_SystemTreeNodeRef parent = none;
  };
  struct Process {
    OTF2_StringRef name = none;
    OTF2_LocationGroupType type = OTF2_LOCATION_GROUP_TYPE_UNKNOWN;
    OTF2_SystemTreeNodeRef node = none;
    OTF2_LocationGroupRef creator = none;
  };
  struct Stream {
    OTF2_StringRef name = none;
    OTF2_LocationType type = OTF2_LOCATION_TYPE_UNKNOWN;
    uint64_t events = 0;
    OTF2_LocationGroupRef process = none;
  };
  struct Line {
    OTF2_StringRef file = none;
    uint32_t number = 0;
  };
  struct Region {
    OTF2_StringRef name = none;
    Line line;
    OTF2_RegionRole role = OTF2_REGION_ROLE_UNKNOWN;
    OTF2_Paradigm paradigm = OTF2_PARADIGM_UNKNOWN;
  };
  struct Context {
    OTF2_RegionRef region = none;
    OTF2_SourceCodeLocationRef line = none;
  };
  struct Group {
    bool is_self = false;
    bool has_world_ranks = false;  ///< events name its members by their world ranks
    std::vector<uint64_t> members;
  };
  struct Comm {
    OTF2_StringRef name = none;
    OTF2_GroupRef group = none;
    std::optional<OTF2_GroupRef> other_group;
    OTF2_CommRef parent = none;
  };
  struct Member {
    OTF2_StringRef name = none, unit = none;
    OTF2_MetricMode mode = OTF2_METRIC_ABSOLUTE_POINT;
    double scale = 1;
  };
  struct Instance {
    OTF2_MetricRef metric_class = none;
    OTF2_LocationGroupRef scope = none;
  };
  struct Handle {
    OTF2_StringRef name = none;
    OTF2_IoFileRef file = none;
  };

  std::string creator;
  uint64_t ticks_per_second = 0, first_tick = 0;
  std::unordered_map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_AttributeRef, OTF2_StringRef> attributes;
  std::map<OTF2_ParameterRef, OTF2_StringRef> parameters;
  std::map<OTF2_SystemTreeNodeRef, Node> nodes;
  std::map<OTF2_LocationGroupRef, Process> processes;
  std::map<OTF2_LocationRef, Stream> streams;
  std::map<OTF2_RegionRef, Region> regions;
  std::map<OTF2_SourceCodeLocationRef, Line> lines;
  std::map<OTF2_CallingContextRef, Context> contexts;
  std::vector<OTF2_LocationRef> mpi_streams;  ///< by world rank
  std::map<OTF2_GroupRef, Group> mpi_groups;
  std::map<OTF2_CommRef, Comm> comms;
  std::map<OTF2_RmaWinRef, OTF2_CommRef> windows;
  std::map<OTF2_MetricMemberRef, Member> members;
  std::map<OTF2_MetricRef, std::vector<OTF2_MetricMemberRef>> metric_classes;
  std::map<OTF2_MetricRef, Instance> metric_instances;
  std::map<OTF2_IoFileRef, OTF2_StringRef> files;
  std::map<OTF2_IoHandleRef, Handle> handles;
  std::map<uint64_t, Properties> node_properties, process_properties, stream_properties, context_properties;
  uint64_t unknown = 0;  ///< of kinds that are newer than the library

  const std::string& text(OTF2_StringRef string) const { return lookup(strings, string); }
  /// Empty if there is none.
  std::string_view property(const Properties& properties, std::string_view name) const;
  /// 0 if there is none.
  int64_t number(const Properties& properties, std::string_view name) const;
};

Definitions read_definitions(const Archive& archive);

}  // namespace rankscope::otf2
