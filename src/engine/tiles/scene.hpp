// A trace, prepared so that any window of it can be found at once.
#pragma once

#include <array>

#include "engine/engine.hpp"
#include "engine/recent.hpp"
#include "engine/tiles/chosen_calls.hpp"
#include "engine/waits/wait_states.hpp"

namespace rankscope {

enum class Category : uint8_t { compute, waiting, point_to_point, collective, other_mpi };
constexpr std::array category_names = {"compute", "waiting", "point_to_point", "collective", "other_mpi"};
constexpr size_t category_count = category_names.size();

struct ThreadRef {
  int rank = 0;
  int thread = 0;

  auto operator<=>(const ThreadRef&) const = default;
};

/// A result of the engine.
class Scene {
 public:
  explicit Scene(const Engine& engine);

  const Trace& trace;

  Category category(SiteId site) const { return categories_[site]; }
  bool uses_mpi(ThreadRef thread) const { return ranks_[thread.rank].uses_mpi[thread.thread]; }

  /// From its first event to its last sign of life.
  Interval life_of(ThreadRef ref) const;

  /// A rank's waits in that call and all later ones.
  std::span<const Wait> waits_from(int rank, CallId call) const;

  struct Window {
    std::vector<CallId> enclosing;  ///< entered before the window and still under way, outermost first
    CallSpan entered;               ///< within it
  };
  Window calls_in(ThreadRef ref, Interval window) const;

  /// Where a thread is at some moment.
  struct Spot {
    CallId call;       ///< the innermost that is under way, if any
    Interval stretch;  ///< around the moment, in which the thread enters and leaves nothing
  };
  /// `hint` carries the place from one moment to the next; begin with `SIZE_MAX`.
  Spot spot_at(ThreadRef ref, Time time, size_t& hint) const;
  CallId parent_of(int rank, CallId call) const {
    return ranks_[rank].parents.empty() ? CallId() : ranks_[rank].parents[call];
  }

  /// Those of the last few filters are kept.
  std::shared_ptr<const ChosenCalls> chosen(const Filter& filter) const;

 private:
  using FilterKey = std::pair<std::vector<bool>, std::array<std::optional<int64_t>, 6>>;

  struct Prepared {
    std::span<const Wait> waits;
    Column<CallId> parents;  ///< empty if no call is nested
    std::vector<bool> uses_mpi;
  };
  Prepared prepare(const Rank& rank, std::span<const Wait> waits) const;

  std::vector<Category> categories_;
  std::vector<Prepared> ranks_;
  std::shared_ptr<const ChosenCalls> all_ = std::make_shared<ChosenCalls>(trace, Filter());
  Recent<FilterKey, ChosenCalls> filtered_{4};
};

}  // namespace rankscope
