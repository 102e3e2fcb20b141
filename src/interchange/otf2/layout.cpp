#include "interchange/otf2/layout.hpp"

#include <set>

#include "base/text.hpp"
#include "trace/model/devices.hpp"
#include "trace/symbols/demangle.hpp"

namespace rankscope::otf2 {
namespace {

std::string function_name(const std::string& name, bool is_eztrace) {
  if (is_eztrace && name.starts_with("mpi_") && name.ends_with('_') && name.size() > 5)  // from Fortran
    return "MPI_" + capitalised(name.substr(4, name.size() - 5));
  return name.empty() ? "(unnamed)" : imported_name(name);
}

Location location_at(const Definitions& definitions, Definitions::Line line) {
  const std::string& file = definitions.text(line.file);
  return line.number > 0 && !file.empty() ? Location{file, line.number} : Location();
}

void add_role(OTF2_RegionRole role, Layout::Region& region) {
  if (role == OTF2_REGION_ROLE_PARALLEL) region.construct = Construct::share;
  if (role == OTF2_REGION_ROLE_TASK || role == OTF2_REGION_ROLE_TASK_UNTIED)
    region.construct = Construct::task;
  if (role == OTF2_REGION_ROLE_BARRIER || role == OTF2_REGION_ROLE_IMPLICIT_BARRIER)
    region.waits_in = ThreadFunction::barrier;
  if (role == OTF2_REGION_ROLE_TASK_WAIT) region.waits_in = ThreadFunction::taskwait;
  if (role == OTF2_REGION_ROLE_CRITICAL) region.waits_in = ThreadFunction::critical;
}

void add_code(const Definitions& definitions, Catalogue& catalogue, Layout& layout) {
  for (const auto& [id, defined] : definitions.regions) {
    Layout::Region& region = layout.regions[id];
    region.name = function_name(definitions.text(defined.name), layout.is_eztrace);
    region.is_mpi = is_mpi(classify_function(region.name));
    if (region.is_mpi || layout.is_own) continue;
    // A prototype for OMPT has a paradigm of its own.
    if (defined.paradigm == OTF2_PARADIGM_OPENMP || region.name.starts_with("!$omp "))
      add_role(defined.role, region);
    region.own_place = catalogue.location(location_at(definitions, defined.line));
    region.takes_callers_place = region.own_place == 0 && is_device_runtime(role_on_host(region.name));
    const bool is_whole_thread = layout.is_eztrace && region.name == "Working";
    if (!is_whole_thread) region.as_caller = catalogue.location({.caller = region.name});
  }
  layout.regions[Layout::no_region] = {"(no region)"};
  layout.regions[Layout::idle_stream] = {idle_stream_name};
  layout.regions[Layout::copy_to_stream] = {"Memcpy to the device"};
  layout.regions[Layout::copy_from_stream] = {"Memcpy from the device"};
  for (size_t index = 0; index < thread_functions.size(); ++index)
    layout.regions[Layout::region_of(static_cast<ThreadFunction>(index))] = {thread_functions[index].name};
  for (const auto& [id, line] : definitions.lines)
    layout.lines[id] = catalogue.location(location_at(definitions, line));
  for (const auto& [id, context] : definitions.contexts) {
    Location location = location_at(definitions, lookup(definitions.lines, context.line));
    const auto& properties = lookup(definitions.context_properties, id);
    location.caller = definitions.property(properties, property::caller);
    location.module = definitions.property(properties, property::module);
    location.offset = definitions.number(properties, property::offset);
    location.directory = definitions.property(properties, property::directory);
    layout.contexts[id] = catalogue.location(location);
  }
}

void add_communicators(const Definitions& definitions, const Trace& trace, Catalogue& catalogue,
                       Layout& layout) {
  std::map<OTF2_GroupRef, uint32_t> groups;
  for (const auto& [id, group] : definitions.mpi_groups) {
    std::vector<int> ranks;
    ranks.reserve(group.members.size());
    std::set<uint64_t> seen;
    for (const uint64_t member : group.members)
      ranks.push_back(member < trace.ranks.size() && seen.insert(member).second ? static_cast<int>(member)
                                                                                : outside_job);
    groups[id] = catalogue.group(ranks);
  }
  bool has_world = false;
  for (const auto& [id, comm] : definitions.comms) {
    const OTF2_GroupRef other = comm.other_group.value_or(comm.group);
    if (!groups.contains(comm.group) || !groups.contains(other)) continue;  // of threads or GPUs
    const Definitions::Group& group = definitions.mpi_groups.at(comm.group);
    const Communicator made{groups[comm.group], groups[other],
                            layout.is_own ? definitions.text(comm.name) : ""};
    Layout::Comm& entry =
        layout.comms[id] = {CommId(trace.communicators.size()), group.is_self, group.has_world_ranks};
    if (group.is_self) {
      for (int rank = 0; rank < std::ssize(trace.ranks); ++rank)
        catalogue.add_communicator({catalogue.group({rank}), catalogue.group({rank})});
    } else if (!has_world && !made.is_inter() && made.group == trace.communicators[0].group &&
               comm.parent == Definitions::none) {
      has_world = true;
      entry.id = CommId(0);
    } else {
      catalogue.add_communicator(made);
    }
  }
  for (const auto& [id, comm] : definitions.windows) {
    const auto parent = layout.comms.find(comm);
    if (parent == layout.comms.end()) continue;
    layout.windows[id] = parent->second.is_self
                             ? CommId()
                             : catalogue.add_communicator(trace.communicators[parent->second.id]);
  }
}

void add_metrics(const Definitions& definitions, Catalogue& catalogue, Layout& layout) {
  const auto add = [&](OTF2_MetricRef id, OTF2_MetricRef metric_class, const std::string& suffix) {
    for (const OTF2_MetricMemberRef reference : lookup(definitions.metric_classes, metric_class)) {
      const Definitions::Member& member = lookup(definitions.members, reference);
      const std::string& unit = definitions.text(member.unit);
      const bool is_total =
          member.mode == OTF2_METRIC_ACCUMULATED_START || member.mode == OTF2_METRIC_ACCUMULATED_POINT;
      layout.counters[id].push_back(
          {catalogue.metric({definitions.text(member.name) + suffix, unit == "#" ? "" : unit, is_total}),
           member.scale});
    }
  };
  for (const auto& [id, members] : definitions.metric_classes) add(id, id, "");
  for (const auto& [id, instance] : definitions.metric_instances) {
    // A rank may have several GPUs, each with a metric of this name.
    const Definitions::Process& scope = lookup(definitions.processes, instance.scope);
    const bool of_device = scope.type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;
    add(id, instance.metric_class, of_device ? " (" + definitions.text(scope.name) + ")" : "");
  }
}

void add_files(const Definitions& definitions, Trace& trace, Layout& layout) {
  std::map<std::string, int32_t> tags;
  const auto tag_of = [&](OTF2_StringRef name) {
    const auto [entry, is_new] = tags.try_emplace(definitions.text(name), trace.files.size() + 1);
    if (is_new) trace.files.push_back(entry->first);
    return entry->second;
  };
  for (const auto& [id, name] : definitions.files) tag_of(name);
  for (const auto& [id, handle] : definitions.handles) {
    const auto file = definitions.files.find(handle.file);
    const OTF2_StringRef name = file != definitions.files.end() ? file->second : handle.name;
    if (!definitions.text(name).empty()) layout.file_tags[id] = tag_of(name);
  }
}

template <class Meaning>
void find_by_name(const Definitions& definitions, const std::map<uint32_t, OTF2_StringRef>& defined,
                  std::span<const char* const> names, std::unordered_map<uint32_t, Meaning>& meanings) {
  for (const auto& [id, name] : defined)
    if (const auto found = std::ranges::find(names, definitions.text(name)); found != names.end())
      meanings[id] = static_cast<Meaning>(found - names.begin());
}

}  // namespace

std::vector<Process> find_processes(const Definitions& definitions) {
  std::vector<Process> processes;
  std::map<OTF2_LocationGroupRef, size_t> rank_of;
  std::set<OTF2_LocationRef> placed;
  for (const OTF2_LocationRef stream : definitions.mpi_streams) {
    Process& process = processes.emplace_back(Process{lookup(definitions.streams, stream).process});
    if (definitions.streams.contains(stream) && placed.insert(stream).second) process.streams = {stream};
    rank_of.try_emplace(process.id, processes.size() - 1);
  }
  for (const auto& [id, group] : definitions.processes)
    if (group.type == OTF2_LOCATION_GROUP_TYPE_PROCESS && rank_of.try_emplace(id, processes.size()).second)
      processes.push_back({id});
  if (processes.empty()) processes.emplace_back();
  for (const bool cpu : {true, false})
    for (const auto& [id, stream] : definitions.streams) {
      if ((stream.type == OTF2_LOCATION_TYPE_CPU_THREAD) != cpu || placed.contains(id)) continue;
      const OTF2_LocationGroupRef owner = rank_of.contains(stream.process)
                                              ? stream.process
                                              : lookup(definitions.processes, stream.process).creator;
      processes[lookup(rank_of, owner)].streams.push_back(id);
    }
  return processes;
}

Layout lay_out(const Definitions& definitions, Trace& trace, Catalogue& catalogue) {
  Layout layout{.is_own = definitions.creator == own_creator};
  layout.is_eztrace = !layout.is_own && std::ranges::any_of(definitions.regions, [&](const auto& entry) {
    return definitions.text(entry.second.name) == "EZTrace finalize";
  });
  add_code(definitions, catalogue, layout);
  add_communicators(definitions, trace, catalogue, layout);
  add_metrics(definitions, catalogue, layout);
  add_files(definitions, trace, layout);
  find_by_name(definitions, definitions.attributes, extra_names, layout.extras);
  find_by_name(definitions, definitions.parameters, note_names, layout.notes);
  for (const auto& [id, name] : definitions.attributes) {
    if (definitions.text(name) == "ProcessId") layout.pid_attribute = id;
    if (definitions.text(name) == "OMPT_PARALLEL_REGION_ID") layout.team_attribute = id;
  }
  return layout;
}

}  // namespace rankscope::otf2
