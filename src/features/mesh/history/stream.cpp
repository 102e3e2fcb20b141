#include "features/mesh/history/stream.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace rankscope::mesh {

using format::ByteReader;
using format::MeshRecord;

namespace {

ByteReader raw_stream_reader(const RawStream& raw_stream) {
  return ByteReader({raw_stream.bytes.begin(), raw_stream.bytes.size()});
}

void survey_costs(ByteReader& reader, Survey& survey) {
  bool& has_costs = survey.has_costs[reader.number()];
  reader.number();
  for (uint64_t left = read_count(reader, sizeof(float)); left > 0 && !has_costs; --left)
    has_costs = read_real(reader) > 0;
}

void survey_departure(ByteReader& reader, Survey& survey) {
  reader.number();
  reader.number();
  while (!reader.at_end()) {
    const uint64_t metric = reader.number();
    if (read_real(reader) > 0) survey.has_costs[metric] = true;
  }
}

}  // namespace

Survey survey_stream(const RawStream& raw_stream) {
  Survey survey;
  ByteReader bytes = raw_stream_reader(raw_stream);
  while (const auto record = next_record(bytes)) {
    ByteReader reader(record->fields);
    if (record->type == MeshRecord::element) {
      survey.widest = std::max(survey.widest, read_shape(record->fields).width());
    } else if (record->type == MeshRecord::costs) {
      survey_costs(reader, survey);
    } else if (record->type == MeshRecord::departed) {
      survey_departure(reader, survey);
    } else if (record->type == MeshRecord::metric) {
      const uint64_t number = reader.number();
      if (const auto name = reader.text(); !name.empty()) survey.metric_names[number] = printable(name);
      survey.has_costs.try_emplace(number);
    } else if (record->type == MeshRecord::step) {
      reader.number();
      reader.number();
      const auto number = static_cast<int64_t>(reader.number());
      survey.step_numbers.push_back(reader.failed() ? std::ssize(survey.step_numbers) : number);
    }
  }
  return survey;
}

Stream::Stream(int rank, const RawStream& raw_stream, std::map<uint64_t, size_t> metrics)
    : rank_(rank), bytes_(raw_stream_reader(raw_stream)), metrics_(std::move(metrics)) {}

bool Stream::read_step(int64_t number, Complaints& complaints) {
  step_ = number;
  has_changed_ = false;
  families_.clear();
  departures_.clear();
  claims_.clear();
  removed_ids_.clear();
  cost_records_.clear();
  const size_t first_new = slots_.size();
  for (auto record = next_record(bytes_); record && record->type != MeshRecord::step;
       record = next_record(bytes_))
    read(*record, complaints);
  if (!has_changed_) return false;
  drop_replaced(first_new);
  std::erase_if(slots_, [](const Slot& slot) { return slot.is_gone; });
  return true;
}

void Stream::read(const Record& record, Complaints& complaints) {
  ByteReader reader(record.fields);
  switch (record.type) {
    case MeshRecord::element: {
      const uint64_t id = reader.number();
      slots_.push_back(
          {.number = slot_count_++, .id = id, .shape = record.fields, .is_gone = reader.failed()});
      has_changed_ = true;
      break;
    }
    case MeshRecord::neighbours:
      if (Slot* slot = read_slot(reader)) slot->links = reader.bytes(reader.remaining());
      break;
    case MeshRecord::remove:
      if (Slot* slot = read_slot(reader)) {
        slot->is_gone = true;
        removed_ids_.push_back(slot->id);
      }
      break;
    case MeshRecord::departed:
      read_departure(reader);
      break;
    case MeshRecord::claim:
      if (const Claim claim{reader.number(), reader.text()}; !reader.failed()) claims_.push_back(claim);
      break;
    case MeshRecord::refine:
    case MeshRecord::coarsen:
      read_family(reader, record.type == MeshRecord::refine);
      break;
    case MeshRecord::costs:
      cost_records_.push_back(record.fields);
      break;
    case MeshRecord::misuse:
      read_misuse(reader, complaints);
      break;
    default:
      break;
  }
  if (reader.failed()) complaints.add("record", place() + ": a damaged record was left out");
}

Slot* Stream::read_slot(ByteReader& reader) {
  const uint64_t number = reader.number();
  if (number >= slot_count_) reader.fail();
  if (reader.failed() || slots_.empty()) return nullptr;
  // Neighbours mostly follow their element at once.
  const auto slot = slots_.back().number == number
                        ? slots_.end() - 1
                        : std::ranges::lower_bound(slots_, number, {}, &Slot::number);
  if (slot == slots_.end() || slot->number != number) return nullptr;
  has_changed_ = true;
  return &*slot;
}

void Stream::read_family(ByteReader& reader, bool is_refinement) {
  Family family{is_refinement, {reader.number()}, {}};
  family.new_ids.resize(read_count(reader, 1));
  for (uint64_t& child : family.new_ids) child = reader.number();
  if (reader.failed() || family.new_ids.empty()) return;
  if (!is_refinement) family.old_ids.swap(family.new_ids);
  families_.push_back(std::move(family));
  has_changed_ = true;
}

void Stream::read_departure(ByteReader& reader) {
  Departure departure{{.id = reader.number()}};
  const uint64_t number = reader.number() - 1;
  if (const auto slot = std::ranges::lower_bound(slots_, number, {}, &Slot::number);
      slot != slots_.end() && slot->number == number)
    departure.slot.shape = slot->shape;
  while (!reader.at_end()) {
    const auto metric = metrics_.find(reader.number());
    const float cost = read_real(reader);
    if (!(cost >= 0 && cost <= largest_real)) reader.fail();
    if (metric != metrics_.end()) departure.costs.emplace_back(metric->second, cost);
  }
  if (reader.failed()) return;
  departures_.push_back(std::move(departure));
  has_changed_ = true;
}

void Stream::read_misuse(ByteReader& reader, Complaints& complaints) const {
  const uint64_t times = reader.number();
  const std::string sentence = printable(reader.text());
  if (reader.failed()) return;
  std::string kind = "misuse " + sentence;  // the same for every element
  std::erase_if(kind, [](char letter) { return letter >= '0' && letter <= '9'; });
  complaints.add(kind, fmt::format("{}: {}", place(), sentence), times);
}

void Stream::drop_replaced(size_t first_new) {
  std::vector<std::pair<uint64_t, size_t>> described;  // id and position
  for (size_t i = first_new; i < slots_.size(); ++i) described.emplace_back(slots_[i].id, i);
  if (described.empty()) return;
  std::ranges::sort(described);
  for (size_t i = 1; i < described.size(); ++i)
    if (described[i - 1].first == described[i].first) slots_[described[i - 1].second].is_gone = true;
  for (Slot& slot : std::span(slots_).first(first_new))
    slot.is_gone |= std::ranges::binary_search(described, slot.id, {}, &std::pair<uint64_t, size_t>::first);
}

void Stream::add_costs(std::vector<std::vector<float>>& costs, Complaints& complaints) const {
  for (const auto fields : cost_records_) {
    ByteReader reader(fields);
    const auto metric = metrics_.find(reader.number());
    const uint64_t skipped = std::min<uint64_t>(reader.number(), slots_.size());
    const uint64_t count = read_count(reader, sizeof(float));
    if (reader.failed() || count > slots_.size() - skipped)
      complaints.add("costs", place() + ": costs that fit no element were left out");
    if (metric == metrics_.end()) continue;
    std::vector<float>& totals = costs[metric->second];
    for (const Slot& slot : std::span(slots_).subspan(skipped, std::min(count, slots_.size() - skipped))) {
      const float cost = read_real(reader);
      if (cost >= 0 && cost <= largest_real)
        totals[slot.element] = std::min(totals[slot.element] + cost, largest_real);
      else
        complaints.add("cost",
                       fmt::format("{}: element {} costs {}, which counts as 0", place(), slot.id, cost));
    }
  }
}

std::string Stream::place() const { return fmt::format("mesh step {}, rank {}", step_, rank_); }

}  // namespace rankscope::mesh
