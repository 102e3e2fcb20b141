// What a replay knows about each operation. Only those under way take memory: states lie in pages, which are
// made when first asked for, and used again once all their operations are posted and complete.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace rankscope::simulation {

struct OpState {
  static constexpr double unknown = -1;

  double posted = unknown;  ///< for a send, when its overhead is paid
  double ready = unknown;   ///< the earliest that it can complete
};

class OpStates {
 public:
  explicit OpStates(size_t count) : pages_(count / page_size + 1) {}

  /// From now on, `fill` is given each new page of states, with the number of the first.
  void start_pages_by(std::function<void(size_t first, std::span<OpState>)> fill) { fill_ = std::move(fill); }

  /// Calls `use(op, state)` for those that have a page.
  template <class Use>
  void for_each(const Use& use) const {
    for (size_t page = 0; page < pages_.size(); ++page)
      for (size_t place = 0; pages_[page] != nullptr && place < page_size; ++place)
        use(page * page_size + place, pages_[page]->states[place]);
  }

  [[gnu::always_inline]] OpState& operator[](size_t op) { return page_of(op).states[op % page_size]; }

  /// To be called when it has been posted, and again when it is complete.
  [[gnu::always_inline]] void pass(size_t op) {
    if (--page_of(op).passes_left == 0) [[unlikely]]
      spare_.push_back(std::exchange(pages_[op / page_size], nullptr));
  }

  [[gnu::always_inline]] void prefetch(size_t first, size_t count) const {
    constexpr size_t in_line = 64 / sizeof(OpState);
    for (size_t op = first; op < std::min(first + count, pages_.size() * page_size); op += in_line)
      if (const Page* page = pages_[op / page_size]) {
        __builtin_prefetch(page);
        __builtin_prefetch(&page->states[op % page_size]);
      }
  }

 private:
  static constexpr size_t page_size = 32;

  struct Page {
    size_t passes_left = 2 * page_size;
    std::array<OpState, page_size> states;
  };

  [[gnu::always_inline]] Page& page_of(size_t op) {
    Page*& page = pages_[op / page_size];
    if (page == nullptr) [[unlikely]]
      page = fresh_page(op / page_size * page_size);
    return *page;
  }

  [[gnu::noinline]] Page* fresh_page(size_t first) {
    // Large blocks get huge pages, which many ranks need.
    const size_t pages_in_slab = size_t{32} << std::min<size_t>(4 * slabs_.size(), 9);
    if (spare_.empty())
      for (Page& page : slabs_.emplace_back(pages_in_slab)) spare_.push_back(&page);
    Page* const page = spare_.back();
    spare_.pop_back();
    *page = {};
    if (fill_) fill_(first, page->states);
    return page;
  }

  std::vector<Page*> pages_;
  std::vector<std::vector<Page>> slabs_;
  std::vector<Page*> spare_;
  std::function<void(size_t, std::span<OpState>)> fill_;
};

}  // namespace rankscope::simulation
