// A rank's operations in the order of the calls that complete them. Those that none did are left out.
#pragma once

#include "trace/model/trace.hpp"

namespace rankscope {

class Completions {
 public:
  Completions() = default;
  explicit Completions(const Rank& rank);

  size_t size() const { return size_; }
  OpId operator[](size_t place) const { return listed_.empty() ? OpId(place) : listed_[place]; }

  /// How many of them the calls before this one complete.
  uint32_t before(const Rank& rank, CallId call) const;

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.size_, self.listed_);
  }

 private:
  size_t size_ = 0;
  Column<OpId> listed_;  ///< empty if they are all the rank's operations, in their own order
};

}  // namespace rankscope
