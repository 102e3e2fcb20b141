#include "interchange/nsight/processes.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/nsight/database.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::nsight {
namespace {

/// An id holds a process in its upper bits, and a thread in these.
constexpr int thread_bits = 24;
constexpr int64_t thread_mask = (1 << thread_bits) - 1;

class ExportReader {
 public:
  ExportReader(const Path& path, Draft& draft, std::vector<Origin>& origins)
      : file_(path), draft_(draft), origins_(origins) {
    if (!file_.has("StringIds"))
      throw Error(
          "{}: an SQLite file, but not one of Nsight Systems; of those, rankscope reads only what 'nsys "
          "export "
          "--type sqlite' writes",
          path.string());
  }

  std::vector<Process> read() {
    file_.for_each("StringIds", {"id", "value"}, [&](const Record& row) { strings_[row[0]] = row.text(1); });
    file_.for_each("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"},
                   [&](const Record& row) { base_ = std::clamp<Time>(row[0], 0, latest); });
    file_.for_each(
        "TARGET_INFO_SYSTEM_ENV", {"value"}, [&](const Record& row) { host_ = valid_utf8(row.text(0)); },
        "name = 'Hostname'");
    read_runtime();
    read_streams();
    read_ranges();
    read_mpi();
    file_.for_each("ThreadNames", {"globalTid", "nameId"}, [&](const Record& row) {
      if (const auto process = processes_.find(row[0] >> thread_bits); process != processes_.end())
        if (const auto thread = process->second.threads.find(row[0] & thread_mask);
            thread != process->second.threads.end())
          thread->second->name = valid_utf8(strings_[row[1]]);
    });
    std::vector<Process> all;
    for (auto& [id, process] : processes_)
      if (!process.threads.empty() || !process.streams.empty()) all.push_back(std::move(process));
    return all;
  }

 private:
  static constexpr Time latest = 3'000'000'000'000'000'000;

  Process& process_of(int64_t id) {
    return processes_
        .try_emplace(id >> thread_bits,
                     Process{host_, static_cast<uint64_t>(id >> thread_bits & thread_mask)})
        .first->second;
  }

  Track& track_in(Track*& place, const std::function<std::string()>& name) {
    if (place == nullptr) (place = &draft_.add_track())->name = name();
    return *place;
  }
  Track& thread_of(int64_t id) {
    return track_in(process_of(id).threads[id & thread_mask],
                    [&] { return fmt::format("thread {}", id & thread_mask); });
  }

  /// The runtime's functions end in the version that brought them, as in "cudaMemcpy_v3020".
  SiteId site_named(int64_t id) {
    const auto [entry, is_new] = sites_.try_emplace(id);
    if (!is_new) return entry->second;
    std::string_view name = strings_[id];
    if (const size_t version = name.rfind("_v"); name.starts_with("cuda") &&
                                                 version != std::string_view::npos &&
                                                 number_in<int>(name.substr(version + 2)))
      name = name.substr(0, version);
    return entry->second = draft_.site(name.empty() ? "unnamed" : name);
  }

  /// The row begins with its start and its end.
  std::optional<uint32_t> add(const Record& row, Track& track, SiteId site) {
    if (row.number(1) && row[0] > -latest && row[0] <= row[1] && row[1] < latest)
      return draft_.add_marked(track, {base_ + row[0], base_ + row[1], site});
    draft_.skipped.add("records without an end, or with impossible times");
    return std::nullopt;
  }

  void read_runtime() {
    file_.for_each("CUPTI_ACTIVITY_KIND_RUNTIME", {"start", "end", "globalTid", "nameId", "correlationId"},
                   [&](const Record& row) {
                     if (const auto mark = add(row, thread_of(row[2]), site_named(row[3])))
                       process_of(row[2]).calls.try_emplace(row[4], *mark);
                   });
  }

  void read_work(const std::string& kind, std::string_view detail,
                 const std::function<SiteId(int64_t)>& site_of) {
    file_.for_each("CUPTI_ACTIVITY_KIND_" + kind,
                   {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", detail},
                   [&](const Record& row) {
                     Process& process = process_of(row[2]);
                     Track& track = track_in(process.streams[{row[3], row[4]}],
                                             [&] { return fmt::format("GPU {} stream {}", row[3], row[4]); });
                     track.is_device = track.may_overlap = true;
                     if (const auto mark = add(row, track, site_of(row[6])))
                       process.work.emplace_back(row.number(5).value_or(-1), *mark);
                   });
  }

  void read_streams() {
    read_work("KERNEL", "demangledName", [&](int64_t name) { return site_named(name); });
    read_work("MEMCPY", "copyKind", [&](int64_t kind) {
      constexpr std::array ways = {"",      " HtoD",           " DtoH",           " HtoA",          " AtoH",
                                   " AtoA", " AtoD",           " DtoA",           " DtoD",          " HtoH",
                                   " PtoP", " HtoD (unified)", " DtoH (unified)", " DtoD (unified)"};
      return draft_.site(fmt::format("Memcpy{}", ways[kind >= 0 && kind < std::ssize(ways) ? kind : 0]));
    });
    read_work("MEMSET", "bytes", [&](int64_t) { return draft_.site("Memset"); });
    read_work("GRAPH_TRACE", "graphId",
              [&](int64_t graph) { return draft_.site(fmt::format("CUDA graph {}", graph)); });
    constexpr int64_t with_stream = 3;
    file_.for_each("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
                   {"globalPid", "deviceId", "streamId", "correlationId", "syncType"},
                   [&](const Record& row) {
                     Process& process = process_of(row[0]);
                     if (const auto stream = process.streams.find({row[1], row[2]});
                         row[4] == with_stream && stream != process.streams.end())
                       process.synchronised.emplace_back(row[3], stream->second);
                   });
  }

  void note_mpi(int64_t thread, SiteId site) {
    if (Process& process = process_of(thread);
        !process.mpi_thread && is_mpi(draft_.trace.function_of(site).kind))
      process.mpi_thread = thread & thread_mask;
  }

  void read_ranges() {
    constexpr int64_t names_thread = 39, nests = 59, is_free = 60;
    file_.for_each(
        "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"}, [&](const Record& row) {
          if (row[3] == names_thread && row.text(4).starts_with("MPI Rank "))
            process_of(row[2]).rank = number_in<int>(row.text(4).substr(9));
          if (row[3] != nests && row[3] != is_free) return;
          const SiteId site = row.text(4).empty() ? site_named(row[5]) : draft_.site(row.text(4));
          origins_.resize(draft_.trace.functions.size());
          if (!is_mpi(draft_.trace.function_of(site).kind))
            origins_[draft_.trace.sites[site].function] = Origin::annotation;
          note_mpi(row[2], site);
          Track& track = row[3] == nests ? thread_of(row[2])
                                         : track_in(process_of(row[2]).ranges[row[2] & thread_mask],
                                                    [] { return "NVTX ranges"; });
          track.may_overlap |= row[3] == is_free;
          add(row, track, site);
        });
  }

  void read_mpi() {
    file_.for_each("MPI_RANKS", {"globalTid", "rank"}, [&](const Record& row) {
      process_of(row[0]).rank = static_cast<int>(std::clamp<int64_t>(row[1], -1, INT32_MAX));
    });
    std::map<std::tuple<int64_t, Time, int64_t>, std::optional<uint32_t>> marks;  // by thread, start and name
    const auto size = [](int64_t bytes) { return std::clamp<int64_t>(bytes, 0, int64_t{1} << 48); };
    for (const std::string table : {"OTHER", "P2P", "COLLECTIVES", "START_WAIT"})
      file_.for_each(
          "MPI_" + table + "_EVENTS",
          {"start", "end", "globalTid", "textId", "commHandle", table == "P2P" ? "remoteRank" : "rootRank",
           "tag", "requestHandle", "size", "recvSize"},
          [&](const Record& row) {
            const auto [mark, is_new] = marks.try_emplace({row[2], row[0], row[3]});
            if (is_new) mark->second = add(row, thread_of(row[2]), site_named(row[3]));
            note_mpi(row[2], site_named(row[3]));
            if (mark->second && table != "OTHER")
              process_of(row[2]).mpi.push_back({*mark->second, row.number(4), row.number(5), row.number(6),
                                                row.number(7), size(row[8]), size(row[9])});
          });
  }

  Database file_;
  Draft& draft_;
  std::vector<Origin>& origins_;
  std::unordered_map<int64_t, std::string> strings_;
  std::unordered_map<int64_t, SiteId> sites_;
  Time base_ = 0;
  std::string host_;
  std::map<int64_t, Process> processes_;
};

}  // namespace

std::vector<Process> read_processes(const Path& path, Draft& draft, std::vector<Origin>& origins) {
  return ExportReader(path, draft, origins).read();
}

}  // namespace rankscope::nsight
