// RankReader: threads, regions and metrics.
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/otf2/rank_reader.hpp"
#include "trace/model/devices.hpp"

namespace rankscope::otf2 {

RankReader::RankReader(const Definitions& definitions, const Layout& layout, Trace& trace, int number)
    : definitions_(definitions),
      layout_(layout),
      trace_(trace),
      number_(number),
      rank_(trace.ranks[number]),
      own_sites_{.functions = {{"", FunctionClass::user}, {"", FunctionClass::local}}},
      builder_(own_sites_, rank_),
      first_tick_(definitions.first_tick),
      ns_per_tick_(1e9 / static_cast<double>(definitions.ticks_per_second)) {}

void RankReader::refuse_time() const { throw Error("its time is out of order or out of range"); }

void RankReader::begin_stream(OTF2_LocationRef location) {
  stream_ = location;
  last_tick_ = 0;
  now_ = 0;
  if (definitions_.streams.at(location).type != OTF2_LOCATION_TYPE_METRIC) begin_thread();
}

void RankReader::begin_thread() {
  const Definitions::Stream& stream = definitions_.streams.at(stream_);
  builder_.begin_thread(definitions_.text(stream.name));
  Thread& thread = rank_.threads.back();
  thread.is_device = stream.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
  thread.ended = definitions_.number(lookup(definitions_.stream_properties, stream_), property::ended) != 0;
  thread.seat = std::clamp<int64_t>(
      definitions_.number(lookup(definitions_.stream_properties, stream_), property::seat), 0,
      thread_number());
  in_thread_ = true;
  idle_since_ = rank_.calls.empty() ? 0 : rank_.calls[0].enter;
  teams_.clear();
}

void RankReader::end_stream() {
  if (in_thread_) end_life();
  if (std::exchange(in_thread_, false)) builder_.end_thread(now_);
  stack_.clear();
  is_copying_ = false;
}

Outcome RankReader::finish() {
  settle_requests();
  settle_threads();
  builder_.finish();
  // Locations that hold only metrics share the first thread's number.
  if (!std::ranges::is_sorted(rank_.readings, {}, &Reading::time))
    std::ranges::stable_sort(rank_.readings, {}, &Reading::time);
  return std::move(outcome_);
}

RankReader::Attributes RankReader::attributes() const {
  Attributes found;
  for (uint32_t i = 0, count = OTF2_AttributeList_GetNumberOfElements(attributes_); i < count; ++i) {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value{};
    OTF2_AttributeList_GetAttributeByIndex(attributes_, i, &id, &type, &value);
    if (type == OTF2_TYPE_CALLING_CONTEXT)
      found.place = lookup(layout_.contexts, value.callingContextRef);
    else if (type == OTF2_TYPE_SOURCE_CODE_LOCATION && !found.place.exists())
      found.place = lookup(layout_.lines, value.sourceCodeLocationRef);
    else if (type == OTF2_TYPE_UINT64 && id == layout_.team_attribute)
      found.team = value.uint64;
    else if (type == OTF2_TYPE_INT64 && layout_.extras.contains(id))
      found.extras[static_cast<size_t>(layout_.extras.at(id))] = value.int64;
  }
  return found;
}

RankReader::KnownSite RankReader::site_for(OTF2_RegionRef region, LocationId place, LocationId caller) {
  const uint64_t key = uint64_t{region} << 32 | (place.exists() ? place : caller);
  if (const auto known = sites_.find(key); known != sites_.end()) return known->second;
  const auto defined = layout_.regions.find(region);
  if (defined == layout_.regions.end()) throw Error("it enters region {}, which is not defined", region);
  const Layout::Region& about = defined->second;
  outcome_.sites.emplace_back(region, place.exists()                              ? place
                                      : about.is_mpi || about.takes_callers_place ? caller
                                                                                  : about.own_place);
  own_sites_.sites.push_back({FunctionId(about.is_mpi ? 1 : 0)});
  return sites_[key] = {SiteId(own_sites_.sites.size() - 1), &about};
}

void RankReader::enter_at(OTF2_RegionRef region, const Attributes& given) {
  if (!in_thread_) begin_thread();
  const KnownSite known =
      site_for(region, given.place, stack_.empty() ? LocationId(0) : stack_.back().about->as_caller);
  const bool is_share = known.about->construct == Construct::share;
  const uint64_t team = is_share || stack_.empty() ? given.team.value_or(teams_.empty() ? 0 : teams_.back())
                                                   : stack_.back().team;
  // Some tools mark the waiting within a barrier as another barrier.
  if (is_waiting_ && known.about->waits_in == stack_.back().about->waits_in &&
      known.about->waits_in != ThreadFunction::critical)
    return stack_.push_back({region, known.about, team, false});
  end_wait();
  if (is_share) begin_share();
  if (is_on_stream() && stack_.empty() && known.about->name != idle_stream_name && !is_after_idle()) {
    builder_.enter(std::min(idle_since_, now_), site_for(Layout::idle_stream, {}, LocationId(0)).site);
    builder_.leave(now_);
  }
  const CallId call = builder_.enter(now_, known.site);
  stack_.push_back({region, known.about, team});
  if (given[Extra::repeats] > 0) builder_.repeat(call, given[Extra::repeats]);
  if (given[Extra::barrier] > 0)
    outcome_.links.arrivals.push_back({static_cast<uint64_t>(given[Extra::barrier]), call});
  if (given[Extra::releaser] > 0 && !is_on_stream() && !is_device_runtime(role_on_host(known.about->name)))
    outcome_.links.handovers.push_back(
        {call, static_cast<uint32_t>(given[Extra::releaser] - 1), given[Extra::released_ns]});
  rank_.calls.add_flags(call, given[Extra::call_flags] & (Call::open | Call::failed));
  if (given[Extra::polls] > 0) fold(call, given);
  begin_wait(false);
}

/// Our own archives hold the idleness of streams, unless they were cut.
bool RankReader::is_after_idle() const {
  return rank_.calls.size() > rank_.threads.back().first_call &&
         layout_.regions.at(outcome_.sites[rank_.calls.back().site].first).name == idle_stream_name;
}

void RankReader::fold(CallId call, const Attributes& given) {
  const bool continues =
      given[Extra::continues_run] != 0 && !rank_.folds.empty() && rank_.folds.back().call + 1 == call;
  rank_.calls.add_flags(call, Call::folded);
  rank_.folds.push_back({call, continues ? rank_.folds.back().run : call,
                         static_cast<uint64_t>(given[Extra::polls]),
                         std::max<Time>(0, given[Extra::busy_ns])});
}

void RankReader::enter(OTF2_RegionRef region) { enter_at(region, attributes()); }

void RankReader::leave(OTF2_RegionRef region) {
  const auto entered = std::ranges::find(stack_.rbegin(), stack_.rend(), region, &Entered::region);
  if (entered != stack_.rbegin() || stack_.empty()) ++outcome_.misnested;
  if (entered == stack_.rend()) return;
  for (auto levels = entered - stack_.rbegin() + 1; levels > 0; --levels) {
    const Entered left = stack_.back();
    stack_.pop_back();
    if (!left.is_stored) continue;
    end_wait();
    if (left.about->waits_in == ThreadFunction::barrier)
      outcome_.links.arrivals.push_back({left.team, last_wait_});
    builder_.leave(now_);
    if (stack_.empty()) idle_since_ = now_;
    begin_wait(true);
  }
}

void RankReader::enter_context(OTF2_CallingContextRef context, uint32_t /*distance*/) {
  const LocationId place = lookup(layout_.contexts, context);
  enter_at(lookup(definitions_.contexts, context).region, {.place = place != 0 ? place : LocationId()});
}

void RankReader::leave_context(OTF2_CallingContextRef context) {
  leave(lookup(definitions_.contexts, context).region);
}

CallId RankReader::current_call() {
  if (!stack_.empty()) return builder_.current();
  enter_at(Layout::no_region, {});
  const CallId call = builder_.current();
  leave(Layout::no_region);
  return call;
}

void RankReader::metric(OTF2_MetricRef id, uint8_t count, const OTF2_Type* types,
                        const OTF2_MetricValue* values) {
  const auto& counters = lookup(layout_.counters, id);
  if (counters.size() != count) throw Error("it does not fit the definition of metric {}", id);
  const auto thread = static_cast<uint32_t>(in_thread_ ? rank_.threads.size() - 1 : 0);
  for (size_t i = 0; i < count; ++i) {
    const double value = types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                         : types[i] == OTF2_TYPE_INT64 ? static_cast<double>(values[i].signed_int)
                                                       : static_cast<double>(values[i].unsigned_int);
    if (std::isfinite(value * counters[i].scale))
      rank_.readings.push_back({now_, value * counters[i].scale, counters[i].id, thread});
    else
      ++outcome_.unused["Metric"];
  }
}

void RankReader::measurement(OTF2_MeasurementMode mode) {
  const bool pauses = mode == OTF2_MEASUREMENT_OFF;
  if (rank_.threads.size() > 1 || pauses == outcome_.ends_paused) return;  // it holds for the whole process
  if (pauses)
    paused_at_ = now_;
  else
    rank_.pauses.push_back({paused_at_, now_});
  outcome_.was_paused = true;
  outcome_.ends_paused = pauses;
}

void RankReader::program_begin(OTF2_StringRef name, uint32_t count, const OTF2_StringRef* arguments) {
  outcome_.command = shell_word(definitions_.text(name));
  for (const OTF2_StringRef argument : std::span(arguments, count))
    outcome_.command += " " + shell_word(definitions_.text(argument));
  if (layout_.pid_attribute && OTF2_AttributeList_TestAttributeByID(attributes_, *layout_.pid_attribute))
    OTF2_AttributeList_GetUint64(attributes_, *layout_.pid_attribute, &rank_.pid);
}

}  // namespace rankscope::otf2
