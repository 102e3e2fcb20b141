// Work shared out over the processes of rankscope-mpi, and within each over its cores. Every member gets
// every result.
#pragma once

#include "base/parallel.hpp"
#include "base/serialise.hpp"
#include "base/spmd.hpp"

namespace rankscope {

/// Gives `read` what each other member packed. Large values go through a file, which all map.
Storage exchange_packed(Packer& own, const std::function<void(size_t member, Unpacker packed)>& read);

/// Replaces the items of other members' shares by theirs, whose columns may not be changed.
template <class T>
[[nodiscard]] Storage exchange_shares(std::vector<T>& items) {
  if (spmd::size() == 1) return {};
  const auto share_of = [&](size_t member) {
    const spmd::Share share = spmd::share_of(items.size(), member);
    return std::span(items).subspan(share.first, share.size());
  };
  Packer packer;
  for (const T& item : share_of(spmd::member())) packer(item);
  return exchange_packed(packer, [&](size_t member, Unpacker packed) {
    for (T& item : share_of(member)) packed(item);
  });
}

/// Calls `work` for this member's share of 0 to count - 1.
inline void for_own_share(size_t count, const std::function<void(size_t)>& work) {
  const spmd::Share share = spmd::share_of(count);
  spmd::together(
      [&] { for_each_in_parallel(share.size(), [&](size_t index) { work(share.first + index); }); });
}

template <class T>
struct Shared : std::vector<T> {
  Storage storage;  ///< of the columns in them, if they have any
};

/// `map_in_parallel`, over all processes.
template <class Work>
auto share_out(size_t count, const Work& work) {
  Shared<decltype(work(size_t{}))> results;
  results.resize(count);
  for_own_share(count, [&](size_t index) { results[index] = work(index); });
  results.storage = exchange_shares(results);
  return results;
}

/// By member.
template <class T>
Shared<T> from_each(T own) {
  Shared<T> all;
  all.resize(spmd::size());
  all[spmd::member()] = std::move(own);
  all.storage = exchange_shares(all);
  return all;
}

/// The result may hold no column.
template <class Work>
auto from_leader(const Work& work) {
  return std::move(share_out(1, [&](size_t) { return work(); }).front());
}

}  // namespace rankscope
