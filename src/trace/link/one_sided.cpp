#include "trace/link/one_sided.hpp"

#include "base/sharing.hpp"
#include "trace/link/locks.hpp"
#include "trace/link/progress.hpp"

namespace rankscope {
namespace {

class Finder {
 public:
  Finder(const Trace& trace, std::span<const Epochs> epochs, const LockTable& locks, int number)
      : trace_(trace),
        epochs_(epochs),
        locks_(locks),
        number_(number),
        rank_(trace.ranks[number]),
        progress_(trace, number, epochs[number]) {}

  Column<Dependency> find() {
    for (const Epoch& epoch : epochs_[number_].all) {
      const std::span<const EpochCall> calls = epochs_[number_].calls_of(epoch);
      if (epoch.kind == EpochKind::exposure) {
        add_early_wait(epoch, calls);
        continue;
      }
      if (epoch.kind == EpochKind::access) add_late_post(epoch, calls);
      const Time held = epoch.is_lock() ? locks_.held_since(number_, epoch) : INT64_MIN;
      for (const EpochCall& step : calls)
        add_lock_or_progress(epoch, step, rank_.calls[step.call].enter < held);
    }
    return std::move(found_);
  }

 private:
  /// In the call that was under way when the target posted. If none was, the end of the epoch would have
  /// waited.
  void add_late_post(const Epoch& epoch, std::span<const EpochCall> calls) {
    const OpId partner = rank_.ops[epoch.begin].link;
    if (!partner.exists()) return;
    const Release post{epoch.peer, trace_.op({epoch.peer, partner}).post};
    const Time posted = trace_.time_of(post);
    const auto next = std::ranges::find_if(
        calls, [&](const EpochCall& step) { return rank_.calls[step.call].leave > posted; });
    if (next == calls.end()) return;
    const CallId call = rank_.calls[next->call].enter < posted ? next->call : epoch.closer;
    if (call.exists() && epoch.peer != number_) found_.push_back({call, WaitKind::late_post, post});
  }

  void add_early_wait(const Epoch& epoch, std::span<const EpochCall> calls) {
    const OpId partner = rank_.ops[epoch.begin].link;
    const Epoch* access = partner.exists() ? epochs_[epoch.peer].begun_by(partner) : nullptr;
    if (access == nullptr || !access->closer.exists()) return;
    const Release complete{epoch.peer, access->closer};
    for (const EpochCall& step : calls.subspan(1))
      if (step.call != epoch.closer || trace_.time_of(complete) < rank_.calls[step.call].leave)
        found_.push_back({step.call, WaitKind::early_wait, complete});
  }

  /// A lock explains all of the wait if it was held already while the target was away.
  void add_lock_or_progress(const Epoch& epoch, const EpochCall& step, bool may_lack_lock) {
    const auto holder = may_lack_lock ? locks_.last_holder(number_, epoch, step) : std::nullopt;
    if (holder) found_.push_back({step.call, WaitKind::lock_contention, holder->release});
    const auto back = progress_.return_of_target(step);
    if (back && !(holder && locks_.was_at_work(*holder, trace_.time_of(*back))))
      found_.push_back({step.call, WaitKind::wait_for_progress, *back});
  }

  const Trace& trace_;
  std::span<const Epochs> epochs_;
  const LockTable& locks_;
  int number_;
  const Rank& rank_;
  TargetProgress progress_;
  Column<Dependency> found_;
};

}  // namespace

void add_one_sided_dependencies(Trace& trace) {
  if (std::ranges::count(trace.functions, FunctionClass::one_sided, &Function::kind) == 0) return;
  const auto epochs =
      share_out(trace.ranks.size(), [&](size_t rank) { return find_epochs(trace.ranks[rank]); });
  const LockTable locks(trace, epochs);
  for_own_share(trace.ranks.size(), [&](size_t number) {
    Column<Dependency>& rows = trace.ranks[number].dependencies;
    for (const Dependency& row : Finder(trace, epochs, locks, static_cast<int>(number)).find())
      rows.push_back(row);
    std::ranges::stable_sort(rows, std::less(), &Dependency::call);
  });
}

}  // namespace rankscope
