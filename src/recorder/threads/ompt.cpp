// Records LLVM's and Intel's OpenMP runtimes through OMPT, the standard's interface for tools. A runtime
// takes only one tool, so this one starts any other itself, and passes every event on.
#include <dlfcn.h>

#include <cstring>
#include <utility>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/support.hpp"
#include "recorder/threads/ompt_events.hpp"

namespace rankscope::recorder::threads::ompt {
namespace {

using Function = void (*)();
using Lookup = Function (*)(const char*);
using SetCallback = int (*)(int event, Function);
using GetCallback = int (*)(int event, Function*);

struct Tool {
  int (*initialize)(Lookup, int device, Data*);
  void (*finalize)(Data*);
  Data data;
};
using StartTool = Tool* (*)(unsigned version, const char* runtime);

Tool* other_tool;
Lookup runtimes_lookup;
std::array<Function, 32> other_callbacks;

template <auto handler, int event>
struct Both;
template <class... Arguments, void (*handler)(Arguments...), int event>
struct Both<handler, event> {
  static void call(Arguments... arguments) {
    if (const Function other = other_callbacks[event])
      reinterpret_cast<decltype(handler)>(other)(arguments...);
    handler(arguments...);
  }
};

struct Callback {
  int event;
  Function function;
};

template <auto handler, int event>
Callback callback() {
  return {event, reinterpret_cast<Function>(&Both<handler, event>::call)};
}

std::array<Callback, 9> own_callbacks() {
  return {
      callback<on_parallel_begin, 3>(), callback<on_parallel_end, 4>(),   callback<on_task_create, 5>(),
      callback<on_task_schedule, 6>(),  callback<on_implicit_task, 7>(),  callback<on_mutex_released, 17>(),
      callback<on_sync_wait, 16>(),     callback<on_mutex_acquire, 26>(), callback<on_mutex_acquired, 27>()};
}

bool is_own(int event) { return std::ranges::count(own_callbacks(), event, &Callback::event) > 0; }

int set_others_callback(int event, Function function) {
  constexpr int always = 5;
  if (!is_own(event))
    return reinterpret_cast<SetCallback>(runtimes_lookup("ompt_set_callback"))(event, function);
  other_callbacks[event] = function;
  return always;
}

int get_others_callback(int event, Function* function) {
  if (!is_own(event))
    return reinterpret_cast<GetCallback>(runtimes_lookup("ompt_get_callback"))(event, function);
  *function = other_callbacks[event];
  return *function != nullptr ? 1 : 0;
}

Function lookup_for_other(const char* name) {
  if (std::strcmp(name, "ompt_set_callback") == 0) return reinterpret_cast<Function>(set_others_callback);
  if (std::strcmp(name, "ompt_get_callback") == 0) return reinterpret_cast<Function>(get_others_callback);
  return runtimes_lookup(name);
}

int initialize(Lookup lookup, int device, Data* /*data*/) {
  if (other_tool != nullptr && runtimes_lookup == nullptr) {
    runtimes_lookup = lookup;
    if (other_tool->initialize(lookup_for_other, device, &other_tool->data) == 0) {
      other_tool = nullptr;
      other_callbacks = {};
    }
    shares_runtime = other_tool != nullptr;
  }
  const auto set = reinterpret_cast<SetCallback>(lookup("ompt_set_callback"));
  for (const auto& [event, function] : own_callbacks()) set(event, function);
  return 1;
}

void finalize(Data* /*data*/) {
  if (Tool* other = std::exchange(other_tool, nullptr); other != nullptr && other->finalize != nullptr)
    other->finalize(&other->data);
}

Tool* start_in(void* library, unsigned version, const char* runtime) {
  const auto start = reinterpret_cast<StartTool>(system_dlsym(library, "ompt_start_tool"));
  return start != nullptr ? start(version, runtime) : nullptr;
}

/// Where the runtime would look.
Tool* start_other_tool(unsigned version, const char* runtime) {
  Tool* tool = start_in(RTLD_NEXT, version, runtime);
  std::string_view list = format::first_variable({"OMP_TOOL_LIBRARIES"});
  while (tool == nullptr && !list.empty()) {
    const size_t length = std::min(list.find(':'), list.size());
    Path path{};
    std::memcpy(path.data(), list.data(), std::min(length, path.size() - 1));
    list.remove_prefix(std::min(length + 1, list.size()));
    if (void* library = length > 0 ? dlopen(path.data(), RTLD_LAZY) : nullptr)
      tool = start_in(library, version, runtime);
  }
  dlerror();
  return tool;
}

}  // namespace

RANKSCOPE_EXPORT void* ompt_start_tool(unsigned version, const char* runtime) {
  const KeepErrno keep;
  if (!is_recording()) read_settings();
  if (*format::first_variable({format::trace_variable}) == '\0' || !settings.threads)
    return start_in(RTLD_NEXT, version, runtime);
  static Tool tool{initialize, finalize, {}};
  if (other_tool == nullptr) other_tool = start_other_tool(version, runtime);
  return &tool;
}

}  // namespace rankscope::recorder::threads::ompt
