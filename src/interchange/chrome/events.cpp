#include "interchange/chrome/events.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/log.hpp"
#include "interchange/table/numbers.hpp"

namespace rankscope::chrome {
namespace {

/// rocprofiler makes a process of each kind of record: "CPU HIP API", "COPY", "GPU0". Some versions number
/// them.
std::string_view rocprofiler_section(std::string_view name) {
  name.remove_prefix(std::min(name.size(), name.find_first_not_of("0123456789 ")));
  const bool is_known = (name.starts_with("CPU ") && name.ends_with(" API")) ||
                        name == "Markers and Ranges" || name == "COPY" || name.starts_with("GPU Barriers") ||
                        (name.starts_with("GPU") && number_in<int>(name.substr(3)));
  return is_known ? name : std::string_view();
}

/// The pid of all that its host does; no section has it.
constexpr const char* rocprofiler_host = "00";

struct TextHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return XXH3_64bits(text.data(), text.size()); }
};

/// From the arguments of our own exports.
Location location_in(const Event& event) {
  Location location{.caller = std::string(event.argument("caller"))};
  const std::string_view site = event.argument("site");
  if (const size_t plus = site.rfind("+0x"); plus != std::string_view::npos) {
    location.module = site.substr(0, plus);
    std::from_chars(site.data() + plus + 3, site.data() + site.size(), location.offset, 16);
  } else if (const size_t colon = site.rfind(':'); colon != std::string_view::npos) {
    if (const auto line = number_in<uint32_t>(site.substr(colon + 1))) {
      location.file = site.substr(0, colon);
      location.line = *line;
    }
  }
  return location;
}

class Sorter {
 public:
  Sorter(File& file, Draft& draft, Links& links, std::vector<Origin>& origins)
      : file_(file), draft_(draft), links_(links), origins_(origins) {}

  void add(const Event& event) {
    if (event.phase == "M") return add_metadata(event);
    if (event.phase.empty()) {
      // Some writers close the list with {}, to spare the last comma.
      if (!event.name.empty() || !event.time.empty()) skip(event, "events without a phase");
      return;
    }
    if (event.phase.size() > 1 ||
        std::string_view("BEXiIRCbenSFstf").find(event.phase) == std::string_view::npos)
      return skip(event, fmt::format("events of phase '{}'", excerpt(event.phase)));
    // The launches that these flows draw are in the slices' arguments too.
    if ((event.category == "ac2g" && file_.profile.has_launches()) || is_profilers_own(event)) return;
    if (event.category == "cuda_sync") return add_synchronisation(event);
    const auto time = microseconds_in(event.time);
    if (!time) return skip(event, "events whose time is no number, or too large");
    constexpr Time day = 86'400'000'000'000;
    if (event.is_mended && latest_ != INT64_MIN && std::abs(*time - latest_) > day)
      return skip(event, "events that are no valid JSON");
    latest_ = std::max(latest_, *time);
    switch (event.phase[0]) {
      case 'E':
        return track_of(event).marks.push_back({*time});
      case 'C':
        return add_counter(event, *time);
      case 'b':
      case 'n':
      case 'e':
      case 'S':
      case 'F':
        return add_asynchronous(event, *time);
      case 's':
      case 't':
      case 'f':
        return links_.add_flow(event, track_of(event), *time);
      default:
        return add_slice(event, *time);
    }
  }

  void finish() {
    for (const auto& [key, open] : begun_)
      for (const Begun& begun : open)
        begun.track->slices.push_back({begun.time, latest_, begun.site, 0, Call::open});
    file_.job = Job(file_.facts.distributed_info);
    if (Track* main = file_.facts.is_pytorch ? main_track() : nullptr) {
      file_.main = main;
      file_.profile.arrange(draft_, *main, origins_);
    }
    name_sections();
    for (const std::string& member : file_.facts.unread) draft_.skipped.add("lists of '" + member + "'");
    const Time base = std::max<Time>(0, time_in(file_.facts.base_time, 1).value_or(0));
    for (Track* track : tracks_) track->shift(base);
    links_.end_file(base);
  }

 private:
  void skip(const Event& event, const std::string& kind) { draft_.skipped.add(kind, "event", event.number); }

  Track& made(Track*& track) {
    if (track == nullptr) track = tracks_.emplace_back(&draft_.add_track());
    return *track;
  }

  Process& process_of(const Event& event) {
    const auto joined = joined_.find(event.pid);
    return file_.processes[joined != joined_.end() ? joined->second : std::string(event.pid)];
  }

  ThreadRecords& thread_of(const Event& event) {
    for (const RecentThread& recent : recent_)
      if (recent.thread != nullptr && recent.tid == event.tid && recent.pid == event.pid)
        return *recent.thread;
    std::ranges::rotate(recent_, recent_.end() - 1);
    recent_[0] = {std::string(event.pid), std::string(event.tid),
                  &process_of(event).threads[std::string(event.tid)]};
    return *recent_[0].thread;
  }

  Track* main_track() {
    if (file_.profile.stepping() != nullptr) return file_.profile.stepping();
    for (auto& [pid, process] : file_.processes)
      if (const auto thread = process.threads.find(pid); thread != process.threads.end())
        if (Track* track = thread->second.track;
            track != nullptr && !track->is_device && !track->slices.empty())
          return track;
    return nullptr;
  }

  void name_process(const Event& event) {
    const std::string_view name = event.argument("name"), section = rocprofiler_section(name);
    file_.is_rocprofilers |= section.ends_with(" API") || section == "COPY";
    if (section.ends_with(" API") || section.starts_with("Markers"))
      joined_.emplace(event.pid, rocprofiler_host);
    else
      process_of(event).name = name;
  }

  void name_sections() {
    std::string first_gpu;
    for (auto& [pid, process] : file_.processes) {
      const std::string_view section = file_.is_rocprofilers ? rocprofiler_section(process.name) : "";
      if (section.starts_with("GPU Barriers")) process.threads.clear();
      if (!section.starts_with("GPU") || process.threads.empty()) continue;
      process.labels = fmt::format("GPU {}", section.substr(3));
      if (first_gpu.empty()) first_gpu = process.labels;
    }
    // It does not say which GPU copies.
    for (auto& [pid, process] : file_.processes)
      if (file_.is_rocprofilers && rocprofiler_section(process.name) == "COPY") {
        process.labels = first_gpu.empty() ? "GPU 0" : first_gpu;
        for (auto& [tid, thread] : process.threads) thread.name = "copies " + tid;
      }
  }

  void add_synchronisation(const Event& event) {
    const auto stream = [&](std::string_view name) -> const Track* {
      const std::string number(event.argument(name));
      return number_in<uint16_t>(number) ? &made(process_of(event).threads[number].track) : nullptr;
    };
    if (const Track* own = stream("stream"); own != nullptr || event.name == "Event Sync")
      file_.profile.add_synchronisation(event, own, stream("wait_on_stream"));
  }

  Track& track_of(const Event& event) { return made(thread_of(event).track); }

  /// What all slices with one name and category share.
  struct Named {
    std::string category;
    SiteId site;
    Sort sort{};
    bool is_on_device = false, is_init = false;
  };

  const Named& named(const Event& event) {
    auto found = names_.find(event.name);
    if (found == names_.end()) found = names_.try_emplace(std::string(event.name)).first;
    for (const Named& known : found->second)
      if (known.category == event.category) return known;
    const Sort sort = sort_of(event);
    const SiteId site = draft_.site(event.name.empty() ? "unnamed" : steady_name(event.name, sort));
    origins_.resize(draft_.trace.functions.size());
    if (const Origin origin = origin_of(event, sort); origin != Origin::other)
      origins_[draft_.trace.sites[site].function] = origin;
    const bool is_on_device = sort == Sort::stream_work || sort == Sort::nccl_kernel ||
                              event.category == "gpu" || event.category.starts_with("gpu_");
    return found->second.emplace_back(Named{std::string(event.category), site, sort, is_on_device,
                                            draft_.trace.function_of(site).kind == FunctionClass::init});
  }

  SiteId site_of(const Event& event) { return site_of(event, named(event)); }
  SiteId site_of(const Event& event, const Named& about) {
    if (event.argument("site").empty() && event.argument("caller").empty()) return about.site;
    return draft_.catalogue.site(draft_.trace.sites[about.site].function,
                                 draft_.catalogue.location(location_in(event)));
  }

  void add_metadata(const Event& event) {
    if (event.name == "process_name") name_process(event);
    if (event.name == "process_labels") process_of(event).labels = event.argument("labels");
    if (event.name == "thread_name") thread_of(event).name = trimmed(event.argument("name"));
    if (event.name == "working_thread")
      thread_of(event).seat = number_in<uint16_t>(event.argument("seat")).value_or(0);
    if (event.name == "mpi_communicator") links_.add_communicator(event);
    if (event.name == "recording_paused") add_pause(event);
    if (event.name == "unseen_time") process_of(event).unseen_time = event.argument("rows");
    if (event.name == "mpi_excerpt") file_.starts_late = true;
    if (event.name == "mpi_world") file_.world_size = number_in<int>(event.argument("size")).value_or(0);
    if (event.name == "counter_description")
      described_[std::string(event.argument("name"))] = {
          .unit = std::string(event.argument("unit")),
          .accumulates = event.argument("accumulates") == "true"};
  }

  void add_pause(const Event& event) {
    const auto from = microseconds_in(event.argument("from")), to = microseconds_in(event.argument("to"));
    if (!from || !to || *to < *from) return skip(event, "pauses whose length is negative or no number");
    process_of(event).pauses.push_back({*from, *to});
  }

  void add_slice(const Event& event, Time time) {
    const bool is_open = event.phase == "B" || (event.phase == "X" && event.duration.empty());
    const auto length = event.phase == "X" && !is_open ? microseconds_in(event.duration) : 0;
    if (!length || *length < 0) return skip(event, "slices whose length is negative or no number");
    const Named& about = named(event);
    // gloo's sends and receives begin within the call that starts them, and outlast it.
    const bool is_beside =
        about.sort == Sort::gloo_work && (event.name == "gloo:send" || event.name.starts_with("gloo:recv"));
    ThreadRecords& thread = is_beside ? process_of(event).threads["gloo's messages"] : thread_of(event);
    Track& track = made(thread.track);
    const SiteId site = site_of(event, about);
    track.is_device |= about.is_on_device;
    track.may_overlap |= about.is_on_device || is_beside;
    thread.has_mpi |= about.is_init;
    latest_ = std::max(latest_, time + *length);
    if (event.phase == "B")
      track.marks.push_back({time, site});
    else if (is_open)
      begun_[""].push_back({&track, time, site});
    else
      file_.profile.add_slice(
          event, about.sort, draft_, track,
          {time, time + *length, site, 0, event.argument("never_left").empty() ? uint16_t{0} : Call::open});
    links_.add_slice(event, track, time);
  }

  void add_asynchronous(const Event& event, Time time) {
    Track& track = made(process_of(event).asynchronous);
    if (event.phase == "n") return track.slices.push_back({time, time, site_of(event)});
    const std::string key = fmt::format("{}\n{}\n{}", event.category, event.id, event.pid);
    if (event.phase == "b" || event.phase == "S")
      return begun_[key].push_back({&track, time, site_of(event)});
    const auto found = begun_.find(key);
    if (found == begun_.end()) return skip(event, "ends of asynchronous slices that never began");
    const Begun begun = found->second.back();
    begun.track->slices.push_back({begun.time, std::max(begun.time, time), begun.site});
    found->second.pop_back();
    if (found->second.empty()) begun_.erase(found);
  }

  void add_counter(const Event& event, Time time) {
    Process& process = process_of(event);
    const auto thread = process.threads.find(event.tid);
    const bool has_thread = thread != process.threads.end() && thread->second.track != nullptr;
    const std::string name = fmt::format("{}{}{}", event.name, event.id.empty() ? "" : " ", event.id);
    const auto described = described_.find(std::string(event.name));
    Metric about = described != described_.end() ? described->second : Metric();
    for (const Argument& series : event.arguments) {
      if (series.is_nested) continue;
      const auto value = number_in<double>(series.value);
      if (!value || !std::isfinite(*value)) {
        skip(event, "counter values that are no number");
        continue;
      }
      const bool is_plain = series.name == "value" || series.name == event.name;
      about.name = is_plain ? name : fmt::format("{} {}", name, series.name);
      const MetricId metric = draft_.catalogue.metric(about);
      made(has_thread ? thread->second.track : process.counters).readings.push_back({time, *value, metric});
    }
  }

  struct Begun {
    Track* track;
    Time time;
    SiteId site;
  };

  struct RecentThread {
    std::string pid, tid;
    ThreadRecords* thread = nullptr;
  };

  File& file_;
  Draft& draft_;
  Links& links_;
  std::vector<Origin>& origins_;
  std::vector<Track*> tracks_;
  std::array<RecentThread, 4> recent_;
  std::map<std::string, std::string, std::less<>> joined_;  ///< pids that are parts of another
  std::unordered_map<std::string, std::vector<Named>, TextHash, std::equal_to<>> names_;
  std::map<std::string, std::vector<Begun>> begun_;
  std::map<std::string, Metric> described_;  ///< by the name of their events
  Time latest_ = INT64_MIN;
};

}  // namespace

File read_file(const Path& path, Draft& draft, Links& links, std::vector<Origin>& origins) {
  File file{path};
  Sorter sorter(file, draft, links, origins);
  file.facts =
      parse_events(path, [&](const Event& event) { sorter.add(event); }, draft.skipped, draft.mended);
  sorter.finish();
  return file;
}

}  // namespace rankscope::chrome
