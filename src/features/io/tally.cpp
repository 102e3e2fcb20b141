#include "features/io/tally.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/by_rank.hpp"
#include "engine/time/site_times.hpp"
#include "features/common/describe.hpp"

namespace rankscope::io {
namespace {

/// Follows one thread's reads, or its writes, through a file.
class StepFollower {
 public:
  void follow(const Piece& piece, Steps& steps) {
    if (piece.call->is(IoCall::scattered)) {
      steps.strided += piece.count;
      return;
    }
    steps.sequential += piece.count - 1;
    const std::optional<Patch> patch = std::exchange(patch_, std::nullopt);
    if (end_ < 0 || thread_ != piece.call->thread) {
      *this = {};
      run_ = piece.offset;
    } else if (piece.offset == end_) {
      ++steps.sequential;
    } else if (patch && piece.offset == patch->end) {
      --(steps.*patch->counted_as);
      steps.sequential += 2;
      run_ = patch->run;
      stride_ = patch->stride;
    } else {
      jump(piece, steps);
    }
    thread_ = piece.call->thread;
    end_ = piece.offset + piece.bytes;
  }

 private:
  /// Fortran goes back to fill in a record's length, and then on from where it was. That is no jump, so this
  /// holds what is needed to take one back.
  struct Patch {
    int64_t end, run;
    std::optional<int64_t> stride;
    int64_t Steps::* counted_as;
  };

  void jump(const Piece& piece, Steps& steps) {
    constexpr int64_t longest_marker = 8;
    const int64_t stride = piece.offset - run_;
    // The first jump has nothing to differ from.
    const auto kind = stride == stride_.value_or(stride) ? &Steps::strided : &Steps::random;
    if (piece.offset < end_ && piece.bytes <= longest_marker) patch_ = Patch{end_, run_, stride_, kind};
    ++(steps.*kind);
    run_ = piece.offset;
    stride_ = stride;
  }

  std::optional<Patch> patch_;
  int64_t end_ = -1;
  int64_t run_ = 0;  ///< where the last jump landed
  std::optional<int64_t> stride_;
  uint32_t thread_ = 0;
};

using StepFollowers = std::array<StepFollower, 2>;

void add_to_file(const Piece& piece, FileUse& use, StepFollowers& followers) {
  const IoCall& call = *piece.call;
  use.sum.add(piece);
  if (call.action == IoAction::open) followers = {};
  if (!moves_data(call) || piece.bytes == 0) return;
  use.is_scattered |= call.is(IoCall::scattered);
  if (piece.offset >= 0 || call.is(IoCall::scattered))
    followers[call.action == IoAction::write ? 1 : 0].follow(piece, use.steps);
  if (piece.offset < 0) return;
  ++use.rows;
  use.lowest = std::min(use.lowest, piece.offset);
  use.highest = std::max(use.highest, piece.offset + piece.bytes);
}

FileKey key_of(const IoCall& call) { return {call.file, call.layer, call.is_child()}; }

/// Rows that follow each other, and have one key.
struct RunOfRows {
  FileKey key;
  uint32_t first;
};

/// By key, and then in their order. So each file is done with before the next, however many there are.
std::vector<RunOfRows> runs_by_file(const IoCalls& calls) {
  std::vector<RunOfRows> runs;
  for (uint32_t row = 0; row < calls.size(); ++row)
    if (runs.empty() || runs.back().key != key_of(calls[row])) runs.push_back({key_of(calls[row]), row});
  if (!std::ranges::is_sorted(runs, {}, &RunOfRows::key)) std::ranges::stable_sort(runs, {}, &RunOfRows::key);
  return runs;
}

void add_to_sites(const Scope& scope, const std::vector<SiteId>& plain, const Piece& piece,
                  RankTally& tally) {
  const IoCall& call = *piece.call;
  if (scope.counts(call.is_child())) tally.total.add(piece);
  const Site& site = scope.trace.sites[call.site];
  SiteUse& use = tally.sites[{site.function, site.location, call.layer, call.is_child(), plain[call.site]}];
  use.sum.add(piece);
  if (use.files.empty() || use.files.back().first != call.file) use.files.emplace_back(call.file, 0);
  use.files.back().second += piece.time;
  if (!moves_data(call)) return;
  const int64_t size = std::max<int64_t>(0, call.bytes / std::max<int64_t>(1, call.count));
  if (size < small_request && size > 0) use.small.add({piece.count, piece.bytes, piece.time});
  const size_t bin = std::ranges::upper_bound(size_bins, size) - size_bins.begin() - 1;
  tally.sizes[{call.layer, call.is_child()}][bin].add(piece);
}

RankTally tally_rank(const Scope& scope, const std::vector<SiteId>& plain, ByFile by_file, int rank) {
  RankTally tally{rank};
  const IoCalls calls(scope.trace.ranks[rank]);
  const std::vector<RunOfRows> runs = runs_by_file(calls);
  if (by_file == ByFile::yes) tally.files.reserve(std::min(runs.size(), scope.trace.files.size()));
  StepFollowers followers;
  for (const auto& [key, first] : runs)
    for (size_t row = first; row < calls.size() && key_of(calls[row]) == key; ++row) {
      const auto piece = scope.piece(rank, calls, row);
      if (!piece) continue;
      add_to_sites(scope, plain, *piece, tally);
      if (by_file == ByFile::no) continue;
      if (tally.files.empty() || tally.files.back().first != key) {
        tally.files.emplace_back(key, FileUse());
        followers = {};
      }
      add_to_file(*piece, tally.files.back().second, followers);
    }
  if (2 * tally.files.size() < tally.files.capacity()) tally.files.shrink_to_fit();
  // A lone request is sequential.
  for (auto& [key, use] : tally.files)
    if (use.rows > 0 && use.steps.access().empty()) use.steps.sequential = 1;
  return tally;
}

/// Leaves one entry for each file.
void join_times(std::vector<std::pair<uint32_t, Time>>& files) {
  if (!std::ranges::is_sorted(files)) std::ranges::sort(files);
  size_t kept = 0;
  for (const auto& entry : files)
    if (kept > 0 && files[kept - 1].first == entry.first)
      files[kept - 1].second += entry.second;
    else
      files[kept++] = entry;
  files.resize(kept);
}

}  // namespace

void Sum::add(const Piece& piece) {
  const IoAction action = piece.call->action;
  Amount& amount = action == IoAction::read ? read : action == IoAction::write ? write : metadata;
  amount.add({piece.count, piece.bytes, piece.time});
}

void Sum::add(const Sum& other) {
  read.add(other.read);
  write.add(other.write);
  metadata.add(other.metadata);
}

void Steps::add(const Steps& other) {
  *this = {sequential + other.sequential, strided + other.strided, random + other.random};
}

std::string Steps::access() const {
  if (jumps()) return strided > random ? "strided" : "random";
  return sequential > 0 ? "sequential" : "";
}

Tallies tally(const Scope& scope, ByFile by_file) {
  const std::vector<SiteId> plain = sites_without_paths(scope.trace);
  return map_ranks(scope.trace, scope.selection,
                   [&](int number, const Rank&) { return tally_rank(scope, plain, by_file, number); });
}

Sum total_of(const Tallies& tallies) {
  Sum total;
  for (const RankTally& rank : tallies) total.add(rank.total);
  return total;
}

std::map<SiteKey, SiteUse> merge_sites(const Tallies& tallies, std::span<const int> ranks) {
  std::map<SiteKey, SiteUse> sites;
  for (const RankTally& rank : tallies) {
    if (!ranks.empty() && !std::ranges::binary_search(ranks, rank.rank)) continue;
    for (const auto& [key, use] : rank.sites) {
      SiteUse& all = sites[key];
      all.sum.add(use.sum);
      all.small.add(use.small);
      all.files.insert(all.files.end(), use.files.begin(), use.files.end());
      all.ranks.push_back(rank.rank);
    }
  }
  for (auto& [key, use] : sites) join_times(use.files);
  return sites;
}

std::string describe_amount(const Sum& sum) {
  return fmt::format("read {} and wrote {} in {}", show_bytes(static_cast<double>(sum.read.bytes)),
                     show_bytes(static_cast<double>(sum.write.bytes)), show_count(sum.calls(), "call"));
}

}  // namespace rankscope::io
