#include "recorder/core/site_totals.hpp"

#include <sys/mman.h>

#include <utility>

#include "format/varint.hpp"
#include "recorder/core/size_limit.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {
namespace {

using format::SiteTotal;

constexpr std::array total_fields = {&SiteTotal::calls, &SiteTotal::ticks, &SiteTotal::bytes};

std::atomic<SiteTotals*> newest_totals;  // the list only grows
std::atomic<uint32_t> totals_made;

void warn_of_lacking_totals() {
  warn_once("out of memory; the job goes on, and the totals of its calls lack some");
}

}  // namespace

SiteTotals* SiteTotals::make() {
  if (!size_limit::is_on) return nullptr;
  const KeepErrno keep;
  void* memory = mmap(nullptr, sizeof(SiteTotals), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return warn_of_lacking_totals(), nullptr;
  auto* made = new (memory) SiteTotals;
  made->number_ = totals_made++;
  made->next_ = newest_totals;
  while (!newest_totals.compare_exchange_weak(made->next_, made)) {
  }
  return made;
}

void SiteTotals::add(uint32_t site, format::SitePart part, SiteTotal more) {
  const uint64_t key = format::total_key(site, part);
  size_t at = spread(key, bits);
  while (places_[at] != 0 && entries_[places_[at] - 1].key != key) at = (at + 1) % places_.size();
  if (places_[at] == 0) {
    if (count_ == entries_.size()) return warn_of_lacking_totals();
    entries_[count_].key = key;
    places_[at] = ++count_;
  }
  SiteTotal& total = entries_[places_[at] - 1].total;
  for (const auto field : total_fields)
    std::atomic_ref(total.*field).store(total.*field + more.*field, std::memory_order_relaxed);
}

void SiteTotals::write(Which which, Append append) {
  for (SiteTotals* totals = newest_totals; totals != nullptr; totals = totals->next_)
    totals->write_own(which, append);
}

void SiteTotals::write_own(Which which, Append append) {
  static std::array<uint8_t, 8192> payload;  // a signal handler's stack may be small
  uint8_t* end = payload.data();
  const auto finish_chunk = [&] {
    const auto size = static_cast<uint32_t>(std::exchange(end, payload.data()) - payload.data());
    if (size > 0)
      append({.size = size, .stream = number_, .kind = format::ChunkKind::totals}, payload.data());
  };
  for (Entry& entry : std::span(entries_).first(count_)) {
    bool is_due = which == Which::all;
    for (const auto field : total_fields) {
      const int64_t value = std::atomic_ref(entry.total.*field).load(std::memory_order_relaxed);
      is_due |= std::exchange(entry.written.*field, value) != value;
    }
    if (!is_due) continue;
    if (end + 4 * format::max_varint_size > payload.data() + payload.size()) finish_chunk();
    end = format::put(end, entry.key);
    for (const auto field : total_fields) end = format::put(end, format::zigzag(entry.written.*field));
  }
  finish_chunk();
}

}  // namespace rankscope::recorder
