#include "features/mesh/history/departures.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "base/text.hpp"

namespace rankscope::mesh {
namespace {

using FamiliesByOldId = std::unordered_map<uint64_t, const Family*>;

/// Empty if any part of it comes to nothing.
std::vector<Handover> heirs_of(const Handover& whole, const FamiliesByOldId& families,
                               const std::function<bool(uint64_t)>& is_held) {
  constexpr size_t most_looks = 4096;  // families may form a cycle
  std::vector<Handover> heirs;
  std::vector<Handover> pending{whole};
  for (size_t looks = 0; !pending.empty(); ++looks) {
    const Handover part = pending.back();
    pending.pop_back();
    if (is_held(part.heir)) {
      heirs.push_back(part);
      continue;
    }
    const auto family = families.find(part.heir);
    if (family == families.end()) return {};
    const std::vector<uint64_t>& ids = family->second->new_ids;
    if (looks + pending.size() + ids.size() > most_looks) return {};
    for (const uint64_t id : ids)
      pending.push_back({part.departure, part.rank, id, part.share / static_cast<float>(ids.size())});
  }
  return heirs;
}

}  // namespace

std::vector<Handover> follow_departures(std::vector<Stream>& streams,
                                        const std::function<bool(uint64_t id)>& is_held) {
  if (std::ranges::all_of(streams, [](Stream& stream) { return stream.departures().empty(); })) return {};
  FamiliesByOldId families;
  for (const Stream& stream : streams)
    for (const Family& family : stream.families())
      for (const uint64_t id : family.old_ids) families[id] = &family;
  std::vector<Handover> all;
  for (Stream& stream : streams)
    for (Departure& departure : stream.departures()) {
      const Handover whole{&departure, stream.rank(), departure.slot.id, 1};
      const std::vector<Handover> heirs = heirs_of(whole, families, is_held);
      if (heirs.empty()) all.push_back(whole);
      all.insert(all.end(), heirs.begin(), heirs.end());
    }
  return all;
}

void check_claims(const std::vector<Stream>& streams, Complaints& complaints) {
  if (std::ranges::all_of(streams, [](const Stream& stream) { return stream.claims().empty(); })) return;
  std::unordered_multimap<uint64_t, int> sources;
  for (const Stream& stream : streams) {
    for (const uint64_t id : stream.removed_ids()) sources.emplace(id, stream.rank());
    for (const Family& family : stream.families())
      for (const uint64_t id : family.new_ids) sources.emplace(id, stream.rank());
  }
  for (const Stream& stream : streams)
    for (const Claim& claim : stream.claims()) {
      const auto [first, last] = sources.equal_range(claim.id);
      if (std::none_of(first, last, [&](const auto& source) { return source.second != stream.rank(); }))
        complaints.add("claim " + printable(claim.verb),
                       fmt::format("{}: element {} was {}, but this rank does not hold it", stream.place(),
                                   claim.id, printable(claim.verb)));
    }
}

}  // namespace rankscope::mesh
