#include "engine/delays/delays.hpp"

#include "engine/delays/chains.hpp"
#include "engine/delays/excess.hpp"
#include "trace/model/ownership.hpp"

namespace rankscope {
namespace {

/// The part of each of a timeline's waits that counts.
class SelectedWaiting {
 public:
  SelectedWaiting(const Trace& trace, const Timeline& timeline, const Selection& selection,
                  const WaitFilter& counts)
      : trace_(trace),
        rank_(trace.ranks[timeline.rank]),
        number_(timeline.rank),
        selection_(selection),
        counts_(counts),
        is_selected_(selection.has_rank(number_)),
        is_working_(timeline.waits.empty() || rank_.is_working(timeline.thread)),
        takes_all_(is_working_ && !counts && selection.filter() == nullptr &&
                   selection.has_all_time(number_)) {}

  [[gnu::always_inline]] Time operator()(const Wait& wait) const {
    if (!is_selected_ || wait.kind == WaitKind::wait_for_work) return 0;
    return takes_all_ ? length_of(rank_, wait) : part_of(wait);
  }

 private:
  Time part_of(const Wait& wait) const {
    const SiteId site = rank_.calls[wait.call].site;
    const bool is_free = !is_working_ && is_between_threads(trace_, site);
    return is_free || (counts_ && !counts_(site, wait.kind)) ? 0
                                                             : time_lost(rank_, number_, wait, selection_);
  }

  const Trace& trace_;
  const Rank& rank_;
  int number_;
  const Selection& selection_;
  const WaitFilter& counts_;
  bool is_selected_, is_working_, takes_all_;
};

/// What one timeline's waits add to one of a rank's sums.
template <class Value>
struct Posting {
  int rank = 0;
  uint64_t key = 0;
  Value value{};
};

/// Sums by rank and key. Neighbouring waits mostly add to the same few.
template <class Value>
class Ledger {
 public:
  [[gnu::always_inline]] Value& at(int rank, uint64_t key) {
    Posting<Value*>& recent = recent_[(key * 31 + rank) % recent_.size()];
    if (recent.value == nullptr || recent.rank != rank || recent.key != key) [[unlikely]]
      recent = {rank, key, &sum_for(rank, key)};
    return *recent.value;
  }

  /// By rank.
  Column<Posting<Value>> postings() const {
    Column<Posting<Value>> all;
    all.reserve(sums_.size());
    for (const auto& [place, value] : sums_) all.push_back({place.first, place.second, value});
    return all;
  }

 private:
  [[gnu::noinline]] Value& sum_for(int rank, uint64_t key) { return sums_[{rank, key}]; }

  std::map<std::pair<int, uint64_t>, Value> sums_;
  std::array<Posting<Value*>, 256> recent_{};
};

struct Postings {
  Column<Posting<Cost>> by_activity;
  Column<Posting<Score>> by_frame;
  Column<Posting<Time>> by_site_and_kind;  ///< of the waits, for the rank at the end of their chains
};

/// Charges one timeline's selected waiting to what the late threads did.
class Charging {
 public:
  Charging(const Chains& chains, size_t index)
      : chains_(chains),
        timelines_(chains.timelines),
        index_(index),
        timeline_(timelines_.threads[index]),
        excess_(timelines_) {}

  /// `rates` are those of `pass_back`.
  Postings run(const SelectedWaiting& selected, const Column<double>& rates) {
    const Rank& rank = timelines_.trace.ranks[timeline_.rank];
    const Column<WaitLink>& links = chains_.links[index_];
    for (size_t i = 0, link = 0; i < timeline_.waits.size(); ++i) {
      const Wait& wait = timeline_.waits[i];
      if (timelines_.has_paths && is_within_rank(timelines_.trace, timeline_, wait)) continue;
      float passed_on = 0;
      int root = wait.cause.rank;
      if (link < links.size() && links[link].wait == i) {
        passed_on = links[link].passed_on;
        root = chains_.roots(index_)[link++];
      }
      const Time own = selected(wait);
      if (own != 0)
        symptoms_.at(root, uint64_t{rank.calls[wait.call].site} << 8 | static_cast<uint8_t>(wait.kind)) +=
            own;
      const auto direct = static_cast<double>(own);
      const double whole =
          direct + (i < rates.size() ? rates[i] * static_cast<double>(length_of(rank, wait)) : 0);
      if (const Cost cost =
              Cost{whole, direct, {whole, wait.interval, rank.calls[wait.call].site}}.times(1.0 - passed_on);
          cost.all > 0)
        charge(wait, chains_.met[index_][i], cost);
    }
    return {costs_.postings(), scores_.postings(), symptoms_.postings()};
  }

 private:
  [[gnu::always_inline]] void charge(const Wait& wait, Time met, const Cost& cost) {
    const uint32_t late = timelines_.cause_of(wait);
    const Timeline& other = timelines_.threads[late];
    excess_.measure(timeline_, wait, late, met);
    const auto own = static_cast<double>(excess_.mpi + excess_.computing);
    if (own == 0) {  // it was in a wait that outlasted this one
      excess_.tally.clear();
      other.tally({wait.interval.end - 1, wait.interval.end}, 1, excess_.tally, excess_.hint_for(late));
      costs_.at(other.rank, excess_.tally.used().front()).add(cost);
      return;
    }
    divide(other.rank, cost, own);
    if (excess_.computing == 0) return;
    // Taking a sample holds a thread up, so one that is only just late was often sampled for that very
    // reason.
    constexpr Time longest_interruption = 200'000;
    if (excess_.computing < std::min(longest_interruption, (wait.interval.end - met) / 10)) return;
    const double weight = cost.all / own * static_cast<double>(timelines_.trace.sample_period);
    const auto add = [&](FrameId frame, const Score& score) { scores_.at(other.rank, frame).add(score); };
    score_samples(other.samples_in({met, wait.interval.end}, sample_hints_[0]), weight, cost.peak, add);
    score_samples(timeline_.samples_in({met, wait.interval.begin}, sample_hints_[1]), -weight, {}, add);
  }

  /// Shares `cost` between MPI and computation, whose excesses add up to `own`, and each part among the
  /// activities in which the late thread spent longer.
  [[gnu::always_inline]] void divide(int rank, const Cost& cost, double own) {
    for (const uint32_t id : excess_.tally.used()) {
      const Time time = excess_.tally[id];
      const Activity& activity = timelines_.activities[id];
      if (time <= 0 || activity.kind == Activity::Kind::waiting) continue;
      const auto [part, longer] = activity.is_in_library()
                                      ? std::pair(excess_.mpi, excess_.longer_in_mpi)
                                      : std::pair(excess_.computing, excess_.longer_computing);
      if (part > 0)
        costs_.at(rank, id).add(cost.times(static_cast<double>(part) / own)
                                    .times(static_cast<double>(time) / static_cast<double>(longer)));
    }
  }

  const Chains& chains_;
  const Timelines& timelines_;
  size_t index_;
  const Timeline& timeline_;
  Excess excess_;
  std::array<size_t, 2> sample_hints_{};
  Ledger<Cost> costs_;
  Ledger<Score> scores_;
  Ledger<Time> symptoms_;
};

Shared<Postings> charge_waits(const Chains& chains, const Selection& selection, const WaitFilter& counts) {
  const Timelines& timelines = chains.timelines;
  const auto selected_of = [&](size_t index) {
    return SelectedWaiting(timelines.trace, timelines.threads[index], selection, counts);
  };
  const auto of_links = share_out(timelines.threads.size(), [&](size_t index) {
    const SelectedWaiting selected = selected_of(index);
    Column<double> costs;
    costs.reserve(chains.links[index].size());
    for (const WaitLink& link : chains.links[index])
      costs.push_back(static_cast<double>(selected(timelines.threads[index].waits[link.wait])));
    return costs;
  });
  const auto rates = share_out(1, [&](size_t) { return pass_back(chains.links, chains.order(), of_links); });
  return share_out(timelines.threads.size(), [&](size_t index) {
    if (timelines.threads[index].waits.empty()) return Postings();
    return Charging(chains, index).run(selected_of(index), rates.front()[index]);
  });
}

template <class Value>
std::span<const Posting<Value>> postings_for(spmd::Share ranks, const Column<Posting<Value>>& all) {
  const auto from = [&](size_t rank) {
    return std::ranges::lower_bound(all, static_cast<int>(rank), {}, &Posting<Value>::rank);
  };
  return {from(ranks.first), from(ranks.end)};
}

}  // namespace

Delays::Delays(const Engine& engine, const Selection& selection, const WaitFilter& counts)
    : charges(engine.trace.ranks.size()), symptoms(charges.size()) {
  const Chains& chains = engine.get<Chains>();
  const Shared<Postings> all = charge_waits(chains, selection, counts);
  // Each rank's sums are taken in the order of the timelines, whichever process takes them.
  const spmd::Share own = spmd::share_of(charges.size());
  const std::vector<SiteId> shown = sites_as_shown(engine.trace);
  for (size_t index = 0; index < all.size(); ++index) {
    for (const auto& [rank, activity, cost] : postings_for(own, all[index].by_activity))
      charges[rank].by_activity[activity].add(cost);
    for (const auto& [rank, frame, score] : postings_for(own, all[index].by_frame))
      charges[rank].by_frame[frame].add(score);
    const int waiter = chains.timelines.threads[index].rank;
    for (const auto& [root, key, time] : postings_for(own, all[index].by_site_and_kind)) {
      Symptoms& seen = symptoms[root];
      seen.by_site[{shown[key >> 8], static_cast<WaitKind>(key & UINT8_MAX)}] += time;
      if (seen.ranks.empty() || seen.ranks.back() != waiter) seen.ranks.push_back(waiter);
    }
  }
  std::ignore = exchange_shares(charges);  // they hold no columns
  std::ignore = exchange_shares(symptoms);
}

RankDelays::RankDelays(const Engine& engine, const Selection& selection)
    : Delays(engine, selection,
             [&](SiteId site, WaitKind) { return !is_between_threads(engine.trace, site); }) {}

}  // namespace rankscope
