// Fills a trace's shared tables, so that equal things get equal ids. For one thread at a time.
#pragma once

#include <map>
#include <unordered_map>

#include "trace/model/trace.hpp"

namespace rankscope {

class Catalogue {
 public:
  /// Gives an empty trace its ranks, the world communicator and the unknown location.
  Catalogue(Trace& trace, size_t rank_count);

  FunctionId function(const std::string& name);
  LocationId location(const Location& location);
  SiteId site(FunctionId function, LocationId location = LocationId(0), FrameId callers = {},
              FrameId through = {}, SiteId of_all_stages = {});
  FrameId frame(FrameId parent, LocationId location);
  MetricId metric(const Metric& metric);
  PhaseId phase(PhaseId parent, const std::string& name);
  uint32_t file(const std::string& path);
  uint32_t group(const std::vector<int>& members);

  /// Always a new one, since communicators with the same members are still distinct.
  CommId add_communicator(Communicator communicator);

 private:
  void make_room_for_files();

  Trace& trace_;
  std::unordered_map<std::string, FunctionId> functions_;
  std::map<Location, LocationId> locations_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, SiteId> sites_;
  std::unordered_map<uint64_t, FrameId> frames_;
  std::unordered_map<std::string, MetricId> metrics_;
  std::map<std::pair<uint32_t, std::string>, PhaseId> phases_;
  /// A hash table of 1 + the files' numbers, with each hash above. A node for each of millions would take
  /// more than its path.
  std::vector<uint64_t> files_;
  std::map<std::vector<int>, uint32_t> groups_;
};

}  // namespace rankscope
