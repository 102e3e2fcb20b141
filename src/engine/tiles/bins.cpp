#include "engine/tiles/bins.hpp"

#include "base/gallop.hpp"

namespace rankscope {
namespace {

class Sums {
 public:
  explicit Sums(const Grid& grid)
      : grid_(grid), span_(grid.span()), cells_((grid.count + 1) * category_count) {}

  void add(Interval interval, Category category, double weight = 1) {
    interval = interval.within(span_);
    if (interval.length() == 0) return;
    const Time begin = interval.begin - span_.begin;
    const Time end = interval.end - span_.begin;
    const Time first = begin >> grid_.shift;
    const Time last = end >> grid_.shift;
    if (first == last) {
      cell(first, category).part += weight * static_cast<double>(end - begin);
      return;
    }
    cell(first, category).part += weight * static_cast<double>(((first + 1) << grid_.shift) - begin);
    cell(last, category).part += weight * static_cast<double>(end - (last << grid_.shift));
    cell(first + 1, category).whole_change += weight;
    cell(last, category).whole_change -= weight;
  }

  Shares shares(size_t threads) const {
    constexpr double rounding = 1e-12;
    const double per_nanosecond = 1 / static_cast<double>(Time{1} << grid_.shift);
    const double per_thread = 1 / static_cast<double>(std::max<size_t>(threads, 1));
    Shares all(grid_.count * category_count);
    std::array<double, category_count> whole{};
    for (size_t at = 0; at < all.size();) {
      for (double& covering : whole) {
        covering += cells_[at].whole_change;
        const double share = (covering + cells_[at].part * per_nanosecond) * per_thread;
        all[at++] = share > rounding ? static_cast<float>(share) : 0;
      }
    }
    return all;
  }

 private:
  struct Cell {
    double part = 0;          ///< nanoseconds, of intervals that begin or end here
    double whole_change = 0;  ///< in the number of intervals that cover whole bins
  };
  Cell& cell(Time bin, Category category) {
    return cells_[bin * category_count + static_cast<size_t>(category)];
  }

  Grid grid_;
  Interval span_;
  std::vector<Cell> cells_;
};

void add_thread(const Scene& scene, ThreadRef thread, Interval span, const ChosenCalls& chosen, Sums& sums) {
  const Rank& rank = scene.trace.ranks[thread.rank];
  const Scene::Window window = scene.calls_in(thread, span);
  // Between its calls of MPI and of a thread runtime a thread computes. One without any is busy only within
  // its regions.
  const bool fills_gaps = scene.uses_mpi(thread) && !chosen.filter().is_set();
  const Interval life = fills_gaps ? scene.life_of(thread) : Interval();
  Time covered = life.begin;
  std::optional<std::span<const Wait>> waits;
  const auto add_part = [&](const Call& call, Time end, Category category) {
    const double busy = call.is(Call::folded) && end > covered
                            ? seconds(rank.fold_of(call).busy) / seconds(call.leave - call.enter)
                            : 1;
    sums.add({covered, end}, category, busy);
    if (busy < 1 && fills_gaps) sums.add({covered, end}, Category::compute, 1 - busy);
    covered = end;
  };
  const auto add_call = [&](const Call& call) {
    const Category category = scene.category(call.site);
    if (call.enter < covered || (fills_gaps && category == Category::compute)) return;
    if (fills_gaps) sums.add({covered, call.enter}, Category::compute);
    covered = call.enter;
    if (scene.trace.construct_of(call) == Construct::idle) {
      covered = call.leave;
      return;
    }
    const CallId id = call.id;
    if (!waits) waits = scene.waits_from(thread.rank, id);
    if (!waits->empty() && waits->front().call < id)
      waits = waits->subspan(gallop(waits->size(), 1, [&](size_t i) { return (*waits)[i].call >= id; }));
    for (; !waits->empty() && waits->front().call == id; waits = waits->subspan(1))
      add_part(call, waits->front().interval.end, Category::waiting);
    // A call that never returned was waiting for something that never came.
    add_part(call, call.leave,
             call.is(Call::open) && category != Category::compute ? Category::waiting : category);
  };
  for (const CallId id : window.enclosing)
    if (chosen.has(thread.rank, id)) add_call(rank.calls[id]);
  chosen.for_each(thread.rank, window.entered, [&](const Call& call) {
    add_call(call);
    return true;
  });
  if (fills_gaps) sums.add({covered, life.end}, Category::compute);
}

}  // namespace

Grid Grid::covering(Interval window, size_t most) {
  for (int shift = 0;; ++shift) {
    const int64_t first = window.begin >> shift;
    const auto count = static_cast<size_t>((std::max(window.end - 1, window.begin) >> shift) - first + 1);
    if (count <= std::max<size_t>(most, 2)) return {shift, first, count};
  }
}

Shares measure_shares(const Scene& scene, std::span<const ThreadRef> threads, const Grid& grid,
                      const ChosenCalls& chosen) {
  Sums sums(grid);
  for (const ThreadRef thread : threads)
    if (chosen.count(thread.rank, thread.thread) > 0) add_thread(scene, thread, grid.span(), chosen, sums);
  return sums.shares(threads.size());
}

void quantise(std::span<const float> shares, uint8_t* out) {
  for (const float share : shares)
    *out++ = share > 0 ? static_cast<uint8_t>(std::clamp(share * 255 + 0.5F, 1.0F, 255.0F)) : 0;
}

}  // namespace rankscope
