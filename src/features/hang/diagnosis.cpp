#include "features/hang/diagnosis.hpp"

#include <fmt/core.h>

#include <csignal>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/hang/gaps.hpp"
#include "features/hang/position_words.hpp"
#include "features/hang/thread_cycles.hpp"

namespace rankscope {
namespace {

using State = Position::State;

/// Ranks that one signal ends may be last seen this far apart.
constexpr Time simultaneous = 750'000'000;
/// With no call completed for this long, a job is not simply between two calls.
constexpr Time quiet = 500'000'000;
constexpr size_t most_named = 3;

std::string sentence(const std::string& text) { return capitalised(text) + ". "; }

std::string describe_stop(const std::string& cause) {
  if (cause == "time_limit") return "It reached the batch job's time limit.";
  if (cause == "cpu_time_limit") return "It reached its limit on CPU time (ulimit -t).";
  if (cause == "cancellation") return "It was cancelled or preempted before the batch job's time limit.";
  return fmt::format("It was stopped from outside, by {}.", cause);
}

class Doctor {
 public:
  Doctor(const Run& run, const Standstill& all) : run_(run), all_(all), trace_(all.trace) {}

  Diagnosis diagnose() {
    if (trace_.is_excerpt)
      return {"unknown", "A profile covers only a part of its job, so it does not say how that ended."};
    if (trace_.complete) return {"finished", "The job ran to its end."};
    Time last_progress = 0;
    for (const Position& position : all_.positions)
      if (position.state != State::gone && position.state != State::unknown)
        last_progress =
            std::max(last_progress, position.shows_progress ? position.since : last_in_mpi(position));
    result_.idle = last_progress > 0 ? std::max<Time>(0, trace_.duration - last_progress) : 0;

    for (const auto& [name, value] : trace_.properties)
      if (name == "stopped_by") result_.stopped_by = value;

    add_thread_deadlock();
    if (result_.findings.empty()) add_deadlock(all_.graph, "deadlock", "Deadlock");
    for (const auto& [communicator, mismatch] : all_.mismatches) add_mismatch(mismatch);
    const bool deadlocked = !result_.findings.empty();
    add_failures();
    add_early_leavers();
    if (deadlocked)
      conclude("deadlock", fmt::format("The job {} stuck in a deadlock", is()));
    else if (!result_.findings.empty())
      conclude("failed", "The job lost a rank");
    else if (is_starting())
      conclude_start();
    else if (add_deadlock_but_for_threads())
      conclude("stuck", fmt::format("The job {} in a deadlock unless another thread ends it", is()));
    else
      judge_pace();
    if (!result_.stopped_by.empty()) result_.verdict += " " + describe_stop(result_.stopped_by);
    for (Finding& finding : result_.findings) finding.message = trimmed(finding.message);
    return result_;
  }

 private:
  const char* is() const { return running_ ? "is" : "was"; }

  void conclude(const char* state, const std::string& verdict) {
    const bool has_mpi = !trace_.has_constructs() ||
                         std::ranges::count(trace_.functions, Paradigm::mpi, &Function::paradigm) > 0;
    result_.state = state;
    result_.verdict =
        verdict + (result_.idle < quiet
                       ? "."
                       : fmt::format(fmt::runtime(has_mpi ? ": no rank {} an MPI call for {}."
                                                          : ": no thread {} a region or a wait for {}."),
                                     running_ ? "has completed" : "had completed",
                                     show_seconds(seconds(result_.idle))));
  }

  size_t position_of(int rank) const {
    return std::ranges::lower_bound(all_.positions, rank, {}, &Position::rank) - all_.positions.begin();
  }

  template <class Test>
  std::vector<size_t> positions_where(const Test& test) const {
    std::vector<size_t> found;
    for (size_t index = 0; index < all_.positions.size(); ++index)
      if (test(all_.positions[index])) found.push_back(index);
    return found;
  }

  std::vector<int> ranks_of(const std::vector<size_t>& positions) const {
    std::vector<int> ranks;
    for (const size_t index : positions)
      if (ranks.empty() || ranks.back() != all_.positions[index].rank)
        ranks.push_back(all_.positions[index].rank);
    return ranks;
  }

  /// The ranks that threads in MPI wait for, MPI_Finalize aside.
  std::vector<int> awaited_ranks(bool stuck_only) const {
    std::vector<WaitGraph::Node> nodes;
    for (const size_t index : positions_where(
             [&](const Position& p) { return p.is_in_mpi() && !all_.is_in(p, FunctionClass::finalize); }))
      if (!stuck_only || all_.graph.is_stuck(all_.nodes[index])) nodes.push_back(all_.nodes[index]);
    return all_.graph.ranks_behind(nodes);
  }

  Finding& add(const char* kind, const char* title, std::vector<int> ranks, const Position& where) {
    Finding& finding =
        result_.findings.emplace_back(Finding{.kind = kind, .title = title, .ranks = std::move(ranks)});
    const Rank& rank = trace_.ranks[where.rank];
    if (!where.call.exists()) return finding;
    const Call& call = rank.calls[where.call];
    set_place(finding, trace_.location_of(call.site));
    finding.start_s = seconds(call.enter);
    finding.end_s = seconds(rank.last_seen);
    constexpr uint32_t context = 10;
    const CallId first = rank.threads[where.thread].first_call;
    const Time from = rank.calls[where.call - std::min(context, where.call - first)].enter;
    const std::vector<int> shown = finding.ranks.size() > 1 && finding.ranks.size() <= most_named
                                       ? finding.ranks
                                       : std::vector{where.rank};
    finding.next = run_.command_line(
        "events", fmt::format("--ranks {} --from {:.6f}s", show_ranges(shown), seconds(from)));
    return finding;
  }

  /// When the thread last left MPI; 0 if it never did.
  Time last_in_mpi(const Position& position) const {
    const Rank& rank = trace_.ranks[position.rank];
    const CallSpan calls = rank.calls_of(rank.threads[position.thread]);
    const auto last = std::find_if(calls.rbegin(), calls.rend(),
                                   [&](const Call& call) { return trace_.is_mpi_call(call); });
    return last != calls.rend() ? last->leave : 0;
  }

  void add_thread_deadlock() {
    const std::vector<size_t> cycle = find_thread_cycle(all_);
    if (cycle.empty()) return;
    const Position& first = all_.positions[cycle.front()];
    Finding& finding = add("deadlock", "Deadlock of threads", {first.rank}, first);
    for (size_t i = 0; i < std::min(cycle.size(), 2 * most_named); ++i)
      finding.message += sentence(describe_held(all_, cycle[i]));
  }

  Finding& add_cycle(const char* kind, const char* title, const std::vector<int>& ranks,
                     const std::vector<size_t>& cycle) {
    constexpr size_t longest_cycle = 8;
    std::string path;
    for (size_t i = 0; i < std::min(cycle.size(), longest_cycle); ++i)
      path += fmt::format("{} -> ", all_.positions[cycle[i]].rank);
    const Position& first = all_.positions[cycle.front()];
    Finding& finding = add(kind, title, ranks, first);
    finding.message = fmt::format("{} {}: {}{}{}. ", capitalised(show_ranks(ranks)),
                                  ranks.size() == 1 ? "waits for itself" : "wait for each other", path,
                                  cycle.size() > longest_cycle ? "... -> " : "", first.rank);
    for (size_t i = 0; i < std::min(cycle.size(), most_named); ++i)
      finding.message += sentence(explain_wait(all_, cycle[i]));
    return finding;
  }

  /// For a job whose ranks have all been in MPI for long.
  bool add_likely_deadlock() {
    const std::vector<size_t> cycle = trace_.has_gaps ? find_likely_cycle(all_) : std::vector<size_t>();
    if (cycle.empty()) return false;
    std::vector<size_t> in_order = cycle;
    std::ranges::sort(in_order);
    add_cycle("likely_deadlock", "Likely deadlock", ranks_of(in_order), cycle).message +=
        "The trace lacks some of the job's calls, so this is no proof.";
    return true;
  }

  Finding* add_deadlock(const WaitGraph& graph, const char* kind, const char* title) {
    const std::vector<int> core = graph.core();
    if (core.empty()) return nullptr;
    const auto start = std::ranges::find_if(core, [&](int rank) {
      return !all_.is_in(all_.positions[position_of(rank)], FunctionClass::finalize);
    });
    std::vector<int> cycle = graph.cycle_from(start != core.end() ? *start : core.front());
    if (cycle.empty()) cycle = {core.front()};
    std::vector<size_t> positions;
    positions.reserve(cycle.size());
    for (const int rank : cycle) positions.push_back(position_of(rank));
    Finding& finding = add_cycle(kind, title, core, positions);
    const auto behind = ranks_of(positions_where([&](const Position& p) {
      return graph.is_stuck(p.rank) && !std::ranges::binary_search(core, p.rank);
    }));
    if (!behind.empty()) finding.message += sentence(fmt::format("that holds up {} too", show_ranks(behind)));
    return &finding;
  }

  bool add_deadlock_but_for_threads() {
    Finding* finding =
        all_.unaided ? add_deadlock(*all_.unaided, "likely_deadlock", "Likely deadlock") : nullptr;
    if (finding == nullptr) return false;
    std::vector<int> ranks = all_.with_other_threads;
    std::erase_if(ranks, [&](int rank) { return !all_.unaided->is_stuck(rank); });
    finding->message += fmt::format(
        "Only a thread of {} that has made no MPI call so far could still end this.", show_ranks(ranks));
    return true;
  }

  void add_mismatch(const Mismatch& mismatch) {
    const OpRef odd = mismatch.camps.back().front();
    const CallId call = trace_.op(odd).post;
    Finding& finding =
        add("collective_mismatch", "Mismatched collectives", {},
            {.rank = odd.rank, .thread = trace_.ranks[odd.rank].thread_of(call), .call = call});
    std::vector<std::string> parts;
    for (const std::vector<OpRef>& camp : mismatch.camps) {
      std::vector<int> ranks;
      std::ranges::transform(camp, std::back_inserter(ranks), &OpRef::rank);
      finding.ranks.insert(finding.ranks.end(), ranks.begin(), ranks.end());
      const std::string arguments =
          describe_operation(trace_, trace_.ranks[ranks.front()].envelope(trace_.op(camp.front())));
      if (parts.size() < most_named)
        parts.push_back(fmt::format("{} called {}{}", show_ranks(ranks),
                                    describe_site(trace_, trace_.posting_call(camp.front()).site),
                                    arguments.empty() ? "" : " with " + arguments));
    }
    std::ranges::sort(finding.ranks);
    finding.message = fmt::format("In collective call number {} on {}, {}.", mismatch.instance + 1,
                                  mismatch.communicator == 0 ? "MPI_COMM_WORLD" : "their communicator",
                                  show_list(parts, "but"));
  }

  /// One finding for the ranks in these positions, with one rank that waits for them.
  Finding* add_loss(const char* kind, const char* title, const std::vector<size_t>& lost,
                    const std::string& what) {
    if (lost.empty()) return nullptr;
    const Position& first = all_.positions[lost.front()];
    const Rank& rank = trace_.ranks[first.rank];
    std::vector<size_t> in_order = lost;
    std::ranges::sort(in_order);
    Finding& finding = add(kind, title, ranks_of(in_order), first);
    finding.message = sentence(fmt::format(
        "rank {} {}", first.rank,
        aborts(first) ? "called " + describe_site(trace_, rank.calls[first.call].site) +
                            (rank.has_abort_code ? fmt::format(" with code {}", rank.abort_code) : "")
                      : what + describe_position(trace_, first)));
    if (finding.ranks.size() > 1)
      finding.message += sentence(fmt::format("in all, {} did so", show_ranks(finding.ranks)));
    const auto waiting = positions_where(
        [&](const Position& p) { return p.is_in_mpi() && !all_.is_in(p, FunctionClass::finalize); });
    for (size_t i = 0; i < std::min<size_t>(waiting.size(), 64); ++i) {
      if (!std::ranges::binary_search(all_.waits_for(waiting[i]), first.rank)) continue;
      finding.message += sentence(explain_wait(all_, waiting[i]));
      break;
    }
    return &finding;
  }

  bool aborts(const Position& position) const {
    const Rank& rank = trace_.ranks[position.rank];
    return position.call.exists() && trace_.function_of(rank.calls[position.call].site).name == "MPI_Abort";
  }

  void add_failures() {
    const size_t earlier_findings = result_.findings.size();
    const auto ended = [&](Ending ending) {
      auto found = positions_where(
          [&](const Position& p) { return trace_.ranks[p.rank].ending == ending && !aborts(p); });
      std::ranges::stable_sort(
          found, {}, [&](size_t index) { return trace_.ranks[all_.positions[index].rank].last_seen; });
      return found;
    };
    add_loss("aborted", "A rank aborted", positions_where([&](const Position& p) { return aborts(p); }), "");
    const auto crashed = ended(Ending::crashed);
    if (Finding* finding = add_loss("rank_died", "A rank died", crashed, "")) {
      const Rank& first = trace_.ranks[all_.positions[crashed.front()].rank];
      if (first.stack_overflowed)
        finding->message += "Raise the limit with 'ulimit -s', or keep large arrays off the stack.";
      if (first.signal == SIGKILL)
        finding->message += "The kernel sends that signal when memory runs out.";
      else if (first.crash_location.exists() && first.crash_location != 0)
        set_place(*finding, trace_.locations[first.crash_location]);
    }
    add_loss("left_early", "A rank left early", ended(Ending::exited), "");
    if (result_.findings.size() > earlier_findings) return;  // the launcher killed the others
    auto killed = ended(Ending::killed);
    std::erase_if(killed, [&](size_t index) {
      return !running_ && trace_.ranks[all_.positions[index].rank].last_seen > trace_.duration - simultaneous;
    });
    add_loss("rank_died", "A rank died", killed, "was killed before the others, while ");
  }

  void add_early_leavers() {
    const std::vector<int> finished_awaited = awaited_ranks(false);
    const std::vector<int> stuck_awaited = awaited_ranks(true);
    const auto leavers = positions_where([&](const Position& p) {
      if (all_.is_in(p, FunctionClass::finalize)) return std::ranges::binary_search(stuck_awaited, p.rank);
      return trace_.ranks[p.rank].ending == Ending::finished &&
             std::ranges::binary_search(finished_awaited, p.rank);
    });
    add_loss("left_early", "A rank left early", leavers, "is done with MPI while others still need it: ");
  }

  /// Has some rank entered MPI_Init or its like, and none come out of it?
  bool is_starting() const {
    bool has_entered = false;
    for (const Rank& rank : trace_.ranks)
      if (const auto init = find_lifetime_call(trace_, rank, FunctionClass::init)) {
        if (!init->is(Call::open)) return false;
        has_entered = true;
      }
    return has_entered;
  }

  void conclude_start() {
    result_.state = "starting";
    result_.verdict = fmt::format(
        "{} Look for MPI's own messages, and check that the launcher suits the program's MPI; srun may need "
        "--mpi.",
        running_ ? "The job is still starting: no rank has returned from MPI_Init."
                 : "The job never got going: no rank returned from MPI_Init.");
  }

  void judge_pace() {
    if (!positions_where([](const Position& p) { return p.state == State::unknown; }).empty())
      return conclude("unknown", "Some ranks' records end too early to say whether the job is stuck");
    if (result_.idle < quiet && std::ranges::count(trace_.unseen, "last_calls", &Unseen::kind) > 0)
      return conclude(
          "unknown",
          "The job was making progress shortly before its end, but some ranks' last calls are lost");
    if (result_.idle < quiet)
      return conclude("progressing", running_ ? "The job is making progress"
                                              : "The job was making progress until it was stopped");
    auto busy = positions_where([](const Position& p) {
      return (p.state == State::computing && p.may_act) || (p.state == State::polling && !p.spins);
    });
    const bool is_held =
        !positions_where([](const Position& p) { return p.state == State::held && p.may_act; }).empty();
    if (busy.empty() && add_likely_deadlock())
      return conclude("stuck", fmt::format("The job {} stuck, most likely in a deadlock", is()));
    if (busy.empty())
      return conclude(
          "stuck", fmt::format("The job {} stuck or very slow {}, though the trace shows no deadlock", is(),
                               is_held ? "in waits between threads" : "within MPI"));
    const std::vector<int> awaited = awaited_ranks(false);
    const std::vector<size_t> all_busy = busy;
    std::erase_if(
        busy, [&](size_t index) { return !std::ranges::binary_search(awaited, all_.positions[index].rank); });
    if (busy.empty()) busy = all_busy;
    const Position& longest = all_.positions[std::ranges::max(
        busy, {}, [&](size_t index) { return all_.positions[index].duration; })];
    Finding& finding = add("busy", "Busy outside MPI", ranks_of(busy), longest);
    finding.message =
        sentence(fmt::format("rank {} {} {} for {}", longest.rank, running_ ? "has been" : "had been",
                             describe_position(trace_, longest), show_seconds(seconds(longest.duration))));
    if (finding.ranks.size() > 1)
      finding.message += sentence(fmt::format("in all, {} work outside MPI", show_ranks(finding.ranks)));
    const auto io = find_open_io(trace_, longest);
    if (io) set_place(finding, trace_.location_of(io->site));
    finding.message +=
        io ? "That call has not returned, so look at the file and its storage."
        : longest.state == State::polling
            ? "It does other work between its polls; if it only sleeps there, the job may be stuck."
            : "It is computing, or stuck in code of its own.";
    conclude("slow", fmt::format("The job {} slow, with no deadlock in MPI", is()));
  }

  const Run& run_;
  const Standstill& all_;
  const Trace& trace_;
  const bool running_ = trace_.is_running();
  Diagnosis result_;
};

}  // namespace

Diagnosis diagnose(const Run& run, const Standstill& standstill) {
  return Doctor(run, standstill).diagnose();
}

}  // namespace rankscope
