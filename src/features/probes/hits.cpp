#include "features/probes/hits.hpp"

#include <cmath>
#include <map>
#include <set>

#include "format/probe_records.hpp"

namespace rankscope::resources {
namespace {

using format::ByteReader;
using format::ChosenField;
using format::ProbeField;
using format::ProbeMode;
using format::ProbeRecordType;
using NamedValues = std::vector<std::pair<std::string_view, ProbeValue>>;

/// A probe as one rank defines it.
struct ProbeOnRank {
  size_t index = 0;
  std::span<const uint8_t> fields;
  ProbeTally tally;
  bool is_meant = true;
  std::map<uint64_t, uint64_t> last_hits;  ///< by thread
};

ChosenField next_field(ByteReader& in) {
  return {static_cast<ProbeField>(in.number()), static_cast<ProbeMode>(in.number())};
}

format::ProbeSpec spec_of(const format::ProbeView& view) {
  format::ProbeSpec spec{std::string(view.name), view.kind, std::string(view.target),
                         std::string(view.match)};
  spec.every = view.every;
  spec.module_path = view.module_path;
  spec.build_id = view.build_id;
  for (ByteReader in(view.ranks); !in.at_end();) spec.ranks.push_back(static_cast<int>(in.number()));
  for (ByteReader in(view.fields); !in.at_end();)
    if (const ChosenField chosen = next_field(in);
        chosen.field <= ProbeField::values && chosen.mode <= ProbeMode::change)
      spec.fields.push_back(chosen);
  return spec;
}

/// An unknown value becomes NaN, so that its change is unknown too.
NamedValues read_values(ByteReader& in, Probe& probe) {
  NamedValues values;
  while (!in.at_end()) {
    const auto type = static_cast<format::ProbeValueType>(in.number());
    const std::string_view name = in.text();
    if (type == format::ProbeValueType::integer)
      values.emplace_back(name, in.signed_number());
    else if (type == format::ProbeValueType::real)
      values.emplace_back(name, std::bit_cast<double>(in.fixed()));
    else if (type == format::ProbeValueType::text)
      values.emplace_back(name, std::string(in.text()));
    else if (type != format::ProbeValueType::unknown)
      break;
    if (type != format::ProbeValueType::unknown) continue;
    values.emplace_back(name, std::nan(""));
    if (const uint64_t reason = in.signed_number(); reason < format::unknown_value_words.size())
      ++probe.unknown[{std::string(name), static_cast<format::UnknownValue>(reason)}];
  }
  return values;
}

ProbeValue change_between(const ProbeValue& first, const ProbeValue& last) {
  // An unsigned value turns real at 2^63.
  if (std::holds_alternative<int64_t>(first) && std::holds_alternative<double>(last))
    return std::get<double>(last) - static_cast<double>(std::get<int64_t>(first));
  if (std::holds_alternative<double>(first) && std::holds_alternative<int64_t>(last))
    return static_cast<double>(std::get<int64_t>(last)) - std::get<double>(first);
  if (first.index() != last.index()) return last;
  if (const auto* integer = std::get_if<int64_t>(&last))
    return static_cast<int64_t>(static_cast<uint64_t>(*integer) -
                                static_cast<uint64_t>(std::get<int64_t>(first)));
  if (const auto* real = std::get_if<double>(&last)) return *real - std::get<double>(first);
  return last;
}

ProbeValue counter_value(ChosenField chosen, ByteReader& in, const ProbeRecord& record) {
  const Time taken = record.interval.length() - record.own;
  const bool is_change = chosen.mode == ProbeMode::change;
  if (chosen.field == ProbeField::wall_time) return seconds(is_change ? taken : record.interval.end);
  const uint64_t coded = in.number();
  if (coded == 0) return {};
  const int64_t number = format::unzigzag(coded - 1);
  if (chosen.field != ProbeField::cpu_time) return number;
  return seconds(is_change ? std::clamp<Time>(number, 0, taken) : number);
}

void set_values(Probe& probe, ProbeRecord& record, ChosenField chosen, const NamedValues& values,
                bool subtracts) {
  for (const auto& [name, value] : values) {
    const auto column = std::ranges::find_if(probe.columns, [&, name = name](const ProbeColumn& each) {
      return each.chosen == chosen && each.name == name;
    });
    const size_t index = column - probe.columns.begin();
    if (column == probe.columns.end()) probe.columns.push_back({chosen, std::string(name)});
    record.values.resize(probe.columns.size());
    record.values[index] = subtracts ? change_between(record.values[index], value) : value;
  }
}

class ProbeReader {
 public:
  explicit ProbeReader(ProbeDetail detail) : detail_(detail) {}

  void read_rank(int rank, const RawStream& raw_stream) {
    rank_ = rank;
    times_ = {raw_stream.times.begin(), raw_stream.times.size()};
    for (ByteReader in({raw_stream.bytes.begin(), raw_stream.bytes.size()}); !in.at_end();) {
      const auto type = static_cast<ProbeRecordType>(in.number());
      ByteReader fields(in.bytes(in.number()));
      read_record(type, fields);
    }
    for (auto& [number, local] : local_) finish_rank(local);
    local_.clear();
    first_values_.clear();
    threads_.clear();
  }

  std::vector<Probe> finish() {
    for (Probe& probe : probes_) {
      for (ProbeRecord& record : probe.records) record.values.resize(probe.columns.size());
      std::ranges::sort(probe.records, {},
                        [](const ProbeRecord& r) { return std::tuple(r.rank, r.thread, r.hit); });
    }
    return std::move(probes_);
  }

 private:
  void read_record(ProbeRecordType type, ByteReader& in) {
    const uint64_t number = in.number();
    Interval interval;
    if (format::is_hit(type) && times_.size() >= 2) {
      interval = {times_[0], times_[1]};
      times_ = times_.subspan(2);
    }
    if (type == ProbeRecordType::thread)
      threads_[static_cast<uint32_t>(number)] = static_cast<uint32_t>(in.number());
    if (type == ProbeRecordType::planned || type == ProbeRecordType::macro) return define(number, type, in);
    const auto found = local_.find(number);
    if (found == local_.end()) return;
    ProbeTally& tally = found->second.tally;
    if (format::is_hit(type)) add_hit(found->second, interval, in, type == ProbeRecordType::measured_hit);
    if (type == ProbeRecordType::problem) tally.problem = in.text();
    if (type == ProbeRecordType::tally) {
      tally.seen = in.number();
      tally.skipped = in.number();
    }
    if (type == ProbeRecordType::first_values && detail_ == ProbeDetail::records) {
      const std::array<uint64_t, 3> key = {found->second.index, in.number(), in.number()};
      first_values_[key] = read_values(in, probes_[found->second.index]);
    }
  }

  void define(uint64_t number, ProbeRecordType type, ByteReader& in) {
    static constexpr auto usual_fields = std::bit_cast<std::array<uint8_t, 4>>(format::usual_macro_fields);
    format::ProbeView view;
    if (type == ProbeRecordType::macro) {
      view.name = view.target = view.match = in.text();
      view.fields = usual_fields;
    } else if (!view.read(in.bytes(in.number()))) {
      return;
    }
    format::ProbeSpec spec = spec_of(view);
    const bool is_meant = spec.ranks.empty() || std::ranges::count(spec.ranks, rank_) > 0;
    const auto [entry, is_new] = indexes_.try_emplace({type, format::encode(spec)}, probes_.size());
    if (is_new) add_probe(std::move(spec));
    local_[number] = {entry->second, view.fields, {.rank = rank_, .problem = {}}, is_meant, {}};
  }

  void add_probe(format::ProbeSpec spec) {
    // A macro that the plan does not select may still share its name with a planned probe.
    while (!names_.insert(spec.name).second) spec.name += "_macro";
    Probe& probe = probes_.emplace_back();
    for (const ChosenField chosen : spec.fields)
      if (chosen.field != ProbeField::values)
        probe.columns.push_back({chosen, format::probe_field_names[static_cast<size_t>(chosen.field)]});
    probe.definition = std::move(spec);
  }

  void add_hit(ProbeOnRank& local, Interval interval, ByteReader& in, bool is_measured) {
    const std::array<uint64_t, 3> key = {local.index, in.number(), in.number()};
    const auto [index, thread, hit] = key;
    ++local.tally.kept;
    local.last_hits[thread] = std::max(local.last_hits[thread], hit);
    if (detail_ != ProbeDetail::records) return;
    in.number();  // the two times, which `interval` has on the common clock
    const auto ticks = static_cast<double>(std::max<uint64_t>(1, in.number()));
    Probe& probe = probes_[index];
    ProbeRecord record{rank_, static_cast<uint32_t>(thread), hit, interval, {}};
    if (is_measured) {
      const double share = std::min(1.0, static_cast<double>(in.number()) / ticks);
      record.own = static_cast<Time>(share * static_cast<double>(interval.length()));
      record.doubt = static_cast<Time>(std::min<uint64_t>(in.number(), INT64_MAX));
    }
    for (ByteReader list(local.fields); !list.at_end();) {
      const ChosenField chosen = next_field(list);
      if (chosen.field == ProbeField::values) continue;
      ProbeValue value = counter_value(chosen, in, record);
      if (chosen.field < ProbeField::values && chosen.mode <= ProbeMode::change)
        record.values.push_back(std::move(value));
    }
    const NamedValues last = read_values(in, probe);
    const auto first = first_values_.extract(key);
    for (const ChosenField chosen : probe.definition.fields) {
      if (chosen.field != ProbeField::values) continue;
      if (first) set_values(probe, record, chosen, first.mapped(), false);
      set_values(probe, record, chosen, last, chosen.mode == ProbeMode::change);
    }
    probe.records.push_back(std::move(record));
  }

  /// After a kill the last tally is behind the records, whose numbers then tell more.
  void finish_rank(ProbeOnRank& local) {
    Probe& probe = probes_[local.index];
    ProbeTally& tally = local.tally;
    uint64_t seen = 0;
    uint64_t thinned = 0;
    for (const auto& [thread, last] : local.last_hits) {
      seen += last;
      thinned += (last - 1) - (last - 1) / probe.definition.every;
    }
    tally.seen = std::max({tally.seen, seen, tally.kept});
    tally.skipped = std::min(std::max(tally.skipped, thinned), tally.seen - tally.kept);
    tally.lost = tally.seen - tally.kept - tally.skipped;
    if (local.is_meant) probe.tallies.push_back(tally);
    for (auto record = probe.records.rbegin(); record != probe.records.rend() && record->rank == rank_;
         ++record)
      record->thread = threads_[record->thread];
  }

  ProbeDetail detail_;
  std::vector<Probe> probes_;
  std::map<std::pair<ProbeRecordType, std::string>, size_t> indexes_;
  std::set<std::string> names_;

  int rank_ = 0;
  std::span<const Time> times_;
  std::map<uint64_t, ProbeOnRank> local_;
  std::map<std::array<uint64_t, 3>, NamedValues> first_values_;  ///< by probe, thread and hit
  std::map<uint32_t, uint32_t> threads_;
};

}  // namespace

std::vector<Probe> read_probes(const Trace& trace, ProbeDetail detail) {
  ProbeReader reader(detail);
  for (size_t rank = 0; rank < trace.ranks.size(); ++rank)
    for (const RawStream& raw_stream : trace.ranks[rank].raw_streams)
      if (raw_stream.content == probes_content) reader.read_rank(static_cast<int>(rank), raw_stream);
  return reader.finish();
}

}  // namespace rankscope::resources
