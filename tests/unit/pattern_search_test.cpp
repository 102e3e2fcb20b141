// The library finds what was planted and nothing else, and locates a planted fault.
#include <numeric>

#include "support/planned_run.hpp"
#include "support/property.hpp"

namespace rankscope::test {
namespace {

using namespace patterns;
using Rounds = std::vector<Exchange>;
constexpr int nobody = format::null_process;

/// A pattern of the library, written again without the language. Peers are places.
struct Shape {
  std::string name;
  int size = 0;
  std::function<Rounds(int me)> rounds;
  bool connected = true;  ///< so it can be told on a subset of ranks that has no communicator
  bool can_grow = false;  ///< one more message, to an outsider, may make a larger pattern
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.name << " on " << shape.size; }

int within(int place, int size) { return place >= 0 && place < size ? place : nobody; }

Shape halo(const std::vector<int>& extents, bool periodic, bool by_dimension) {
  const int size = std::reduce(extents.begin(), extents.end(), 1, std::multiplies());
  const auto rounds = [=](int me) {
    Rounds all;
    int stride = size;
    for (const int extent : extents) {
      stride /= extent;
      if (by_dimension || all.empty()) all.emplace_back();
      const int here = me / stride % extent;
      const auto neighbour = [&](int step) {
        const int there = periodic ? (here + step + extent) % extent : within(here + step, extent);
        return there == nobody ? nobody : me + (there - here) * stride;
      };
      for (const int step : {-1, 1}) {
        all.back().to.push_back(neighbour(step));
        all.back().from.push_back(neighbour(-step));
      }
    }
    return all;
  };
  return {"halo" + std::to_string(extents.size()) + "d", size, rounds};
}

Rounds all_to_all_of_5(int me) {
  Exchange all;
  for (int step = 1; step < 5; ++step) {
    all.to.push_back((me + step) % 5);
    all.from.push_back((me + 5 - step) % 5);
  }
  return {all};
}

Rounds broadcast_tree_of_8(int me) {
  Rounds rounds;
  for (int bit = 1; bit < 8; bit *= 2) {
    if (me < bit) rounds.push_back({.to = {me + bit}});
    if (me >= bit && me < 2 * bit) rounds.push_back({.from = {me - bit}});
  }
  return rounds;
}

Rounds fan_out_from_2(int me) { return {me == 2 ? Exchange{.to = {0, 1, 3, 4}} : Exchange{.from = {2}}}; }

Rounds wavefront_of_3x4(int me) {
  return {{.from = {within(me - 4, 12), me % 4 > 0 ? me - 1 : nobody}},
          {.to = {within(me + 4, 12), me % 4 < 3 ? me + 1 : nobody}}};
}

Rounds backwards(Rounds rounds) {
  std::ranges::reverse(rounds);
  for (Exchange& round : rounds) std::swap(round.to, round.from);
  return rounds;
}

Exchange swap_with(int peer) { return {.to = {peer}, .from = {peer}}; }
Rounds shift(int me, int stride, int size) {
  return {{{(me + stride) % size}, {(me + size - stride) % size}}};
}
Rounds pipeline_of_5(int me) { return {{.from = {within(me - 1, 5)}}, {.to = {within(me + 1, 5)}}}; }
Rounds ping_pong(int me) { return me == 0 ? Rounds{swap_with(1)} : Rounds{{.from = {0}}, {.to = {0}}}; }
Rounds transpose_of_3x3(int me) { return {swap_with(me % 4 == 0 ? nobody : me % 3 * 3 + me / 3)}; }

/// Those with so many messages that one fault leaves no doubt about what was meant.
std::vector<Shape> large_shapes() {
  return {halo({6}, true, false),
          halo({3, 4}, true, false),
          halo({4, 3}, false, true),
          halo({3, 3, 3}, true, true),
          {"all_to_all", 5, all_to_all_of_5},
          {"ring", 7, [](int me) { return shift(me, 1, 7); }},
          {"butterfly", 8,
           [](int me) { return Rounds{swap_with(me ^ 1), swap_with(me ^ 2), swap_with(me ^ 4)}; }},
          {"wavefront", 12, wavefront_of_3x4}};
}

std::vector<Shape> all_shapes() {
  std::vector<Shape> shapes = {
      halo({5}, false, false),
      {"shift", 8, [](int me) { return shift(me, 2, 8); }, false},
      {"transpose", 9, transpose_of_3x3, false},
      {"pipeline", 5, pipeline_of_5, true, true},
      {"binomial_broadcast", 8, broadcast_tree_of_8, true, true},
      {"binomial_reduction", 8, [](int me) { return backwards(broadcast_tree_of_8(me)); }, true, true},
      {"linear_broadcast", 5, fan_out_from_2, true, true},
      {"linear_reduction", 5, [](int me) { return backwards(fan_out_from_2(me)); }, true, true},
      {"ping_pong", 2, ping_pong, true, true},
      {"pairwise_exchange", 2, [](int me) { return Rounds{swap_with(1 - me)}; }, true, true}};
  std::ranges::copy(large_shapes(), std::back_inserter(shapes));
  return shapes;
}

/// What each place does in one iteration.
using Iteration = std::vector<Rounds>;

Iteration iteration_of(const Shape& shape) {
  Iteration places;
  for (int place = 0; place < shape.size; ++place) places.push_back(shape.rounds(place));
  return places;
}

/// A shape on the world, on a subset of it, or on a communicator in any order, and in any form.
class Planting {
 public:
  explicit Planting(const Shape& shape) : world_(shape.size + pick(0, 3)), run(world_), ranks(world_) {
    std::iota(ranks.begin(), ranks.end(), 0);
    noisy_ = run.communicator(ranks);
    for (int last = world_ - 1; last > 0; --last) std::swap(ranks[last], ranks[pick(0, last)]);
    if (world_ > shape.size && !shape.can_grow) outsider_ = ranks.back();
    ranks.resize(shape.size);
    if (pick(0, 1) == 1 || (world_ > shape.size && !shape.connected))
      on_ = run.communicator(ranks);
    else
      std::ranges::sort(ranks);
  }

  void add(const Iteration& places, int label) {
    std::vector<Rounds> plans(world_);
    for (size_t place = 0; place < places.size(); ++place)
      for (const Exchange& round : places[place])
        plans[ranks[place]].push_back(
            {ranks_of(round.to), ranks_of(round.from), form_, 1, 0, 64, on_, label});
    if (pick(0, 1) == 1) add_noise(plans, 0, 1, noisy_);
    if (outsider_ != nobody && pick(0, 1) == 1) add_noise(plans, ranks[0], outsider_, CommId(0));
    for (int rank = 0; rank < world_; ++rank)
      for (const Exchange& round : plans[rank]) run.add(rank, round);
  }

 private:
  std::vector<int> ranks_of(std::vector<int> places) const {
    for (int& place : places) place = place == nobody ? nobody : ranks[place];
    return places;
  }

  /// A message that always goes the same way, and so is no pattern. Received last, it cannot deadlock.
  static void add_noise(std::vector<Rounds>& plans, int source, int destination, CommId on) {
    Rounds& sender = plans[source];
    sender.insert(sender.begin() + pick(0, static_cast<int>(sender.size())),
                  {.to = {destination}, .line = 2, .tag = 9, .bytes = 100, .on = on});
    plans[destination].push_back({.from = {source}, .line = 2, .tag = 9, .bytes = 100, .on = on});
  }

  int world_;
  int outsider_ = nobody;
  Form form_ = static_cast<Form>(pick(0, 2));
  CommId on_{0}, noisy_;

 public:
  PlannedRun run;
  std::vector<int> ranks;  ///< by place
};

const Library& library() {
  static const Library built_in;
  return built_in;
}

std::set<std::string> names_in(const Matches& matches) {
  std::set<std::string> names;
  for (const Instance& instance : matches.instances)
    names.insert(matches.placed[instance.placed].pattern->name);
  return names;
}

class PlantedPattern : public testing::TestWithParam<Shape> {};
INSTANTIATE_TEST_SUITE_P(Library, PlantedPattern, testing::ValuesIn(all_shapes()));

TEST_P(PlantedPattern, EveryInstanceIsFoundAndNoneInvented) {
  check_property(15, [] {
    Planting planting(GetParam());
    for (int left = pick(1, 6); left > 0; --left) planting.add(iteration_of(GetParam()), left);
    const Trace trace = planting.run.run();
    const EventGraph graph(trace);
    const Matches matches = search(graph, whole_library(library()));
    RC_ASSERT(names_in(matches) == std::set{GetParam().name});
    RC_ASSERT(planting.run.found(graph, matches) == planting.run.labelled());
    RC_ASSERT(matches.breaks.size() == 0U);
  });
}

/// The round in which a place has `peer` among its `peers`, and where.
std::pair<Exchange*, size_t> find_peer(Rounds& rounds, std::vector<int> Exchange::* peers, int peer) {
  for (Exchange& round : rounds)
    if (const auto found = std::ranges::find(round.*peers, peer); found != (round.*peers).end())
      return {&round, found - (round.*peers).begin()};
  return {nullptr, 0};
}

/// Spoils one message, and gives the break in terms of places.
Break spoil(Iteration& places, Break::Kind kind) {
  std::vector<std::pair<int, int>> messages;
  for (int source = 0; source < std::ssize(places); ++source)
    for (int destination = 0; destination < std::ssize(places); ++destination)
      if (find_peer(places[source], &Exchange::to, destination).first != nullptr)
        messages.emplace_back(source, destination);
  const auto [source, destination] = *rc::gen::elementOf(messages);
  const auto [sending, send] = find_peer(places[source], &Exchange::to, destination);
  const auto [receiving, receive] = find_peer(places[destination], &Exchange::from, source);
  if (kind == Break::Kind::extra) {
    sending->to.push_back(destination);
    receiving->from.push_back(source);
    return {.kind = kind, .source = source, .destination = destination};
  }
  sending->to[send] = receiving->from[receive] = nobody;
  if (kind == Break::Kind::missing) return {.kind = kind, .source = source, .destination = destination};
  int wrong = pick(0, static_cast<int>(places.size()) - 1);
  while (wrong == source || wrong == destination) wrong = (wrong + 1) % static_cast<int>(places.size());
  sending->to[send] = wrong;
  places[wrong].push_back({.from = {source}});
  return {.kind = kind, .source = source, .destination = wrong, .intended = destination};
}

/// The iteration whose messages an instance has.
std::set<int> labels_of(InstanceId instance, const PlannedRun& run, const EventGraph& graph,
                        const Matches& matches) {
  std::set<int> labels;
  for (const Sent& sent : run.sent)
    if (matches.owners[graph.item_of(sent.source, sent.op)] == instance) labels.insert(sent.label);
  return labels;
}

void check_fault_is_located(const Shape& shape, Break::Kind kind) {
  constexpr int iterations = 20;
  Planting planting(shape);
  Iteration spoilt = iteration_of(shape);
  const Break planted = spoil(spoilt, kind);
  const int when = pick(0, iterations - 1);
  for (int iteration = 0; iteration < iterations; ++iteration)
    planting.add(iteration == when ? spoilt : iteration_of(shape), iteration);
  const Trace trace = planting.run.run();
  const EventGraph graph(trace);
  const Matches matches = search(graph, whole_library(library()));

  for (InstanceId id(0); id < matches.instances.size(); ++id) {
    const Placed& placed = matches.placed[matches.instances[id].placed];
    RC_LOG() << placed.pattern->name << "(" << show_parameters(placed.parameters) << ") in iterations "
             << rc::toString(labels_of(id, planting.run, graph, matches)) << ", fault in " << when << "\n";
  }
  RC_ASSERT(names_in(matches) == std::set{shape.name});
  RC_ASSERT(matches.instances.size() == size_t{iterations});
  RC_ASSERT(matches.breaks.size() == 1U);
  const Break& found = matches.breaks[0];
  RC_ASSERT(static_cast<int>(found.kind) == static_cast<int>(kind));
  RC_ASSERT(found.source == planting.ranks[planted.source]);
  RC_ASSERT(found.destination == planting.ranks[planted.destination]);
  RC_ASSERT(found.intended == (planted.intended < 0 ? -1 : planting.ranks[planted.intended]));
  const std::set<int> labels = labels_of(found.instance, planting.run, graph, matches);
  // A copy that lies between two instances is put down to the earlier.
  if (kind == Break::Kind::extra && labels.contains(when - 1)) return;
  RC_ASSERT(labels == std::set{when});
}

class PlantedFault : public testing::TestWithParam<Shape> {};
INSTANTIATE_TEST_SUITE_P(Library, PlantedFault, testing::ValuesIn(large_shapes()));

TEST_P(PlantedFault, DroppedMessageIsLocated) {
  check_property(10, [] { check_fault_is_located(GetParam(), Break::Kind::missing); });
}

TEST_P(PlantedFault, DuplicatedMessageIsLocated) {
  check_property(10, [] { check_fault_is_located(GetParam(), Break::Kind::extra); });
}

TEST_P(PlantedFault, MisdirectedMessageIsLocated) {
  check_property(10, [] { check_fault_is_located(GetParam(), Break::Kind::misdirected); });
}

}  // namespace
}  // namespace rankscope::test
