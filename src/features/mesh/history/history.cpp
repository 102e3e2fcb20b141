#include "features/mesh/history/history.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "features/mesh/history/assembly.hpp"
#include "features/mesh/history/lineage.hpp"
#include "format/log.hpp"

namespace rankscope::mesh {
namespace {

constexpr size_t most_metrics = 256;

struct MeshRawStream {
  int rank;
  const RawStream* raw_stream;
};

std::vector<MeshRawStream> mesh_raw_streams(const Trace& trace) {
  std::vector<MeshRawStream> found;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    for (const RawStream& raw_stream : trace.ranks[rank].raw_streams)
      if (raw_stream.content == static_cast<uint16_t>(format::Content::mesh) && !raw_stream.bytes.empty())
        found.push_back({rank, &raw_stream});
  return found;
}

void widen_intervals(std::vector<std::optional<Interval>>& intervals, const Column<Time>& times) {
  for (size_t step = 0; step < std::min(intervals.size(), times.size() / 2); ++step) {
    const Interval own{times[2 * step], times[2 * step + 1]};
    const Interval others = intervals[step].value_or(own);
    intervals[step] = {std::min(own.begin, others.begin), std::max(own.end, others.end)};
  }
}

/// How often the run's widest element is halved to give each.
std::vector<uint8_t> levels_by_width(const std::vector<Point>& extents, double widest) {
  std::vector<uint8_t> levels(extents.size());
  for (size_t element = 0; element < extents.size(); ++element)
    if (const double width = std::ranges::max(extents[element]); width > 0)
      levels[element] = std::clamp(std::ilogb(widest / width * std::sqrt(2.0)), 0, UINT8_MAX);
  return levels;
}

std::vector<uint8_t> levels_by_depth(const std::vector<int32_t>& depths) {
  const int32_t coarsest = depths.empty() ? 0 : std::min(0, std::ranges::min(depths));
  std::vector<uint8_t> levels(depths.size());
  for (size_t element = 0; element < depths.size(); ++element)
    levels[element] = std::min(depths[element] - coarsest, UINT8_MAX);
  return levels;
}

}  // namespace

struct History::State {
  std::vector<int> silent_ranks;  ///< recorded, but with no mesh stream
  std::string name;
  std::vector<Stream> streams;
  std::vector<std::string> metrics{"time"};
  size_t first_costly_metric = SIZE_MAX;
  std::vector<int64_t> numbers;  ///< of the steps
  std::vector<std::optional<Interval>> intervals;
  double widest = 0;
  Complaints complaints;
  Step step{.index = -1};
  std::vector<int32_t> depths;
  std::vector<Handover> handovers;  ///< of this step
  bool has_removed = false;         ///< as in its census

  std::map<uint64_t, size_t> join_metrics(const Survey& survey);
  void count_steps(const std::vector<Survey>& surveys);
  std::shared_ptr<const Graph> build_graph(Census& census, const std::string& place);
  void change_mesh();
  void hand_over_costs();
};

/// Ranks may number their metrics differently, so the names decide.
std::map<uint64_t, size_t> History::State::join_metrics(const Survey& survey) {
  std::map<uint64_t, size_t> joined;
  for (const auto& [number, has_costs] : survey.has_costs) {
    std::string metric = number == 0 ? "time" : fmt::format("metric{}", number);
    if (survey.metric_names.contains(number)) metric = survey.metric_names.at(number);
    const size_t index = std::ranges::find(metrics, metric) - metrics.begin();
    if (index == most_metrics) {
      complaints.add("metrics",
                     fmt::format("a mesh may have {} metrics, so '{}' was left out", index, metric));
      continue;
    }
    if (index == metrics.size()) metrics.push_back(metric);
    if (has_costs) first_costly_metric = std::min(first_costly_metric, index);
    joined[number] = index;
  }
  return joined;
}

void History::State::count_steps(const std::vector<Survey>& surveys) {
  const auto [fewest, most] = std::ranges::minmax_element(
      surveys, {}, [](const Survey& survey) { return survey.step_numbers.size(); });
  numbers = fewest->step_numbers;
  intervals.resize(numbers.size());
  if (most->step_numbers.size() > numbers.size())
    complaints.add(
        "steps",
        fmt::format("rank {} ended {} of the mesh, but rank {} ended {}; the rest are left out",
                    streams[fewest - surveys.begin()].rank(), show_count(std::ssize(numbers), "step"),
                    streams[most - surveys.begin()].rank(), most->step_numbers.size()));
}

std::shared_ptr<const Graph> History::State::build_graph(Census& census, const std::string& place) {
  auto graph = std::make_shared<Graph>();
  add_shapes(*graph, census, place, complaints);
  add_edges(*graph, census, place, complaints);
  graph->ids = std::move(census.ids);
  add_stand_in_centres(*graph);
  graph->levels =
      graph->dimensions > 0 && widest > 0 ? levels_by_width(graph->extents, widest) : levels_by_depth(depths);
  return graph;
}

void History::State::change_mesh() {
  const std::string place = fmt::format("mesh step {}", step.number);
  Census census = take_census(streams, place, complaints);
  handovers = std::move(census.handovers);
  has_removed = census.has_removed;
  const auto old_ids = step.graph ? std::span(step.graph->ids) : std::span<const uint64_t>();
  Lineage lineage = follow_families(streams, old_ids, depths, census.ids, complaints);
  step.has_moved.assign(census.ids.size(), 0);
  for (const Inheritance& heir : lineage.inheritance)
    if (step.owners[heir.from] != census.owners[heir.element]) step.has_moved[heir.element] = 1;
  step.owners = std::move(census.owners);
  step.refined = lineage.refined;
  step.coarsened = lineage.coarsened;
  depths = std::move(lineage.depths);

  // The old graph goes before the new one is built, unless it may serve again, as after mere moves.
  if (step.refined + step.coarsened > 0 || !std::ranges::equal(old_ids, census.ids)) step.graph.reset();
  auto graph = build_graph(census, place);
  if (step.graph && *step.graph == *graph) return;
  step.graph = std::move(graph);
  step.inheritance = std::move(lineage.inheritance);
}

void History::State::hand_over_costs() {
  const std::vector<uint64_t>& ids = step.graph->ids;
  step.strays.clear();
  for (const Handover& handover : std::exchange(handovers, {})) {
    const auto element = static_cast<int32_t>(std::ranges::lower_bound(ids, handover.heir) - ids.begin());
    for (const auto& [metric, cost] : handover.departure->costs) {
      float& total = step.costs[metric][element];
      total = std::min(total + handover.share * cost, largest_real);
      if (step.owners[element] != handover.rank)
        step.strays.push_back({element, handover.rank, metric, handover.share * cost});
    }
  }
}

bool has_mesh(const Trace& trace) { return !mesh_raw_streams(trace).empty(); }

History::History(const Trace& trace, const std::string& name) : state_(std::make_unique<State>()) {
  const std::vector<MeshRawStream> raw_streams = mesh_raw_streams(trace);
  if (raw_streams.empty())
    throw Error(
        "{} holds no mesh; describe it with the calls of <rankscope/mesh.h>, end each step with "
        "rankscope_mesh_step and record again, or give vt load files, a METIS graph or a CSV of elements",
        name);
  state_->name = name;
  for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
    if (!trace.ranks[rank].calls.empty() &&
        !std::ranges::binary_search(raw_streams, rank, {}, &MeshRawStream::rank))
      state_->silent_ranks.push_back(rank);
  const auto surveys = map_in_parallel(raw_streams.size(),
                                       [&](size_t i) { return survey_stream(*raw_streams[i].raw_stream); });
  for (size_t i = 0; i < raw_streams.size(); ++i) {
    state_->streams.emplace_back(raw_streams[i].rank, *raw_streams[i].raw_stream,
                                 state_->join_metrics(surveys[i]));
    state_->widest = std::max(state_->widest, surveys[i].widest);
  }
  state_->count_steps(surveys);
  for (const MeshRawStream& source : raw_streams)
    widen_intervals(state_->intervals, source.raw_stream->times);
}

History::History(History&& other) noexcept = default;
History::~History() = default;

int64_t History::size() const { return std::ssize(state_->numbers); }
const std::vector<std::string>& History::metrics() const { return state_->metrics; }
bool History::has_times() const { return state_->first_costly_metric == 0; }
const std::vector<std::optional<Interval>>& History::intervals() const { return state_->intervals; }
std::vector<std::string> History::warnings() const {
  std::vector<std::string> sentences = state_->complaints.sentences();
  if (!state_->silent_ranks.empty())
    sentences.insert(sentences.begin(),
                     fmt::format("no step of the mesh was ended on {}, so any elements there are left out; "
                                 "every rank calls rankscope_mesh_step",
                                 show_ranks(state_->silent_ranks)));
  return sentences;
}

size_t History::find_metric(const std::optional<std::string>& name) const {
  if (!name) return state_->first_costly_metric < metrics().size() ? state_->first_costly_metric : 0;
  const auto metric = std::ranges::find(metrics(), *name);
  if (metric == metrics().end())
    throw Error("{}: the mesh has no metric '{}', only {}{}", state_->name, printable(*name),
                show_list(metrics()), suggestion(*name, metrics()));
  return metric - metrics().begin();
}

const Step* History::next() {
  State& state = *state_;
  Step& step = state.step;
  if (step.index + 1 >= size()) return nullptr;
  step.number = state.numbers[++step.index];
  step.interval = state.intervals[step.index];
  step.inheritance = std::vector<Inheritance>();
  step.refined = step.coarsened = 0;
  std::ranges::fill(step.has_moved, 0);

  bool has_changed = step.index == 0 || state.has_removed;
  for (Stream& stream : state.streams) has_changed |= stream.read_step(step.number, state.complaints);
  check_claims(state.streams, state.complaints);
  if (has_changed) state.change_mesh();

  step.costs.resize(state.metrics.size());
  for (std::vector<float>& costs : step.costs) costs.assign(step.graph->size(), 0);
  for (const Stream& stream : state.streams) stream.add_costs(step.costs, state.complaints);
  state.hand_over_costs();
  return &step;
}

}  // namespace rankscope::mesh
