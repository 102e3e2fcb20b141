// A rank's long columns. Each field is kept apart and mostly as a difference, so that it needs few bytes.
// Rows come back as constant values, since a change to one would be lost.
#pragma once

#include <array>

#include "base/narrow_column.hpp"
#include "base/row_span.hpp"
#include "format/varint.hpp"
#include "trace/model/rows.hpp"

namespace rankscope {

// NOLINTBEGIN(readability-const-return-type)

namespace packing {

/// A row number that tends to lie near `row`.
inline uint64_t near(size_t row, uint32_t number) {
  return format::zigzag(int64_t{number} - static_cast<int64_t>(row));
}
inline size_t from_near(size_t row, uint64_t code) { return row + ((code >> 1) ^ (0 - (code & 1))); }

/// No row becomes 0.
inline uint64_t optional(uint32_t id) { return static_cast<uint32_t>(id + 1); }
inline size_t from_optional(uint64_t code) { return code - 1; }

/// One pass over some rows of a store with four columns. It is quicker than asking for each row.
template <class Store>
class Scan {
 public:
  using Cursor = NarrowColumn::Cursor;

  Scan(const Store& store, size_t first, size_t end, const std::array<const NarrowColumn*, 4>& columns)
      : store_(&store),
        row_(first),
        end_(end),
        a_(*columns[0], first),
        b_(*columns[1], first),
        c_(*columns[2], first),
        d_(*columns[3], first) {}

  Scan begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return row_ >= end_; }
  [[gnu::always_inline]] auto operator*() const { return store_->unpack(row_, *a_, *b_, *c_, *d_); }
  [[gnu::always_inline]] void operator++() {
    ++row_;
    ++a_;
    ++b_;
    ++c_;
    ++d_;
  }

 private:
  const Store* store_;
  size_t row_, end_;
  Cursor a_, b_, c_, d_;
};

}  // namespace packing

class Calls : public RowRange<Calls> {
 public:
  using Row = Call;

  size_t size() const { return sites_.size(); }
  [[gnu::always_inline]] const Call operator[](size_t row) const {
    return unpack(row, enters_[row], lengths_[row], sites_[row], marks_[row]);
  }
  [[gnu::always_inline]] packing::Scan<Calls> scan(size_t first = 0, size_t end = SIZE_MAX) const {
    return {*this, first, std::min(end, size()), {&enters_, &lengths_, &sites_, &marks_}};
  }

  void push_back(const Call& call) {
    if (empty()) origin_ = call.enter;
    if (call.enter < static_cast<Time>(origin_)) [[unlikely]]
      lower_origin(call.enter);
    enters_.push_back(call.enter - origin_);
    lengths_.push_back(static_cast<uint64_t>(call.leave) - call.enter);
    sites_.push_back(call.site);
    marks_.push_back(uint64_t{call.depth} << flag_bits | (call.flags & flag_mask));
  }
  void set_leave(CallId id, Time leave) { lengths_.set(id, leave - origin_ - enters_[id]); }
  void set_site(CallId id, SiteId site) { sites_.set(id, site); }
  void add_flags(CallId id, uint16_t flags) { marks_.set(id, marks_[id] | (flags & flag_mask)); }
  void reserve(size_t rows);

  void shift(Time by) { origin_ += by; }
  template <class Map>
  void map_times(const Map& map) {
    if (empty()) return;
    const uint64_t origin = map(static_cast<Time>(origin_));
    for (const Call& call : *this) {
      const uint64_t enter = map(call.enter);
      enters_.set(call.id, enter - origin);
      lengths_.set(call.id, map(call.leave) - enter);
    }
    origin_ = origin;
  }

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.origin_, self.enters_, self.lengths_, self.sites_, self.marks_);
  }

 private:
  static constexpr int flag_bits = 5;
  static constexpr uint16_t flag_mask = (1 << flag_bits) - 1;

  friend packing::Scan<Calls>;
  [[gnu::always_inline]] Call unpack(size_t row, uint64_t enter, uint64_t length, uint64_t site,
                                     uint64_t marks) const {
    return {
        static_cast<Time>(origin_ + enter),        static_cast<Time>(origin_ + enter + length), SiteId(site),
        static_cast<uint16_t>(marks >> flag_bits), static_cast<uint16_t>(marks & flag_mask),    CallId(row)};
  }
  void lower_origin(Time time);

  uint64_t origin_ = 0;  ///< no call is entered before it
  NarrowColumn enters_, lengths_, sites_, marks_;
};

class Ops : public RowRange<Ops> {
 public:
  using Row = Op;

  size_t size() const { return posts_.size(); }
  [[gnu::always_inline]] const Op operator[](size_t row) const {
    return unpack(row, posts_[row], dones_[row], envelopes_[row], links_[row]);
  }
  [[gnu::always_inline]] packing::Scan<Ops> scan(size_t first = 0, size_t end = SIZE_MAX) const {
    return {*this, first, std::min(end, size()), {&posts_, &dones_, &envelopes_, &links_}};
  }

  void push_back(const Op& op) {
    posts_.push_back(packing::near(size(), op.post));
    dones_.push_back(done_code(op.post, op.done));
    envelopes_.push_back(op.envelope);
    links_.push_back(packing::optional(op.link));
  }
  void set_done(OpId id, CallId done) {
    dones_.set(id, done_code(CallId(packing::from_near(id, posts_[id])), done));
  }
  void set_envelope(OpId id, EnvelopeId envelope) { envelopes_.set(id, envelope); }
  void set_link(OpId id, OpId link) { links_.set(id, packing::optional(link)); }
  void reserve(size_t rows);

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.posts_, self.dones_, self.envelopes_, self.links_);
  }

 private:
  static constexpr uint64_t never_done = 1;

  friend packing::Scan<Ops>;
  [[gnu::always_inline]] static Op unpack(size_t row, uint64_t near_post, uint64_t done, uint64_t envelope,
                                          uint64_t link) {
    const size_t post = packing::from_near(row, near_post);
    return {CallId(post), done == never_done ? CallId() : CallId(post + done - (done > 0 ? 1 : 0)),
            EnvelopeId(envelope), OpId(packing::from_optional(link)), OpId(row)};
  }

  /// 0 for a blocking operation, so that a rank with no other kind needs no bytes for this. The difference
  /// wraps around if another thread completed it.
  static uint64_t done_code(CallId post, CallId done) {
    if (!done.exists()) return never_done;
    return done == post ? 0 : uint64_t{done - post} + 1;
  }

  NarrowColumn posts_, dones_, envelopes_, links_;
};

class Participations : public RowRange<Participations> {
 public:
  using Row = Participation;

  size_t size() const { return ops_.size(); }
  [[gnu::always_inline]] const Participation operator[](size_t row) const {
    return {OpId(packing::from_near(row, ops_[row])),
            static_cast<uint32_t>(packing::from_near(row, instances_[row])),
            {static_cast<int32_t>(packing::from_optional(blocker_ranks_[row])),
             OpId(packing::from_optional(blocker_ops_[row]))}};
  }

  void push_back(const Participation& part) {
    instances_.push_back(packing::near(size(), part.instance));
    ops_.push_back(packing::near(size(), part.op));
    blocker_ranks_.push_back(packing::optional(part.blocker.rank));
    blocker_ops_.push_back(packing::optional(part.blocker.op));
  }
  void set_blocker(size_t row, OpRef blocker) {
    blocker_ranks_.set(row, packing::optional(blocker.rank));
    blocker_ops_.set(row, packing::optional(blocker.op));
  }

  template <class Archive, class Self>
  static void list_fields(Archive& archive, Self& self) {
    archive(self.ops_, self.instances_, self.blocker_ranks_, self.blocker_ops_);
  }

 private:
  NarrowColumn ops_, instances_, blocker_ranks_, blocker_ops_;
};

// NOLINTEND(readability-const-return-type)

using CallSpan = RowSpan<Calls>;
using OpSpan = RowSpan<Ops>;
using ParticipationSpan = RowSpan<Participations>;

}  // namespace rankscope
