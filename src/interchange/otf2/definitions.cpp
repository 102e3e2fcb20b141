#include "interchange/otf2/definitions.hpp"

#include <cmath>

#include "base/error.hpp"

namespace rankscope::otf2 {
namespace {

using DefinitionCallbacks = OTF2_GlobalDefReaderCallbacks;
using D = Definitions;

/// Registers a lambda that captures nothing, and takes the definitions and then the record's fields.
template <class Store, class... Fields>
void on(DefinitionCallbacks* callbacks,
        OTF2_ErrorCode (*set)(DefinitionCallbacks*, OTF2_CallbackCode (*)(void*, Fields...)),
        Store /*store*/) {
  set(callbacks, [](void* definitions, Fields... fields) {
    Store()(*static_cast<D*>(definitions), fields...);
    return OTF2_CALLBACK_SUCCESS;
  });
}

#define ON(kind, ...) on(callbacks, OTF2_GlobalDefReaderCallbacks_Set##kind##Callback, __VA_ARGS__)

template <auto Owners>
constexpr auto store_property = [](D& d, uint64_t owner, auto name, auto type, OTF2_AttributeValue value) {
  if (type == OTF2_TYPE_STRING) (d.*Owners)[owner].emplace_back(name, value.stringRef);
};

void listen_for_system(DefinitionCallbacks* callbacks) {
  ON(Unknown, [](D& d) { ++d.unknown; });
  ON(ClockProperties, [](D& d, auto resolution, auto offset, auto...) {
    d.ticks_per_second = resolution;
    d.first_tick = offset;
  });
  ON(String, [](D& d, auto id, const char* text) { d.strings[id] = text; });
  ON(Attribute, [](D& d, auto id, auto name, auto...) { d.attributes[id] = name; });
  ON(Parameter, [](D& d, auto id, auto name, auto) { d.parameters[id] = name; });
  ON(SystemTreeNode, [](D& d, auto id, auto... fields) { d.nodes[id] = {fields...}; });
  ON(LocationGroup, [](D& d, auto id, auto... fields) { d.processes[id] = {fields...}; });
  ON(Location, [](D& d, auto id, auto... fields) { d.streams[id] = {fields...}; });
  ON(SystemTreeNodeProperty, store_property<&D::node_properties>);
  ON(LocationGroupProperty, store_property<&D::process_properties>);
  ON(LocationProperty, store_property<&D::stream_properties>);
}

void listen_for_code(DefinitionCallbacks* callbacks) {
  ON(Region, [](D& d, auto id, auto name, auto, auto, auto role, auto paradigm, auto, auto file, auto line,
                auto) { d.regions[id] = {name, {file, line}, role, paradigm}; });
  ON(SourceCodeLocation, [](D& d, auto id, auto file, auto line) { d.lines[id] = {file, line}; });
  ON(CallingContext, [](D& d, auto id, auto region, auto line, auto) { d.contexts[id] = {region, line}; });
  ON(CallingContextProperty, store_property<&D::context_properties>);
}

void listen_for_mpi(DefinitionCallbacks* callbacks) {
  // EZTrace gives the list of all ranks and the world's group one id, so the types are kept apart.
  ON(Group, [](D& d, auto id, auto, auto type, auto paradigm, auto flags, auto count, auto* members) {
    if (paradigm != OTF2_PARADIGM_MPI) return;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
      d.mpi_streams.assign(members, members + count);
    else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF)
      d.mpi_groups[id] = {type == OTF2_GROUP_TYPE_COMM_SELF,
                          (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0,
                          {members, members + count}};
  });
  ON(Comm, [](D& d, auto id, auto name, auto group, auto parent, auto) {
    d.comms[id] = {name, group, std::nullopt, parent};
  });
  ON(InterComm, [](D& d, auto id, auto name, auto a, auto b, auto...) { d.comms[id] = {name, a, b}; });
  ON(RmaWin, [](D& d, auto id, auto, auto comm, auto) { d.windows[id] = comm; });
}

void listen_for_metrics_and_files(DefinitionCallbacks* callbacks) {
  ON(MetricMember,
     [](D& d, auto id, auto name, auto, auto, auto mode, auto, auto base, auto power, auto unit) {
       d.members[id] = {name, unit, mode, std::pow(base == OTF2_BASE_BINARY ? 2 : 10, power)};
     });
  ON(MetricClass, [](D& d, auto id, auto count, auto* members, auto...) {
    d.metric_classes[id].assign(members, members + count);
  });
  ON(MetricInstance, [](D& d, auto id, auto metric_class, auto, auto kind, auto scope) {
    d.metric_instances[id] = {metric_class,
                              kind == OTF2_SCOPE_LOCATION_GROUP ? static_cast<uint32_t>(scope) : D::none};
  });
  ON(IoRegularFile, [](D& d, auto id, auto name, auto) { d.files[id] = name; });
  ON(IoDirectory, [](D& d, auto id, auto name, auto) { d.files[id] = name; });
  ON(IoHandle, [](D& d, auto id, auto name, auto file, auto...) { d.handles[id] = {name, file}; });
}

#undef ON

}  // namespace

std::string_view Definitions::property(const Properties& properties, std::string_view name) const {
  for (const auto& [key, value] : properties)
    if (text(key) == name) return text(value);
  return "";
}

int64_t Definitions::number(const Properties& properties, std::string_view name) const {
  return std::strtoll(std::string(property(properties, name)).c_str(), nullptr, 10);
}

Definitions read_definitions(const Archive& archive) {
  const Path file = archive.definitions_file();
  archive.check_definitions(file);
  const Owned<DefinitionCallbacks, OTF2_GlobalDefReaderCallbacks_Delete> callbacks(
      OTF2_GlobalDefReaderCallbacks_New());
  for (const auto listen : {listen_for_system, listen_for_code, listen_for_mpi, listen_for_metrics_and_files})
    listen(callbacks.get());
  Definitions definitions{.creator = archive.creator()};
  auto* reader = checked(OTF2_Reader_GetGlobalDefReader(archive.reader()), file, "read");
  check(OTF2_GlobalDefReader_SetCallbacks(reader, callbacks.get(), &definitions), file, "read");
  uint64_t count = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllGlobalDefinitions(archive.reader(), reader, &count);
  check(code, file, fmt::format("read definition {}", count + 1));
  if (definitions.ticks_per_second == 0) throw Error("{}: defines no clock", file.string());
  if (definitions.streams.empty()) throw Error("{}: defines no location", file.string());
  return definitions;
}

}  // namespace rankscope::otf2
