#include "engine/replay/collectives.hpp"

#include <algorithm>
#include <bit>

#include "trace/model/devices.hpp"

namespace rankscope::simulation {
namespace {

constexpr int most_rounds = 64;
/// MPI libraries change to the algorithm that moves fewer bytes somewhere between 2 and 64 KiB.
constexpr double largest_doubled_buffer = 8192;

int doublings_to_reach(int members) { return static_cast<int>(std::bit_width(unsigned(members) - 1)); }
int doublings_within(int members) { return static_cast<int>(std::bit_width(unsigned(members))) - 1; }

}  // namespace

Operation operation_of(std::string_view function) {
  if (const NamedCollective* named = collective_named(function)) return named->operation();
  // NCCL's kernel for sends and receives is a collective only as an all-to-all.
  if (!function.starts_with("MPI") && (role_on_stream(function) == DeviceRole::communication ||
                                       function.starts_with("gloo:") || function.starts_with("c10d::")))
    return library_operation(function).value_or(
        function.find("SendRecv") != std::string_view::npos ? Operation::alltoall : Operation::allreduce);
  if (function == "MPI_Comm_free") return Operation::local;
  for (const std::string_view word :
       {"create", "dup", "split", "Cart_sub", "merge", "shrink", "Win_allocate"})
    if (function.find(word) != std::string_view::npos) return Operation::allgather;
  return Operation::barrier;
}

Schedule::Schedule(Operation operation, int members, int root, int64_t sent, int64_t received)
    : operation_(operation),
      members_(members),
      root_(root >= 0 && root < members ? root : 0),
      bytes_(static_cast<double>(std::max<int64_t>({sent, received, 0}))) {
  using enum Operation;
  if (members < 2 || operation == local || operation == neighbourhood) return;
  if (operation == alltoall) {
    rounds_ = std::min(members - 1, most_rounds);
  } else if (operation == allreduce || operation == reduce_scatter) {
    const int passes = operation == allreduce && halves() ? 2 : 1;
    rounds_ = passes * doublings_within(members) + (std::has_single_bit(unsigned(members)) ? 0 : 2);
  } else {
    rounds_ = doublings_to_reach(members);
  }
}

Round Schedule::round(int member, int index) const {
  using enum Operation;
  switch (operation_) {
    case barrier:
      return shifted(member, 1 << index);
    case broadcast:
    case reduce:
    case gather:
    case scatter:
      return in_tree(member, index);
    case allreduce:
    case reduce_scatter:
      return in_butterfly(member, index);
    case allgather: {  // Bruck's: each passes on all it has, or in the last round what is still missing
      const int held = 1 << index;
      Round step = shifted(member, members_ - held);
      step.bytes = bytes_ * std::min(held, members_ - held) / members_;
      return step;
    }
    case alltoall:
      return pairwise(member, index);
    case scan: {
      const int distance = 1 << index;
      return {.to = distance < members_ - member ? member + distance : -1,
              .from = std::max(member - distance, -1),
              .bytes = bytes_,
              .reduces = member >= distance};
    }
    case local:
    case neighbourhood:
      break;
  }
  return {};
}

Round Schedule::shifted(int member, int distance) const {
  return {.to = (member + distance) % members_, .from = (member + members_ - distance) % members_};
}

/// A binomial tree. Data goes down to the largest subtree first, and comes up from the smallest first.
Round Schedule::in_tree(int member, int index) const {
  const bool down = operation_ == Operation::broadcast || operation_ == Operation::scatter;
  const int stride = 1 << (down ? rounds_ - 1 - index : index);
  const int place = (member + members_ - root_) % members_;
  const int child = place | stride;
  if (place % stride != 0 || child >= members_) return {};

  const int partner = ((place ^ stride) + root_) % members_;
  const bool sends = down != (place == child);
  const bool in_blocks = operation_ == Operation::gather || operation_ == Operation::scatter;
  return {.to = sends ? partner : -1,
          .from = sends ? -1 : partner,
          .bytes = in_blocks ? bytes_ * std::min(stride, members_ - child) / members_ : bytes_,
          .reduces = !sends && operation_ == Operation::reduce};
}

bool Schedule::halves() const {
  return operation_ == Operation::reduce_scatter || bytes_ > largest_doubled_buffer;
}

/// Recursive doubling, or Rabenseifner's halving and then doubling, among a power of two of the members.
/// Each of the others hands its data to one of these at first, and gets the result from it at last.
Round Schedule::in_butterfly(int member, int index) const {
  const int depth = doublings_within(members_);
  const int core = 1 << depth;
  const bool folds = core != members_;
  if (folds && (index == 0 || index == rounds_ - 1)) {
    const int partner = member ^ core;
    if (partner >= members_) return {};
    const bool first = index == 0;
    const bool sends = first == (member >= core);
    return {.to = sends ? partner : -1,
            .from = sends ? -1 : partner,
            .bytes = !first && operation_ == Operation::reduce_scatter ? bytes_ / members_ : bytes_,
            .reduces = first && !sends};
  }
  if (member >= core) return {};

  const int step = index - (folds ? 1 : 0);
  const int stride = 1 << (step < depth ? step : 2 * depth - 1 - step);
  return {.to = member ^ stride,
          .from = member ^ stride,
          .bytes = halves() ? bytes_ / (2 * stride) : bytes_,
          .reduces = step < depth};
}

/// One round for each distance. Where those are too many, a run of distances goes to the one in its middle.
Round Schedule::pairwise(int member, int index) const {
  const auto first_distance = [&](int64_t of) { return static_cast<int>(1 + of * (members_ - 1) / rounds_); };
  const int merged = first_distance(index + 1) - first_distance(index);
  Round step = shifted(member, first_distance(index) + merged / 2);
  step.bytes = bytes_ / members_;
  step.messages = merged;
  return step;
}

}  // namespace rankscope::simulation
