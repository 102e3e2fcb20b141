// A trace, prepared so that any window of it can be found at once.
#pragma once

#include <array>

#include "engine/engine.hpp"
#include "engine/waits/wait_states.hpp"

namespace rankscope {

enum class Category : uint8_t { compute, waiting, point_to_point, collective, other_mpi };
constexpr std::array category_names = {"compute", "waiting", "point_to_point", "collective", "other_mpi"};
constexpr size_t category_count = category_names.size();

struct ThreadRef {
  int rank = 0;
  int thread = 0;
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

 private:
  struct Prepared {
    std::span<const Wait> waits;
    Column<CallId> parents;  ///< empty if no call is nested
    std::vector<bool> uses_mpi;
  };
  Prepared prepare(const Rank& rank, std::span<const Wait> waits) const;

  std::vector<Category> categories_;
  std::vector<Prepared> ranks_;
};

}  // namespace rankscope
