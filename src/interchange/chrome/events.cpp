#include "interchange/chrome/events.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/table/numbers.hpp"
#include "trace/symbols/demangle.hpp"

namespace rankscope::chrome {
namespace {

constexpr Time microsecond = 1000;

bool runs_on_device(std::string_view category) {
  return category == "kernel" || category == "Kernel" || category == "gpu" || category.starts_with("gpu_");
}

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
  Sorter(File& file, Draft& draft, Links& links) : file_(file), draft_(draft), links_(links) {}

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
    const auto time = time_in(event.time, microsecond);
    if (!time) return skip(event, "events whose time is no number, or too large");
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

  ThreadRecords& thread_of(const Event& event) { return file_.processes[event.pid].threads[event.tid]; }
  Track& track_of(const Event& event) { return made(thread_of(event).track); }

  SiteId site_of(const Event& event) {
    const FunctionId function =
        draft_.catalogue.function(event.name.empty() ? "unnamed" : imported_name(event.name));
    return draft_.catalogue.site(function, draft_.catalogue.location(location_in(event)));
  }

  void add_metadata(const Event& event) {
    if (event.name == "process_name") file_.processes[event.pid].name = event.argument("name");
    if (event.name == "process_labels") file_.processes[event.pid].labels = event.argument("labels");
    if (event.name == "thread_name") thread_of(event).name = trimmed(event.argument("name"));
    if (event.name == "working_thread")
      thread_of(event).seat = number_in<uint16_t>(event.argument("seat")).value_or(0);
    if (event.name == "mpi_communicator") links_.add_communicator(event);
    if (event.name == "mpi_excerpt") file_.starts_late = true;
    if (event.name == "mpi_world") file_.world_size = number_in<int>(event.argument("size")).value_or(0);
    if (event.name == "counter_description")
      described_[std::string(event.argument("name"))] = {
          .unit = std::string(event.argument("unit")),
          .accumulates = event.argument("accumulates") == "true"};
  }

  void add_slice(const Event& event, Time time) {
    const bool is_open = event.phase == "B" || (event.phase == "X" && event.duration.empty());
    const auto length = event.phase == "X" && !is_open ? time_in(event.duration, microsecond) : 0;
    if (!length || *length < 0) return skip(event, "slices whose length is negative or no number");
    ThreadRecords& thread = thread_of(event);
    Track& track = made(thread.track);
    const SiteId site = site_of(event);
    track.is_device |= runs_on_device(event.category);
    thread.has_mpi |= draft_.trace.function_of(site).kind == FunctionClass::init;
    latest_ = std::max(latest_, time + *length);
    if (event.phase == "B")
      track.marks.push_back({time, site});
    else if (is_open)
      begun_[""].push_back({&track, time, site});
    else
      track.slices.push_back(
          {time, time + *length, site, 0, event.argument("never_left").empty() ? uint16_t{0} : Call::open});
    links_.add_slice(event, track, time);
  }

  void add_asynchronous(const Event& event, Time time) {
    Track& track = made(file_.processes[event.pid].asynchronous);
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
    Process& process = file_.processes[event.pid];
    const auto thread = process.threads.find(event.tid);
    const bool has_thread = thread != process.threads.end() && thread->second.track != nullptr;
    const std::string name = event.id.empty() ? event.name : event.name + " " + event.id;
    const auto described = described_.find(event.name);
    Metric about = described != described_.end() ? described->second : Metric();
    for (const Argument& series : event.arguments) {
      const auto value = number_in<double>(series.value);
      if (!value || !std::isfinite(*value)) {
        skip(event, "counter values that are no number");
        continue;
      }
      const bool is_plain = series.name == "value" || series.name == event.name;
      about.name = is_plain ? name : name + " " + series.name;
      const MetricId metric = draft_.catalogue.metric(about);
      made(has_thread ? thread->second.track : process.counters).readings.push_back({time, *value, metric});
    }
  }

  struct Begun {
    Track* track;
    Time time;
    SiteId site;
  };

  File& file_;
  Draft& draft_;
  Links& links_;
  std::vector<Track*> tracks_;
  std::map<std::string, std::vector<Begun>> begun_;
  std::map<std::string, Metric> described_;  ///< by the name of their events
  Time latest_ = INT64_MIN;
};

}  // namespace

File read_file(const Path& path, Draft& draft, Links& links) {
  File file{path};
  Sorter sorter(file, draft, links);
  file.facts = parse_events(path, [&](const Event& event) { sorter.add(event); });
  sorter.finish();
  return file;
}

}  // namespace rankscope::chrome
