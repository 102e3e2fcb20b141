#include "recorder/io/early_calls.hpp"

#include <unistd.h>

#include <span>

#include "recorder/core/clock.hpp"
#include "recorder/core/sites.hpp"
#include "recorder/io/mode.hpp"
#include "recorder/io/thread_log.hpp"

namespace rankscope::recorder::io::early {
namespace {

/// All zeros at first, so that it takes no room in the library and no memory until it is used.
template <class T, size_t capacity>
struct Shelf {
  alignas(T) std::array<std::byte, capacity * sizeof(T)> bytes;
  size_t size;

  bool has_room(size_t count = 1) const { return size + count <= capacity; }
  std::span<T> items() { return {reinterpret_cast<T*>(bytes.data()), size}; }
  T& add(const T& item) { return *new (&bytes[size++ * sizeof(T)]) T(item); }
};

struct KeptCalls {
  FileCall call;
  uint64_t count;
  uint64_t busy;
  pid_t thread;
};

struct KeptSite {
  const char* function;
  void* return_address;
  uint32_t logged;
};

struct KeptFile {
  uint32_t number;
  std::string_view path;
};

Mutex early_mutex;
Shelf<KeptCalls, 16384> kept_calls;
Shelf<KeptSite, 2048> kept_sites;
Shelf<KeptFile, 8192> kept_files;
Shelf<char, size_t{512} * 1024> kept_letters;
std::array<uint16_t, 4096> latest_by_hash;  // 1 + an index in `kept_calls`
uint64_t lost_early_calls;

// The calls from `chain_begin` on follow each other in one file.
size_t chain_begin;
uint32_t chain_file;
int64_t chain_end;

[[gnu::tls_model("initial-exec")]] thread_local pid_t own_thread_id = 0;

void follow_chain(const FileCall& call) {
  if (!moves_data(call)) return;
  if (call.file != chain_file || call.offset != chain_end) chain_begin = kept_calls.size;
  chain_file = call.file;
  chain_end = call.offset + call.bytes;
}

bool add_to_earlier(size_t index, const FileCall& call) {
  KeptCalls& earlier = kept_calls.items()[index];
  FileCall& sum = earlier.call;
  if (sum.site != call.site || sum.file != call.file || earlier.thread != own_thread_id) return false;
  const bool adjoins = !moves_data(call) || sum.offset + sum.bytes == call.offset;
  const bool follows = adjoins || index >= chain_begin;
  const bool folds = follows && is_foldable(call) && (earlier.count > 1 || is_foldable(sum)) &&
                     call.begin - sum.end <= ticks_in(longest_fold_gap_ns);
  if (!folds && kept_calls.has_room()) return false;
  if (!follows) sum.offset = -1;
  if (!adjoins) sum.flags |= format::io_flag::interleaved;
  sum.bytes += call.bytes;
  sum.end = call.end;
  earlier.busy += call.end - call.begin;
  ++earlier.count;
  return true;
}

void write_kept(ThreadLog& log) {
  for (const KeptFile& file : kept_files.items()) log.define_file(file.number, file.path);
  pid_t thread = gettid();
  for (KeptCalls& kept : kept_calls.items()) {
    if (kept.thread != thread) log.set_thread(thread = kept.thread);
    kept.call.site = logged_site(kept.call.site);
    log.write_folded(kept.call, kept.count, kept.busy);
  }
  if (thread != gettid()) log.set_thread(gettid());
  if (lost_early_calls > 0) log.count_lost(lost_early_calls);
}

}  // namespace

bool keep_call(const FileCall& call) {
  if (mode == Mode::logging) [[likely]]
    return false;
  const Lock lock(early_mutex);
  if (mode == Mode::logging) return false;
  if (own_thread_id == 0) own_thread_id = gettid();
  follow_chain(call);
  uint16_t& latest = latest_by_hash[spread(uint64_t{call.file} << 32 | call.site, 12)];
  if (latest != 0 && add_to_earlier(latest - 1, call)) return true;
  if (kept_calls.has_room()) {
    kept_calls.add({call, 1, call.end - call.begin, own_thread_id});
    latest = kept_calls.size;
  } else {
    ++lost_early_calls;
  }
  return true;
}

bool keep_file(uint32_t number, std::string_view path) {
  const Lock lock(early_mutex);
  if (mode == Mode::logging) return false;
  if (!kept_files.has_room() || !kept_letters.has_room(path.size())) return true;
  kept_files.add({number, {kept_letters.items().data() + kept_letters.size, path.size()}});
  for (const char letter : path) kept_letters.add(letter);
  return true;
}

uint32_t keep_site(const char* function, void* return_address) {
  const Lock lock(early_mutex);
  if (mode == Mode::logging) return 0;
  // The last one stands for all that find no room.
  if (kept_sites.has_room(2))
    kept_sites.add({function, return_address, 0});
  else if (kept_sites.has_room())
    kept_sites.add({"I/O", nullptr, 0});
  return first_site + kept_sites.size - 1;
}

uint32_t logged_site(uint32_t early_site) { return kept_sites.items()[early_site - first_site].logged; }

void forget_calls() {
  early_mutex = {};
  own_thread_id = 0;
  kept_calls.size = lost_early_calls = chain_begin = 0;
  latest_by_hash.fill(0);
}

void move_to_log() {
  const Lock lock(early_mutex);
  for (KeptSite& site : kept_sites.items()) site.logged = add_site(site.function, site.return_address, 0);
  mode = Mode::logging;
  if (kept_files.size == 0) return;
  if (ThreadLog* log = thread_log()) write_kept(*log);
}

}  // namespace rankscope::recorder::io::early
