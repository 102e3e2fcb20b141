#include "recorder/mesh/elements.hpp"

#include <cfloat>
#include <cinttypes>

#include "format/log.hpp"
#include "recorder/mesh/misuse.hpp"

namespace rankscope::recorder::mesh {

using format::MeshRecord;

/// Adds a row if there is none; `no_row` when memory is short.
uint32_t Elements::row_of(uint64_t id) {
  if (last_row_ < ids_.size() && ids_[last_row_] == id) return last_row_;
  if (last_row_ + 1 < ids_.size() && ids_[last_row_ + 1] == id) return ++last_row_;
  if (id == 0 && row_of_zero_ != no_row) return last_row_ = row_of_zero_;
  if (const uint32_t* row = rows_by_id_.find(id)) return last_row_ = *row;
  if (!rows_.pad_to(ids_.size() + 1) || !ids_.push(id)) return no_row;
  has_changed_ = true;
  last_row_ = static_cast<uint32_t>(ids_.size() - 1);
  index(id, last_row_);
  return last_row_;
}

void Elements::index(uint64_t id, uint32_t row) {
  if (id == 0)
    row_of_zero_ = row;
  else if (row == no_row)
    rows_by_id_.erase(id);
  else if (!rows_by_id_.set(id, row))
    abandon();
}

void Elements::describe(uint64_t id, const Bytes& fields) {
  const uint32_t at = row_of(id);
  if (at == no_row) return;
  Row& row = rows_[at];
  const uint64_t digest = XXH3_64bits(fields.begin(), fields.size());
  if (row.slot == no_slot || digest != row.digest) {
    if (row.is_fresh && row.state == State::held)
      misuse("element %" PRIu64 " is a duplicate: its id was described twice in a step, and the later counts",
             id);
    out_.record(MeshRecord::element, fields);
    row.slot = slot_count_++;
    row.digest = digest;
    row.has_new_neighbours = row.neighbours != nullptr;  // a new slot has none
  }
  row.state = State::held;
  row.is_fresh = has_changed_ = true;
}

void Elements::set_neighbours(uint64_t id, const Bytes& list) {
  const uint32_t at = row_of(id);
  if (at == no_row) return;
  Row& row = rows_[at];
  if (std::ranges::equal(std::span(row.neighbours, row.neighbours_size), list)) return;
  auto* copy = static_cast<uint8_t*>(std::realloc(row.neighbours, list.size()));
  if (copy == nullptr) {
    abandon();
    return;
  }
  std::ranges::copy(list, copy);
  row.neighbours = copy;
  row.neighbours_size = static_cast<uint32_t>(list.size());
  row.has_new_neighbours = has_changed_ = true;
}

void Elements::let_go(uint64_t id, const char* verb) {
  const uint32_t at = row_of(id);
  if (at == no_row) return;
  State& state = rows_[at].state;
  // It may have just come from another rank. A program that describes everything again does not say so.
  if (!is_redescribed_ && (state == State::unknown || state == State::gone))
    out_.record(MeshRecord::claim, fields_.start().number(id).text(verb));
  state = State::gone;
  has_changed_ = true;
}

void Elements::doubt_all() {
  for (Row& row : rows_)
    if (row.state == State::held) row.state = State::doubted;
  is_redescribed_ = has_changed_ = true;
}

void Elements::refine(uint64_t parent, std::span<const uint64_t> children) {
  adapt(MeshRecord::refine, parent, children);
  if (std::ranges::find(children, parent) == children.end()) let_go(parent, "refined");
  size_t parts = children.size();
  for (const uint64_t child : children)
    if (child != parent) bequeath(parent, child, parts--);
}

void Elements::coarsen(std::span<const uint64_t> children, uint64_t parent) {
  adapt(MeshRecord::coarsen, parent, children);
  for (const uint64_t child : children) {
    if (child == parent) continue;
    let_go(child, "coarsened");
    bequeath(child, parent, 1);
  }
}

void Elements::adapt(MeshRecord type, uint64_t parent, std::span<const uint64_t> children) {
  fields_.start().number(parent).number(children.size());
  for (const uint64_t child : children) fields_.number(child);
  out_.record(type, fields_);
  // A parent that keeps its id is described anew, which is no duplicate.
  if (const uint32_t row = row_of(parent); row != no_row) rows_[row].is_fresh = false;
}

void Elements::bequeath(uint64_t from, uint64_t to, size_t parts) {
  const Bequest bequest{row_of(from), row_of(to), static_cast<uint32_t>(parts)};
  if (bequest.from == no_row || bequest.to == no_row) return;
  if (State& state = rows_[bequest.to].state; state != State::held) state = State::promised;
  has_changed_ = true;
  carry(bequest);
  bequests_.push(bequest);
}

void Elements::carry(const Bequest& bequest) {
  for (List<double>& costs : std::span(costs_).first(metric_count())) {
    if (bequest.from >= costs.size() || !costs.pad_to(bequest.to + 1)) continue;
    const double part = costs[bequest.from] / bequest.parts;
    costs[bequest.from] -= part;
    costs[bequest.to] += part;
  }
}

int Elements::metric(std::string_view name) {
  const uint64_t digest = XXH3_64bits(name.data(), name.size());
  const uint32_t count = metric_count();
  for (uint32_t known = 0; known < count; ++known)
    if (metric_digests_[known] == digest) return static_cast<int>(known);
  if (count == most_metrics) return -1;
  metric_digests_[count] = digest;
  out_.record(MeshRecord::metric, fields_.start().number(count).text(name));
  return static_cast<int>(metric_count_++);
}

void Elements::add(std::span<const Cost> costs, Route& route) {
  constexpr size_t longest_route = size_t{1} << 22;
  if (route.position > longest_route) route.position = 0;
  if (!route.rows.pad_to(route.position + costs.size())) return;
  uint32_t* guess = route.rows.begin() + route.position;
  route.position += costs.size();
  for (const Cost& cost : costs) {
    uint32_t& row = *guess++;
    if (row >= ids_.size() || ids_[row] != cost.id) [[unlikely]] {
      row = row_of(cost.id);
      if (row == no_row) return;
    }
    List<double>& sums = costs_[cost.metric];
    if (row >= sums.size() && !sums.pad_to(ids_.size())) [[unlikely]]
      return;
    sums[row] += cost.value;
  }
}

Bytes& Elements::end_step() {
  if (has_changed_) write_changes();
  for (uint32_t metric = 0; metric < metric_count(); ++metric) write_costs(metric);
  if (has_changed_) drop_departed();
  has_changed_ = is_redescribed_ = false;
  return out_;
}

void Elements::write_changes() {
  // A timer may have ended after its element did.
  for (const Bequest& bequest : bequests_)
    if (rows_[bequest.from].state != State::held) carry(bequest);
  bequests_.clear();
  held_.clear();
  for (uint32_t at = 0; at < ids_.size(); ++at) {
    Row& row = rows_[at];
    if (row.state != State::held) {
      write_departure(at);
      continue;
    }
    if (row.has_new_neighbours)
      out_.record(MeshRecord::neighbours,
                  fields_.start().number(row.slot).bytes(row.neighbours, row.neighbours_size));
    row.is_fresh = row.has_new_neighbours = false;
    held_.push(at);
  }
  const auto slot_of = [&](uint32_t row) { return rows_[row].slot; };
  if (!std::ranges::is_sorted(held_, {}, slot_of)) std::ranges::sort(held_, {}, slot_of);
}

void Elements::write_departure(uint32_t row) {
  const uint64_t id = ids_[row];
  const State state = rows_[row].state;
  const uint64_t slot = rows_[row].slot;
  const size_t without_costs = fields_.start().number(id).number(slot != no_slot ? slot + 1 : 0).size();
  for (uint32_t metric = 0; metric < metric_count(); ++metric)
    if (const List<double>& costs = costs_[metric]; row < costs.size() && costs[row] > 0)
      fields_.number(metric).real(static_cast<float>(std::min<double>(costs[row], FLT_MAX)));
  const bool has_cost = fields_.size() > without_costs;
  if (has_cost && state != State::unknown) out_.record(MeshRecord::departed, fields_);
  if (slot != no_slot) out_.record(MeshRecord::remove, fields_.start().number(slot));
  if (state == State::unknown && rows_[row].neighbours != nullptr)
    misuse("element %" PRIu64 " was given neighbours, but this rank does not hold it", id);
  if (state == State::unknown && has_cost)
    misuse("element %" PRIu64 " was given a cost, but this rank does not hold it", id);
  else if (state == State::promised && !is_redescribed_)
    misuse("element %" PRIu64 " came of refining or coarsening, but was not described before the step ended",
           id);
}

void Elements::write_costs(uint32_t metric) {
  List<double>& costs = costs_[metric];
  if (costs.size() > 0 && held_.size() > 0 && costs.pad_to(ids_.size())) {
    fields_.start().number(metric).number(0).number(held_.size());
    const size_t size = held_.size() * sizeof(float);
    out_.number(static_cast<uint64_t>(MeshRecord::costs)).number(fields_.size() + size).append(fields_);
    if (!out_.resize(out_.size() + size)) return;
    uint8_t* next = out_.end() - size;
    const double* sums = costs.begin();
    for (const uint32_t row : held_) {
      const auto cost = static_cast<float>(std::min<double>(sums[row], FLT_MAX));
      std::memcpy(next, &cost, sizeof cost);
      next += sizeof cost;
    }
  }
  costs.clear();
}

/// Leaves the held rows alone, in the order of their slots.
void Elements::drop_departed() {
  if (held_.size() == ids_.size() && std::ranges::is_sorted(held_)) return;
  List<uint64_t> ids;
  List<Row> rows;
  if (!ids.resize(held_.size()) || !rows.resize(held_.size())) return ids.release();
  for (uint32_t row = 0; row < ids_.size(); ++row) {
    if (rows_[row].state == State::held) continue;
    index(ids_[row], no_row);
    std::free(rows_[row].neighbours);
  }
  for (uint32_t row = 0; row < held_.size(); ++row) {
    ids[row] = ids_[held_[row]];
    rows[row] = rows_[held_[row]];
    if (held_[row] != row) index(ids[row], row);
    held_[row] = row;
  }
  ids_.release();
  rows_.release();
  ids_ = ids;
  rows_ = rows;
}

}  // namespace rankscope::recorder::mesh
