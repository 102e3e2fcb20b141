#include "trace/logs/joined_jobs.hpp"

#include <algorithm>
#include <numeric>

namespace rankscope::logs {
namespace {

/// Processes by their number in the whole recording, or -1. Equal lists have the same address.
using People = const std::vector<int>*;

struct Groups {
  People local = nullptr, remote = nullptr;
};

/// A process, with the members of its communicators as far as they are known.
struct Member {
  size_t job;
  Definitions* about;
  std::map<uint64_t, Groups> groups;
  std::map<uint64_t, People> partners;  ///< by intercommunicator
};

/// One group's part in a joining.
struct Side {
  std::string_view function;
  Groups groups;
  Joining leaders;
  std::vector<std::pair<Member*, uint64_t>> members;  ///< with their numbers for the intercommunicator
};

bool is_whole(People people) { return std::ranges::count(*people, -1) == 0; }

bool answers(std::string_view function, std::string_view other) {
  if (function.starts_with("MPI_Comm_spawn")) return other == "MPI_Comm_get_parent";
  if (function == "MPI_Comm_accept") return other == "MPI_Comm_connect";
  return function == other && (function == "MPI_Comm_join" || function == "MPI_Intercomm_create");
}

bool may_be(People known, People other) {
  return std::ranges::equal(*known, *other, [](int seen, int given) { return seen < 0 || seen == given; });
}

bool may_have_met(const Side& one, const Side& other, uint64_t slack) {
  return one.leaders.began <= other.leaders.ended + slack &&
         other.leaders.began <= one.leaders.ended + slack &&
         (answers(one.function, other.function) || answers(other.function, one.function)) &&
         may_be(one.groups.remote, other.groups.local) && may_be(other.groups.remote, one.groups.local) &&
         std::ranges::count(*other.groups.local, one.groups.local->front()) == 0;
}

/// The one side that `side` may have met, if there is just one. An equal key outweighs all else.
const Side* only_partner(const Side& side, const std::vector<Side>& sides, uint64_t slack) {
  std::vector<const Side*> candidates;
  for (const Side& other : sides)
    if (!other.members.empty() && may_have_met(side, other, slack)) candidates.push_back(&other);
  const auto differs = [&](const Side* other) { return other->leaders.key != side.leaders.key; };
  if (!std::ranges::all_of(candidates, differs)) std::erase_if(candidates, differs);
  return candidates.size() == 1 ? candidates.front() : nullptr;
}

class Joiner {
 public:
  explicit Joiner(std::vector<Job>& jobs) : jobs_(jobs), leaders_(jobs.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (size_t job = 0; job < jobs.size(); ++job) {
      std::vector<int> world(jobs[job].size);
      std::iota(world.begin(), world.end(), static_cast<int>(job_of_.size()));
      job_of_.resize(job_of_.size() + world.size(), job);
      worlds_.push_back(intern(std::move(world)));
      for (auto& [rank, process] : jobs[job].ranks) members_.push_back({job, &process.definitions});
    }
  }

  /// False if it found none. `slack` is how far the wall clocks may differ.
  bool pair_sides(uint64_t slack) {
    std::vector<Side> sides = open_sides();
    std::vector<const Side*> partners;
    partners.reserve(sides.size());
    for (const Side& side : sides) partners.push_back(only_partner(side, sides, slack));
    bool found = false;
    for (size_t index = 0; index < sides.size(); ++index) {
      if (partners[index] == nullptr || std::ranges::count(partners, partners[index]) > 1) continue;
      Side& side = sides[index];
      Side& partner = sides[partners[index] - sides.data()];
      if (side.members.empty() || partner.members.empty()) continue;
      introduce(side, partner);
      introduce(partner, side);
      found = true;
    }
    return found;
  }

  void merge() {
    std::vector<size_t> sizes(jobs_.size());
    std::vector<int> new_ranks;
    new_ranks.reserve(job_of_.size());
    for (const size_t job : job_of_) new_ranks.push_back(static_cast<int>(sizes[leader_of(job)]++));
    for (Member& member : members_)
      if (sizes[leader_of(member.job)] > jobs_[member.job].size) renumber(member, new_ranks);
    for (size_t job = 0; job < jobs_.size(); ++job) {
      jobs_[job].size = sizes[job];
      if (leader_of(job) == job) continue;
      for (auto& [rank, process] : jobs_[job].ranks)
        jobs_[leader_of(job)].ranks.emplace(new_ranks[(*worlds_[job])[rank]], std::move(process));
    }
    std::erase_if(jobs_, [](const Job& job) { return job.size == 0; });
  }

 private:
  People intern(std::vector<int> people) { return &*lists_.insert(std::move(people)).first; }

  size_t leader_of(size_t job) const {
    while (leaders_[job] != job) job = leaders_[job];
    return job;
  }

  People resolve(const PackedRanks& packed, People world, const Groups& source) {
    const auto [entry, is_new] = resolved_.try_emplace({packed, world, source.local, source.remote});
    if (!is_new) return entry->second;
    std::vector<int> inherited = *source.local;
    inherited.insert(inherited.end(), source.remote->begin(), source.remote->end());
    std::vector<int> people = unpack(packed, job_of_.size()).value_or(std::vector<int>());
    for (int& person : people) {
      const std::vector<int>& list = person >= 0 ? *world : inherited;
      const int64_t place = person >= 0 ? person : int64_t{format::first_inherited_member} - person;
      person = place >= 0 && place < std::ssize(list) ? list[place] : -1;
    }
    return entry->second = intern(std::move(people));
  }

  void find_groups(Member& member) {
    const People nobody = intern({});
    const People world = worlds_[member.job];
    member.groups = {{format::world_communicator, {world, nobody}}};
    for (const auto& [number, communicator] : member.about->communicators) {
      const auto known =
          member.groups.find(communicator.joining ? communicator.joining->local : communicator.parent);
      Groups groups = known != member.groups.end() ? known->second : Groups{nobody, nobody};
      if (communicator.members == format::Members::listed)
        groups = {resolve(communicator.local, world, groups), resolve(communicator.remote, world, groups)};
      if (member.partners.contains(number)) groups.remote = member.partners[number];
      member.groups[number] = groups;
    }
  }

  /// Those that know their own members, but not the other side's.
  std::vector<Side> open_sides() {
    using Kind = std::pair<std::string_view, std::vector<int>>;
    std::map<std::pair<Kind, size_t>, Side> sides;
    for (Member& member : members_) {
      find_groups(member);
      std::map<std::pair<std::string_view, People>, size_t> made;
      for (const auto& [number, communicator] : member.about->communicators) {
        const Groups groups = member.groups[number];
        if (!communicator.joining || groups.local->empty() || !is_whole(groups.local)) continue;
        const size_t nth = made[{communicator.created_by, groups.local}]++;
        if (is_whole(groups.remote)) continue;
        Side& side = sides[{{communicator.created_by, *groups.local}, nth}];
        if (side.members.empty() || communicator.joining->key != 0)
          side = {communicator.created_by, groups, *communicator.joining, std::move(side.members)};
        side.members.emplace_back(&member, number);
      }
    }
    std::vector<Side> all;
    all.reserve(sides.size());
    for (auto& [name, side] : sides) all.push_back(std::move(side));
    return all;
  }

  /// Tells the members of `side` whom they met, and closes it.
  void introduce(Side& side, const Side& partner) {
    for (const auto& [member, number] : side.members) member->partners[number] = partner.groups.local;
    side.members.clear();
    const size_t one = leader_of(job_of_[side.groups.local->front()]);
    const size_t other = leader_of(job_of_[partner.groups.local->front()]);
    leaders_[std::max(one, other)] = std::min(one, other);
  }

  void renumber(Member& member, const std::vector<int>& new_ranks) {
    const auto packed = [&](People people) {
      const auto [entry, is_new] = packed_.try_emplace(people);
      if (!is_new) return entry->second;
      std::vector<int> ranks = *people;
      for (int& rank : ranks) rank = rank >= 0 ? new_ranks[rank] : -1;
      return entry->second = pack(ranks);
    };
    auto& communicators = member.about->communicators;
    communicators[format::world_communicator] = {.created_by = "MPI_Init",
                                                 .members = format::Members::listed};
    for (auto& [number, communicator] : communicators) {
      if (communicator.members != format::Members::listed) continue;
      communicator.local = packed(member.groups[number].local);
      communicator.remote = packed(member.groups[number].remote);
    }
  }

  std::vector<Job>& jobs_;
  std::vector<size_t> leaders_;  ///< by job: an earlier one that it is joined to, or itself
  std::vector<size_t> job_of_;
  std::vector<People> worlds_;
  std::vector<Member> members_;
  std::set<std::vector<int>> lists_;
  std::map<std::tuple<PackedRanks, People, People, People>, People> resolved_;
  std::map<People, PackedRanks> packed_;
};

/// Jobs first meet by some other call than MPI_Intercomm_create.
bool reaches_out(const Job& job) {
  for (const auto& [rank, process] : job.ranks)
    for (const auto& [number, communicator] : process.definitions.communicators)
      if (communicator.joining && communicator.created_by != "MPI_Intercomm_create") return true;
  return false;
}

}  // namespace

void join_jobs(std::vector<Job>& jobs) {
  if (std::ranges::count_if(jobs, reaches_out) < 2) return;
  constexpr uint64_t between_hosts = 2'000'000'000;
  Joiner joiner(jobs);
  while (joiner.pair_sides(0) || joiner.pair_sides(between_hosts)) continue;
  joiner.merge();
}

}  // namespace rankscope::logs
