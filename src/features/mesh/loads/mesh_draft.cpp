#include "features/mesh/loads/mesh_draft.hpp"

#include <map>

#include "trace/model/catalogue.hpp"

namespace rankscope::loads {
namespace {

template <class Held>
const Held* held_with_id(const std::vector<Held>& sorted, uint64_t id) {
  const auto found = std::ranges::lower_bound(sorted, id, {}, [](const Held& held) { return held.item.id; });
  return found != sorted.end() && found->item.id == id ? &*found : nullptr;
}

/// The elements that only `children` has, by their parent, where only `parents` has that.
template <class Held>
std::map<uint64_t, std::vector<uint64_t>> families_of(const std::vector<Held>& children,
                                                      const std::vector<Held>& parents) {
  std::map<uint64_t, std::vector<uint64_t>> families;
  for (const Held& child : children)
    if (const auto parent = child.item.parent; parent && !held_with_id(parents, child.item.id) &&
                                               held_with_id(parents, *parent) &&
                                               !held_with_id(children, *parent))
      families[*parent].push_back(child.item.id);
  return families;
}

}  // namespace

MeshDraft::MeshDraft(size_t rank_count, int dimensions, const std::vector<std::string>& metrics)
    : dimensions_(dimensions), metric_count_(metrics.size() + 1) {
  const Catalogue catalogue(trace_, rank_count);
  for (Rank& rank : trace_.ranks) {
    mesh::Writer& writer = writers_.emplace_back(rank);
    for (size_t metric = 0; metric < metrics.size(); ++metric) writer.metric(metric + 1, metrics[metric]);
  }
}

void MeshDraft::add(Snapshot snapshot) {
  std::vector<Held> now;
  now.reserve(snapshot.items.size());
  for (Item& item : snapshot.items) now.push_back({std::move(item), 0, static_cast<uint32_t>(now.size())});
  std::ranges::sort(now, {}, [](const Held& held) { return held.item.id; });
  write_adaptation(now);
  write_changes(now);
  write_costs(now, snapshot.costs);
  for (mesh::Writer& writer : writers_) writer.step(snapshot.number);
  last_ = std::move(now);
}

void MeshDraft::write_adaptation(const std::vector<Held>& now) {
  for (const auto& [parent, children] : families_of(now, last_))
    writers_[held_with_id(last_, parent)->item.rank].refine(parent, children);
  for (const auto& [parent, children] : families_of(last_, now))
    writers_[held_with_id(now, parent)->item.rank].coarsen(parent, children);
}

void MeshDraft::write_changes(std::vector<Held>& now) {
  for (const Held& old : last_)
    if (const Held* held = held_with_id(now, old.item.id);
        held == nullptr || held->item.rank != old.item.rank)
      writers_[old.item.rank].remove(old.slot);
  std::vector<mesh::Link> links;
  for (Held& held : now) {
    const Item& item = held.item;
    if (const Held* old = held_with_id(last_, item.id); old != nullptr && old->item == item) {
      held.slot = old->slot;
      continue;
    }
    mesh::Writer& writer = writers_[item.rank];
    held.slot = static_cast<uint32_t>(writer.element({item.id, item.has_position ? dimensions_ : 0,
                                                      item.centre, item.extent, item.bytes, item.is_pinned}));
    links.clear();
    for (const Link& link : item.links) links.push_back({link.id, link.bytes});
    if (!links.empty()) writer.neighbours(held.slot, links);
  }
}

void MeshDraft::write_costs(const std::vector<Held>& now, const std::vector<float>& costs) {
  std::vector<std::vector<std::pair<uint32_t, uint32_t>>> rows(writers_.size());
  for (const Held& held : now) rows[held.item.rank].emplace_back(held.slot, held.row);
  std::vector<float> values;
  for (size_t rank = 0; rank < rows.size(); ++rank) {
    std::ranges::sort(rows[rank]);
    for (size_t metric = 0; metric < metric_count_ && !rows[rank].empty(); ++metric) {
      values.clear();
      for (const auto& [slot, row] : rows[rank]) values.push_back(costs[row * metric_count_ + metric]);
      writers_[rank].costs(metric, values);
    }
  }
}

Trace MeshDraft::finish(std::string format) {
  trace_.format = std::move(format);
  return std::move(trace_);
}

}  // namespace rankscope::loads
