// Turns a process's streams of I/O into a rank's `IoCall` rows.
#include <fmt/core.h>

#include <numeric>
#include <set>
#include <unordered_map>

#include "base/gallop.hpp"
#include "base/names.hpp"
#include "base/sharing.hpp"
#include "base/text.hpp"
#include "features/io/feature.hpp"
#include "format/io_records.hpp"
#include "format/varint.hpp"
#include "trace/logs/stream_decoder.hpp"
#include "trace/model/io_calls.hpp"

namespace rankscope {
namespace {

using format::ByteReader;
using format::IoRecord;
using resources::IoCall;

static_assert(IoCall::failed == format::io_flag::failed &&
              IoCall::unfinished == format::io_flag::unfinished &&
              IoCall::collective == format::io_flag::collective &&
              IoCall::scattered == format::io_flag::scattered &&
              IoCall::interleaved == format::io_flag::interleaved);

/// The paths that a process gave numbers to. There may be millions, so they lie in a few large blocks.
class LoggedPaths {
 public:
  void add(uint64_t number, std::string_view path) {
    entries_.push_back({number, text_.size(), static_cast<uint32_t>(path.size())});
    text_ += path;
  }

  /// Its number in `catalogue`. No path may be added afterwards.
  uint32_t file_of(uint64_t number, Catalogue& catalogue) {
    if (!std::exchange(is_sorted_, true)) std::ranges::stable_sort(entries_, {}, &Entry::number);
    hint_ = gallop(entries_.size(), hint_, [&](size_t at) { return entries_[at].number > number; });
    if (hint_ == 0 || entries_[hint_ - 1].number != number) return catalogue.file("(unknown)");
    Entry& entry = entries_[hint_ - 1];
    if (entry.file == UINT32_MAX) entry.file = catalogue.file(text_.substr(entry.position, entry.size));
    return entry.file;
  }

 private:
  struct Entry {
    uint64_t number;
    size_t position;
    uint32_t size;
    uint32_t file = UINT32_MAX;
  };

  std::vector<Entry> entries_;
  std::string text_;
  bool is_sorted_ = false;
  size_t hint_ = 0;
};

/// Marks a row, until its MPI call is known, as made within one.
constexpr CallId some_mpi_call(0);

/// The calls are the rank's rows, with the process's own numbers for files, and `thread` in `thread_ids`.
struct ProcessIo {
  Rank& rank;
  std::vector<uint64_t> thread_ids;
  LoggedPaths paths;
  std::unordered_map<Time, int64_t> shortened;  ///< the bytes of MPI-IO reads, by when they began
  uint64_t unknown = 0;
  uint64_t lost = 0;
  uint64_t interrupting = 0;
  bool malformed = false;
};

/// Keeps every sum of a few million rows in range.
constexpr uint64_t most_io_bytes = uint64_t{1} << 42;

class IoStreamDecoder {
 public:
  IoStreamDecoder(ProcessIo& result, const ProcessNames& names) : result_(result), names_(names) {}

  bool decode(std::span<const uint8_t> bytes) {
    for (ByteReader in(bytes); !in.at_end();) {
      const uint64_t type = in.number();
      ByteReader fields(in.bytes(in.number()));
      if (!in.failed()) record(static_cast<IoRecord>(type < 256 ? type : 0), fields);
      if (in.failed() || fields.failed()) {
        result_.malformed = true;
        return false;
      }
    }
    return true;
  }

 private:
  void record(IoRecord type, ByteReader& in) {
    if (type == IoRecord::thread) {
      thread_id_ = in.number();
      if (!in.at_end()) ticks_ = in.number();
    } else if (type == IoRecord::file) {
      const uint64_t number = in.number();
      result_.paths.add(number, in.text());
    } else if (type == IoRecord::call || type == IoRecord::run || type == IoRecord::served) {
      call(type, in);
    } else if (type == IoRecord::shortened) {
      const Time begin = names_.scale.time(in.number());
      result_.shortened[begin] = static_cast<int64_t>(std::min(in.number(), most_io_bytes));
    } else if (type == IoRecord::lost) {
      result_.lost += std::min(in.number(), most_io_bytes);
      if (!in.at_end()) result_.interrupting += std::min(in.number(), most_io_bytes);
    } else {
      ++result_.unknown;
    }
  }

  struct Amounts {
    uint64_t count, bytes, span, busy;
  };

  static Amounts amounts(IoRecord type, ByteReader& in) {
    if (type == IoRecord::run) {
      const auto totals = std::bit_cast<format::IoTotals>(std::array{in.fixed(), in.fixed()});
      return {totals.count, totals.bytes, totals.span, totals.busy};
    }
    const uint64_t bytes = in.number();
    const uint64_t span = in.number();
    if (in.at_end() || type == IoRecord::served) return {1, bytes, span, span};
    return {in.number(), bytes, span, in.number()};
  }

  void call(IoRecord type, ByteReader& in) {
    const uint64_t flags = in.number();
    const uint64_t layer = in.number();
    const uint64_t action = in.number();
    const uint64_t site = in.number();
    const uint64_t file = in.number();
    const uint64_t offset = in.number();
    const uint64_t begin = ticks_ + in.signed_number();
    const Amounts sum = amounts(type, in);
    if (in.failed() || site >= names_.code.sites.size() || sum.count == 0 ||
        std::max(sum.count, sum.bytes) > most_io_bytes)
      return in.fail();
    if ((flags & format::io_flag::unfinished) == 0) ticks_ = begin;
    if (layer > static_cast<uint64_t>(format::IoLayer::mpiio) ||
        action > static_cast<uint64_t>(format::IoAction::other)) {
      ++result_.unknown;
      return;
    }
    const TickScale& scale = names_.scale;
    const Interval interval{scale.time(begin), std::max(scale.time(begin), scale.time(begin + sum.span))};
    const Time busy = std::min(scale.duration(static_cast<double>(sum.busy)), interval.length());
    std::vector<uint64_t>& threads = result_.thread_ids;
    if (threads.empty() || threads.back() != thread_id_) threads.push_back(thread_id_);
    const IoCall row{.offset = offset <= INT64_MAX / 2 ? static_cast<int64_t>(offset) - 1 : -1,
                     .bytes = static_cast<int64_t>(sum.bytes),
                     .count = static_cast<int64_t>(sum.count),
                     .busy = sum.count == 1 ? interval.length() : busy,
                     .site = names_.code.sites[site],
                     .file = static_cast<uint32_t>(file),
                     .mpi_call = (flags & format::io_flag::in_mpi) != 0 ? some_mpi_call : CallId(),
                     .thread = static_cast<uint32_t>(threads.size() - 1),
                     .layer = static_cast<resources::IoLayer>(layer),
                     .action = static_cast<resources::IoAction>(action),
                     .flags = static_cast<uint16_t>(flags % format::io_flag::in_mpi)};
    resources::add_timed_row(result_.rank, row, interval);
    if (type == IoRecord::served) add_server(row, begin, in);
  }

  void add_server(IoCall row, uint64_t served_from, ByteReader& in) {
    const uint64_t site = in.number();
    const uint64_t begin = served_from + in.number();
    const Time end = names_.scale.time(begin + in.number());
    if (in.failed() || site >= names_.code.sites.size()) return in.fail();
    const Interval interval{names_.scale.time(begin), std::max(names_.scale.time(begin), end)};
    row.busy = interval.length();
    row.site = names_.code.sites[site];
    row.layer = resources::IoLayer::posix;
    row.flags = 0;
    resources::add_timed_row(result_.rank, row, interval);
  }

  ProcessIo& result_;
  const ProcessNames& names_;
  uint64_t thread_id_ = 0;
  uint64_t ticks_ = 0;
};

ProcessIo decode_io(Rank& rank, const logs::Process& process, const ProcessNames& names) {
  ProcessIo result{rank};
  std::optional<MappedFile> log;
  for (const auto& [id, stream] : process.log.streams) {
    if (stream.content != format::Content::io) continue;
    if (!log) log.emplace(process.log.file);
    IoStreamDecoder decoder(result, names);
    logs::read_stream(stream, log->bytes(),
                      [&](std::span<const uint8_t> bytes) { return decoder.decode(bytes); });
  }
  return result;
}

/// A rank's rows while they are completed, which is done in place to save memory.
struct OpenRows {
  std::span<IoCall> calls;
  std::span<Time> times;

  explicit OpenRows(Rank& rank) : calls(resources::rows_to_change<IoCall>(rank)) {
    if (!calls.empty())
      times = std::ranges::find(rank.raw_streams, IoCall::content, &RawStream::content)->times;
  }
  Time& begin(size_t row) const { return times[2 * row]; }
  Time& end(size_t row) const { return times[2 * row + 1]; }
};

/// A thread that only did I/O comes after the others.
void number_io_threads(const ProcessIo& io, const logs::Process& process, std::span<IoCall> calls) {
  Rank& rank = io.rank;
  std::map<uint64_t, uint32_t> numbers = thread_numbers(process);
  for (IoCall& call : calls) {
    call.thread = numbers.try_emplace(io.thread_ids[call.thread], rank.threads.size()).first->second;
    while (call.thread >= rank.threads.size()) {
      const CallId end_call(rank.calls.size());
      const OpId end_op(rank.ops.size());
      rank.threads.push_back({"", end_call, end_call, end_op, end_op, true});
    }
  }
}

void sort_by_thread_and_time(const OpenRows& rows) {
  std::vector<uint32_t> order(rows.calls.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key_of = [&](uint32_t row) { return std::pair(rows.calls[row].thread, rows.begin(row)); };
  if (std::ranges::is_sorted(order, {}, key_of)) return;
  std::ranges::stable_sort(order, {}, key_of);
  for (uint32_t first = 0; first < order.size(); ++first)
    for (uint32_t row = first;;) {
      const uint32_t from = std::exchange(order[row], row);
      if (from == first || from == row) break;
      std::swap(rows.calls[row], rows.calls[from]);
      std::swap(rows.begin(row), rows.begin(from));
      std::swap(rows.end(row), rows.end(from));
      row = from;
    }
}

/// The shared pointer is never asked for, so such a call takes the offset of the system call that served it.
void inherit_offsets(const OpenRows& sorted) {
  IoCall* parent = nullptr;
  Time parents_end = 0;
  for (size_t index = 0; index < sorted.calls.size(); ++index) {
    IoCall& row = sorted.calls[index];
    if (row.layer == resources::IoLayer::mpiio) {
      parent = row.offset < 0 && row.bytes > 0 && !row.is(IoCall::collective) ? &row : nullptr;
      parents_end = sorted.end(index);
    } else if (parent != nullptr && row.thread == parent->thread && row.file == parent->file &&
               row.action == parent->action && sorted.begin(index) <= parents_end) {
      std::exchange(parent, nullptr)->offset = row.offset;
    }
  }
}

/// The MPI call that the thread was in at `time`, if it is in the trace.
CallId mpi_call_at(const Rank& rank, uint32_t thread, Time time) {
  const auto calls = rank.calls_of(rank.threads[thread]);
  for (auto call = std::ranges::upper_bound(calls, time, {}, &Call::enter); call != calls.begin();) {
    --call;
    if (call->leave >= time) return call->id;
    if (call->depth == 0) break;
  }
  return {};
}

}  // namespace

void add_io_stream(Decoding& decoding) {
  const logs::Process& process = decoding.process;
  Rank& rank = decoding.rank;
  ProcessIo io = decode_io(rank, process, decoding.names);
  const OpenRows rows(rank);
  for (size_t index = 0; index < rows.calls.size(); ++index) {
    rank.last_seen = std::max(rank.last_seen, rows.end(index));
    if (rows.calls[index].layer != resources::IoLayer::mpiio) continue;
    if (const auto real = io.shortened.find(rows.begin(index)); real != io.shortened.end())
      rows.calls[index].bytes = real->second;
  }
  number_io_threads(io, process, rows.calls);
  sort_by_thread_and_time(rows);
  inherit_offsets(rows);
  for (size_t index = 0; index < rows.calls.size(); ++index) {
    IoCall& row = rows.calls[index];
    row.file = io.paths.file_of(row.file, decoding.own);
    if (row.mpi_call.exists()) row.mpi_call = mpi_call_at(rank, row.thread, rows.begin(index));
    if (row.is(IoCall::unfinished)) {
      rows.end(index) = rank.last_seen;
      row.busy = Interval{rows.begin(index), rank.last_seen}.length();
    }
    if (row.is_child()) {
      const Site parent = decoding.trace.sites[rank.calls[row.mpi_call].site];
      row.site = decoding.own.site(decoding.trace.sites[row.site].function, parent.location, parent.callers,
                                   parent.through);
    }
  }
  if (io.malformed)
    decoding.warnings.push_back(
        fmt::format("the I/O of rank {} could be read only in part", decoding.names.rank));
  if (io.lost > 0)
    decoding.warnings.push_back(fmt::format("on rank {}, {} before MPI_Init found no room",
                                            decoding.names.rank,
                                            show_count(static_cast<int64_t>(io.lost), "I/O call")));
  if (io.interrupting > 0)
    decoding.warnings.push_back(
        fmt::format("on rank {}, the totals of I/O lack {} by signal handlers that interrupted the recorder",
                    decoding.names.rank, show_count(static_cast<int64_t>(io.interrupting), "call")));
  decoding.unknown_records += io.unknown;
}

void note_mapped_files(Trace& trace) {
  if (std::ranges::count(trace.functions, "mmap", &Function::name) == 0) return;
  const auto by_rank = share_out(trace.ranks.size(), [&](size_t rank) {
    std::set<uint32_t> files;
    const resources::IoCalls calls(trace.ranks[rank]);
    for (size_t row = 0; row < calls.size(); ++row)
      if (const IoCall& call = calls[row]; !call.is(IoCall::failed) && !call.is_child() &&
                                           call.action == resources::IoAction::other &&
                                           trace.function_of(call.site).name == "mmap")
        files.insert(call.file);
    return std::vector(files.begin(), files.end());
  });
  Unseen unseen{unseen_mappings};
  std::set<std::string> paths;
  for (int rank = 0; rank < std::ssize(by_rank); ++rank) {
    if (!by_rank[rank].empty()) unseen.ranks.push_back(rank);
    for (const uint32_t file : by_rank[rank]) paths.insert(trace.files[file]);
  }
  if (paths.empty()) return;
  unseen.detail = fmt::format(
      "{}{} mapped into memory; reads and writes there are page faults, and are not counted as I/O",
      short_site(*paths.begin()),
      paths.size() == 1 ? " was" : " and " + show_count(std::ssize(paths) - 1, "other file") + " were");
  trace.unseen.push_back(std::move(unseen));
}

}  // namespace rankscope
