#include <set>

#include "base/parallel.hpp"
#include "engine/waits/unmet.hpp"
#include "trace/model/epochs.hpp"

namespace rankscope {
namespace {

class UnmetEpochs {
 public:
  explicit UnmetEpochs(Standstill& standstill)
      : all_(standstill),
        trace_(standstill.trace),
        epochs_(map_in_parallel(trace_.ranks.size(),
                                [&](size_t rank) { return find_epochs(trace_.ranks[rank]); })),
        is_in_mpi_(trace_.ranks.size()) {
    std::set<const Epoch*> blocked;
    for (const Position& position : all_.positions) {
      if (!position.is_in_mpi()) continue;
      is_in_mpi_[position.rank] = true;
      for (const EpochCall& step : steps_of(position))
        blocked.insert(epochs_[position.rank].begun_by(step.epoch));
    }
    for (int rank = 0; rank < std::ssize(epochs_); ++rank)
      for (const Epoch& epoch : epochs_[rank].all)
        if (epoch.is_lock() && !epoch.closer.exists() && !blocked.contains(&epoch))
          held_[epoch.window].emplace_back(rank, &epoch);
  }

  void operator()(size_t index, Unmet& unmet) {
    const Position& position = all_.positions[index];
    const Rank& rank = trace_.ranks[position.rank];
    const auto need = [&](const EpochWait& wait) {
      (wait.kind == WaitKind::early_wait ? unmet.certain : unmet.perhaps).push_back(wait.rank);
      all_.epoch_waits[index].push_back(wait);
    };
    for (const EpochCall& step : steps_of(position)) {
      const Epoch& epoch = *epochs_[position.rank].begun_by(step.epoch);
      const Op& begin = rank.ops[epoch.begin];
      if (epoch.kind == EpochKind::exposure) {
        if (step.call != begin.post && !has_completed(epoch.peer, begin.link))
          need({WaitKind::early_wait, epoch.peer});
        continue;
      }
      if (epoch.kind == EpochKind::access && !begin.link.exists()) {
        if (epoch.peer >= 0) need({WaitKind::late_post, epoch.peer});
        continue;
      }
      if (epoch.is_lock())
        for (const auto& [holder, held] : held_[epoch.window])
          if (holder != position.rank && conflict(epoch, *held))
            need({WaitKind::lock_contention, holder, std::max(epoch.peer, held->peer),
                  trace_.op({holder, held->begin}).post});
      if (step.peer >= 0 && !is_in_mpi_[step.peer]) need({WaitKind::wait_for_progress, step.peer});
    }
  }

 private:
  std::vector<EpochCall> steps_of(const Position& position) const {
    const Rank& rank = trace_.ranks[position.rank];
    const Call& last = rank.calls[position.call];
    const CallId call = last.is(Call::folded) ? rank.fold_of(last).run : position.call;
    std::vector<EpochCall> steps;
    std::ranges::copy_if(epochs_[position.rank].calls, std::back_inserter(steps),
                         [&](const EpochCall& step) { return step.call == call; });
    return steps;
  }

  /// Has the origin entered MPI_Win_complete for the epoch that this operation of its begins?
  bool has_completed(int origin, OpId begin) const {
    if (origin < 0) return true;
    const Epoch* access = begin.exists() ? epochs_[origin].begun_by(begin) : nullptr;
    return access != nullptr && access->closer.exists();
  }

  Standstill& all_;
  const Trace& trace_;
  std::vector<Epochs> epochs_;
  std::vector<bool> is_in_mpi_;
  /// By window: the ranks that have asked for a lock, and have gone on to other things without letting go.
  std::map<uint32_t, std::vector<std::pair<int, const Epoch*>>> held_;
};

}  // namespace

FindUnmet unmet_epochs(Standstill& standstill) {
  return [finder = std::make_shared<UnmetEpochs>(standstill)](size_t position, Unmet& unmet) {
    (*finder)(position, unmet);
  };
}

}  // namespace rankscope
