// Turns a process's streams of I/O into a rank's `IoCall` rows.
#include <fmt/core.h>

#include <set>
#include <unordered_map>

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

struct LoggedIo {
  IoCall row;  ///< with the process's own number for the file
  Interval interval;
  uint64_t thread_id;
  bool in_mpi;
};

struct ProcessIo {
  std::vector<LoggedIo> calls;
  std::unordered_map<uint64_t, std::string> paths;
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
    } else if (type == IoRecord::file) {
      const uint64_t number = in.number();
      result_.paths[number] = in.text();
    } else if (type == IoRecord::call || type == IoRecord::run) {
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
    if (in.at_end()) return {1, bytes, span, span};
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
    const IoCall row{.offset = offset <= INT64_MAX / 2 ? static_cast<int64_t>(offset) - 1 : -1,
                     .bytes = static_cast<int64_t>(sum.bytes),
                     .count = static_cast<int64_t>(sum.count),
                     .busy = sum.count == 1 ? interval.length() : busy,
                     .site = names_.code.sites[site],
                     .file = static_cast<uint32_t>(file),
                     .layer = static_cast<resources::IoLayer>(layer),
                     .action = static_cast<resources::IoAction>(action),
                     .flags = static_cast<uint16_t>(flags % format::io_flag::in_mpi)};
    result_.calls.push_back({row, interval, thread_id_, (flags & format::io_flag::in_mpi) != 0});
  }

  ProcessIo& result_;
  const ProcessNames& names_;
  uint64_t thread_id_ = 0;
  uint64_t ticks_ = 0;
};

ProcessIo decode_io(const logs::Process& process, const ProcessNames& names) {
  ProcessIo result;
  for (const auto& [id, stream] : process.log.streams) {
    if (stream.content != format::Content::io) continue;
    IoStreamDecoder decoder(result, names);
    logs::read_stream(stream, MappedFile(process.log.file).bytes(),
                      [&](std::span<const uint8_t> bytes) { return decoder.decode(bytes); });
  }
  for (LoggedIo& call : result.calls)
    if (const auto real = result.shortened.find(call.interval.begin);
        real != result.shortened.end() && call.row.layer == resources::IoLayer::mpiio)
      call.row.bytes = real->second;
  return result;
}

/// A thread that only did I/O comes after the others.
void number_io_threads(Rank& rank, const logs::Process& process, std::vector<LoggedIo>& calls) {
  std::map<uint64_t, uint32_t> numbers = thread_numbers(process);
  for (LoggedIo& call : calls) {
    const uint32_t number = numbers.try_emplace(call.thread_id, rank.threads.size()).first->second;
    call.row.thread = number;
    while (number >= rank.threads.size()) {
      const CallId end_call(rank.calls.size());
      const OpId end_op(rank.ops.size());
      rank.threads.push_back({"", end_call, end_call, end_op, end_op, true});
    }
  }
}

/// The shared pointer is never asked for, so such a call takes the offset of the system call that served it.
void inherit_offsets(std::vector<LoggedIo>& sorted) {
  LoggedIo* parent = nullptr;
  for (LoggedIo& call : sorted) {
    const IoCall& row = call.row;
    if (row.layer == resources::IoLayer::mpiio) {
      parent = row.offset < 0 && row.bytes > 0 && !row.is(IoCall::collective) ? &call : nullptr;
    } else if (parent != nullptr && row.thread == parent->row.thread && row.file == parent->row.file &&
               row.action == parent->row.action && call.interval.begin <= parent->interval.end) {
      std::exchange(parent, nullptr)->row.offset = row.offset;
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
  ProcessIo io = decode_io(process, decoding.names);
  number_io_threads(rank, process, io.calls);
  std::ranges::stable_sort(
      io.calls, {}, [](const LoggedIo& call) { return std::pair(call.row.thread, call.interval.begin); });
  inherit_offsets(io.calls);
  for (const LoggedIo& call : io.calls) rank.last_seen = std::max(rank.last_seen, call.interval.end);
  for (auto& [row, interval, thread_id, in_mpi] : io.calls) {
    row.file = decoding.own.file(io.paths.try_emplace(row.file, "(unknown)").first->second);
    if (in_mpi) row.mpi_call = mpi_call_at(rank, row.thread, interval.begin);
    if (row.is(IoCall::unfinished)) {
      interval.end = rank.last_seen;
      row.busy = interval.length();
    }
    if (row.is_child()) {
      const Site parent = decoding.trace.sites[rank.calls[row.mpi_call].site];
      row.site = decoding.own.site(decoding.trace.sites[row.site].function, parent.location, parent.callers,
                                   parent.through);
    }
    resources::add_timed_row(rank, row, interval);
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
