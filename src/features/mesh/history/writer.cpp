#include "features/mesh/history/writer.hpp"

#include "format/log.hpp"
#include "format/varint.hpp"

namespace rankscope::mesh {

using format::MeshRecord;

Writer::Writer(Rank& rank) : rank_(&rank), raw_stream_(rank.raw_streams.size()) {
  rank.raw_streams.emplace_back().content = static_cast<uint16_t>(format::Content::mesh);
}

uint64_t Writer::element(const Element& element) {
  const std::array box{element.centre, element.extent};
  std::vector<double> reals;
  for (const Point& point : element.corners.empty() ? std::span<const Point>(box) : element.corners)
    reals.insert(reals.end(), point.begin(), point.begin() + element.dimensions);
  add_number(element.id);
  add_number(element.dimensions);
  add_number(format::wide_element | (element.is_pinned ? format::pinned_element : 0));
  add_number(element.migration_bytes);
  add_number(element.corners.size());
  add_bytes(std::as_bytes(std::span(reals)));
  end_record(MeshRecord::element);
  ids_.push_back(element.id);
  return ids_.size() - 1;
}

void Writer::neighbours(uint64_t slot, std::span<const Link> links) {
  add_number(slot);
  add_number(links.size());
  for (const Link& link : links) {
    add_number(format::zigzag(static_cast<int64_t>(link.neighbour - ids_.at(slot))));
    add_number(link.bytes);
  }
  end_record(MeshRecord::neighbours);
}

void Writer::remove(uint64_t slot) {
  add_number(slot);
  end_record(MeshRecord::remove);
}

void Writer::refine(uint64_t parent, std::span<const uint64_t> children) {
  add_family(MeshRecord::refine, parent, children);
}

void Writer::coarsen(uint64_t parent, std::span<const uint64_t> children) {
  add_family(MeshRecord::coarsen, parent, children);
}

void Writer::metric(uint64_t number, std::string_view name) {
  add_number(number);
  add_text(name);
  end_record(MeshRecord::metric);
}

void Writer::costs(uint64_t metric, std::span<const float> values, uint64_t skipped) {
  add_number(metric);
  add_number(skipped);
  add_number(values.size());
  add_bytes(std::as_bytes(values));
  end_record(MeshRecord::costs);
}

void Writer::departed(uint64_t id, std::optional<uint64_t> slot, uint64_t metric, float cost) {
  add_number(id);
  add_number(slot ? *slot + 1 : 0);
  add_number(metric);
  add_bytes(std::as_bytes(std::span(&cost, 1)));
  end_record(MeshRecord::departed);
}

void Writer::claim(uint64_t id, std::string_view verb) {
  add_number(id);
  add_text(verb);
  end_record(MeshRecord::claim);
}

void Writer::misuse(uint64_t times, std::string_view sentence) {
  add_number(times);
  add_text(sentence);
  end_record(MeshRecord::misuse);
}

void Writer::step(uint64_t number, std::optional<Interval> interval) {
  for (const Time time : {interval.value_or(Interval{}).begin, interval.value_or(Interval{}).end}) {
    add_number(static_cast<uint64_t>(time));
    if (interval) rank_->raw_streams[raw_stream_].times.push_back(time);
  }
  add_number(number);
  end_record(MeshRecord::step);
}

void Writer::add_number(uint64_t value) {
  std::array<uint8_t, format::max_varint_size> bytes{};
  fields_.insert(fields_.end(), bytes.data(), format::put(bytes.data(), value));
}

void Writer::add_bytes(std::span<const std::byte> values) {
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  fields_.insert(fields_.end(), first, first + values.size_bytes());
}

void Writer::add_text(std::string_view text) {
  add_number(text.size());
  fields_.insert(fields_.end(), text.begin(), text.end());
}

void Writer::add_family(MeshRecord type, uint64_t parent, std::span<const uint64_t> children) {
  add_number(parent);
  add_number(children.size());
  for (const uint64_t child : children) add_number(child);
  end_record(type);
}

void Writer::end_record(MeshRecord type) {
  std::array<uint8_t, 1 + format::max_varint_size> head{static_cast<uint8_t>(type)};
  const uint8_t* head_end = format::put(&head[1], fields_.size());
  Column<uint8_t>& bytes = rank_->raw_streams[raw_stream_].bytes;
  for (const uint8_t* byte = head.data(); byte != head_end; ++byte) bytes.push_back(*byte);
  for (const uint8_t byte : fields_) bytes.push_back(byte);
  fields_.clear();
}

}  // namespace rankscope::mesh
