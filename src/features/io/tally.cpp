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

RankTally tally_rank(const Scope& scope, const std::vector<SiteId>& plain, int rank) {
  RankTally tally{rank};
  std::map<FileKey, StepFollowers> followers;
  scope.for_each_piece(rank, [&](const Piece& piece) {
    const IoCall& call = *piece.call;
    if (scope.counts(call.is_child())) tally.total.add(piece);
    const FileKey key{call.file, call.layer, call.is_child()};
    add_to_file(piece, tally.files[key], followers[key]);
    const Site& site = scope.trace.sites[call.site];
    SiteUse& use = tally.sites[{site.function, site.location, call.layer, call.is_child(), plain[call.site]}];
    use.sum.add(piece);
    use.files[call.file] += piece.time;
    if (!moves_data(call)) return;
    const int64_t size = std::max<int64_t>(0, call.bytes / std::max<int64_t>(1, call.count));
    if (size < small_request && size > 0) use.small.add({piece.count, piece.bytes, piece.time});
    const size_t bin = std::ranges::upper_bound(size_bins, size) - size_bins.begin() - 1;
    tally.sizes[{call.layer, call.is_child()}][bin].add(piece);
  });
  for (auto& [key, use] : tally.sites) use.ranks = {rank};
  // A lone request is sequential.
  for (auto& [key, use] : tally.files)
    if (use.rows > 0 && use.steps.access().empty()) use.steps.sequential = 1;
  return tally;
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

void SiteUse::add(const SiteUse& other) {
  sum.add(other.sum);
  small.add(other.small);
  for (const auto& [file, time] : other.files) files[file] += time;
  for (const int rank : other.ranks)
    if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
}

Tallies tally(const Scope& scope) {
  const std::vector<SiteId> plain = sites_without_paths(scope.trace);
  return map_ranks(scope.trace, scope.selection,
                   [&](int number, const Rank&) { return tally_rank(scope, plain, number); });
}

Sum total_of(const Tallies& tallies) {
  Sum total;
  for (const RankTally& rank : tallies) total.add(rank.total);
  return total;
}

std::map<SiteKey, SiteUse> merge_sites(const Tallies& tallies) {
  std::map<SiteKey, SiteUse> sites;
  for (const RankTally& rank : tallies)
    for (const auto& [key, use] : rank.sites) sites[key].add(use);
  return sites;
}

std::string describe_amount(const Sum& sum) {
  return fmt::format("read {} and wrote {} in {}", show_bytes(static_cast<double>(sum.read.bytes)),
                     show_bytes(static_cast<double>(sum.write.bytes)), show_count(sum.calls(), "call"));
}

}  // namespace rankscope::io
