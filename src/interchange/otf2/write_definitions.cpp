// The global definitions of an archive. Each kind is written in order of id, and before its first use.
#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "interchange/common/unseen_time.hpp"
#include "interchange/otf2/writer.hpp"

namespace rankscope::otf2 {
namespace {

constexpr uint32_t none = OTF2_UNDEFINED_UINT32;

OTF2_RegionRole role_of(FunctionClass kind) {
  switch (kind) {
    case FunctionClass::point_to_point:
      return OTF2_REGION_ROLE_POINT2POINT;
    case FunctionClass::collective:
      return OTF2_REGION_ROLE_COLL_OTHER;
    case FunctionClass::one_sided:
      return OTF2_REGION_ROLE_RMA;
    case FunctionClass::io:
      return OTF2_REGION_ROLE_FILE_IO;
    default:
      return OTF2_REGION_ROLE_FUNCTION;
  }
}

std::string neighbours_text(const Rank& rank) {
  std::string text;
  for (const Neighbourhood& around : rank.neighbourhoods) {
    text += std::to_string(around.communicator);
    for (const int source : around.sources) text += fmt::format(" {}", source);
    text += ';';
  }
  return text;
}

class DefinitionWriter {
 public:
  explicit DefinitionWriter(const Output& output)
      : output_(output),
        trace_(output.trace),
        window_(output.selection.window().within({0, trace_.duration})),
        writer_(Output::checked(OTF2_Archive_GetGlobalDefWriter(output.archive))) {}

  void write_all() {
    write(OTF2_GlobalDefWriter_WriteClockProperties, 1'000'000'000, window_.begin, window_.length(),
          OTF2_UNDEFINED_TIMESTAMP);
    write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, text("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    write_extension();
    write_processes();
    write_streams();
    write_code();
    write_communicators();
    write_metrics();
    for (size_t id = 0; id < trace_.files.size(); ++id)
      write(OTF2_GlobalDefWriter_WriteIoRegularFile, id, text(trace_.files[id]), 0);
  }

 private:
  void write(auto record, auto... fields) { Output::check(record(writer_, fields...)); }

  OTF2_StringRef text(const std::string& string) {
    const auto [entry, is_new] = strings_.try_emplace(string, strings_.size());
    if (is_new) write(OTF2_GlobalDefWriter_WriteString, entry->second, string.c_str());
    return entry->second;
  }

  void set(auto record, size_t owner, const std::string& name, const std::string& value) {
    if (!value.empty())
      write(record, owner, text(name), OTF2_TYPE_STRING, OTF2_AttributeValue{.stringRef = text(value)});
  }

  void set(auto record, size_t owner, const std::string& name, uint64_t value) {
    if (value != 0) set(record, owner, name, std::to_string(value));
  }

  void write_extension() {
    constexpr auto attribute = OTF2_GlobalDefWriter_WriteAttribute;
    for (size_t id = 0; id < extra_names.size(); ++id)
      write(attribute, id, text(extra_names[id]), text(""), OTF2_TYPE_INT64);
    write(attribute, context_attribute, text("rankscope::site"), text(""), OTF2_TYPE_CALLING_CONTEXT);
    write(attribute, line_attribute, text("SOURCE_CODE_LOCATION"), text(""), OTF2_TYPE_SOURCE_CODE_LOCATION);
    for (size_t id = 0; id < note_names.size(); ++id)
      write(OTF2_GlobalDefWriter_WriteParameter, id, text(note_names[id]), OTF2_PARAMETER_TYPE_UINT64);
  }

  void write_processes() {
    write(OTF2_GlobalDefWriter_WriteSystemTreeNode, 0, text("machine"), text("machine"), none);
    constexpr auto of_run = OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty;
    const bool is_part =
        window_.length() < trace_.duration || output_.selection.ranks().size() < trace_.ranks.size();
    set(of_run, 0, property::has_gaps, trace_.has_gaps || is_part || trace_.lacks("other_threads") ? 1 : 0);
    for (const auto& [name, value] : trace_.properties)
      set(of_run, 0, std::string(property::run_prefix) + name, value);
    std::map<std::string, uint32_t> nodes;
    for (int number = 0; number < std::ssize(trace_.ranks); ++number) {
      const Rank& rank = trace_.ranks[number];
      const auto [node, is_new] = nodes.try_emplace(rank.host, nodes.size() + 1);
      if (is_new)
        write(OTF2_GlobalDefWriter_WriteSystemTreeNode, node->second, text(rank.host), text("node"), 0);
      write(OTF2_GlobalDefWriter_WriteLocationGroup, number, text(fmt::format("MPI Rank {}", number)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node->second, none);
      describe_rank(number, rank);
    }
  }

  void describe_rank(int number, const Rank& rank) {
    constexpr auto of_rank = OTF2_GlobalDefWriter_WriteLocationGroupProperty;
    const Ending ending = !output_.selection.has_rank(number)               ? Ending::missing
                          : rank.last_seen > output_.selection.window().end ? Ending::cut_off
                          : rank.ending == Ending::running                  ? Ending::cut_off
                                                                            : rank.ending;
    set(of_rank, number, property::ending, static_cast<uint64_t>(ending));
    if (ending == Ending::missing) return;
    set(of_rank, number, property::signal, ending == Ending::crashed ? rank.signal : 0);
    set(of_rank, number, property::pid, rank.pid);
    set(of_rank, number, property::unseen_time, describe_unseen_time(trace_, number));
    set(of_rank, number, property::lost_calls, rank.lost_calls);
    set(of_rank, number, property::last_seen, window_.within({0, rank.last_seen}).length());
    set(of_rank, number, property::neighbours, neighbours_text(rank));
  }

  void write_streams() {
    for (size_t id = 0; id < output_.streams.size(); ++id) {
      const auto& [rank, given, events] = output_.streams[id];
      const Thread thread = given != nullptr ? *given : Thread();
      if (rank == std::ssize(main_streams_)) main_streams_.push_back(id);
      const size_t number = id - main_streams_.back();
      const std::string usual = number == 0 ? "Master thread" : fmt::format("Thread {}", number);
      write(OTF2_GlobalDefWriter_WriteLocation, id, text(thread.name.empty() ? usual : thread.name),
            thread.is_device ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD, events,
            rank);
      set(OTF2_GlobalDefWriter_WriteLocationProperty, id, property::ended, thread.ended ? 1 : 0);
      set(OTF2_GlobalDefWriter_WriteLocationProperty, id, property::seat, thread.seat);
    }
  }

  void write_code() {
    for (size_t id = 0; id < trace_.functions.size(); ++id) {
      const Function& function = trace_.functions[id];
      write(OTF2_GlobalDefWriter_WriteRegion, id, text(function.name), text(function.name), text(""),
            role_of(function.kind), is_mpi(function.kind) ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER,
            OTF2_REGION_FLAG_NONE, none, 0, 0);
    }
    for (size_t id = 0; id < trace_.locations.size(); ++id)
      write(OTF2_GlobalDefWriter_WriteSourceCodeLocation, id, text(trace_.locations[id].file),
            trace_.locations[id].line);
    for (SiteId id(0); id < trace_.sites.size(); ++id) {
      write(OTF2_GlobalDefWriter_WriteCallingContext, id, trace_.sites[id].function,
            trace_.sites[id].location, none);
      constexpr auto of_site = OTF2_GlobalDefWriter_WriteCallingContextProperty;
      const Location& location = trace_.location_of(id);
      set(of_site, id, property::caller, location.caller);
      set(of_site, id, property::module, location.module);
      set(of_site, id, property::offset, location.offset);
      set(of_site, id, property::directory, location.directory);
    }
  }

  void write_communicators() {
    const auto write_group = [&](size_t id, OTF2_GroupType type, const std::vector<uint64_t>& members) {
      write(OTF2_GlobalDefWriter_WriteGroup, id, text(""), type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
            members.size(), members.data());
    };
    write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, main_streams_);
    for (size_t id = 0; id < trace_.groups.size(); ++id) {
      std::vector<uint64_t> members;
      std::ranges::copy_if(trace_.groups[id], std::back_inserter(members),
                           [](int rank) { return rank >= 0; });
      write_group(id + 1, OTF2_GROUP_TYPE_COMM_GROUP, members);
    }
    for (size_t id = 0; id < trace_.communicators.size(); ++id) {
      const Communicator& comm = trace_.communicators[id];
      const OTF2_StringRef name = text(id == 0 ? "MPI_COMM_WORLD" : comm.created_by);
      if (comm.is_inter())
        write(OTF2_GlobalDefWriter_WriteInterComm, id, name, comm.group + 1, comm.other_group + 1, none,
              OTF2_COMM_FLAG_NONE);
      else
        write(OTF2_GlobalDefWriter_WriteComm, id, name, comm.group + 1, none, OTF2_COMM_FLAG_NONE);
    }
  }

  void write_metrics() {
    for (uint32_t id = 0; id < trace_.metrics.size(); ++id) {
      const Metric& metric = trace_.metrics[id];
      write(OTF2_GlobalDefWriter_WriteMetricMember, id, text(metric.name), text(""), OTF2_METRIC_TYPE_OTHER,
            metric.accumulates ? OTF2_METRIC_ACCUMULATED_START : OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_DOUBLE,
            OTF2_BASE_DECIMAL, 0, text(metric.unit));
      write(OTF2_GlobalDefWriter_WriteMetricClass, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
            OTF2_RECORDER_KIND_UNKNOWN);
    }
  }

  const Output& output_;
  const Trace& trace_;
  Interval window_;
  OTF2_GlobalDefWriter* writer_;
  std::unordered_map<std::string, OTF2_StringRef> strings_;
  std::vector<uint64_t> main_streams_;  ///< by rank
};

}  // namespace

void write_definitions(const Output& output) { DefinitionWriter(output).write_all(); }

}  // namespace rankscope::otf2
