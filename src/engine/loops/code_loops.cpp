#include "engine/loops/code_loops.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/statistics.hpp"
#include "engine/loops/bursts.hpp"
#include "engine/loops/levels.hpp"

namespace rankscope {
namespace {

/// What one loop did.
struct Counted {
  Places ends;             ///< of its trips
  Places first, last;      ///< the places of each visit
  Time span = 0;           ///< of the visits
  Time covered = 0;        ///< by ordinary trips
  bool is_fenced = false;  ///< a trip of the loop around it cannot pass for one of its own
  bool may_be_more = false;
};

void merge_into(Places& places, const Places& more) {
  std::ranges::inplace_merge(places, places.insert(places.end(), more.begin(), more.end()));
}

class CodeLoops {
 public:
  explicit CodeLoops(const CallSequence& sequence)
      : sequence_(sequence), nest_(sequence.rank.nest), loops_(nest_.loops.size()) {
    count_trips();
    Time longest = 0;
    for (Counted& loop : loops_) longest = std::max(longest, loop.span = time_of_visits(loop));
    for (size_t loop = loops_.size(); loop-- > 1;)
      if (small_part * loops_[loop].span >= longest) uncover_trips_around(loop);
    for (size_t loop = 1; loop < loops_.size(); ++loop) {
      loops_[loop].covered = time_of_ordinary_trips(loops_[loop]);
      doubt_loops_around(loop);
    }
  }

  std::vector<Trips> list(size_t most) const {
    const size_t main = main_loop();
    if (main == 0 || nest_.loops[main].is_copied) return {};
    std::vector<Trips> listed;
    std::vector<std::optional<size_t>> rows(loops_.size());  // its own, or that of the next around it
    for (size_t number = main; number < loops_.size() && listed.size() < most; ++number) {
      const Counted& loop = loops_[number];
      const std::optional<size_t> parent = rows[number] = rows[nest_.loops[number].parent];
      const bool matters = parent && goes_round(number) && small_part * loop.span >= loops_[main].span;
      if (number != main && !matters) continue;
      rows[number] = listed.size();
      listed.emplace_back(take(number, parent.has_value())).parent = parent;
    }
    return listed;
  }

  std::optional<Trips> choose(const std::vector<bool>& wanted, const std::string& function) const {
    size_t chosen = 0;
    std::vector<bool> is_under(loops_.size());
    for (size_t loop = 1; loop < loops_.size() && !function.empty(); ++loop) {
      const Nest::Loop& code = nest_.loops[loop];
      is_under[loop] =
          is_under[code.parent] || code.function == function || short_function(code.function) == function;
      if (is_under[loop] && goes_round(loop) && loops_[loop].span > loops_[chosen].span) chosen = loop;
    }
    if (chosen == 0) chosen = innermost_around(wanted);
    if (chosen == 0) return std::nullopt;
    return take(chosen, chosen != main_loop());
  }

 private:
  bool goes_round(size_t loop) const { return loops_[loop].covered > 0 && !nest_.loops[loop].is_copied; }

  /// A loop over neighbours is passed over.
  size_t innermost_around(const std::vector<bool>& wanted) const {
    std::vector<size_t> calls(loops_.size());
    for (size_t place = 0; place < sequence_.calls.size(); ++place)
      if (const CallId call = sequence_.calls[place];
          wanted[sequence_.sites[place]] && call < nest_.by_call.size())
        ++calls[nest_.passages[nest_.by_call[call]].loop];
    for (size_t loop = loops_.size(); loop-- > 1;) calls[nest_.loops[loop].parent] += calls[loop];
    size_t loop = loops_.size() - 1;
    while (loop > 0 && (4 * calls[loop] <= 3 * calls[0] || !goes_round(loop) || loops_[loop].is_fenced))
      --loop;
    return loop;
  }

  Trips take(size_t number, bool is_inner) const {
    const Counted& loop = loops_[number];
    Trips trips{.begin = loop.first.front(),
                .ends = loop.ends,
                .function = nest_.loops[number].function,
                .may_be_more = loop.may_be_more};
    if (is_inner) trips.returns.assign(loop.first.begin() + 1, loop.first.end());
    for (size_t outer = number; !is_inner && loops_[outer = nest_.loops[outer].parent].may_be_more;)
      trips.unseen_in = nest_.loops[outer].function;
    return trips;
  }

  /// A loop with less than this part of the time is of no interest.
  static constexpr int small_part = 10;

  Time time_of(size_t first, size_t last) const {
    return sequence_.at(last).leave - sequence_.at(first).enter;
  }

  Time time_of_visits(const Counted& loop) const {
    Time time = 0;
    for (size_t visit = 0; visit < loop.last.size(); ++visit)
      time += time_of(loop.first[visit], loop.last[visit]);
    return time;
  }

  void count_trips() {
    uint32_t within = 0, last = 0;
    const auto leave_up_to = [&](uint32_t kept) {
      for (; within > kept; within = nest_.loops[within].parent) {
        loops_[within].ends.push_back(last);
        loops_[within].last.push_back(last);
      }
    };
    for (uint32_t place = 0; place < sequence_.calls.size(); ++place) {
      const CallId call = sequence_.calls[place];
      if (call >= nest_.by_call.size() || nest_.by_call[call] == 0) continue;
      const Nest::Passage& passage = nest_.passages[nest_.by_call[call]];
      leave_up_to(passage.kept);
      if (passage.repeats && within != 0) loops_[within].ends.push_back(last);
      uint32_t entered = passage.loop;
      for (; entered > within; entered = nest_.loops[entered].parent) loops_[entered].first.push_back(place);
      if (entered != within) throw Error("the trace's loops are damaged");
      std::tie(within, last) = std::pair(passage.loop, place);
    }
    leave_up_to(0);
  }

  /// The next trip of a loop looks just like the next visit to it, if the loop around it makes no other call.
  /// But a loop over neighbours does next to no computation, and a time step does.
  void uncover_trips_around(size_t number) {
    Counted& loop = loops_[number];
    const Nest::Loop& code = nest_.loops[number];
    if (code.parent == 0 || code.fence == Nest::Fence::sure || loop.ends.size() < 4 * loop.last.size())
      return;
    if (computation_.empty()) computation_ = computation_before(sequence_);
    const Places ends = ends_of_bursts(loop.ends, computation_);
    if (ends.empty() || !std::ranges::includes(ends, loop.last)) return;
    Places hidden;
    std::ranges::set_difference(ends, loop.last, std::back_inserter(hidden));
    merge_into(loops_[code.parent].ends, hidden);
    merge_into(loop.last, hidden);
    for (uint32_t& place : hidden) ++place;
    merge_into(loop.first, hidden);
    loop.span = time_of_visits(loop);
    loop.is_fenced = true;
  }

  /// Calls that are made under a condition may be in every trip, or be output now and then. They are trusted
  /// if they come both before and after the inner loop.
  void doubt_loops_around(size_t inner) {
    const Counted& within = loops_[inner];
    if (within.ends.empty() || within.ends.size() < 2 * within.last.size()) return;
    for (size_t loop = inner;
         loop != 0 && nest_.loops[loop].fence == Nest::Fence::none && !loops_[loop].is_fenced;) {
      loop = nest_.loops[loop].parent;
      Counted& around = loops_[loop];
      if (loop == 0 ||
          (around.first.front() < within.first.front() && around.last.back() > within.last.back()))
        return;
      around.may_be_more = true;
    }
  }

  /// Of a loop that reads commands, say, a few trips hold nearly all the calls. Those do not count.
  Time time_of_ordinary_trips(const Counted& loop) const {
    if (loop.ends.size() < std::max(fewest_trips, 2 * loop.last.size())) return 0;
    Places lengths;
    lengths.reserve(loop.ends.size());
    for (size_t visit = 0, next = 0; const uint32_t end : loop.ends) {
      lengths.push_back(end + 1 - std::max<size_t>(next, loop.first[visit]));
      next = end + 1;
      if (end == loop.last[visit]) ++visit;
    }
    const double longest = quantile(lengths, 0.5) * std::max(8.0, std::sqrt(lengths.size()));
    Time time = loop.span;
    for (size_t trip = 0; trip < lengths.size(); ++trip)
      if (lengths[trip] > longest) time -= time_of(loop.ends[trip] + 1 - lengths[trip], loop.ends[trip]);
    return time;
  }

  /// Of the outermost loops within `outer` that cover over half as much as any, the longest. 0 if there is
  /// none.
  size_t longest_within(size_t outer) const {
    const Time most = std::ranges::max_element(loops_, {}, &Counted::covered)->covered;
    size_t longest = 0;
    std::vector<bool> is_open(loops_.size());
    is_open[outer] = true;
    for (size_t loop = outer + 1; loop < loops_.size(); ++loop) {
      if (!is_open[nest_.loops[loop].parent]) continue;
      is_open[loop] = 2 * loops_[loop].covered <= most;
      if (!is_open[loop] && loops_[loop].covered > loops_[longest].covered) longest = loop;
    }
    return longest;
  }

  /// Of a step with fixed stages and output now and then, only the stages can be counted.
  size_t main_loop() const {
    constexpr size_t shortest_period = 5;
    const size_t outer = longest_within(0), inner = longest_within(outer);
    return loops_[outer].may_be_more && inner != 0 && !loops_[inner].may_be_more &&
                   period_in(loops_[outer].ends, loops_[inner].ends) >= shortest_period
               ? inner
               : outer;
  }

  const CallSequence& sequence_;
  const Nest& nest_;
  std::vector<Counted> loops_;
  std::vector<Time> computation_;
};

}  // namespace

std::vector<Trips> loops_in_code(const CallSequence& sequence, size_t most) {
  return CodeLoops(sequence).list(most);
}

std::optional<Trips> loop_in_code(const CallSequence& sequence, const std::vector<bool>& wanted,
                                  const std::string& function) {
  return CodeLoops(sequence).choose(wanted, function);
}

}  // namespace rankscope
