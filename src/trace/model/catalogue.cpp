#include "trace/model/catalogue.hpp"

#include <bit>
#include <numeric>

namespace rankscope {
namespace {

template <class Ids, class Key, class Rows, class MakeRow>
auto intern(Ids& ids, const Key& key, Rows& rows, const MakeRow& make_row) {
  const auto [entry, is_new] = ids.try_emplace(key, rows.size());
  if (is_new) rows.push_back(make_row());
  return entry->second;
}

}  // namespace

Catalogue::Catalogue(Trace& trace, size_t rank_count) : trace_(trace) {
  trace.ranks.resize(rank_count);
  location({});
  std::vector<int> world(rank_count);
  std::iota(world.begin(), world.end(), 0);
  add_communicator({group(world), group(world), "MPI_Init"});
}

FunctionId Catalogue::function(const std::string& name) {
  return intern(functions_, name, trace_.functions, [&] {
    const FunctionClass kind = classify_function(name);
    const Construct construct = construct_named(name);
    return Function{name, kind,
                    is_mpi(kind)            ? Paradigm::mpi
                    : is_runtime(construct) ? Paradigm::threads
                                            : Paradigm::user,
                    construct};
  });
}

LocationId Catalogue::location(const Location& location) {
  return intern(locations_, location, trace_.locations, [&] { return location; });
}

SiteId Catalogue::site(FunctionId function, LocationId location, FrameId callers, FrameId through,
                       SiteId of_all_stages) {
  return intern(sites_, decltype(sites_)::key_type(function, location, callers, through), trace_.sites,
                [&] { return Site{function, location, callers, through, of_all_stages}; });
}

FrameId Catalogue::frame(FrameId parent, LocationId location) {
  return intern(frames_, uint64_t{parent} << 32 | location, trace_.frames,
                [&] { return Frame{parent, location}; });
}

MetricId Catalogue::metric(const Metric& metric) {
  return intern(metrics_, metric.name, trace_.metrics, [&] { return metric; });
}

PhaseId Catalogue::phase(PhaseId parent, const std::string& name) {
  return intern(phases_, decltype(phases_)::key_type(parent, name), trace_.phases,
                [&] { return Phase{name, parent}; });
}

void Catalogue::make_room_for_files() {
  for (const uint64_t entry :
       std::exchange(files_, std::vector<uint64_t>(std::bit_ceil(4 * trace_.files.size() + 4)))) {
    size_t slot = entry >> 32;
    while (entry != 0 && files_[slot &= files_.size() - 1] != 0) ++slot;
    if (entry != 0) files_[slot] = entry;
  }
}

uint32_t Catalogue::file(const std::string& path) {
  if (2 * trace_.files.size() >= files_.size()) make_room_for_files();
  const uint64_t hash = static_cast<uint32_t>(std::hash<std::string>()(path));
  size_t slot = hash;
  for (; files_[slot &= files_.size() - 1] != 0; ++slot)
    if (const uint32_t number = files_[slot] - 1; files_[slot] >> 32 == hash && trace_.files[number] == path)
      return number;
  trace_.files.push_back(path);
  files_[slot] = hash << 32 | trace_.files.size();
  return trace_.files.size() - 1;
}

uint32_t Catalogue::group(const std::vector<int>& members) {
  return intern(groups_, members, trace_.groups, [&] { return members; });
}

CommId Catalogue::add_communicator(Communicator communicator) {
  trace_.communicators.push_back(std::move(communicator));
  return CommId(trace_.communicators.size() - 1);
}

}  // namespace rankscope
